"""The routes. A worker holds nothing between requests, so any number can serve one database."""

# No `from __future__ import annotations`: FastAPI reads these at run time, from local names.
import logging
import time
from dataclasses import dataclass
from typing import Annotated, Any

from fastapi import Depends, FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from fastapi.security import HTTPAuthorizationCredentials, HTTPBearer
from pydantic import BaseModel, Field
from sqlalchemy.exc import SQLAlchemyError
from starlette.datastructures import Headers
from starlette.exceptions import HTTPException
from starlette.types import ASGIApp, Message, Receive, Scope, Send

import mneia_tui
from mneia_tui.base.files import MIB
from mneia_tui.errors import AuthError, MneiaError, NotFoundError, StoreError, UsageError
from mneia_tui.team import protocol
from mneia_tui.team.protocol import MAX_REQUEST_BYTES
from mneia_tui.team.server import schema
from mneia_tui.team.server.log import Log, Page, Receipt
from mneia_tui.team.server.schema import Database, Grant, TooOftenError


class Gate:
    def __init__(self, app: ASGIApp) -> None:
        self.app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self.app(scope, receive, send)
        started, status, received = time.monotonic(), 500, 0
        declared = Headers(scope=scope).get("content-length", "")

        async def measured() -> Message:
            nonlocal received
            _check(int(declared) if declared.isdecimal() else 0)
            message = await receive()
            received += len(message.get("body", b""))
            _check(received)
            return message

        async def noted(message: Message) -> None:
            nonlocal status
            status = message.get("status", status)
            await send(message)

        try:
            return await self.app(scope, measured, noted)
        finally:
            # The route's pattern, not the address asked for, which could hold anything.
            route = getattr(scope.get("route"), "path", "-")
            token_id = scope.get("state", {}).get("token_id", "-")
            milliseconds = 1000 * (time.monotonic() - started)
            _log.info("%s %s %d %.0fms %s", scope["method"], route, status, milliseconds, token_id)


def _check(size: int) -> None:
    if size > MAX_REQUEST_BYTES:
        raise HTTPException(413, f"A request may hold at most {MAX_REQUEST_BYTES // MIB} MiB")


_log = logging.getLogger("mneia.server")

Name = Annotated[str, Field(min_length=1, max_length=1000)]
Mark = Annotated[str, Field(max_length=100, pattern=r"^[\w.-]*$")]


class ForbiddenError(AuthError):
    """The token is good, but not for this."""


_STATUSES: tuple[tuple[type[MneiaError], int], ...] = (
    (ForbiddenError, 403),
    (AuthError, 401),
    (NotFoundError, 404),
    (protocol.OutOfStepError, 409),
    (protocol.UpgradeError, 426),
    (TooOftenError, 429),
    (StoreError, 503),
    (MneiaError, 400),
)


class Place(BaseModel):
    workspace: Name
    project: Name = Field(description="The `id` in the repository's binding.")
    device: Mark = Field(description="Names one store on one machine.")
    protocol: int = Field(1, description="The version that the client speaks.")


class Pull(Place):
    cursor: Mark = Field("", description="From the last page; empty for the beginning.")
    limit: int = Field(protocol.MAX_ENTRIES, ge=1, le=protocol.MAX_ENTRIES)


class Push(Place):
    previous: Mark = Field(description="The watermark that the device believes the server has.")
    watermark: Mark = Field(description="Where the device will resume once this is stored.")
    entries: list[Any] = Field(max_length=protocol.MAX_ENTRIES)


@dataclass
class Health:
    status: str
    version: str


@dataclass
class Tokens:
    tokens: list[Grant]


def create_app(database: Database, rate_limit: int = protocol.REQUESTS_PER_MINUTE) -> FastAPI:
    # The interactive pages would have a browser load scripts from elsewhere.
    app = FastAPI(title="mneia", version=mneia_tui.__version__, docs_url=None, redoc_url=None)
    app.add_middleware(Gate)
    for failure in (MneiaError, SQLAlchemyError, RequestValidationError, HTTPException):
        app.add_exception_handler(failure, _refuse)
    bearer = HTTPBearer(auto_error=False)

    def caller(
        request: Request, given: Annotated[HTTPAuthorizationCredentials | None, Depends(bearer)]
    ) -> Grant:
        if given is None:
            raise AuthError("This request carries no token.", "Run `mneia login`.")
        grant = schema.admit(database, given.credentials, rate_limit)
        request.state.token_id = grant.id
        return grant

    Caller = Annotated[Grant, Depends(caller)]

    def log_of(grant: Grant, place: Place) -> Log:
        # The same answer whether or not the other workspace exists.
        if place.workspace != grant.workspace:
            raise ForbiddenError(
                f"This token is for the workspace {grant.workspace}, and no other.",
                "Give `mneia login` a token for this repository's workspace.",
            )
        if place.protocol != protocol.VERSION:
            raise protocol.UpgradeError(of_server=place.protocol > protocol.VERSION)
        return Log(database, grant, place.project, place.device)

    @app.get("/health")
    def health() -> Health:
        """Whether this worker can use its database."""
        with database.connection() as db:
            schema.version(db)
        return Health("ok", mneia_tui.__version__)

    @app.get("/v1/whoami")
    async def whoami(grant: Caller) -> Grant:
        """Whose token this is."""
        return grant

    @app.post("/v1/pull")
    def pull(grant: Caller, body: Pull) -> Page:
        """The next page of entries, and the device's watermark."""
        return log_of(grant, body).pull(body.cursor, body.limit)

    @app.post("/v1/push")
    def push(grant: Caller, body: Push) -> Receipt:
        """Add entries as the token's user. Sending one again changes nothing."""
        _require(grant, "member", "admin")
        return log_of(grant, body).push(body.entries, body.previous, body.watermark)

    @app.get("/v1/tokens")
    def list_tokens(grant: Caller) -> Tokens:
        """The workspace's tokens, for an admin."""
        _require(grant, "admin")
        return Tokens(schema.list_tokens(database, grant.workspace))

    @app.delete("/v1/tokens/{token_id}")
    def revoke_token(grant: Caller, token_id: str) -> Grant:
        """Revoke one of the workspace's tokens, as an admin."""
        _require(grant, "admin")
        return schema.revoke_token(database, token_id, grant.workspace)

    return app


def _require(grant: Grant, *roles: protocol.Role) -> None:
    if grant.role not in roles:
        raise ForbiddenError(
            f"A token with the role {grant.role} cannot do this.",
            f"Ask for one with the role {roles[0]}.",
        )


async def _refuse(_request: Request, error: Exception) -> JSONResponse:
    """Every refusal has one shape, and repeats nothing that was sent."""
    see = "See /openapi.json."
    if isinstance(error, MneiaError):
        failure = error
        status = next(status for sort, status in _STATUSES if isinstance(error, sort))
    elif isinstance(error, RequestValidationError):
        first = error.errors()[0]
        where = ".".join(map(str, first["loc"]))
        failure, status = UsageError(f"{where}: {first['msg']}.", see), 422
    elif isinstance(error, HTTPException):
        failure, status = UsageError(f"{error.detail}.", see), error.status_code
    else:
        # Only its type: a database's message can quote the row that it failed on.
        _log.error("The database failed: %s", type(getattr(error, "orig", error)).__name__)
        failure = StoreError("The server cannot use its database.", "Try again later.")
        status = 503
    headers = {"WWW-Authenticate": "Bearer"} if status == 401 else {}
    if isinstance(error, TooOftenError):
        headers["Retry-After"] = str(error.seconds)
    return JSONResponse({"error": failure.to_json()}, status, headers)
