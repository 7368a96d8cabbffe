"""Commands that only read: `list`, `search`, `show`, `log` and `status`."""

from __future__ import annotations

from dataclasses import replace
from datetime import datetime
from typing import Annotated, Any, Literal

import typer

from mneia_cli import listing, options, output, quick
from mneia_cli.options import AsJson
from mneia_tui.errors import NotFoundError, UsageError
from mneia_tui.memory import journal
from mneia_tui.memory.db import item_rows, journal_rows
from mneia_tui.memory.entries import gist
from mneia_tui.memory.item import statuses_named
from mneia_tui.memory.scope import parse_kind
from mneia_tui.memory.store import Filter, Store
from mneia_tui.review import activity, card
from mneia_tui.review.browser import history_json, item_page
from mneia_tui.review.page import Paragraph, paragraph
from mneia_tui.review.status import whole_session_id
from mneia_tui.text import globs
from mneia_tui.text.plaintext import one_line, shorten

Status = Annotated[
    Literal["pending", "active", "rejected", "superseded", "disputed", "retired", "all"] | None,
    typer.Option(help="By default, all that is not gone."),
]
Kind = Annotated[str | None, typer.Option(help="Only items of this kind.")]

_MOST = 2**31
_LOG_LINES = 30


def register(app: typer.Typer) -> None:
    app.command("list", rich_help_panel=options.READING)(list_items)
    for command in (search, show, log, status):
        app.command(rich_help_panel=options.READING)(command)


def list_items(
    status: Status = None,
    kind: Kind = None,
    branch: Annotated[
        str | None, typer.Option(metavar="NAME", help="Said on this branch, or holding on it.")
    ] = None,
    session: Annotated[str | None, typer.Option(metavar="ID", help="From this session.")] = None,
    since: Annotated[
        str | None, typer.Option(metavar="DATE", help="Recorded or changed on that day or later.")
    ] = None,
    path: Annotated[
        str | None, typer.Option(metavar="FILE", help="Items whose paths take in this file.")
    ] = None,
    guarded: Annotated[bool, typer.Option("--guarded", help="With a guard.")] = False,
    shared: Annotated[bool, typer.Option("--shared", help="With a shared file.")] = False,
    personal: Annotated[bool, typer.Option("--personal", help="Yours, in every project.")] = False,
    unreviewed: Annotated[bool, typer.Option("--unreviewed", help="Kept without asking.")] = False,
    unused: Annotated[
        bool, typer.Option("--unused", help=f"Not told or cited for {item_rows.UNUSED_DAYS} days.")
    ] = False,
    limit: Annotated[int | None, typer.Option(min=1, max=_MOST, help="Only the newest.")] = None,
    as_json: AsJson = False,
) -> None:
    """List items, oldest first.

    Example: mneia list --unreviewed --unused
    """
    from mneia_tui.hooks import in_passing

    with Store.open() as store:
        in_passing.check_staleness(store)
        only = replace(
            _filter(status, kind),
            branch=branch,
            session=session and whole_session_id(store, session),
            since=None if since is None else _start_of(since),
            has_paths=path is not None,
            guarded=guarded,
            shared=shared,
            personal=personal,
            unreviewed=unreviewed,
            unused=unused,
        )
        ids = store.ids(only, (path is None and limit) or -1)
        if path is not None:
            file = options.path_from_root(store.binding.root, path)
            ids = [item.id for item in store.items(ids) if globs.matches(item.paths, file)][:limit]
        if as_json:
            output.emit(as_json, listing.to_json(store.items(reversed(ids))), "")
        else:
            output.show(listing.table(store, ids[::-1], "No items."))


def search(
    text: Annotated[list[str], typer.Argument(help="Words, or a whole question.")],
    limit: Annotated[int, typer.Option(min=1, max=_MOST, help="How many at most.")] = 10,
    status: Status = None,
    kind: Kind = None,
    as_json: AsJson = False,
) -> None:
    """Find items, best match first.

    Example: mneia search "how do we store money?"
    """
    from mneia_tui.recall.lookup import find

    with Store.open() as store:
        ids = find(store, " ".join(text), limit, _filter(status, kind))
        page = listing.table(store, ids, "Nothing matches.")
        output.emit(as_json, listing.to_json(store.items(ids)), page)


def show(item_id: Annotated[str, typer.Argument(metavar="ID")], as_json: AsJson = False) -> None:
    """Show an item with its evidence, provenance and history.

    Example: mneia show 4f2a
    """
    with Store.open() as store:
        item = store.get(item_id)
        data = listing.to_json([item]) | {"history": history_json(store, item)}
        data["uses"] = journal_rows.uses_of(store.db, item.id)
        output.emit(as_json, data, [card.heading(item, item.short_id), *item_page(store, item)])


def log(
    limit: Annotated[
        int | None,
        typer.Option(min=1, max=_MOST, help=f"By default {_LOG_LINES}, or all under --json."),
    ] = None,
    session: Annotated[
        str | None, typer.Option(metavar="ID", help="What one session was told, held and cited.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Print the journal's last entries, oldest first.

    Example: mneia log --limit 10
    """
    with Store.open() as store:
        if session is None:
            entries = journal_rows.latest(store.db, limit or (-1 if as_json else _LOG_LINES))
            page = [_log_line(entry) for entry in entries] or [paragraph("The journal is empty.")]
        else:
            subject = f"session:{whole_session_id(store, session)}"
            if not (entries := journal_rows.about_subject(store.db, subject)[-(limit or 0) :]):
                raise NotFoundError(
                    f"No session has the id {session[:60]!r}.", "`mneia show` names an item's."
                )
            page = activity.timeline(store, entries)
    output.emit(as_json, {"events": [_event(entry) for entry in entries]}, page)


def status(as_json: AsJson = False) -> None:
    """Say what is remembered, what waits, and what last happened.

    Example: mneia status --json
    """
    quick.status(as_json)


def _filter(status: str | None, kind: str | None) -> Filter:
    return Filter(statuses_named(status), parse_kind(kind) if kind else None)


def _start_of(date: str) -> float:
    try:
        return datetime.fromisoformat(date).timestamp()
    except (ValueError, OverflowError) as error:
        raise UsageError(f"{date[:40]!r} is not a date.", "Write it as 2027-01-31.") from error


def _event(entry: journal.Entry) -> dict[str, Any]:
    names = ("seq", "id", "type", "at", "actor", "item", "subject")
    fields = entry.to_json()
    return {name: fields[name] for name in names} | {"data": entry.data | (entry.text or {})}


def _log_line(entry: journal.Entry) -> Paragraph:
    return paragraph(
        (f"{entry.seq:>5}  {entry.at[:19].replace('T', ' ')}  ", "muted"),
        (f"{entry.type:<20} ", "accent"),
        (f"{(entry.item or entry.id)[: journal.SHORT_ID]}  ", "muted"),
        f"{entry.actor.name} ({entry.actor.via})  ",
        shorten(one_line(gist(entry)), 60),
    )
