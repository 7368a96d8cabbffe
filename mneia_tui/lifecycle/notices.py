"""What a hook tells the person: how many items wait, and what failed where nobody was looking."""

from __future__ import annotations

import os

from mneia_tui.base import clock
from mneia_tui.capture import failures, markers
from mneia_tui.errors import ExtractorError, StoreError
from mneia_tui.memory.db.location import store_state
from mneia_tui.text.plaintext import one_line, shorten

TYPE_CHECKING = False
if TYPE_CHECKING:
    from mneia_tui.capture.markers import Marker
    from mneia_tui.lifecycle.events import Reply
    from mneia_tui.memory.binding import Binding

_QUIET_SECONDS = 15 * clock.MINUTE
# In a transcript's place, for a failure of a hook itself.
HOOK = "hook"


def tell(waiting: int, marker: Marker, reply: Reply) -> None:
    marker.told = waiting
    if waiting:
        count = "1 item waits" if waiting == 1 else f"{waiting:,} items wait"
        reply.notices.append(f"{count} for your review. Run `mneia` in a terminal.")


def tell_of_news(binding: Binding, marker: Marker, reply: Reply) -> bool:
    """Speak if the queue has grown and the last time is long past. True if the marker changed."""
    reply.notices += _unreachable_model(binding)
    if abs(clock.seconds() - marker.told_at) < _QUIET_SECONDS:
        return False
    if store_state(binding) == marker.store_seen:
        return False
    from mneia_tui.memory.db import database, item_counts

    db = database.connect(binding, database.HOOK_WAIT_SECONDS)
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


def standing_failures(binding: Binding) -> list[failures.Failure]:
    """Newest first. A transcript that is gone, or not begun yet, is nothing to act on."""
    return [
        failure
        for failure in failures.standing(binding)
        if not os.path.isabs(failure.transcript) or markers.has_begun(failure.transcript)
    ]


def newest_failure(binding: Binding) -> list[str]:
    """The newest failure, in one line. A capture's stands until it works; a hook's is said once."""
    found = [
        failure for failure in standing_failures(binding) if failure.kind != ExtractorError.kind
    ]
    if found:
        failures.clear(binding, HOOK)
    return _unreachable_model(binding) or [_describe(failure) for failure in found[:1]]


def _unreachable_model(binding: Binding) -> list[str]:
    """Said once, until the model has worked again. `status` and `doctor` go on saying it."""
    for failure in failures.standing(binding):
        if failure.kind == ExtractorError.kind and failures.tell_once(binding):
            return [
                f"{_describe(failure)} Those turns stay unread, and plain rules serve meanwhile."
            ]
    return []


def _describe(failure: failures.Failure) -> str:
    what = "A hook" if failure.transcript == HOOK else "A capture"
    return one_line(f"{what} failed: {shorten(failure.message, 300)} {shorten(failure.fix, 200)}")


def report_failure(binding: Binding, hook: str, error: Exception, reply: Reply) -> None:
    """Say it now at a session's start. In the middle of one, keep it for the next."""
    failure = failures.explained(error)
    if hook == "session-start":
        lost = "" if reply.context else "No brief for this session. "
        reply.notices.append(one_line(f"{lost}{failure}"))
    elif not isinstance(failure, StoreError):
        # A store's fault will show by itself at the next start, if it is still there.
        failures.record(binding, HOOK, failure)
