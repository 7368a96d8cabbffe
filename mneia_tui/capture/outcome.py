"""What a checkpoint did and what its model calls cost, as the journal has it."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from typing import Any, Literal

from mneia_tui.base import clock
from mneia_tui.capture.extractors.call import Usage
from mneia_tui.memory import journal
from mneia_tui.memory.actor import Actor
from mneia_tui.memory.db import journal_rows, local_state, shelves
from mneia_tui.memory.entries import CHECKPOINT_RECORDED, LOOKED_BACK
from mneia_tui.memory.item import Provenance, Refusal
from mneia_tui.memory.journal import Entry
from mneia_tui.memory.store import Store
from mneia_tui.text.plaintext import one_line, plural, shorten
from mneia_tui.transcripts.turn import Turn

Trigger = Literal["task_boundary", "day_boundary", "pre_compaction", "manual"]

_PROMPT_LENGTH = 120


@dataclass(slots=True)
class Captured:
    # Ids of the items that are new, that gained evidence, and that the session took back.
    new: list[str] = field(default_factory=list)
    merged: list[str] = field(default_factory=list)
    withdrawn: list[str] = field(default_factory=list)
    # Ids of items that were turned down earlier, and so were not proposed again.
    gone: list[str] = field(default_factory=list)
    # Ids of the confirmed rules that the task broke.
    broken: list[str] = field(default_factory=list)
    # And of the confirmed traps that it fell into all the same.
    tripped: list[str] = field(default_factory=list)
    refused: list[Refusal] = field(default_factory=list)
    turns: int = 0
    # How many sessions a look back read.
    sessions: int = 0
    warnings: list[str] = field(default_factory=list)
    # A pause or a change of reader left turns unread.
    is_cut_short: bool = False

    def note_withdrawn(self, item_id: str) -> None:
        """An item that came and went within one capture is no news."""
        if item_id in self.new:
            self.new.remove(item_id)
        else:
            self.withdrawn.append(item_id)

    def absorb(self, other: Captured) -> None:
        self.new += other.new
        for item_id in other.withdrawn:
            self.note_withdrawn(item_id)
        self.merged = list(dict.fromkeys(self.merged + other.merged))
        self.gone = list(dict.fromkeys(self.gone + other.gone))
        self.broken += other.broken
        self.refused += other.refused
        self.warnings = list(dict.fromkeys(self.warnings + other.warnings))
        self.turns += other.turns
        self.sessions += other.sessions
        self.is_cut_short |= other.is_cut_short

    def of_look_back(self, store: Store) -> str:
        cards = sum(item.needs_review for item in store.items(self.new))
        tidied = f", {len(self.withdrawn):,} merged or taken back" if self.withdrawn else ""
        return (
            f"Looked back over {plural(self.sessions, 'session')}: {plural(cards, 'card')}{tidied}."
        )

    def to_json(self, store: Store) -> dict[str, Any]:
        return {
            "items": [item.to_json() for item in store.items(self.new)],
            "merged": self.merged,
            "pending": shelves.count_waiting(store.db),
            "withdrawn": self.withdrawn,
            "broken": self.broken,
            "turned_down": self.gone,
            "refused": [asdict(refusal) for refusal in self.refused],
            "turns": self.turns,
            "warnings": self.warnings,
        }

    def to_entry(
        self,
        actor: Actor,
        provenance: Provenance,
        trigger: Trigger,
        summary: str,
        source: str | None,
        cited: list[str] | None = None,
        turns: Sequence[Turn] = (),
        prompt: str = "",
    ) -> Entry:
        began, ended = (
            next(filter(None, (clock.normalise(turn.at) for turn in order)), None)
            for order in (turns, reversed(turns))
        )
        data = {
            "trigger": trigger,
            "client": provenance.client,
            "session": provenance.session,
            "extractor": provenance.extractor,
            "turns": self.turns,
            "items": self.new,
            "merged": self.merged,
            "withdrawn": self.withdrawn,
            "broken": self.broken,
            "cited": cited or [],
            "tripped": self.tripped,
            "began": began,
            "ended": ended,
            "named": bool(prompt),
        }
        text = {"summary": summary, "source": source, "prompt": prompt}
        subject = provenance.session and f"session:{provenance.session}"
        return Entry(
            CHECKPOINT_RECORDED, actor, data, text, subject=subject, id=provenance.checkpoint
        )


def first_prompt(store: Store, session: str | None, turns: Sequence[Turn]) -> str:
    """What names a session, from its masked turns. It is kept once, so `forget` is for good."""
    prompts = (t for t in turns if (t.role, t.form) == ("user", "message") and t.text.strip())
    first = next(prompts, None)
    if first is None or local_state.forgotten_turns(store.db, [first.key]):
        return ""
    earlier = journal_rows.about_subject(store.db, f"session:{session}")
    if any(entry.data.get("named") for entry in earlier):
        return ""
    return shorten(one_line(first.text), _PROMPT_LENGTH)


MODEL_USED = "model.used"


def record_usage(store: Store, route: str, usage: Usage | None) -> None:
    if usage:
        store.record(journal.Entry(MODEL_USED, Actor(route, "capture"), asdict(usage)))


def tokens_today(store: Store) -> int:
    """Since midnight UTC, in this project."""
    calls = journal_rows.of_type(store.db, MODEL_USED, since=clock.now()[:10])
    return sum(call.data[name] or 0 for call in calls for name in ("tokens_in", "tokens_out"))


def last_models(store: Store) -> dict[str, dict[str, str]]:
    """By route: the model that answered last."""
    calls = reversed(journal_rows.of_type(store.db, MODEL_USED, 20))
    return {call.actor.name: {"model": call.data["model"]} for call in calls if call.data["model"]}


def sessions_looked_over(store: Store) -> int:
    return sum(e.data["sessions"] for e in journal_rows.of_type(store.db, LOOKED_BACK, 1))
