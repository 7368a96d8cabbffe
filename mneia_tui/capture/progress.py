"""Whether sessions are being read just now. Light enough for a hook.

Each reader keeps an empty file as its sign, named after the transcript that it reads.
"""

from __future__ import annotations

import os
import time
import zlib
from contextlib import contextmanager, suppress

from mneia_tui.base import clock, home

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from mneia_tui.memory.binding import Binding
    from mneia_tui.memory.store import Store

# The past sessions that are still to read, and how many there were.
BACKFILL = "backfill"
# In a sign's name, in the place of a transcript.
LOOK_BACK = "look-back"
# A reader that was killed leaves its sign behind.
_GIVEN_UP_AFTER = 10 * clock.MINUTE
_STARTS_WITHIN = 5
_EXPECTED = "expected"
_BAR = 12


def expect(binding: Binding, transcript: str) -> None:
    """Stand in for a reader whose process is still starting."""
    _put_up(binding, f"{_name(transcript)}.{_EXPECTED}")


@contextmanager
def reading(binding: Binding, transcript: str = "") -> Iterator[None]:
    sign = _put_up(binding, f"{_name(transcript)}.{os.urandom(4).hex()}")
    _take_down(home.path("reading", binding.key, f"{_name(transcript)}.{_EXPECTED}"))
    try:
        yield
    finally:
        _take_down(sign)


def is_reading(binding: Binding, transcript: str = "") -> bool:
    """That transcript, or else any of the project's."""
    with suppress(OSError):
        for sign in list(os.scandir(home.path("reading", binding.key))):
            limit = _STARTS_WITHIN if sign.name.endswith(_EXPECTED) else _GIVEN_UP_AFTER
            with suppress(OSError):
                if abs(time.time() - sign.stat().st_mtime) > limit:
                    os.unlink(sign)
                elif not transcript or sign.name.startswith(_name(transcript)):
                    return True
    return False


def line(store: Store) -> str:
    """Empty while nothing is being read."""
    backfill = store.local(BACKFILL)
    is_starting = backfill and 0 <= time.time() - backfill["planned"] < _STARTS_WITHIN
    if not (is_starting or is_reading(store.binding)):
        return ""
    if is_reading(store.binding, LOOK_BACK) or (backfill and backfill.get("looks_back")):
        return "Looking for what keeps happening…"
    if not backfill:
        return "Reading the last turns…"
    total = backfill["total"]
    done = total - len(backfill["left"])
    filled = _BAR * done // total
    return f"Reading past sessions {'█' * filled}{'░' * (_BAR - filled)} {done} of {total}"


def _name(transcript: str) -> str:
    return f"{zlib.crc32(os.fsencode(transcript)):08x}"


def _put_up(binding: Binding, name: str) -> str:
    with open(sign := os.path.join(home.folder("reading", binding.key), name), "wb"):
        return sign


def _take_down(sign: str) -> None:
    with suppress(OSError):
        os.unlink(sign)
