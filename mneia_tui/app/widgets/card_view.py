"""A card in its panes: what is asked, the other side of a conflict, and where it was said."""

from __future__ import annotations

import asyncio
from collections.abc import Sequence

from textual.containers import Vertical
from textual.geometry import Size
from textual.layout import DockArrangeResult

from mneia_tui.app.widgets.page_view import ExcerptView, PageView
from mneia_tui.app.widgets.tones import set_titles
from mneia_tui.memory.item import Evidence, Item
from mneia_tui.review import card_page, phrases
from mneia_tui.review.card import Card
from mneia_tui.review.page import BLANK, Paragraph, Section, paragraph
from mneia_tui.review.source_reader import SourceReader

# Heights, with the frame. Most cards get the same one, so that the eye finds the quote again.
_USUAL_CARD, _LEAST_SOURCE = 7, 5


class CardView(Vertical):
    def __init__(self, first: PageView) -> None:
        self._first, self._second = first, PageView(classes="frame lead")
        self._source = ExcerptView(classes="frame")
        super().__init__(self._first, self._second, self._source, classes="detail")
        self._sections: Sequence[Section] = ()
        self._below: Section | None = None
        self._reader = SourceReader()
        # The item on show, then those whose turns are read ahead.
        self._items: list[Item] = []
        self._turns: dict[tuple[Evidence, ...], list[Paragraph] | str] = {}
        self._is_reading = False

    def show_card(self, card: Card, position: str, following: Card | None) -> None:
        self._items = [card.item, following.item] if following else [card.item]
        self._show(card_page.sections(card), self._said(card.item), position)

    def show_source(self, item: Item) -> None:
        """Alone, below the editor."""
        self._items = [item]
        self._show((), self._said(item))

    def show_message(self, message: Section, below: Section | None = None) -> None:
        self._items = []
        self._show([message], below)

    def scroll_pages(self, count: int) -> None:
        self._first.scroll_pages(count)
        self._second.scroll_pages(count)

    def arrange(self, size: Size, optimal: bool = False) -> DockArrangeResult:
        self._fit(size)
        return super().arrange(size, optimal)

    def on_unmount(self) -> None:
        self._reader.close()

    def _show(self, sections: Sequence[Section], below: Section | None, position: str = "") -> None:
        self._sections = sections
        for view, section in zip((self._first, self._second), sections, strict=False):
            notes = section.note, position if section is sections[-1] else ""
            set_titles(view, section.title, " · ".join(filter(None, notes)))
            view.show(section.page)
        self._show_below(below)
        if self._unread() and not self._is_reading:
            self._is_reading = True
            self.call_after_refresh(self.run_worker, self._read)

    def _show_below(self, below: Section | None) -> None:
        self._below = below
        if below:
            set_titles(self._source, below.title, below.note)
            self._source.show(below.page)
        self._fit(self.size)

    def _fit(self, size: Size) -> None:
        """Share out the height. What is asked comes first, and the last pane takes the rest."""
        width, height = size
        views = [self._first, self._second][: len(self._sections)]
        needs = [view.height_at(width) for view in views]
        has_below = self._below is not None
        if len(views) == 2:
            has_below &= height - sum(needs) >= _LEAST_SOURCE
            needs[0] = min(needs[0], max(height // 2, height - needs[1]))
        elif views and not self._items:
            # A message may ask for consent, so it is never cut to make room.
            has_below &= height - needs[0] >= _LEAST_SOURCE
        elif views:
            has_below &= height >= 2 * _LEAST_SOURCE
            most = height - max(_LEAST_SOURCE, height // 3)
            needs[0] = min(max(needs[0], min(_USUAL_CARD, height // 3)), most)
        if not (self._items or has_below):
            # A message alone takes no more room than it needs.
            heights: list[int | str] = ["auto"]
        else:
            heights = [*needs[: len(views) + has_below - 1], "1fr"]
        views += [self._source] if has_below else []
        for view in (self._first, self._second, self._source):
            view.display = view in views
        for view, need in zip(views, heights, strict=False):
            view.styles.height = need

    def _said(self, item: Item) -> Section | None:
        """The turns around the quote. Until they are read, or if they are gone, the kept quote."""
        turns = self._turns.get(item.evidence, "")
        if isinstance(turns, str):
            page = card_page.sources(item)[1:]
            page += [BLANK, paragraph((turns, "muted"))] if turns else []
            return Section([("Source", "muted")], page) if page else None
        evidence = card_page.traceable(item)
        assert evidence
        times = len({source.session or source.source for source in item.evidence})
        note = f"came up {times} times" if times > 1 else ""
        return Section([(phrases.occasion(item, evidence), "muted")], turns, note)

    def _unread(self) -> Item | None:
        unread = (item for item in self._items if item.evidence not in self._turns)
        return next(filter(card_page.traceable, unread), None)

    async def _read(self) -> None:
        while item := self._unread():
            self._turns[item.evidence] = await asyncio.to_thread(self._reader.surroundings, item)
            if self._items and self._items[0].evidence == item.evidence:
                self._show_below(self._said(item))
        self._is_reading = False
