"""Failures that happen where nobody is looking, in words that can be shown later."""

from __future__ import annotations

import os

from mneia_tui.capture import failures, markers
from mneia_tui.errors import ExtractorError, StoreError
from mneia_tui.text.plaintext import one_line, shorten

TYPE_CHECKING = False
if TYPE_CHECKING:
    from mneia_cli.hooks.replies import Reply
    from mneia_tui.memory.binding import Binding

# In a transcript's place, for a failure of a hook itself.
HOOK = "hook"


def worth_showing(binding: Binding) -> list[failures.Failure]:
    """Newest first. A transcript that is gone, or not begun yet, is nothing to act on."""
    return [
        failure
        for failure in failures.standing(binding)
        if not os.path.isabs(failure.transcript) or markers.has_begun(failure.transcript)
    ]


def for_a_new_session(binding: Binding) -> list[str]:
    """The newest failure, in one line. A capture's stands until it works; a hook's is said once."""
    found = [failure for failure in worth_showing(binding) if failure.kind != ExtractorError.kind]
    if found:
        failures.clear(binding, HOOK)
    return unreachable_model(binding) or [describe(failure) for failure in found[:1]]


def unreachable_model(binding: Binding) -> list[str]:
    """Said once, until the model has worked again. `status` and `doctor` go on saying it."""
    for failure in failures.standing(binding):
        if failure.kind == ExtractorError.kind and failures.tell_once(binding):
            return [
                f"{describe(failure)} Those turns stay unread, and plain rules serve meanwhile."
            ]
    return []


def describe(failure: failures.Failure) -> str:
    what = "A hook" if failure.transcript == HOOK else "A capture"
    return one_line(f"{what} failed: {shorten(failure.message, 300)} {shorten(failure.fix, 200)}")


def report(binding: Binding, hook: str, error: Exception, reply: Reply) -> None:
    """Say it now at a session's start. In the middle of one, keep it for the next."""
    failure = failures.explained(error)
    if hook == "session-start":
        lost = "" if reply.context else "No brief for this session. "
        reply.notices.append(one_line(f"{lost}{failure}"))
    elif not isinstance(failure, StoreError):
        # A store's fault will show by itself at the next start, if it is still there.
        failures.record(binding, HOOK, failure)
