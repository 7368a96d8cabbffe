"""Stop, compaction and session end: when a capture is started."""

from __future__ import annotations

from mneia_cli.hooks import notices
from mneia_tui.capture import growth, markers

TYPE_CHECKING = False
if TYPE_CHECKING:
    from mneia_cli.hooks.event import Event
    from mneia_cli.hooks.replies import Reply
    from mneia_tui.capture.markers import Marker
    from mneia_tui.memory.binding import Binding

# Fewer new entries than this are an exchange in the middle of a task, not the end of one.
TASK_ENTRIES = 6


def stop(binding: Binding, event: Event, reply: Reply) -> None:
    if event.is_continuation:
        return
    if (marker := markers.load(binding, event.client, event.session)) is None:
        return
    moved = event.transcript not in ("", marker.transcript)
    marker.follow(event.transcript)
    if moved:
        markers.save(binding, marker)
    tried = marker.tried.get(marker.transcript, 0)
    if growth.count_entries(marker.transcript, tried, TASK_ENTRIES) >= TASK_ENTRIES:
        from mneia_tui.base.locks import Lock

        lock = Lock(markers.path(binding, marker.client, marker.session, "lock"))
        if not lock.claim():
            return
        try:
            _capture(binding, marker, "task_boundary", lock.token)
        except OSError:
            lock.release()
            raise
    if event.client != "cursor" and notices.tell_of_new_items(binding, marker, reply):
        markers.save(binding, marker)


def flush(binding: Binding, event: Event, *, compacting: bool) -> None:
    """Read the tail, however short. The child waits its turn, since no later stop may come."""
    is_gemini = event.client == "gemini"
    if is_gemini and event.text("trigger") == "auto":
        return  # That fires before every model request.
    if (marker := markers.load(binding, event.client, event.session)) is None:
        return
    marker.follow(event.transcript)
    marker.ended = not compacting
    if compacting and is_gemini:
        marker.briefed_to, marker.sent = -1, []  # No start event follows its compression.
    size = growth.size_of(marker.transcript)
    if size and size != marker.flushed:
        marker.flushed = size
        _capture(binding, marker, "pre_compaction" if compacting else "task_boundary")
    else:
        markers.save(binding, marker)


def _capture(binding: Binding, marker: Marker, trigger: str, token: str = "") -> None:
    from mneia_cli.hooks import background

    # Whatever comes of the attempt: the watermark says what was captured, and the next attempt
    # starts from there.
    marker.tried[marker.transcript] = growth.size_of(marker.transcript)
    markers.save(binding, marker)
    lock = markers.path(binding, marker.client, marker.session, "lock")
    background.start(binding.root, "capture", marker.transcript, trigger, lock, token)
