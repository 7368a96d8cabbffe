"""`hook`, `statusline` and `mcp`, for the help. The entry point runs them without Typer."""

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
    app.command(rich_help_panel=options.FOR_CLIENTS)(statusline)
    app.command(rich_help_panel=options.FOR_CLIENTS)(mcp)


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


def statusline(
    after: Annotated[
        str | None, typer.Option(metavar="COMMAND", help="Print this command's line first.")
    ] = None,
    inherit: Annotated[
        bool, typer.Option("--inherit", help="Print your own Claude Code status line first.")
    ] = False,
) -> None:
    """Print how many cards wait, for a status line or a shell prompt. Empty when none do.

    Example: mneia statusline
    """
    from mneia_cli.statusline import run

    run(after, inherit=inherit)


def mcp(
    project: Annotated[
        str | None,
        typer.Option(metavar="DIR", help="The repository; by default, the working directory."),
    ] = None,
) -> None:
    """Serve the memory to a client, over MCP on standard input and output.

    Example: mneia mcp --project ~/code/shop
    """
    from mneia_cli.mcp_server.server import serve

    raise typer.Exit(serve(project))
