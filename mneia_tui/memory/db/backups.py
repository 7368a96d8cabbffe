"""A copy of the store for each of the last few days of use, for `doctor --repair` to draw on."""

from __future__ import annotations

import time
from contextlib import suppress
from pathlib import Path

from mneia_tui.base import clock
from mneia_tui.errors import StoreError
from mneia_tui.memory import entry_types
from mneia_tui.memory.binding import Binding
from mneia_tui.memory.db import continuity, database, journal_rows, location
from mneia_tui.memory.store import Store

_KEPT = 3
_LAST_IF_SOUND = """SELECT id FROM journal
    WHERE (SELECT * FROM pragma_integrity_check) = 'ok' ORDER BY seq DESC LIMIT 1"""


def newest_first(binding: Binding) -> list[Path]:
    found = Path(location.backups_folder(binding)).glob("*.db")
    return sorted(found, key=lambda path: path.stat().st_mtime, reverse=True)


def last_entry(backup: Path) -> str | None:
    """The id of a backup's newest entry; None if the backup is empty or damaged itself."""
    return continuity.ask_backup(backup, _LAST_IF_SOUND)


def continues(later: Path, earlier: Path) -> bool:
    query = "SELECT id FROM journal WHERE id = ?"
    return bool(continuity.ask_backup(later, query, last_entry(earlier)))


def keep_daily(store: Store) -> str:
    label = f"daily-{clock.now()[:10]}"
    seq = journal_rows.last_seq(store.db)
    if not seq or any(path.stem == label for path in newest_first(store.binding)):
        return ""
    # A damaged copy must not push out a sound one. In SQLite 3.40, quick_check fails sound ones.
    if store.db.execute("PRAGMA integrity_check(1)").fetchone()[0] != "ok":
        raise StoreError("The store is damaged.", "Run `mneia doctor` for the way back.")
    copy = Path(database.back_up(store.db, store.binding, label))
    if journal_rows.has_type_after(store.db, entry_types.FORGOTTEN, seq):
        copy.unlink(missing_ok=True)  # It may hold the words that were erased meanwhile.
        return ""
    _prune(store, copy)
    return "Backed up the store."


def _prune(store: Store, newest: Path) -> None:
    """Only a backup that the store continues may go. The journal says which are the oldest."""
    older = [path for path in newest.parent.glob("daily-*.db") if path != newest]
    places = {path: continuity.place_of(store.db, last_entry(path)) for path in older}
    continued = sorted((place, path) for path, place in places.items() if place)
    for _, path in continued[: 1 - _KEPT]:
        path.unlink(missing_ok=True)
    for draft in newest.parent.glob("*.tmp*"):  # Left by a process that was killed.
        with suppress(OSError):
            if time.time() - draft.stat().st_mtime > clock.HOUR:
                draft.unlink()
