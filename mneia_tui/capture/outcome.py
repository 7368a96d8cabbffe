"""What a checkpoint did, and its entry in the journal."""

from __future__ import annotations

from dataclasses import asdict, dataclass, field
from typing import Any, Literal

from mneia_tui.capture.inputs import Refusal
from mneia_tui.memory.actor import Actor
from mneia_tui.memory.db import item_counts
from mneia_tui.memory.entry_types import CHECKPOINT_RECORDED
from mneia_tui.memory.item import Provenance
from mneia_tui.memory.journal import Entry
from mneia_tui.memory.store import Store

Trigger = Literal["task_boundary", "day_boundary", "pre_compaction", "manual"]


@dataclass(slots=True)
class Captured:
    # Ids of the items that are new, that gained evidence, and that the session took back.
    new: list[str] = field(default_factory=list)
    merged: list[str] = field(default_factory=list)
    withdrawn: list[str] = field(default_factory=list)
    # Ids of items that were turned down earlier, and so were not proposed again.
    gone: list[str] = field(default_factory=list)
    refused: list[Refusal] = field(default_factory=list)
    turns: int = 0
    warnings: list[str] = field(default_factory=list)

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
        self.refused += other.refused
        self.warnings = list(dict.fromkeys(self.warnings + other.warnings))
        self.turns += other.turns

    def to_json(self, store: Store) -> dict[str, Any]:
        return {
            "items": [item.to_json() for item in store.items(self.new)],
            "merged": self.merged,
            "pending": item_counts.waiting(store.db),
            "withdrawn": self.withdrawn,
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
    ) -> Entry:
        data = {
            "trigger": trigger,
            "client": provenance.client,
            "session": provenance.session,
            "extractor": provenance.extractor,
            "turns": self.turns,
            "items": self.new,
            "merged": self.merged,
            "withdrawn": self.withdrawn,
            "cited": cited or [],
        }
        text = {"summary": summary, "source": source}
        subject = provenance.session and f"session:{provenance.session}"
        return Entry(
            CHECKPOINT_RECORDED, actor, data, text, subject=subject, id=provenance.checkpoint
        )
