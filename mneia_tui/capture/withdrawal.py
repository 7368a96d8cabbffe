"""Taking a candidate back before anyone has vouched for it."""

from __future__ import annotations

from mneia_tui.memory import entries, entry_types
from mneia_tui.memory.actor import MNEIA
from mneia_tui.memory.item import Doubt, Item
from mneia_tui.memory.journal import Entry
from mneia_tui.memory.store import Store


def is_withdrawable(item: Item) -> bool:
    return item.is_live and not item.confirmed and not item.decided_by_person


def withdraw(store: Store, item: Item, reason: str) -> bool:
    """Retire a candidate. A confirmed item stays, and is put to the person again instead."""
    if not is_withdrawable(item):
        if item.status == "active" and not item.doubt:
            store.record(entries.doubt(item.id, MNEIA, Doubt("challenged", reason)))
        return False
    after = store.history(item.id).head_ids
    store.record(
        entries.stance(entry_types.RETIRED, item.id, MNEIA, item.wording, "retired", after),
        Entry(entry_types.EXPLAINED, MNEIA, text={"reason": reason}, item=item.id),
    )
    return True
