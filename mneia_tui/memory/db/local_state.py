"""What this machine keeps beside the journal: JSON values, and which turns it has seen."""

from __future__ import annotations

import json
import sqlite3
from collections.abc import Iterable
from typing import Any

from mneia_tui.memory.db.database import Transaction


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
