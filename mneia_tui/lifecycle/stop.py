"""Stop, compaction and session end: when a capture is started."""

from __future__ import annotations

import os
import time

from mneia_tui.base import clock, files, settings
from mneia_tui.capture import failures, markers, schedule
from mneia_tui.jobs import background
from mneia_tui.lifecycle import notices
from mneia_tui.memory.db.location import store_state

TYPE_CHECKING = False
if TYPE_CHECKING:
    from mneia_tui.capture.markers import Marker
    from mneia_tui.lifecycle.events import Event, Reply
    from mneia_tui.memory.binding import Binding

# How long a stop waits for the offline extractor, when a prompt has made a card likely.
_RULES_SECONDS = 0.8
# How long after the MCP server the prompt hook may hear of the same command.
_HOOK_SECONDS = 3
_POLL_SECONDS = 0.05


def stop(binding: Binding, event: Event, reply: Reply) -> None:
    if event.is_continuation:
        return
    if (marker := markers.load(binding, event.client.name, event.session)) is None:
        return
    moved = event.transcript not in ("", marker.transcript)
    marker.follow(event.transcript)
    when = schedule.after_stop(marker)
    if when and marker.account and settings.uses_a_model():
        from mneia_tui.capture import accounts

        # The person may have logged in anew, and the session has then gone on with that account.
        marker.account["login"] = accounts.login_checksum(event.client, os.environ)
    if when == schedule.NOW:
        expects_cards = marker.cued and event.client.shows_notices and not settings.uses_a_model()
        before = store_state(binding)
        _capture(binding, marker, "task_boundary")
        if expects_cards:
            _wait_for_commit(binding, before)
    elif when == schedule.WHEN_IDLE:
        marker.stopped_at = clock.seconds()
        markers.save(binding, marker)
        background.start(binding.root, "capture-when-idle", marker.client, marker.session)
    elif moved:
        markers.save(binding, marker)
    notify = event.client.notifies
    if event.client.shows_notices and notices.tell_of_news(binding, marker, reply, notify=notify):
        markers.save(binding, marker)


def flush(binding: Binding, event: Event, *, compacting: bool) -> None:
    """Read the tail, however short. The child waits its turn, since no later stop may come."""
    if event.text("trigger") == event.client.false_compaction_trigger:
        return
    if (marker := markers.load(binding, event.client.name, event.session)) is None:
        return
    marker.follow(event.transcript)
    marker.ended = not compacting
    if compacting:
        event.told(binding).clear()
    if compacting and event.client.brief_goes_with_prompt:
        marker.briefed_to = -1  # The next prompt brings it again.
    size = files.size_of(marker.transcript)
    # Even with no file yet: Copilot CLI may write a short session only after its last hook.
    if marker.transcript and size != marker.flushed:
        marker.flushed = size
        _capture(binding, marker, "pre_compaction" if compacting else "task_boundary")
    else:
        markers.save(binding, marker)


def read_now(binding: Binding, client: str, session: str) -> str:
    """The person asks for the cards, so no turn waits any longer. Returns the transcript."""
    if (marker := markers.load(binding, client, session)) is None:
        return ""
    if _has_unread_turns(binding, marker):
        _capture(binding, marker, "task_boundary")
    return marker.transcript


def wait_for_reader(binding: Binding, client: str, session: str) -> str:
    """As `read_now`, for a process that lacks the model's keys: the prompt hook calls that."""
    from mneia_tui.capture import progress

    deadline = time.monotonic() + _HOOK_SECONDS
    while marker := markers.load(binding, client, session):
        is_owed = _has_unread_turns(binding, marker) and time.monotonic() < deadline
        if not is_owed or progress.is_reading(binding, marker.transcript):
            return marker.transcript
        time.sleep(_POLL_SECONDS)
    return ""


def _has_unread_turns(binding: Binding, marker: Marker) -> bool:
    return bool(schedule.new_entries(marker)) or failures.stands(binding, marker.transcript)


def _wait_for_commit(binding: Binding, before: str) -> None:
    clock.wait_until(lambda: store_state(binding) != before, _RULES_SECONDS, _POLL_SECONDS)
    time.sleep(_POLL_SECONDS)  # The file grows a moment before its commit can be read.


def _capture(binding: Binding, marker: Marker, trigger: str) -> None:
    from mneia_tui.capture import progress

    progress.expect(binding, marker.transcript)
    marker.cued = False
    schedule.note_read(marker, files.size_of(marker.transcript))
    markers.save(binding, marker)
    background.start(binding.root, "capture", marker.transcript, trigger)
