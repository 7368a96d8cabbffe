"""A glance at what a transcript has gained. Reading it properly is the checkpoint's job."""

from __future__ import annotations

import json

from mneia_tui.base import files

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

# More than this is a task's worth of work, whatever it holds.
_GLANCE_BYTES = 4 * 1024 * 1024
_CODEX_ITEMS = ("UserMessage", "AgentMessage", "CommandExecution", "McpToolCall", "FileChange")
_GEMINI_LOSSES = (b'"<state_snapshot>', b'"$rewindTo"')
_GEMINI_ASIDES = ("<session_context>", "<state_snapshot>")


def count_entries(transcript: str, offset: int, enough: int) -> int:
    """How many prompts, answers and tool calls follow `offset`, counting no further than enough."""
    if (data := _since(transcript, offset)) is None:
        return enough
    entries: set[object] = set()
    lines = [line for line in data.split(b"\n") if line.strip()]
    is_known = False
    for number, line in enumerate(lines):
        try:
            record = json.loads(line.decode(errors="replace").lstrip("\ufeff"))
        except (ValueError, RecursionError):
            # Cursor writes its next entry over its closing line, so the offset lands inside it.
            entries.update([number] if number == 0 and offset and line.endswith(b"]}}") else ())
            continue
        if isinstance(record, dict) and (is_entry := _is_entry(record)) is not None:
            is_known = True
            # Gemini writes a message again whenever it changes.
            entries.update([str(record.get("id", number))] if is_entry else ())
            if len(entries) >= enough:
                break
    # An unknown format is attempted too, so that the failure is reported.
    return len(entries) if is_known else len(lines)


def has_commit(transcript: str, offset: int) -> bool:
    """Whether the agent has run `git commit` since `offset`, which often ends a task."""
    import re

    call = rb'"(?:command|cmd|arguments|input)": ?[^\n]{0,400}?\bgit commit\b'
    data = _since(transcript, offset) or b""
    return b"git commit" in data and re.search(call, data) is not None


def lost_its_context(transcript: str, offset: int) -> bool:
    """Whether Gemini has compressed or rewound its history, which no hook is told of."""
    data = _since(transcript, offset)
    return data is None or any(sign in data for sign in _GEMINI_LOSSES)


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


def _is_entry(record: dict[str, Any]) -> bool | None:
    """None for a line that no known client writes."""
    kind = record.get("type")
    if isinstance(payload := record.get("payload"), dict):
        item = payload.get("item")
        if payload.get("type") == "item_completed" and isinstance(item, dict):
            return item.get("type") in _CODEX_ITEMS
        return payload.get("type") in ("user_message", "agent_message")
    if isinstance(message := record.get("message"), dict):
        if record.get("isMeta") or record.get("isSidechain") or record.get("isCompactSummary"):
            return False
        return (kind or record.get("role")) in ("user", "assistant") and _speaks(message)
    if kind in ("user", "gemini") and "id" in record:
        return bool(record.get("toolCalls")) or _speaks(record)
    signs = ("sessionId", "uuid", "$set", "$patch", "$rewindTo")
    return False if kind in ("turn_ended", "info") or any(map(record.get, signs)) else None


def _speaks(message: dict[str, Any]) -> bool:
    """Whether it holds words or a call, not only thoughts or a call's result."""
    content = message.get("content")
    for part in content if isinstance(content, list) else [{"text": content}]:
        text = part.get("text") if isinstance(part, dict) else None
        if isinstance(text, str) and text and not text.startswith(_GEMINI_ASIDES):
            return True
        if isinstance(part, dict) and part.get("type") == "tool_use":
            return True
    return False
