"""The turns that the hooks left unread: a short tail, or an attempt that failed or was killed."""

from __future__ import annotations

import os
import time
import zlib
from pathlib import Path

from filelock import BaseFileLock

from mneia_tui.base import clock, locks
from mneia_tui.capture import failures, markers, watermark
from mneia_tui.capture.failures import explained
from mneia_tui.capture.outcome import Captured
from mneia_tui.errors import ExtractorError, MneiaError
from mneia_tui.memory.store import Store

_WAIT_SECONDS = 30


def reading_lock(transcript: str, role: str = "read") -> BaseFileLock:
    """Each transcript has one lock for each role."""
    return locks.named(f"{role}-{zlib.crc32(os.fsencode(transcript)):08x}")


def unread(store: Store, idle_minutes: float = 0) -> list[str]:
    """The transcripts with a marker that failed or have changed since, oldest first."""
    found = {}
    failed = {failure.transcript for failure in failures.standing(store.binding)}
    for marker in markers.every(store.binding):
        for transcript in marker.tried:
            if not (stamp := watermark.stamp(transcript)):
                failures.clear(store.binding, transcript)
                continue
            is_idle = abs(time.time() - stamp[0]) >= idle_minutes * clock.MINUTE
            read_as = (watermark.position(store, Path(transcript)) or {}).get(watermark.STAMP)
            if is_idle and (read_as != stamp or transcript in failed):
                found[transcript] = stamp
    return sorted(found, key=found.__getitem__)


def read(store: Store, idle_minutes: float = 0) -> Captured:
    """Capture every tail. One that fails is raised after the others have had their turn."""
    from mneia_tui.capture.checkpoint import checkpoint  # The app's start only asks what is unread.

    total = Captured()
    failed: MneiaError | None = None
    for transcript in unread(store, idle_minutes):
        lock = reading_lock(transcript)
        if not (markers.has_begun(transcript) and locks.take(lock, _WAIT_SECONDS)):
            continue
        try:
            total.absorb(checkpoint(store, transcript, trigger="day_boundary", named=False))
        except Exception as error:
            repeats = failed and failed.kind == explained(error).kind == ExtractorError.kind
            failed = explained(error)
            failures.record(store.binding, transcript, failed)
            if repeats:
                break  # It is the extractor that fails, not one session.
        finally:
            lock.release()
    if failed:
        raise failed
    left = set(unread(store))
    markers.sweep(store.binding, is_unread=left.__contains__)
    locks.sweep()
    return total
