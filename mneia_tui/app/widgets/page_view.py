"""A page of text that scrolls. It draws by the line, so a new page needs no layout pass."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from textual.content import Content
from textual.geometry import Size
from textual.scroll_view import ScrollView
from textual.strip import Strip

from mneia_tui.app.widgets.tones import content, spread
from mneia_tui.review.page import Paragraph


class PageView(ScrollView, can_focus=False):
    def __init__(self, page: Sequence[Paragraph] = (), *, id: str | None = None) -> None:
        super().__init__(id=id)
        self.page = page
        self._lines: list[Content] = []
        self._marked_line: int | None = None
        self._seek_mark = False

    def show(self, page: Sequence[Paragraph], *, keep_place: bool = False) -> None:
        if page == self.page:
            return
        self.page = page
        if self.scroll_y and not keep_place:
            self.scroll_to(y=0, animate=False, immediate=True, force=True)
        self._wrap()

    def seek_mark(self) -> None:
        """Bring the first highlighted words into view, once the page has a size."""
        self._seek_mark = True

    def scroll_lines(self, count: int) -> None:
        # Forced, since Textual learns that a page overflows only at its next layout.
        self.scroll_to(y=self.scroll_y + count, animate=False, immediate=True, force=True)

    def scroll_pages(self, count: int) -> None:
        self.scroll_lines(count * max(self.size.height - 2, 1))

    def on_resize(self) -> None:
        self._wrap()
        if self._seek_mark and self._marked_line is not None:
            self._seek_mark = False
            self.scroll_lines(self._marked_line - self.size.height // 3)

    def render_line(self, y: int) -> Strip:
        index, width = y + self.scroll_offset.y, self.size.width
        if index >= len(self._lines):
            return Strip.blank(width, self.rich_style)
        strip = Strip(self._lines[index].render_segments(self.visual_style))
        return strip.adjust_cell_length(width, self.rich_style)

    def _wrap(self) -> None:
        # The scroll bar's column is always kept free, so that its coming rewraps nothing.
        width = self.content_region.width - 2
        if width < 8:
            return
        self._lines, self._marked_line = [], None
        for part in self.page:
            for line, is_marked in _wrapped(part, width):
                if is_marked and self._marked_line is None:
                    self._marked_line = len(self._lines)
                self._lines.append(line)
        self.virtual_size = Size(width, len(self._lines))
        self.refresh()


def _wrapped(part: Paragraph, width: int) -> Iterator[tuple[Content, bool]]:
    gutter, text = content([(part.gutter, "muted")]), content(part.spans)
    room = width - gutter.cell_length
    aside = content([(part.aside, "muted")])
    text_room = max(room - aside.cell_length - bool(aside), 4)
    fits = text.cell_length <= text_room and "\n" not in text.plain
    for number, line in enumerate([text] if fits else text.wrap(text_room)):
        is_marked = any("underline" in str(span.style) for span in line.spans)
        yield gutter + (spread(line, aside, room) if aside and not number else line), is_marked
