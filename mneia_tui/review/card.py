"""An item as it is put to a person: what is being asked, and why."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Literal

from mneia_tui.memory.item import INSTRUCTIONS, OFFER, Item, Wording
from mneia_tui.memory.store import Store

if TYPE_CHECKING:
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
            from mneia_tui.memory import instruction_files  # Loads the Markdown parser.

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


def scope_choices(store: Store, item: Item) -> list[Wording]:
    """From narrow to wide: the files that its session changed, their folders, and everywhere.

    The item's own scope is always among them.
    """
    entries = store.history(item.id).entries
    noted = next((e.text["files"] for e in entries if e.text and "files" in e.text), "")
    files = tuple(noted.splitlines())
    narrowest = files or item.paths
    ladder = [files, item.paths, _folders(narrowest)]
    if item.paths and all(path.endswith(("/**", "/")) for path in item.paths):
        ladder.sort(key=lambda paths: -min((path.count("/") for path in paths), default=0))
    scoped = [replace(item.wording, paths=paths) for paths in ladder if paths]
    anywhere = replace(item.wording, paths=(), commands=(), guard=False)
    always = replace(anywhere, on_branch=None, expires=None)
    return list(dict.fromkeys([*scoped, item.wording, anywhere, always]))


def _folders(paths: Iterable[str]) -> tuple[str, ...]:
    """The folders around them; none if one is at the root, where that would be everywhere."""
    folders = [posixpath.dirname(re.split(r"\*", path)[0].rstrip("/")) for path in paths]
    if not all(folder.strip("/") and not folder.startswith("!") for folder in folders):
        return ()
    outermost = [f for f in folders if not any(f.startswith(f"{other}/") for other in folders)]
    return tuple(f"{folder}/**" for folder in dict.fromkeys(outermost))
