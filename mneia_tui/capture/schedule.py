"""When a stop starts a capture: the debounce. Light enough for a hook.

Clients fire a stop after every turn. The rules cost nothing, and read after any real work. A model
costs a call, so it reads at once only now and then, and otherwise when the session falls silent.
"""

from __future__ import annotations

import json
import re

from mneia_tui import clients
from mneia_tui.base import clock, files, settings

TYPE_CHECKING = False
if TYPE_CHECKING:
    from mneia_tui.capture.markers import Marker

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


NOW, WHEN_IDLE = "now", "when idle"
# Fewer new entries than this are an exchange in the middle of a task, not the end of one.
TASK_ENTRIES = 6
# A session may be read at once this many times in so long.
_READS, _PERIOD = 2, 30 * clock.MINUTE


def after_stop(marker: Marker) -> str | None:
    """`NOW`, `WHEN_IDLE`, or None if there is nothing to read yet."""
    if not (entries := new_entries(marker)):
        return None
    if not settings.uses_a_model():
        return NOW if entries >= TASK_ENTRIES else None
    commits = has_commit(marker.transcript, marker.tried.get(marker.transcript, 0))
    return for_a_model(entries, commits, marker.reads, clock.seconds())


def new_entries(marker: Marker) -> int:
    """Since the last attempt to read, counted up to `TASK_ENTRIES`."""
    tried = marker.tried.get(marker.transcript, 0)
    return count_entries(marker.client, marker.transcript, tried, TASK_ENTRIES)


def for_a_model(entries: int, commits: bool, reads: list[float], now: float) -> str:
    recent = sum(0 <= now - read < _PERIOD for read in reads)
    if commits or (entries >= TASK_ENTRIES and recent < _READS):
        return NOW
    return WHEN_IDLE


def note_read(marker: Marker, size: int) -> None:
    """Whatever comes of the attempt: the watermark says what was captured."""
    marker.tried[marker.transcript] = size
    marker.reads = [*marker.reads, clock.seconds()][-_READS:]
    marker.stopped_at = 0.0
