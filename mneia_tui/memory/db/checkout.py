"""What this checkout's files say, as rows that every query finds. Light enough for a hook.

Each version of what a file says is journaled once, as an item with a `source`. `checkout_files`
notes which versions each checkout holds now. On a connection, `items` and `tallies` are then
views that leave out all the others, so a write must name `main.items`.

To follow another kind of file, add a `Source` to `SOURCES` in memory/following.py, and the paths
that show that a repository has such files to `FIRST_SIGNS`.
"""

from __future__ import annotations

import json
import os

from mneia_tui import __version__

TYPE_CHECKING = False
if TYPE_CHECKING:
    import sqlite3
    from collections.abc import Iterable, Sequence
    from typing import Any

    from mneia_tui.memory.binding import Binding

SHARED_FOLDER = ".mneia/memory"
# Paths from the root. While none of them exists, no source is asked anything.
FIRST_SIGNS = (
    SHARED_FOLDER,
    *("AGENTS.md", "AGENTS.override.md", "CLAUDE.md", "CLAUDE.local.md", "GEMINI.md"),
    *(".claude/CLAUDE.md", ".claude/rules", ".cursor/rules", ".cursorrules"),
    *(".github/copilot-instructions.md", ".github/instructions"),
)
# In place of a stamp: read it again, whatever the disk says.
STALE = 0


def attach(db: sqlite3.Connection, binding: Binding) -> None:
    """Make the views, in a project that has ever had such files."""
    db.create_function("this_checkout", 0, lambda: _root(binding), deterministic=True)
    if not db.execute("SELECT 1 FROM checkouts LIMIT 1").fetchone():
        return
    root = f"x'{_root(binding).hex()}'"  # A view takes no parameters.
    db.execute(
        f"""CREATE TEMP VIEW IF NOT EXISTS items AS SELECT * FROM main.items
        WHERE source IS NULL OR EXISTS (SELECT 1 FROM checkout_files AS held
            WHERE held.item = main.items.id AND held.root = {root} AND held.shown)"""
    )
    db.execute(
        f"""CREATE TEMP VIEW IF NOT EXISTS tallies AS SELECT name, sum(count) AS count FROM (
            SELECT name, count FROM main.tallies UNION ALL
            SELECT key, value FROM checkouts, json_each(counts) WHERE checkouts.root = {root}
        ) GROUP BY name"""
    )


def detach(db: sqlite3.Connection) -> None:
    db.execute("DROP VIEW IF EXISTS temp.items")
    db.execute("DROP VIEW IF EXISTS temp.tallies")


def is_current(db: sqlite3.Connection, binding: Binding) -> bool:
    query = "SELECT watched, stamp, version FROM checkouts WHERE root = ?"
    if (row := db.execute(query, (_root(binding),)).fetchone()) is None:
        return not any(os.path.lexists(os.path.join(binding.root, sign)) for sign in FIRST_SIGNS)
    found = stamps(binding.root, row["watched"].split(b"\0"))
    return (row["stamp"], row["version"]) == (hash(tuple(found)), __version__)


def stamps(root: str, paths: Iterable[bytes]) -> list[tuple[int, ...]]:
    """For each path, values that change when it does: the time of the last change comes first."""
    start = os.fsencode(os.path.join(root, ""))
    found: list[tuple[int, ...]] = []
    for path in paths:
        try:
            status = os.stat(start + path)
            found.append((status.st_ctime_ns, status.st_mtime_ns, status.st_size))
        except OSError:
            found.append((0,))
    return found


def is_marked_stale(db: sqlite3.Connection, binding: Binding) -> bool:
    query = "SELECT 1 FROM checkouts WHERE root = ? AND stamp = ?"
    return bool(db.execute(query, (_root(binding), STALE)).fetchone())


def mark_stale(db: sqlite3.Connection, item_id: str, fingerprint: str | None) -> None:
    """An item changed, so weigh again the files that say it, repeat it or contradict it."""
    changed = db.execute(
        """UPDATE checkout_files SET stamp = ?3 WHERE item = ?1 OR twin = ?1 OR fingerprint = ?2
            OR key = substr(?1, 1, 8) OR item IN (SELECT item FROM conflicts WHERE other = ?1)""",
        (item_id, fingerprint, STALE),
    )
    if changed.rowcount:
        db.execute("UPDATE checkouts SET stamp = ?", (STALE,))


def files(db: sqlite3.Connection, binding: Binding) -> list[dict[str, Any]]:
    """A row for each thing that a file says, or one without an `item` if it says nothing."""
    query = "SELECT * FROM checkout_files WHERE root = ? ORDER BY path"
    return [
        dict(row) | {"path": os.fsdecode(row["path"])}
        for row in db.execute(query, (_root(binding),))
    ]


def shared_paths(db: sqlite3.Connection, binding: Binding, item_id: str) -> list[str]:
    """The shared files that say an item, or that were written from it."""
    query = """SELECT path FROM checkout_files WHERE +root = ?1 AND source = 'shared'
        AND (item = ?2 OR twin = ?2 OR key = substr(?2, 1, 8)) ORDER BY +path"""
    return [os.fsdecode(row[0]) for row in db.execute(query, (_root(binding), item_id))]


def shared_after(db: sqlite3.Connection, binding: Binding, n: int) -> dict[str, int]:
    """The `n` of each undisputed item of a shared file that was first read after item `n`."""
    query = """SELECT id, n FROM main.items WHERE n > ? AND source = 'shared' AND +status = 'active'
        AND id IN (SELECT item FROM checkout_files WHERE root = ? AND shown) ORDER BY n"""
    return dict(map(tuple, db.execute(query, (n, _root(binding)))))


def gone(db: sqlite3.Connection, binding: Binding) -> dict[str, str]:
    """This person's items whose files left the checkout, with the paths, until git is asked why."""
    row = db.execute("SELECT gone FROM checkouts WHERE root = ?", (_root(binding),)).fetchone()
    return json.loads(row[0]) if row else {}


def set_gone(db: sqlite3.Connection, binding: Binding, paths: dict[str, str]) -> None:
    db.execute("UPDATE checkouts SET gone = ? WHERE root = ?", (json.dumps(paths), _root(binding)))


def instruction_files(db: sqlite3.Connection, binding: Binding) -> list[str]:
    query = "SELECT DISTINCT path FROM checkout_files WHERE root = ? AND source = 'instructions'"
    return [os.fsdecode(row[0]) for row in db.execute(query, (_root(binding),))]


def lines(db: sqlite3.Connection, binding: Binding) -> list[sqlite3.Row]:
    """What the instruction files say."""
    query = """SELECT item, twin, words, fingerprint, loaded_by, is_general FROM checkout_files
        WHERE root = ? AND source = 'instructions' AND fault IS NULL AND fingerprint IS NOT NULL"""
    return db.execute(query, (_root(binding),)).fetchall()


def faults(db: sqlite3.Connection, binding: Binding) -> list[str]:
    """Why each broken file does not count."""
    query = "SELECT fault FROM checkout_files WHERE root = ? AND fault IS NOT NULL ORDER BY path"
    return [row[0] for row in db.execute(query, (_root(binding),))]


def replace_file(
    db: sqlite3.Connection, binding: Binding, path: str, rows: Sequence[dict[str, object]]
) -> None:
    place = {"root": _root(binding), "path": os.fsencode(path)}
    db.execute("DELETE FROM checkout_files WHERE root = :root AND path = :path", place)
    for row in (place | row for row in rows):
        db.execute(
            f"INSERT INTO checkout_files ({', '.join(row)}) VALUES (:{', :'.join(row)})", row
        )


def settle(db: sqlite3.Connection, binding: Binding, watched: Sequence[bytes], stamp: int) -> None:
    """After the files were replaced: choose which rows are shown, and count them."""
    root = _root(binding)
    # Of several files in the same words, one is shown.
    db.execute(
        """UPDATE checkout_files SET shown = rowid IN (SELECT first_value(rowid)
            OVER (PARTITION BY words ORDER BY precedence, path)
            FROM checkout_files WHERE root = ?1 AND item IS NOT NULL AND twin IS NULL)
        WHERE root = ?1""",
        (root,),
    )
    counts = db.execute(
        """WITH held AS (SELECT status, shelf, queue_rank FROM main.items WHERE source IS NOT NULL
            AND id IN (SELECT item FROM checkout_files WHERE root = ? AND shown))
        SELECT 'status:' || status, count(*) FROM held WHERE shelf IS NOT 'instruction' GROUP BY 1
        UNION ALL SELECT 'shelf:' || shelf, count(*) FROM held WHERE shelf NOT NULL GROUP BY 1
        UNION ALL SELECT 'queue', count(queue_rank) FROM held""",
        (root,),
    )
    row = (root, stamp, __version__, json.dumps(dict(counts)), b"\0".join(watched))
    db.execute("REPLACE INTO checkouts VALUES (?, ?, ?, ?, '{}', ?)", row)
    for (other,) in db.execute("SELECT root FROM checkouts").fetchall():
        if not os.path.isdir(other):  # A worktree that was removed.
            db.execute("DELETE FROM checkouts WHERE root = ?", (other,))
            db.execute("DELETE FROM checkout_files WHERE root = ?", (other,))


def related_to(db: sqlite3.Connection, key: str) -> list[str]:
    """The item that a file was written from, and every version that was read from the file."""
    query = """SELECT item FROM journal WHERE item >= ?1 AND item < ?1 || '~'
        UNION SELECT item FROM journal WHERE subject = 'file:' || ?1"""
    return [row[0] for row in db.execute(query, (key,))]


def only_in_files(db: sqlite3.Connection) -> set[str]:
    """The items of every checkout's files that nobody here has decided about."""
    if db.execute("PRAGMA user_version").fetchone()[0] == 1:
        return set()  # It is read without being upgraded, and has no such items.
    return {row[0] for row in db.execute("SELECT id FROM main.items WHERE source IS NOT NULL")}


def instruction_lines(db: sqlite3.Connection) -> set[str]:
    """Of every checkout."""
    return {row[0] for row in db.execute("SELECT id FROM main.items WHERE source = 'instructions'")}


def _root(binding: Binding) -> bytes:
    return os.fsencode(binding.root)
