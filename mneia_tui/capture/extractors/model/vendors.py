"""Who is behind each route, and what it uses when the settings say nothing."""

from __future__ import annotations

from dataclasses import dataclass
from urllib.parse import urlsplit

from mneia_tui.base.addresses import is_loopback
from mneia_tui.capture.extractors.model.options import Options


@dataclass(frozen=True, slots=True)
class Client:
    label: str
    program: str
    maker: str
    log_in: str


@dataclass(frozen=True, slots=True)
class Endpoint:
    label: str
    url: str
    key_variable: str | None
    model: str | None

    @property
    def is_local(self) -> bool:
        return is_loopback(urlsplit(self.url).hostname or "")


CLIENTS = {
    "claude-code": Client("Claude Code", "claude", "Anthropic", "Run `claude` and type /login."),
    "codex": Client("Codex", "codex", "OpenAI", "Run `codex login`, or export its key."),
    "gemini": Client("Gemini CLI", "gemini", "Google", "Run `gemini` and sign in."),
}

_ENDPOINTS = {
    "openai": Endpoint("OpenAI", "https://api.openai.com/v1", "OPENAI_API_KEY", "gpt-5.4-mini"),
    "anthropic": Endpoint(
        "Anthropic", "https://api.anthropic.com", "ANTHROPIC_API_KEY", "claude-haiku-5-5"
    ),
}


def endpoint(options: Options) -> Endpoint:
    """Where an HTTP route sends. A vendor's key goes to no other address unless it is named."""
    vendor = _ENDPOINTS[options.name]
    url = (options.url or vendor.url).rstrip("/")
    if urlsplit(url)[:2] == urlsplit(vendor.url)[:2]:
        key_variable = options.key_variable or vendor.key_variable
        return Endpoint(vendor.label, url, key_variable, options.model or vendor.model)
    return Endpoint(urlsplit(url).netloc, url, options.key_variable, options.model)
