"""The `[extractor]` table of the person's settings, and what each route uses without it."""

from __future__ import annotations

import re
from collections.abc import Mapping
from dataclasses import dataclass, fields, replace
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

_RANGES = {"daily_tokens": (0, 10**9), "chunk_tokens": (1000, 200_000), "timeout": (1, 3600)}
_SHAPES = {
    # A model's name becomes an argument of a client, so it cannot look like a flag.
    "model": (r"\w[\w.:/@+\[\]-]{0,199}", "a model's name, without spaces"),
    "key_variable": (r"[A-Z_][A-Z0-9_]{0,99}", "the name of a variable, not the key itself"),
}


@dataclass(frozen=True, slots=True)
class Options:
    name: str = OFFLINE
    model: str | None = None
    url: str | None = None
    key_variable: str | None = None
    daily_tokens: int = 500_000
    chunk_tokens: int | None = None
    timeout: float = 180
    # Use the client's cheaper model, where it has one.
    cheaper: bool = False

    def for_route(self, name: str) -> Options:
        """These options on another route. A model, an address and a key stay with their own."""
        unclaimed = self.name == OFFLINE and (self.url is None or name in ENDPOINTS)
        if name == self.name or unclaimed:
            return replace(self, name=name)
        return replace(self, name=name, model=None, url=None, key_variable=None)


def load_options() -> Options:
    return parse_options(settings.load().get("extractor", {}))


def parse_options(table: object) -> Options:
    """Check a table, saved or about to be. No value is echoed, since it may be a pasted key."""
    if not isinstance(table, Mapping):
        raise BadInputError(
            f"`extractor` in {settings.path()} is not a table.",
            'Write [extractor] on one line and name = "claude-code" on the next.',
        )
    known = [field.name for field in fields(Options)]
    table = {key: settings.as_number(v) if key in _RANGES else v for key, v in table.items()}
    for key, value in table.items():
        if key not in known:
            raise BadInputError(
                f"extractor.{key} in {settings.path()} is not a setting.",
                f"Use one of: {', '.join(known)}.",
            )
        if wanted := _unmet(key, value):
            raise BadInputError(
                f"extractor.{key} must be {wanted}.", f"Correct it in {settings.path()}."
            )
    return Options(**table)


def _unmet(key: str, value: object) -> str | None:
    if key in _RANGES:
        low, high = _RANGES[key]
        number = isinstance(value, (int, float) if key == "timeout" else int)
        fits = number and not isinstance(value, bool) and low <= value <= high  # type: ignore[operator]
        return None if fits else f"a number from {low} to {high}"
    if key in _SHAPES:
        shape, wanted = _SHAPES[key]
        return None if isinstance(value, str) and re.fullmatch(shape, value) else wanted
    if key == "cheaper":
        return None if isinstance(value, bool) else "true or false"
    if key == "url":
        wanted = "an http or https address with no password or query"
        return None if is_plain_address(value) else wanted
    return None if value in NAMES else f"one of: {', '.join(NAMES)}"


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
