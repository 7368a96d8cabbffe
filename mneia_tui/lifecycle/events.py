"""One event of a session, in the same terms for every client, and the answer to it."""

from __future__ import annotations

import os

from mneia_tui.capture import markers
from mneia_tui.lifecycle import told

TYPE_CHECKING = False
if TYPE_CHECKING:
    import sqlite3
    from typing import Any

    from mneia_tui.clients import Client
    from mneia_tui.memory.binding import Binding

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

    def told(self, binding: Binding) -> told.Claims:
        return told.in_context(binding, self.client.name, self.session, self.agent)

    def is_answered_elsewhere(self, binding: Binding, hook: str) -> bool:
        """A client may run two of mneia's hooks for an event. False for the first that asks."""
        occasion = ascii([hook, *map(self.text, _OCCASION)]).replace(" ", "")
        claims = told.answered(binding, self.client.name, self.session)
        return claims.goes_to_another(occasion, self.origin)

    @property
    def is_continuation(self) -> bool:
        """Whether this turn only ran because some stop hook asked for another."""
        return bool(self.fields.get("stop_hook_active") or self.fields.get("loop_count"))


class Reply:
    __slots__ = ("context", "fields", "holds", "notices")

    def __init__(self) -> None:
        # For the agent, and for the person.
        self.context = ""
        self.notices: list[str] = []
        # A guard holds the tool call, and `context` is the reason.
        self.holds = False
        # More of the output, in the client's own terms.
        self.fields: dict[str, object] = {}


def connect(binding: Binding) -> sqlite3.Connection:
    """The store, with the latest personal items, and with no long wait for another process."""
    from mneia_tui.memory.db import database, personal  # A stop seldom needs SQLite.

    db = database.connect(binding, database.HOOK_WAIT_SECONDS)
    if personal.is_behind(db, binding):
        from mneia_tui.memory.personal import catch_up

        catch_up(db, binding)
    return db


def _as_path(value: object) -> str:
    """An absolute path, or "". The process's own folder says nothing about the project."""
    if not isinstance(value, str) or "\0" in value:
        return ""
    if os.name == "nt" and value[:1] + value[2:3] == "/:":
        value = value[1:]  # Cursor writes /c:/work.
    path = os.path.expanduser(os.fsdecode(value.encode(errors="replace")))
    return path if os.path.isabs(path) else ""
