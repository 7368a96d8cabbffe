"""What the hooks remember about a session from one event to the next. Light enough for a hook.

A marker is a debounce, never a record: it says when to try again, and the watermark alone says
what was captured. Losing one loses nothing, so it is written without waiting for the disk.
"""

from __future__ import annotations

import json
import os
import time

from mneia_tui.base import clock, files, home

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

    from mneia_tui.memory.binding import Binding

KEPT_DAYS = 30
_MOST_KEPT = 100
_SWEPT_EVERY = 25
_LONGEST_FIRST_LINE = 1024 * 1024


class Marker:
    __slots__ = (
        "account",
        "briefed_to",
        "client",
        "cued",
        "ended",
        "flushed",
        "has_private",
        "reads",
        "searched_to",
        "session",
        "stopped_at",
        "store_seen",
        "told",
        "transcript",
        "tried",
    )

    def __init__(self, client: str, session: str) -> None:
        self.client = client
        self.session = session
        self.ended = False
        # The provider and login that it runs with: see accounts.py.
        self.account: dict[str, Any] = {}
        # The file being written now, and each file's size at the last attempt to capture it.
        self.transcript = ""
        self.tried: dict[str, int] = {}
        # When the last few attempts began, and since when unread turns have waited in silence.
        self.reads: list[float] = []
        self.stopped_at = 0.0
        # Its size when its tail was last asked for, since some clients say goodbye three times.
        self.flushed = -1
        # How far the transcript is known to hold no loss of the brief; -1 while a brief is owed.
        self.briefed_to = -1
        # Whether a prompt since the last capture looked like something to remember.
        self.cued = False
        # Whether it holds private words, and how far the transcript was searched for them.
        self.has_private = False
        self.searched_to = 0
        # This session's cards that the person has been told of, and the store's state then.
        self.told: list[str] = []
        self.store_seen = ""

    def to_json(self) -> dict[str, object]:
        return {name: getattr(self, name) for name in self.__slots__}

    def follow(self, transcript: str) -> None:
        """A session can move to another file, as Codex does at a rewind."""
        if transcript and transcript != self.transcript:
            self.transcript = transcript
            self.tried.setdefault(transcript, 0)


def folder(binding: Binding) -> str:
    return home.path("sessions", binding.key)


def path(binding: Binding, client: str, session: str, suffix: str = "json") -> str:
    """A file of the session's own. An id comes from outside, so it is never trusted as a path."""
    if not (session.isascii() and session.replace("-", "").isalnum() and len(session) <= 100):
        import hashlib

        session = hashlib.sha256(session.encode(errors="replace")).hexdigest()[:32]
    return os.path.join(folder(binding), f"{client}.{session}.{suffix}")


def load(binding: Binding, client: str, session: str) -> Marker | None:
    return _read(path(binding, client, session))


def save(binding: Binding, marker: Marker) -> None:
    home.folder("sessions", binding.key)
    target = path(binding, marker.client, marker.session)
    if not os.path.exists(target):
        count = sum(name.endswith(".json") for name in os.listdir(folder(binding)))
        if count > _MOST_KEPT and count % _SWEPT_EVERY == 0:
            sweep(binding, is_unread=files.size_of)
    with open(draft := f"{target}.{os.getpid()}.tmp", "wb") as file:
        file.write(json.dumps(marker.to_json()).encode())
    files.replace(draft, target)


def every(binding: Binding) -> list[Marker]:
    return [
        marker for file in _files(binding) if file.endswith(".json") and (marker := _read(file))
    ]


def sweep(binding: Binding, is_unread: Callable[[str], object]) -> None:
    """Delete the files of all but the latest sessions, of long silent ones, and spent locks.

    A session's files go together. Its marker stays while it has unread turns, to find them by.
    """
    ages = {}
    for file in _files(binding):
        try:
            ages[file] = abs(time.time() - os.stat(file).st_mtime)
        except FileNotFoundError:
            continue
    newer, kept = 0, set()
    for file in sorted(ages, key=ages.__getitem__):
        session, suffix = os.path.splitext(file)
        is_marker = suffix == ".json"
        newer += is_marker
        if newer <= _MOST_KEPT and ages[file] <= (KEPT_DAYS if is_marker else 1) * clock.DAY:
            kept.add(session)
    for file in ages:
        if os.path.splitext(file)[0] in kept:
            continue
        if file.endswith(".json") and (marker := _read(file)) and any(map(is_unread, marker.tried)):
            continue
        try:
            os.unlink(file)
        except FileNotFoundError:
            continue


def has_begun(transcript: str) -> bool:
    """Whether there is a whole first line to read. Until then the client is still writing it."""
    if not os.path.isfile(transcript):
        return False
    try:
        with open(transcript, "rb") as file:
            line = file.readline(_LONGEST_FIRST_LINE)
        if line.startswith(b"{") and not line.endswith(b"\n") and len(line) < _LONGEST_FIRST_LINE:
            json.loads(line)
    except (ValueError, RecursionError):
        return False
    except OSError:
        return True  # A checkpoint will say why it cannot be read.
    return bool(line)


def _files(binding: Binding) -> list[str]:
    place = folder(binding)
    names = sorted(os.listdir(place)) if os.path.isdir(place) else []
    return [os.path.join(place, name) for name in names]


def _read(file_name: str) -> Marker | None:
    marker = Marker("", "")
    try:
        with open(file_name, "rb") as file:
            fields = json.loads(file.read())
        for name, default in marker.to_json().items():
            if type(fields.get(name)) is type(default):
                setattr(marker, name, fields[name])
    except (OSError, ValueError, AttributeError):
        return None
    return marker if marker.session else None
