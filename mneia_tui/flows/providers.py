"""Where a step's pack comes from."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, Protocol

from mneia_tui import clients
from mneia_tui.flows.spec import Cost, MemoryRequest, Step
from mneia_tui.memory.db import item_rows
from mneia_tui.memory.store import Store
from mneia_tui.recall.brief import Brief, compose
from mneia_tui.recall.request import Request

# A pack travels in one environment variable, which Linux holds to 128 KiB.
MAX_PACK_TOKENS = 12_000


@dataclass(frozen=True, slots=True)
class Pack:
    # Any JSON value.
    content: Any
    cost: Cost
    # The brief whose words it repeats, so that forgetting one of those items erases the pack.
    brief: Brief | None = None


class Provider(Protocol):
    @property
    def name(self) -> str: ...

    def provide(self, run_id: str, step: Step, request: MemoryRequest) -> Pack:
        """May be called again for a step, if a crash came before its pack was journaled."""


class Recall:
    """What the project's memory holds on the query, packed to fit.

    A script cannot weigh a doubtful note, so `script` is given confirmed items only. `agent` is
    also given unconfirmed ones, marked, except those that another agent recorded.
    """

    name = "mneia"

    def __init__(self, store: Store) -> None:
        self._store = store

    def provide(self, run_id: str, step: Step, request: MemoryRequest) -> Pack:
        limit = request.budget.max_tokens_in
        for_script = request.scope == "script"
        asked = Request(
            request.query,
            # A brief's budget is at least one token, and no line fits in that.
            min(Request().budget if limit is None else max(limit, 1), MAX_PACK_TOKENS),
            relevant_only=True,
            confirmed_only=for_script,
            exclude=() if for_script else self._notes_of_others(step.agent),
        )
        brief = compose(self._store.db, self._store.binding, asked)
        content = {"text": brief.text, "citations": [line.id for line in brief.lines]}
        return Pack(content, Cost(tokens_in=brief.tokens), brief)

    def _notes_of_others(self, agent: str) -> set[str]:
        program = agent.rpartition("/")[2]
        # A step names a program, and an item the client that recorded it.
        client = next((each.name for each in clients.every() if program in each.commands), program)
        return item_rows.unconfirmed_of_other_clients(self._store.db, client)
