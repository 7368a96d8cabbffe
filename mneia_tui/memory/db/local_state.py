"""What this machine keeps beside the journal. Light enough for a hook.

That is JSON values, which turns were read, and the entries that met a locked store: those wait in
files, so that no agent waits for the lock.
"""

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
    from collections.abc import Iterable
    from typing import Any

    from mneia_tui.memory.binding import Binding

_ANY_GONE = "SELECT 1 FROM json_each(?) WHERE value NOT IN (SELECT id FROM main.items)"


def append_or_spool(db: sqlite3.Connection, binding: Binding, entry: journal.Entry) -> None:
    """Journal an entry that concerns no item: now if possible, or else at the next `drain`."""
    try:
        drain_spool(db, binding)
        with Transaction(db):
            journal_rows.append(db, entry)
    except StoreError:
        entry.seq = 0  # The commit may have failed after the entry was numbered.
        name = f"{entry.at.replace(':', '')}-{entry.id}.json"
        path = os.path.join(home.folder("spool", binding.key), name)
        files.write_atomically(path, json.dumps(entry.to_json()).encode())


def drain_spool(db: sqlite3.Connection, binding: Binding) -> None:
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


def get(db: sqlite3.Connection, key: str) -> Any:
    row = db.execute("SELECT value FROM local_state WHERE key = ?", (key,)).fetchone()
    return row and json.loads(row[0])


def put(db: sqlite3.Connection, key: str, value: Any) -> None:
    with Transaction(db):
        db.execute("REPLACE INTO local_state VALUES (?, ?)", (key, json.dumps(value)))


def mark_turns_read(db: sqlite3.Connection, keys: Iterable[str]) -> None:
    db.executemany("INSERT OR IGNORE INTO read_turns VALUES (?)", sorted((key,) for key in keys))


def read_turns(db: sqlite3.Connection, keys: Iterable[str]) -> set[str]:
    """Those of the turns that were captured before, from any file that holds them."""
    return _among(db, "read_turns", keys)


def forgotten_turns(db: sqlite3.Connection, keys: Iterable[str]) -> set[str]:
    """Those of the turns that a forgotten item came from."""
    return _among(db, "forgotten_turns", keys)


def _among(db: sqlite3.Connection, table: str, keys: Iterable[str]) -> set[str]:
    query = f"SELECT key FROM {table} WHERE key IN (SELECT value FROM json_each(?))"
    return {row[0] for row in db.execute(query, (json.dumps(list(keys)),))}
