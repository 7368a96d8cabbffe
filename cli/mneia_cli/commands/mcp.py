"""`mcp`."""

from __future__ import annotations

from typing import Annotated

import typer

from mneia_cli import options


def register(app: typer.Typer) -> None:
    app.command(rich_help_panel=options.FOR_CLIENTS)(mcp)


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
