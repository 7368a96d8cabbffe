"""Text with emphasis but no markup, which the app draws and the command line prints."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

from mneia_tui.text.plaintext import visible

Tone = Literal["plain", "strong", "muted", "accent", "good", "warn", "bad", "mark", "tab"]
Span = tuple[str, Tone]


@dataclass(frozen=True, slots=True)
class Paragraph:
    spans: tuple[Span, ...] = ()
    # Repeated before each line that the paragraph wraps to.
    gutter: str = ""
    # Set against the right edge of the first line.
    aside: str = ""

    @property
    def text(self) -> str:
        return "".join(text for text, _ in self.spans)


BLANK = Paragraph()


def paragraph(*parts: str | Span, gutter: str = "", aside: str = "") -> Paragraph:
    """The one way in for people's words, so that none reaches a terminal as a control."""
    spans: Iterable[Span] = ((part, "plain") if isinstance(part, str) else part for part in parts)
    return Paragraph(tuple((visible(text), tone) for text, tone in spans if text), gutter, aside)


def as_text(page: Iterable[Paragraph]) -> str:
    lines = []
    for part in page:
        first, *rest = part.text.split("\n")
        first += f"  ({part.aside})" if part.aside else ""
        lines += [f"{part.gutter}{line}".rstrip() for line in (first, *rest)]
    return "\n".join(lines)
