"""The turns that the hooks left unread: a short tail, or an attempt that failed or was killed."""

from __future__ import annotations

import os
import time
import zlib
from dataclasses import dataclass

from filelock import BaseFileLock

from mneia_tui.base import clock, locks
from mneia_tui.capture import failures, markers
from mneia_tui.capture.failures import explained
from mneia_tui.capture.outcome import Captured
from mneia_tui.errors import ExtractorError, MneiaError
from mneia_tui.memory.store import Store

_WAIT_SECONDS = 30


@dataclass(frozen=True, slots=True)
class Tail:
    transcript: str
    modified: float
    size: int

    @property
    def key(self) -> str:
        return f"caught-up:{self.transcript}".encode(errors="backslashreplace").decode()


def reading_lock(transcript: str, role: str = "read") -> BaseFileLock:
    """Each transcript has one lock for each role."""
    return locks.named(f"{role}-{zlib.crc32(os.fsencode(transcript)):08x}")


def unread(store: Store, idle_minutes: float = 0) -> list[Tail]:
    """The transcripts with a marker that failed or have changed since, oldest first."""
    found = []
    failed = {failure.transcript for failure in failures.standing(store.binding)}
    for marker in markers.every(store.binding):
        for transcript in marker.tried:
            try:
                status = os.stat(transcript)
            except (OSError, ValueError):
                failures.clear(store.binding, transcript)
                continue
            tail = Tail(transcript, status.st_mtime, status.st_size)
            idle = abs(time.time() - tail.modified) >= idle_minutes * clock.MINUTE
            changed = store.local(tail.key) != [tail.modified, tail.size]
            if idle and (changed or transcript in failed):
                found.append(tail)
    return sorted(found, key=lambda tail: tail.modified)


def read(store: Store, idle_minutes: float = 0) -> Captured:
    """Capture every tail. One that fails is raised after the others have had their turn."""
    from mneia_tui.capture.checkpoint import checkpoint  # The app's start only asks what is unread.

    total = Captured()
    failed: MneiaError | None = None
    for tail in unread(store, idle_minutes):
        lock = reading_lock(tail.transcript)
        if not (markers.has_begun(tail.transcript) and locks.take(lock, _WAIT_SECONDS)):
            continue
        try:
            read = checkpoint(store, tail.transcript, trigger="day_boundary", named=False)
            total.absorb(read)
            if not read.is_cut_short:
                store.set_local(tail.key, [tail.modified, tail.size])
        except Exception as error:
            repeats = {getattr(each, "kind", "") for each in (failed, error)} == {
                ExtractorError.kind
            }
            failed = explained(error)
            failures.record(store.binding, tail.transcript, failed)
            if repeats:
                break  # It is the extractor that fails, not one session.
        finally:
            lock.release()
    if failed:
        raise failed
    left = {tail.transcript for tail in unread(store)}
    markers.sweep(store.binding, is_unread=left.__contains__)
    locks.sweep()
    return total
