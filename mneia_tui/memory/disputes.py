"""The disputes that a verdict raises when it confirms words that contradict another item."""

from __future__ import annotations

from mneia_tui.memory import entries, scope
from mneia_tui.memory.item import Item, Wording
from mneia_tui.memory.journal import Entry
from mneia_tui.memory.store import Store

# A card has room for this many rivals, and "take the new" replaces only what the card showed.
MAX_RIVALS = 3
_COMPARED = ("title", "body", *scope.SHARED)


def raised_by(store: Store, item: Item, wording: Wording) -> list[Entry]:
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


def between(store: Store, item: Item, reasons: dict[str, str]) -> list[Entry]:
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


def _was_compared(store: Store, item: Item, wording: Wording) -> bool:
    """Whether the comparison that these words had when they came in still holds."""
    if not (item.is_live and (item.confirmed or item.status == "pending")):
        return False
    if any(getattr(wording, name) != getattr(item, name) for name in _COMPARED):
        return False
    # The history also lists rivals that are gone. Another item may have taken the place of one.
    recorded = store.history(item.id).item()
    return not (recorded and recorded.conflicts_with)


def contradicted(store: Store, wording: Wording) -> dict[str, str]:
    """The reason for each item that it contradicts, by id."""
    from mneia_tui.memory import related  # Slow to import, and most verdicts compare nothing.

    return related.conflicts(related.relate(store, wording))


def _kept_together(store: Store, item: Item, rival: Item) -> bool:
    return rival.id in store.history(item.id).settled or item.id in store.history(rival.id).settled


def _dispute(item: Item, rival: Item, reason: str) -> Entry:
    # A candidate casts no doubt on a confirmed item: it is the one that gets the card.
    asked, other = (item, rival) if rival.confirmed else (rival, item)
    return entries.dispute(asked.id, other.id, reason, anew=True)
