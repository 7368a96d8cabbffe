"""Who may come in. Only a token's hash is kept, so a copy of the database opens nothing."""

from __future__ import annotations

import hashlib
import secrets
import time
from dataclasses import dataclass

import sqlalchemy as sql

from mneia_tui.base import clock
from mneia_tui.errors import AuthError, MneiaError, NotFoundError, UsageError
from mneia_tui.team.protocol import MAX_NAME, Role, same_name
from mneia_tui.team.server.schema import Database, tokens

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


def listed(database: Database, workspace: str | None = None) -> list[Grant]:
    query = sql.select(*_COLUMNS).where(_within(workspace)).order_by(tokens.c.created_at)
    with database.connection() as db:
        return [Grant(*row) for row in db.execute(query)]


def has_member(database: Database, workspace: str, name: str) -> bool:
    return any(same_name(g.user, name) and not g.revoked_at for g in listed(database, workspace))


def revoke(database: Database, prefix: str, workspace: str | None = None) -> Grant:
    found = [
        grant for grant in listed(database, workspace) if prefix and grant.id.startswith(prefix)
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
