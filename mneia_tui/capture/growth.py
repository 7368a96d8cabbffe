"""A glance at what a transcript has gained. Reading it properly is the checkpoint's job."""

from __future__ import annotations

import json
import re

from mneia_tui import clients
from mneia_tui.base import files

# More than this is a task's worth of work, whatever it holds.
_GLANCE_BYTES = 4 * 1024 * 1024


def count_entries(client: str, transcript: str, offset: int, enough: int) -> int:
    """How many prompts, answers and tool calls follow `offset`, counting no further than enough."""
    if (data := _since(transcript, offset)) is None:
        return enough
    reader = clients.find(client) or clients.Client()
    entries: set[object] = set()
    lines = [line for line in data.split(b"\n") if line.strip()]
    is_known = False
    for number, line in enumerate(lines):
        try:
            record = json.loads(line)
        except (ValueError, RecursionError):
            # Cursor writes its next entry over its closing line, so the offset lands inside it.
            if number == 0 and offset and line.endswith(b"]}}"):
                entries.add(number)
            continue
        if isinstance(record, dict) and (is_entry := reader.is_entry(record)) is not None:
            is_known = True
            # Gemini writes a message again whenever it changes.
            if is_entry:
                entries.add(str(record.get("id", number)))
            if len(entries) >= enough:
                break
    # An unknown format is attempted too, so that the failure is reported.
    return len(entries) if is_known else len(lines)


def has_commit(transcript: str, offset: int) -> bool:
    """Whether the agent has run `git commit` since `offset`, which often ends a task."""
    call = rb'"(?:command|cmd|arguments|input)": ?[^\n]{0,400}?\bgit commit\b'
    data = _since(transcript, offset) or b""
    return b"git commit" in data and re.search(call, data) is not None


def holds_any(transcript: str, offset: int, signs: tuple[bytes, ...]) -> bool:
    """Whether one of the signs follows `offset`, or may in a stretch too long to search."""
    data = _since(transcript, offset)
    return data is None or any(sign in data for sign in signs)


def has_private_tag(transcript: str, offset: int) -> bool:
    """Whether a `<private>` tag, however it is escaped, may follow `offset`."""
    signs = (b"private>", b"private&gt;", b"private\\u003e", b"private\\\\>", b"off the record")
    size = files.size_of(transcript)
    if size in (0, offset):
        return False
    with open(transcript, "rb") as file:
        file.seek(offset if offset < size else 0)
        while lines := b"".join(file.readlines(_GLANCE_BYTES)).lower():
            if any(sign in lines for sign in signs):
                return True
    return False


def _since(transcript: str, offset: int) -> bytes | None:
    """None if there is more than a glance can take in."""
    size = files.size_of(transcript)
    if size in (0, offset):
        return b""
    start = offset if offset < size else 0  # It was rewritten.
    if size - start > _GLANCE_BYTES:
        return None
    with open(transcript, "rb") as file:
        file.seek(start)
        return file.read(size - start)
