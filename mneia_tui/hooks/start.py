"""The start of a session: the agent gets the brief, and the person what needs their eye."""

from __future__ import annotations

from mneia_tui.base import files
from mneia_tui.capture import markers
from mneia_tui.hooks import background, notices, telling
from mneia_tui.hooks.event import BRIEF, HEARD, as_of, connect, heard_at
from mneia_tui.memory import binding as bindings
from mneia_tui.memory.binding import store_state
from mneia_tui.memory.db import checkout, continuity, journal_rows
from mneia_tui.recall import brief as briefs
from mneia_tui.recall.request import Request

TYPE_CHECKING = False
if TYPE_CHECKING:
    import sqlite3
    from collections.abc import Sequence

    from mneia_tui.capture.markers import Marker
    from mneia_tui.hooks.event import Event, Reply
    from mneia_tui.memory.binding import Binding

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
    telling.deliver(db, binding, event, reply, composed)
    if event.session:
        context, marks = event.told(binding), [f"{HEARD}{last}"]
        if heard := heard_at(context.ids()):
            # A resumed session has still to hear of the changes that this brief does not hold.
            changed = journal_rows.decided_after(db, heard[-1])
            marks = [as_of(i, changed[i]) for i in composed.ids if i in changed]
        context.claim([BRIEF, *marks, *composed.ids])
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
