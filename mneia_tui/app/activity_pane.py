"""The week in a few lines, and each session as a timeline that can be searched."""

from __future__ import annotations

from collections.abc import Sequence

from textual.widget import Widget

from mneia_tui.app.bars import set_titles
from mneia_tui.app.field import Field, SearchLine
from mneia_tui.app.lines import PageView, Row
from mneia_tui.app.pane import ListPane
from mneia_tui.memory.store import Store
from mneia_tui.review import activity, phrases
from mneia_tui.review.activity import Happening
from mneia_tui.review.page import Span, paragraph

_SIGNS: dict[str, Span] = {
    "session": ("●", "accent"),
    "handoff": ("→", "good"),
    "failure": ("✗", "bad"),
}

# A terminal no higher than this has no room for the week.
_SHORT = 20
_NONE = "No session has been briefed or captured here yet."


class ActivityPane(ListPane):
    NAME = "Activity"

    def __init__(self, store: Store) -> None:
        super().__init__(store)
        self._all: list[Happening] = []
        self._found: list[Happening] = []
        self._cursor = 0
        self._words = ""
        self._is_folded = True
        self._has_week = False
        self._search = SearchLine("search for an item, a file, a command or a prompt")
        self._week = PageView(classes="frame")

    def above(self) -> Sequence[Widget]:
        return self._week, self._search

    @property
    def mode(self) -> str:
        return "search" if self._search.is_active else "activity"

    @property
    def field(self) -> Field | None:
        return self._search.input if self._search.is_active else None

    def row_at(self, index: int) -> Row:
        happening = self._found[min(index, len(self._found) - 1)]
        sign = _SIGNS.get(happening.sort, ("○", "muted"))
        title = activity.name_of(self.store, happening)
        return Row(sign, title, flag=(phrases.short_ago(happening.at), "muted"))

    def reload(self) -> None:
        current = [
            entry.id for found in self._found[self._cursor :][:1] for entry in found.entries[:1]
        ]
        self._all = activity.happenings(self.store)
        self._has_week = False
        self._narrow(self._all)
        firsts = [[entry.id for entry in found.entries[:1]] for found in self._found]
        self._cursor = firsts.index(current) if current in firsts else 0

    def look_for(self, words: str) -> None:
        self._search.input.start_with(words)

    def _narrow(self, among: list[Happening]) -> None:
        words = self._words = self._search.text.strip()
        self._found = [h for h in among if not words or activity.is_about(self.store, h, words)]
        self._cursor = 0

    def redraw(self) -> None:
        if (words := self._search.text.strip()) != self._words:
            self._narrow(self._found if words.startswith(self._words) else self._all)
        self.set_class(not self._found, "-empty")
        if not (words or self._has_week):  # A search hides it, and should not wait for it.
            self._week.show(activity.week_page(self.store))
            self._has_week = True
        self._week.display = bool(self._week.page) and not words and self.app.size.height > _SHORT
        self._week.styles.height = self._week.height_at(self.app.size.width - 2)
        set_titles(self._week, [("The last 7 days", "strong")])
        self.rows.show(len(self._found), self._cursor)
        self.rows.set_name("Found" if words else "Sessions", f"{len(self._found):,}")
        if not self._found:
            set_titles(self.view, [("Activity", "accent")])
            nothing = "No recent session was told that. Esc shows all." if words else _NONE
            self.view.show([paragraph(nothing)])
            return
        happening = self._found[self._cursor]
        title = happening.headline if happening.task else happening.sort.capitalize()
        when = activity.span(happening.task) if happening.task else ""
        set_titles(self.view, [(title, "accent")], when)
        self.view.show(
            activity.happening_page(self.store, happening, words, is_folded=self._is_folded)
        )

    def leave(self) -> None:
        self._search.activate(False)

    def on_text_area_changed(self) -> None:
        if self._search.text.strip() != self._words:
            self.host.redraw()

    def move(self, by: int) -> None:
        self._cursor = max(min(self._cursor + by, len(self._found) - 1), 0)

    def go_to(self, index: int) -> None:
        self._cursor = index % max(len(self._found), 1)

    def action_search(self) -> None:
        self._search.activate(True)

    def action_leave_search(self) -> None:
        self._search.activate(False)

    def action_clear_search(self) -> None:
        self.look_for("")

    def action_unfold(self) -> None:
        self._is_folded = not self._is_folded
