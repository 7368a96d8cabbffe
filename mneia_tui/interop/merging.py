"""Adding an export's entries to a store, without letting a file overrule a person."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress

from mneia_tui.capture.direct import Imported
from mneia_tui.capture.inputs import Refusal
from mneia_tui.errors import RefusedError
from mneia_tui.memory import erasure, history, journal, transfer
from mneia_tui.memory.actor import Actor
from mneia_tui.memory.disputes import MAX_RIVALS
from mneia_tui.memory.history import History
from mneia_tui.memory.item import Item
from mneia_tui.memory.journal import Entry
from mneia_tui.memory.related import relate
from mneia_tui.memory.store import Store
from mneia_tui.memory.verdicts import Verdicts
from mneia_tui.text import words
from mneia_tui.text.plaintext import one_line, shorten

ORIGIN = "import"
_FILE = Actor("import", "import")


def merge(store: Store, entries: Sequence[Entry]) -> Imported:
    """A store without items becomes a copy. In any other, what arrives is marked as imported."""
    by_item: dict[str, list[Entry]] = {}
    for entry in entries:
        if entry.item:
            by_item.setdefault(entry.item, []).append(entry)
    with store.transaction():
        if store.db.execute("SELECT 1 FROM journal WHERE item IS NOT NULL LIMIT 1").fetchone():
            imported = _join(store, entries, by_item)
        else:
            transfer.absorb(store, entries)
            imported = Imported([item_id for item_id in by_item if _is_here(store, item_id)])
    erasure.scrub_if_due(store)
    return imported


def _join(store: Store, entries: Sequence[Entry], by_item: dict[str, list[Entry]]) -> Imported:
    imported = Imported()
    held_back: set[str] = set()
    wishes: dict[str, Item | None] = {}
    disputes: list[Entry] = []
    for item_id, theirs in by_item.items():
        ours = store.history(item_id)
        if ours.entries:
            imported.repeats += _is_here(store, item_id)
            seen = {entry.id for entry in ours.entries}
            news = [e for e in theirs if e.id not in seen and e.type != history.EVIDENCE]
            if news and _is_decided_here(ours):
                held_back.update(entry.id for entry in news)
                wishes[item_id] = History([*ours.entries, *news]).item()
        elif (item := History(theirs).item()) and item.is_live and _has_twin(store, item, by_item):
            imported.repeats += 1
            held_back.update(entry.id for entry in theirs)
        elif item:
            imported.new.append(item_id)
            disputes += _disputes(store, item, by_item)

    query = "SELECT item FROM journal WHERE item IS NOT NULL AND type = ?"
    forgotten = {row[0] for row in store.db.execute(query, (history.FORGOTTEN,))}
    arriving = [entry for entry in entries if entry.id not in held_back]
    for entry in arriving:
        entry.origin = entry.origin or ORIGIN
        if not forgotten.isdisjoint(entry.data.get("items", ())):
            entry.text = None
        elif entry.text and not forgotten.isdisjoint(_rivals_named_by(entry)):
            entry.text.pop("conflict", None)
    transfer.absorb(store, arriving)
    store.record(*disputes)
    for item_id, wish in wishes.items():
        imported.refused += _refer(store, item_id, wish)
    return imported


def _is_here(store: Store, item_id: str) -> bool:
    return bool(store.db.execute("SELECT 1 FROM items WHERE id = ?", (item_id,)).fetchone())


def _is_decided_here(ours: History) -> bool:
    return any(head.actor.is_person and head.origin != ORIGIN for head in ours.heads)


def _rivals_named_by(entry: Entry) -> list[str]:
    if entry.type == history.PROPOSED:
        return list(entry.data["conflicts_with"])
    return [entry.data["with"]] if entry.type == history.DISPUTED else []


def _has_twin(store: Store, item: Item, in_file: dict[str, list[Entry]]) -> bool:
    """Whether it is here under another id: turned down by a person, or no less trusted."""
    query = "SELECT id FROM wordings JOIN items USING (n) WHERE fingerprint = ? LIMIT 20"
    ids = [row[0] for row in store.db.execute(query, (words.fingerprint(item.title),))]
    for twin in store.items(other for other in ids if other not in in_file):
        if not twin.is_live and twin.decided_by_person:
            return True
        if twin.is_live and twin.wording == item.wording and (twin.confirmed or not item.confirmed):
            return True
    return False


def _disputes(store: Store, item: Item, in_file: dict[str, list[Entry]]) -> list[Entry]:
    if not item.is_live:
        return []
    relations = relate(store, item.as_candidate())
    ids = [i for i, found in relations.items() if found.relation == "conflict" and i not in in_file]
    rivals = [rival.id for rival in store.items(ids) if rival.is_live and rival.confirmed]
    return [
        Entry(history.DISPUTED, _FILE, {"with": i}, {"conflict": relations[i].reason}, item=item.id)
        for i in rivals[:MAX_RIVALS]
    ]


def _refer(store: Store, item_id: str, wish: Item | None) -> list[Refusal]:
    """Put what the file wanted for a person's item to that person."""
    item = store.lookup(item_id)
    if item is None or (wish and (wish.wording, wish.status) == (item.wording, item.status)):
        return []
    fix = f"It stays {item.status}."
    if item.is_live and item.confirmed:
        verdicts = Verdicts(store, _FILE)
        versions = (wish.sides or (wish,)) if wish else ()
        others = [v for v in versions if v.status == "active" and v.wording != item.wording]
        with suppress(RefusedError):
            if others:
                verdicts.edit(item.id, others[-1].wording)
            elif not item.doubt:
                verdicts.retire(item.id, "An imported file does not hold it as active.")
            fix = "The file's version waits in the review."
    place = f'{item.id[: journal.SHORT_ID]} ("{shorten(one_line(item.title), 60)}")'
    return [Refusal(f"a change to {place}", "A person decided about it here.", fix)]
