"""The disputes that a verdict stirs up, by putting words into force beside their opposite."""

from __future__ import annotations

from collections.abc import Callable

from mneia_tui.memory import entry_types, scope
from mneia_tui.memory.actor import MNEIA
from mneia_tui.memory.item import Item, Wording
from mneia_tui.memory.journal import Entry
from mneia_tui.memory.store import Store

# A card has room for this many rivals, and "take the new" replaces only what the card showed.
MAX_RIVALS = 3

# Finds the items that some wording contradicts: the reason, by id.
Contradicted = Callable[[Wording], dict[str, str]]


def raised_by(
    store: Store, item: Item, wording: Wording, contradicted: Contradicted | None
) -> list[Entry]:
    """The entries to record with a verdict that makes `item` hold, in this wording."""
    past = store.history(item.id)
    outlived = (as_recorded := past.item()) is not None and bool(as_recorded.conflicts_with)
    compared = ("title", "body", *scope.SHARED)
    same_words = all(getattr(wording, name) == getattr(item, name) for name in compared)
    if (
        same_words
        and item.is_live
        and not outlived
        and (item.confirmed or item.status == "pending")
    ):
        return []  # These words were compared when they came in, and nothing has changed since.
    reasons = contradicted(wording) if contradicted else _contradicted(store, wording)
    replaced = item.supersedes and not item.confirmed and store.lookup(item.supersedes)
    if item.superseded_by:
        reasons[item.superseded_by] = "it was replaced by that one"
    elif replaced and replaced.superseded_by:
        reasons[replaced.superseded_by] = "both were to replace the same item"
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


def _contradicted(store: Store, wording: Wording) -> dict[str, str]:
    from mneia_tui.memory import related  # Slow to import, and most verdicts compare nothing.

    return related.conflicts(related.relate(store, wording))


def _kept_together(store: Store, item: Item, rival: Item) -> bool:
    return rival.id in store.history(item.id).settled or item.id in store.history(rival.id).settled


def _dispute(item: Item, rival: Item, reason: str) -> Entry:
    # A candidate casts no doubt on a confirmed item: it is the one that gets the card.
    asked, other = (item, rival) if rival.confirmed else (rival, item)
    data = {"with": other.id, "anew": True}
    return Entry(entry_types.DISPUTED, MNEIA, data, {"conflict": reason}, item=asked.id)
