"""Taking in entries that were written elsewhere: on a teammate's machine, or into an export."""

from __future__ import annotations

from collections.abc import Container, Iterable, Sequence
from dataclasses import dataclass

from mneia_tui.base import clock
from mneia_tui.memory import disputes, entries, personal
from mneia_tui.memory.actor import Actor
from mneia_tui.memory.db import item_rows, journal_rows, projection, sharing
from mneia_tui.memory.entries import (
    DISPUTED,
    EXPLAINED,
    FORGOTTEN,
    MAYBE_TEXT,
    PROPOSED,
    Shape,
    check,
    check_shape,
    expect,
)
from mneia_tui.memory.history import History
from mneia_tui.memory.item import Item
from mneia_tui.memory.journal import FROM_FILE, FROM_TEAM, UNPROVEN, Entry, is_id
from mneia_tui.memory.records import Records, masked
from mneia_tui.memory.shared_file import public
from mneia_tui.text import words

_IMPORT = Actor("import", "import")
# A card names this actor as the one who said a quote.
_SPEAKER = Actor("Someone", "import")
_ENVELOPE: Shape = {
    **dict.fromkeys(("id", "type", "at"), str),
    **dict.fromkeys(("item", "subject", "action", "origin"), MAYBE_TEXT),
    **{"actor": dict, "data": dict, "text": (dict, type(None)), "version": int},
}


def parse_entry(fields: object) -> Entry:
    """Read `Entry.to_json()` from an untrusted place, refusing what `History` could not read."""
    envelope = check_shape(fields, _ENVELOPE, "entry")
    check_shape(envelope["actor"], {"name": str, "via": str}, "actor")
    known = {name: envelope.get(name) for name in _ENVELOPE}
    entry = Entry.from_json(known | {"actor": {k: envelope["actor"][k] for k in ("name", "via")}})
    expect(is_id(entry.id) and (entry.item is None or is_id(entry.item)), "id")
    expect(clock.normalise(entry.at) == entry.at, "time")
    expect(0 <= entry.version < 2**53, "version")
    check(entry)
    return entry


def as_claim(theirs: History, ours: History) -> list[Entry]:
    """An item as an export has it, but unconfirmed and with nobody's name on it.

    The entries are new ones, so the true ones can still arrive, by a sync or a restore.
    """
    last = theirs.entries[-1]
    if (item := theirs.item()) is None:
        if not (ours.entries and theirs.is_forgotten):
            return []
        made = [Entry(FORGOTTEN, _IMPORT, item=last.item)]
    else:
        first = next(entry for entry in theirs.entries if entry.type == PROPOSED)
        kept = ("confidence", "guess", "format", "provenance")
        stance = entries.stance(
            PROPOSED,
            item.id,
            _IMPORT,
            item.wording,
            "pending" if item.status == "disputed" else item.status,
            ours.head_ids,
            supersedes=item.supersedes,
            by=item.superseded_by,
            conflicts_with=list(item.conflicts_with),
            claimed_by=item.confirmed.by if item.confirmed else item.claimed_by,
            **{key: first.data[key] for key in kept if key in first.data},
        )
        stance.at = min(item.changed_at if ours.entries else item.created_at, stance.at)
        made = [stance]
        if item.reason:
            reason = {"reason": item.reason}
            made.append(Entry(EXPLAINED, _IMPORT, text=reason, item=item.id))
        if not ours.entries:
            made += [entries.evidence(item.id, _SPEAKER, source) for source in item.evidence]
    for version, entry in enumerate(made, last.version):
        entry.origin, entry.version = UNPROVEN, version
    return made


def absorb(store: Records, arriving: Iterable[Entry]) -> int:
    """Add the entries that are new here, keeping their ids and versions. Returns how many."""
    added, forgotten = [], []
    with store.transaction():
        for entry in arriving:
            entry.text = masked(entry.text)
            # Nothing from elsewhere holds a tool call, or reaches this user's other projects.
            entry.data.pop("guard", None)
            entry.data.pop("ask", None)
            entry.data.pop("personal", None)
            if journal_rows.append(store.db, entry):
                added.append(entry.item)
        for item_id in dict.fromkeys(filter(None, added)):
            history = projection.refresh(store.db, item_id)
            personal.note_change(store.db, item_id, history)
            if history.is_forgotten:
                forgotten.append(item_id)
        store.erase_texts(*forgotten)
    store.scrub_if_due()
    return len(added)


@dataclass(frozen=True, slots=True)
class Transport:
    # Stored as the `origin` of the entries that it brings.
    origin: str
    is_signed: bool = False
    # Whether it holds a whole project, which its owner can restore.
    is_backup: bool = False


SERVER = Transport(FROM_TEAM, is_signed=True)


EXPORT = Transport("import", is_backup=True)


CHECKOUT = Transport(FROM_FILE)


def take(store: Records, entries: Sequence[Entry], transport: Transport) -> None:
    named = {i for entry in entries for i in (*entry.data.get("items", ()), *_rivals_of(entry))}
    forgotten = {
        i for i in sharing.ever_forgotten(store.db, named) if store.history(i).is_forgotten
    }
    for entry in entries:
        entry.origin = entry.origin or transport.origin
        if not forgotten.isdisjoint(entry.data.get("items", ())):
            entry.text = None
        elif entry.text and not forgotten.isdisjoint(_rivals_of(entry)):
            entry.text.pop("conflict", None)
    # A dispute that came without its reason gets one from the two items, once they are here.
    unexplained = {e.id: e for e in entries if e.type == DISPUTED and e.text is None}
    absorb(store, (entry for entry in entries if entry.id not in unexplained))
    for entry in unexplained.values():
        entry.text = disputes.reason_for(store, entry)
    absorb(store, unexplained.values())


def _rivals_of(entry: Entry) -> list[str]:
    if entry.type == PROPOSED:
        return list(entry.data["conflicts_with"])
    return [entry.data["with"]] if entry.type == DISPUTED else []


def duplicate_of(store: Records, item: Item, arriving: Container[str]) -> str | None:
    """The other id that it has here: turned down by a person, or no less trusted."""
    titles = dict.fromkeys([item.title, words.without_headings(item.title)])
    ids = [found for title in titles for found in item_rows.ever_titled(store.db, title)]
    for same in store.items(other for other in ids if other not in arriving):
        # A confirmed item wins over a file's, because the file can be deleted.
        if (same.source and item.confirmed) or (same.personal and item.source):
            continue
        if not same.is_live and same.decided_by_person:
            return same.id
        is_alike = same.is_live and public(same.wording) == public(item.wording)
        if is_alike and (same.confirmed or not item.confirmed):
            return same.id
    return None
