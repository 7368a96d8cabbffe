"""`mneia hook`: whatever happens, it is quick and it exits 0."""

from __future__ import annotations

import json
import os

from mneia_cli.hooks.event import Event, read_payload
from mneia_cli.hooks.replies import MAX_BYTES, Reply
from mneia_tui.capture import markers, pauses
from mneia_tui.errors import NotSetUpError
from mneia_tui.memory.binding import config_for, find_binding

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import NoReturn

    from mneia_tui.memory.binding import Binding

HOOKS = ("session-start", "prompt", "stop", "pre-compact", "session-end")
# Set for a client that mneia itself runs as its extractor.
EXTRACTING = "MNEIA_EXTRACTING"
# Set by `doctor`, to learn whether a configured command reaches this code.
PROBE = "MNEIA_PROBE"


def main(arguments: list[str]) -> NoReturn:
    try:
        if not os.environ.get(EXTRACTING):
            _run(arguments)
    finally:
        # Any other code can block the prompt or start another turn. Leaving this way also spares
        # the interpreter's clean-up, and a thread that may still be waiting for input.
        os._exit(0)


def _run(arguments: list[str]) -> None:
    words = [word for argument in arguments for word in argument.split("=", 1)]
    hook = next((word for word in words if word in HOOKS), None)
    client = words[words.index("--client") + 1] if "--client" in words[:-1] else None
    if hook is None or client not in MAX_BYTES:
        _write(2, f"Usage: mneia hook {'|'.join(HOOKS)} --client {'|'.join(MAX_BYTES)}")
        return
    if (fields := read_payload()) is None:
        return
    if os.environ.get(PROBE):
        from mneia_tui import __version__

        _write(1, json.dumps({"mneia": __version__, "hook": hook, "client": client}))
        return
    event = Event(client, fields)
    # A subagent's events carry its parent's session, whose state they must not disturb.
    if fields.get("agent_id"):
        return
    reply = Reply()
    binding = _binding(event, reply)
    if _is_kept_out(hook, binding, event):
        return
    if binding:
        try:
            _handle(hook, binding, event, reply)
        except Exception as error:
            from mneia_cli.hooks import faults

            faults.report(binding, hook, error, reply)
    elif hook != "session-start":
        return
    if shaped := reply.to_json(event.client, hook):
        _write(1, json.dumps(shaped))


def _is_kept_out(hook: str, binding: Binding | None, event: Event) -> bool:
    """A session started with MNEIA_OFF is noted as paused, so that no backfill reads it."""
    is_off = pauses.is_switched_off()
    if binding is None:
        return is_off
    if hook == "session-start" and event.session:
        transcripts = [event.transcript] if event.transcript else []
        if is_off:
            pauses.begin(binding, event.session, transcripts, by_variable=True)
        elif any(pause.by_variable for pause in pauses.in_force(binding, event.session)):
            pauses.end(binding, event.session, [(event.session, path) for path in transcripts])
    return is_off or bool(pauses.in_force(binding, event.session))


def _handle(hook: str, binding: Binding, event: Event, reply: Reply) -> None:
    if hook in ("session-start", "prompt"):
        from mneia_cli.hooks import on_start

        (on_start.start if hook == "session-start" else on_start.prompt)(binding, event, reply)
        return
    from mneia_cli.hooks import on_stop

    if hook == "stop":
        on_stop.stop(binding, event, reply)
    else:
        on_stop.flush(binding, event, compacting=hook == "pre-compact")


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
        if os.path.exists(markers.path(binding, event.client, event.session)):
            return binding
        first = first or (binding if folder in event.folders else None)
    return first


def _has_a_config(folder: str) -> bool:
    parent = os.path.dirname(folder)
    return bool(config_for(folder)) or (parent != folder and _has_a_config(parent))


def _write(descriptor: int, line: str) -> None:
    with open(descriptor, "wb", closefd=False) as stream:
        stream.write(f"{line}\n".encode())
