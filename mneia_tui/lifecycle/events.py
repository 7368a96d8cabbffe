"""One event of a session, in the same terms for every client, and the answer to it."""

from __future__ import annotations

import os

from mneia_tui.capture import markers, pauses
from mneia_tui.errors import NotSetUpError
from mneia_tui.lifecycle import told
from mneia_tui.memory.binding import config_for, find_binding, is_bound_out_of_sight

TYPE_CHECKING = False
if TYPE_CHECKING:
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


def answer(hook: str, event: Event) -> Reply | None:
    """Do what the event asks for. None where mneia keeps out of the session."""
    reply = Reply()
    binding = _binding(event, reply)
    if _is_kept_out(hook, binding, event):
        return None
    if binding is None and hook != "session-start":
        reply.notices.clear()
    elif (
        binding is None
        and not reply.notices
        and any(map(is_bound_out_of_sight, filter(None, event.folders)))
    ):
        reply.notices.append(
            "Nothing is told here: this checkout lacks .mneia/config.json. "
            "`mneia init` says how to get it."
        )
    try:
        if hook in ("tool", "after-tool") and event.session:
            from mneia_tui.lifecycle import tools

            # Most calls need no answer, so this asks `is_answered_elsewhere` only once it has one.
            tools.tool(binding, event, reply, has_run=hook == "after-tool")
        elif binding and hook not in ("tool", "after-tool"):
            _handle(hook, binding, event, reply)
    except Exception as error:
        from mneia_tui.lifecycle import notices

        if binding:
            notices.report_failure(binding, hook, error, reply)
    return reply if binding or reply.context or reply.notices else None


def _handle(hook: str, binding: Binding, event: Event, reply: Reply) -> None:
    """Each hook imports only the module that answers it."""
    if event.is_answered_elsewhere(binding, hook):
        return
    if hook == "subagent-start":
        from mneia_tui.lifecycle import tools

        if event.agent and hook in event.client.events:
            tools.subagent(binding, event, reply)
    elif hook == "prompt":
        from mneia_tui.lifecycle import prompt

        prompt.prompt(binding, event, reply)
    elif event.agent:
        # The rest is about the parent's session, which a subagent must not disturb.
        if hook == "pre-compact":
            event.told(binding).clear()
    elif hook == "session-start":
        from mneia_tui.lifecycle import start

        start.start(binding, event, reply)
    else:
        from mneia_tui.lifecycle import stop

        event.client.update_transcript(event.session)
        if hook == "stop":
            stop.stop(binding, event, reply)
        else:
            stop.flush(binding, event, compacting=hook == "pre-compact")


def _is_kept_out(hook: str, binding: Binding | None, event: Event) -> bool:
    """A session started with MNEIA_OFF is noted as paused, so that no backfill reads it."""
    is_off = pauses.is_switched_off()
    if binding is None:
        return is_off
    if hook == "session-start" and event.session and not event.agent:
        transcripts = [event.transcript] if event.transcript else []
        if is_off:
            pauses.begin(binding, event.session, transcripts, by_variable=True)
        elif any(pause.by_variable for pause in pauses.in_force(binding, event.session)):
            pauses.end(binding, event.session, [(event.session, path) for path in transcripts])
    return is_off or bool(pauses.in_force(binding, event.session))


def _binding(event: Event, reply: Reply) -> Binding | None:
    """A session stays with the project that it started in, wherever its shell has gone since."""
    first = None
    for folder in filter(None, dict.fromkeys([*event.folders, event.launch_folder])):
        try:
            binding = find_binding(folder)
        except NotSetUpError as error:
            if folder in event.folders and _has_a_config(folder):
                reply.notices.append(str(error))
            continue
        if os.path.exists(markers.path(binding, event.client.name, event.session)):
            return binding
        first = first or (binding if folder in event.folders else None)
    return first


def _has_a_config(folder: str) -> bool:
    parent = os.path.dirname(folder)
    return bool(config_for(folder)) or (parent != folder and _has_a_config(parent))


def _as_path(value: object) -> str:
    """An absolute path, or "". The process's own folder says nothing about the project."""
    if not isinstance(value, str) or "\0" in value:
        return ""
    if os.name == "nt" and value[:1] + value[2:3] == "/:":
        value = value[1:]  # Cursor writes /c:/work.
    path = os.path.expanduser(os.fsdecode(value.encode(errors="replace")))
    return path if os.path.isabs(path) else ""
