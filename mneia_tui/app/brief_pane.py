"""What an agent would be told for a task. Looking is not a delivery, so nothing is journaled."""

from __future__ import annotations

from textual.app import ComposeResult

from mneia_tui.app.bars import Bar, set_titles
from mneia_tui.app.field import Field, SearchLine
from mneia_tui.app.pane import Pane
from mneia_tui.errors import MneiaError
from mneia_tui.memory.store import Store
from mneia_tui.recall.request import Request, request_in_checkout
from mneia_tui.review.brief_page import brief_for, brief_page, budget_bar
from mneia_tui.review.page import paragraph

_BUDGET_STEP = 250


class BriefPane(Pane):
    NAME = "Brief"

    def __init__(self, store: Store) -> None:
        super().__init__(store)
        self._task_line = SearchLine("a task, @file or $ command; with none, a session's start")
        self._bar = Bar()
        self._request: Request | None = None
        self._shown: tuple[str, int] | None = None

    def compose(self) -> ComposeResult:
        yield from (self._task_line, self._bar, self.view)

    @property
    def mode(self) -> str:
        return "search" if self._task_line.is_active else "brief"

    @property
    def field(self) -> Field | None:
        return self._task_line.input if self._task_line.is_active else None

    def reload(self) -> None:
        self._shown = None
        try:
            budget = self._request.budget if self._request else None
            self._request = request_in_checkout(self.store.binding.root, budget=budget)
        except MneiaError as error:
            self.view.show([paragraph((str(error), "bad"))])

    def redraw(self) -> None:
        request = self._request
        if request is None or self._shown == (self._task_line.text, request.budget):
            return
        keep_place = self._shown is None
        self._shown = self._task_line.text, request.budget
        brief = brief_for(self.store, self._task_line.text.strip(), request)
        self._bar.show(budget_bar(brief).spans)
        set_titles(
            self.view, [("What the next agent is told", "accent")], "↳ says why, and is not sent"
        )
        self.view.show(brief_page(brief), keep_place=keep_place)

    def leave(self) -> None:
        self._task_line.activate(False)

    def on_text_area_changed(self) -> None:
        self.host.redraw()

    def action_task(self) -> None:
        self._task_line.activate(True)

    def action_leave_search(self) -> None:
        self._task_line.activate(False)

    def action_clear_search(self) -> None:
        self._task_line.input.start_with("")
        self._request = None
        self.reload()

    def action_more_budget(self) -> None:
        self._change_budget(_BUDGET_STEP)

    def action_less_budget(self) -> None:
        self._change_budget(-_BUDGET_STEP)

    def action_down(self) -> None:
        self.view.scroll_lines(1)

    def action_up(self) -> None:
        self.view.scroll_lines(-1)

    def _change_budget(self, by: int) -> None:
        if self._request:
            budget = self._request.budget = max(self._request.budget + by, _BUDGET_STEP)
            self.host.tell(f"A preview only. To keep it: mneia config brief.budget {budget}")
