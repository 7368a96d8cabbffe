"""What sharing, exports and flows ask of the item tables."""

from __future__ import annotations

import json
import sqlite3
from collections.abc import Iterable

from mneia_tui.memory.item import LIVE


def existing(db: sqlite3.Connection, ids: Iterable[str]) -> list[str]:
    """Those of the ids that name an item, in the order given."""
    query = "SELECT items.id FROM json_each(?) CROSS JOIN items ON items.id = value ORDER BY key"
    return [row[0] for row in db.execute(query, (json.dumps(list(ids)),))]


def with_fingerprint(db: sqlite3.Connection, fingerprint: str) -> list[str]:
    query = "SELECT id FROM wordings JOIN items USING (n) WHERE fingerprint = ? LIMIT 20"
    return [row[0] for row in db.execute(query, (fingerprint,))]


def live(db: sqlite3.Connection, *, from_team: bool, limit: int) -> list[str]:
    query = f"SELECT id FROM items WHERE from_team = ? AND +status IN {LIVE!r} LIMIT ?"
    return [row[0] for row in db.execute(query, (from_team, limit))]


def unconfirmed_of_other_clients(db: sqlite3.Connection, client: str) -> set[str]:
    query = "SELECT id FROM items WHERE shelf IN ('waiting', 'aside') AND client != ?"
    return {row[0] for row in db.execute(query, (client,))}


def confirmed_rows(db: sqlite3.Connection) -> list[sqlite3.Row]:
    """Oldest first."""
    query = "SELECT * FROM items WHERE shelf IN ('rule', 'confirmed') ORDER BY n"
    return db.execute(query).fetchall()
