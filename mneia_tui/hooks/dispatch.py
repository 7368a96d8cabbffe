"""Passing an event to the module that answers it, unless mneia keeps out of the session."""

from __future__ import annotations

import os

from mneia_tui.capture import markers, pauses
from mneia_tui.errors import NotSetUpError
from mneia_tui.hooks.event import Event, Reply
from mneia_tui.memory.binding import config_for, find_binding, is_bound_out_of_sight

TYPE_CHECKING = False
if TYPE_CHECKING:
    from mneia_tui.memory.binding import Binding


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
            from mneia_tui.hooks import tools

            # Most calls need no answer, so this asks `is_answered_elsewhere` only once it has one.
            tools.tool(binding, event, reply, has_run=hook == "after-tool")
        elif binding and hook not in ("tool", "after-tool"):
            _handle(hook, binding, event, reply)
    except Exception as error:
        from mneia_tui.hooks import notices

        if binding:
            notices.report_failure(binding, hook, error, reply)
    return reply if binding or reply.context or reply.notices else None


def _handle(hook: str, binding: Binding, event: Event, reply: Reply) -> None:
    """Each hook imports only the module that answers it."""
    if event.is_answered_elsewhere(binding, hook):
        return
    if hook == "subagent-start":
        from mneia_tui.hooks import tools

        if event.agent and hook in event.client.events:
            tools.subagent(binding, event, reply)
    elif hook == "prompt":
        from mneia_tui.hooks import prompt

        prompt.prompt(binding, event, reply)
    elif event.agent:
        # The rest is about the parent's session, which a subagent must not disturb.
        if hook == "pre-compact":
            event.told(binding).clear()
    elif hook == "session-start":
        from mneia_tui.hooks import start

        start.start(binding, event, reply)
    else:
        from mneia_tui.hooks import stop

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
