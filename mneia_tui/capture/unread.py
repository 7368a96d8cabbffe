"""The turns that the hooks left unread: a short tail, or an attempt that failed or was killed."""

from __future__ import annotations

import os
import time
from dataclasses import dataclass

from mneia_tui.base import clock
from mneia_tui.base.locks import Lock
from mneia_tui.capture import failures, markers
from mneia_tui.capture.failures import explained
from mneia_tui.errors import ExtractorError, MneiaError
from mneia_tui.memory.store import Store
from mneia_tui.text.plaintext import plural

_WAIT_SECONDS = 30


@dataclass(frozen=True, slots=True)
class Tail:
    transcript: str
    lock: str
    modified: float
    size: int

    @property
    def key(self) -> str:
        return f"caught-up:{self.transcript}".encode(errors="backslashreplace").decode()


def unread(store: Store, idle_minutes: float = 0) -> list[Tail]:
    """The transcripts with a marker that failed or have changed since, oldest first."""
    found = []
    failed = {failure.transcript for failure in failures.standing(store.binding)}
    for marker in markers.every(store.binding):
        lock = markers.path(store.binding, marker.client, marker.session, "lock")
        for transcript in marker.tried:
            try:
                status = os.stat(transcript)
            except (OSError, ValueError):
                failures.clear(store.binding, transcript)
                continue
            tail = Tail(transcript, lock, status.st_mtime, status.st_size)
            idle = abs(time.time() - tail.modified) >= idle_minutes * clock.MINUTE
            changed = store.local(tail.key) != [tail.modified, tail.size]
            if idle and (changed or transcript in failed):
                found.append(tail)
    return sorted(found, key=lambda tail: tail.modified)


def read(store: Store, idle_minutes: float = 0) -> str:
    """Capture every tail. One that fails is raised after the others have had their turn."""
    from mneia_tui.capture.checkpoint import checkpoint
    from mneia_tui.capture.outcome import Captured

    total = Captured()
    failed: MneiaError | None = None
    for tail in unread(store, idle_minutes):
        lock = Lock(tail.lock)
        if not (markers.has_begun(tail.transcript) and lock.wait(_WAIT_SECONDS)):
            continue
        try:
            total.absorb(checkpoint(store, tail.transcript, trigger="day_boundary"))
            store.set_local(tail.key, [tail.modified, tail.size])
        except Exception as error:
            repeats = isinstance(failed, ExtractorError) and isinstance(error, ExtractorError)
            failed = explained(error)
            failures.record(store.binding, tail.transcript, failed)
            if repeats:
                break  # It is the extractor that fails, not one session.
        finally:
            lock.release()
    if failed:
        raise failed
    markers.sweep(store.binding)
    if not total.turns:
        return ""
    return f"Read {plural(total.turns, 'turn')}: {plural(len(total.new), 'new item')}."
