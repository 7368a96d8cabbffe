"""Making a forgotten item's words leave the disk, not only the tables."""

from __future__ import annotations

import shutil
import sqlite3

from mneia_tui.base import home
from mneia_tui.errors import StoreBusyError
from mneia_tui.memory.binding import Binding
from mneia_tui.memory.db import checkout, database, journal_rows, local_state, location, spool

# Set with the erasure and cleared by the scrub, so that a kill between the two leaves no words.
_SCRUB_DUE = "scrub-due"


def erase_texts(db: sqlite3.Connection, binding: Binding, item_id: str) -> set[str]:
    """Delete the item's own texts, and every brief, handoff or copy that repeats them.

    Returns the other items that lost a copy of its evidence.
    """
    with database.Transaction(db):
        spool.drain(db, binding)
        local_state.put(db, _SCRUB_DUE, True)
        db.execute(
            f"""WITH naming AS (
                SELECT seq, id FROM journal WHERE item IS NULL
                    AND instr(json_extract(data, '$.items'), ?1)
            ) DELETE FROM texts WHERE seq IN (
                SELECT seq FROM journal WHERE item = ?1
                UNION SELECT seq FROM naming
                UNION SELECT seq FROM journal WHERE item IS NULL
                    AND json_extract(data, '$.{journal_rows.SAME_AS}') IN (SELECT id FROM naming)
            )""",
            (item_id,),
        )
        # So can the first prompt of each session in which it was said.
        db.execute(
            """UPDATE texts SET text = json_remove(text, '$.prompt') WHERE seq IN (
                SELECT seq FROM journal WHERE subject IN (
                    SELECT 'session:' || json_extract(data, '$.session') FROM journal WHERE item = ?
            ))""",
            (item_id,),
        )
        # Why another item contradicts this one can name its words.
        db.execute(
            """UPDATE texts SET text = json_remove(text, '$.conflict')
            WHERE instr(text, '"conflict":')
                AND instr((SELECT data FROM journal WHERE journal.seq = texts.seq), ?)""",
            (item_id,),
        )
        copies = db.execute(
            """SELECT seq, item FROM journal
            WHERE instr(data, '"copied_from"') AND instr(json_extract(data, '$.copied_from'), ?)""",
            (item_id,),
        ).fetchall()
        db.executemany("DELETE FROM texts WHERE seq = ?", [(seq,) for seq, _ in copies])
    return {holder for _, holder in copies}


def scrub_if_due(db: sqlite3.Connection, binding: Binding) -> None:
    """Rewrite the files, since deleted words linger in the index, free pages, log and backups."""
    if db.in_transaction or not local_state.get(db, _SCRUB_DUE):
        return
    shutil.rmtree(location.backups_folder(binding), ignore_errors=True)
    shutil.rmtree(home.path("cache", binding.key), ignore_errors=True)
    shutil.rmtree(home.path("cache", "instructions"), ignore_errors=True)
    with database.Transaction(db):
        db.execute("INSERT INTO item_words (item_words) VALUES ('rebuild')")
    try:
        checkout.detach(db)  # VACUUM would take the views for the tables that they hide.
        db.execute("VACUUM")
        held_open = db.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()[0]
    except sqlite3.Error as error:
        raise database.explain(error) from error
    finally:
        checkout.attach(db, binding)
    if held_open:
        raise StoreBusyError(
            "The item is forgotten, but another process keeps old pages of the store on disk.",
            "They go the next time that mneia runs.",
        )
    local_state.put(db, _SCRUB_DUE, False)
