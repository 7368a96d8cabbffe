"""Putting the tools on the wire, and ending when the client does."""

from __future__ import annotations

import os
import threading
import time
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from typing import Any

import anyio
from mcp.server.context import CallNext, HandlerResult, ServerRequestContext
from mcp.server.mcpserver import MCPServer
from mcp.types import Tool, ToolAnnotations

import mneia_tui
from mneia_cli.mcp_server import review, tools

# One client shows its model only the first 250 characters.
INSTRUCTIONS = (
    "Project memory. When the person corrects you or a lasting choice is settled, record it with "
    "mneia_assert, quoting them. Look things up with mneia_search. Only if you have had no "
    "<mneia-brief>, call mneia_rehydrate with the task. What you record stays unreviewed until a "
    "person confirms it."
)
# A brief's delivery is logged, but no memory changes.
_READERS: tuple[Callable[..., str], ...] = (tools.mneia_rehydrate, tools.mneia_search)
# These only ever add to the journal.
_WRITERS: tuple[Callable[..., object], ...] = (
    tools.mneia_assert,
    tools.mneia_checkpoint,
    review.mneia_review,
    review.mneia_command,
    tools.mneia_handoff_create,
    tools.mneia_handoff_receive,
)
_MUST_FINISH = ("mneia_assert", "mneia_checkpoint", "mneia_handoff_create")
_PARENT_POLL_SECONDS = 1


class _Server(MCPServer[str | None]):
    async def list_tools(self) -> list[Tool]:
        """Without the titles and empty defaults that Pydantic adds, which only cost tokens."""
        # A hook can call a tool that is not listed, and the model has no use for this one.
        listed = [tool for tool in await super().list_tools() if tool.name != "mneia_command"]
        for tool in listed:
            tool.input_schema.pop("title", None)
            for field in tool.input_schema["properties"].values():
                field.pop("title", None)
                field.pop("default", None)
        return listed


def build(folder: str | None) -> MCPServer[str | None]:
    @asynccontextmanager
    async def default_folder(_: object) -> AsyncIterator[str | None]:
        yield folder

    server = _Server(
        "mneia",
        instructions=INSTRUCTIONS,
        version=mneia_tui.__version__,
        log_level="WARNING",
        lifespan=default_folder,
        middleware=[_finish_writes],
    )
    for tool in (*_READERS, *_WRITERS):
        hints = ToolAnnotations(
            read_only_hint=tool in _READERS, destructive_hint=False, open_world_hint=False
        )
        # Claude Code shows its model only the names of other tools, until it searches.
        meta = {"anthropic/alwaysLoad": True} if tool is tools.mneia_assert else None
        # With structured output, Claude Code shows its model JSON in place of the text.
        server.add_tool(tool, annotations=hints, structured_output=False, meta=meta)
    return server


def serve(folder: str | None = None) -> int:
    threading.Thread(target=_end_with_parent, args=(os.getppid(),), daemon=True).start()
    try:
        build(folder).run()
    except* (BrokenPipeError, anyio.BrokenResourceError):
        pass  # The client left without reading its answer.
    return 0


async def _finish_writes(ctx: ServerRequestContext[Any], call_next: CallNext) -> HandlerResult:
    """The SDK cancels what is in flight when its input closes. A write that was sent is kept."""
    with anyio.CancelScope(shield=(ctx.params or {}).get("name") in _MUST_FINISH):
        return await call_next(ctx)
    raise AssertionError("nothing cancels this scope")


def _end_with_parent(parent: int) -> None:
    """A killed client's other children may hold its end of the pipe open."""
    while os.getppid() == parent:
        time.sleep(_PARENT_POLL_SECONDS)
    os._exit(0)
