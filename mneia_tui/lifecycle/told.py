"""What an agent has been told, so that it is told nothing twice.

Hooks of parallel tool calls run at once. So each file is only ever appended to, a line for each
claim, and an id belongs to the first line that has it. No hook waits for a lock.
"""

from __future__ import annotations

import os
import time

from mneia_tui.base import files, home
from mneia_tui.capture import markers
from mneia_tui.errors import MneiaError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable

    from mneia_tui.memory.binding import Binding

# Claimed like an id, by a context that has had its brief.
BRIEF = "brief"
# Two hooks for one event run within this time of each other.
_TWIN_SECONDS = 10
# The end of a file that holds the events of that time, however long the session has run.
_TWIN_BYTES = 16 * 1024


class Claims:
    __slots__ = ("_binding", "_path")

    def __init__(self, binding: Binding, client: str, session: str, suffix: str) -> None:
        self._binding = binding
        self._path = markers.path(binding, client, session, suffix)

    def ids(self, within_seconds: float = float("inf")) -> set[str]:
        since = time.time() - within_seconds
        return {item_id for at, _, ids in self._lines() if at >= since for item_id in ids}

    def claim(self, ids: Iterable[str]) -> set[str] | None:
        """Those of the ids that nobody claimed before. None if the claim cannot be written."""
        ours, name = set(ids), os.urandom(8).hex()
        if not self._append(name, ours):
            return None
        for _, claimant, claimed in self._lines():
            if claimant == name:
                return ours
            ours.difference_update(claimed)
        return None

    def goes_to_another(self, occasion: str, origin: str) -> bool:
        """Whether a hook of another origin has just claimed the occasion."""
        self._append(origin, [occasion])  # If that fails, twice is better than never.
        since = time.time() - _TWIN_SECONDS
        lines = self._lines(max(files.size_of(self._path) - _TWIN_BYTES, 0))
        recent = (name for at, name, ids in lines if at >= since and occasion in ids)
        return next(recent, origin) != origin

    def clear(self) -> None:
        try:
            os.unlink(self._path)
        except OSError:
            return

    def _append(self, claimant: str, ids: Iterable[str]) -> bool:
        try:
            home.folder("sessions", self._binding.key)
            with open(self._path, "ab", buffering=0) as file:
                # The first line break parts it from a line that a full disk cut short.
                file.write(f"\n{time.time():.0f} {claimant} {' '.join(ids)} .\n".encode())
        except (OSError, MneiaError):
            return False
        return True

    def _lines(self, offset: int = 0) -> list[tuple[int, str, list[str]]]:
        try:
            with open(self._path, "rb") as file:
                file.seek(offset)
                lines = [line.decode("ascii", "replace").split() for line in file]
        except OSError:
            return []
        whole = (line for line in lines if len(line) > 2 and line[0].isdigit() and line[-1] == ".")
        return [(int(at), claimant, ids) for at, claimant, *ids, _ in whole]


def in_context(binding: Binding, client: str, session: str, agent: str = "") -> Claims:
    """The items that a session's agent, or one of its subagents, has in its context."""
    return Claims(binding, client, f"{session}--{agent}" if agent else session, "told")


def held(binding: Binding, client: str, session: str) -> Claims:
    """The guards that have held a call. They stay spent through a compaction."""
    return Claims(binding, client, session, "held")


def delegated(binding: Binding, client: str, session: str) -> Claims:
    """The items that bear on tasks given to subagents, whose start does not name its task."""
    return Claims(binding, client, session, "delegated")


def answered(binding: Binding, client: str, session: str) -> Claims:
    """The events that a hook has taken on. A client may run two of mneia's hooks for each."""
    return Claims(binding, client, session, "answered")
