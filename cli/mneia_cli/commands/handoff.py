"""`handoff` and `pickup`."""

from __future__ import annotations

from typing import Annotated

import typer

from mneia_cli import options, output
from mneia_cli.options import AsJson
from mneia_tui.jobs.background import sync_soon
from mneia_tui.memory import actor
from mneia_tui.memory.journal import SHORT_ID
from mneia_tui.memory.store import Store


def register(app: typer.Typer) -> None:
    app.command(rich_help_panel=options.EXCHANGE)(handoff)
    app.command(rich_help_panel=options.EXCHANGE)(pickup)


def handoff(
    next_action: Annotated[list[str], typer.Argument(help="What should be done next.")],
    to: Annotated[
        str | None, typer.Option(metavar="NAME", help="The person or client that it is for.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Freeze the next action, with the memory that goes with it, for another session.

    Example: mneia handoff "Finish the refund endpoint" --to codex
    """
    from mneia_tui.capture.submission import without_private
    from mneia_tui.jobs import in_passing
    from mneia_tui.recall.handoff import create

    with Store.open() as store:
        in_passing.check_staleness(store)
        sender = actor.at_keyboard(store.binding.root, "command")
        said = without_private(store, " ".join(next_action), actor.agent_shell())
        made = create(store, sender, said, to=to, client=actor.agent_shell())
        sync_soon(store)
    output.emit(as_json, made.to_json(), made.text)
    if not as_json:
        output.warn(f"Take it up with `mneia pickup {made.id[:SHORT_ID]}`.")


def pickup(
    handoff_id: Annotated[
        str | None, typer.Argument(metavar="[ID]", help="By default, the newest one waiting.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Take up a handoff, with what has changed since it was made.

    Example: mneia pickup
    """
    from mneia_tui.jobs import in_passing
    from mneia_tui.recall.handoff import pick_up

    with Store.open() as store:
        in_passing.check_staleness(store)
        receiver = actor.at_keyboard(store.binding.root, "command")
        taken = pick_up(store, receiver, handoff_id, client=actor.agent_shell())
    output.emit(as_json, taken.to_json(), taken.text)
