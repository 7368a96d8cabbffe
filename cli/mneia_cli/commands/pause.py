"""`pause` and `resume`."""

from __future__ import annotations

from typing import Annotated

import typer

from mneia_cli import options, output
from mneia_cli.options import AsJson
from mneia_tui.capture import pauses
from mneia_tui.memory.actor import refuse_in_agent_shell
from mneia_tui.memory.store import Store

Session = Annotated[str | None, typer.Option(metavar="ID", help="Only this session.")]


def register(app: typer.Typer) -> None:
    app.command(rich_help_panel=options.LOOP)(pause)
    app.command(rich_help_panel=options.LOOP)(resume)


def pause(session: Session = None, as_json: AsJson = False) -> None:
    """Capture nothing and tell nothing in this project. What is said meanwhile is never read.

    Example: mneia pause
    """
    from mneia_tui.capture import sessions

    refuse_in_agent_shell("pause or resume mneia")
    with Store.open() as store:
        known = sessions.transcripts(store)
        session = sessions.whole_id(session, known) if session else None
        pauses.begin(store.binding, session, [p for its, p in known if session in (None, its)])
    where = f"session {session}" if session else store.binding.name
    said = f"Paused in {where}: nothing is captured or told until `mneia resume`."
    output.emit(as_json, {"paused": True, "session": session}, said)


def resume(session: Session = None, as_json: AsJson = False) -> None:
    """End this project's pauses, or one session's.

    Example: mneia resume
    """
    from mneia_tui.capture import sessions

    refuse_in_agent_shell("pause or resume mneia")
    with Store.open() as store:
        known = sessions.transcripts(store)
        session = sessions.whole_id(session, known) if session else None
        ended = pauses.end(store.binding, session, known)
        is_paused = bool(pauses.in_force(store.binding, session))
    said = (
        "Resumed. What was said during the pause stays unread." if ended else "Nothing was paused."
    )
    output.emit(
        as_json, {"paused": is_paused, "session": session}, pauses.NOTICE if is_paused else said
    )
