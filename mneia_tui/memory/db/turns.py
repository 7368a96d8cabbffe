"""Which turns of the transcripts have been read, and which a forgotten item came from."""

from __future__ import annotations

import json
import sqlite3
from collections.abc import Iterable


def mark_read(db: sqlite3.Connection, keys: Iterable[str]) -> None:
    db.executemany("INSERT OR IGNORE INTO read_turns VALUES (?)", sorted((key,) for key in keys))


def read(db: sqlite3.Connection, keys: Iterable[str]) -> set[str]:
    """Those of the turns that were captured before, from any file that holds them."""
    return _among(db, "read_turns", keys)


def forgotten(db: sqlite3.Connection, keys: Iterable[str]) -> set[str]:
    return _among(db, "forgotten_turns", keys)


def _among(db: sqlite3.Connection, table: str, keys: Iterable[str]) -> set[str]:
    query = f"SELECT key FROM {table} WHERE key IN (SELECT value FROM json_each(?))"
    return {row[0] for row in db.execute(query, (json.dumps(list(keys)),))}
