"""Putting the brief or a reminder in a hook's reply, and recording that it was told."""

from __future__ import annotations

from mneia_tui.base import files
from mneia_tui.capture import markers
from mneia_tui.errors import MneiaError
from mneia_tui.hooks import background, notices
from mneia_tui.hooks.event import BRIEF, Claims, connect
from mneia_tui.memory import binding as bindings
from mneia_tui.memory.actor import Actor
from mneia_tui.memory.binding import store_state
from mneia_tui.memory.db import checkout, continuity, database, local_state
from mneia_tui.recall import brief as briefs
from mneia_tui.recall.request import Request
from mneia_tui.text.plaintext import one_line, shorten

TYPE_CHECKING = False
if TYPE_CHECKING:
    import sqlite3
    from collections.abc import Mapping, Sequence

    from mneia_tui.capture.markers import Marker
    from mneia_tui.hooks.event import Event, Reply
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


def hold(
    db: sqlite3.Connection,
    binding: Binding,
    event: Event,
    reply: Reply,
    guards: Mapping[str, float],
    task: str,
    held: Claims,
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
        local_state.append_or_spool(db, binding, entry)
    except MneiaError as error:
        reply.notices.append(f"The brief was sent but not recorded. {error}")


# How long the agent waits for changed files to be read.
_FOLLOW_SECONDS = 1.0


def start(binding: Binding, event: Event, reply: Reply) -> None:
    marker = event.marker(binding)
    marker.briefed_to = -1
    if event.text("source") == "resume":
        event.note_account(binding, marker)
    if event.text("source") != "resume" or event.client.brief_goes_with_prompt:
        event.told(binding).clear()
    try:
        _greet(binding, event, marker, reply)
        marker.store_seen = store_state(binding)
    finally:
        # Also when the store failed: the session can be captured once it works again.
        if event.session:
            markers.save(binding, marker)
    if background.chores_are_due(binding):
        background.note_chores(binding)
        background.start(binding.root, "chores")


def brief_with_prompt(
    binding: Binding, event: Event, marker: Marker, reply: Reply, task: str, notes: Sequence[str]
) -> None:
    """For a session that got no brief at its start, or has lost it."""
    failed = notices.newest_failure(binding)
    db = connect(binding)
    try:
        _follow_files(db, binding)
        notes = [*notes, *_to_pass_on(failed + _loss(db, binding))]
        _brief(db, binding, event, marker, reply, task, notes)
    finally:
        db.close()


def _greet(binding: Binding, event: Event, marker: Marker, reply: Reply) -> None:
    failed = notices.newest_failure(binding)
    reply.notices += failed
    db = connect(binding)
    try:
        _follow_files(db, binding)
        lost = _loss(db, binding)
        reply.notices += lost + _broken_files(db, binding)
        if not event.client.brief_goes_with_prompt:
            _brief(db, binding, event, marker, reply, "", _to_pass_on(failed + lost))
        notices.tell(db, binding, marker, reply)
    finally:
        db.close()


def _brief(
    db: sqlite3.Connection,
    binding: Binding,
    event: Event,
    marker: Marker,
    reply: Reply,
    task: str,
    notes: Sequence[str],
) -> None:
    client = event.client
    request = Request(task, max_bytes=client.max_context_bytes, client=client.name, notes=notes)
    composed = briefs.compose(db, binding, request)
    deliver(db, binding, event, reply, composed)
    if event.session:
        event.told(binding).claim([BRIEF, *composed.ids])
    marker.briefed_to = files.size_of(marker.transcript)
    # For clients with no working directory, which choose among the projects used here.
    bindings.remember(binding)


def _follow_files(db: sqlite3.Connection, binding: Binding) -> None:
    if checkout.is_current(db, binding):
        return
    from mneia_tui.memory import following

    if not following.read_for(_FOLLOW_SECONDS, db, binding):
        background.note_chores(binding)
        background.start(binding.root, "chores")


def _to_pass_on(lines: list[str]) -> list[str]:
    return [f"Tell the person once. {line}" for line in lines]


def _loss(db: sqlite3.Connection, binding: Binding) -> list[str]:
    return [f"{continuity.LOSS} {continuity.RESTORE}"] if continuity.has_lost(db, binding) else []


def _broken_files(db: sqlite3.Connection, binding: Binding) -> list[str]:
    faults = checkout.faults(db, binding)
    more = f" `mneia check` names {len(faults) - 1:,} more." if faults[1:] else ""
    return [f"Left out {fault}{more}" for fault in faults[:1]]
