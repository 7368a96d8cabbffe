"""What is wrong with a store, its daily backups, and the way back from damage.

The file as it was found is always kept.
"""

from __future__ import annotations

import json
import os
import shutil
import sqlite3
import time
from collections import defaultdict
from contextlib import closing, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from mneia_tui.base import clock, home
from mneia_tui.base.check import Check
from mneia_tui.errors import BadInputError, StoreBusyError, StoreError
from mneia_tui.memory import entries, journal
from mneia_tui.memory.binding import Binding, backups_folder, store_path, store_state
from mneia_tui.memory.db import (
    continuity,
    database,
    erasure,
    journal_rows,
    pages,
    projection,
    shelves,
)
from mneia_tui.memory.entries import FORGOTTEN, PROPOSED
from mneia_tui.memory.history import History
from mneia_tui.memory.journal import Entry
from mneia_tui.memory.store import Store
from mneia_tui.memory.transfer import parse_entry
from mneia_tui.text.plaintext import one_line, plural, shorten

_KEPT = 3
_LAST_IF_SOUND = """SELECT id FROM journal
    WHERE (SELECT * FROM pragma_integrity_check) = 'ok' ORDER BY seq DESC LIMIT 1"""


def newest_first(binding: Binding) -> list[Path]:
    found = Path(backups_folder(binding)).glob("*.db")
    return sorted(found, key=lambda path: path.stat().st_mtime, reverse=True)


def last_entry(backup: Path) -> str | None:
    """The id of a backup's newest entry; None if the backup is empty or damaged itself."""
    return continuity.ask_backup(backup, _LAST_IF_SOUND)


def continues(later: Path, earlier: Path) -> bool:
    query = "SELECT id FROM journal WHERE id = ?"
    return bool(continuity.ask_backup(later, query, last_entry(earlier)))


def keep_daily(store: Store) -> str:
    label = f"daily-{clock.now()[:10]}"
    seq = journal_rows.last_seq(store.db)
    if not seq or any(path.stem == label for path in newest_first(store.binding)):
        return ""
    # A damaged copy must not push out a sound one. In SQLite 3.40, quick_check fails sound ones.
    if store.db.execute("PRAGMA integrity_check(1)").fetchone()[0] != "ok":
        raise StoreError("The store is damaged.", "Run `mneia doctor` for the way back.")
    copy = Path(database.back_up(store.db, store.binding, label))
    if journal_rows.has_type_after(store.db, entries.FORGOTTEN, seq):
        copy.unlink(missing_ok=True)  # It may hold the words that were erased meanwhile.
        return ""
    _prune(store, copy)
    return "Backed up the store."


def _prune(store: Store, newest: Path) -> None:
    """Only a backup that the store continues may go. The journal says which are the oldest."""
    older = [path for path in newest.parent.glob("daily-*.db") if path != newest]
    places = {path: continuity.place_of(store.db, last_entry(path)) for path in older}
    continued = sorted((place, path) for path, place in places.items() if place)
    for _, path in continued[: 1 - _KEPT]:
        path.unlink(missing_ok=True)
    for draft in newest.parent.glob("*.tmp*"):  # Left by a process that was killed.
        with suppress(OSError):
            if time.time() - draft.stat().st_mtime > clock.HOUR:
                draft.unlink()


_DIAGNOSIS_WAIT_SECONDS = 3
_REPAIR = "Run `mneia doctor --repair`. It keeps a copy of the file as it is now."
_MALFORMED = """SELECT 1 FROM journal WHERE NOT json_valid(data)
    UNION ALL SELECT 1 FROM texts WHERE NOT json_valid(text) LIMIT 1"""


@dataclass(frozen=True, slots=True)
class Diagnosis:
    check: Check
    remedy: Literal["rebuild", "salvage"] | None = None


def diagnose(binding: Binding) -> Diagnosis:
    try:
        with closing(database.connect(binding, _DIAGNOSIS_WAIT_SECONDS)) as db:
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
        with database.Transaction(db, write=False):
            matches = projection.matches_journal(db)
    except (ValueError, LookupError, TypeError, AttributeError):
        return _damaged("its journal cannot be replayed")
    with database.Transaction(db):
        db.execute("INSERT INTO item_words (item_words) VALUES ('integrity-check')")
    if continuity.has_lost(db, binding) or _lacks_its_backup(db, binding):
        afresh = f"To start afresh instead, first delete {backups_folder(binding)}."
        check = Check("store", "fail", continuity.LOSS, f"{continuity.RESTORE} {afresh}")
        return Diagnosis(check, "salvage")
    if not matches:
        message = "The items differ from what the journal says."
        return Diagnosis(Check("store", "fail", message, _REPAIR), "rebuild")
    count = plural(sum(shelves.count_by(db, "status").values()), "item")
    megabytes = os.path.getsize(store_path(binding)) / 1e6
    return Diagnosis(Check("store", "ok", f"{count} in {megabytes:.1f} MB, as the journal says."))


def _lacks_its_backup(db: sqlite3.Connection, binding: Binding) -> bool:
    ends = filter(None, map(last_entry, newest_first(binding)))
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


# The journal's columns after `seq`.
_COLUMNS = (
    *("id", "type", "at", "name", "via", "data"),
    *("item", "version", "subject", "action", "origin"),
)
_WAIT_SECONDS = 3


def repair(binding: Binding) -> str:
    """Say what was done, or "" if the store needs nothing that a repair can give."""
    remedy = diagnose(binding).remedy
    if remedy is None:
        return ""
    if remedy == "rebuild":
        kept = _keep(binding)
        with closing(database.connect(binding)) as db, database.Transaction(db):
            projection.rebuild(db)
        return f"Rebuilt the items from the journal. The earlier file is kept as {kept}."
    _check_unused(binding)
    state = store_state(binding)
    kept = _keep(binding)
    # Built under another name, so that a kill or a full disk leaves the store as it was.
    draft = Binding(binding.root, binding.workspace, binding.project, f"repair-{journal.new_id()}")
    try:
        outcome = _salvage(kept, newest_first(binding), draft)
        if store_state(binding) != state:
            raise _in_use()
        _remove_logs(binding)
        os.replace(store_path(draft), store_path(binding))
    finally:
        _remove_logs(draft)
        Path(store_path(draft)).unlink(missing_ok=True)
        shutil.rmtree(backups_folder(draft), ignore_errors=True)
    with closing(database.connect(binding)) as db:
        if continuity.has_lost(db, binding):
            outcome += " The latest entries were in no backup, and are lost."
            Path(continuity.note_path(binding)).unlink(missing_ok=True)
        continuity.note_end(db, binding)
        erasure.erase_again(db, binding)
        erasure.scrub_if_due(db, binding)
    # It is gone if an erasure was waiting for this repair.
    return f"{outcome} The damaged file is kept as {kept}." if kept.exists() else outcome


def _salvage(damaged: Path, copies: list[Path], draft: Binding) -> str:
    sound = [copy for copy in copies if last_entry(copy)]
    # Starting from a backup also brings back reading positions that agree with its journal. One
    # that was made after a loss will not do: the earlier entries would come after the later ones.
    start = next((copy for copy in sound if continues(copy, sound[-1])), None)
    if start:
        shutil.copyfile(start, store_path(draft))
    with closing(database.connect(draft)) as db, database.Transaction(db):
        restored = journal_rows.last_seq(db)
        for copy in reversed(sound):
            if not continuity.place_of(db, last_entry(copy)):
                restored += sum(journal_rows.append(db, entry) for entry in _entries(copy).values())
        entries = _entries(damaged)
        added = [entry for entry in entries.values() if journal_rows.append(db, entry)]
        projection.rebuild(db)
    missing = sum(seq not in entries for seq in range(restored + 1, max(entries, default=0)))
    wordless = {e.item for e in added if e.type == PROPOSED and e.text is None}
    missing += len(wordless - {e.item for e in added if e.type == FORGOTTEN})
    source = f"{restored:,} from the backup {start.stem}" if start else "there was no backup"
    loss = f"At least {missing:,} could not be read in full. " if missing else ""
    return (
        f"Made a fresh store: {plural(len(added), 'journal record')} salvaged, and {source}. "
        f"{loss}`mneia log` shows where it ends."
    )


def _entries(file: Path) -> dict[int, Entry]:
    """Every entry that can be read and makes sense, by its place in the journal."""
    rows, texts = {}, {}
    for seq, values in pages.rows(file, Path(f"{file}-wal")):
        if len(values) == 1 + len(_COLUMNS) and isinstance(values[1], str):
            rows[seq] = dict(zip(_COLUMNS, values[1:], strict=True))
        elif len(values) == 2 and values[0] is None and isinstance(values[1], str):
            texts[seq] = values[1]
    found = {}
    for seq in sorted(rows):
        # A verdict whose words are garbled still stands.
        for text in (texts.get(seq, "null"), "null"):
            if entry := _entry(rows[seq], text):
                found[seq] = entry
                break
    _erase_forgotten(list(found.values()))
    return found


def _erase_forgotten(entries: list[Entry]) -> None:
    """A page that SQLite has let go of can still hold words that were erased."""
    by_item = defaultdict(list)
    for entry in entries:
        by_item[entry.item].append(entry)
    forgotten = {item for item, own in by_item.items() if item and History(own).is_forgotten}
    by_id = {entry.id: entry for entry in entries}
    for entry in entries:
        first = by_id.get(str(entry.data.get(journal_rows.SAME_AS)), entry)
        if not forgotten.isdisjoint([entry.item, *first.data.get("items", ())]):
            entry.text = None


def _entry(row: dict[str, pages.Value], text: str) -> Entry | None:
    try:
        parsed = {"data": json.loads(str(row["data"])), "text": json.loads(text)}
        return parse_entry({**row, **parsed, "actor": row})
    except (ValueError, RecursionError, BadInputError):
        return None


def _keep(binding: Binding) -> Path:
    """Among the backups, so that `forget` reaches it too."""
    name = f"damaged-{clock.now()[:19].replace(':', '')}-{os.urandom(2).hex()}.sqlite"
    kept = Path(home.folder("backups", binding.key), name)
    for suffix in ("", "-wal"):
        if os.path.exists(source := store_path(binding) + suffix):
            shutil.copyfile(source, f"{kept}{suffix}")
    return kept


def _check_unused(binding: Binding) -> None:
    """A process that has the old file open would go on writing to it."""
    with closing(sqlite3.connect(store_path(binding), timeout=_WAIT_SECONDS)) as db:
        try:
            db.execute("PRAGMA locking_mode = EXCLUSIVE")
            db.execute("BEGIN EXCLUSIVE")
        except sqlite3.Error as error:
            if isinstance(database.explain(error), StoreBusyError):
                raise _in_use() from error
        except UnicodeError:
            return  # Nobody can open it.


def _in_use() -> StoreBusyError:
    return StoreBusyError(
        "Another process has the store open.",
        "Nothing was changed. Quit the app, then run `mneia doctor --repair` again.",
    )


def _remove_logs(binding: Binding) -> None:
    for suffix in ("-wal", "-shm"):
        Path(store_path(binding) + suffix).unlink(missing_ok=True)
