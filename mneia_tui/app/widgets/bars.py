"""The lines above and below the panes: where you are, what just happened, what to press."""

from __future__ import annotations

from collections.abc import Sequence

from textual.content import Content
from textual.widget import Widget

from mneia_tui.app.widgets.tones import content, spread
from mneia_tui.review.page import Span, Tone
from mneia_tui.text.plaintext import visible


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
