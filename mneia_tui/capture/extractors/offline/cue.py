"""Patterns that are laid out over several lines and compiled on first use."""

from __future__ import annotations

import re
from collections.abc import Callable
from functools import cached_property

_Finder = Callable[[str], re.Match[str] | None]


class Cue:
    """A line break and the indent after it are ignored. Spaces within a line count."""

    def __init__(self, layout: str) -> None:
        self._layout = layout

    @cached_property
    def pattern(self) -> re.Pattern[str]:
        return re.compile(self._source())

    def _source(self) -> str:
        return re.sub(r"\n *", "", self._layout)

    @cached_property
    def search(self) -> _Finder:
        return self.pattern.search

    @cached_property
    def match(self) -> _Finder:
        return self.pattern.match

    def remove(self, text: str) -> str:
        return self.pattern.sub("", text)


class Phrases(Cue):
    """Many alternatives, of which none starts inside a word. Not trying there saves a third."""

    def _source(self) -> str:
        source = super()._source()
        flags = "(?i)" if source.startswith("(?i)") else ""
        return rf"{flags}(?!\B[a-z])(?:{source.removeprefix(flags)})"
