"""Reading a run off the journal. Nothing here calls a provider or needs the flow's file."""

from __future__ import annotations

from collections import defaultdict
from dataclasses import dataclass
from typing import Any

from mneia_tui.base import clock
from mneia_tui.errors import NotFoundError, UsageError
from mneia_tui.flows.spec import Cost, is_name
from mneia_tui.memory.db import journal_rows
from mneia_tui.memory.journal import MEMORY_INJECTED, Entry
from mneia_tui.memory.store import Store

RUN_STARTED = "run.started"
ATTEMPT_STARTED = "step.attempt.started"
ATTEMPT_INTERRUPTED = "step.attempt.interrupted"
STEP_COMPLETED = "step.completed"
RUN_COMPLETED = "run.completed"

SUCCESS = "success"

# In an entry's data for the journal's own use, and not part of its payload.
_ENVELOPE = ("start", "step_id", "attempt", "items")


@dataclass(slots=True)
class StepState:
    attempts: int = 0
    is_running: bool = False
    succeeded: bool = False
    # Since the run last came to an end. An interrupted attempt is not a failure.
    failures: int = 0
    injection: Entry | None = None


class RunHistory:
    def __init__(self, store: Store, run_id: str) -> None:
        if not is_name(run_id):
            raise UsageError(
                "A run's id is one line of text, up to 200 characters.", "Try `--run nightly-42`."
            )
        self.id = run_id
        self.subject = f"run:{run_id}"
        self.entries: list[Entry] = []
        self.steps: defaultdict[str, StepState] = defaultdict(StepState)
        self.total = Cost()
        self._store = store
        self.catch_up()

    def catch_up(self) -> None:
        """Take in what has been journaled since, by any process."""
        seen = self.entries[-1].seq if self.entries else 0
        for entry in journal_rows.about_subject(self._store.db, self.subject, after=seen):
            # An imported export may bring another machine's run of the same name.
            if entry.data.get("start") == self.start:
                self.entries.append(entry)
                self._apply(entry)

    @property
    def start(self) -> str | None:
        """The id of the run's first entry, which all its later entries name."""
        return self.entries[0].id if self.entries else None

    @property
    def outcome(self) -> str | None:
        """How the run ended; None while it is unfinished."""
        ended = self.entries and self.entries[-1].type == RUN_COMPLETED
        return self.entries[-1].data["completionReason"] if ended else None

    @property
    def injected_items(self) -> list[str]:
        packs = (state.injection for state in self.steps.values() if state.injection)
        return list(dict.fromkeys(item_id for pack in packs for item_id in pack.data["items"]))

    def envelope(self, entry: Entry) -> dict[str, Any]:
        """An entry as Relayflows shapes it, with its id here and whether `forget` erased it."""
        return {
            "seq": entry.seq,
            "segment_id": 1,
            "entry_type": entry.type,
            "run_id": self.id,
            "step_id": entry.data.get("step_id"),
            "attempt": entry.data.get("attempt"),
            "at_ms": round((clock.to_seconds(entry.at) or 0) * 1000),
            "payload": payload(entry),
            "id": entry.id,
            "erased": entry.text is None and "items" in entry.data,
        }

    def to_json(self) -> dict[str, Any]:
        return {
            "run_id": self.id,
            "outcome": self.outcome,
            "entries": [self.envelope(entry) for entry in self.entries],
            "budget_total": self.total.to_json(),
        }

    def _apply(self, entry: Entry) -> None:
        if entry.type == RUN_COMPLETED:
            for state in self.steps.values():
                state.failures = 0
        if "step_id" not in entry.data:
            return
        state = self.steps[entry.data["step_id"]]
        state.attempts = entry.data["attempt"]
        state.is_running = entry.type in (ATTEMPT_STARTED, MEMORY_INJECTED)
        if entry.type == MEMORY_INJECTED:
            state.injection = entry
            self.total += Cost(**entry.data["cost"])
        elif entry.type == STEP_COMPLETED:
            state.succeeded = entry.data["completionReason"] == SUCCESS
            state.failures += not state.succeeded
            self.total += Cost(**entry.data["budget"])


def payload(entry: Entry) -> dict[str, Any]:
    data, text = entry.data, entry.text or {}
    if entry.type != MEMORY_INJECTED:
        return {key: value for key, value in data.items() if key not in _ENVELOPE} | text
    return {
        "request": {"scope": data["scope"], "query": text.get("task"), "budget": data["limits"]},
        "provider": data["provider"],
        "pack": text.get("pack"),
        "budget": data["cost"],
    }


def replay(store: Store, run_id: str) -> RunHistory:
    history = RunHistory(store, run_id)
    if history.entries:
        return history
    latest = journal_rows.of_type(store.db, RUN_STARTED, limit=5)
    ids = ", ".join((entry.subject or "").removeprefix("run:") for entry in latest)
    raise NotFoundError(
        f"No run has the id {run_id!r}.",
        f"The latest runs are: {ids}." if ids else "Start one with `mneia flow run`.",
    )
