"""The detached process that `background.start` runs: `python -m mneia_tui.hooks ROOT JOB …`."""

from __future__ import annotations

import os
import sys
import time
from collections.abc import Callable

from filelock import BaseFileLock

from mneia_tui.base import clock, files, locks, settings
from mneia_tui.capture import failures, markers, progress, schedule
from mneia_tui.capture.outcome import Trigger
from mneia_tui.hooks import background
from mneia_tui.memory.binding import Binding, find_binding
from mneia_tui.memory.store import Store

# Claude Code writes its last message up to a tenth of a second after it fires the hook.
_FLUSH_SECONDS = 0.15
# A transcript that has not begun is given this many such waits.
_FLUSH_WAITS = 20
_LONGEST_WAIT = 20 * clock.MINUTE
_POLL_SECONDS = 0.5
_INHERITED_DESCRIPTORS = 256
_STARTED_AT = time.time()


def capture(binding: Binding, transcript: str, trigger: Trigger) -> None:
    with progress.reading(binding, transcript):
        _read_in_turn(binding, transcript, trigger)
    if background.chores_are_due(binding):
        chores_unasked(binding)


def _read_in_turn(binding: Binding, transcript: str, trigger: Trigger) -> None:
    from mneia_tui.capture.checkpoint import checkpoint
    from mneia_tui.capture.watermark import reading_lock

    reading = reading_lock(transcript)
    if not _wait_for(reading, queue=reading_lock(transcript, "wait")):
        return
    try:
        for _ in range(_FLUSH_WAITS):
            time.sleep(_FLUSH_SECONDS)
            if markers.has_begun(transcript):
                break
        has_just_failed = failures.has_just_failed(binding, transcript, _STARTED_AT)
        if markers.has_begun(transcript) and not has_just_failed:
            with Store(binding) as store:
                checkpoint(store, transcript, trigger=trigger, named=False)
    except Exception as error:
        failures.record(binding, transcript, failures.explained(error))
    finally:
        reading.release()


def capture_when_idle(binding: Binding, client: str, session: str) -> None:
    """Wait until the session has been silent for a while. A new prompt or a read ends the wait."""
    name = os.path.basename(markers.path(binding, client, session, "idle"))
    # One that is about to give up may still hold the lock.
    if not locks.take(lock := locks.named(name), 3 * _POLL_SECONDS):
        return
    idle_seconds = settings.get("capture.idle_seconds")
    stopped_at, deadline = 0.0, 0.0
    while (marker := markers.load(binding, client, session)) and marker.stopped_at:
        if marker.stopped_at != stopped_at:
            stopped_at, deadline = marker.stopped_at, time.monotonic() + idle_seconds
        if time.monotonic() >= deadline:
            schedule.note_read(marker, files.size_of(marker.transcript))
            markers.save(binding, marker)
            lock.release()
            capture(binding, marker.transcript, "task_boundary")
            return
        time.sleep(_POLL_SECONDS)


def catch_up(binding: Binding, idle_minutes: int = 0) -> None:
    from mneia_tui.hooks import chores

    with Store(binding) as store:
        chores.run(store, idle_minutes)


def chores_unasked(binding: Binding) -> None:
    """Sessions that may still be running are left to their own hooks."""
    catch_up(binding, idle_minutes=10)


def sync(binding: Binding) -> None:
    from mneia_tui.team.sync import sync_unasked

    with Store(binding) as store:
        sync_unasked(store)


def staleness(binding: Binding) -> None:
    checking = locks.named(f"check-{binding.key}")
    if not _wait_for(checking, queue=locks.named(f"next-{binding.key}")):
        return
    from mneia_tui.recall.staleness import check

    with Store(binding) as store:
        check(store, _LONGEST_WAIT)


def _wait_for(lock: BaseFileLock, *, queue: BaseFileLock) -> bool:
    """Take the lock. False if another job waits for it already: that one will do the work."""
    if not (locks.take(queue) and locks.take(lock, _LONGEST_WAIT)):
        return False
    queue.release()
    return True


_JOBS: dict[str, Callable[..., None]] = {
    "capture": capture,
    "capture-when-idle": capture_when_idle,
    "catch-up": catch_up,
    "chores": chores_unasked,
    "staleness": staleness,
    "sync": sync,
}


def main(root: str, job: str, *arguments: str) -> None:
    # A client may wait until every copy of a pipe that it passed down is closed.
    os.closerange(3, _INHERITED_DESCRIPTORS)
    os.chdir(root)
    _JOBS[job](find_binding(), *arguments)


if __name__ == "__main__":
    main(*sys.argv[1:])
