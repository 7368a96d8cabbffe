"""Who is calling a tool, from which session, and about which project."""

from __future__ import annotations

import os
import sqlite3
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass

from mcp.server.mcpserver import Context
from mcp.server.mcpserver.exceptions import ToolError

from mneia_tui import clients
from mneia_tui.base import clock
from mneia_tui.capture import markers, pauses
from mneia_tui.capture.failures import explained
from mneia_tui.errors import CopiedBindingError, MneiaError, NotSetUpError, RefusedError
from mneia_tui.memory.actor import Actor
from mneia_tui.memory.binding import Binding, find_binding, known_bindings
from mneia_tui.memory.store import Store
from mneia_tui.text.plaintext import one_line, shorten

_RUNNING_SECONDS = 10 * clock.MINUTE


@dataclass(frozen=True, slots=True)
class Caller:
    store: Store
    client: str | None
    session: str | None
    transcript: str | None

    @property
    def actor(self) -> Actor:
        return Actor(self.client or "agent", "agent")

    def without_private(self, text: str) -> str:
        from mneia_tui.capture.submission import without_private

        return without_private(self.store, text, self.client, self.session)


@contextmanager
def calling(context: Context[str | None], project: str) -> Iterator[Caller]:
    """Open the store for one call, on the call's own thread. Failures reach the agent as text."""
    try:
        with Store(_binding(context.request_context.lifespan_context, project)) as store:
            client = _client(context)
            caller = Caller(store, client, *_session(store.binding, client, context))
            if pauses.is_switched_off() or pauses.in_force(store.binding, caller.session):
                raise RefusedError(pauses.NOTICE, "Go on without it.")
            yield caller
    except (MneiaError, sqlite3.Error, OSError) as error:
        raise ToolError(one_line(str(explained(error)))) from error


def _binding(folder: str | None, project: str) -> Binding:
    try:
        here, problem = find_binding(folder and os.path.expanduser(folder)), None
    except CopiedBindingError:
        raise  # Naming the project must not be a way round it.
    except NotSetUpError as error:
        here, problem = None, error
    wanted = project.strip().casefold()
    if here and (not wanted or wanted in _names(here)):
        return here
    known = known_bindings()
    found = [binding for binding in known if wanted in _names(binding)]
    if len(found) == 1:
        return found[0]
    choices = ", ".join(f"{binding.name_for_agents} ({binding.root})" for binding in found or known)
    fix = f'Give "project" as one of these names or folders: {choices}.' if known else ""
    if problem and not wanted:
        raise NotSetUpError(problem.message, f"{problem.fix} {fix}".strip())
    count = "More than one project" if found else "No project"
    raise NotSetUpError(
        f"{count} on this machine is named {project[:80]!r}.",
        fix or "Run `mneia init` in its repository.",
    )


def _names(binding: Binding) -> set[str]:
    return {name.casefold() for name in (binding.name, binding.project, binding.root)}


def _client(context: Context[str | None]) -> str | None:
    if (parameters := context.session.client_params) is None:
        return None
    name = shorten(one_line(parameters.client_info.name), 40)
    known = (each.name for each in clients.every() if name.lower().startswith(each.mcp_name))
    return next(known, name or None)


def _session(
    binding: Binding, client: str | None, context: Context[str | None]
) -> tuple[str | None, str | None]:
    """The session and its transcript, as far as they are known."""
    record = clients.find(client) or clients.Client()
    named: object = os.environ.get(record.session_variable)
    if record.mcp_session_key:
        named = dict(context.request_context.meta or {}).get(record.mcp_session_key)
    if client and isinstance(named, str) and named:
        marker = markers.load(binding, client, named)
        # A server outlives a `/clear`, and its environment goes on naming the old session.
        if marker is None or not marker.ended or record.mcp_session_key:
            return named, _readable(marker.transcript) if marker else None
    running = [marker for marker in markers.every(binding) if _is_running(marker, client)]
    # With two at work, only a quote can tell which of them is calling.
    if len(running) == 1:
        return running[0].session, _readable(running[0].transcript)
    return None, None


def _is_running(marker: markers.Marker, client: str | None) -> bool:
    if marker.client == client and not marker.ended:
        with suppress(OSError, MneiaError):
            clients.named(marker.client).update_transcript(marker.session)
            return time.time() - os.stat(marker.transcript).st_mtime < _RUNNING_SECONDS
    return False


def _readable(transcript: str) -> str | None:
    return transcript if markers.has_begun(transcript) else None
