"""Writing entries to the journal's tables and finding them again. Light enough for a hook."""

from __future__ import annotations

import json
import zlib

from mneia_tui.memory import journal
from mneia_tui.memory.actor import Actor
from mneia_tui.memory.journal import HANDOFF_CREATED, HANDOFF_RECEIVED, MEMORY_INJECTED, Entry

TYPE_CHECKING = False
if TYPE_CHECKING:
    import sqlite3
    from collections.abc import Iterable
    from typing import Any

_SELECT = "SELECT journal.*, text FROM journal LEFT JOIN texts USING (seq)"
# A brief that was told before is stored without its text and its items. This key of its data holds
# the id of the entry that has them, and `select` puts them back.
SAME_AS = "same_as"
# In `local_state`, before a brief's checksum: the id of the first entry with that text.
FIRST_TOLD = "first-told:"
# The subject of each request to fix a broken rule; and, before its id, that of its telling.
TO_FIX, FIXED = "to-fix", "fixed:"


def append(db: sqlite3.Connection, entry: Entry) -> bool:
    """Add an entry inside the caller's transaction; False if its id is already there.

    Entries about items go through `Store`, which also masks secrets and updates the items.
    """
    data, text = _without_repeated_brief(db, entry)
    cursor = db.execute(
        "INSERT INTO journal (id, type, at, actor, via, data, item, version, subject, action,"
        " origin) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?) ON CONFLICT (id) DO NOTHING",
        (
            *(entry.id, entry.type, entry.at, entry.actor.name, entry.actor.via),
            *(_dump(data), entry.item, entry.version),
            *(entry.subject, entry.action, entry.origin),
        ),
    )
    if not cursor.rowcount:
        return False
    entry.seq = cursor.lastrowid or 0
    if text is not None:
        db.execute("INSERT INTO texts VALUES (?, ?)", (entry.seq, _dump(text)))
    if entry.type in USE_TYPES:
        count_uses(db, [entry])
    return True


def select(db: sqlite3.Connection, clauses: str, *values: object) -> list[Entry]:
    """The entries that SQL clauses pick, such as `WHERE subject = ? ORDER BY seq`."""
    entries = [_entry(row) for row in db.execute(f"{_SELECT} {clauses}", values).fetchall()]
    firsts: dict[str, Entry | None] = {}
    for entry in entries:
        if entry.type == MEMORY_INJECTED and SAME_AS in entry.data:
            if (first_id := str(entry.data.pop(SAME_AS))) not in firsts:
                firsts[first_id] = _as_stored(db, first_id)
            _restore_brief(entry, firsts[first_id])
    return entries


def with_prefix(db: sqlite3.Connection, type: str, prefix: str) -> list[Entry]:
    """Entries of a type whose id starts so: two at most, which tells one from several."""
    if not (prefix.isascii() and prefix.isalnum()):
        return []
    return select(db, "WHERE id >= ?1 AND id < ?1 || '~' AND type = ?2 LIMIT 2", prefix, type)


def about_item(db: sqlite3.Connection, item_id: str) -> list[Entry]:
    return select(db, "WHERE item = ? ORDER BY seq", item_id)


def by_item(db: sqlite3.Connection) -> dict[str, list[Entry]]:
    """Every item's entries, the oldest item first."""
    found: dict[str, list[Entry]] = {}
    for entry in select(db, "WHERE +item IS NOT NULL ORDER BY seq"):
        found.setdefault(entry.item or "", []).append(entry)
    return found


def about_subject(db: sqlite3.Connection, subject: str, after: int = 0) -> list[Entry]:
    return select(db, "WHERE subject = ? AND seq > ? ORDER BY seq", subject, after)


def tellings_of(db: sqlite3.Connection, item_id: str, among: int) -> list[tuple[str, str]]:
    """The sessions that were told an item, each with the last time: of so many newest tellings."""
    query = f"""SELECT substr(told.subject, 9), max(told.at) FROM (
            SELECT subject, at, data FROM journal WHERE item IS NULL AND type = ?1
            ORDER BY seq DESC LIMIT ?2
        ) AS told LEFT JOIN journal AS first ON first.id = json_extract(told.data, '$.{SAME_AS}')
        WHERE told.subject LIKE 'session:%' AND instr(coalesce(first.data, told.data), ?3)
            AND instr(json_extract(coalesce(first.data, told.data), '$.items'), ?3)
        GROUP BY 1 ORDER BY 2 DESC"""
    return list(map(tuple, db.execute(query, (MEMORY_INJECTED, among, item_id))))


def of_action(db: sqlite3.Connection, action: str) -> list[Entry]:
    return select(db, "WHERE action = ? ORDER BY seq", action)


def sessions_starting(db: sqlite3.Connection, start: str) -> list[str]:
    """The first few ids of sessions that start so."""
    query = """SELECT DISTINCT subject FROM journal
        WHERE subject >= ?1 AND subject < ?1 || char(0x10FFFF) ORDER BY subject LIMIT 5"""
    return [row[0].removeprefix("session:") for row in db.execute(query, (f"session:{start}",))]


def of_type(db: sqlite3.Connection, type: str, limit: int = -1, since: str = "") -> list[Entry]:
    """Entries of a type that concerns no item, newest first."""
    clauses = "WHERE item IS NULL AND type = ? AND at >= ? ORDER BY seq DESC LIMIT ?"
    return select(db, clauses, type, since, limit)


def after(db: sqlite3.Connection, seq: int) -> list[Entry]:
    return select(db, "WHERE seq > ? ORDER BY seq", seq)


def latest(db: sqlite3.Connection, limit: int) -> list[Entry]:
    """The last entries, oldest first."""
    return select(db, "ORDER BY seq DESC LIMIT ?", limit)[::-1]


def has_type_after(db: sqlite3.Connection, type: str, seq: int) -> bool:
    return bool(select(db, "WHERE seq > ? AND type = ? LIMIT 1", seq, type))


def items_touched_after(
    db: sqlite3.Connection, seq: int, *, ignoring: tuple[str, str]
) -> list[str]:
    """The item of each later entry, but for entries of two types."""
    query = "SELECT item FROM journal WHERE seq > ? AND +item NOT NULL AND type NOT IN (?, ?)"
    return [row[0] for row in db.execute(query, (seq, *ignoring))]


def decided_after(db: sqlite3.Connection, seq: int) -> dict[str, int]:
    """The items with a later verdict, each with the seq of its last. mneia's own are left out."""
    query = """SELECT item, max(seq) FROM journal WHERE seq > ? AND +item NOT NULL
        AND via NOT IN ('mneia', 'capture') AND type IN ('item.confirmed', 'item.edited',
            'item.rejected', 'item.retired', 'item.superseded', 'item.undone', 'item.forgotten')
        GROUP BY +item"""
    return dict(map(tuple, db.execute(query, (seq,))))


def untold_fixes(db: sqlite3.Connection, since: str) -> list[Entry]:
    """The broken rules that a person wants fixed, and that no agent has been told of."""
    clauses = """WHERE subject = ?1 AND at >= ?2 AND origin IS NULL AND text IS NOT NULL
        AND NOT EXISTS (SELECT 1 FROM journal AS later
            WHERE later.subject IN (?3 || journal.id, 'undo:' || journal.action)) ORDER BY seq"""
    return select(db, clauses, TO_FIX, since, FIXED)


def last_verdict(db: sqlite3.Connection) -> list[Entry]:
    """The entries of the last verdict that was given here and has not been undone."""
    clauses = """WHERE action = (
        SELECT action FROM journal AS done INDEXED BY journal_actions
        WHERE action IS NOT NULL AND origin IS NULL
            AND EXISTS (SELECT 1 FROM items WHERE id = done.item)
            AND NOT EXISTS (SELECT 1 FROM journal WHERE subject = 'undo:' || done.action)
        ORDER BY seq DESC LIMIT 1
    ) ORDER BY seq"""
    return select(db, clauses)


def waiting_handoffs(db: sqlite3.Connection, since: str, now: str, limit: int) -> list[Entry]:
    """Those that nobody has picked up, newest first.

    One that was made here after a recent one is recent too, whatever the clock said.
    """
    clauses = """WHERE item IS NULL AND type = ?1 AND text IS NOT NULL
        AND (at >= ?2 OR origin IS NULL AND seq > (SELECT min(seq) FROM journal
            WHERE item IS NULL AND type = ?1 AND origin IS NULL AND at BETWEEN ?2 AND ?3))
        AND NOT EXISTS (SELECT 1 FROM journal AS later
            WHERE later.subject = 'handoff:' || journal.id AND later.type = ?4)
        ORDER BY seq DESC LIMIT ?5"""
    return select(db, clauses, HANDOFF_CREATED, since, now, HANDOFF_RECEIVED, limit)


def last_seq(db: sqlite3.Connection) -> int:
    return db.execute("SELECT max(seq) FROM journal").fetchone()[0] or 0


def _without_repeated_brief(
    db: sqlite3.Connection, entry: Entry
) -> tuple[dict[str, Any], dict[str, Any] | None]:
    """The data and the text to store."""
    data, text = entry.data, entry.text
    if entry.type != MEMORY_INJECTED or not text or "text" not in text or "items" not in data:
        return data, text
    key = f"{FIRST_TOLD}{zlib.crc32(str(text['text']).encode(errors='replace'))}"
    row = db.execute("SELECT value FROM local_state WHERE key = ?", (key,)).fetchone()
    first = _as_stored(db, json.loads(row[0])) if row else None
    told = first and first.text and (first.text.get("text"), first.data.get("items"))
    if first is None or told != (text["text"], data["items"]):
        db.execute("REPLACE INTO local_state VALUES (?, json_quote(?))", (key, entry.id))
        return data, text
    kept = {name: value for name, value in data.items() if name != "items"}
    return kept | {SAME_AS: first.id}, {name: text[name] for name in text if name != "text"}


def _restore_brief(entry: Entry, first: Entry | None) -> None:
    entry.data["items"] = first.data.get("items", []) if first else []
    if first and first.text and "text" in first.text:
        entry.text = (entry.text or {}) | {"text": first.text["text"]}
    else:
        entry.text = None


def _as_stored(db: sqlite3.Connection, entry_id: str) -> Entry | None:
    row = db.execute(f"{_SELECT} WHERE id = ?", (entry_id,)).fetchone()
    return _entry(row) if row else None


def _dump(value: dict[str, Any]) -> str:
    try:
        text = json.dumps(value, ensure_ascii=False, separators=(",", ":"), allow_nan=False)
    except ValueError:
        # Python reads NaN and Infinity as JSON. Stored so, they would fail every query of SQLite's.
        return _dump(json.loads(json.dumps(value), parse_constant=lambda _: None))
    # A lone surrogate, from a badly encoded argument or file name, cannot be stored.
    return text if text.isascii() else text.encode(errors="replace").decode()


def _entry(row: sqlite3.Row) -> Entry:
    seq, entry_id, type, at, name, via, data, item, version, subject, action, origin, text = row
    return Entry(
        type,
        Actor(name, via),
        json.loads(data),
        None if text is None else json.loads(text),
        item=item,
        version=version,
        subject=subject,
        action=action,
        origin=origin,
        id=entry_id,
        at=at,
        seq=seq,
    )


def items_with(db: sqlite3.Connection, types: tuple[str, str], after_seq: int) -> list[str]:
    """The items that have a later entry of one of the two types, oldest first."""
    query = """SELECT item FROM journal WHERE seq > ? AND +item IS NOT NULL AND type IN (?, ?)
        GROUP BY +item ORDER BY max(seq)"""
    return [row[0] for row in db.execute(query, (after_seq, *types))]


# "ran" counts the held calls that the agent then made again, and "asked" those put to the person.
USES = ("told", "cited", "held", "ran", "asked", "broken")
USE_TYPES = (journal.MEMORY_INJECTED, journal.CHECKPOINT_RECORDED, journal.GUARD_PASSED)


def uses_in(entry: journal.Entry) -> list[tuple[str, str]]:
    """Each item's id with a use that the entry records."""
    data = entry.data
    if entry.type == journal.CHECKPOINT_RECORDED:
        return [(item_id, use) for use in ("cited", "broken") for item_id in data.get(use, ())]
    if entry.actor.is_person:
        return []  # They only looked at a brief.
    uses = {
        journal.MEMORY_INJECTED: ["told", *filter(data.get, ("held", "asked"))],
        journal.GUARD_PASSED: ["ran"],
    }.get(entry.type, [])
    return [(item_id, use) for use in uses for item_id in data.get("items", ())]


def count_uses(db: sqlite3.Connection, entries: Iterable[journal.Entry]) -> None:
    db.executemany(
        """INSERT INTO uses VALUES (?, ?, 1, ?) ON CONFLICT (item, use)
        DO UPDATE SET count = count + 1, last = max(last, excluded.last)""",
        ((*use, entry.at) for entry in entries for use in uses_in(entry)),
    )


def uses_of(db: sqlite3.Connection, item_id: str) -> dict[str, int]:
    rows = db.execute("SELECT use, count FROM uses WHERE item = ?", (item_id,))
    return dict.fromkeys(USES, 0) | dict(map(tuple, rows))
