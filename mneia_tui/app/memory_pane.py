"""Everything that is remembered: search it, filter it, tend it."""

from __future__ import annotations

from collections.abc import Sequence

from textual.widget import Widget

from mneia_tui.app.bars import Bar, set_titles
from mneia_tui.app.field import Field, SearchLine
from mneia_tui.app.keys import ACTIONS
from mneia_tui.app.lines import Row
from mneia_tui.app.pane import CardPane, flag_span
from mneia_tui.errors import NotFoundError
from mneia_tui.memory.item import Item
from mneia_tui.memory.verdicts import Ruling, Verdicts
from mneia_tui.review import card, phrases
from mneia_tui.review.actions import Action, Done
from mneia_tui.review.browser import Browser, Facet, item_page
from mneia_tui.review.card import Card
from mneia_tui.review.follow_up import follow_up
from mneia_tui.review.page import BLANK, Span, paragraph
from mneia_tui.review.session import Review

_FACETS: dict[Facet, tuple[str, str]] = {
    "kind": ("filter_kind", "kind"),
    "status": ("filter_status", "status"),
    "client": ("filter_client", "client"),
    "confirmed_by": ("filter_who", "by"),
}


class MemoryPane(CardPane):
    NAME = "Memory"

    def __init__(self, verdicts: Verdicts) -> None:
        super().__init__(Review(verdicts.store, verdicts.actor, limit=1))
        self.verdicts = verdicts
        self.browser = Browser(verdicts.store)
        self._search = SearchLine("search")
        self._filters = Bar()

    def above(self) -> Sequence[Widget]:
        return self._search, self._filters

    @property
    def mode(self) -> str:
        return "search" if self._search.is_active else "memory"

    @property
    def field(self) -> Field | None:
        return self._search.input if self._search.is_active else None

    def row_at(self, index: int) -> Row:
        item = self.browser.item_at(index)
        if item is None:
            return Row((" ", "plain"), "(forgotten)", is_done=True)
        vouched = item.is_live and item.confirmed and item.confirmed.by_person
        mark: Span = ("✓", "good") if vouched else (" ", "plain")
        flag = flag_span(item.flag)
        return Row(card.sign(item.kind), item.title, mark, flag, is_done=not item.is_live)

    def redraw(self) -> None:
        browser = self.browser
        browser.search(self._search.text)
        self.rows.show(len(browser.ids), browser.cursor)
        self._filters.show(self._filter_spans())
        self.rows.set_name("Memory", browser.count)
        set_titles(self.view, [])
        self.view.set_class(not self.is_editing, "lead")
        if self.is_editing:
            quoted = None if self.is_adding else browser.item
            set_titles(self.view, [("Source", "muted")])
            self.view.show(card.sources(quoted)[1:] if quoted else [])
        elif browser.item:
            note = f"{phrases.standing(browser.item)} · {browser.item.short_id}"
            set_titles(self.view, card.title(browser.item), note)
            self.view.show(item_page(self.store, browser.item)[1:])
        elif browser.is_narrowed:
            self.view.show(
                [paragraph("Nothing matches. ", ("esc", "accent"), " shows everything.")]
            )
        else:
            add = self.host.keys.display("add")
            self.view.show(
                [paragraph("Nothing is remembered yet. ", (add, "accent"), " adds an item.")]
            )

    def reload(self) -> None:
        self.browser.reload()

    def leave(self) -> None:
        self._search.activate(False)

    def on_text_area_changed(self) -> None:
        # In a burst these queue up behind the keys, so all but the first find nothing to do.
        if self._search.text != self.browser.text:
            self.host.redraw()

    def move(self, by: int) -> None:
        self.browser.search(self._search.text)
        self.browser.move(by)

    def go_to(self, index: int) -> None:
        self.browser.cursor = index % max(len(self.browser.ids), 1)

    def action_search(self) -> None:
        self._search.activate(True)

    def action_leave_search(self) -> None:
        self._search.activate(False)

    def action_clear_search(self) -> None:
        self._search.input.start_with("")
        self.browser.clear()

    def action_filter_kind(self) -> None:
        self.browser.cycle("kind")

    def action_filter_status(self) -> None:
        self.browser.cycle("status")

    def action_filter_client(self) -> None:
        self.browser.cycle("client")

    def action_filter_who(self) -> None:
        self.browser.cycle("confirmed_by")

    async def perform(self, action: Action) -> None:
        self.review.cursor = None
        if item := self.browser.item:
            self.review.resume_at(Card(item, tuple(self.store.items(item.conflicts_with))))
        await super().perform(action)

    def tell_done(self, action: Action, done: Done) -> None:
        if isinstance(done, Ruling):
            self.browser.follow(done.item.id)
        super().tell_done(action, done)

    # Unlike the review's, these two work on any item, whatever its card would ask.
    def action_confirm(self) -> None:
        self._tell(self.verdicts.confirm(self._item().id))

    def action_retire(self) -> None:
        self._tell(self.verdicts.retire(self._item().id))

    async def action_add(self) -> None:
        await self.perform(ACTIONS["new"])

    async def action_forget(self) -> None:
        item = self._item()
        page = [
            paragraph((item.title, "strong")),
            BLANK,
            paragraph("Its words are erased from the store, past briefs and backups. No undo."),
        ]
        await self.ask(
            "Forget this for good?", page, lambda: self._tell(self.verdicts.forget(item.id))
        )

    def _item(self) -> Item:
        if self.browser.item is None:
            raise NotFoundError("No item is selected.", "Clear the search with Esc.")
        return self.browser.item

    def _tell(self, ruling: Ruling) -> None:
        self.browser.follow(ruling.item.id)
        if warning := " ".join(follow_up(self.store, [ruling])):
            self.host.tell(warning, "warn")
        else:
            self.host.tell(phrases.outcome(ruling, self.app.size.width - 2))

    def _filter_spans(self) -> list[Span]:
        spans: list[Span] = []
        for facet, (action_id, name) in _FACETS.items():
            value, is_default = self.browser.describe(facet)
            spans += [(self.host.keys.display(action_id), "accent"), (f" {name}: ", "muted")]
            spans += [(value, "muted" if is_default else "warn"), ("   ", "plain")]
        return spans
