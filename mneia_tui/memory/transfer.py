"""Taking in entries that were written elsewhere: on a teammate's machine, or into an export."""

from __future__ import annotations

from collections.abc import Iterable

from mneia_tui.base import clock
from mneia_tui.memory import entry_types, personal
from mneia_tui.memory.db import journal_rows, projection
from mneia_tui.memory.entry_types import MAYBE_TEXT, Shape, check_shape, expect
from mneia_tui.memory.journal import Entry, is_id
from mneia_tui.memory.store import Store, masked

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


def absorb(store: Store, entries: Iterable[Entry]) -> int:
    """Add the entries that are new here, keeping their ids and versions. Returns how many."""
    added = 0
    touched: dict[str, None] = {}
    with store.transaction():
        for entry in entries:
            entry.text = masked(entry.text)
            # Nothing from elsewhere holds a tool call, or reaches this user's other projects.
            entry.data.pop("guard", None)
            entry.data.pop("personal", None)
            if journal_rows.append(store.db, entry):
                added += 1
                touched.update({entry.item: None} if entry.item else {})
        for item_id in touched:
            item_history = store.history(item_id)
            projection.update(store.db, item_id, item_history)
            personal.note_change(store.db, item_id, item_history)
            if item_history.is_forgotten:
                store.erase_texts(item_id)
    store.scrub_if_due()
    return added
