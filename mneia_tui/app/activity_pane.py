"""Sessions, what each was told and what it settled, and captures that failed."""

from __future__ import annotations

from mneia_tui.app.bars import set_titles
from mneia_tui.app.lines import Row
from mneia_tui.app.pane import ListPane
from mneia_tui.memory.store import Store
from mneia_tui.review import phrases
from mneia_tui.review.activity import Happening, happening_page, happenings, name_of
from mneia_tui.review.page import BLANK, Span, paragraph
from mneia_tui.review.status import week, week_line

_SIGNS: dict[str, Span] = {
    "session": ("●", "accent"),
    "handoff": ("→", "good"),
    "failure": ("!", "bad"),
}


class ActivityPane(ListPane):
    NAME = "Activity"

    def __init__(self, store: Store) -> None:
        super().__init__(store)
        self._happenings: list[Happening] = []
        self._cursor = 0
        self._week = ""

    def row_at(self, index: int) -> Row:
        happening = self._happenings[min(index, len(self._happenings) - 1)]
        sign = _SIGNS.get(happening.sort, ("○", "muted"))
        title = name_of(self.store, happening)
        return Row(sign, title, flag=(phrases.short_ago(happening.at), "muted"))

    def reload(self) -> None:
        current = self._happenings[self._cursor].entries[:1] if self._happenings else ()
        self._happenings = happenings(self.store)
        self._week = week_line(week(self.store))
        firsts = [[entry.id for entry in found.entries[:1]] for found in self._happenings]
        wanted = [entry.id for entry in current]
        self._cursor = firsts.index(wanted) if wanted in firsts else 0

    def redraw(self) -> None:
        self.set_class(not self._happenings, "-empty")
        self.rows.show(len(self._happenings), self._cursor)
        self.rows.set_name("Activity")
        if self._happenings:
            happening = self._happenings[self._cursor]
            position = f"{self._cursor + 1:,} of {len(self._happenings):,}"
            set_titles(self.view, [(happening.sort.capitalize(), "accent")], position)
            page = happening_page(self.store, happening)
            if self._week and self._cursor == 0:
                page = [paragraph((f"Last 7 days: {self._week}", "good")), BLANK, *page]
            self.view.show(page)
        else:
            set_titles(self.view, [("Activity", "accent")])
            self.view.show([paragraph("No session has been briefed or captured here yet.")])

    def move(self, by: int) -> None:
        self._cursor = max(min(self._cursor + by, len(self._happenings) - 1), 0)

    def go_to(self, index: int) -> None:
        self._cursor = index % max(len(self._happenings), 1)
