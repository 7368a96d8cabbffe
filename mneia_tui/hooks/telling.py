"""Putting a brief or a reminder in a hook's reply, and recording that it was told."""

from __future__ import annotations

from mneia_tui.errors import MneiaError
from mneia_tui.hooks.event import BRIEF
from mneia_tui.memory.actor import Actor
from mneia_tui.memory.db import database, local_state
from mneia_tui.recall import brief as briefs
from mneia_tui.recall import layout
from mneia_tui.recall.request import Request

TYPE_CHECKING = False
if TYPE_CHECKING:
    import sqlite3
    from collections.abc import Mapping, Sequence

    from mneia_tui.hooks.event import Event, Reply
    from mneia_tui.memory.binding import Binding
    from mneia_tui.memory.journal import Entry


def remind(
    db: sqlite3.Connection,
    binding: Binding,
    event: Event,
    reply: Reply,
    occasion: str,
    chosen: Mapping[str, float],
    task: str = "",
    notes: Sequence[str] = (),
) -> None:
    """Tell those of the chosen items that hold now, and that this context does not have."""
    context = event.told(binding)
    request = Request(
        task,
        max_bytes=event.client.max_context_bytes,
        exclude=context.ids() - {BRIEF},
        client=event.client.name,
        notes=notes,
        occasion=occasion,
        chosen=chosen,
    )
    composed = briefs.compose(db, binding, request)
    # If the claim cannot be written: better twice than never.
    if composed.ids and (won := context.claim(composed.ids)) is not None:
        composed = _only(won, composed, db, binding)
    deliver(db, binding, event, reply, composed)


def _only(
    won: set[str], composed: briefs.Brief, db: sqlite3.Connection, binding: Binding
) -> briefs.Brief:
    """Without the items that a parallel call's hook claimed first."""
    if won.issuperset(composed.ids):
        return composed
    request = composed.request
    request.exclude = {*request.exclude, *({*request.chosen, *composed.ids} - won)}
    return briefs.compose(db, binding, request)


def say(
    db: sqlite3.Connection,
    binding: Binding,
    event: Event,
    reply: Reply,
    occasion: str,
    lines: Sequence[str],
    **more: object,
) -> None:
    """Tell lines of mneia's own, which no ranking chose."""
    body = "".join(f"{line}\n" for line in lines)
    text = f"{layout.OPEN}{layout.LEADS[occasion]}{body}{layout.CLOSE}"
    composed = briefs.Brief(Request(occasion=occasion), text, [], [], 0)
    deliver(db, binding, event, reply, composed, **more)


def deliver(
    db: sqlite3.Connection,
    binding: Binding,
    event: Event,
    reply: Reply,
    composed: briefs.Brief,
    **more: object,
) -> None:
    if not composed.text:
        return
    reply.context = "\n".join(filter(None, [reply.context, composed.text]))
    record(
        db, binding, event, reply, composed.to_entry(Actor(event.client.name, "hook"), None, **more)
    )


def record(
    db: sqlite3.Connection, binding: Binding, event: Event, reply: Reply, entry: Entry
) -> None:
    """Journal what happened in this session."""
    entry.subject = f"session:{event.session}" if event.session else None
    entry.data |= {"client": event.client.name, "session": event.session or None}
    if event.agent:
        entry.data["agent"] = event.agent[:100]
    # A power cut may cost this one entry, but the agent does not wait for the disk.
    database.stop_waiting_for_disk(db)
    try:
        local_state.append_or_spool(db, binding, entry)
    except MneiaError as error:
        reply.notices.append(f"The brief was sent but not recorded. {error}")
