"""What every request passes through: the limit on its size, and its line in the log."""

from __future__ import annotations

import logging
import time

from starlette.datastructures import Headers
from starlette.exceptions import HTTPException
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from mneia_tui.base.files import MIB
from mneia_tui.team.protocol import MAX_REQUEST_BYTES

_log = logging.getLogger("mneia.server")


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
