"""One event of a session in the same terms for every client, and what its agent has been told.

Hooks of parallel tool calls run at once. So a session's file of claims is only appended to, and an
id belongs to the first line that has it. No hook waits for a lock.
"""

from __future__ import annotations

import os
import time

from mneia_tui.base import home
from mneia_tui.capture import markers
from mneia_tui.errors import MneiaError

TYPE_CHECKING = False
if TYPE_CHECKING:
    import sqlite3
    from collections.abc import Iterable
    from typing import Any

    from mneia_tui.clients import Client
    from mneia_tui.memory.binding import Binding

# Claimed like an id, by a context that has had its brief.
BRIEF = "brief"
# Likewise, before a seq: the context has heard of the verdicts up to that entry.
HEARD = "@"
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

    def go_back_to_brief(self) -> None:
        """After a rewind, which may have taken any reminder with it."""
        kept = [item_id for _, _, ids in self._lines() if BRIEF in ids for item_id in ids]
        self.clear()
        self.claim(kept)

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


def held_claims(binding: Binding, client: str, session: str) -> Claims:
    """The calls that guards have held, and the guards that are spent. A compaction keeps both."""
    return Claims(binding, client, session, "held")


def delegated_claims(binding: Binding, client: str, session: str) -> Claims:
    """The items that bear on tasks given to subagents, whose start does not name its task."""
    return Claims(binding, client, session, "delegated")


def answered_claims(binding: Binding, client: str, session: str) -> Claims:
    """The events that a hook has taken on. A client may run two of mneia's hooks for each."""
    return Claims(binding, client, session, "answered")


# The fields that tell one event from the next of its kind. A client sends only some of them.
_OCCASION = (
    *("agent_id", "source", "trigger", "generation_id", "prompt_id", "turn_id"),
    *("tool_use_id", "timestamp"),
)


class Event:
    def __init__(self, client: Client, fields: dict[str, Any], origin: str = "") -> None:
        self.fields = fields = client.payload(fields)
        self.client = client
        # Where the hook is set up: in the plugin, or in one client's own or project settings.
        self.origin = origin or client.name
        self.session = self.text("conversation_id") or self.text("session_id")
        # A subagent's events carry its parent's session, and this.
        self.agent = self.text("agent_id")
        roots = fields.get("workspace_roots")
        named = [*(roots if isinstance(roots, list) else ()), fields.get("cwd")]
        # Cursor may name no folder, and Claude Code's follows its shell out of the project.
        self.launch_folder = _as_path(os.environ.get(client.launch_folder_variable))
        self.folders = list(filter(None, map(_as_path, named))) or [self.launch_folder]
        transcript = _as_path(fields.get("transcript_path"))
        if not transcript and self.session.replace("-", "").replace("_", "").isalnum():
            transcript = _as_path(client.transcript(self.session))
        self.transcript = transcript and os.path.realpath(transcript)

    def text(self, name: str) -> str:
        value = self.fields.get(name)
        return value if isinstance(value, str) else ""

    def marker(self, binding: Binding) -> markers.Marker:
        """For an event that shows the session to be alive. Its start may have been missed."""
        found = markers.load(binding, self.client.name, self.session)
        marker = found or markers.Marker(self.client.name, self.session)
        marker.follow(self.transcript)
        marker.ended = False
        if not marker.account:
            self.note_account(binding, marker)
        return marker

    def note_account(self, binding: Binding, marker: markers.Marker) -> None:
        if self.client.vendor:
            from mneia_tui.capture import accounts

            folder = self.launch_folder or self.folders[-1] or binding.root
            marker.account = accounts.note(self.client, folder, in_hook=True)

    def told(self, binding: Binding) -> Claims:
        return in_context(binding, self.client.name, self.session, self.agent)

    def note_rewind(self, binding: Binding) -> None:
        self.told(binding).go_back_to_brief()
        held_claims(binding, self.client.name, self.session).clear()

    def is_answered_elsewhere(self, binding: Binding, hook: str) -> bool:
        """A client may run two of mneia's hooks for an event. False for the first that asks."""
        occasion = ascii([hook, *map(self.text, _OCCASION)]).replace(" ", "")
        claims = answered_claims(binding, self.client.name, self.session)
        return claims.goes_to_another(occasion, self.origin)

    @property
    def is_continuation(self) -> bool:
        """Whether this turn only ran because some stop hook asked for another."""
        return bool(self.fields.get("stop_hook_active") or self.fields.get("loop_count"))


class Reply:
    __slots__ = ("context", "fields", "holds", "notices", "question")

    def __init__(self) -> None:
        # For the agent, and for the person.
        self.context = ""
        self.notices: list[str] = []
        # A guard holds the tool call, and `context` is the reason.
        self.holds = False
        # With this, the client puts the held call to the person.
        self.question = ""
        # More of the output, in the client's own terms.
        self.fields: dict[str, object] = {}


def connect(binding: Binding) -> sqlite3.Connection:
    """The store, with the latest personal items, and with no long wait for another process."""
    from mneia_tui.memory.db import (
        database,
        personal,  # A stop seldom needs SQLite.
    )

    db = database.connect(binding, database.HOOK_WAIT_SECONDS)
    if personal.is_behind(db, binding):
        from mneia_tui.memory.personal import catch_up

        catch_up(db, binding)
    return db


def as_of(item_id: str, verdict_seq: int) -> str:
    """Among what a context was told: an item, as one verdict left it."""
    return f"{item_id}@{verdict_seq}"


def heard_at(told: Iterable[str]) -> list[int]:
    """The seqs at which a context was brought up to date, in order. The first is its brief's."""
    return sorted(int(claim[1:]) for claim in told if claim.startswith(HEARD))


def _as_path(value: object) -> str:
    """An absolute path, or "". The process's own folder says nothing about the project."""
    if not isinstance(value, str) or "\0" in value:
        return ""
    if os.name == "nt" and value[:1] + value[2:3] == "/:":
        value = value[1:]  # Cursor writes /c:/work.
    path = os.path.expanduser(os.fsdecode(value.encode(errors="replace")))
    return path if os.path.isabs(path) else ""
