"""The `[extractor]` table of the person's settings."""

from __future__ import annotations

import re
from collections.abc import Mapping
from dataclasses import dataclass, fields, replace

from mneia_tui.base import settings
from mneia_tui.base.addresses import is_plain_address
from mneia_tui.errors import BadInputError

OFFLINE = "offline"
CLIENTS = ("claude-code", "codex", "gemini")
ENDPOINTS = ("openai", "anthropic")
NAMES = (OFFLINE, *CLIENTS, *ENDPOINTS)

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
    if key == "url":
        wanted = "an http or https address with no password or query"
        return None if is_plain_address(value) else wanted
    return None if value in NAMES else f"one of: {', '.join(NAMES)}"
