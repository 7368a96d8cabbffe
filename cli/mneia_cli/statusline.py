"""`mneia statusline`: as quick as a hook, and silent about whatever goes wrong."""

from __future__ import annotations

import json
import os
import stat
import sys

from mneia_cli import hooks
from mneia_tui import clients
from mneia_tui.base import files, settings
from mneia_tui.capture import pauses, progress
from mneia_tui.memory.binding import find_binding, store_path

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, NoReturn

# Set for the person's own command, which may call mneia's in turn.
_NESTED = "MNEIA_IN_STATUSLINE"
_LOCK_SECONDS = 0.1
# A client writes its JSON as it starts the command. A pipe that stays silent is someone else's.
_INPUT_SECONDS = 0.05


def run_if_plain(arguments: list[str]) -> None:
    """Anything but the lines that `install` writes is left to Typer."""
    if arguments in ([], ["--inherit"]):
        run(None, inherit=bool(arguments))
    if len(arguments) == 2 and arguments[0] == "--after":
        run(arguments[1], inherit=False)


def run(after: str | None, *, inherit: bool) -> NoReturn:
    try:
        fields = (_has_input() and hooks.read_payload(_INPUT_SECONDS)) or {}
        if inherit and not os.environ.get(_NESTED):
            after = _own_command()
        own = _output_of(after, fields) if after else b""
        ours = b"" if b"mneia: " in own else _line(fields).encode()
        if line := b"  ".join(filter(None, [own, ours])):
            sys.stdout.buffer.write(line + b"\n")
            sys.stdout.flush()
    finally:
        os._exit(0)  # A thread may still be waiting for input.


def _has_input() -> bool:
    """A shell's prompt leaves the terminal on standard input, and those keys are the person's."""
    try:
        return not stat.S_ISCHR(os.fstat(0).st_mode)
    except OSError:
        return False


def _line(fields: dict[str, Any]) -> str:
    from mneia_tui.memory.db import database, shelves

    try:
        workspace = fields.get("workspace") or {}
        binding = find_binding(workspace.get("project_dir") or fields.get("cwd"))
        if pauses.is_switched_off() or not os.path.exists(store_path(binding)):
            return ""
        db = database.connect(binding, _LOCK_SECONDS)
        waiting = shelves.count_waiting(db)
        db.close()
        parts = [f"{waiting:,} to review"] if waiting else []
        # The rules are done sooner than the line is drawn again.
        if progress.is_reading(binding) and settings.uses_a_model():
            parts.append("reading…")
    except Exception:
        return ""  # The person's own line must still be shown. `doctor` names the cause.
    return f"mneia: {', '.join(parts)}" if parts else ""


def _own_command() -> str | None:
    client = next(each for each in clients.every() if each.local_file)
    default = os.path.expanduser(f"~/{os.path.dirname(client.local_file)}")
    folder = os.environ.get(client.folder_variable) or default
    try:
        with open(os.path.join(folder, "settings.json"), "rb") as file:
            return str(json.loads(files.decode_loosely(file.read()))["statusLine"]["command"])
    except (OSError, ValueError, LookupError, TypeError):
        return None


def _output_of(command: str, fields: dict[str, Any]) -> bytes:
    import shutil
    import subprocess

    done = subprocess.run(
        [shutil.which("bash") or "sh", "-c", command],
        input=json.dumps(fields, ensure_ascii=False, separators=(",", ":")).encode(),
        stdout=subprocess.PIPE,
        env={**os.environ, _NESTED: "1"},
    )
    return done.stdout.rstrip(b"\r\n")
