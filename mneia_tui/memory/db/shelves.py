"""The items that a brief or a handoff may hold, and how many there are. Light enough for a hook."""

from __future__ import annotations

import json

from mneia_tui.base import clock
from mneia_tui.memory.db import database
from mneia_tui.memory.db.migrations import COMMAND_KEY
from mneia_tui.text import globs

TYPE_CHECKING = False
if TYPE_CHECKING:
    import sqlite3
    from collections.abc import Collection, Iterator, Sequence

    from mneia_tui.memory.journal import Entry

    # An item's id, paths and commands.
    Scope = tuple[str, list[str], list[str]]


def count_by(db: sqlite3.Connection, what: str) -> dict[str, int]:
    """Counts by "status" or by "shelf"."""
    rows = db.execute("SELECT name, count FROM tallies WHERE count > 0")
    prefix = f"{what}:"
    return {name.removeprefix(prefix): count for name, count in rows if name.startswith(prefix)}


def count_confirmed(db: sqlite3.Connection) -> int:
    """Live items that a person or a script has confirmed."""
    shelves = count_by(db, "shelf")
    return shelves.get("rule", 0) + shelves.get("confirmed", 0)


def count_waiting(db: sqlite3.Connection) -> int:
    """The length of the review queue."""
    query = (
        "SELECT coalesce((SELECT count FROM tallies WHERE name = 'queue'), 0)"
        " - (SELECT count(*) FROM items WHERE queue_until <= ?)"
    )
    count: int = db.execute(query, (clock.now(),)).fetchone()[0]
    return count


def waiting_from(db: sqlite3.Connection, session: str) -> list[str]:
    """The waiting cards that a session made, said again or broke, most important first."""
    query = """SELECT id FROM items WHERE n IN (
            SELECT n FROM items WHERE session = ?1
            UNION SELECT n FROM items WHERE id IN (
                SELECT atom FROM journal, json_tree(json_extract(data, '$.merged', '$.broken'))
                WHERE subject = 'session:' || ?1))
        AND +queue_rank IS NOT NULL AND coalesce(queue_until, '~') > ?2 ORDER BY +queue_rank, n"""
    return [row[0] for row in db.execute(query, (session, clock.now()))]


# A brief holds one side of a conflict: the one that stands confirmed, or else the one said last.
# What was replaced is warned of only while its replacement holds, in other words. A personal
# item is not told beside the project's own item in the same words.
_HELD_BACK = """(CASE
    WHEN shelf = 'replaced' THEN NOT EXISTS (SELECT 1 FROM items AS heir
        WHERE heir.id = items.replaced_by AND heir.shelf IN ('rule', 'confirmed')
        AND (heir.title, heir.body) != (items.title, items.body))
    WHEN personal AND EXISTS (SELECT 1 FROM wordings AS ours
        JOIN wordings AS same USING (fingerprint) CROSS JOIN items AS twin ON twin.n = same.n
        WHERE ours.n = items.n AND twin.shelf IN ('rule', 'confirmed') AND NOT twin.personal
        AND (twin.title, twin.body) = (items.title, items.body)
        AND coalesce(twin.paths, twin.commands, twin.on_branch, twin.expires) IS NULL) THEN 1
    WHEN vouched IS NOT NULL AND status != 'disputed' THEN 0
    ELSE EXISTS (SELECT 1 FROM items AS rival
        WHERE rival.id IN (SELECT other FROM conflicts WHERE item = items.id
            UNION ALL SELECT item FROM conflicts WHERE other = items.id)
        AND CASE WHEN rival.shelf IN ('rule', 'confirmed', 'instruction')
            THEN items.vouched IS NULL OR rival.status = 'active'
            ELSE items.vouched IS NULL AND rival.shelf IN ('waiting', 'aside')
                AND (rival.last_said, rival.n) > (items.last_said, items.n) END)
END)"""

_IN_FORCE = "coalesce(on_branch = :branch, on_branch IS NULL) AND coalesce(expires >= :today, 1)"
# SQLite uses the index of scoped items only for a query that has this condition.
_SCOPED = "(paths IS NOT NULL OR commands IS NOT NULL)"
_LIVE = "shelf NOT IN ('replaced', 'instruction')"
# What each section of a handoff holds. `:recent` is the start of the last month.
_SECTIONS = {
    "constraints": f"kind = 'constraint' AND {_LIVE}",
    "decisions": f"kind = 'decision' AND {_LIVE} AND (changed > :recent OR bears)",
    "questions": f"kind = 'open_question' AND {_LIVE}",
    "dead_ends": f"(kind = 'dead_end' AND {_LIVE})"
    " OR (shelf = 'replaced' AND changed > :recent AND kind IN ('decision', 'constraint'))",
    "others": f"kind IN ('fact', 'artifact_ref') AND {_LIVE} AND bears",
}


def best_first(db: sqlite3.Connection, shelf: str, branch: str | None) -> Iterator[sqlite3.Row]:
    """What a brief offers unasked. An item that has only paths waits until a file comes up."""
    query = f"""SELECT * FROM items WHERE shelf = :shelf AND {_IN_FORCE} AND NOT {_HELD_BACK}
        AND (paths IS NULL OR commands IS NOT NULL OR shelf = 'replaced')
        ORDER BY weight DESC, n"""
    return db.execute(query, {"shelf": shelf, "branch": branch, "today": clock.today()})


def instructions(db: sqlite3.Connection, without: Collection[str], limit: int) -> list[sqlite3.Row]:
    """The lines of instruction files that hold for any file and any task, rules first."""
    query = """SELECT * FROM items WHERE shelf = 'instruction' AND load_bearing AND paths IS NULL
        AND id NOT IN (SELECT value FROM json_each(?)) ORDER BY weight DESC, n LIMIT ?"""
    return db.execute(query, (json.dumps(list(without)), limit)).fetchall()


def among(db: sqlite3.Connection, ids: Collection[str]) -> list[sqlite3.Row]:
    query = f"""SELECT * FROM items WHERE id IN (SELECT value FROM json_each(?))
        AND shelf IS NOT NULL AND NOT {_HELD_BACK}"""
    return db.execute(query, (json.dumps(list(ids)),)).fetchall() if ids else []


def rows_of(db: sqlite3.Connection, ids: Sequence[str]) -> dict[str, sqlite3.Row]:
    """By id, whatever their status."""
    query = "SELECT * FROM items WHERE id IN (SELECT value FROM json_each(?))"
    return {row["id"]: row for row in db.execute(query, (json.dumps(ids),))}


def notes_among(db: sqlite3.Connection, ids: Sequence[str]) -> dict[str, str]:
    """The kind of each that is a note."""
    query = f"""SELECT id, kind FROM items WHERE id IN (SELECT value FROM json_each(?))
        AND +shelf = 'aside' AND {_SCOPED}"""
    return dict(map(tuple, db.execute(query, (json.dumps(ids),))))


def ids_of(db: sqlite3.Connection, numbers: Sequence[int], *, of_lines: bool) -> dict[int, str]:
    """By `n`, for those that are on a shelf: either the lines of instruction files, or the rest."""
    listed = ", ".join(map(str, numbers))
    query = f"SELECT n, id FROM items WHERE n IN ({listed}) AND (shelf = 'instruction') = ?"
    return dict(map(tuple, db.execute(query, (of_lines,)))) if numbers else {}


def out_of_force(db: sqlite3.Connection, branch: str | None) -> list[str]:
    """The shelf of each item that has expired, or is for another branch."""
    query = f"""SELECT shelf FROM items WHERE (on_branch IS NOT NULL OR expires IS NOT NULL)
        AND NOT ({_IN_FORCE})"""
    return [row[0] for row in db.execute(query, {"branch": branch, "today": clock.today()})]


def scopes(db: sqlite3.Connection, paths: Sequence[str], programs: Collection[str]) -> list[Scope]:
    """Those of the live items that may be about one of these paths or programs."""
    if not (keys := [*globs.path_keys(paths), *(f"{COMMAND_KEY}{name}" for name in programs)]):
        return []
    if database.is_for_reading(db):  # It may be of an earlier format, which has no keys.
        return _scopes(db, f"{_SCOPED} AND +shelf != 'replaced'")
    keyed = "SELECT n FROM scope_keys WHERE key IN (SELECT value FROM json_each(?))"
    return _scopes(db, f"n IN ({keyed}) AND +shelf != 'replaced'", json.dumps(keys))


def guarded_scopes(db: sqlite3.Connection) -> list[Scope]:
    return _scopes(db, "guard AND +vouched = 'person' AND +shelf IN ('rule', 'confirmed')")


def asking_among(db: sqlite3.Connection, ids: Collection[str]) -> list[str]:
    """Those whose guard puts each call to the person."""
    return [row["id"] for row in among(db, ids) if row["guard"] > 1]


def _scopes(db: sqlite3.Connection, condition: str, *values: object) -> list[Scope]:
    # One document is parsed several times faster than a small one for each row.
    query = f"""SELECT group_concat(
            '["' || id || '",' || coalesce(paths, '[]') || ',' || coalesce(commands, '[]') || ']'
        ) FROM items WHERE {condition}"""
    found: list[Scope] = json.loads(f"[{db.execute(query, values).fetchone()[0] or ''}]")
    return found


def matching(
    db: sqlite3.Connection, text: str, limit: int, *, confirmed_only: bool
) -> list[sqlite3.Row]:
    from mneia_tui.memory.db import search  # A tool call's hook needs no words.

    # What cannot be offered must not use up the matches.
    shelved = "shelf IN ('rule', 'confirmed', 'replaced')"
    if not confirmed_only:
        shelved = "shelf != 'instruction'"
    return search.match_quickly(db, text, limit, f"{shelved} AND NOT {_HELD_BACK}")


def is_held_back(db: sqlite3.Connection, item_id: str) -> bool:
    query = f"SELECT {_HELD_BACK} FROM items WHERE id = ?"
    return bool(db.execute(query, (item_id,)).fetchone()[0])


def handoff_section(
    db: sqlite3.Connection,
    section: str,
    *,
    bearing: Sequence[int],
    recent: float,
    limit: int,
    branch: str | None,
    confirmed_only: bool,
) -> list[sqlite3.Row]:
    """Its best rows, each with the `total`. `bearing` numbers the rows that suit the task."""
    vouched = "vouched IS NOT NULL" if confirmed_only else "1"
    numbers = ", ".join(map(str, bearing))
    query = f"""SELECT *, n IN ({numbers}) AS bears, count(*) OVER () AS total FROM items
        WHERE ({_SECTIONS[section]}) AND {vouched} AND NOT personal AND NOT {_HELD_BACK}
            AND {_IN_FORCE}
        ORDER BY vouched IS NULL, bears DESC, iif(shelf = 'rule', n, -changed), n DESC
        LIMIT :limit"""
    values = {"recent": recent, "limit": limit, "branch": branch, "today": clock.today()}
    return db.execute(query, values).fetchall()


def changed_since(
    db: sqlite3.Connection, handoff: Entry, held_ids: Sequence[str], branch: str | None
) -> list[str]:
    """The ids that may matter to whoever picks up a handoff, first those that it held."""
    query = f"""SELECT id FROM items WHERE (changed > :at OR expires < :today
            OR id IN (SELECT item FROM journal WHERE seq > :seq AND item IS NOT NULL))
        AND (instr(:held, id) OR {_IN_FORCE} AND shelf IS NOT 'instruction'
            AND (shelf IS NOT NULL OR vouched IS NOT NULL OR status = 'rejected'))
        AND NOT personal ORDER BY instr(:held, id) > 0 DESC, vouched IS NULL, n DESC"""
    values = {
        "at": clock.to_seconds(handoff.at),
        "seq": handoff.seq,
        "held": " ".join(map(str, held_ids)),
        "branch": branch,
        "today": clock.today(),
    }
    return [row[0] for row in db.execute(query, values)]
