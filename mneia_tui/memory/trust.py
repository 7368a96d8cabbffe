"""The trust rules: who may vouch for what, what needs a person, and where an item goes.

An item is shown as a person's only if that person confirmed those very words. So each way in
vouches for this much, and no more:

- The app, the prompt, a command at a terminal, a client's form: as the person, for the items that
  the verdict names. A choice in a conflict names both sides.
- Any other command: as a script. It never overrules a person (`may_overrule`), sets no guard
  (`check_guard`) and erases nothing that a person confirmed (`may_forget`).
- An agent's tools, and capture: for nothing.
- Undo, merge and split: as whoever runs them. They raise no script's verdict (`carries_over`).
- The server: for the user whose token sent the entry.
- The personal store: as in the project where the verdict was given.
- A shared file: as a file, and the name in it is shown as the file's claim. It stands for a
  teammate, so no script overrules it.
- An export: for nothing, unless a person imports their own (`restorable`).
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from mneia_tui.base import clock
from mneia_tui.errors import BadInputError, RefusedError
from mneia_tui.memory.actor import Actor
from mneia_tui.memory.item import IMPORT, INSTRUCTIONS, Candidate, Item, Kind, Wording
from mneia_tui.memory.journal import Entry

SKIPPED_CARDS_STAY_DAYS = 30

# The brief's shelves. `waiting` items are always offered; `aside` ones only for a fitting task.
Shelf = Literal["rule", "confirmed", "waiting", "aside", "replaced", "instruction"]

_ALWAYS_LOAD_BEARING = ("constraint", "dead_end")
_KIND_WEIGHT = {"constraint": 0.3, "dead_end": 0.2, "decision": 0.15}


@dataclass(frozen=True, slots=True)
class Placement:
    # Lower comes sooner. None: not in the queue.
    queue_rank: float | None
    queue_until: str | None
    shelf: Shelf | None
    # Orders a shelf when there is no task to rank by: higher comes sooner.
    weight: float
    shared: bool

    @property
    def in_queue(self) -> bool:
        return self.queue_rank is not None and (self.queue_until or "~") > clock.now()


def may_overrule(actor: Actor, *, decided_by_person: bool) -> bool:
    """Only a person overrules a person."""
    return actor.is_person or not decided_by_person


def may_forget(actor: Actor, item: Item) -> bool:
    """A script may erase a candidate that a person turned down."""
    is_kept = item.is_live or item.confirmed is not None
    return may_overrule(actor, decided_by_person=item.decided_by_person and is_kept)


def carries_over(actor: Actor, item: Item) -> bool:
    """Whether this actor, in merging the item away, confirms the one that stays."""
    if item.confirmed is None:
        return False
    return item.confirmed.role != "script" or not actor.is_person


def restorable(importer: Actor | None, entries: Sequence[Entry]) -> list[Entry]:
    """The entries of an export that are taken as they stand.

    An export proves nothing, so it takes a person's word: they import, themselves, a journal that
    was written under their name. An item with a verdict of another person that never came
    through a server is still left out, since a sync would sign it with the importer's name.
    """
    written_there = [entry for entry in entries if entry.origin is None]
    if not (importer and importer.is_person):
        return []
    if all(entry.actor.name != importer.name for entry in written_there):
        return []
    others = {e.item for e in written_there if e.actor.is_person and e.actor.name != importer.name}
    return [entry for entry in entries if not (entry.item and entry.item in others)]


def check_guard(actor: Actor, wording: Wording) -> None:
    """Raise unless this actor may set a guard on this wording."""
    if not actor.is_person:
        raise RefusedError(
            "Only a person can set a guard.",
            "Run the command at your own terminal, or use the app.",
        )
    if not wording.can_be_guarded:
        raise BadInputError(
            "A guard needs paths or commands to hold.",
            "Give it some, with --path or --command, or in the editor's scope.",
        )


def is_load_bearing(kind: Kind, claimed: bool) -> bool:
    return claimed or kind in _ALWAYS_LOAD_BEARING


def is_worth_asking(candidate: Candidate) -> bool:
    """Whatever the person said, corrected or chose is asked, and whatever later work rests on."""
    if candidate.is_card is not None:
        return candidate.is_card
    said = any(source.speaker == "user" for source in candidate.evidence)
    return said or is_load_bearing(candidate.kind, candidate.load_bearing)


def place(item: Item) -> Placement:
    rank = _queue_rank(item)
    until = None
    if rank is not None and item.skipped_at:
        first_skip = clock.to_seconds(item.skipped_at[0]) or 0
        until = clock.to_stamp(first_skip + SKIPPED_CARDS_STAY_DAYS * clock.DAY)
    shelf = _shelf(item)
    # What is rejected or retired travels only to those who already have it, which sync knows.
    shared = item.confirmed is not None and item.status in ("active", "disputed", "superseded")
    shared = shared and not (item.personal or item.source)
    return Placement(rank, until, shelf, _weight(item, shelf), shared)


def _queue_rank(item: Item) -> float | None:
    if item.set_aside:
        return None
    if item.status == "disputed" or (item.status == "pending" and item.conflicts_with):
        tier = 0
    elif item.status == "pending" or item.claimed_by or (item.said_again and not item.doubt):
        tier = 2
    elif item.status == "active" and item.doubt:
        # Agents are being told it as true, so a sign that it is not comes before any candidate.
        tier = {"aged": 3, "broken": -1}.get(item.doubt.cause, 1)
    else:
        return None
    return 100 * len(item.skipped_at) + 10 * tier - _importance(item)


def _importance(item: Item) -> float:
    """What keeps happening comes first, and the more often the sooner. It stays below 10."""
    said_by_user = any(evidence.speaker == "user" for evidence in item.evidence)
    own = item.confidence + _KIND_WEIGHT.get(item.kind, 0) + 0.3 * said_by_user
    return own if item.times_seen < 2 else 2 + (min(item.times_seen, 100) + own / 2) / 20


def _shelf(item: Item) -> Shelf | None:
    if item.status == "superseded":
        return "replaced" if item.confirmed else None
    if not item.is_live:
        return None
    if item.source == INSTRUCTIONS:
        return "instruction"
    if item.confirmed:
        return "rule" if item.kind == "constraint" else "confirmed"
    if item.guess:
        return None
    if item.is_note:
        return "aside"
    # A candidate that contradicts a confirmed item is held back by the brief, for as long as
    # that item lives: see `_HELD_BACK` in db/shelves.py.
    return "waiting" if item.status == "pending" or item.load_bearing else "aside"


def _weight(item: Item, shelf: Shelf | None) -> float:
    """In days: being load-bearing, or a person's, is worth so many days of freshness."""
    by_person = item.confirmed is not None and item.confirmed.by_person
    if shelf == "rule":
        # Rules do not age. What was said more often comes first, and among equals the oldest.
        return by_person + min(max(item.times_seen - 1, 0), 100) / 1000
    if shelf == "instruction":
        return item.load_bearing + _KIND_WEIGHT.get(item.kind, 0)
    day = (clock.to_seconds(item.changed_at) or 0) / clock.DAY
    if shelf == "replaced":
        return day
    is_imported = item.provenance.extractor == IMPORT and not item.confirmed
    return (
        day + 90 * item.load_bearing + 60 * by_person + 10 * _importance(item) - 1000 * is_imported
    )
