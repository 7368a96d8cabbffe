"""The detached child. It runs commands that a person could type, where nobody waits for them.

ROOT catch-up [OPTION…]
ROOT capture TRANSCRIPT TRIGGER LOCK [TOKEN]      with a token, the hook has claimed the lock
"""

from __future__ import annotations

import os
import sys
import time

from mneia_cli.hooks import background
from mneia_tui.base import locks
from mneia_tui.capture import failures, markers
from mneia_tui.capture.failures import explained
from mneia_tui.memory.binding import find_binding

# Claude Code writes its last message up to a tenth of a second after it fires the hook.
_FLUSH_SECONDS = 0.15
_INHERITED_DESCRIPTORS = 256


def main(root: str, job: str, *arguments: str) -> None:
    # A client may wait until every copy of a pipe that it passed down is closed.
    os.closerange(3, _INHERITED_DESCRIPTORS)
    os.chdir(root)
    if job == "capture":
        _capture(*arguments)
    else:
        _mneia(job, *arguments)


def _capture(transcript: str, trigger: str, lock_path: str, token: str = "") -> None:
    binding = find_binding()
    lock = locks.Lock(lock_path, token)
    if token:
        lock.adopt()
    elif not lock.wait(2 * locks.STALE_SECONDS):
        return
    try:
        time.sleep(_FLUSH_SECONDS)
        if markers.has_begun(transcript):
            _mneia("checkpoint", "--transcript", transcript, "--trigger", trigger, "--json")
    except Exception as error:
        failures.record(binding, transcript, explained(error))
    finally:
        lock.release()
    if background.chores_are_due(binding):
        _mneia("catch-up", *background.UNASKED)


def _mneia(*arguments: str) -> None:
    from mneia_cli import app

    app.run(list(arguments))


if __name__ == "__main__":
    main(*sys.argv[1:])
