"""Text with emphasis but no markup, which the app draws and the command line prints."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Literal

from mneia_tui.memory.item import Kind
from mneia_tui.text.plaintext import visible

Tone = (
    Literal["plain", "strong", "italic", "code", "muted", "faint", "accent", "good", "warn", "bad"]
    # What differs between two wordings, an item's words in their source, and the open tab.
    | Literal["mark", "quoted", "tab"]
    # Each kind of item has a colour.
    | Kind
)
Span = tuple[str, Tone]


@dataclass(frozen=True, slots=True)
class Paragraph:
    spans: tuple[Span, ...] = ()
    # Repeated before each line that the paragraph wraps to.
    gutter: str = ""
    # Set against the right edge of the first line.
    aside: str = ""
    # Set before the first line, with the other lines indented as far: who is speaking.
    label: Span = ("", "plain")

    @property
    def text(self) -> str:
        return plain_text(self.spans)


BLANK = Paragraph()


@dataclass(frozen=True, slots=True)
class Section:
    """A page under a title. The app draws a frame around it, with the note at the foot."""

    title: Sequence[Span]
    page: Sequence[Paragraph]
    note: str = ""


def paragraph(
    *parts: str | Span, gutter: str = "", aside: str = "", label: Span = ("", "plain")
) -> Paragraph:
    """The one way in for people's words, so that none reaches a terminal as a control."""
    spans: Iterable[Span] = ((part, "plain") if isinstance(part, str) else part for part in parts)
    shown = tuple((visible(text), tone) for text, tone in spans if text)
    return Paragraph(shown, gutter, aside, label)


def plain_text(spans: Iterable[Span]) -> str:
    return "".join(text for text, _ in spans)


def cut(spans: Iterable[Span], start: int, end: int) -> list[Span]:
    """The spans of the characters from `start` to `end`."""
    parts: list[Span] = []
    for text, tone in spans:
        if part := text[max(start, 0) : max(end, 0)]:
            parts.append((part, tone))
        start, end = start - len(text), end - len(text)
    return parts


def marked(spans: Sequence[Span], start: int, end: int, tone: Tone) -> list[Span]:
    """The spans, with the characters from `start` to `end` in another tone."""
    text = plain_text(spans)
    return [*cut(spans, 0, start), (text[start:end], tone), *cut(spans, end, len(text))]


def as_text(page: Iterable[Paragraph]) -> str:
    lines = []
    for part in page:
        first, *rest = part.text.split("\n")
        first += f"  ({part.aside})" if part.aside else ""
        if label := part.label[0]:
            first, rest = f"{label} {first}", [f"{'':{len(label)}} {line}" for line in rest]
        lines += [f"{part.gutter}{line}".rstrip() for line in (first, *rest)]
    return "\n".join(lines)
