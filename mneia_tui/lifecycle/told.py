"""What an agent has been told, so that it is told nothing twice.

Hooks of parallel tool calls run at once. So a session's file is only ever appended to, a line for
each claim, and an id belongs to the first line that has it. No hook waits for a lock.
"""

from __future__ import annotations

import os
import time

from mneia_tui.base import home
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
_TWIN_LINES = 100
# In a claimant's place: the claims before this line no longer count.
_CLEARED = "cleared"


class Claims:
    """A session's claims on one topic."""

    __slots__ = ("_binding", "_path", "_topic")

    def __init__(self, binding: Binding, client: str, session: str, topic: str) -> None:
        self._binding = binding
        self._path = markers.path(binding, client, session, "claims")
        self._topic = topic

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
        recent = (
            name
            for at, name, ids in self._lines(last=_TWIN_LINES)
            if at >= since and occasion in ids
        )
        return next(recent, origin) != origin

    def clear(self) -> None:
        if os.path.exists(self._path):
            self._append(_CLEARED, ())

    def _append(self, claimant: str, ids: Iterable[str]) -> bool:
        try:
            home.folder("sessions", self._binding.key)
            with open(self._path, "ab", buffering=0) as file:
                # The first line break parts it from a line that a full disk cut short.
                line = f"{self._topic} {time.time():.0f} {claimant} {' '.join(ids)} ."
                file.write(f"\n{line}\n".encode())
        except (OSError, MneiaError):
            return False
        return True

    def _lines(self, last: int = 0) -> list[tuple[int, str, list[str]]]:
        try:
            with open(self._path, "rb") as file:
                _, *starts = file.read().split(f"\n{self._topic} ".encode())
        except OSError:
            return []
        found: list[tuple[int, str, list[str]]] = []
        for start in starts[-last:]:
            words = start.partition(b"\n")[0].decode("ascii", "replace").split()
            if len(words) > 2 and words[0].isdigit() and words[-1] == ".":
                found.append((int(words[0]), words[1], words[2:-1]))
                if words[1] == _CLEARED:
                    found.clear()
        return found


def in_context(binding: Binding, client: str, session: str, agent: str = "") -> Claims:
    """The items that a session's agent, or one of its subagents, has in its context."""
    return Claims(binding, client, session, f"told:{agent.encode(errors='replace').hex()[:100]}")


def held(binding: Binding, client: str, session: str) -> Claims:
    """The guards that have held a call. They stay spent through a compaction."""
    return Claims(binding, client, session, "held")


def delegated(binding: Binding, client: str, session: str) -> Claims:
    """The items that bear on tasks given to subagents, whose start does not name its task."""
    return Claims(binding, client, session, "delegated")


def answered(binding: Binding, client: str, session: str) -> Claims:
    """The events that a hook has taken on. A client may run two of mneia's hooks for each."""
    return Claims(binding, client, session, "answered")
