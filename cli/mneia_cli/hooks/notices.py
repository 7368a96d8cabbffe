"""The line that tells the person how many items wait, and when it is worth saying."""

from __future__ import annotations

from mneia_cli.hooks import faults
from mneia_tui.base import clock
from mneia_tui.memory.db.location import store_state

TYPE_CHECKING = False
if TYPE_CHECKING:
    from mneia_cli.hooks.replies import Reply
    from mneia_tui.capture.markers import Marker
    from mneia_tui.memory.binding import Binding

# How long a hook waits for another process's lock on the store.
WAIT_SECONDS = 0.1
_QUIET_SECONDS = 15 * clock.MINUTE


def tell(waiting: int, marker: Marker, reply: Reply) -> None:
    marker.told = waiting
    if waiting:
        count = "1 item waits" if waiting == 1 else f"{waiting:,} items wait"
        reply.notices.append(f"{count} for your review. Run `mneia` in a terminal.")


def tell_of_news(binding: Binding, marker: Marker, reply: Reply) -> bool:
    """Speak if the queue has grown and the last time is long past. True if the marker changed."""
    reply.notices += faults.unreachable_model(binding)
    if abs(clock.seconds() - marker.told_at) < _QUIET_SECONDS:
        return False
    if store_state(binding) == marker.store_seen:
        return False
    from mneia_tui.memory.db import database, item_counts

    db = database.connect(binding, WAIT_SECONDS)
    try:
        # Noted before reading, so that a commit in between is seen next time.
        state = store_state(binding)
        waiting = item_counts.waiting(db)
    finally:
        db.close()
    if waiting > marker.told:
        tell(waiting, marker, reply)
        marker.told_at = clock.seconds()
    marker.told, marker.store_seen = waiting, state
    return True
