"""Text with emphasis but no markup, which the app draws and the command line prints."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from typing import TYPE_CHECKING, Literal

from mneia_tui.memory.item import Kind
from mneia_tui.text.plaintext import visible

if TYPE_CHECKING:
    from markdown_it import MarkdownIt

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


_HEADING = re.compile(r"#{1,6} +")
_FENCE = re.compile(r" *```+[^`]*")


def markdown_spans(text: str) -> list[Span]:
    """Empty lines are dropped, because a quote has little room."""
    spans: list[Span] = []
    in_code = False
    for line in text.split("\n"):
        if _FENCE.fullmatch(line):
            in_code = not in_code
        elif line.strip():
            if in_code:
                spans.append((line, "code"))
            elif heading := _HEADING.match(line):
                spans += _inline(line[heading.end() :], "strong")
            else:
                spans += _inline(line, "plain")
            spans.append(("\n", "plain"))
    return spans[:-1]


def _inline(line: str, tone: Tone) -> Iterator[Span]:
    if "*" not in line and "`" not in line:
        yield line, tone
        return
    tokens = _parser().parseInline(line)[0].children or []
    # For each open emphasis: its tone, and its sign if that is to be shown.
    opened: list[tuple[Tone, str]] = [(tone, "")]
    for number, token in enumerate(tokens):
        if token.nesting > 0:
            before = tokens[number - 1].content[-1:] if number else ""
            after = tokens[number + 1].content[:1] if tokens[number + 1].type == "text" else ""
            # `__init__`, `2*3*4` and `src/**/*.py` mean what they say.
            is_in_word = before.isascii() and before.isalnum()
            if "_" in token.markup or is_in_word or {before, after} & {"/", "."}:
                opened.append((opened[-1][0], token.markup))
                yield token.markup, opened[-1][0]
            else:
                opened.append(("strong" if token.tag == "strong" else "italic", ""))
        elif token.nesting < 0:
            yield opened.pop()[1], opened[-1][0]
        else:
            yield token.content, "code" if token.type == "code_inline" else opened[-1][0]


@cache
def _parser() -> MarkdownIt:
    # It is slow to import, and most quotes have no Markdown.
    from markdown_it import MarkdownIt

    return MarkdownIt("zero").enable(["emphasis", "backticks"])
