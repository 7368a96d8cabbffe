"""The review: one list, one card, one line of keys."""

from __future__ import annotations

import asyncio
import time
from collections.abc import Sequence
from typing import TYPE_CHECKING

from textual.containers import Vertical
from textual.geometry import Size
from textual.layout import DockArrangeResult
from textual.message import Message
from textual.widget import Widget

from mneia_tui.app.bars import Bar, set_titles
from mneia_tui.app.lines import ExcerptView, PageView, Row, Rows
from mneia_tui.app.pane import CardPane, flag_span
from mneia_tui.base.settings import is_owed_a_question
from mneia_tui.capture import outcome, progress
from mneia_tui.errors import MneiaError
from mneia_tui.hooks import background
from mneia_tui.memory.db import shelves
from mneia_tui.memory.item import Evidence, Item
from mneia_tui.recall.brief import compose
from mneia_tui.recall.request import request_in_checkout
from mneia_tui.review import phrases
from mneia_tui.review.brief_page import next_brief
from mneia_tui.review.card import Card, has_sightings, sections, sightings, sign, sources, traceable
from mneia_tui.review.page import BLANK, Paragraph, Section, Span, paragraph
from mneia_tui.review.session import Review
from mneia_tui.review.source_reader import SourceReader
from mneia_tui.text.plaintext import plural

if TYPE_CHECKING:
    from mneia_tui.app.field import Field, SearchLine
    from mneia_tui.review.consent import ActionsQuestion, Question

# Heights, with the frame. Most cards get the same one, so that the eye finds the quote again.
_USUAL_CARD, _LEAST_SOURCE = 7, 5
_MOST_SIGHTINGS = 20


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
        self._show(sections(card), self._said(card.item), position)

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
        if has_sightings(item):
            return Section([("Seen", "muted")], sightings(item, _MOST_SIGHTINGS))
        turns = self._turns.get(item.evidence, "")
        if isinstance(turns, str):
            page = sources(item)[1:]
            page += [BLANK, paragraph((turns, "muted"))] if turns else []
            return Section([("Source", "muted")], page) if page else None
        evidence = traceable(item)
        assert evidence
        times = len({source.session or source.source for source in item.evidence})
        note = f"came up {times} times" if times > 1 else ""
        return Section([(phrases.occasion(item, evidence), "muted")], turns, note)

    def _unread(self) -> Item | None:
        unread = (item for item in self._items if item.evidence not in self._turns)
        return next((i for i in unread if traceable(i) and not has_sightings(i)), None)

    async def _read(self) -> None:
        while item := self._unread():
            self._turns[item.evidence] = await asyncio.to_thread(self._reader.surroundings, item)
            if self._items and self._items[0].evidence == item.evidence:
                self._show_below(self._said(item))
        self._is_reading = False


_MARKS: dict[str, Span] = {
    "confirmed": ("✓", "good"),
    "edited": ("✓", "good"),
    "added": ("✓", "good"),
    "corrected": ("✓", "good"),
    "allowed": ("✓", "muted"),
    "merged": ("+", "muted"),
    "selected": ("●", "accent"),
    "rejected": ("✗", "bad"),
    "retired": ("✗", "bad"),
    "replaced": ("✗", "muted"),
    "skipped": ("–", "muted"),
    "referred": ("?", "warn"),
}
# A card may take the empty screen's place once the person has clearly stopped pressing keys.
_QUIET_SECONDS = 1.5
# The next brief goes below a short list on a terminal of this size.
_ROOMY_WIDTH, _ROOMY_HEIGHT, _FEW_CARDS = 100, 36, 6


class ReviewPane(CardPane):
    NAME = "Review"

    def __init__(self, review: Review) -> None:
        super().__init__(review)
        self._offer: Question | ActionsQuestion | None = None
        self._offered_at = 0.0
        self._progress = progress.line(review.store)
        self._progress_bar = Bar()
        self._arrived = False
        self._emptied_at = 0.0
        self._earlier = 0
        self._search: SearchLine | None = None
        self._brief_view = ExcerptView(classes="frame")
        self._brief_view.display = False
        # The marks that the brief on show was drawn for.
        self._briefed: dict[str, str] | None = None

    def make_detail(self) -> Widget:
        self._card = CardView(self.view)
        return self._card

    @property
    def mode(self) -> str:
        return "search" if self.field else self.review.mode

    @property
    def field(self) -> Field | None:
        return self._search.input if self._search and self._search.is_active else None

    def row_at(self, index: int) -> Row:
        if self._earlier and index == len(self.review.ids):
            name = "Earlier" if self.review.task else "More"
            title = f"{name} · {plural(self._earlier, 'card')}"
            return Row(
                ("…", "muted"),
                title,
                flag=(self.host.keys.display("widen"), "accent"),
                is_done=True,
            )
        card = self.review.card_at(index) if index < len(self.review.ids) else None
        if card is None:
            return Row((" ", "plain"), "(forgotten)", is_done=True)
        item, mark = card.item, self.review.marks.get(card.item.id)
        flag = "" if mark else item.flag or ("shared" if item.source else "note" * item.is_note)
        notes = (self.review.project_at(index), flag)
        return Row(
            sign(item.kind),
            f"{item.times_seen}× {item.title}" if item.times_seen > 1 else item.title,
            _MARKS.get(
                "selected" if item.id in self.review.selected else mark or "", (" ", "plain")
            ),
            (" · ".join(filter(None, notes)), flag_span(flag)[1]),
            is_done=mark is not None,
        )

    def redraw(self) -> None:
        self._follow_search()
        review, card = self.review, self.review.card
        self.store = review.store
        self._progress_bar.display = bool(self._progress and (card or review.remaining))
        self._progress_bar.show([(self._progress, "good")])
        self._earlier = review.earlier
        if review.selected:
            self.rows.set_name(f"{len(review.selected):,} marked", "keys decide these")
        elif review.filter_text:
            self.rows.set_name("Found", plural(len(review.ids), "card"))
        elif review.task and review.is_narrow:
            when = phrases.short_ago(review.task.at) if review.task.at else ""
            self.rows.set_name(review.task.name, when)
        elif (first := review.ids and review.card_at(0)) and first.item.times_seen > 1:
            sessions = outcome.sessions_looked_over(self.store)
            self.rows.set_name(
                "What keeps happening", plural(sessions, "session") if sessions else ""
            )
        else:
            self.rows.set_name("To review")
        self.rows.show(len(review.ids) + bool(self._earlier), review.cursor)
        self._place_brief()
        if self.is_editing and self.is_adding:
            hint = paragraph(("It is recorded as your own words, and confirmed.", "muted"))
            self._card.show_message(Section([("New item", "muted")], [hint]), None)
        elif card is None or review.cursor is None:
            brief = self._next_brief() if review.marks and not review.remaining else None
            self._card.show_message(Section([("Review", "accent")], self._resting_page()), brief)
        elif self.is_editing:
            self._card.show_source(card.item)
        else:
            number, count = review.cursor + 1, len(review.ids)
            following = review.card_at(number) if number < count else None
            self._card.show_card(card, f"{number:,} of {count:,}", following)
        # An offer needs the whole width: nobody should agree to lines that are out of sight.
        self.set_class(not review.ids or bool(self._offer and card is None), "-empty")

    def below_list(self) -> Sequence[Widget]:
        return (self._brief_view,)

    def on_resize(self) -> None:
        self._place_brief()

    def _place_brief(self) -> None:
        width, height = self.app.size
        has_room = width >= _ROOMY_WIDTH and height >= _ROOMY_HEIGHT
        is_shown = has_room and len(self.review.ids) <= _FEW_CARDS and bool(self.review.card)
        self._brief_view.display = is_shown
        if is_shown and self._briefed != self.review.marks:
            self._briefed = dict(self.review.marks)
            # The verdict is drawn first.
            self.call_after_refresh(self._draw_brief)

    def _draw_brief(self) -> None:
        brief = self._next_brief()
        set_titles(self._brief_view, brief.title, brief.note)
        self._brief_view.show(brief.page)

    def action_page_down(self) -> None:
        self._card.scroll_pages(1)

    def action_page_up(self) -> None:
        self._card.scroll_pages(-1)

    def reload(self) -> None:
        withdrawn = None if self.is_editing else self.review.drop_withdrawn()
        if arrived := self.review.refresh():
            self._arrived = True
            if len(self.review.ids) > arrived:
                self.host.tell(f"{plural(arrived, 'new card')} at the end of the list.")
        if withdrawn:
            self._arrived, self._emptied_at = True, time.monotonic()
            self.host.tell(f"That card was taken back: {withdrawn.reason or 'it no longer holds'}.")

    def leave(self) -> None:
        self.action_leave_search()
        self.review.forget_shown()

    async def action_filter(self) -> None:
        if self._search is None:
            # The text widget would delay the first frame.
            from mneia_tui.app.field import SearchLine

            self._search = SearchLine("filter")
            await self.mount(self._search, before=self._progress_bar)
        self._search.display = True
        self._search.activate(True)

    def action_leave_search(self) -> None:
        self._follow_search()
        if self._search:
            self._search.activate(False)

    def on_text_area_changed(self) -> None:
        if self.field and self.field.text.strip() != self.review.filter_text:
            self.host.redraw()

    def _follow_search(self) -> None:
        if self.field:
            self.review.filter(self.field.text)
        elif self._search and not self.review.filter_text:
            self._search.input.start_with("")
            self._search.display = False

    def tick(self, idle_seconds: float) -> bool:
        # A key that was meant for a withdrawn card must not decide the next.
        quiet_seconds = min(idle_seconds, time.monotonic() - self._emptied_at)
        if self._arrived and self.review.cursor is None and quiet_seconds > _QUIET_SECONDS:
            self._arrived = False
            self.review.advance()
            return True
        shown, self._progress = self._progress, progress.line(self.store)
        return shown != self._progress

    def above(self) -> Sequence[Widget]:
        return (self._progress_bar,)

    def move(self, by: int) -> None:
        self._follow_search()
        self.review.move(by)

    def on_rows_picked(self, picked: Rows.Picked) -> None:
        # Textual runs the base class's handler next, and that goes to the row.
        if picked.index == len(self.review.ids) and not self.is_editing:
            self.review.widen()

    def go_to(self, index: int) -> None:
        self.review.twins = ()
        self.review.cursor = index % len(self.review.ids) if self.review.ids else None

    def action_cheaper_model(self) -> None:
        if self._offer:
            self._offer.switch_cheaper()

    def action_use_model(self) -> None:
        # A key typed ahead of the offer is no consent.
        if self._offer and self.host.last_key.time > self._offered_at:
            self.host.tell(self._offer.accept(self.store), "good")
            background.start(self.store.binding.root, "catch-up")
            self._offer = None

    def _next_brief(self) -> Section:
        try:
            request = request_in_checkout(self.store.binding.root)
        except MneiaError as error:
            return Section([("Brief", "strong")], [paragraph((str(error), "bad"))])
        brief = compose(self.store.db, self.store.binding, request)
        return next_brief(brief, self.store.items(self.review.marks))

    def _resting_page(self) -> list[Paragraph]:
        review, key = self.review, self.host.keys.display
        if review.filter_text and not review.remaining:
            said = "No other card" if review.ids else "No card"
            return [paragraph(f"{said} has these words. ", (key("clear"), "accent"), " lists all.")]
        if review.remaining:
            page = [paragraph((f"{plural(review.remaining, 'card')} to go.", "strong"))]
            return [*page, paragraph((key("down"), "accent"), " shows the next.")]
        if self._progress:
            return [
                paragraph((self._progress, "good")),
                BLANK,
                paragraph("Cards appear here as they come. If you quit, the reading goes on."),
            ]
        if review.marks:
            page = [
                paragraph(("✓ ", "good"), (review.ending, "strong")),
                paragraph(review.summary()),
            ]
        else:
            is_of_task = review.task and review.is_narrow and review.earlier
            said = "This task left no cards." if is_of_task else "Nothing to review."
            page = [paragraph((said, "strong"))]
        if not review.marks and (confirmed := shelves.count_confirmed(self.store.db)):
            page.append(
                paragraph(f"The next brief draws on {plural(confirmed, 'confirmed item')}.")
            )
        elif not review.marks:
            page += [
                paragraph(
                    "Work with your agent as usual. When a task leaves cards, ",
                    ("/mneia", "accent"),
                    " opens them.",
                ),
                BLANK,
                paragraph("reads the last session now", label=("mneia checkpoint ", "accent")),
                paragraph(
                    "connects any agent that is not yet", label=("mneia install    ", "accent")
                ),
            ]
        if unlisted := review.unlisted():
            what = "more in the queue" if review.earlier else "kept without asking"
            page += [BLANK, paragraph((key("widen"), "accent"), f" shows {unlisted:,} {what}.")]
        return page + self._offer_page()

    def _offer_page(self) -> list[Paragraph]:
        if not self._offered_at and (self.review.marks or is_owed_a_question()):
            from mneia_tui.review import consent

            self._offer = consent.ask_once(self.store)
            self._offered_at = Message().time
        if self._offer is None:
            return []
        accept: Span = (self.host.keys.display("use_model"), "accent")
        return [
            BLANK,
            paragraph(("Asked once: ", "strong"), accept, f" {self._offer.invitation}"),
            *self._offer.page(self.host.keys.display("cheaper_model")),
        ]
