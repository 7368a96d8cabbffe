"""The tables that index the journal's items. Only this module writes to them."""

from __future__ import annotations

import json
import sqlite3
from typing import TYPE_CHECKING, Any

from mneia_tui.base import clock
from mneia_tui.memory import trust
from mneia_tui.memory.db import checkout, journal_rows
from mneia_tui.memory.db.journal_rows import USE_TYPES, count_uses
from mneia_tui.memory.history import History
from mneia_tui.memory.item import Item
from mneia_tui.text import words

if TYPE_CHECKING:
    import sqlite3

TABLES = ("items", "item_words", "wordings", "conflicts", "tallies", "forgotten_turns", "uses")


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
    fingerprints = {words.fingerprint(title) for title in history.titles() | {item.title}}
    db.executemany("INSERT INTO wordings VALUES (?, ?)", [(f, n) for f in fingerprints])
    db.executemany(
        "INSERT INTO conflicts VALUES (?, ?)", [(item_id, o) for o in item.conflicts_with]
    )
    if not same_words:
        indexed = (" ".join(words.terms(text, for_index=True)) for text in (item.title, item.body))
        db.execute("INSERT INTO item_words (rowid, title, body) VALUES (?, ?, ?)", (n, *indexed))


def rebuild(db: sqlite3.Connection) -> None:
    """Replay the journal into empty tables, inside the caller's transaction."""
    for table in TABLES:
        db.execute(f"DELETE FROM main.{table}")
    listing = "SELECT item FROM journal WHERE item IS NOT NULL GROUP BY item ORDER BY min(seq)"
    for (item_id,) in db.execute(listing).fetchall():
        refresh(db, item_id)
    for entry_type in USE_TYPES:
        count_uses(db, journal_rows.of_type(db, entry_type))


def matches_journal(db: sqlite3.Connection) -> bool:
    """Whether a replay would give the tables that are there. Nothing is changed."""
    scratch = sqlite3.connect("", isolation_level=None)
    try:
        db.backup(scratch)
        scratch.row_factory = sqlite3.Row
        before = _contents(scratch)
        scratch.execute("BEGIN")
        rebuild(scratch)
        return _contents(scratch) == before
    finally:
        scratch.close()


def _contents(db: sqlite3.Connection) -> list[set[tuple[object, ...]]]:
    queries = [f"SELECT * FROM {table}" for table in ("items", "wordings", "conflicts")]
    queries += ["SELECT rowid, * FROM item_words", "SELECT * FROM tallies WHERE count != 0"]
    return [set(map(tuple, db.execute(query))) for query in queries]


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
        "replaced_by": item.superseded_by,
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
        "guard": item.guard and confirmed is not None,
    }


def _count(db: sqlite3.Connection, row: Any, change: int) -> None:
    if row["source"]:
        return  # Each checkout counts its own.
    names = [f"status:{row['status']}"]
    names += [f"shelf:{row['shelf']}"] if row["shelf"] else []
    names += ["queue"] if row["queue_rank"] is not None else []
    db.executemany(
        "INSERT INTO main.tallies VALUES (?, ?)"
        " ON CONFLICT (name) DO UPDATE SET count = count + excluded.count",
        [(name, change) for name in names],
    )
