"""`hook`, for the help and completion. The entry point runs it without loading Typer."""

from __future__ import annotations

from typing import Annotated, Literal

import typer

from mneia_cli import options


def register(app: typer.Typer) -> None:
    app.command(rich_help_panel=options.FOR_CLIENTS)(hook)


def hook(
    event: Annotated[
        Literal["session-start", "prompt", "stop", "pre-compact", "session-end"],
        typer.Argument(help="What happened in the client."),
    ],
    client: Annotated[
        Literal["claude-code", "cursor", "codex", "gemini"],
        typer.Option(help="Whose payload is on standard input."),
    ],
) -> None:
    """Answer a client's event: deliver the brief, or start a capture. Always exits 0.

    Example: mneia hook session-start --client claude-code < payload.json
    """
    from mneia_cli.hooks.main import main

    main([event, "--client", client])
