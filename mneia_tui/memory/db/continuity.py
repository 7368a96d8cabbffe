"""Noticing that a store has lost entries. Light enough for a hook.

A store that was deleted, emptied or replaced opens as a sound one. Only something outside it can
tell: a note of its last entry or, until there is one, its backups.
"""

from __future__ import annotations

import os

from mneia_tui.base import files, home
from mneia_tui.errors import StoreError
from mneia_tui.memory.binding import backups_folder

TYPE_CHECKING = False
if TYPE_CHECKING:
    import sqlite3

    from mneia_tui.memory.binding import Binding
else:
    import _sqlite3 as sqlite3  # Quicker to import: see database.py.

LOSS = "This project's store has lost entries: its file was deleted, emptied or replaced."
RESTORE = "Run `mneia doctor --repair` to take back what its backups hold."
# A brief's entry does not wait for the disk, so a power cut may take it, and that is no loss.
_LAST_ENTRY = "SELECT id FROM journal WHERE +item IS NOT NULL ORDER BY seq DESC LIMIT 1"


def place_of(db: sqlite3.Connection, entry_id: str | None) -> int:
    """The entry's seq, or 0 if this journal lacks it."""
    row = db.execute("SELECT seq FROM journal WHERE id = ?", (entry_id,)).fetchone()
    return int(row[0]) if row else 0


def has_lost(db: sqlite3.Connection, binding: Binding) -> bool:
    return any(not place_of(db, entry_id) for entry_id in _known_entries(binding))


def note_end(db: sqlite3.Connection, binding: Binding) -> None:
    """Note the journal's last entry. After a loss the old note stays, until a repair."""
    try:
        last = db.execute(_LAST_ENTRY).fetchone()
        if last and last[0] != _noted(binding) and not has_lost(db, binding):
            home.folder("journal-ends")
            with open(draft := f"{note_path(binding)}.{os.getpid()}.tmp", "wb") as file:
                file.write(last[0].encode())
            files.replace(draft, note_path(binding))
    except (sqlite3.Error, StoreError, OSError, UnicodeError):
        return  # The earlier note still holds.


def note_path(binding: Binding) -> str:
    return home.path("journal-ends", binding.key)


def _noted(binding: Binding) -> str:
    try:
        with open(note_path(binding), "rb") as file:
            return file.read(64).decode(errors="replace").strip("\0")
    except OSError:
        return ""


def _known_entries(binding: Binding) -> list[str]:
    if noted := _noted(binding):
        return [noted]
    folder, found = backups_folder(binding), []
    for name in os.listdir(folder) if os.path.isdir(folder) else ():
        if name.endswith(".db") and (last := ask_backup(os.path.join(folder, name), _LAST_ENTRY)):
            found.append(last)
    return found


def ask_backup(path: str | os.PathLike[str], query: str, *values: object) -> str | None:
    """The query's first value. None if it finds nothing, or the backup cannot be read."""
    from contextlib import closing
    from pathlib import Path

    try:
        with closing(sqlite3.connect(f"{Path(path).as_uri()}?immutable=1", uri=True)) as db:
            row = db.execute(query, values).fetchone()
    except (sqlite3.Error, UnicodeError):
        return None
    return str(row[0]) if row else None
