"""What has been captured. It moves only inside the transaction that stores the capture."""

from __future__ import annotations

import json
from collections.abc import Iterable, Sequence
from pathlib import Path

from mneia_tui.capture.transcripts.turn import Position, Turn
from mneia_tui.memory.store import Store


def position(store: Store, transcript: Path) -> Position | None:
    """Where to go on reading. Only a shortcut: `read_keys` decides what is new."""
    found: Position | None = store.local(_key(transcript))
    return found


def read_keys(store: Store, turns: Sequence[Turn]) -> set[str]:
    """Which of these turns were captured before, from this file or from a fork of it."""
    query = "SELECT key FROM read_turns WHERE key IN (SELECT value FROM json_each(?))"
    return {row[0] for row in store.db.execute(query, (json.dumps([t.key for t in turns]),))}


def mark_read(store: Store, turns: Iterable[Turn]) -> None:
    keys = sorted((turn.key,) for turn in turns)
    store.db.executemany("INSERT OR IGNORE INTO read_turns VALUES (?)", keys)


def move(store: Store, transcript: Path, to: Position) -> None:
    store.set_local(_key(transcript), to)


def _key(transcript: Path) -> str:
    return f"position:{transcript}".encode(errors="backslashreplace").decode()
