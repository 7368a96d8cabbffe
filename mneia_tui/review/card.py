"""An item as it is put to a person: what is being asked, and why."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal

from mneia_tui.memory.item import INSTRUCTIONS, OFFER, Item
from mneia_tui.memory.store import Store

Question = Literal["candidate", "conflict", "stale", "repeated", "shared", "decided"]

_BECAUSE = {
    "constraint": "every later session will be told that this is a rule",
    "dead_end": "later sessions will be told not to try this again",
    "decision": "later work will be built on this decision",
    "open_question": "later sessions will be told that this is still open",
    "fact": "later work will rely on this being true",
    "artifact_ref": "later sessions will be pointed here",
}


@dataclass(frozen=True, slots=True)
class Card:
    item: Item
    # The live items that it contradicts.
    rivals: tuple[Item, ...] = ()
    # The file and line of the first rival, if that is in an instruction file.
    rival_place: str = ""

    @classmethod
    def load(cls, store: Store, item_id: str) -> Card | None:
        if (item := store.lookup(item_id)) is None:
            return None
        rivals = tuple(store.items(item.conflicts_with))
        if rivals and rivals[0].source == INSTRUCTIONS:
            from mneia_tui.capture import instruction_files  # Loads the Markdown parser.

            return cls(item, rivals, instruction_files.place_of(store.binding.root, rivals[0]))
        return cls(item, rivals)

    @property
    def question(self) -> Question:
        item = self.item
        if self.rivals or item.sides:
            return "conflict"
        if item.doubt:
            return "stale"
        if item.said_again:
            return "repeated"
        if item.source:
            return "shared"
        vouched = item.confirmed and item.confirmed.by_person
        return "candidate" if item.is_live and not vouched else "decided"

    @property
    def why(self) -> str:
        item = self.item
        if item.sides:
            return "Asked because two people changed it without seeing each other's change."
        if self.rivals:
            rival = "a confirmed item" if self.rivals[0].confirmed else "an earlier candidate"
            verb = "would replace" if item.supersedes else "contradicts"
            reason = f": {item.conflict_reason}" if item.conflict_reason else ""
            return f"Asked because it {verb} {self.rival_place or rival}{reason.rstrip('.')}."
        if item.doubt:
            return f"Asked because {item.doubt.summary.rstrip('.')}."
        if item.status == "pending" and item.provenance.extractor == OFFER:
            return "Asked because you confirmed it in two projects, so it could hold in all."
        if item.said_again:
            return "Asked because you had to say it again. A scope or a guard helps it be obeyed."
        if item.claimed_by:
            return f"Asked because only an imported file says that {item.claimed_by} confirmed it."
        if item.status == "pending":
            return f"Asked because {_BECAUSE[item.kind]}."
        if item.source:
            return "From the team. Your agents are told it while its file is in the checkout."
        if self.question == "decided":
            return ""
        if item.confirmed:
            return "A script confirmed this, and briefs say so until a person does."
        return "Kept without asking. It stays marked as unconfirmed until a person confirms it."

    def asks_the_same_as(self, other: Card) -> bool:
        """Whether a verdict given on one holds for the other. New evidence changes nothing."""

        def gist(card: Card) -> object:
            items = (card.item, *card.rivals)
            return card.question, [(i.id, i.wording, i.is_live, i.sides) for i in items]

        return gist(self) == gist(other)
