"""The `[extractor]` table of the person's settings, and what each route uses without it."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, fields, replace
from typing import Any
from urllib.parse import urlsplit

from mneia_tui import clients
from mneia_tui.base import settings
from mneia_tui.base.addresses import is_loopback, is_plain_address
from mneia_tui.errors import BadInputError

OFFLINE = "offline"
# Each session is read by the client that ran it.
OWN = "own"
CLIENTS = tuple(client.name for client in clients.every() if client.vendor)
ENDPOINTS = ("openai", "anthropic")
NAMES = (OFFLINE, OWN, *CLIENTS, *ENDPOINTS)


@dataclass(frozen=True, slots=True)
class Options:
    name: str = OFFLINE
    model: str | None = None
    url: str | None = None
    key_variable: str | None = None
    daily_tokens: int = settings.SETTINGS["extractor.daily_tokens"].default
    chunk_tokens: int | None = None
    timeout: float = settings.SETTINGS["extractor.timeout"].default
    # Use the client's cheaper model, where it has one.
    cheaper: bool = False

    def for_route(self, name: str) -> Options:
        """These options on another route. A model, an address and a key stay with their own."""
        unclaimed = self.name == OFFLINE and (self.url is None or name in ENDPOINTS)
        if name == self.name or unclaimed:
            return replace(self, name=name)
        return replace(self, name=name, model=None, url=None, key_variable=None)


def load_options() -> Options:
    return parse_options(settings.table("extractor"))


def parse_options(table: Mapping[str, Any]) -> Options:
    """A misspelt `url` would send the text elsewhere, so an unknown key is an error."""
    known = [field.name for field in fields(Options)]
    if unknown := table.keys() - known:
        raise BadInputError(
            f"extractor.{min(unknown)} in {settings.path()} is not a setting.",
            f"Use one of: {', '.join(known)}.",
        )
    if table.get("name", OFFLINE) not in NAMES:
        raise settings.refusal("extractor.name", f"one of: {', '.join(NAMES)}")
    if "url" in table and not is_plain_address(table["url"]):
        raise settings.refusal(
            "extractor.url", "an http or https address with no password or query"
        )
    return Options(**{key: settings.checked(f"extractor.{key}", v) for key, v in table.items()})


@dataclass(frozen=True, slots=True)
class Endpoint:
    label: str
    url: str
    key_variable: str | None
    model: str | None

    @property
    def is_local(self) -> bool:
        return is_loopback(urlsplit(self.url).hostname or "")


_ENDPOINTS = {
    "openai": Endpoint("OpenAI", "https://api.openai.com/v1", "OPENAI_API_KEY", "gpt-5.4-mini"),
    "anthropic": Endpoint(
        "Anthropic", "https://api.anthropic.com", "ANTHROPIC_API_KEY", "claude-haiku-5-5"
    ),
}


def endpoint_for(options: Options) -> Endpoint:
    """Where an HTTP route sends. A vendor's key goes to no other address unless it is named."""
    vendor = _ENDPOINTS[options.name]
    url = (options.url or vendor.url).rstrip("/")
    if urlsplit(url)[:2] == urlsplit(vendor.url)[:2]:
        key_variable = options.key_variable or vendor.key_variable
        return Endpoint(vendor.label, url, key_variable, options.model or vendor.model)
    return Endpoint(urlsplit(url).netloc, url, options.key_variable, options.model)
