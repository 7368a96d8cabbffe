"""`brief`, `handoff` and `pickup`."""

from __future__ import annotations

import os
from typing import Annotated

import typer

from mneia_cli import listing, options, output
from mneia_cli.options import AsJson
from mneia_tui.capture import pauses
from mneia_tui.errors import RefusedError, UsageError
from mneia_tui.hooks.background import sync_soon
from mneia_tui.memory import actor
from mneia_tui.memory.journal import SHORT_ID
from mneia_tui.memory.store import Store
from mneia_tui.recall import brief as briefs
from mneia_tui.recall.calls import Call, Step
from mneia_tui.recall.request import request_in_checkout


def register(app: typer.Typer) -> None:
    app.command(rich_help_panel=options.LOOP)(brief)
    app.command(rich_help_panel=options.EXCHANGE)(handoff)
    app.command(rich_help_panel=options.EXCHANGE)(pickup)


def brief(
    task: Annotated[list[str] | None, typer.Argument(help="What is about to be done.")] = None,
    budget: Annotated[int | None, typer.Option(help="In tokens; 2,500 unless set.")] = None,
    replay: Annotated[
        str | None, typer.Option(metavar="ID", help="Print an earlier brief as it was.")
    ] = None,
    path: Annotated[
        list[str] | None, typer.Option(metavar="FILE", help="Preview what this file brings.")
    ] = None,
    command: Annotated[
        str | None, typer.Option(metavar="LINE", help="Preview what this shell line brings.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Print what an agent is told. Your own look at it changes no count.

    Example: mneia brief "add refunds to checkout" --budget 800
    """
    from mneia_tui.hooks import in_passing

    if replay is not None and (task or budget is not None):
        raise UsageError("A replayed brief is never made again.", "Give --replay on its own.")
    is_preview = bool(path) or command is not None
    if is_preview and (task or replay is not None):
        raise UsageError("A preview is of a file or a command.", "Leave out the task and --replay.")
    with Store.open() as store:
        if replay is not None:
            pack = briefs.replay(store.db, replay)
        elif actor.agent_shell() and (pauses.is_switched_off() or pauses.in_force(store.binding)):
            raise RefusedError(pauses.NOTICE, "Go on without it.")
        elif is_preview:
            _preview(store, path or [], command or "", budget, as_json)
            return
        else:
            in_passing.check_staleness(store)
            if said := " ".join(task or ()):
                from mneia_tui.capture.submission import without_private

                said = without_private(store, said, actor.agent_shell())
            request = request_in_checkout(store.binding.root, said, budget)
            request.client = actor.agent_shell()
            asker = actor.at_keyboard(store.binding.root, "command")
            pack = briefs.deliver(store.db, store.binding, request, asker, client=request.client)
        then = (store.lookup(item_id, as_of=pack.seq or None) for item_id in pack.data["items"])
        items = listing.to_json(filter(None, then)) if as_json else {}
    figures = {name: pack.data[name] for name in ("tokens", "budget", "omitted")}
    text = briefs.text_of(pack)
    if not as_json and figures["omitted"] and not pack.data["items"] and budget is not None:
        output.warn(f"No item fits in {budget:,} tokens, or none bears on the task.")
    if not (as_json or pack.seq):
        output.warn("This brief is not in the journal: the store is busy, or cannot be written.")
    output.emit(as_json, {"pack": pack.id, "text": text} | items | figures, text)


def _preview(
    store: Store, paths: list[str], command: str, budget: int | None, as_json: bool
) -> None:
    """Nothing is recorded, since no agent was told."""
    root = store.binding.root
    files = [os.path.join(root, options.path_from_root(root, path)) for path in paths]
    call = Call(store.binding, Step(os.getcwd(), writes=files, command=command))
    made = briefs.preview(store.db, store.binding, call, budget)
    figures = {"tokens": made.tokens, "budget": made.request.budget, "omitted": made.omitted}
    held_by = [item_id for item_id in call.guards(store.db) if item_id in made.ids]
    data = {"pack": None, "text": made.text, "held_by": held_by}
    if held_by and not as_json:
        output.warn("A guard catches such a call.")
    items = listing.to_json(store.items(made.ids))
    output.emit(as_json, data | items | figures, made.text or "Nothing is told for that.")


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
    from mneia_tui.hooks import in_passing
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
    from mneia_tui.hooks import in_passing
    from mneia_tui.recall.handoff import pick_up

    with Store.open() as store:
        in_passing.check_staleness(store)
        receiver = actor.at_keyboard(store.binding.root, "command")
        taken = pick_up(store, receiver, handoff_id, client=actor.agent_shell())
    output.emit(as_json, taken.to_json(), taken.text)
