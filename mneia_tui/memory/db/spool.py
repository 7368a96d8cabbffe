"""Entries that met a locked store wait in files, so that no agent waits for the lock."""

from __future__ import annotations

import json
import os

from mneia_tui.base import files, home
from mneia_tui.errors import StoreError
from mneia_tui.memory import journal
from mneia_tui.memory.db import journal_rows
from mneia_tui.memory.db.database import Transaction

TYPE_CHECKING = False
if TYPE_CHECKING:
    import sqlite3

    from mneia_tui.memory.binding import Binding

_ANY_GONE = "SELECT 1 FROM json_each(?) WHERE value NOT IN (SELECT id FROM main.items)"


def append(db: sqlite3.Connection, binding: Binding, entry: journal.Entry) -> None:
    """Journal an entry that concerns no item: now if possible, or else at the next `drain`."""
    try:
        drain(db, binding)
        with Transaction(db):
            journal_rows.append(db, entry)
    except StoreError:
        entry.seq = 0  # The commit may have failed after the entry was numbered.
        name = f"{entry.at.replace(':', '')}-{entry.id}.json"
        path = os.path.join(home.folder("spool", binding.key), name)
        files.write_atomically(path, json.dumps(entry.to_json()).encode())


def drain(db: sqlite3.Connection, binding: Binding) -> None:
    folder = home.path("spool", binding.key)
    names = sorted(os.listdir(folder)) if os.path.isdir(folder) else []
    for path in (os.path.join(folder, name) for name in names if name.endswith(".json")):
        try:
            with Transaction(db), open(path, "rb") as file:
                entry = journal.Entry.from_json(json.load(file))
                # It may have waited for the very lock under which an item was forgotten.
                if db.execute(_ANY_GONE, (json.dumps(entry.data.get("items", [])),)).fetchone():
                    entry.text = None
                journal_rows.append(db, entry)
            os.unlink(path)
        except OSError:
            continue  # Another process drained it, or it belongs to another user.
        except (ValueError, LookupError, TypeError):
            os.replace(path, f"{path}.damaged")
