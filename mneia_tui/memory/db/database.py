"""Opening a project's SQLite file, upgrading it, and writing to it in transactions."""

from __future__ import annotations

import os
import time

from mneia_tui.base import files, home
from mneia_tui.errors import StoreBusyError, StoreError
from mneia_tui.memory.binding import store_path
from mneia_tui.memory.db import checkout, migrations

TYPE_CHECKING = False
if TYPE_CHECKING:
    import sqlite3
    from collections.abc import Callable
    from types import TracebackType

    from mneia_tui.memory.binding import Binding
else:
    # `sqlite3` is this module plus adapters for dates. mneia uses none, and importing `datetime`
    # for them would add a tenth to the hook that runs before every tool call.
    import _sqlite3 as sqlite3

WAIT_SECONDS = 30.0
# How long a hook waits for another process's lock on the store.
HOOK_WAIT_SECONDS = 0.1
# An upgrade replays the whole journal. Who cannot wait this long for a lock leaves it to others.
_UPGRADE_SECONDS = 1.0
_HELD = (sqlite3.SQLITE_BUSY, sqlite3.SQLITE_LOCKED)
_NO_ROOM = (sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR)
_NO_RIGHT = (sqlite3.SQLITE_READONLY, sqlite3.SQLITE_CANTOPEN, sqlite3.SQLITE_PERM)


def connect(binding: Binding, wait: float = WAIT_SECONDS) -> sqlite3.Connection:
    """Open the store, creating or upgrading it. `wait` bounds each wait for another writer.

    A store that cannot be written, or not upgraded in so short a time, is opened for reading.
    """
    try:
        home.folder("stores")
        return _open(store_path(binding), wait, lambda db: _prepare(db, binding, wait))
    except StoreError as error:
        cause = error.__cause__
        if not (isinstance(cause, OSError) or _code(cause) in _NO_ROOM + _NO_RIGHT):
            raise
        try:
            return _open_unwritable(binding, wait)
        except (StoreError, OSError):
            raise error from cause


def _open(
    target: str, wait: float, prepare: Callable[[sqlite3.Connection], None]
) -> sqlite3.Connection:
    is_uri = target.startswith("file:")
    try:
        db = sqlite3.connect(target, timeout=wait, isolation_level=None, uri=is_uri)
    except sqlite3.Error as error:
        raise explain(error) from error
    try:
        db.row_factory = sqlite3.Row
        prepare(db)
    except BaseException as error:
        db.close()
        if isinstance(error, sqlite3.Error):
            raise explain(error) from error
        raise
    return db


def _prepare(db: sqlite3.Connection, binding: Binding, wait: float) -> None:
    if (version := _version(db)) != len(migrations.MIGRATIONS):
        if version and wait < _UPGRADE_SECONDS:
            _read_as_current(db, binding)
            return
        _upgrade(db, binding, wait)
    checkout.attach(db, binding)


def _open_unwritable(binding: Binding, wait: float) -> sqlite3.Connection:
    """SQLite reads through an index file beside the store, which it cannot make here."""
    from pathlib import Path

    def prepare(db: sqlite3.Connection) -> None:
        db.execute("PRAGMA locking_mode = EXCLUSIVE")  # This keeps that index in memory.
        _read_as_current(db, binding)

    path = store_path(binding)
    try:
        size = os.stat(path).st_size
    except FileNotFoundError:
        size = 0
    if not size:
        return _open(":memory:", wait, prepare)
    target = Path(path).as_uri()
    if not files.size_of(f"{path}-wal"):
        target += "?immutable=1"
    elif not os.access(path, os.W_OK):
        target += "?mode=ro&vfs=unix-none"  # A read-only file cannot be locked that way.
    return _open(target, wait, prepare)


def _read_as_current(db: sqlite3.Connection, binding: Binding) -> None:
    """Forbid writes, and let what an earlier format lacks read as empty or as its default.

    Temporary tables and views hide those of the same name, and cost the same for any store.
    A view has no index, so a hook's query must not say INDEXED BY.
    """
    db.execute("PRAGMA temp_store = MEMORY")
    is_new = _version(db) == 0
    model = db if is_new else sqlite3.connect(":memory:")
    for step in migrations.MIGRATIONS:
        for statement in step:
            model.execute(statement)
    if not is_new:
        tables = model.execute("SELECT name, sql FROM sqlite_master WHERE type = 'table'")
        for table, creation in tables.fetchall():
            columns = "SELECT name, dflt_value FROM pragma_table_info(?)"
            present = {name for name, _ in db.execute(columns, (table,))}
            wanted = dict(model.execute(columns, (table,)).fetchall())
            if not present:
                db.execute(creation.replace("TABLE ", "TABLE temp.", 1))
            elif not present.issuperset(wanted):
                parts = ", ".join(
                    name if name in present else f"{default or 'NULL'} AS {name}"
                    for name, default in wanted.items()
                )
                db.execute(f"CREATE TEMP VIEW {table} AS SELECT {parts} FROM main.{table}")
        model.close()
    checkout.attach(db, binding)
    db.execute("PRAGMA query_only = ON")


def is_for_reading(db: sqlite3.Connection) -> bool:
    return bool(db.execute("PRAGMA query_only").fetchone()[0])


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


def _code(error: BaseException | None) -> int:
    return getattr(error, "sqlite_errorcode", 0) & 0xFF


def is_damage(error: sqlite3.Error) -> bool:
    """Any other error is about a sound file that cannot be used just now."""
    return _code(error) not in _HELD + _NO_ROOM + _NO_RIGHT


def explain(error: sqlite3.Error) -> StoreError:
    code = _code(error)
    if code in _HELD:
        return StoreBusyError(
            "Another process is holding the store.", "Nothing was changed. Try again in a moment."
        )
    if code in _NO_ROOM:
        return StoreError(
            f"Cannot write to the store in {home.path()}: {error}.",
            "Nothing was lost. Free some disk space and try again.",
        )
    if code in _NO_RIGHT:
        return StoreError(
            f"Cannot write to the store in {home.path()}: {error}.",
            "Nothing was lost. Make that folder and its files writable, "
            "free some disk space, or set MNEIA_HOME.",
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
            if _code(error) not in _HELD or time.monotonic() > deadline:
                raise
            time.sleep(0.01)
