"""The app: four tabs, of which the review is the first and the only one loaded at the start."""

from __future__ import annotations

import sqlite3
from collections.abc import Callable
from functools import partial

from textual.app import ComposeResult
from textual.message import Message
from textual.theme import Theme

from mneia_tui.app.bars import Bar
from mneia_tui.app.keyed_app import Front, KeyedApp
from mneia_tui.app.overlays import Overlay, help_page
from mneia_tui.app.pane import CardPane, Pane
from mneia_tui.app.review_pane import ReviewPane
from mneia_tui.base import git
from mneia_tui.capture import failures, pauses
from mneia_tui.errors import MneiaError
from mneia_tui.memory.db import shelves
from mneia_tui.memory.item import LIVE
from mneia_tui.memory.store import Store
from mneia_tui.review.actions import Action
from mneia_tui.review.page import Span
from mneia_tui.review.session import Review
from mneia_tui.review.status import sync_note

TABS = ("Review", "Memory", "Brief", "Activity")
_POLL_SECONDS = 0.5


class MneiaApp(KeyedApp[None]):
    HORIZONTAL_BREAKPOINTS = [(0, "-narrow"), (76, "-wide")]  # noqa: RUF012 - as Textual types it
    VERTICAL_BREAKPOINTS = [(0, "-short"), (21, "-usual"), (32, "-tall")]  # noqa: RUF012

    def __init__(
        self,
        review: Review,
        on_open: Callable[[], None] | None = None,
        *,
        escape_quits: bool = False,
    ) -> None:
        """`on_open` runs once the first frame is drawn, and must not block."""
        super().__init__()
        self.review = review
        self.pane: Pane = ReviewPane(review)
        self._panes: dict[str, Pane] = {self.pane.NAME: self.pane}
        self._on_open = on_open
        self._escape_quits = escape_quits
        self._saved_theme = self.theme
        self._top = Bar(id="top")
        self._checkouts: dict[Store, list[Span]] = {}
        self._store_version = review.projects.outside_changes()

    @property
    def store(self) -> Store:
        """The project of the current card, which the other tabs show."""
        return self.review.store

    def compose(self) -> ComposeResult:
        # Textual sets these classes only after it has drawn a frame without them.
        axes = self.HORIZONTAL_BREAKPOINTS, self.VERTICAL_BREAKPOINTS
        for size, points in zip(self.size, axes, strict=True):
            self.screen.add_class(max(point for point in points if point[0] <= size)[1])
        yield from (self._top, self.pane, self.notice, self.key_line)

    def on_mount(self) -> None:
        if not self.review.verdicts.actor.is_person:
            self.tell("This shell is an agent's, so verdicts are recorded as a script's.", "warn")
        elif failed := failures.standing(self.store.binding):
            self.tell(f"A capture failed: {failed[0].message} {failed[0].fix}", "warn")
        elif self.review.introduction:
            self.tell(f"{self.review.introduction} See the Memory tab.")
        self.redraw()
        self.set_interval(_POLL_SECONDS, self._poll)
        self.theme_changed_signal.subscribe(self, self._remember_theme)
        if self._on_open:
            self.call_after_refresh(self._on_open)

    @property
    def front(self) -> Front:
        return self.screen if isinstance(self.screen, Overlay) else self.pane.front

    def handler(self, action: Action) -> Callable[[], object]:
        has_something_to_clear = self.review.selected or self.review.filter_text
        if action.id == "clear" and self._escape_quits and not has_something_to_clear:
            return self.action_quit
        is_own = hasattr(self.pane, f"action_{action.id}")
        if action.call and isinstance(self.pane, CardPane) and not is_own:
            return partial(self.pane.perform, action)
        return super().handler(action)

    def redraw(self) -> None:
        self.pane.redraw()
        self.key_line.show(self.keys.shown(self.pane.front.mode))
        place: list[Span] = [(self.store.binding.name, "muted"), *sync_note(self.store)]
        self._top.show([("mneia  ", "accent"), *place, *self._checkout()], self._tab_spans())

    async def show_tab(self, name: str, words: str = "") -> None:
        self.pane.leave()
        self.pane.display = False
        if (
            name in self._panes
            and name != ReviewPane.NAME
            and self._panes[name].store != self.store
        ):
            await self._panes.pop(name).remove()
        if name not in self._panes:
            self._panes[name] = self._make_pane(name)
            await self.screen.mount(self._panes[name], before=self.notice)
        self.pane = self._panes[name]
        self.pane.display = True
        if words:
            self.pane.look_for(words)
        self.pane.reload()
        self.redraw()

    async def action_next_tab(self) -> None:
        await self.show_tab(TABS[(TABS.index(self.pane.NAME) + 1) % len(TABS)])

    async def action_previous_tab(self) -> None:
        await self.show_tab(TABS[TABS.index(self.pane.NAME) - 1])

    async def action_help(self) -> None:
        await self.pane.open_page("Keys", help_page(self.keys, self.pane.mode))

    async def action_palette(self) -> None:
        # It needs the text widget and the readers, which would delay the first frame.
        from mneia_tui.app.palette import Command, open_palette

        others = [name for name in TABS if name != self.pane.NAME]
        tabs = [Command(f"Go to {n}", partial(self.show_tab, n), "Open that tab") for n in others]
        await open_palette(self.pane, tabs)

    def _make_pane(self, name: str) -> Pane:
        # These need the text widget, which would delay the first frame.
        from mneia_tui.app.activity_pane import ActivityPane
        from mneia_tui.app.brief_pane import BriefPane
        from mneia_tui.app.memory_pane import MemoryPane

        if name == MemoryPane.NAME:
            return MemoryPane(self.review.verdicts, partial(self.show_tab, ActivityPane.NAME))
        return BriefPane(self.store) if name == BriefPane.NAME else ActivityPane(self.store)

    def _checkout(self) -> list[Span]:
        if (store := self.store) not in self._checkouts:
            spans: list[Span] = [(" · paused", "warn")] if pauses.in_force(store.binding) else []
            if branch := git.branch(store.binding.root):
                spans.append((f" · {branch}", "muted"))
            self._checkouts[store] = spans
        return self._checkouts[store]

    def _tab_spans(self) -> list[Span]:
        statuses = shelves.count_by(self.store.db, "status")
        counts = {
            "Review": self.review.projects.waiting(),
            "Memory": sum(statuses.get(status, 0) for status in LIVE),
        }
        spans: list[Span] = []
        for name in TABS:
            label = f"{name} {counts[name]:,}" if counts.get(name) else name
            spans += [(" ", "plain"), (f" {label} ", "tab" if name == self.pane.NAME else "muted")]
        return spans

    def _poll(self) -> None:
        try:
            changed = (version := self.review.projects.outside_changes()) != self._store_version
            if changed:
                self._store_version = version
                self.pane.reload()
            if self.pane.tick(Message().time - self.last_key.time) or changed:
                self.redraw()
        except (MneiaError, sqlite3.Error) as error:
            self.report(error)

    def _remember_theme(self, theme: Theme) -> None:
        from mneia_tui.base import toml_edit

        if theme.name != self._saved_theme:
            self._saved_theme = theme.name
            try:
                toml_edit.change_setting("app", "theme", theme.name)
            except MneiaError as error:
                self.report(error)
