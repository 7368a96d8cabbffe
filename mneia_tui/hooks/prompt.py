"""A prompt: the agent is told the items that bear on it, or the brief if that is still owed.

There is mostly nothing to say. Whatever only an answer needs is imported once there is one.
"""

from __future__ import annotations

import os

from mneia_tui.base import clock, files, settings
from mneia_tui.capture import markers, schedule
from mneia_tui.hooks import changes, notices, stop
from mneia_tui.hooks.event import connect
from mneia_tui.recall import prompts
from mneia_tui.text import private
from mneia_tui.text.sentences import may_be_lasting

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

    from mneia_tui.capture.markers import Marker
    from mneia_tui.hooks.event import Event, Reply
    from mneia_tui.memory.binding import Binding

# Added to a prompt that looks like a correction or a rule.
ASK_NOW = (
    "If this prompt holds a rule or choice that outlasts this task, "
    "record it with mneia_assert, quoting the person."
)
# How long a first prompt waits for a start that runs beside it, and may have been missed.
_START_SECONDS = 2
_POLL_SECONDS = 0.01


def prompt(binding: Binding, event: Event, reply: Reply) -> None:
    if (words := stop.typed_words(event.client, event.text("prompt"))) is not None:
        stop.answer_command(binding, event, reply, words)
        return
    if not event.session:
        return
    if event.agent:
        task = prompts.task_in(event.text("prompt"))
        _remind(binding, event, reply, _without_earlier_private(event.marker(binding), task), ())
        return
    if event.client.starts_beside_prompt:
        # Otherwise both would send the brief, and one would write over the other's marker.
        clock.wait_until(lambda: _has_started(binding, event), _START_SECONDS, _POLL_SECONDS)
    before = markers.load(binding, event.client.name, event.session)
    marker = event.marker(binding)
    if before and before.transcript not in ("", marker.transcript):
        event.note_rewind(binding)  # Codex goes on in a new file.
    marker.stopped_at = 0.0
    try:
        _add_context(binding, marker, event, reply)
        if event.client.shows_notices:
            notices.tell_of_news(binding, marker, reply)
    finally:
        markers.save(binding, marker)


def _has_started(binding: Binding, event: Event) -> bool:
    marker = markers.load(binding, event.client.name, event.session)
    return marker is not None and not marker.ended


def _add_context(binding: Binding, marker: Marker, event: Event, reply: Reply) -> None:
    if event.client.context_loss_signs and marker.briefed_to >= 0:
        _look_for_lost_context(binding, marker, event)
    is_owed = marker.briefed_to < 0
    if event.text("prompt").startswith("<task-notification>") and not is_owed:
        return
    task, notes = prompts.task_in(event.text("prompt")), []
    task = _without_earlier_private(marker, task)
    if may_be_lasting(task) and _is_attended():
        notes.append(ASK_NOW)
        marker.cued = True
    if is_owed:
        from mneia_tui.hooks import start

        start.brief_with_prompt(binding, event, marker, reply, task, notes)
        task, notes = "", []  # The brief has seen to both.
    _remind(binding, event, reply, task, notes)


def _without_earlier_private(marker: Marker, task: str) -> str:
    """The task is journaled. Reading the session is slow, so it waits for a sign of such words."""
    had_private = marker.has_private or schedule.has_private_tag(
        marker.transcript, marker.searched_to
    )
    marker.has_private = had_private or private.MASK in task
    marker.searched_to = files.size_of(marker.transcript)
    if not had_private:
        return task
    from mneia_tui.transcripts.reader import without_its_private

    return without_its_private(task, marker.transcript)


def _look_for_lost_context(binding: Binding, marker: Marker, event: Event) -> None:
    if schedule.holds_any(marker.transcript, marker.briefed_to, event.client.context_loss_signs):
        marker.briefed_to = -1
        event.told(binding).clear()
    else:
        marker.briefed_to = files.size_of(marker.transcript)


def _remind(binding: Binding, event: Event, reply: Reply, task: str, notes: Sequence[str]) -> None:
    db = connect(binding)
    try:
        told = changes.catch_up(db, binding, event, reply)
        if not event.agent and _is_attended():
            changes.tell_fixes(db, binding, event, reply)
        if (chosen := prompts.concerns(db, task, told)) or notes:
            from mneia_tui.hooks import telling

            telling.remind(db, binding, event, reply, "prompt", chosen, task, notes)
    finally:
        db.close()


def _is_attended() -> bool:
    return os.environ.get("CLAUDE_CODE_SESSION_ATTENDED") != "0" or settings.get("capture.scripted")
