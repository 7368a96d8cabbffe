"""Captures that failed where nobody saw it, kept until they work. Light enough for a hook.

They lie in files beside the store, since the store itself may be what failed.
"""

from __future__ import annotations

import json
import os
import zlib

from mneia_tui.base import clock, files, home
from mneia_tui.errors import AccountError, MneiaError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from mneia_tui.memory.binding import Binding

# A transcript that will never be read again should not be complained about for ever.
SHOWN_DAYS = 14


class Failure:
    __slots__ = ("at", "fix", "kind", "message", "transcript")

    def __init__(self, at: str, transcript: str, message: str, fix: str, kind: str = "") -> None:
        self.at = at
        self.kind = kind
        self.transcript = transcript
        self.message = message
        self.fix = fix

    def to_json(self) -> dict[str, str]:
        return {name: getattr(self, name) for name in self.__slots__}


def explained(error: Exception) -> MneiaError:
    import sqlite3

    from mneia_tui.memory.db import database

    if isinstance(error, MneiaError):
        return error
    if isinstance(error, sqlite3.Error):
        return database.explain(error)
    if isinstance(error, OSError):
        where = f"{error.filename}: " if error.filename else ""
        return MneiaError(f"{where}{error.strerror or error}.", "Run `mneia doctor`.")
    return MneiaError(
        f"mneia met a fault of its own ({type(error).__name__}: {str(error)[:200]}).",
        "Run `mneia doctor`, and report it if it comes back.",
    )


def record(binding: Binding, transcript: str, error: MneiaError) -> None:
    from mneia_tui.text.redaction import redact

    failure = Failure(clock.now(), transcript, redact(error.message), redact(error.fix), error.kind)
    try:
        home.folder("failures", binding.key)
        files.write_atomically(_path(binding, transcript), json.dumps(failure.to_json()).encode())
    except MneiaError:
        return  # The failure that is being recorded matters more than this one.


def stands(binding: Binding, transcript: str) -> bool:
    return os.path.exists(_path(binding, transcript))


def clear(binding: Binding, transcript: str) -> None:
    _remove(_path(binding, transcript))


def has_just_failed(binding: Binding, transcript: str, since: float) -> bool:
    """Whether a capture of the transcript, as it is now, has failed after this moment."""
    try:
        failed = os.stat(_path(binding, transcript)).st_mtime
        return failed > max(since, os.stat(transcript).st_mtime)
    except OSError:
        return False


def tell_once(binding: Binding, failure: Failure) -> bool:
    """Whether the person has yet to hear of it. Now they have.

    A model's failures count as one until it works again. Each reason to leave sessions unread
    is told once for good, since other sessions are read meanwhile.
    """
    reason = f"-{zlib.crc32(failure.message.encode()):08x}" * (failure.kind == AccountError.kind)
    try:
        with open(_told_path(binding) + reason, "xb"):
            return True
    except FileExistsError:
        return False


def model_works(binding: Binding) -> None:
    _remove(_told_path(binding))


def standing(binding: Binding) -> list[Failure]:
    """Newest first."""
    folder = home.path("failures", binding.key)
    found = []
    for name in os.listdir(folder) if os.path.isdir(folder) else ():
        try:
            with open(os.path.join(folder, name), "rb") as file:
                found.append(Failure(**json.load(file)))
        except (OSError, ValueError, TypeError):
            continue
    recent = [failure for failure in found if failure.at > clock.days_ago(SHOWN_DAYS)]
    return sorted(recent, key=lambda failure: failure.at, reverse=True)


def _remove(path: str) -> None:
    try:
        os.unlink(path)
    except OSError:
        return


def _told_path(binding: Binding) -> str:
    return home.path("failures", binding.key, "told")


def _path(binding: Binding, transcript: str) -> str:
    return home.path("failures", binding.key, f"{zlib.crc32(os.fsencode(transcript)):08x}.json")
