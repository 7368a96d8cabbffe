"""Locks between processes. The system lets go of one however its holder ends."""

from __future__ import annotations

import os
import time
from contextlib import suppress
from pathlib import Path

from filelock import BaseFileLock, FileLock, Timeout

from mneia_tui.base import clock, home


def named(name: str) -> BaseFileLock:
    return FileLock(os.path.join(home.folder("locks"), f"{name}.lock"))


def take(lock: BaseFileLock, wait: float = 0) -> bool:
    """Whether the lock came free within `wait` seconds, and is now held."""
    try:
        lock.acquire(timeout=wait)
    except Timeout:
        return False
    return True


def sweep() -> None:
    """Delete the files of locks that nobody has taken for a month."""
    for file in Path(home.path("locks")).glob("*.lock"):
        with suppress(OSError):
            if time.time() - file.stat().st_mtime > 30 * clock.DAY:
                file.unlink()
