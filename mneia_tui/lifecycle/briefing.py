"""The brief, as a hook delivers it: from a bare connection, without git, and never waiting."""

from __future__ import annotations

import os

from mneia_tui import clients
from mneia_tui.base import files
from mneia_tui.errors import MneiaError
from mneia_tui.lifecycle import notices
from mneia_tui.memory import binding as bindings
from mneia_tui.memory.actor import Actor
from mneia_tui.memory.db import continuity, database, item_counts, spool
from mneia_tui.memory.db.location import store_state
from mneia_tui.recall import brief as briefs
from mneia_tui.recall.instruction_files import known_titles
from mneia_tui.recall.request import Request

TYPE_CHECKING = False
if TYPE_CHECKING:
    import sqlite3
    from collections.abc import Sequence

    from mneia_tui.capture.markers import Marker
    from mneia_tui.lifecycle.events import Reply
    from mneia_tui.memory.binding import Binding

_SUPPLEMENT_TOKENS = 400
# A prompt says what it wants early; the rest of a long one is a paste.
_TASK_CHARACTERS = 2000


def greet(binding: Binding, marker: Marker, reply: Reply) -> None:
    """Tell the person what failed and what waits."""
    reply.notices += notices.newest_failure(binding)
    db = database.connect(binding, notices.WAIT_SECONDS)
    try:
        reply.notices += _loss(db, binding)
        notices.tell(item_counts.waiting(db), marker, reply)
    finally:
        db.close()


def brief(
    binding: Binding,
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
        task[:_TASK_CHARACTERS],
        max_bytes=clients.named(marker.client).max_context_bytes,
        branch=branch_of(binding.root),
        known_titles=known_titles(binding.root, marker.client),
        notes=[*notes, *(f"Tell the person once. {line}" for line in failed)],
    )
    db = database.connect(binding, notices.WAIT_SECONDS)
    try:
        if lost := _loss(db, binding):
            reply.notices += lost if greeting else []
            request.notes = [*request.notes, f"Tell the person once. {lost[0]}"]
        _deliver(db, binding, request, marker, reply)
        marker.briefed_to = files.size_of(marker.transcript)
        if greeting:
            notices.tell(item_counts.waiting(db), marker, reply)
    finally:
        db.close()
    if greeting:
        marker.store_seen = store_state(binding)
    # For clients with no working directory, which choose among the projects used here.
    bindings.remember(binding)


def supplement(
    binding: Binding, marker: Marker, reply: Reply, task: str, notes: Sequence[str]
) -> None:
    """The few items that bear on the first prompt, and that the brief did not hold."""
    request = Request(
        task[:_TASK_CHARACTERS],
        _SUPPLEMENT_TOKENS,
        exclude=set(marker.sent),
        known_titles=known_titles(binding.root, marker.client),
        relevant_only=True,
        notes=notes,
    )
    db = database.connect(binding, notices.WAIT_SECONDS)
    try:
        _deliver(db, binding, request, marker, reply)
    finally:
        db.close()


def branch_of(root: str) -> str | None:
    """The branch that HEAD names, in a checkout or a linked worktree."""
    folder = root
    while not os.path.exists(git := os.path.join(folder, ".git")):
        if folder == (folder := os.path.dirname(folder)):
            return None
    try:
        if os.path.isfile(git):
            git = os.path.join(folder, _first_line(git).removeprefix("gitdir:").strip())
        _, is_named, name = _first_line(os.path.join(git, "HEAD")).partition("ref: refs/heads/")
    except (OSError, ValueError):
        return None
    # With reftable, HEAD is a placeholder.
    return name if is_named and name != ".invalid" else None


def _first_line(path: str) -> str:
    with open(path, "rb") as file:
        return os.fsdecode(file.readline(4096)).strip()


def _loss(db: sqlite3.Connection, binding: Binding) -> list[str]:
    return [f"{continuity.LOSS} {continuity.RESTORE}"] if continuity.has_lost(db, binding) else []


def _deliver(
    db: sqlite3.Connection, binding: Binding, request: Request, marker: Marker, reply: Reply
) -> None:
    composed = briefs.compose(db, binding, request)
    if not composed.text:
        return
    reply.context = composed.text
    marker.sent = list(dict.fromkeys([*marker.sent, *(line.id for line in composed.lines)]))
    session = marker.session or None
    entry = composed.to_entry(
        Actor(marker.client, "hook"),
        session and f"session:{session}",
        client=marker.client,
        session=session,
    )
    # A power cut may cost this one entry, but the agent does not wait for the disk.
    database.stop_waiting_for_disk(db)
    try:
        spool.append(db, binding, entry)
    except MneiaError as error:
        reply.notices.append(f"The brief was sent but not recorded. {error}")
