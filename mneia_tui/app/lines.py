"""A list and a page that draw only the lines on show, so that cost follows the window's height."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import zip_longest
from typing import ClassVar

from textual import events
from textual.content import Content
from textual.geometry import Region, Size
from textual.message import Message
from textual.scroll_view import ScrollView
from textual.strip import Strip
from textual.widget import Widget

from mneia_tui.app.bars import STYLES, content, set_titles, spread
from mneia_tui.review.page import Paragraph, Span, Tone
from mneia_tui.text.plaintext import one_line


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


# A title wraps to one line for every this many lines of the list's height.
_HEIGHT_PER_LINE = 5
_MOST_LINES = 4


@dataclass(frozen=True, slots=True)
class Row:
    sign: Span
    title: str
    mark: Span = (" ", "plain")
    flag: Span = ("", "muted")
    is_done: bool = False
    # In a table: the columns after the title, which then has one line; and a heading above it.
    cells: tuple[Span, ...] = ()
    heading: str = ""


class Rows(Widget, can_focus=False):
    COMPONENT_CLASSES: ClassVar[set[str]] = {"rows--cursor"}

    @dataclass
    class Picked(Message):
        index: int

    def __init__(self, row_at: Callable[[int], Row], *, classes: str = "") -> None:
        super().__init__(classes=classes)
        self._row_at = row_at
        self._count = self._top = 0
        self._is_spaced = False
        # Textual works out `size` afresh each time.
        self._room, self._blank = Size(0, 0), Strip([])
        self._cursor: int | None = None
        self._drawn: dict[tuple[Row, bool, Size], list[Strip]] = {}
        # Each line on show, with the index of its row.
        self._lines: list[tuple[int, Strip]] = []
        self._titled: tuple[str, str] | None = None
        # A name that is too long for the frame's title goes above the rows.
        self._heading: list[Strip] = []
        self._columns = ""

    def set_name(self, name: str, note: str = "") -> None:
        if (name, note) != self._titled:
            self._titled = name, note
            self._draw_name()

    def set_columns(self, names: str) -> None:
        """Make it a table, with these names against the right edge."""
        if names != self._columns:
            self._columns = names
            self._draw_name()

    def show(self, count: int, cursor: int | None) -> None:
        self._count, self._cursor = count, cursor
        self._follow_cursor()

    def render_lines(self, crop: Region) -> list[Strip]:
        # The resize event comes a frame too late.
        if self._room != self.size:
            self._room = self.size
            self._blank = Strip.blank(self._room.width, self.visual_style.rich_style)
            self._draw_name()
            self._follow_cursor()
        return super().render_lines(crop)

    def on_click(self, event: events.Click) -> None:
        offset = event.get_content_offset(self)
        if offset is not None and 0 <= (y := offset.y - len(self._heading)) < len(self._lines):
            self.post_message(self.Picked(self._lines[y][0]))

    def on_mouse_scroll_down(self) -> None:
        if self._lines and self._lines[-1][0] < self._count - 1:
            self._fill(self._top + 1)

    def on_mouse_scroll_up(self) -> None:
        self._fill(max(self._top - 1, 0))

    def notify_style_update(self) -> None:
        super().notify_style_update()
        self._drawn.clear()
        self._room = Size(0, 0)

    def render_line(self, y: int) -> Strip:
        if y < len(self._heading):
            return self._heading[y]
        if (y := y - len(self._heading)) < len(self._lines):
            return self._lines[y][1]
        return self._blank

    @property
    def height(self) -> int:
        return self._room.height - len(self._heading)

    def _draw_name(self) -> None:
        if self._titled is None:
            return
        self.refresh()
        (name, note), (width, height) = self._titled, self._room
        text, self._heading = content([(one_line(name), "italic")]), []
        if self._columns and width > 8:
            names = spread(
                content([("     Item", "muted")]), content([(f"{self._columns} ", "muted")]), width
            )
            self._heading = [Strip(names.render_segments(self.visual_style), width)]
        if (
            self._columns
            or text.cell_length <= width - 4
            or height < 3 * _HEIGHT_PER_LINE
            or width < 8
        ):
            set_titles(self, [(name, "strong")], note)
            return
        set_titles(self, [("Task", "strong"), (f" · {note}" if note else "", "muted")])
        for line in [*_wrapped_row(text, width - 2, 2), Content()]:
            padded = " " + line.truncate(width - 2, ellipsis=True, pad=True) + " "
            self._heading.append(Strip(padded.render_segments(self.visual_style), width))

    def _follow_cursor(self) -> None:
        if self._room.width < 8 or not self._room.height:
            return
        # Rows are easier to tell apart with a line between them, if all still fit.
        self._is_spaced = self._count * 2 <= self.height and not self._columns
        if self._is_spaced and self._top_to_show(self._count - 1):
            self._is_spaced = False
        last = self._count - 1
        top = self._top
        if self._cursor is not None:
            # A row on either side stays in view: what was just decided, and what comes next.
            top = max(min(top, self._cursor - 1), self._top_to_show(min(self._cursor + 1, last)))
            top = min(top, self._cursor)
        if last - top < self.height:
            top = min(top, self._top_to_show(last))
        self._fill(max(top, 0))

    def _top_to_show(self, index: int) -> int:
        """The first row on show when this one is the last."""
        room = self.height
        while index >= 0 and (room := room - len(self._strips(index))) >= 0:
            index -= 1
        return index + 1

    def _fill(self, top: int) -> None:
        before, self._top, self._lines = self._lines, top, []
        for index in range(top, self._count):
            if len(self._lines) >= self.height:
                break
            self._lines += [(index, strip) for strip in self._strips(index)]
        # Most keys change two rows, and only those are painted again.
        for y, (old, new) in enumerate(zip_longest(before, self._lines), len(self._heading)):
            if y < self._room.height and not (old and new and old[1] is new[1]):
                self.refresh(Region(0, y, self._room.width, 1))

    def _strips(self, index: int) -> list[Strip]:
        key = (self._row_at(index), index == self._cursor, self._room)
        if key not in self._drawn:
            if len(self._drawn) > 500:
                self._drawn.clear()
            self._drawn[key] = self._draw(*key)
        return [*self._drawn[key], self._blank] if self._is_spaced else self._drawn[key]

    def _draw(self, row: Row, is_current: bool, size: Size) -> list[Strip]:
        tone: Tone = "muted" if row.is_done else "plain"
        if is_current:
            tone = "strong"
        cursor: Span = ("▸" if is_current else " ", "accent")
        sign: Span = (f" {row.sign[0]} ", "faint" if row.is_done else row.sign[1])
        left, flag = content([cursor, row.mark, sign]), content([row.flag])
        room = max(size.width - left.cell_length - 1, 2)
        title = content([(one_line(row.title), tone)])
        if row.cells:
            style = self.get_visual_style("rows--cursor") if is_current else self.visual_style
            title = spread(title, flag, room - content(row.cells).cell_length)
            line = left + title + content(row.cells) + " "
            above = content([(f" {one_line(row.heading)}", "accent")])
            above = above.truncate(size.width, ellipsis=True, pad=True)
            strips = [above.render_segments(self.visual_style), line.render_segments(style)]
            return [Strip(strip, size.width) for strip in strips[not row.heading :]]
        most = min(max(size.height // _HEIGHT_PER_LINE, 1), _MOST_LINES)
        lines = _wrapped_row(title, room, most)
        if flag and len(lines) < most and lines[-1].cell_length + flag.cell_length >= room:
            lines.append(Content())
        lines = [
            spread(line, flag if number == len(lines) else Content(), room)
            for number, line in enumerate(lines, 1)
        ]
        style = self.get_visual_style("rows--cursor") if is_current else self.visual_style
        indent = Content(" " * left.cell_length)
        return [
            Strip(((indent if n else left) + line + " ").render_segments(style), size.width)
            for n, line in enumerate(lines)
        ]


def _wrapped_row(text: Content, width: int, most: int) -> list[Content]:
    """At most so many lines. The last holds all the rest, and may be too long."""
    if text.cell_length <= width:
        return [text]
    lines = [line.rstrip() for line in text.wrap(width)]
    return [*lines[: most - 1], Content(" ").join(lines[most - 1 :])][: len(lines)]
