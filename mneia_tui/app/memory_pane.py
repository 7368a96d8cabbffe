"""Everything that is remembered, as a table: search it, filter it, tend it."""

from __future__ import annotations

import sqlite3
from collections.abc import Callable, Sequence
from dataclasses import replace

from rich.cells import set_cell_size
from textual.widget import Widget

from mneia_tui.app.bars import Bar, set_titles
from mneia_tui.app.field import Field, SearchLine
from mneia_tui.app.keys import ACTIONS
from mneia_tui.app.lines import Row
from mneia_tui.app.pane import CardPane
from mneia_tui.memory.verdicts import Ruling, Verdicts
from mneia_tui.review import card, phrases
from mneia_tui.review.actions import Action, Done
from mneia_tui.review.browser import SWITCHES, Browser, item_page
from mneia_tui.review.card import Card
from mneia_tui.review.follow_up import follow_up
from mneia_tui.review.page import BLANK, Paragraph, Span, paragraph
from mneia_tui.review.session import Review
from mneia_tui.text.plaintext import one_line, plural, shorten

# From this width on, the page stands beside the table. Below the other, the table loses columns.
_BESIDE, _NARROW = 120, 70
_SCOPE_WIDTH = 16


class MemoryPane(CardPane):
    NAME = "Memory"

    def __init__(self, verdicts: Verdicts, show_sessions: Callable[[str], object]) -> None:
        super().__init__(Review(verdicts.store, verdicts.actor, limit=1))
        self.verdicts = verdicts
        self.browser = Browser(verdicts.store)
        self._show_sessions = show_sessions
        self._search = SearchLine("search")
        self._filters = Bar()
        self._is_open, self._is_folded = False, True

    def above(self) -> Sequence[Widget]:
        return self._search, self._filters

    @property
    def mode(self) -> str:
        return "search" if self._search.is_active else "marked" if self.browser.marked else "memory"

    @property
    def field(self) -> Field | None:
        return self._search.input if self._search.is_active else None

    def row_at(self, index: int) -> Row:
        if (line := self.browser.line_at(index)) is None:
            return Row((" ", "plain"), "(forgotten)", is_done=True)
        marks = phrases.marks(line)
        return Row(
            card.sign(line["kind"]),
            line["title"],
            ("●" if line["id"] in self.browser.marked else " ", "accent"),
            (", ".join(marks), "warn" if "waiting" in marks else "muted"),
            is_done="gone" in marks,
            cells=self._cells(line),
            heading=self.browser.group_at(index),
        )

    def _cells(self, line: sqlite3.Row) -> tuple[Span, ...]:
        first, *more = phrases.holds_for(line) or [""]
        more_count = f" +{len(more)}" if more else ""
        room, first = _SCOPE_WIDTH - len(more_count), one_line(first)
        first = _end_of(first, room) if line["paths"] else shorten(first, room)
        scope, counts = self._columns(
            first + more_count,
            line["told"] or 0,
            line["cited"] or 0,
            phrases.recent_day(line["used"]),
        )
        return (scope, "code"), (counts, "muted")

    def _columns(self, scope: str, told: object, cited: object, last: str) -> tuple[str, str]:
        if self.app.size.width < _NARROW:
            return "", f" {told:>4}"
        return f"  {set_cell_size(scope, _SCOPE_WIDTH)}", f" {told:>4} {cited:>5} {last:>6}"

    def redraw(self) -> None:
        browser, key = self.browser, self.host.keys.display
        browser.search(self._search.text)
        is_alone = self._is_open or self.is_editing or not browser.ids
        self.set_class(is_alone, "-page")
        self.set_class(is_beside := self.app.size.width >= _BESIDE, "-beside")
        self._filters.show(self._filter_spans())
        name = f"{len(browser.marked):,} marked" if browser.marked else browser.summary
        order = (
            "best match" if browser.text.strip() and browser.order == "newest" else browser.order
        )
        self.rows.set_name(name, f"{key('sort')} sort: {order}")
        self.rows.set_columns("".join(self._columns("Holds for", "Told", "Cited", "Last")))
        self.rows.show(len(browser.ids), browser.cursor)
        if is_alone or is_beside:
            self.view.set_class(is_alone and not self.is_editing, "lead")
            self.view.show(self._page())

    def _page(self) -> list[Paragraph]:
        item, key = self.browser.item, self.host.keys.display
        set_titles(self.view, [("Source", "muted")] if self.is_editing else [])
        if self.is_editing:
            return card.sources(item)[1:] if item and not self.is_adding else []
        if item is None and self.browser.is_narrowed:
            return [paragraph("Nothing matches. ", ("esc", "accent"), " shows everything.")]
        if item is None:
            return [
                paragraph("Nothing is remembered yet. ", (key("add"), "accent"), " adds an item.")
            ]
        set_titles(self.view, card.title(item), phrases.standing(item))
        page = item_page(self.store, item, is_folded=self._is_folded)
        hint = paragraph((key("unfold"), "accent"), (" history and details", "muted"))
        return [*page, BLANK, hint] if self._is_folded else page

    def _filter_spans(self) -> list[Span]:
        spans: list[Span] = []
        for number, name in enumerate(("all", *SWITCHES), 1):
            is_on = name in (self.browser.switches or {"all"})
            spans += [
                (f"{number} ", "accent"),
                (name, "tab" if is_on else "muted"),
                ("  ", "plain"),
            ]
        return spans

    def reload(self) -> None:
        self.browser.reload()

    def leave(self) -> None:
        self._search.activate(False)

    def on_resize(self) -> None:
        self.redraw()

    def on_text_area_changed(self) -> None:
        # In a burst these queue up behind the keys, so all but the first find nothing to do.
        if self._search.text != self.browser.text:
            self.host.redraw()

    def move(self, by: int) -> None:
        self.browser.search(self._search.text)
        self.browser.move(by)

    def go_to(self, index: int) -> None:
        self.browser.cursor = index % max(len(self.browser.ids), 1)

    def action_page_down(self) -> None:
        self._turn_page(1)

    def action_page_up(self) -> None:
        self._turn_page(-1)

    def _turn_page(self, by: int) -> None:
        if self._is_open:
            self.view.scroll_pages(by)
        else:
            self.move(by * self.rows.height)

    def action_search(self) -> None:
        self._is_open = False
        self._search.activate(True)

    def action_leave_search(self) -> None:
        self._search.activate(False)

    def action_clear_search(self) -> None:
        if self._is_open:
            self._is_open = False
        elif self.browser.marked:
            self.browser.marked.clear()
        else:
            self._search.input.start_with("")
            self.browser.clear()

    def action_open(self) -> None:
        self._is_open = not self._is_open

    def action_unfold(self) -> None:
        self._is_open, self._is_folded = True, not self._is_folded

    def action_sessions(self) -> object:
        return self._show_sessions(item.short_id) if (item := self.browser.item) else None

    def action_mark(self) -> None:
        self.browser.mark()

    def action_mark_all(self) -> None:
        self.browser.mark_all()

    def action_sort(self) -> None:
        self.browser.next_order()

    def action_filter_status(self) -> None:
        """By its number. A key of the person's own choice goes to the next."""
        names, on = [None, *SWITCHES], self.browser.switches
        by_number = {str(number): name for number, name in enumerate(names, 1)}
        if self.host.last_key.key in by_number:
            name = by_number[self.host.last_key.key]
        else:
            name = names[(max(map(names.index, on), default=0) + 1) % len(names)]
            on.clear()
        self._is_open = False
        self.browser.switch(name)

    def action_filter_kind(self) -> None:
        self.browser.cycle("kind")

    def action_filter_client(self) -> None:
        self.browser.cycle("client")

    def action_filter_who(self) -> None:
        self.browser.cycle("confirmed_by")

    async def perform(self, action: Action) -> None:
        self.review.cursor, self.review.selected = None, {}
        if item := self.browser.item:
            self.review.resume_at(Card(item, tuple(self.store.items(item.conflicts_with))))
        if self.browser.marked and action.id != "undo":
            cards = (Card.load(self.store, item_id) for item_id in self.browser.targets)
            self.review.selected = {each.item.id: each for each in cards if each}
        await super().perform(action)

    def tell_done(self, action: Action, done: Done) -> None:
        if isinstance(done, Ruling):
            self.browser.follow(done.item.id)
        elif self.browser.marked and not self.review.selected:
            self.browser.marked.clear()
            self.browser.reload()
        super().tell_done(action, done)

    # Unlike the review's, these two work on any item, whatever its card would ask.

    def action_confirm(self) -> None:
        self._decide(self.verdicts.confirm)

    def action_retire(self) -> None:
        self._decide(self.verdicts.retire)

    async def action_scope(self) -> None:
        def rescope(line: str) -> None:
            def amend(item_id: str) -> Ruling:
                wording = replace(self.store.get(item_id).wording, paths=paths)
                return self.verdicts.amend(item_id, wording)

            if paths := tuple(filter(None, map(str.strip, line.split(",")))):
                self._decide(amend, "Rescoped")

        if count := len(self.browser.marked):
            await self.ask_line(f"Paths for {plural(count, 'item')}, with commas between:", rescope)
        else:
            await self.perform(ACTIONS["scope"])

    async def action_add(self) -> None:
        await self.perform(ACTIONS["new"])

    async def action_forget(self) -> None:
        (item,) = map(self.store.get, self.browser.targets)
        page = [
            paragraph((item.title, "strong")),
            BLANK,
            paragraph("Its words are erased from the store, past briefs and backups. No undo."),
        ]
        await self.ask("Forget this for good?", page, lambda: self._forget(item.id))

    def _forget(self, item_id: str) -> None:
        ruling = self.verdicts.forget(item_id)
        self.browser.follow(item_id)
        self._tell([ruling])

    def _decide(self, verdict: Callable[[str], Ruling], verb: str = "") -> None:
        self._tell(self.browser.decide(self.verdicts, verdict), verb)

    def _tell(self, rulings: Sequence[Ruling], verb: str = "") -> None:
        done = [ruling for ruling in rulings if ruling.outcome != "unchanged"] or rulings[:1]
        if warning := " ".join(follow_up(self.store, rulings)[:2]):
            self.host.tell(warning, "warn")
        elif len(done) > 1:
            verb = verb or done[0].outcome.capitalize()
            self.host.tell(
                f"{verb}: {len(done):,} items · {self.host.keys.display('undo')} undoes it"
            )
        else:
            self.host.tell(phrases.outcome(done[0], self.app.size.width - 2))


def _end_of(path: str, room: int) -> str:
    """The end of a path says more than its start."""
    while len(path) > room and (rest := path.lstrip("…/").partition("/")[2]).strip("*/"):
        path = f"…/{rest}"
    return shorten(path, room)
