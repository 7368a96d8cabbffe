"""What has been captured, and what has not. It moves only with the capture itself."""

from __future__ import annotations

import os
import time
import zlib
from collections.abc import Iterable
from pathlib import Path

from filelock import BaseFileLock

from mneia_tui.base import clock, locks
from mneia_tui.capture import failures, markers
from mneia_tui.memory.db import local_state
from mneia_tui.memory.store import Store
from mneia_tui.transcripts.turn import Position, Turn

# In a position: the transcript's `stamp_of` when it was read that far.
STAMP = "stamp"


def stamp_of(transcript: str | Path) -> list[float] | None:
    try:
        status = os.stat(transcript)
    except (OSError, ValueError):
        return None
    return [status.st_mtime, status.st_size]


def position(store: Store, transcript: Path) -> Position | None:
    """Where to go on reading. Only a shortcut: `read_keys` decides what is new."""
    found: Position | None = store.local(_key(transcript))
    return found


def read_keys(store: Store, turns: Iterable[Turn]) -> set[str]:
    return local_state.read_turns(store.db, (turn.key for turn in turns))


def mark_read(store: Store, turns: Iterable[Turn]) -> None:
    local_state.mark_turns_read(store.db, (turn.key for turn in turns))


def move(store: Store, transcript: Path, to: Position) -> None:
    store.set_local(_key(transcript), to)


def _key(transcript: Path) -> str:
    return f"position:{transcript}".encode(errors="backslashreplace").decode()


def reading_lock(transcript: str, role: str = "read") -> BaseFileLock:
    """Each transcript has one lock for each role."""
    return locks.named(f"{role}-{zlib.crc32(os.fsencode(transcript)):08x}")


def unread(store: Store, idle_minutes: float = 0) -> list[str]:
    """The transcripts with a marker that failed or have changed since, oldest first."""
    found = {}
    failed = {failure.transcript for failure in failures.standing(store.binding)}
    for marker in markers.every(store.binding):
        for transcript in marker.tried:
            if not (stamp := stamp_of(transcript)):
                failures.clear(store.binding, transcript)
                continue
            is_idle = abs(time.time() - stamp[0]) >= idle_minutes * clock.MINUTE
            read_as = (position(store, Path(transcript)) or {}).get(STAMP)
            if is_idle and (read_as != stamp or transcript in failed):
                found[transcript] = stamp
    return sorted(found, key=found.__getitem__)
