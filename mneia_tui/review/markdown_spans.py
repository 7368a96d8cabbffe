"""The emphasis, code and headings of a quote, as spans. Links and all else stay as typed."""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import cache
from typing import TYPE_CHECKING

from mneia_tui.review.page import Span, Tone

if TYPE_CHECKING:
    from markdown_it import MarkdownIt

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
