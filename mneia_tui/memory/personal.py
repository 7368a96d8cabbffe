"""Keeping personal items the same in all of a user's projects.

The personal store holds their entries. Each project's store holds a copy, so that lists, search,
verdicts, undo and hooks need no second way to read. A history depends only on the set of its
entries, so copying in either direction is safe to repeat.
"""

from __future__ import annotations

import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import closing, suppress
from pathlib import Path

from mneia_tui.base import home
from mneia_tui.errors import StoreError
from mneia_tui.memory.binding import Binding, store_path
from mneia_tui.memory.db import continuity, database, erasure, journal_rows, local_state, projection
from mneia_tui.memory.db.personal import BINDING, COPIED_THROUGH, ever_personal, is_behind
from mneia_tui.memory.entries import DISPUTED, DOUBT_LIFTED, DOUBTED, EVIDENCE, FIX_ASKED, SKIPPED
from mneia_tui.memory.history import History
from mneia_tui.memory.journal import FROM_PERSONAL, Entry

# The items with changes to pass on. Set with the change, so that a kill in between loses nothing.
_DUE = "personal-due"
# These say how an item stands in one project.
_NOT_COPIED = (
    DISPUTED,
    DOUBTED,
    DOUBT_LIFTED,
    FIX_ASKED,
    SKIPPED,
)
_WAIT_SECONDS = 5.0


def note_change(db: sqlite3.Connection, item_id: str, history: History) -> None:
    """Call in the transaction that changes an item, and `pass_on` after it."""
    if any(entry.data.get("personal") for entry in history.entries):
        local_state.put(db, _DUE, sorted({item_id, *(local_state.get(db, _DUE) or ())}))


def pass_on(db: sqlite3.Connection, binding: Binding) -> None:
    """Copy a project's changes into the personal store."""
    if db.in_transaction or not local_state.get(db, _DUE):
        return
    try:
        _pass_on(db, binding)
    except StoreError as error:
        raise type(error)(
            f"A personal item changed here, but not yet in your other projects. {error.message}",
            f"It is tried again each time. If {store_path(BINDING)} is damaged, delete it.",
        ) from error


def _pass_on(db: sqlite3.Connection, binding: Binding) -> None:
    is_erasing = False
    with closing(database.connect(BINDING, _WAIT_SECONDS)) as personal:
        with database.Transaction(db), database.Transaction(personal):
            for item_id in local_state.get(db, _DUE):
                ours = projection.replay(db, item_id)
                kept = projection.replay(personal, item_id)
                is_forgotten = bool(kept.entries) and ours.is_forgotten
                if is_forgotten or _is_personal(ours) or _is_personal(kept):
                    _add(personal, BINDING, [e for e in ours.entries if e.type not in _NOT_COPIED])
                    is_erasing |= is_forgotten
            local_state.put(db, _DUE, [])
        if is_erasing:
            _erase_other_copies(binding)
            erasure.scrub_if_due(personal, BINDING)


def catch_up(db: sqlite3.Connection, binding: Binding) -> None:
    """Copy the personal store's new entries into a project's. If either is busy, next time."""
    if not is_behind(db, binding):
        return
    with (
        suppress(StoreError, sqlite3.Error),
        closing(database.connect(BINDING, _WAIT_SECONDS)) as personal,
        database.Transaction(db),
    ):
        copied = continuity.place_of(personal, local_state.get(db, COPIED_THROUGH))
        if new := journal_rows.after(personal, copied):
            _add(db, binding, new)
            local_state.put(db, COPIED_THROUGH, new[-1].id)


def without_personal(db: sqlite3.Connection, entries: Sequence[Entry]) -> Iterator[Entry]:
    """A project's journal as a file may hold it: with no word of a personal item."""
    once = ever_personal(db)
    now = {i: projection.replay(db, i).item() for i in once}
    private = {item_id for item_id, item in now.items() if item is None or item.personal}
    for entry in entries:
        data = entry.data
        is_quote = entry.type == EVIDENCE
        if entry.item in private or (is_quote and entry.origin == FROM_PERSONAL):
            continue
        rivals = [data.get("with"), *data.get("conflicts_with", ())]
        if data.get("personal") or not once.isdisjoint(data.get("items", ())):
            entry.text = None
        elif entry.text and not once.isdisjoint(rivals):
            entry.text.pop("conflict", None)
        yield entry


def _is_personal(history: History) -> bool:
    item = history.item()
    return item is not None and item.is_in_every_project


def _add(db: sqlite3.Connection, binding: Binding, entries: Sequence[Entry]) -> None:
    touched: dict[str, None] = {}
    for entry in entries:
        entry.origin = FROM_PERSONAL
        if journal_rows.append(db, entry) and entry.item:
            touched[entry.item] = None
    forgotten = [item_id for item_id in touched if projection.refresh(db, item_id).is_forgotten]
    erasure.erase_texts(db, binding, forgotten)


def _erase_other_copies(binding: Binding) -> None:
    """A store that is busy gets the erasure when it is next opened."""
    for path in Path(home.path("stores")).glob("*.db"):
        other = Binding("", "", "", path.stem)
        if other.key == path.stem and other.key != binding.key:
            with suppress(StoreError), closing(database.connect(other, _WAIT_SECONDS)) as db:
                catch_up(db, other)
                erasure.scrub_if_due(db, other)
