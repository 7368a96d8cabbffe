"""`brief`."""

from __future__ import annotations

from typing import Annotated

import typer

from mneia_cli import listing, options, output
from mneia_cli.options import AsJson
from mneia_tui.capture import pauses
from mneia_tui.errors import RefusedError, UsageError
from mneia_tui.memory import actor
from mneia_tui.memory.store import Store
from mneia_tui.recall import brief as briefs
from mneia_tui.recall.request import request_in_checkout


def register(app: typer.Typer) -> None:
    app.command(rich_help_panel=options.LOOP)(brief)


def brief(
    task: Annotated[list[str] | None, typer.Argument(help="What is about to be done.")] = None,
    budget: Annotated[int | None, typer.Option(help="In tokens; 2,500 unless set.")] = None,
    replay: Annotated[
        str | None, typer.Option(metavar="PACK", help="Print an earlier brief as it was.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Print what an agent is told, and record that it was.

    Example: mneia brief "add refunds to checkout" --budget 800
    """
    from mneia_tui.jobs import staleness

    if replay is not None and (task or budget is not None):
        raise UsageError("A replayed brief is never made again.", "Give --replay on its own.")
    with Store.open() as store:
        if replay is not None:
            pack = briefs.replay(store.db, replay)
        elif actor.agent_shell() and (pauses.is_switched_off() or pauses.in_force(store.binding)):
            raise RefusedError(pauses.NOTICE, "Go on without it.")
        else:
            staleness.check_in_passing(store)
            request = request_in_checkout(store.binding.root, " ".join(task or ()), budget)
            asker = actor.at_keyboard(store.binding.root, "command")
            pack = briefs.deliver(
                store.db, store.binding, request, asker, client=actor.agent_shell()
            )
        then = (store.lookup(item_id, as_of=pack.seq or None) for item_id in pack.data["items"])
        items = listing.to_json(filter(None, then)) if as_json else {}
    figures = {name: pack.data[name] for name in ("tokens", "budget", "omitted")}
    text = briefs.text_of(pack)
    if not as_json and figures["omitted"] and not pack.data["items"] and budget is not None:
        output.warn(f"No item fits in {budget:,} tokens, or none bears on the task.")
    if not (as_json or pack.seq):
        output.warn("This brief is not in the journal: the store is busy, or cannot be written.")
    output.emit(as_json, {"pack": pack.id, "text": text} | items | figures, text)
