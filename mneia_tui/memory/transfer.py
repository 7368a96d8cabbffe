"""Taking in entries that were written elsewhere: on a teammate's machine, or into an export."""

from __future__ import annotations

from collections.abc import Iterable

from mneia_tui.base import clock
from mneia_tui.memory import entries, entry_types, personal
from mneia_tui.memory.actor import Actor
from mneia_tui.memory.db import journal_rows, projection
from mneia_tui.memory.entry_types import MAYBE_TEXT, Shape, check_shape, expect
from mneia_tui.memory.history import History
from mneia_tui.memory.journal import UNPROVEN, Entry, is_id
from mneia_tui.memory.store import Store, masked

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
    entry_types.check(entry)
    return entry


def as_claim(theirs: History, ours: History) -> list[Entry]:
    """An item as an export has it, but unconfirmed and with nobody's name on it.

    The entries are new ones, so the true ones can still arrive, by a sync or a restore.
    """
    last = theirs.entries[-1]
    if (item := theirs.item()) is None:
        if not (ours.entries and theirs.is_forgotten):
            return []
        made = [Entry(entry_types.FORGOTTEN, _IMPORT, item=last.item)]
    else:
        first = next(entry for entry in theirs.entries if entry.type == entry_types.PROPOSED)
        kept = ("confidence", "guess", "format", "provenance")
        stance = entries.stance(
            entry_types.PROPOSED,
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
            made.append(Entry(entry_types.EXPLAINED, _IMPORT, text=reason, item=item.id))
        if not ours.entries:
            made += [entries.evidence(item.id, _SPEAKER, source) for source in item.evidence]
    for version, entry in enumerate(made, last.version):
        entry.origin, entry.version = UNPROVEN, version
    return made


def absorb(store: Store, arriving: Iterable[Entry]) -> int:
    """Add the entries that are new here, keeping their ids and versions. Returns how many."""
    added, forgotten = [], []
    with store.transaction():
        for entry in arriving:
            entry.text = masked(entry.text)
            # Nothing from elsewhere holds a tool call, or reaches this user's other projects.
            entry.data.pop("guard", None)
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
