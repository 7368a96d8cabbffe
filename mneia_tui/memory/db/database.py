"""Opening a project's SQLite file, upgrading it, and writing to it in transactions."""

from __future__ import annotations

import os
import sqlite3
import time

from mneia_tui.base import home
from mneia_tui.errors import StoreBusyError, StoreError
from mneia_tui.memory.db import migrations, personal
from mneia_tui.memory.db.location import store_path

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import TracebackType

    from mneia_tui.memory.binding import Binding

WAIT_SECONDS = 30.0


def connect(binding: Binding, wait: float = WAIT_SECONDS) -> sqlite3.Connection:
    """Open the store, creating or upgrading it. `wait` bounds each wait for another writer."""
    home.folder("stores")
    try:
        db = sqlite3.connect(store_path(binding), timeout=wait, isolation_level=None)
    except sqlite3.Error as error:
        raise explain(error) from error
    try:
        db.row_factory = sqlite3.Row
        if _version(db) != len(migrations.MIGRATIONS):
            _upgrade(db, binding, wait)
        if personal.is_behind(db, binding):
            from mneia_tui.memory.personal import catch_up

            catch_up(db, binding)
    except BaseException as error:
        db.close()
        if isinstance(error, sqlite3.Error):
            raise explain(error) from error
        raise
    return db


def set_wait(db: sqlite3.Connection, seconds: float) -> float:
    """Set how long to wait for another writer. Returns what it was before."""
    before: int = db.execute("PRAGMA busy_timeout").fetchone()[0]
    db.execute(f"PRAGMA busy_timeout = {round(seconds * 1000)}")
    return before / 1000


def enlarge_caches(db: sqlite3.Connection) -> None:
    # Ids are random, so a large import or sync touches its indexes all over. Room for
    # 64 MiB, in memory and in the log, spares rewriting the same pages after every batch.
    db.execute("PRAGMA cache_size = -65536")
    db.execute("PRAGMA wal_autocheckpoint = 16000")


def stop_waiting_for_disk(db: sqlite3.Connection) -> None:
    """From now on a power cut may cost the last commit, but cannot damage the store."""
    db.execute("PRAGMA synchronous = NORMAL")


def outside_changes(db: sqlite3.Connection) -> int:
    """A number that changes whenever another connection commits."""
    return int(db.execute("PRAGMA data_version").fetchone()[0])


class Transaction:
    """Commit all or nothing. Inside another transaction it is a part of that one."""

    __slots__ = ("_db", "_outermost", "_write")

    def __init__(self, db: sqlite3.Connection, *, write: bool = True) -> None:
        self._db = db
        self._write = write
        self._outermost = False

    def __enter__(self) -> None:
        self._outermost = not self._db.in_transaction
        if self._outermost:
            try:
                # Taking the lock first means that what is read inside stays true.
                self._db.execute("BEGIN IMMEDIATE" if self._write else "BEGIN")
            except sqlite3.Error as error:
                raise explain(error) from error

    def __exit__(
        self, _kind: object, error: BaseException | None, _trace: TracebackType | None
    ) -> None:
        if not self._outermost:
            return
        if error is None:
            try:
                self._db.commit()
                return
            except sqlite3.Error as failure:
                error = failure
        self._db.rollback()
        if isinstance(error, sqlite3.Error):
            raise explain(error) from error


def explain(error: sqlite3.Error) -> StoreError:
    code = getattr(error, "sqlite_errorcode", 0) & 0xFF
    if code in (sqlite3.SQLITE_BUSY, sqlite3.SQLITE_LOCKED):
        return StoreBusyError(
            "Another process is holding the store.", "Nothing was changed. Try again in a moment."
        )
    if code in (sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR):
        return StoreError(
            f"Cannot write to the store in {home.path()}: {error}.",
            "Nothing was lost. Free some disk space and try again.",
        )
    if code in (sqlite3.SQLITE_READONLY, sqlite3.SQLITE_CANTOPEN, sqlite3.SQLITE_PERM):
        return StoreError(
            f"Cannot write to the store in {home.path()}: {error}.",
            "Nothing was lost. Make that folder and its files writable, or set MNEIA_HOME.",
        )
    return StoreError(f"The store is damaged: {error}.", "Run `mneia doctor` for the way back.")


def back_up(db: sqlite3.Connection, binding: Binding, label: str) -> str:
    """Copy the store into the project's backups, and return the copy's path."""
    path = os.path.join(home.folder("backups", binding.key), f"{label}.db")
    draft = f"{path}.{os.getpid()}.tmp"
    copy = sqlite3.connect(draft)
    try:
        db.backup(copy)
        copy.close()
        os.replace(draft, path)
    finally:
        copy.close()
        if os.path.exists(draft):
            os.unlink(draft)
    return path


def _version(db: sqlite3.Connection) -> int:
    version: int = db.execute("PRAGMA user_version").fetchone()[0]
    if version > len(migrations.MIGRATIONS):
        raise StoreError(
            f"The store has format {version}, from a later mneia; "
            f"this one reads up to {len(migrations.MIGRATIONS)}.",
            "It is unchanged. Upgrade mneia.",
        )
    return version


def _upgrade(db: sqlite3.Connection, binding: Binding, wait: float) -> None:
    from mneia_tui.memory.db import projection

    if old := _version(db):
        back_up(db, binding, f"format-{old}")
    else:
        _enter_wal_mode(db, wait)
    with Transaction(db):
        # Read again under the lock: another process may have upgraded meanwhile.
        steps = migrations.MIGRATIONS[_version(db) :]
        for step in steps:
            for statement in step:
                db.execute(statement)
        if steps:
            projection.rebuild(db)
            db.execute(f"PRAGMA user_version = {len(migrations.MIGRATIONS)}")


def _enter_wal_mode(db: sqlite3.Connection, wait: float) -> None:
    # SQLite does not wait for other processes here, and several may create the store at once.
    deadline = time.monotonic() + wait
    while True:
        try:
            db.execute("PRAGMA journal_mode = WAL")
            return
        except sqlite3.OperationalError as error:
            if not isinstance(explain(error), StoreBusyError) or time.monotonic() > deadline:
                raise
            time.sleep(0.01)
