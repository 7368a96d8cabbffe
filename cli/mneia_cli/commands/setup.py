"""`init` and `demo`."""

from __future__ import annotations

from typing import Annotated

import typer

from mneia_cli import options, output
from mneia_cli.options import AsJson


def register(app: typer.Typer) -> None:
    app.command(rich_help_panel=options.SET_UP)(demo)
    app.command(rich_help_panel=options.SET_UP)(init)


def init(
    workspace: Annotated[str | None, typer.Option(help="By default, the remote's owner.")] = None,
    project: Annotated[str | None, typer.Option(help="By default, the folder's name.")] = None,
    endpoint: Annotated[str | None, typer.Option(help="The team's server, if any.")] = None,
    as_json: AsJson = False,
) -> None:
    """Bind this repository to a memory, in a file that is meant to be committed.

    Example: mneia init --workspace acme --project shop
    """
    from mneia_tui.memory.bind import bind

    binding = bind(".", workspace, project, endpoint)
    output.emit(
        as_json,
        binding.to_json(),
        f"Bound {binding.root} to {binding.name}. Commit .mneia/config.json and .gitignore.\n"
        "Next: `mneia install` connects your agents; `mneia checkpoint` reads the last session.",
    )


def demo(as_json: AsJson = False) -> None:
    """Try the whole loop on a sample session, in a throwaway home.

    Example: mneia demo
    """
    from mneia_cli.demo import run_demo

    raise typer.Exit(run_demo(as_json))
