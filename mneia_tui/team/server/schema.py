"""The server's database, on SQLite or PostgreSQL, and who may come in.

Only a token's hash is kept, so a copy of the database lets nobody in.
"""

from __future__ import annotations

import hashlib
import os
import secrets
import sqlite3
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

import sqlalchemy as sql
from sqlalchemy import BigInteger, Column, Connection, Engine, Integer, Table, Text

from mneia_tui.base import clock, home
from mneia_tui.errors import AuthError, MneiaError, NotFoundError, StoreError, UsageError
from mneia_tui.team.protocol import MAX_NAME, Role, same_name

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


_PREFIX = "mneia_"
_COLUMNS = tuple(
    tokens.c[n] for n in ("id", "workspace", "member", "role", "created_at", "revoked_at")
)
_NOW = sql.bindparam("now", type_=sql.BigInteger())
_ADMIT = (
    tokens.update()
    .where(tokens.c.digest == sql.bindparam("given"), tokens.c.revoked_at.is_(None))
    .values(
        minute=_NOW, requests=sql.case((tokens.c.minute == _NOW, tokens.c.requests + 1), else_=1)
    )
    .returning(tokens.c.requests, *_COLUMNS)
)


@dataclass(frozen=True, slots=True)
class Grant:
    """A token without its secret."""

    id: str
    workspace: str
    user: str
    role: Role
    created_at: str
    revoked_at: str | None = None


class TooOftenError(MneiaError):
    kind = "rate"

    def __init__(self, limit: int, seconds: int) -> None:
        super().__init__(
            f"This token has made its {limit:,} requests for this minute.",
            f"Try again in {seconds} seconds.",
        )
        self.seconds = seconds


def issue(database: Database, workspace: str, user: str, role: Role) -> tuple[str, Grant]:
    """A new token, which cannot be shown again."""
    for flag, name in (("--workspace", workspace), ("--user", user)):
        if not (name.strip() and name.isprintable() and len(name) <= MAX_NAME):
            raise UsageError(
                f"{flag} needs a name.", f"Give one line of 1 to {MAX_NAME} characters."
            )
    token = _PREFIX + secrets.token_urlsafe(32)
    grant = Grant(secrets.token_hex(6), workspace, user.strip(), role, clock.now())
    row = {"id": grant.id, "workspace": workspace, "member": grant.user, "role": role}
    with database.transaction() as db:
        db.execute(
            tokens.insert(), row | {"digest": _digest(token), "created_at": grant.created_at}
        )
    return token, grant


def admit(database: Database, token: str, limit: int) -> Grant:
    """Check a token and count its request. The count is in the database, for every worker."""
    minute, second = divmod(int(time.time()), 60)
    with database.connection() as db:
        row = db.execute(_ADMIT, {"given": _digest(token), "now": minute}).one_or_none()
    if row is None:
        raise AuthError(
            "The server does not know this token, or it was revoked.",
            "Ask for a new one, and give it to `mneia login`.",
        )
    if row.requests > limit:
        raise TooOftenError(limit, 60 - second)
    return Grant(*row[1:])


def list_tokens(database: Database, workspace: str | None = None) -> list[Grant]:
    query = sql.select(*_COLUMNS).where(_within(workspace)).order_by(tokens.c.created_at)
    with database.connection() as db:
        return [Grant(*row) for row in db.execute(query)]


def has_member(database: Database, workspace: str, name: str) -> bool:
    return any(
        same_name(g.user, name) and not g.revoked_at for g in list_tokens(database, workspace)
    )


def revoke_token(database: Database, prefix: str, workspace: str | None = None) -> Grant:
    found = [
        grant
        for grant in list_tokens(database, workspace)
        if prefix and grant.id.startswith(prefix)
    ]
    # What was typed is not repeated: it may be the token itself.
    if not found:
        raise NotFoundError("No token has that id.", "`mneia server tokens` shows the ids.")
    if len(found) > 1:
        raise UsageError("Several tokens' ids start that way.", "Type more of the id.")
    revoking = tokens.update().where(tokens.c.id == found[0].id).returning(*_COLUMNS)
    with database.transaction() as db:
        return Grant(
            *db.execute(revoking.values(revoked_at=found[0].revoked_at or clock.now())).one()
        )


def _within(workspace: str | None) -> sql.ColumnElement[bool]:
    return sql.true() if workspace is None else tokens.c.workspace == workspace


def _digest(token: str) -> str:
    # A token is 256 random bits, so a slow hash would add nothing.
    return hashlib.sha256(token.encode(errors="replace")).hexdigest()
