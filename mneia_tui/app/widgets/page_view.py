"""A page of text that scrolls. It draws only the lines on show."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import lru_cache

from textual.content import Content
from textual.geometry import Region, Size
from textual.scroll_view import ScrollView
from textual.strip import Strip

from mneia_tui.app.widgets.tones import STYLES, content, spread
from mneia_tui.review.page import Paragraph, Span


@dataclass(frozen=True, slots=True)
class _Line:
    part: Paragraph
    text: Content
    is_first: bool
    is_quoted: bool
    # Earlier lines of its paragraph are out of sight.
    is_cut: bool = False

    def draw(self) -> Content:
        label, tone = self.part.label
        if not label:
            return content([(self.part.gutter, "faint")]) + self.text
        name = label if self.is_first or self.is_cut else " " * len(label)
        edge: Span = ("…" if self.is_cut else " ", "faint")
        return content([(name, tone), ("▌", "warn") if self.is_quoted else edge]) + self.text


class PageView(ScrollView, can_focus=False):
    def __init__(self, page: Sequence[Paragraph] = (), *, classes: str = "") -> None:
        super().__init__(classes=classes)
        self.page = page
        self._lines: list[_Line] = []
        self._seek_quote = False
        self._wrapped_for = Size(0, 0)

    def show(self, page: Sequence[Paragraph], *, keep_place: bool = False) -> None:
        if page == self.page:
            return
        self.page = page
        if self.scroll_y and not keep_place:
            self.scroll_to(y=0, animate=False, immediate=True, force=True)
        self._wrap()

    def height_at(self, outer_width: int) -> int:
        """The height, with its frame, at which nothing scrolls."""
        gutter = self.styles.gutter
        return len(_lines(self.page, outer_width - gutter.width - 1)) + gutter.height

    def seek_quote(self) -> None:
        """Bring the quoted words into view, once the page has a size."""
        self._seek_quote = True
        if self._lines:
            self.on_resize()

    def scroll_lines(self, count: int) -> None:
        # Forced, since Textual learns that a page overflows only at its next layout.
        self.scroll_to(y=self.scroll_y + count, animate=False, immediate=True, force=True)

    def scroll_pages(self, count: int) -> None:
        self.scroll_lines(count * max(self.size.height - 2, 1))

    def render_lines(self, crop: Region) -> list[Strip]:
        # The resize event comes a frame too late.
        if self._wrapped_for != self.content_region.size:
            self._wrapped_for = self.content_region.size
            self._wrap()
        return super().render_lines(crop)

    def on_resize(self) -> None:
        self._wrap()
        if self._seek_quote and self._lines:
            self._seek_quote = False
            self.scroll_lines(_top_for_quote(self._lines, self.size.height) - self.scroll_offset.y)

    def render_line(self, y: int) -> Strip:
        index, width = y + self.scroll_offset.y, self.size.width
        # `self.rich_style` is worked out afresh each time, and would double a key's cost.
        style = self.visual_style
        if index >= len(self._lines):
            return Strip.blank(width, style.rich_style)
        strip = Strip(self._lines[index].draw().render_segments(style))
        return strip.adjust_cell_length(width, style.rich_style)

    def _wrap(self) -> None:
        # The scroll bar's column is always kept free, so that its coming rewraps nothing.
        self._lines = _lines(self.page, self.content_region.width - 1)
        # A new virtual size costs a layout pass, so pages that fit all have the same.
        fits = len(self._lines) <= self.size.height and not self.styles.is_auto_height
        self.virtual_size = Size(0, 0 if fits else len(self._lines))
        self.refresh()


class ExcerptView(PageView):
    """As much of a page as fits around its quote. The rest is not even wrapped."""

    def _wrap(self) -> None:
        width, height = self.content_region.width - 1, self.size.height
        quoted = (n for n, part in enumerate(self.page) if "quoted" in dict(part.spans).values())
        start = end = next(quoted, 0)
        while start and len(_lines(self.page[start:end], width)) < height:
            start -= 1
        lines = _lines(self.page[start : end + 1], width)
        for part in self.page[end + 1 :]:
            if len(lines) >= _top_for_quote(lines, height, may_grow=True) + height:
                break
            lines += _lines([part], width)
        self._lines = lines[_top_for_quote(lines, height) :][:height]
        if self._lines and not self._lines[0].part.spans:
            del self._lines[0]
        if self._lines and not self._lines[0].is_first:
            self._lines[0] = replace(self._lines[0], is_cut=True)
        self.refresh()


def _top_for_quote(lines: list[_Line], height: int, *, may_grow: bool = False) -> int:
    """What led to the quote gets more of the room than what followed."""
    quoted = [number for number, line in enumerate(lines) if line.is_quoted]
    if not quoted:
        return 0
    top = quoted[0] - max(height - len(quoted), 0) * 2 // 3
    return max(top if may_grow else min(top, len(lines) - height), 0)


def _lines(page: Sequence[Paragraph], width: int) -> list[_Line]:
    return [line for part in page for line in _wrapped(part, width)] if width >= 8 else []


@lru_cache(maxsize=512)
def _wrapped(part: Paragraph, width: int) -> list[_Line]:
    text, aside = content(part.spans), content([(part.aside, "muted")])
    room = width - len(part.gutter) - len(part.label[0]) - bool(part.label[0])
    text_room = max(room - aside.cell_length - bool(aside), 4)
    fits = text.cell_length <= text_room and "\n" not in text.plain
    lines = [text] if fits else text.wrap(text_room)
    if aside:
        lines[0] = spread(lines[0], aside, room)
    return [
        _Line(part, line, not n, any(span.style == STYLES["quoted"] for span in line.spans))
        for n, line in enumerate(lines)
    ]
