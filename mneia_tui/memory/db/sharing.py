"""What sharing asks of the journal, and the record of which entries have left this machine."""

from __future__ import annotations

import json
import sqlite3
from collections.abc import Iterable, Iterator

from mneia_tui.memory import entries
from mneia_tui.memory.db import journal_rows
from mneia_tui.memory.journal import FROM_FILE, FROM_PERSONAL, FROM_TEAM, UNPROVEN, Entry

_AMONG = "IN (SELECT value FROM json_each(?))"
_ROWS_PER_READ = 5000


def entry(db: sqlite3.Connection, entry_id: str) -> Entry | None:
    return next(iter(journal_rows.select(db, "WHERE id = ?", entry_id)), None)


def id_at(db: sqlite3.Connection, seq: int) -> str:
    """Empty if the journal has no such entry."""
    row = db.execute("SELECT id FROM journal WHERE seq = ?", (seq,)).fetchone()
    return row[0] if row else ""


def origins(db: sqlite3.Connection, ids: Iterable[str]) -> dict[str, str | None]:
    """Those of the entries that are here, and where each came from."""
    return dict(db.execute(f"SELECT id, origin FROM journal WHERE id {_AMONG}", _listed(ids)))


def has_had_items(db: sqlite3.Connection) -> bool:
    query = "SELECT 1 FROM journal WHERE item IS NOT NULL AND coalesce(origin, '') NOT IN (?, ?, ?)"
    return bool(db.execute(f"{query} LIMIT 1", (FROM_PERSONAL, FROM_FILE, UNPROVEN)).fetchone())


def team_items_decided_here(db: sqlite3.Connection, since: str) -> list[str]:
    query = f"""SELECT DISTINCT item FROM journal AS own
        WHERE origin IS NULL AND type {_AMONG} AND at >= ?
            AND EXISTS (SELECT 1 FROM journal WHERE item = own.item AND origin = ?)"""
    types = _listed((*entries.STANCES, entries.FORGOTTEN))
    return [row[0] for row in db.execute(query, (*types, since, FROM_TEAM))]


def ever_forgotten(db: sqlite3.Connection, item_ids: Iterable[str]) -> set[str]:
    query = f"SELECT item FROM journal WHERE item {_AMONG} AND +type = ?"
    return {row[0] for row in db.execute(query, (*_listed(item_ids), entries.FORGOTTEN))}


def was_undone_after(db: sqlite3.Connection, item_id: str, seq: int) -> bool:
    query = "SELECT 1 FROM journal WHERE item = ? AND type = ? AND seq > ?"
    return bool(db.execute(query, (item_id, entries.UNDONE, seq)).fetchone())


def items_decided_after(db: sqlite3.Connection, seq: int) -> list[str]:
    query = "SELECT DISTINCT item FROM journal NOT INDEXED WHERE seq > ? AND type IN (?, ?, ?)"
    rows = db.execute(query, (seq, entries.CONFIRMED, entries.EDITED, entries.UNDONE))
    return [row[0] for row in rows]


def not_from_team(
    db: sqlite3.Connection, types: Iterable[str], after: int, through: int
) -> Iterator[tuple[int, str, str | None]]:
    """Each entry's seq, id and item. Read in pages, so the caller may write in between."""
    query = f"""SELECT seq, id, item FROM journal NOT INDEXED WHERE type {_AMONG}
        AND seq > ? AND seq <= ? AND origin IS NOT ? ORDER BY seq LIMIT {_ROWS_PER_READ}"""
    listed = _listed(types)
    while rows := db.execute(query, (*listed, after, through, FROM_TEAM)).fetchall():
        yield from rows
        after = rows[-1][0]


def sent(db: sqlite3.Connection, ids: Iterable[str]) -> dict[str, bool]:
    """Those of the entries that have left this machine, and whether the server holds each."""
    rows = db.execute(f"SELECT id, held FROM sent_entries WHERE id {_AMONG}", _listed(ids))
    return {entry_id: bool(held) for entry_id, held in rows}


def note_sent(db: sqlite3.Connection, ids: Iterable[str]) -> None:
    db.execute("INSERT OR IGNORE INTO sent_entries SELECT value, 0 FROM json_each(?)", _listed(ids))


def note_held(db: sqlite3.Connection, ids: Iterable[str]) -> None:
    db.execute("REPLACE INTO sent_entries SELECT value, 1 FROM json_each(?)", _listed(ids))


def note_none_held(db: sqlite3.Connection) -> None:
    db.execute("UPDATE sent_entries SET held = 0 WHERE held")


def _listed(values: Iterable[str]) -> tuple[str]:
    return (json.dumps(list(values)),)
