"""`catch-up`: the work that is done in the background."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Annotated, Any

import typer

from mneia_cli import options, output
from mneia_cli.options import AsJson
from mneia_tui.errors import MneiaError
from mneia_tui.memory.db import item_counts
from mneia_tui.memory.store import Store
from mneia_tui.text.plaintext import plural

# A chore says what it did in a sentence, or "" if there was nothing to do. It raises a MneiaError
# to fail, which stops no other chore. It imports what it needs when it runs.
Chore = Callable[[Store], str]


def _check_staleness(store: Store) -> str:
    from mneia_tui.recall import staleness

    raised = staleness.check(store).raised
    return f"{plural(len(raised), 'item')} may be stale." if raised else ""


def _embed(store: Store) -> str:
    from mneia_tui.memory import semantic

    count = semantic.catch_up(store)
    return f"Indexed {plural(count, 'item')} by meaning." if count else ""


def _back_up(store: Store) -> str:
    from mneia_tui.memory.db import backups

    return backups.keep_daily(store)


def _sync(store: Store) -> str:
    from mneia_tui.team.membership import has_joined

    if not has_joined(store):
        return ""
    from mneia_tui.team.sync import sync_unasked

    synced = sync_unasked(store)
    return synced.summary() if synced and (synced.sent or synced.received) else ""


# In the order in which they run, after the sessions have been read.
CHORES: dict[str, Chore] = {
    "staleness": _check_staleness,
    "sync": _sync,
    "backup": _back_up,
    "semantic": _embed,
}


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
    from mneia_cli.hooks import background
    from mneia_tui.capture import unread

    with Store.open() as store:
        with suppress(MneiaError, OSError):
            background.note_chores(store.binding)
        chores: dict[str, Chore] = {"sessions": partial(unread.read, idle_minutes=idle), **CHORES}
        results = [_attempt(name, chore, store) for name, chore in chores.items()]
        waiting = item_counts.waiting(store.db)
    errors = [result["error"] for result in results if result["error"]]
    lines = [result["did"] for result in results if result["did"]]
    lines.append(
        f"{plural(waiting, 'item')} to review: run `mneia`." if waiting else "Nothing to review."
    )
    output.emit(as_json, {"chores": results, "pending": waiting}, "\n".join(lines))
    for error in () if as_json else errors:
        output.warn(f"mneia: {error['message']}\n{error['fix']}")
    raise typer.Exit(1 if errors else 0)


def _attempt(name: str, chore: Chore, store: Store) -> dict[str, Any]:
    from mneia_tui.capture.failures import explained

    try:
        return {"name": name, "did": chore(store), "error": None}
    except Exception as error:
        return {"name": name, "did": "", "error": explained(error).to_json()}
