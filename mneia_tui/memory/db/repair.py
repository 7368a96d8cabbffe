"""The way back from a damaged store. The file as it was found is always kept."""

from __future__ import annotations

import json
import os
import shutil
import sqlite3
from collections import defaultdict
from contextlib import closing
from pathlib import Path

from mneia_tui.base import clock, home
from mneia_tui.errors import BadInputError, StoreBusyError
from mneia_tui.memory import entry_types, journal
from mneia_tui.memory.binding import Binding
from mneia_tui.memory.db import (
    backups,
    continuity,
    database,
    erasure,
    journal_rows,
    location,
    pages,
    projection,
)
from mneia_tui.memory.db.diagnosis import diagnose
from mneia_tui.memory.history import History
from mneia_tui.memory.journal import Entry
from mneia_tui.memory.transfer import parse_entry
from mneia_tui.text.plaintext import plural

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
    state = location.store_state(binding)
    kept = _keep(binding)
    # Built under another name, so that a kill or a full disk leaves the store as it was.
    draft = Binding(binding.root, binding.workspace, binding.project, f"repair-{journal.new_id()}")
    try:
        outcome = _salvage(kept, backups.newest_first(binding), draft)
        if location.store_state(binding) != state:
            raise _in_use()
        _remove_logs(binding)
        os.replace(location.store_path(draft), location.store_path(binding))
    finally:
        _remove_logs(draft)
        Path(location.store_path(draft)).unlink(missing_ok=True)
        shutil.rmtree(location.backups_folder(draft), ignore_errors=True)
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
    sound = [copy for copy in copies if backups.last_entry(copy)]
    # Starting from a backup also brings back reading positions that agree with its journal. One
    # that was made after a loss will not do: the earlier entries would come after the later ones.
    start = next((copy for copy in sound if backups.continues(copy, sound[-1])), None)
    if start:
        shutil.copyfile(start, location.store_path(draft))
    with closing(database.connect(draft)) as db, database.Transaction(db):
        restored = journal_rows.last_seq(db)
        for copy in reversed(sound):
            if not continuity.place_of(db, backups.last_entry(copy)):
                restored += sum(journal_rows.append(db, entry) for entry in _entries(copy).values())
        entries = _entries(damaged)
        added = [entry for entry in entries.values() if journal_rows.append(db, entry)]
        projection.rebuild(db)
    missing = sum(seq not in entries for seq in range(restored + 1, max(entries, default=0)))
    wordless = {e.item for e in added if e.type == entry_types.PROPOSED and e.text is None}
    missing += len(wordless - {e.item for e in added if e.type == entry_types.FORGOTTEN})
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
        if os.path.exists(source := location.store_path(binding) + suffix):
            shutil.copyfile(source, f"{kept}{suffix}")
    return kept


def _check_unused(binding: Binding) -> None:
    """A process that has the old file open would go on writing to it."""
    with closing(sqlite3.connect(location.store_path(binding), timeout=_WAIT_SECONDS)) as db:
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
        Path(location.store_path(binding) + suffix).unlink(missing_ok=True)
