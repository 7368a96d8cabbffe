"""When a stop starts a capture: the debounce. Light enough for a hook.

Clients fire a stop after every turn. The rules cost nothing, and read after any real work. A model
costs a call, so it reads at once only now and then, and otherwise when the session falls silent.
"""

from __future__ import annotations

from mneia_tui.base import clock, settings
from mneia_tui.capture import growth

TYPE_CHECKING = False
if TYPE_CHECKING:
    from mneia_tui.capture.markers import Marker

NOW, WHEN_IDLE = "now", "when idle"
# Fewer new entries than this are an exchange in the middle of a task, not the end of one.
TASK_ENTRIES = 6
# A session may be read at once this many times in so long.
_READS, _PERIOD = 2, 30 * clock.MINUTE


def after_stop(marker: Marker) -> str | None:
    """`NOW`, `WHEN_IDLE`, or None if there is nothing to read yet."""
    if not (entries := new_entries(marker)):
        return None
    if not settings.uses_a_model():
        return NOW if entries >= TASK_ENTRIES else None
    commits = growth.has_commit(marker.transcript, marker.tried.get(marker.transcript, 0))
    return for_a_model(entries, commits, marker.reads, clock.seconds())


def new_entries(marker: Marker) -> int:
    """Since the last attempt to read, counted up to `TASK_ENTRIES`."""
    tried = marker.tried.get(marker.transcript, 0)
    return growth.count_entries(marker.client, marker.transcript, tried, TASK_ENTRIES)


def for_a_model(entries: int, commits: bool, reads: list[float], now: float) -> str:
    recent = sum(0 <= now - read < _PERIOD for read in reads)
    if commits or (entries >= TASK_ENTRIES and recent < _READS):
        return NOW
    return WHEN_IDLE


def note_read(marker: Marker, size: int) -> None:
    """Whatever comes of the attempt: the watermark says what was captured."""
    marker.tried[marker.transcript] = size
    marker.reads = [*marker.reads, clock.seconds()][-_READS:]
    marker.stopped_at = 0.0
