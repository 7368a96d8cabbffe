"""What has been captured. It moves only inside the transaction that stores the capture."""

from __future__ import annotations

import os
from collections.abc import Iterable
from pathlib import Path

from mneia_tui.capture.transcripts.turn import Position, Turn
from mneia_tui.memory.db import local_state
from mneia_tui.memory.store import Store

# In a position: the transcript's `stamp` when it was read that far.
STAMP = "stamp"


def stamp(transcript: str | Path) -> list[float] | None:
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
