"""Spans as Textual content, never parsed as markup, and the lines above and below the panes."""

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


class Bar(Widget):
    """One line with a left and a right end."""

    _ends: tuple[Sequence[Span], Sequence[Span]] = ((), ())

    def show(self, left: Sequence[Span], right: Sequence[Span] = ()) -> None:
        if (left, right) != self._ends:
            self._ends = left, right
            self.refresh()

    def render(self) -> Content:
        left, right = (content((visible(text), tone) for text, tone in end) for end in self._ends)
        return spread(left, right, self.size.width)


class Notice(Widget):
    """What the last key did. It grows when an error and its fix need a second line."""

    text = ""
    _tone: Tone = "muted"

    def show(self, text: str, tone: Tone = "muted") -> None:
        if (text, tone) != (self.text, self._tone):
            is_long = max(Content(t).cell_length for t in (text, self.text)) > self.size.width
            self.text, self._tone = visible(text), tone
            self.refresh(layout=is_long)

    def render(self) -> Content:
        return content([(self.text, self._tone)])


class KeyLine(Widget):
    _keys: Sequence[tuple[str, str]] = ()

    def show(self, keys: Sequence[tuple[str, str]]) -> None:
        if keys != self._keys:
            self._keys = keys
            self.refresh()

    def render(self) -> Content:
        keys = list(self._keys)

        def line(gap: str) -> Content:
            parts = (content([(key, "accent"), (f" {label}", "plain")]) for key, label in keys)
            return Content(gap).join(parts)

        # On a narrow terminal the middle goes first: help and quit lead to all the rest.
        while line("  ").cell_length > self.size.width and len(keys) > 3:
            del keys[-3]
        return line("   " if line("   ").cell_length <= self.size.width else "  ")
