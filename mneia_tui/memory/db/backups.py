"""A copy of the store for each of the last few days of use, for `doctor --repair` to draw on."""

from __future__ import annotations

import sqlite3
from contextlib import closing
from pathlib import Path

from mneia_tui.base import clock
from mneia_tui.errors import StoreError
from mneia_tui.memory import entry_types
from mneia_tui.memory.binding import Binding
from mneia_tui.memory.db import database, journal_rows, location
from mneia_tui.memory.store import Store

_KEPT = 3


def newest_first(binding: Binding) -> list[Path]:
    found = Path(location.backups_folder(binding)).glob("*.db")
    return sorted(found, key=lambda path: path.stat().st_mtime, reverse=True)


def last_entry(backup: Path) -> str | None:
    """The id of a backup's newest entry; None if the backup is empty or damaged itself."""
    try:
        with closing(sqlite3.connect(f"{backup.as_uri()}?immutable=1", uri=True)) as db:
            if db.execute("PRAGMA integrity_check(1)").fetchone()[0] != "ok":
                return None
            row = db.execute("SELECT id FROM journal ORDER BY seq DESC LIMIT 1").fetchone()
    except (sqlite3.Error, UnicodeError):
        return None
    return str(row[0]) if row else None


def keep_daily(store: Store) -> str:
    label = f"daily-{clock.now()[:10]}"
    seq = journal_rows.last_seq(store.db)
    if not seq or any(path.stem == label for path in newest_first(store.binding)):
        return ""
    # A damaged copy must not push out a sound one. (SQLite 3.40's quick_check cries wolf.)
    if store.db.execute("PRAGMA integrity_check(1)").fetchone()[0] != "ok":
        raise StoreError("The store is damaged.", "Run `mneia doctor` for the way back.")
    copy = Path(database.back_up(store.db, store.binding, label))
    if journal_rows.has_type_after(store.db, entry_types.FORGOTTEN, seq):
        copy.unlink(missing_ok=True)  # It may hold the words that were erased meanwhile.
        return ""
    daily = [path for path in newest_first(store.binding) if path.stem.startswith("daily-")]
    for path in daily[_KEPT:]:
        path.unlink(missing_ok=True)
    return "Backed up the store."
