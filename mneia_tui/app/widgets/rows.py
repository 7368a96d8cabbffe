"""A list that draws only the rows on show, so its cost follows its height and not its length."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import ClassVar

from textual import events
from textual.geometry import Size
from textual.message import Message
from textual.scroll_view import ScrollView
from textual.strip import Strip

from mneia_tui.app.widgets.tones import content, spread
from mneia_tui.review.page import Span, Tone
from mneia_tui.text.plaintext import one_line

_LABEL_WIDTH = 11


@dataclass(frozen=True, slots=True)
class Row:
    label: str
    title: str
    mark: Span = (" ", "plain")
    flag: Span = ("", "muted")
    is_done: bool = False


class Rows(ScrollView, can_focus=False):
    COMPONENT_CLASSES: ClassVar[set[str]] = {"rows--cursor"}

    @dataclass
    class Picked(Message):
        index: int

    def __init__(self, row_at: Callable[[int], Row]) -> None:
        super().__init__()
        self._row_at = row_at
        self._count = 0
        self._cursor: int | None = None
        self._strips: dict[tuple[Row, bool, int], Strip] = {}

    def show(self, count: int, cursor: int | None) -> None:
        self._count, self._cursor = count, cursor
        self.virtual_size = Size(0, count)
        self._follow_cursor()
        self.refresh()

    def on_resize(self) -> None:
        self._follow_cursor()

    def on_click(self, event: events.Click) -> None:
        offset = event.get_content_offset(self)
        if offset is not None and (index := offset.y + self.scroll_offset.y) < self._count:
            self.post_message(self.Picked(index))

    def notify_style_update(self) -> None:
        super().notify_style_update()
        self._strips.clear()

    def render_line(self, y: int) -> Strip:
        index, width = y + self.scroll_offset.y, self.scrollable_content_region.width
        if index >= self._count:
            return Strip.blank(width, self.rich_style)
        key = (self._row_at(index), index == self._cursor, width)
        if key not in self._strips:
            if len(self._strips) > 500:
                self._strips.clear()
            self._strips[key] = self._draw(*key)
        return self._strips[key]

    def _draw(self, row: Row, is_current: bool, width: int) -> Strip:
        tone: Tone = "muted" if row.is_done else "plain"
        if is_current:
            tone = "strong"
        left = content(
            [
                ("▸" if is_current else " ", "accent"),
                row.mark,
                (f" {row.label:<{_LABEL_WIDTH}} ", "muted"),
                (one_line(row.title), tone),
            ]
        )
        line = spread(left, content([row.flag]), width - 1) + " "
        style = self.get_visual_style("rows--cursor") if is_current else self.visual_style
        return Strip(line.render_segments(style), width)

    def _follow_cursor(self) -> None:
        height, top = self.size.height, self.scroll_offset.y
        if self._cursor is None or not height:
            return
        # A row on either side stays in view: what was just decided, and what comes next.
        margin = 1 if height > 2 else 0
        wanted = max(min(top, self._cursor - margin), self._cursor + margin + 1 - height, 0)
        if wanted != top:
            self.scroll_to(y=wanted, animate=False, immediate=True, force=True)
