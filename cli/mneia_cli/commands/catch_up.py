"""`catch-up`: the work that is done in the background."""

from __future__ import annotations

from typing import Annotated

import typer

from mneia_cli import options, output
from mneia_cli.options import AsJson
from mneia_tui.memory.db import item_counts
from mneia_tui.memory.store import Store
from mneia_tui.review import phrases


def register(app: typer.Typer) -> None:
    app.command("catch-up", rich_help_panel=options.LOOP)(catch_up)


def catch_up(
    idle: Annotated[
        int,
        typer.Option(min=0, metavar="MINUTES", help="Read only sessions silent for this long."),
    ] = 0,
    as_json: AsJson = False,
) -> None:
    """Read the turns that the hooks left unread, then do the project's chores.

    The app and the hooks run this in the background.

    Example: mneia catch-up
    """
    from mneia_tui.jobs import chores

    with Store.open() as store:
        results = chores.run(store, idle)
        waiting = item_counts.waiting(store.db)
    errors = [result["error"] for result in results if result["error"]]
    lines = [result["did"] for result in results if result["did"]]
    lines.append(phrases.to_review(waiting))
    output.emit(as_json, {"chores": results, "pending": waiting}, "\n".join(lines))
    for error in () if as_json else errors:
        output.warn(f"mneia: {error['message']}\n{error['fix']}")
    raise typer.Exit(1 if errors else 0)
