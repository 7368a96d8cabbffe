"""Whether sessions are being read just now, for the app to show."""

from __future__ import annotations

import os
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from mneia_tui.base import clock, home
from mneia_tui.memory.binding import Binding
from mneia_tui.memory.store import Store

# The past sessions that are still to read, and how many there were.
BACKFILL = "backfill"
# A reader that was killed leaves its sign behind.
_GIVEN_UP_AFTER = 10 * clock.MINUTE
_STARTS_WITHIN = 5
_BAR = 12


@contextmanager
def reading(binding: Binding) -> Iterator[None]:
    with tempfile.NamedTemporaryFile(dir=home.folder("reading", binding.key)):
        yield


def line(store: Store) -> str:
    """Empty while nothing is being read."""
    backfill = store.local(BACKFILL)
    is_starting = backfill and 0 <= time.time() - backfill["planned"] < _STARTS_WITHIN
    if not (is_starting or _is_reading(store.binding)):
        return ""
    if not backfill:
        return "Reading the last session…"
    total = backfill["total"]
    done = total - len(backfill["left"])
    filled = _BAR * done // total
    return f"Reading past sessions {'█' * filled}{'░' * (_BAR - filled)} {done} of {total}"


def _is_reading(binding: Binding) -> bool:
    for sign in Path(home.path("reading", binding.key)).glob("*"):
        with suppress(OSError):
            if time.time() - sign.stat().st_mtime < _GIVEN_UP_AFTER:
                return True
            os.unlink(sign)
    return False
