"""Briefs and reminders, as a hook delivers them: without git, and never waiting."""

from __future__ import annotations

from mneia_tui.base import files
from mneia_tui.errors import MneiaError
from mneia_tui.lifecycle import notices, told
from mneia_tui.lifecycle.reminders import TASK_CHARACTERS
from mneia_tui.memory import binding as bindings
from mneia_tui.memory.actor import Actor
from mneia_tui.memory.db import checkout, continuity, database, spool
from mneia_tui.memory.db.location import store_state
from mneia_tui.recall import brief as briefs
from mneia_tui.recall.request import Request

TYPE_CHECKING = False
if TYPE_CHECKING:
    import sqlite3
    from collections.abc import Mapping, Sequence

    from mneia_tui.capture.markers import Marker
    from mneia_tui.lifecycle.events import Event, Reply
    from mneia_tui.memory.binding import Binding


def greet(binding: Binding, marker: Marker, reply: Reply) -> None:
    """Tell the person what failed and what waits."""
    reply.notices += notices.newest_failure(binding)
    db = database.connect(binding, database.HOOK_WAIT_SECONDS)
    try:
        checkout.follow(db, binding)
        reply.notices += _loss(db, binding) + _broken_files(db, binding)
        notices.tell(db, binding, marker, reply)
    finally:
        db.close()


def brief(
    binding: Binding,
    event: Event,
    marker: Marker,
    reply: Reply,
    *,
    task: str = "",
    greeting: bool = False,
    notes: Sequence[str] = (),
) -> None:
    failed = notices.newest_failure(binding)
    if greeting:
        reply.notices += failed
    request = Request(
        task[:TASK_CHARACTERS],
        max_bytes=event.client.max_context_bytes,
        client=marker.client,
        notes=[*notes, *(f"Tell the person once. {line}" for line in failed)],
    )
    db = database.connect(binding, database.HOOK_WAIT_SECONDS)
    try:
        checkout.follow(db, binding)
        reply.notices += _broken_files(db, binding) if greeting else []
        if lost := _loss(db, binding):
            reply.notices += lost if greeting else []
            request.notes = [*request.notes, f"Tell the person once. {lost[0]}"]
        composed = briefs.compose(db, binding, request)
        _deliver(db, binding, event, reply, composed)
        if event.session:
            event.told(binding).claim([told.BRIEF, *composed.ids])
        marker.briefed_to = files.size_of(marker.transcript)
        if greeting:
            notices.tell(db, binding, marker, reply)
    finally:
        db.close()
    if greeting:
        marker.store_seen = store_state(binding)
    # For clients with no working directory, which choose among the projects used here.
    bindings.remember(binding)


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
    _deliver(db, binding, event, reply, composed)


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
        _deliver(db, binding, event, reply, composed, held=True)


def _only(
    won: set[str], composed: briefs.Brief, db: sqlite3.Connection, binding: Binding
) -> briefs.Brief:
    """Without the items that a parallel call's hook claimed first."""
    if won.issuperset(composed.ids):
        return composed
    request = composed.request
    request.exclude = {*request.exclude, *({*request.chosen, *composed.ids} - won)}
    return briefs.compose(db, binding, request)


def _loss(db: sqlite3.Connection, binding: Binding) -> list[str]:
    return [f"{continuity.LOSS} {continuity.RESTORE}"] if continuity.has_lost(db, binding) else []


def _broken_files(db: sqlite3.Connection, binding: Binding) -> list[str]:
    faults = checkout.faults(db, binding)
    more = f" `mneia check` names {len(faults) - 1:,} more." if faults[1:] else ""
    return [f"Left out {fault}{more}" for fault in faults[:1]]


def _deliver(
    db: sqlite3.Connection,
    binding: Binding,
    event: Event,
    reply: Reply,
    composed: briefs.Brief,
    **more: object,
) -> None:
    if not composed.text:
        return
    reply.context = composed.text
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
