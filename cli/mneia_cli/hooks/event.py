"""One event of a hook: the client's payload, in the same terms for every client."""

from __future__ import annotations

import _thread
import json
import os

from mneia_tui.base import files

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_PATIENCE_SECONDS = 0.5
# Payloads hold the last prompt and answer, pastes and all.
_LARGEST_PAYLOAD = 32 * files.MIB
_LAUNCH_FOLDERS = {"claude-code": "CLAUDE_PROJECT_DIR", "cursor": "CURSOR_PROJECT_DIR"}


class Event:
    __slots__ = ("client", "fields", "folders", "launch_folder", "session", "transcript")

    def __init__(self, client: str, fields: dict[str, Any]) -> None:
        self.fields = fields
        # Cursor also runs the hooks that are set up for Claude Code.
        self.client = "cursor" if "cursor_version" in fields else client
        self.session = self.text("conversation_id") or self.text("session_id")
        roots = fields.get("workspace_roots")
        named = [*(roots if isinstance(roots, list) else ()), fields.get("cwd")]
        # Cursor may name no folder, and Claude Code's follows its shell out of the project.
        self.launch_folder = _as_path(os.environ.get(_LAUNCH_FOLDERS.get(self.client, "")))
        self.folders = list(filter(None, map(_as_path, named))) or [self.launch_folder]
        transcript = _as_path(fields.get("transcript_path"))
        self.transcript = transcript and os.path.realpath(transcript)

    def text(self, name: str) -> str:
        value = self.fields.get(name)
        return value if isinstance(value, str) else ""

    @property
    def is_continuation(self) -> bool:
        """Whether this turn only ran because some stop hook asked for another."""
        return bool(self.fields.get("stop_hook_active") or self.fields.get("loop_count"))


def read_payload() -> dict[str, Any] | None:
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
    done.acquire(timeout=_PATIENCE_SECONDS)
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


def _as_path(value: object) -> str:
    """An absolute path, or "". The process's own folder says nothing about the project."""
    if not isinstance(value, str) or "\0" in value:
        return ""
    if os.name == "nt" and value[:1] + value[2:3] == "/:":
        value = value[1:]  # Cursor writes /c:/work.
    path = os.path.expanduser(os.fsdecode(value.encode(errors="replace")))
    return path if os.path.isabs(path) else ""
