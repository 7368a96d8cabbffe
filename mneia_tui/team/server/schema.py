"""The server's database, on SQLite or PostgreSQL: opening it, and upgrading it step by step."""

from __future__ import annotations

import os
import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager

import sqlalchemy as sql
from sqlalchemy import BigInteger, Column, Connection, Engine, Integer, Table, Text

from mneia_tui.base import home
from mneia_tui.errors import StoreError, UsageError

_WAIT_SECONDS = 30
# Any number will do, as long as every server that upgrades this database takes the same lock.
_UPGRADE_LOCK = 0x6D6E656961

_tables = sql.MetaData()
versions = Table("schema_versions", _tables, Column("version", Integer, primary_key=True))
tokens = Table(
    "tokens",
    _tables,
    *(Column(name, Text) for name in ("id", "digest", "workspace", "member", "role")),
    *(Column(name, Text) for name in ("created_at", "revoked_at")),
    *(Column(name, BigInteger) for name in ("minute", "requests")),
)
entries = Table(
    "entries",
    _tables,
    *(Column(name, Text) for name in ("project", "id", "push", "item", "author", "recipient")),
    *(Column(name, Text) for name in ("envelope", "words")),
    *(Column(name, BigInteger) for name in ("seq", "size")),
)

# Forward only. A released step is never changed: add another.
MIGRATIONS: tuple[tuple[str, ...], ...] = (
    (
        """CREATE TABLE tokens (
            id TEXT PRIMARY KEY,
            digest TEXT NOT NULL UNIQUE,
            workspace TEXT NOT NULL,
            member TEXT NOT NULL,
            role TEXT NOT NULL,
            created_at TEXT NOT NULL,
            revoked_at TEXT,
            minute BIGINT NOT NULL DEFAULT 0,
            requests BIGINT NOT NULL DEFAULT 0
        )""",
        """CREATE TABLE projects (
            key TEXT PRIMARY KEY, workspace TEXT NOT NULL, head BIGINT NOT NULL
        )""",
        """CREATE TABLE entries (
            project TEXT NOT NULL REFERENCES projects,
            seq BIGINT NOT NULL,
            id TEXT NOT NULL,
            push TEXT NOT NULL,
            item TEXT,
            author TEXT NOT NULL,
            recipient TEXT,
            envelope TEXT NOT NULL,
            words TEXT,
            size BIGINT NOT NULL,
            PRIMARY KEY (project, seq)
        )""",
        # The selective column leads, so that a new table with no statistics is still searched well.
        "CREATE UNIQUE INDEX entries_by_id ON entries (id, project)",
        "CREATE INDEX entries_by_item ON entries (item, project)",
        """CREATE TABLE devices (
            project TEXT NOT NULL REFERENCES projects,
            member TEXT NOT NULL,
            id TEXT NOT NULL,
            watermark TEXT NOT NULL,
            PRIMARY KEY (project, member, id)
        )""",
    ),
)


class Database:
    def __init__(self, address: str | None = None) -> None:
        """`address` is a URL; without one, SQLite in mneia's home. Nothing connects yet."""
        url = _url(address)
        self.is_sqlite = url.get_backend_name() == "sqlite"
        self.label = (url.database or "") if self.is_sqlite else str(url.set(query={}))
        self.engine: Engine = sql.create_engine(
            url,
            hide_parameters=True,
            # Most requests need no transaction, and save its two round trips.
            isolation_level="AUTOCOMMIT",
            pool_pre_ping=not self.is_sqlite,
            pool_size=10,
            max_overflow=0,
            connect_args={"timeout": _WAIT_SECONDS} if self.is_sqlite else {"connect_timeout": 10},
        )
        if self.is_sqlite:
            sql.event.listen(self.engine, "connect", _prepare_sqlite)

    def connection(self) -> Connection:
        """Each statement stands alone."""
        return self.engine.connect()

    @contextmanager
    def transaction(self) -> Iterator[Connection]:
        with self.engine.begin() as db:
            db.exec_driver_sql("BEGIN IMMEDIATE" if self.is_sqlite else "BEGIN")
            yield db

    @contextmanager
    def explained(self) -> Iterator[None]:
        """For commands: turn the database's failures into a message and a fix."""
        try:
            yield
        except sql.exc.DBAPIError as error:
            cause = str(error.orig).strip().partition("\n")[0]
            raise StoreError(
                f"Cannot use the database {self.label}: {cause}.",
                "Check that it exists and is running, and the address given to --database.",
            ) from error

    def upgrade(self) -> None:
        with self.explained(), self.transaction() as db:
            if not self.is_sqlite:
                db.execute(sql.select(sql.func.pg_advisory_xact_lock(_UPGRADE_LOCK)))
            versions.create(db, checkfirst=True)
            done = version(db)
            for number, step in enumerate(MIGRATIONS[done:], done + 1):
                for statement in step:
                    db.exec_driver_sql(statement)
                db.execute(versions.insert().values(version=number))

    def scrub(self) -> None:
        """After an erasure: SQLite's log still holds the old pages. PostgreSQL vacuums itself."""
        if self.is_sqlite:
            with self.connection() as db:
                db.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)")

    def close(self) -> None:
        self.engine.dispose()


def version(db: Connection) -> int:
    found: int = db.scalar(sql.select(sql.func.max(versions.c.version))) or 0
    if found > len(MIGRATIONS):
        raise StoreError(
            f"The database has format {found}, from a later mneia; "
            f"this one reads up to {len(MIGRATIONS)}.",
            "It is unchanged. Upgrade mneia on this machine.",
        )
    return found


def _url(address: str | None) -> sql.URL:
    if not address:
        return sql.URL.create("sqlite", database=os.path.join(home.folder(), "server.db"))
    try:
        url = sql.make_url(address)
    except (sql.exc.ArgumentError, ValueError):
        url = sql.URL.create("unknown")
    if url.get_backend_name() in ("postgres", "postgresql"):
        return url.set(drivername="postgresql+psycopg")
    if url.drivername == "sqlite" and url.database not in (None, "", ":memory:"):
        return url
    # The address is not repeated, since it may hold a password.
    raise UsageError(
        "--database is not the address of a PostgreSQL database or a SQLite file.",
        "Give postgresql://USER:PASSWORD@HOST/NAME or sqlite:///PATH, or leave it out.",
    )


def _prepare_sqlite(db: sqlite3.Connection, _record: object) -> None:
    db.execute("PRAGMA journal_mode = WAL")
    db.execute("PRAGMA secure_delete = ON")
