"""JSON values that this machine keeps beside the journal, such as a reading position."""

from __future__ import annotations

import json
import sqlite3
from typing import Any

from mneia_tui.memory.db.database import Transaction


def get(db: sqlite3.Connection, key: str) -> Any:
    row = db.execute("SELECT value FROM local_state WHERE key = ?", (key,)).fetchone()
    return row and json.loads(row[0])


def put(db: sqlite3.Connection, key: str, value: Any) -> None:
    with Transaction(db):
        db.execute("REPLACE INTO local_state VALUES (?, ?)", (key, json.dumps(value)))
