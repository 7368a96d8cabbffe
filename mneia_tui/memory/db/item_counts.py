"""How many items there are of each sort, at the same cost however many that is."""

from __future__ import annotations

from mneia_tui.base import clock

TYPE_CHECKING = False
if TYPE_CHECKING:
    import sqlite3


def by(db: sqlite3.Connection, what: str) -> dict[str, int]:
    """Counts by "status" or by "shelf"."""
    rows = db.execute("SELECT name, count FROM tallies WHERE count > 0")
    prefix = f"{what}:"
    return {name.removeprefix(prefix): count for name, count in rows if name.startswith(prefix)}


def confirmed(db: sqlite3.Connection) -> int:
    """Live items that a person or a script has confirmed."""
    shelves = by(db, "shelf")
    return shelves.get("rule", 0) + shelves.get("confirmed", 0)


def waiting(db: sqlite3.Connection) -> int:
    """The length of the review queue."""
    query = (
        "SELECT coalesce((SELECT count FROM tallies WHERE name = 'queue'), 0)"
        " - (SELECT count(*) FROM items WHERE queue_until <= ?)"
    )
    count: int = db.execute(query, (clock.now(),)).fetchone()[0]
    return count


def waiting_from(db: sqlite3.Connection, session: str) -> list[str]:
    """The waiting cards that a session made or said again, most important first."""
    query = """SELECT id FROM items WHERE n IN (
            SELECT n FROM items WHERE session = ?1
            UNION SELECT n FROM items WHERE id IN (
                SELECT value FROM journal, json_each(journal.data, '$.merged')
                WHERE subject = 'session:' || ?1))
        AND +queue_rank IS NOT NULL AND coalesce(queue_until, '~') > ?2 ORDER BY +queue_rank, n"""
    return [row[0] for row in db.execute(query, (session, clock.now()))]
