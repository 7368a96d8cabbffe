"""What a hook tells the person: how many cards wait, and what failed where nobody was looking."""

from __future__ import annotations

import os

from mneia_tui import clients
from mneia_tui.capture import failures, markers
from mneia_tui.errors import AccountError, ExtractorError, StoreError
from mneia_tui.hooks.event import connect
from mneia_tui.memory.binding import store_state
from mneia_tui.text.plaintext import one_line, plural, shorten

TYPE_CHECKING = False
if TYPE_CHECKING:
    import sqlite3

    from mneia_tui.capture.markers import Marker
    from mneia_tui.hooks.event import Reply
    from mneia_tui.memory.binding import Binding

# In a transcript's place, for a failure of a hook itself.
HOOK = "hook"
_OF_A_MODEL = (ExtractorError.kind, AccountError.kind)


def tell(db: sqlite3.Connection, binding: Binding, marker: Marker, reply: Reply) -> None:
    """At a session's start: all that waits, from whichever task."""
    from mneia_tui.memory.db import shelves

    if waiting := shelves.count_waiting(db):
        marker.told = shelves.waiting_from(db, marker.session)
        count = "1 card waits" if waiting == 1 else f"{waiting:,} cards wait"
        reply.notices.append(f"{count} for your review. {_way_in(binding, marker, waiting)}")


def tell_of_news(binding: Binding, marker: Marker, reply: Reply, *, notify: bool = False) -> bool:
    """Tell of each of this session's cards once. True if the marker changed."""
    reply.notices += _unreachable_model(binding)
    if store_state(binding) == marker.store_seen:
        return False
    from mneia_tui.memory.db import shelves

    db = connect(binding)
    try:
        # Noted before reading, so that a commit in between is seen next time.
        state = store_state(binding)
        waiting = shelves.waiting_from(db, marker.session)
    finally:
        db.close()
    if new := set(waiting).difference(marker.told):
        cards = plural(len(new), "card" if len(new) == len(waiting) else "more card")
        line = f"{cards} from this task. {_way_in(binding, marker, len(waiting))}"
        reply.notices.append(line)
        if notify:
            reply.fields["terminalSequence"] = f"\x1b]9;mneia: {line}\x07"
    marker.told, marker.store_seen = [*marker.told, *new], state
    return True


def _way_in(binding: Binding, marker: Marker, count: int) -> str:
    """The client's own command, if `install` or the plugin has set it up."""
    client = clients.named(marker.client)
    if client.command_file:
        own = client.own_path(os.environ)
        folders = [os.path.join(binding.root, client.project_folder), own]
        signs = [os.path.join(folder, client.command_file) for folder in folders]
        if client.installed_plugin:
            signs.append(os.path.join(own, client.installed_plugin))
        if any(map(os.path.exists, signs)):
            return f"{client.review_command} opens {'it' if count == 1 else 'them'}."
    return "Run `mneia` in a terminal."


def standing_failures(binding: Binding) -> list[failures.Failure]:
    """Newest first. A transcript that is gone, or not begun yet, is nothing to act on."""
    return [
        failure
        for failure in failures.standing(binding)
        if not os.path.isabs(failure.transcript) or markers.has_begun(failure.transcript)
    ]


def newest_failure(binding: Binding) -> list[str]:
    """The newest failure, in one line. A capture's stands until it works; a hook's is said once."""
    found = [failure for failure in standing_failures(binding) if failure.kind not in _OF_A_MODEL]
    if found:
        failures.clear(binding, HOOK)
    return _unreachable_model(binding) or [_describe(failure) for failure in found[:1]]


def of_reading(binding: Binding, client: str, session: str) -> list[str]:
    """After `/mneia`, where "Nothing waiting" alone would say that the task left no cards."""
    from mneia_tui.capture import progress

    if (marker := markers.load(binding, client, session)) is None:
        return []
    if progress.is_reading(binding, marker.transcript):
        return ["The last turns are being read: more cards may follow."]
    failed = failures.standing(binding)
    return [_describe(failure) for failure in failed if failure.transcript == marker.transcript]


def _unreachable_model(binding: Binding) -> list[str]:
    """Said once, until the model has worked again. `status` and `doctor` go on saying it."""
    for failure in failures.standing(binding):
        if failure.kind in _OF_A_MODEL and failures.tell_once(binding, failure):
            return [
                f"{_describe(failure)} Those turns stay unread, and plain rules serve meanwhile."
            ]
    return []


def _describe(failure: failures.Failure) -> str:
    what = "A hook failed: " if failure.transcript == HOOK else "A capture failed: "
    what = "" if failure.kind == AccountError.kind else what
    return one_line(f"{what}{shorten(failure.message, 300)} {shorten(failure.fix, 200)}")


def report_failure(binding: Binding, hook: str, error: Exception, reply: Reply) -> None:
    """Say it now at a session's start. In the middle of one, keep it for the next."""
    failure = failures.explained(error)
    if hook == "session-start":
        lost = "" if reply.context else "No brief for this session. "
        reply.notices.append(one_line(f"{lost}{failure}"))
    elif not isinstance(failure, StoreError):
        # A store's fault will show by itself at the next start, if it is still there.
        failures.record(binding, HOOK, failure)
