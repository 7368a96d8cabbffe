"""Turning a page's spans into Textual content. Nothing here is ever parsed as markup."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from textual.content import Content
from textual.widget import Widget

from mneia_tui.review.page import Span, Tone
from mneia_tui.text.plaintext import visible

STYLES: dict[Tone, str] = {
    "plain": "",
    "strong": "bold",
    "italic": "italic",
    "code": "$text-secondary",
    "muted": "$foreground 65%",
    "faint": "$foreground 45%",
    "accent": "bold $text-primary",
    "good": "$text-success",
    "warn": "$text-warning",
    "bad": "bold $text-error",
    "mark": "bold underline $text-warning",
    "quoted": "bold $text-warning on $warning 10%",
    "tab": "bold reverse $text-primary",
    "constraint": "bold $text-warning",
    "decision": "bold $text-primary",
    "dead_end": "bold $text-error",
    "open_question": "bold $text-accent",
    "fact": "bold $text-secondary",
    "artifact_ref": "bold $text-success",
}


def content(spans: Iterable[Span]) -> Content:
    return Content("").join(Content.styled(text, STYLES[tone]) for text, tone in spans)


def set_titles(frame: Widget, title: Sequence[Span], note: str = "") -> None:
    """Title a frame. As a string, a title would be parsed as markup."""
    frame.border_title = content((visible(text.replace("\n", " ")), own) for text, own in title)
    frame.border_subtitle = content([(visible(note), "muted")]) if note else None


def spread(left: Content, right: Content, width: int) -> Content:
    """One line with `right` against its far edge. `left` is cut if there is no room for both."""
    room = max(width - right.cell_length - bool(right), 0)
    return left.truncate(room, ellipsis=True, pad=True) + (" " if right else "") + right
