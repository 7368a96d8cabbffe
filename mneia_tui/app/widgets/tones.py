"""Turning a page's spans into Textual content. Nothing here is ever parsed as markup."""

from __future__ import annotations

from collections.abc import Iterable

from textual.content import Content

from mneia_tui.review.page import Span, Tone

_STYLES: dict[Tone, str] = {
    "plain": "",
    "strong": "bold",
    "muted": "$foreground 70%",
    "accent": "bold $text-primary",
    "good": "$text-success",
    "warn": "$text-warning",
    "bad": "bold $text-error",
    "mark": "bold underline $text-warning",
    "tab": "bold underline",
}


def content(spans: Iterable[Span]) -> Content:
    return Content("").join(Content.styled(text, _STYLES[tone]) for text, tone in spans)


def spread(left: Content, right: Content, width: int) -> Content:
    """One line with `right` against its far edge. `left` is cut if there is no room for both."""
    room = max(width - right.cell_length - bool(right), 0)
    return left.truncate(room, ellipsis=True, pad=True) + (" " if right else "") + right
