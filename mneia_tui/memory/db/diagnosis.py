"""What is wrong with a store, if anything. Nothing in it is changed."""

from __future__ import annotations

import os
import sqlite3
from contextlib import closing
from dataclasses import dataclass
from typing import Literal

from mneia_tui.base.check import Check
from mneia_tui.errors import StoreBusyError, StoreError
from mneia_tui.memory.binding import Binding
from mneia_tui.memory.db import backups, continuity, database, item_counts, location, projection
from mneia_tui.text.plaintext import one_line, plural, shorten

_WAIT_SECONDS = 3
_REPAIR = "Run `mneia doctor --repair`. It keeps a copy of the file as it is now."
_MALFORMED = """SELECT 1 FROM journal WHERE NOT json_valid(data)
    UNION ALL SELECT 1 FROM texts WHERE NOT json_valid(text) LIMIT 1"""


@dataclass(frozen=True, slots=True)
class Diagnosis:
    check: Check
    remedy: Literal["rebuild", "salvage"] | None = None


def diagnose(binding: Binding) -> Diagnosis:
    try:
        with closing(database.connect(binding, _WAIT_SECONDS)) as db:
            return _examine(db, binding)
    except StoreError as error:
        cause = error.__cause__
        if isinstance(cause, sqlite3.Error):
            return _of_error(cause)
        return Diagnosis(Check.failed("store", error))
    except sqlite3.Error as error:
        return _of_error(error)
    except UnicodeError:
        return _damaged("its schema cannot be read")


def _examine(db: sqlite3.Connection, binding: Binding) -> Diagnosis:
    if (verdict := db.execute("PRAGMA integrity_check(1)").fetchone()[0]) != "ok":
        return _damaged(str(verdict).rpartition("\n")[2])
    try:
        if db.execute(_MALFORMED).fetchone():
            return _damaged("an entry of its journal is garbled")
        matches = projection.matches_journal(db)
    except (ValueError, LookupError, TypeError, AttributeError):
        return _damaged("its journal cannot be replayed")
    with database.Transaction(db):
        db.execute("INSERT INTO item_words (item_words) VALUES ('integrity-check')")
    if continuity.has_lost(db, binding) or _lacks_its_backup(db, binding):
        afresh = f"To start afresh instead, first delete {location.backups_folder(binding)}."
        check = Check("store", "fail", continuity.LOSS, f"{continuity.RESTORE} {afresh}")
        return Diagnosis(check, "salvage")
    if not matches:
        message = "The items differ from what the journal says."
        return Diagnosis(Check("store", "fail", message, _REPAIR), "rebuild")
    count = plural(sum(item_counts.by(db, "status").values()), "item")
    megabytes = os.path.getsize(location.store_path(binding)) / 1e6
    return Diagnosis(Check("store", "ok", f"{count} in {megabytes:.1f} MB, as the journal says."))


def _lacks_its_backup(db: sqlite3.Connection, binding: Binding) -> bool:
    ends = filter(None, map(backups.last_entry, backups.newest_first(binding)))
    return any(not continuity.place_of(db, last) for last in ends)


def _of_error(error: sqlite3.Error) -> Diagnosis:
    if database.is_damage(error):
        return _damaged(str(error))
    failure = database.explain(error)
    status: Literal["warn", "fail"] = "warn" if isinstance(failure, StoreBusyError) else "fail"
    return Diagnosis(Check("store", status, failure.message, failure.fix))


def _damaged(cause: str) -> Diagnosis:
    # SQLite may go on to quote the row that it could not read.
    message = f"The store is damaged: {shorten(one_line(cause.partition(' with text')[0]), 120)}."
    return Diagnosis(Check("store", "fail", message, _REPAIR), "salvage")
