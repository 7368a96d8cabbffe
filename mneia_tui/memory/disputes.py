"""Finding the items that cannot both hold: at a verdict, in a file, or between teammates.

A dispute is an entry on an item, and travels like any other. So it is enough that one machine finds
it, and harmless if two do.
"""

from __future__ import annotations

from collections.abc import Container, Sequence

from mneia_tui.memory import entries, scope
from mneia_tui.memory.actor import MNEIA, Actor
from mneia_tui.memory.compare import compare
from mneia_tui.memory.db import item_rows, journal_rows, search, sharing
from mneia_tui.memory.db.item_rows import Filter
from mneia_tui.memory.history import History
from mneia_tui.memory.item import Candidate, Item, Wording
from mneia_tui.memory.journal import Entry
from mneia_tui.memory.records import Records
from mneia_tui.memory.related import SHORTLIST

# A card has room for this many rivals, and "take the new" replaces only what the card showed.
MAX_RIVALS = 3
_COMPARED = ("title", "body", *scope.SHARED)


def raised_by(store: Records, item: Item, wording: Wording) -> list[Entry]:
    """The entries to record with a verdict that makes `item` hold, in this wording."""
    if _was_compared(store, item, wording):
        return []
    reasons = contradicted(store, wording)
    replaced = item.supersedes and not item.confirmed and store.lookup(item.supersedes)
    if item.superseded_by:
        reasons[item.superseded_by] = "it was replaced by that one"
    elif replaced and replaced.superseded_by:
        reasons[replaced.superseded_by] = "both were to replace the same item"
    return between(store, item, reasons)


def between(store: Records, item: Item, reasons: dict[str, str]) -> list[Entry]:
    """The entries that put an item beside its rivals, but none that a person has weighed."""
    rivals = [
        rival
        for rival in store.items(reasons)
        if rival.is_live
        and not rival.set_aside
        and rival.id not in (item.id, *item.conflicts_with)
        and item.id not in rival.conflicts_with
        and not (item.is_live and _kept_together(store, item, rival))
    ]
    return [_dispute(item, rival, reasons[rival.id]) for rival in rivals[:MAX_RIVALS]]


def _was_compared(store: Records, item: Item, wording: Wording) -> bool:
    """Whether the comparison that these words had when they came in still holds."""
    if not (item.is_live and (item.confirmed or item.status == "pending")):
        return False
    if any(getattr(wording, name) != getattr(item, name) for name in _COMPARED):
        return False
    # The history also lists rivals that are gone. Another item may have taken the place of one.
    recorded = store.history(item.id).item()
    return not (recorded and recorded.conflicts_with)


def contradicted(store: Records, wording: Wording) -> dict[str, str]:
    """The reason for each item that it contradicts, by id."""
    from mneia_tui.memory import related  # Slow to import, and most verdicts compare nothing.

    return related.conflicts(related.relate(store, wording))


def _kept_together(store: Records, item: Item, rival: Item) -> bool:
    return rival.id in store.history(item.id).settled or item.id in store.history(rival.id).settled


def _dispute(item: Item, rival: Item, reason: str) -> Entry:
    # A candidate casts no doubt on a confirmed item: it is the one that gets the card.
    asked, other = (item, rival) if rival.confirmed else (rival, item)
    return entries.dispute(asked.id, other.id, reason, anew=True)


_COMPARED_TO = "team-compared"


def with_confirmed(store: Records, item: Item, by: Actor, ignoring: Container[str]) -> list[Entry]:
    """The disputes to record on an unsigned item. It casts no doubt on the confirmed ones."""
    reasons = contradicted(store, item.wording)
    others = store.items(other for other in reasons if other not in ignoring and other != item.id)
    rivals = [rival.id for rival in others if rival.is_live and rival.confirmed]
    return [entries.dispute(item.id, rival, reasons[rival], by) for rival in rivals[:MAX_RIVALS]]


def with_file(store: Records, item_id: str, written_from: Sequence[Item]) -> None:
    """Put a file's item beside the confirmed items that it rewords or contradicts."""
    _lift_moot(store, item_id)
    past = store.history(item_id)
    if (item := past.item()) is None:
        return
    reasons = {
        own.id: "its shared file now reads differently"
        for own in written_from
        if own.is_live and own.confirmed
    }
    # By words alone, since a hook may be waiting.
    for row in search.match_quickly(store.db, item.title, SHORTLIST, search.CONFIRMED_HERE):
        found = compare(item, Candidate(row["kind"], row["title"], row["body"]))
        if found.relation == "conflict":
            reasons.setdefault(row["id"], found.reason)
    new = [r for r in reasons if r not in item.conflicts_with and r not in past.settled]
    for rival in new[: max(MAX_RIVALS - len(item.conflicts_with), 0)]:
        store.record(entries.dispute(item_id, rival, reasons[rival]))


def raise_new(store: Records) -> None:
    """Compare this machine's items with the team's, where either changed since the last time."""
    since, until = store.local(_COMPARED_TO) or 0, journal_rows.last_seq(store.db)
    suspects = sharing.items_decided_after(store.db, since)
    # Every pair has one item from each side, so the shortest of the three lists finds them all.
    for from_team in (False, True) if suspects else ():
        side = item_rows.live(store.db, from_team=from_team, limit=len(suspects))
        suspects = min(suspects, side, key=len)
    for item_id in suspects:
        if (item := store.lookup(item_id)) and item.is_live:
            for rival_id, reason in contradicted(store, item.wording).items():
                _raise(store, item_id, rival_id, reason)
    if until != since:
        store.set_local(_COMPARED_TO, until)


def lift_moot(store: Records) -> None:
    """Take back a dispute whose other side has gone, or has settled it."""
    for item_id in store.ids(Filter(statuses=("disputed",))):
        _lift_moot(store, item_id)


def _lift_moot(store: Records, item_id: str) -> None:
    with store.transaction():
        past = store.history(item_id)
        store.record(
            *(
                Entry(entries.UNDONE, MNEIA, {"entry": entry.id}, item=item_id)
                for entry in past.standing
                if entry.type == entries.DISPUTED and _is_moot(store, entry, past)
            )
        )


def reason_for(store: Records, dispute: Entry) -> dict[str, str] | None:
    both = [item.as_candidate() for item in store.items((dispute.item or "", dispute.data["with"]))]
    found = compare(*both) if len(both) == 2 else None
    return {"conflict": found.reason} if found and found.relation == "conflict" else None


def _raise(store: Records, one: str, other: str, reason: str) -> None:
    with store.transaction():
        pair = [item for item in store.items((one, other)) if item.is_live]
        if len(pair) < 2 or pair[0].from_team == pair[1].from_team:
            return
        if any(item.source for item in pair):
            return  # A file casts no doubt on a confirmed item: see `with_file`.
        if other in store.history(one).settled or one in store.history(other).settled:
            return
        if any(len(set(item.conflicts_with) - {one, other}) >= MAX_RIVALS for item in pair):
            return
        for item, rival in (pair, pair[::-1]):
            # A candidate is put beside a confirmed item, but casts no doubt on it.
            if rival.confirmed and rival.id not in item.conflicts_with:
                entry = entries.dispute(item.id, rival.id, reason)
                entry.text = reason_for(store, entry) or entry.text
                store.record(entry)


def _is_moot(store: Records, dispute: Entry, own: History) -> bool:
    if dispute.data["with"] in own.settled:
        return False
    past = store.history(dispute.data["with"])
    if not any(entry.type in (entries.PROPOSED, entries.FORGOTTEN) for entry in past.entries):
        return False  # It has yet to arrive.
    rival = past.item()
    return not (rival and rival.is_live and rival.confirmed) or dispute.item in past.settled
