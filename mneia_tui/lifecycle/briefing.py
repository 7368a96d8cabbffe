"""Putting a brief or a reminder in a hook's reply, and recording that it was told."""

from __future__ import annotations

from mneia_tui.errors import MneiaError
from mneia_tui.lifecycle import told
from mneia_tui.memory.actor import Actor
from mneia_tui.memory.db import database, spool
from mneia_tui.recall import brief as briefs
from mneia_tui.recall.request import Request
from mneia_tui.text.plaintext import one_line, shorten

TYPE_CHECKING = False
if TYPE_CHECKING:
    import sqlite3
    from collections.abc import Mapping, Sequence

    from mneia_tui.lifecycle.events import Event, Reply
    from mneia_tui.memory.binding import Binding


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
        exclude=context.ids() - {told.BRIEF},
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


def hold(
    db: sqlite3.Connection,
    binding: Binding,
    event: Event,
    reply: Reply,
    guards: Mapping[str, float],
    task: str,
    held: told.Claims,
) -> None:
    """Hold a call, but only once it is written down that these guards will not hold the next."""
    request = Request(
        task, max_bytes=event.client.max_context_bytes, occasion="guard", chosen=guards
    )
    composed = briefs.compose(db, binding, request)
    # Guards that found no room are spent too, so that the second try always goes through.
    in_force = [*composed.ids, *(entry.row["id"] for entry in composed.left_out)]
    if composed.ids and (won := held.claim(in_force)):
        composed = _only(won, composed, db, binding)
        event.told(binding).claim(composed.ids)
        reply.holds = bool(composed.ids)
        # A client shows the person only the first line of the reason, as a hook's error.
        if reply.holds:
            title = shorten(one_line(composed.lines[0].ranked.row["title"]), 200)
            reply.notices.append(f"Your guard held this call once: {title}")
        deliver(db, binding, event, reply, composed, held=True)


def _only(
    won: set[str], composed: briefs.Brief, db: sqlite3.Connection, binding: Binding
) -> briefs.Brief:
    """Without the items that a parallel call's hook claimed first."""
    if won.issuperset(composed.ids):
        return composed
    request = composed.request
    request.exclude = {*request.exclude, *({*request.chosen, *composed.ids} - won)}
    return briefs.compose(db, binding, request)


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
    client, session = event.client.name, event.session or None
    if event.agent:
        more["agent"] = event.agent[:100]
    subject = session and f"session:{session}"
    entry = composed.to_entry(
        Actor(client, "hook"), subject, client=client, session=session, **more
    )
    # A power cut may cost this one entry, but the agent does not wait for the disk.
    database.stop_waiting_for_disk(db)
    try:
        spool.append(db, binding, entry)
    except MneiaError as error:
        reply.notices.append(f"The brief was sent but not recorded. {error}")
