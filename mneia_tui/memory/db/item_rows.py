"""Questions about the `items` table: for lists, the queue, staleness, sharing and search."""

from __future__ import annotations

import json
import sqlite3
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Literal

from mneia_tui.base import clock
from mneia_tui.memory.item import LIVE, OFFER
from mneia_tui.text import words

# A personal item says nothing of one repository's files, so they cannot make it stale. What a file
# says is for the repository to keep true.
_IN_FORCE = "shelf IN ('rule', 'confirmed') AND +status = 'active' AND NOT personal"
_IN_FORCE += " AND source IS NULL"
_AMONG = "id IN (SELECT value FROM json_each(?))"
_WAITS = "+queue_rank NOT NULL AND coalesce(queue_until, '~') > ?"
UNUSED_DAYS = 30
_SHARED_FILES = "FROM checkout_files WHERE root = this_checkout() AND source = 'shared'"
_IS_SHARED = f"""(source IS 'shared' OR id IN (SELECT twin {_SHARED_FILES} AND twin NOT NULL)
    OR substr(id, 1, 8) IN (SELECT key {_SHARED_FILES} AND key NOT NULL))"""
_USES = "(SELECT {} FROM uses WHERE item = items.id AND use IN ({}))"
_TOLD, _CITED = _USES.format("count", "'told'"), _USES.format("count", "'cited'")
_LAST_USED = _USES.format("max(last)", "'told', 'cited'")
# Among equals, the newest item comes first.
ORDERS = {
    "newest": "",
    "told": f"{_TOLD} DESC,",
    "cited": f"{_CITED} DESC,",
    "last used": f"{_LAST_USED} DESC,",
    "path": "paths IS NULL, commands IS NULL AND paths IS NULL,"
    " json_extract(coalesce(paths, commands), '$[0]'),",
}


@dataclass(frozen=True, slots=True)
class Filter:
    """Which items to list or search. An empty field lets everything through."""

    statuses: Sequence[str] = LIVE
    kind: str | None = None
    client: str | None = None
    session: str | None = None
    # "person", "script", "nobody", or someone's name.
    confirmed_by: str | None = None
    # The branch that it was said on, or holds on.
    branch: str | None = None
    # Recorded or changed at this time or later, in epoch seconds.
    since: float | None = None
    has_paths: bool = False
    guarded: bool = False
    # It has a shared file in this checkout.
    shared: bool = False
    personal: bool = False
    # Kept without asking: the notes, and their like.
    unreviewed: bool = False
    # Neither told nor cited in the last UNUSED_DAYS.
    unused: bool = False

    def to_sql(self) -> tuple[str, list[object]]:
        return condition(self)


def condition(only: Filter) -> tuple[str, list[object]]:
    """A `Filter` as the `where` and `values` that other functions here take."""
    tests = [f"+status IN ({', '.join('?' * len(only.statuses))})"] if only.statuses else ["1"]
    switches = {
        "paths IS NOT NULL": only.has_paths,
        "guard": only.guarded,
        _IS_SHARED: only.shared,
        "personal": only.personal,
    }
    tests += [test for test, is_on in switches.items() if is_on]
    values: list[object] = [*only.statuses]
    by_role = only.confirmed_by in ("person", "script", "nobody")
    for test, wanted in (
        ("kind = ?", only.kind),
        ("client = ?", only.client),
        ("session = ?", only.session),
        ("coalesce(vouched, 'nobody') = ?" if by_role else "confirmed_by = ?", only.confirmed_by),
        ("? IN (branch, on_branch)", only.branch),
        ("changed >= ?", only.since),
        (f"vouched IS NULL AND NOT ({_WAITS})", clock.now() if only.unreviewed else None),
        (f"coalesce({_LAST_USED}, '') < ?", clock.days_ago(UNUSED_DAYS) if only.unused else None),
    ):
        if wanted is not None:
            tests.append(test)
            values.append(wanted)
    return " AND ".join(tests), values


def listed(
    db: sqlite3.Connection, only: Filter, limit: int = -1, order: str = "newest"
) -> list[str]:
    where, values = condition(only)
    where += " AND +shelf IS NOT 'instruction'"  # Their files list them.
    return _ids(db, f"WHERE {where} ORDER BY {ORDERS[order]} n DESC LIMIT ?", *values, limit)


def in_order(db: sqlite3.Connection, ids: Sequence[str], order: str) -> list[str]:
    return _ids(db, f"WHERE {_AMONG} ORDER BY {ORDERS[order]} n DESC", json.dumps(ids))


def lines(db: sqlite3.Connection, ids: Sequence[str]) -> list[sqlite3.Row]:
    """What a table shows of each, in this order. Far quicker than loading the items."""
    query = f"""SELECT id, kind, title, status, vouched, paths, commands, guard, personal,
            {_WAITS} AS waits,
            {_IS_SHARED} AS has_file, {_TOLD} AS told, {_CITED} AS cited, {_LAST_USED} AS used
        FROM (SELECT key AS place, value AS id FROM json_each(?)) CROSS JOIN items USING (id)
        ORDER BY place"""
    return db.execute(query, (clock.now(), json.dumps(ids))).fetchall()


def starting(db: sqlite3.Connection, prefix: str, limit: int) -> list[str]:
    return _ids(db, "WHERE id >= ?1 AND id < ?1 || '~' LIMIT ?2", prefix, limit)


def ever_titled(db: sqlite3.Connection, title: str, limit: int = 20) -> list[str]:
    clauses = "JOIN wordings USING (n) WHERE fingerprint = ? ORDER BY n DESC LIMIT ?"
    return _ids(db, clauses, words.fingerprint(title), limit)


def queue(db: sqlite3.Connection, limit: int) -> list[str]:
    clauses = """WHERE queue_rank IS NOT NULL AND coalesce(queue_until, '~') > ?
        ORDER BY queue_rank, n LIMIT ?"""
    return _ids(db, clauses, clock.now(), limit)


def count_in_queue(db: sqlite3.Connection, ids: Sequence[str]) -> int:
    clauses = f"WHERE {_AMONG} AND {_WAITS}"
    return len(_ids(db, clauses, json.dumps(ids), clock.now()))


def any_unskipped(db: sqlite3.Connection, ids: Sequence[str]) -> bool:
    clauses = f"WHERE {_AMONG} AND +queue_rank IS NOT NULL AND queue_until IS NULL LIMIT 1"
    return bool(_ids(db, clauses, json.dumps(ids)))


def words_of(db: sqlite3.Connection, ids: Sequence[str]) -> sqlite3.Cursor:
    """Each one's id, and its kind and words in one string."""
    words = "replace(kind, '_', ' ') || ' ' || title || ' ' || body || ' ' || coalesce(paths, '')"
    return db.execute(f"SELECT id, {words} FROM items WHERE {_AMONG}", (json.dumps(ids),))


def unvouched(db: sqlite3.Connection) -> list[str]:
    clauses = """WHERE status IN ('active', 'pending') AND vouched IS NOT 'person'
        AND source IS NULL AND (queue_rank IS NULL OR queue_until <= ?) ORDER BY n DESC"""
    return _ids(db, clauses, clock.now())


def contradicting(db: sqlite3.Connection, item_id: str) -> list[str]:
    """The items whose cards put them beside this one."""
    return _ids(db, "WHERE id IN (SELECT item FROM conflicts WHERE other = ?)", item_id)


def is_empty(db: sqlite3.Connection) -> bool:
    return not _ids(db, "LIMIT 1")


def is_live(db: sqlite3.Connection, item_id: str) -> bool:
    row = db.execute("SELECT status FROM items WHERE id = ?", (item_id,)).fetchone()
    return row is not None and row[0] in LIVE


def live(db: sqlite3.Connection, *, from_team: bool, limit: int) -> list[str]:
    return _ids(db, f"WHERE from_team = ? AND +status IN {LIVE!r} LIMIT ?", from_team, limit)


def existing(db: sqlite3.Connection, ids: Iterable[str]) -> list[str]:
    """Those of the ids that name an item, in the order given."""
    query = "SELECT items.id FROM json_each(?) CROSS JOIN items ON items.id = value ORDER BY key"
    return [row[0] for row in db.execute(query, (json.dumps(list(ids)),))]


def unconfirmed_of_other_clients(db: sqlite3.Connection, client: str) -> set[str]:
    return set(_ids(db, "WHERE shelf IN ('waiting', 'aside') AND client != ?", client))


def imported_lines(db: sqlite3.Connection) -> list[str]:
    """The unconfirmed items that `import` found on a line of a file."""
    clauses = """WHERE shelf IN ('waiting', 'aside') AND extractor = 'import' AND EXISTS (
        SELECT 1 FROM journal WHERE item = items.id AND json_extract(data, '$.verified'))"""
    return _ids(db, clauses)


def values_of(db: sqlite3.Connection, column: Literal["client", "confirmed_by"]) -> list[str]:
    query = f"SELECT DISTINCT {column} FROM items WHERE {column} IS NOT NULL ORDER BY 1"
    return [row[0] for row in db.execute(query)]


def in_force(db: sqlite3.Connection) -> list[str]:
    """The items that are confirmed and undisputed, oldest first."""
    return _ids(db, f"WHERE {_IN_FORCE} ORDER BY n")


def words_in_force(db: sqlite3.Connection, item_id: str) -> str:
    """An item's title and body; "" unless it is confirmed and undisputed."""
    query = f"SELECT title, body FROM items WHERE id = ? AND {_IN_FORCE}"
    return "\n".join(db.execute(query, (item_id,)).fetchone() or ())


def undoubted_since(db: sqlite3.Connection, kind: str, seconds: float, limit: int) -> list[str]:
    """The items that were confirmed before that time and are in no doubt."""
    clauses = """WHERE shelf = 'confirmed' AND +status = 'active'
        AND NOT personal AND source IS NULL AND doubt IS NULL AND kind = ?
        AND changed < ? LIMIT ?"""
    return _ids(db, clauses, kind, seconds, limit)


def aged_though_newer(db: sqlite3.Connection, kind: str, seconds: float) -> list[str]:
    """The items that are in doubt for their age, yet were confirmed after that time."""
    clauses = "WHERE shelf = 'confirmed' AND doubt = 'aged' AND kind = ? AND changed > ?"
    return _ids(db, clauses, kind, seconds)


def for_export(db: sqlite3.Connection) -> list[str]:
    """The confirmed items, without the personal ones. Oldest first."""
    return _ids(db, "WHERE shelf IN ('rule', 'confirmed') AND NOT personal ORDER BY n")


def confirmed_on_a_branch(db: sqlite3.Connection) -> list[str]:
    return _ids(db, f"WHERE n IN (SELECT n FROM main.items WHERE on_branch > '') AND {_IN_FORCE}")


def confirmed_with_paths(db: sqlite3.Connection) -> list[str]:
    clauses = """WHERE paths IS NOT NULL AND +shelf IN ('rule', 'confirmed') AND NOT personal
        AND source IS NULL"""
    return _ids(db, clauses)


def own_rules(db: sqlite3.Connection) -> dict[str, str]:
    """The ids of this person's constraints that have no scope, by their titles' fingerprints."""
    query = """SELECT title, id FROM items WHERE shelf = 'rule' AND +status = 'active'
        AND +vouched = 'person' AND NOT from_team AND NOT personal
        AND coalesce(paths, commands, on_branch, expires) IS NULL"""
    return {words.fingerprint(title): item_id for title, item_id in db.execute(query)}


def was_ever_personal(db: sqlite3.Connection, title: str) -> bool:
    """Whether a personal item, or an offer of one, has or had this title."""
    clauses = "JOIN wordings USING (n) WHERE fingerprint = ? AND (personal OR extractor = ?)"
    return bool(_ids(db, clauses, words.fingerprint(title), OFFER))


def waiting_beside_personal(db: sqlite3.Connection) -> list[str]:
    """The candidates that say what a confirmed personal item with no other scope says."""
    clauses = """WHERE queue_rank IS NOT NULL AND +status = 'pending' AND EXISTS (
        SELECT 1 FROM wordings AS ours JOIN wordings AS same USING (fingerprint)
        CROSS JOIN items AS twin ON twin.n = same.n
        WHERE ours.n = items.n AND twin.personal AND twin.shelf IN ('rule', 'confirmed')
        AND (twin.kind, twin.title) = (items.kind, items.title) AND items.body IN ('', twin.body)
        AND coalesce(twin.paths, twin.commands, twin.on_branch, twin.expires) IS NULL)"""
    return _ids(db, clauses)


def words_changed_after(db: sqlite3.Connection, seq: int) -> sqlite3.Cursor:
    """The number, title and body of each item that has a later entry."""
    changed = "id IN (SELECT item FROM journal WHERE seq > :seq)" if seq else "1"
    return db.execute(f"SELECT n, title, body FROM items WHERE {changed}", {"seq": seq})


def numbered(
    db: sqlite3.Connection, numbers: list[int], where: str = "1", values: Sequence[object] = ()
) -> list[sqlite3.Row]:
    """The rows that have these numbers, in the same order."""
    query = f"""SELECT items.* FROM (SELECT key AS place, value AS n FROM json_each(?))
        CROSS JOIN items USING (n) WHERE {where} ORDER BY place"""
    return db.execute(query, (json.dumps(numbers), *values)).fetchall()


def from_other_routes(
    db: sqlite3.Connection, session: str | None, extractor: str | None, limit: int
) -> list[str]:
    """A session's newest items that something other than this extractor found."""
    clauses = "WHERE session = ? AND extractor IS NOT ? ORDER BY n DESC LIMIT ?"
    return _ids(db, clauses, session, extractor, limit)


def to_look_over(db: sqlite3.Connection, limit: int) -> list[str]:
    """What is live or was turned down, the newest first, but all the rest before any note."""
    clauses = """WHERE (status IN ('pending', 'active', 'rejected') OR vouched IS NOT NULL)
        AND status != 'superseded' AND source IS NOT 'instructions'
        ORDER BY status = 'active' AND vouched IS NULL, n DESC LIMIT ?"""
    return _ids(db, clauses, limit)


def confirmed_traps(db: sqlite3.Connection) -> list[str]:
    """The confirmed items that rest on a failed command."""
    clauses = """WHERE shelf IN ('rule', 'confirmed') AND EXISTS (SELECT 1 FROM journal
        WHERE item = items.id AND json_extract(data, '$.action') = 'failed')"""
    return _ids(db, clauses)


def citing_turns(db: sqlite3.Connection, keys: Iterable[str | None]) -> list[str]:
    clauses = """WHERE id IN (SELECT item FROM journal WHERE type = 'item.evidence'
        AND json_extract(data, '$.turn') IN (SELECT value FROM json_each(?)))"""
    return _ids(db, clauses, json.dumps(list(keys)))


def _ids(db: sqlite3.Connection, clauses: str, *values: object) -> list[str]:
    return [row[0] for row in db.execute(f"SELECT id FROM items {clauses}", values)]
