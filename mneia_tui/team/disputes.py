"""Finding what people confirmed apart that cannot both hold.

A dispute is an entry on each of the two items, and travels like any other. So it is enough that
one machine finds it, and harmless if two do.
"""

from __future__ import annotations

from collections.abc import Iterator

from mneia_tui.compare import compare
from mneia_tui.memory import history, journal
from mneia_tui.memory.actor import MNEIA
from mneia_tui.memory.disputes import MAX_RIVALS
from mneia_tui.memory.history import History
from mneia_tui.memory.item import LIVE, Item
from mneia_tui.memory.journal import Entry
from mneia_tui.memory.related import relate
from mneia_tui.memory.store import Filter, Store

_COMPARED_TO = "team-compared"
_CHANGED = f"""SELECT DISTINCT item FROM journal NOT INDEXED WHERE seq > ?
    AND type IN {(history.CONFIRMED, history.EDITED, history.UNDONE)!r}"""
_SIDE = f"SELECT id FROM items WHERE from_team = ? AND +status IN {LIVE!r} LIMIT ?"


def raise_new(store: Store) -> None:
    """Compare this machine's items with the team's, where either changed since the last time."""
    since, until = store.local(_COMPARED_TO) or 0, journal.last_seq(store.db)
    suspects = [row[0] for row in store.db.execute(_CHANGED, (since,))]
    # Every pair has one item from each side, so the shortest of the three lists finds them all.
    for from_team in (False, True) if suspects else ():
        side = [row[0] for row in store.db.execute(_SIDE, (from_team, len(suspects)))]
        suspects = min(suspects, side, key=len)
    for item_id in suspects:
        for rival_id, reason in _contradictions(store, item_id):
            _raise(store, item_id, rival_id, reason)
    if until != since:
        store.set_local(_COMPARED_TO, until)


def lift_moot(store: Store) -> None:
    """Take back a dispute whose other side has gone, or has settled it."""
    for item_id in store.ids(Filter(statuses=("disputed",))):
        with store.transaction():
            past = store.history(item_id)
            store.record(
                *(
                    Entry(history.UNDONE, MNEIA, {"entry": entry.id}, item=item_id)
                    for entry in _raised(past)
                    if entry.data["with"] not in _settled(past) and _is_moot(store, entry)
                )
            )


def reason_for(store: Store, dispute: Entry) -> dict[str, str] | None:
    both = [item.as_candidate() for item in store.items((dispute.item or "", dispute.data["with"]))]
    found = compare(*both) if len(both) == 2 else None
    return {"conflict": found.reason} if found and found.relation == "conflict" else None


def _contradictions(store: Store, item_id: str) -> Iterator[tuple[str, str]]:
    if (item := store.lookup(item_id)) and item.is_live:
        for other, found in relate(store, item.as_candidate()).items():
            if found.relation == "conflict" and other != item_id:
                yield other, found.reason


def _raise(store: Store, one: str, other: str, reason: str) -> None:
    with store.transaction():
        pair = [item for item in store.items((one, other)) if item.is_live]
        if len(pair) < 2 or pair[0].from_team == pair[1].from_team:
            return
        if other in _settled(store.history(one)) or one in _settled(store.history(other)):
            return
        if any(len(set(item.conflicts_with) - {one, other}) >= MAX_RIVALS for item in pair):
            return
        for item, rival in (pair, pair[::-1]):
            if _is_challenged(item, rival):
                entry = Entry(history.DISPUTED, MNEIA, {"with": rival.id}, item=item.id)
                entry.text = reason_for(store, entry) or {"conflict": reason}
                store.record(entry)


def _is_challenged(item: Item, rival: Item) -> bool:
    """A candidate is put beside a confirmed item, but casts no doubt on it."""
    return rival.confirmed is not None and rival.id not in item.conflicts_with


def _is_moot(store: Store, dispute: Entry) -> bool:
    past = store.history(dispute.data["with"])
    if not any(entry.type in (history.PROPOSED, history.FORGOTTEN) for entry in past.entries):
        return False  # It has yet to arrive.
    rival = past.item()
    return not (rival and rival.is_live and rival.confirmed) or dispute.item in _settled(past)


def _raised(past: History) -> list[Entry]:
    return [entry for entry in past.standing if entry.type == history.DISPUTED]


def _settled(past: History) -> set[str]:
    return set(past.settled)
