"""Putting the brief or a reminder in a hook's reply, and recording that it was told."""

from __future__ import annotations

from mneia_tui.base import files
from mneia_tui.capture import markers
from mneia_tui.errors import MneiaError
from mneia_tui.hooks import background, notices
from mneia_tui.hooks.event import BRIEF, HEARD, connect, heard_at
from mneia_tui.memory import binding as bindings
from mneia_tui.memory.actor import Actor
from mneia_tui.memory.binding import store_state
from mneia_tui.memory.db import checkout, continuity, database, journal_rows, local_state
from mneia_tui.recall import brief as briefs
from mneia_tui.recall import layout
from mneia_tui.recall.request import Request

TYPE_CHECKING = False
if TYPE_CHECKING:
    import sqlite3
    from collections.abc import Mapping, Sequence

    from mneia_tui.capture.markers import Marker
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
    last = journal_rows.last_seq(db)
    composed = briefs.compose(db, binding, request)
    deliver(db, binding, event, reply, composed)
    if event.session:
        # A resumed session has still to hear what was withdrawn meanwhile.
        heard = [] if heard_at(event.told(binding).ids()) else [f"{HEARD}{last}"]
        event.told(binding).claim([BRIEF, *heard, *composed.ids])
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
