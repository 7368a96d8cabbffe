"""`hook`, for the help and completion. The entry point runs it without loading Typer."""

from __future__ import annotations

from typing import TYPE_CHECKING, Annotated, Literal

import typer

from mneia_cli import options
from mneia_tui import clients

if TYPE_CHECKING:
    ClientName = str
else:
    ClientName = Literal[tuple(client.name for client in clients.every() if client.events)]


def register(app: typer.Typer) -> None:
    app.command(rich_help_panel=options.FOR_CLIENTS)(hook)


def hook(
    event: Annotated[
        Literal[
            "session-start",
            "prompt",
            "tool",
            "after-tool",
            "subagent-start",
            "stop",
            "pre-compact",
            "session-end",
        ],
        typer.Argument(help="What happened in the client."),
    ],
    client: Annotated[ClientName, typer.Option(help="Whose payload is on standard input.")],
) -> None:
    """Answer a client's event: tell what it should know, or start a capture. Always exits 0.

    Example: mneia hook session-start --client claude-code < payload.json
    """
    from mneia_cli.hooks import main

    main([event, "--client", client])
