"""The tables that index the journal's items. Only this module writes to them."""

from __future__ import annotations

import json
import sqlite3
from collections import Counter
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

from mneia_tui.base import clock
from mneia_tui.memory import trust
from mneia_tui.memory.db import checkout, journal_rows
from mneia_tui.memory.db.journal_rows import USE_TYPES, count_uses
from mneia_tui.memory.db.migrations import COMMAND_KEY
from mneia_tui.memory.history import History
from mneia_tui.memory.item import Item
from mneia_tui.text import globs, shell, words

if TYPE_CHECKING:
    import sqlite3

TABLES = (
    *("items", "item_words", "wordings", "scope_keys", "conflicts"),
    *("tallies", "forgotten_turns", "uses"),
)


def replay(db: sqlite3.Connection, item_id: str) -> History:
    return History(journal_rows.about_item(db, item_id))


def refresh(db: sqlite3.Connection, item_id: str) -> History:
    """Bring an item's rows in step with its entries."""
    history = replay(db, item_id)
    update(db, item_id, history)
    return history


def update(db: sqlite3.Connection, item_id: str, history: History) -> None:
    n = history.first_seq
    item = history.item()
    old = db.execute("SELECT * FROM main.items WHERE n = ?", (n,)).fetchone()
    same_words = old and item and (old["title"], old["body"]) == (item.title, item.body)
    checkout.mark_stale(
        db, item_id, words.fingerprint(words.without_headings(item.title)) if item else None
    )
    if old:
        _count(db, old, -1)
        db.execute("DELETE FROM main.items WHERE n = ?", (n,))
        db.execute("DELETE FROM wordings WHERE n = ?", (n,))
        db.execute("DELETE FROM scope_keys WHERE n = ?", (n,))
        db.execute("DELETE FROM conflicts WHERE item = ?", (item_id,))
        if not same_words:
            db.execute("DELETE FROM item_words WHERE rowid = ?", (n,))
    if item is None:
        turns = history.turns() if history.is_forgotten else ()
        db.executemany("INSERT OR IGNORE INTO forgotten_turns VALUES (?)", [(t,) for t in turns])
        return
    row = _row(n, item)
    _count(db, row, +1)
    db.execute(f"INSERT INTO main.items ({', '.join(row)}) VALUES (:{', :'.join(row)})", row)
    for table, rows in _side_rows(history, item).items():
        if rows:
            db.executemany(f"INSERT INTO {table} VALUES (?, ?)", rows)
    if not same_words:
        indexed = (n, *_indexed(item))
        db.execute("INSERT INTO item_words (rowid, title, body) VALUES (?, ?, ?)", indexed)


def rebuild(db: sqlite3.Connection) -> None:
    """Replay the journal into empty tables, inside the caller's transaction."""
    for table in TABLES:
        db.execute(f"DELETE FROM main.{table}")
    for item_id, entries in journal_rows.by_item(db).items():
        update(db, item_id, History(entries))
    for entry_type in USE_TYPES:
        count_uses(db, journal_rows.of_type(db, entry_type))


def matches_journal(db: sqlite3.Connection) -> bool:
    """Whether a replay would give the tables that are there. Call it in a transaction."""
    rows: dict[str, set[tuple[object, ...]]] = {name: set() for name in TABLES[:5]}
    tallies: Counter[str] = Counter()
    columns: Iterable[str] = ["*"]
    for entries in journal_rows.by_item(db).values():
        if item := (history := History(entries)).item():
            row = _row(history.first_seq, item)
            columns = row
            rows["items"].add(tuple(row.values()))
            rows["item_words"].add((history.first_seq, *_indexed(item)))
            tallies.update(_tallied(row))
            for table, more in _side_rows(history, item).items():
                rows[table].update(more)
    rows["tallies"] = set(tallies.items())
    queries = {name: f"SELECT * FROM main.{name}" for name in rows} | {
        "items": f"SELECT {', '.join(columns)} FROM main.items",
        "item_words": "SELECT rowid, * FROM item_words",
        "tallies": "SELECT * FROM main.tallies WHERE count != 0",
    }
    return all(set(map(tuple, db.execute(queries[name]))) == rows[name] for name in rows)


def _side_rows(history: History, item: Item) -> dict[str, list[tuple[object, object]]]:
    n = history.first_seq
    keys = {key for glob in item.paths + item.former_paths for key in globs.keys(glob)}
    keys |= {COMMAND_KEY + program for program in shell.programs_of(item.commands)}
    fingerprints = set(map(words.fingerprint, history.titles() | {item.title}))
    return {
        "wordings": [(fingerprint, n) for fingerprint in fingerprints],
        "scope_keys": [(key, n) for key in keys],
        "conflicts": [(item.id, other) for other in item.conflicts_with],
    }


def _indexed(item: Item) -> list[str]:
    return [" ".join(words.terms(text, for_index=True)) for text in (item.title, item.body)]


def _row(n: int, item: Item) -> dict[str, Any]:
    placement = trust.place(item)
    confirmed = item.confirmed
    return {
        "n": n,
        "id": item.id,
        "kind": item.kind,
        "status": item.status,
        "load_bearing": item.load_bearing,
        "vouched": confirmed and confirmed.role,
        "confirmed_by": confirmed and confirmed.by,
        "source": item.source,
        "from_team": item.from_team,
        "doubt": item.doubt and item.doubt.cause,
        "client": item.provenance.client,
        "session": item.provenance.session,
        "branch": item.provenance.branch,
        "extractor": item.provenance.extractor,
        "changed": clock.to_seconds(item.changed_at) or 0,
        "last_said": max((e.at for e in item.evidence if e.at), default=item.created_at),
        "replaced_by": item.superseded_by or item.merged_into,
        "queue_rank": placement.queue_rank,
        "queue_until": placement.queue_until,
        "shelf": placement.shelf,
        "weight": placement.weight,
        "shared": placement.shared,
        "title": item.title,
        "body": item.body,
        "paths": json.dumps(item.paths + item.former_paths) if item.paths else None,
        "commands": json.dumps(item.commands) if item.commands else None,
        "on_branch": item.on_branch,
        "expires": item.expires,
        "personal": item.personal,
        "guard": item.guard + item.ask if confirmed else 0,
    }


def _tallied(row: Any) -> list[str]:
    if row["source"]:
        return []  # Each checkout counts its own.
    names = [f"status:{row['status']}"]
    names += [f"shelf:{row['shelf']}"] if row["shelf"] else []
    return names + (["queue"] if row["queue_rank"] is not None else [])


def _count(db: sqlite3.Connection, row: Any, change: int) -> None:
    db.executemany(
        "INSERT INTO main.tallies VALUES (?, ?)"
        " ON CONFLICT (name) DO UPDATE SET count = count + excluded.count",
        [(name, change) for name in _tallied(row)],
    )
