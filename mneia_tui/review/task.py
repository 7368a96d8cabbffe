"""A task: one session with an agent, under the name of its first prompt."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from mneia_tui.base import clock
from mneia_tui.errors import refuse_several
from mneia_tui.memory.db import item_counts, item_rows, journal_rows
from mneia_tui.memory.entry_types import CHECKPOINT_RECORDED
from mneia_tui.memory.journal import Entry
from mneia_tui.memory.store import Store
from mneia_tui.review import phrases

_RECENT_DAYS = 1
_RECENT_CHECKPOINTS = 200


@dataclass(frozen=True, slots=True)
class Task:
    session: str
    # Empty if it was never read, or was forgotten.
    prompt: str = ""
    client: str | None = None
    # The times of its first and last turn. Without those, when mneia heard of it.
    began: str = ""
    at: str = ""

    @classmethod
    def load(cls, store: Store, session: str) -> Task:
        return cls.from_entries(session, _entries(store, session))

    @classmethod
    def from_entries(cls, session: str, entries: Sequence[Entry]) -> Task:
        checkpoints = [entry for entry in entries if entry.type == CHECKPOINT_RECORDED]
        prompts = (entry.text.get("prompt") for entry in checkpoints if entry.text)
        clients = (entry.data.get("client") for entry in entries)
        # A model's second reading, or an agent's note about an old transcript, is no new turn.
        said = [e.data[key] for e in checkpoints for key in ("began", "ended") if e.data.get(key)]
        heard = [entry.at for entry in entries if not (said and entry.type == CHECKPOINT_RECORDED)]
        return cls(
            session,
            next(filter(None, prompts), ""),
            next(filter(None, clients), None),
            began=min(said or heard, default=""),
            at=max(said + heard, default=""),
        )

    @property
    def name(self) -> str:
        if self.prompt:
            return self.prompt
        return f"A session in {phrases.client_name(self.client)}" if self.client else "This session"

    def queue(self, store: Store) -> list[str]:
        return item_counts.waiting_from(store.db, self.session)


def just_finished(store: Store) -> Task | None:
    """The last day's latest session that has a card which was never skipped."""
    since = clock.days_ago(_RECENT_DAYS)
    checkpoints = journal_rows.of_type(store.db, CHECKPOINT_RECORDED, _RECENT_CHECKPOINTS, since)
    for entry in sorted(checkpoints, key=_ended, reverse=True):
        session, ids = entry.data["session"], [*entry.data["items"], *entry.data["merged"]]
        if session and _ended(entry) >= since and item_rows.any_unskipped(store.db, ids):
            return Task.load(store, session)
    return None


def whole_session_id(store: Store, start: str) -> str:
    """An unknown id is taken as it is: its session may have just begun."""
    found = journal_rows.sessions_starting(store.db, start)
    refuse_several(start, found, "session ")
    return found[0] if found else start


def _ended(checkpoint: Entry) -> str:
    return str(checkpoint.data.get("ended") or checkpoint.at)


def _entries(store: Store, session: str) -> list[Entry]:
    return journal_rows.about_subject(store.db, f"session:{session}")
