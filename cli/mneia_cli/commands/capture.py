"""`checkpoint`, `review`, `pause`, `resume` and `catch-up`."""

from __future__ import annotations

import os
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from mneia_cli import launch, listing, options, output
from mneia_cli.options import AsJson
from mneia_tui import clients
from mneia_tui.base import files
from mneia_tui.base.settings import extractor_name
from mneia_tui.capture import pauses
from mneia_tui.errors import UsageError
from mneia_tui.memory import actor
from mneia_tui.memory.actor import refuse_in_agent_shell
from mneia_tui.memory.db import shelves
from mneia_tui.memory.store import Store
from mneia_tui.review import phrases
from mneia_tui.review.page import Paragraph, paragraph
from mneia_tui.text.plaintext import plural

if TYPE_CHECKING:
    from mneia_tui.capture.inputs import Inputs
    from mneia_tui.capture.outcome import Captured, Trigger

_LISTED = 40
_MODEL_CLIENTS = [client.name for client in clients.every() if client.vendor]


def register(app: typer.Typer) -> None:
    app.command(rich_help_panel=options.LOOP)(checkpoint)
    app.command(rich_help_panel=options.LOOP)(review)
    app.command("look-back", rich_help_panel=options.LOOP)(look_back)
    app.command(rich_help_panel=options.LOOP)(pause)
    app.command(rich_help_panel=options.LOOP)(resume)
    app.command("catch-up", rich_help_panel=options.LOOP)(catch_up)


def checkpoint(
    transcript: Annotated[Path | None, typer.Option(help="Read this transcript file.")] = None,
    session: Annotated[str | None, typer.Option(help="Read the session with this id.")] = None,
    all_sessions: Annotated[
        bool, typer.Option("--all-sessions", help="Read every session of this repository.")
    ] = False,
    items: Annotated[
        str | None, typer.Option(metavar="FILE|-", help="Record the items in this JSON file.")
    ] = None,
    extractor: Annotated[
        str | None,
        typer.Option(
            help=f"offline, or a model: own, {', '.join(_MODEL_CLIENTS)}, openai, anthropic."
        ),
    ] = None,
    trigger: Annotated[
        Literal["task_boundary", "day_boundary", "pre_compaction", "manual"],
        typer.Option(help="Why now, for the journal."),
    ] = "manual",
    message: Annotated[str, typer.Option("--message", "-m", help="A note for the journal.")] = "",
    again: Annotated[
        bool, typer.Option("--again", help="Read turns that were read before, too.")
    ] = False,
    as_json: AsJson = False,
) -> None:
    """Capture what a session settled: by default, this repository's newest.

    On a terminal it goes on to the review.

    Example: mneia checkpoint --all-sessions
    """
    from mneia_tui.capture import backfill
    from mneia_tui.capture.checkpoint import checkpoint as read_new_turns
    from mneia_tui.capture.extractors.routes import choose_extractor
    from mneia_tui.capture.outcome import Captured

    if (transcript is not None) + (session is not None) + all_sessions > 1:
        raise UsageError(
            "--transcript, --session and --all-sessions exclude each other.", "Give one."
        )
    if extractor not in (None, "offline", extractor_name()):
        actor.refuse_in_agent_shell("choose a model to send a session to")
    if extractor is not None:
        choose_extractor(extractor)  # A wrong name is refused before any item is stored.
    with Store.open() as store:
        inputs = None if items is None else _read_items(items)
        if session is not None:
            transcript = backfill.named_session(store, session).path
        elif not (transcript or all_sessions or inputs):
            transcript = backfill.newest_session(store).path
        captured = Captured()
        if inputs:
            captured.absorb(_submit(store, inputs, transcript, trigger, message))
        if all_sessions:
            captured.absorb(_read_all(store, extractor, trigger, again))
        elif transcript:
            note = "" if inputs else message
            captured.absorb(
                read_new_turns(
                    store,
                    transcript,
                    extractor=extractor,
                    trigger=trigger,
                    summary=note,
                    again=again,
                )
            )
        for refusal in () if as_json else captured.refused:
            output.warn(f"Left out {refusal}")
        for warning in () if as_json else captured.warnings:
            output.warn(warning)
        waiting = shelves.count_waiting(store.db)
        is_attended = not as_json and output.has_terminal() and not actor.agent_shell()
        goes_on = is_attended and waiting > 0
        if as_json:
            output.emit(True, captured.to_json(store), "")
        else:
            output.show(_report(store, captured, waiting, brief=goes_on))
    if goes_on:
        raise typer.Exit(launch.open_review())


def review(
    plain: Annotated[bool, typer.Option("--plain", help="Ask at a line prompt.")] = False,
    session: Annotated[
        str | None, typer.Option(metavar="ID", help="This session's cards. By default, the last's.")
    ] = None,
    all_projects: Annotated[
        bool, typer.Option("--all", help="The cards of all your projects, from any folder.")
    ] = False,
    as_json: AsJson = False,
) -> None:
    """Go through the cards that wait. Without a terminal, list them.

    Example: mneia review --plain
    """
    from mneia_tui.hooks import in_passing
    from mneia_tui.team import sharing

    if all_projects and session:
        raise UsageError("--all and --session exclude each other.", "Give one.")
    if all_projects:
        _review_all(plain, as_json)
        return
    if output.has_terminal() and not as_json:
        raise typer.Exit(launch.open_review(plain=plain, session=session))
    with Store.open() as store:
        in_passing.check_staleness(store)
        task = launch.task_to_review(store, session) if session else None
        items = store.items(task.queue(store) if task else store.queue())
        news = store.items(sharing.new_from_team(store, is_looking=False))
    page = listing.lines(items, "Nothing to review.")
    if items:
        page.append(paragraph("Run `mneia` at a terminal, or `mneia confirm|reject|edit ID`."))
    if news:
        page += [paragraph(("New from the team", "strong")), *listing.lines(news)]
    data = listing.to_json(items) | {"new_from_team": [item.to_json() for item in news]}
    output.emit(as_json, data, page)


def look_back(as_json: AsJson = False) -> None:
    """Find what keeps happening in this repository's sessions, and merge what says the same.

    On a terminal it goes on to the review. It also runs by itself, when enough is new.

    Example: mneia look-back
    """
    from mneia_tui.capture import backfill

    with Store.open() as store:
        found = backfill.look_back_now(store)
        waiting = shelves.count_waiting(store.db)
        goes_on = not as_json and output.has_terminal() and not actor.agent_shell() and waiting > 0
        for warning in () if as_json else found.warnings:
            output.warn(warning)
        page = [paragraph(found.of_look_back(store))]
        if not goes_on:
            page += [*listing.lines(store.items(found.new)), paragraph(phrases.to_review(waiting))]
        output.emit(as_json, found.to_json(store) | {"sessions": found.sessions}, page)
    if goes_on:
        raise typer.Exit(launch.open_review(of_task=False))


def _review_all(plain: bool, as_json: bool) -> None:
    if output.has_terminal() and not as_json:
        raise typer.Exit(launch.open_all(plain=plain))
    page, listed = [], []
    with launch.all_stores() as stores:
        for store in stores:
            if items := store.items(store.queue()):
                name, root = store.binding.name, store.binding.root
                page += [paragraph((name, "strong"), (f"  {root}", "muted")), *listing.lines(items)]
                listed += [item.to_json() | {"project": name, "root": root} for item in items]
    output.emit(as_json, {"items": listed}, page or [paragraph("Nothing to review.")])


def _read_items(source: str) -> Inputs:
    from mneia_tui.capture.inputs import parse_text

    if source != "-":
        return parse_text(files.read_text(source), source)
    return parse_text(files.read_stream(sys.stdin.buffer, "Standard input"), "Standard input")


def _submit(
    store: Store, inputs: Inputs, transcript: Path | None, trigger: Trigger, message: str
) -> Captured:
    from mneia_tui.capture.submission import submit

    client = actor.agent_shell()
    return submit(
        store,
        inputs,
        actor.Actor(client or "script", "agent"),
        client=client,
        session=(client and os.environ.get(clients.named(client).session_variable)) or None,
        transcript=transcript,
        trigger=trigger,
        summary=message,
    )


def _read_all(store: Store, extractor: str | None, trigger: Trigger, again: bool) -> Captured:
    from mneia_tui.capture import backfill

    found = backfill.unscripted(backfill.all_sessions(store) or [backfill.newest_session(store)])
    with typer.progressbar(
        found, label="Reading sessions", show_pos=True, file=sys.stderr, hidden=not os.isatty(2)
    ) as bar:
        return backfill.read_all(
            store, found, lambda: bar.update(1), extractor=extractor, trigger=trigger, again=again
        )


def _report(store: Store, captured: Captured, waiting: int, *, brief: bool) -> list[Paragraph]:
    found = [f"{plural(len(captured.new), 'new item')}"] if captured.new else []
    for ids, what in (
        (captured.merged, "said again"),
        (captured.broken, "broken"),
        (captured.withdrawn, "taken back"),
        (captured.gone, "turned down before"),
    ):
        found += [f"{len(ids):,} {what}"] if ids else []
    read = f"Read {plural(captured.turns, 'turn')}: " if captured.turns else ""
    sentence = f"{read}{', '.join(found) or 'nothing new'}."
    page = [paragraph(sentence[0].upper() + sentence[1:])]
    if brief:
        return page
    page += listing.lines(store.items(captured.new[:_LISTED]))
    if len(captured.new) > _LISTED:
        page.append(paragraph(f"… and {len(captured.new) - _LISTED:,} more."))
    return [*page, paragraph(phrases.to_review(waiting))]


Session = Annotated[str | None, typer.Option(metavar="ID", help="Only this session.")]


def pause(session: Session = None, as_json: AsJson = False) -> None:
    """Capture nothing and tell nothing in this project. What is said meanwhile is never read.

    Example: mneia pause
    """
    from mneia_tui.capture import backfill

    refuse_in_agent_shell("pause or resume mneia")
    with Store.open() as store:
        known = backfill.transcripts(store)
        session = backfill.whole_id(session, known) if session else None
        pauses.begin(store.binding, session, [p for its, p in known if session in (None, its)])
    where = f"session {session}" if session else store.binding.name
    said = f"Paused in {where}: nothing is captured or told until `mneia resume`."
    output.emit(as_json, {"paused": True, "session": session}, said)


def resume(session: Session = None, as_json: AsJson = False) -> None:
    """End this project's pauses, or one session's.

    Example: mneia resume
    """
    from mneia_tui.capture import backfill

    refuse_in_agent_shell("pause or resume mneia")
    with Store.open() as store:
        known = backfill.transcripts(store)
        session = backfill.whole_id(session, known) if session else None
        ended = pauses.end(store.binding, session, known)
        is_paused = bool(pauses.in_force(store.binding, session))
    said = (
        "Resumed. What was said during the pause stays unread." if ended else "Nothing was paused."
    )
    output.emit(
        as_json, {"paused": is_paused, "session": session}, pauses.NOTICE if is_paused else said
    )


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
    from mneia_tui.hooks import chores

    with Store.open() as store:
        results = chores.run(store, idle)
        waiting = shelves.count_waiting(store.db)
    errors = [result["error"] for result in results if result["error"]]
    lines = [result["did"] for result in results if result["did"]]
    lines.append(phrases.to_review(waiting))
    output.emit(as_json, {"chores": results, "pending": waiting}, "\n".join(lines))
    for error in () if as_json else errors:
        output.warn(f"mneia: {error['message']}\n{error['fix']}")
    raise typer.Exit(1 if errors else 0)
