"""Session start and the prompt: when the agent is told something."""

from __future__ import annotations

import os

from mneia_tui.base import files
from mneia_tui.capture import cues, markers, options
from mneia_tui.capture.markers import Marker
from mneia_tui.jobs import background
from mneia_tui.lifecycle import notices, reminders
from mneia_tui.text import private

TYPE_CHECKING = False
if TYPE_CHECKING:
    from mneia_tui.lifecycle.events import Event, Reply
    from mneia_tui.memory.binding import Binding

# The rest of a longer prompt is a paste.
_PROMPT_CHARACTERS = 100_000


def start(binding: Binding, event: Event, reply: Reply) -> None:
    marker = markers.load(binding, event.client.name, event.session)
    marker = marker or Marker(event.client.name, event.session)
    marker.follow(event.transcript)
    marker.briefed_to, marker.ended = -1, False
    if event.text("source") != "resume" or event.client.brief_goes_with_prompt:
        event.told(binding).clear()
    try:
        from mneia_tui.lifecycle import briefing

        if event.client.brief_goes_with_prompt:
            briefing.greet(binding, marker, reply)
        else:
            briefing.brief(binding, event, marker, reply, greeting=True)
    finally:
        # Also when the store failed: the session can be captured once it works again.
        if event.session:
            markers.save(binding, marker)
    if background.chores_are_due(binding):
        background.note_chores(binding)
        background.start(binding.root, "chores")


def prompt(binding: Binding, event: Event, reply: Reply) -> None:
    if not event.session:
        return
    if event.agent:
        reminders.prompt(binding, event, reply, _on_the_record(event.text("prompt")), ())
        return
    found = markers.load(binding, event.client.name, event.session)
    # With none, the start was missed: a cloud agent, or a folder that was bound meanwhile.
    marker = found or Marker(event.client.name, event.session)
    marker.follow(event.transcript)
    marker.ended, marker.stopped_at = False, 0.0
    try:
        if event.client.takes_context_with_prompt:
            _add_context(binding, marker, event, reply)
        if event.client.shows_notices:
            notices.tell_of_news(binding, marker, reply)
    finally:
        markers.save(binding, marker)


def _add_context(binding: Binding, marker: Marker, event: Event, reply: Reply) -> None:
    task, signs = event.text("prompt"), event.client.context_loss_signs
    if signs and marker.briefed_to >= 0:
        from mneia_tui.capture import growth

        if growth.holds_any(marker.transcript, marker.briefed_to, signs):
            marker.briefed_to = -1
            event.told(binding).clear()
        else:
            marker.briefed_to = files.size_of(marker.transcript)
    is_owed = marker.briefed_to < 0
    if task.startswith("<task-notification>") and not is_owed:
        return
    task, notes = _on_the_record(task), []
    if cues.may_be_lasting(task) and _is_attended():
        from mneia_tui.recall import layout

        notes.append(layout.ASK_NOW)
        marker.cued = True
    if is_owed:
        from mneia_tui.lifecycle import briefing

        briefing.brief(binding, event, marker, reply, task=task, notes=notes)
    else:
        reminders.prompt(binding, event, reply, task, notes)


def _on_the_record(prompt: str) -> str:
    return private.on_the_record(prompt[:_PROMPT_CHARACTERS])


def _is_attended() -> bool:
    return os.environ.get("CLAUDE_CODE_SESSION_ATTENDED") != "0" or options.load().scripted
