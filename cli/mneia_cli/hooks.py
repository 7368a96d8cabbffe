"""`mneia hook`: whatever happens, it is quick and it exits 0."""

from __future__ import annotations

import _thread
import json
import os

from mneia_tui import __version__, clients
from mneia_tui.base import files
from mneia_tui.hooks import dispatch, event

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, NoReturn

HOOKS = (
    *("session-start", "prompt", "tool", "after-tool", "subagent-start"),
    *("stop", "pre-compact", "session-end"),
)
# Set for a client that mneia itself runs as its extractor.
EXTRACTING = "MNEIA_EXTRACTING"
# Set by `doctor`, to learn whether a configured command reaches this code.
PROBE = "MNEIA_PROBE"
_PATIENCE_SECONDS = 0.5
# Payloads hold the last prompt and answer, pastes and all.
_LARGEST_PAYLOAD = 32 * files.MIB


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
    name = words[words.index("--client") + 1] if "--client" in words[:-1] else None
    client = clients.find(name)
    if hook is None or client is None or hook not in client.events:
        names = "|".join(each.name for each in clients.every() if each.events)
        _write(2, f"Usage: mneia hook {'|'.join(HOOKS)} --client {names}")
        return
    if (fields := read_payload(_PATIENCE_SECONDS)) is None:
        return
    if os.environ.get(PROBE):
        _write(1, json.dumps({"mneia": __version__, "hook": hook, "client": name}))
        return
    for sign, other in client.also_run_by.items():
        if sign in fields or sign in os.environ:
            client = clients.named(other)
    # Git sets GIT_PREFIX for an alias, which is how the lines that 0.2 committed run mneia.
    is_teams = "--team" in words or "GIT_PREFIX" in os.environ
    origin = "plugin" if "--plugin" in words else f"{name}{'-team' * is_teams}"
    if reply := dispatch.answer(hook, event.Event(client, fields, origin or "")):
        notice = "mneia: " + " ".join(reply.notices) if reply.notices else ""
        if reply.question:
            _write(1, json.dumps(client.question(reply.question, reply.context)))
            return
        if reply.holds:
            _write(1, json.dumps(client.reply(hook, "", notice) | client.refusal(reply.context)))
            return
        if notice and (progress := client.progress(notice)):
            _write(1, json.dumps(progress))
        if shaped := client.reply(hook, reply.context, notice) | reply.fields:
            _write(1, json.dumps(shaped))


def read_payload(seconds: float) -> dict[str, Any] | None:
    """The JSON object on standard input, without waiting for a pipe that is never closed."""
    found: list[dict[str, Any] | None] = [None]
    done = _thread.allocate_lock()
    done.acquire()

    def read() -> None:
        try:
            found[0] = _read_object()
        except OSError:
            return
        finally:
            done.release()

    # A thread, since Windows cannot wait on a pipe with a time limit.
    _thread.start_new_thread(read, ())
    done.acquire(timeout=seconds)
    return found[0]


def _read_object() -> dict[str, Any] | None:
    data = bytearray()
    while len(data) <= _LARGEST_PAYLOAD and (chunk := os.read(0, files.MIB)):
        data += chunk
        if chunk.rstrip()[-1:] == b"}" and (fields := _parse(data)) is not None:
            return fields
    return _parse(data)


def _parse(data: bytearray) -> dict[str, Any] | None:
    try:
        fields = json.loads(files.decode_loosely(bytes(data)))
    except (ValueError, RecursionError):
        return None
    return fields if isinstance(fields, dict) else None


def _write(descriptor: int, line: str) -> None:
    with open(descriptor, "wb", closefd=False) as stream:
        stream.write(f"{line}\n".encode())
