"""The little that is kept of a tool call."""

from __future__ import annotations

from mneia_tui.capture.transcripts import prose
from mneia_tui.capture.transcripts.values import Record, mapping, mappings, string
from mneia_tui.text.plaintext import without_colour
from mneia_tui.text.redaction import redact

ABOUT_LIMIT = 200
OUTPUT_LIMIT = 400

_FILES = ("file_path", "filePath", "path", "absolute_path")
_SUBJECTS = (*_FILES, "pattern", "url", "query", "description")
_SHELL_FLAGS = ("-c", "-lc", "-Command")
# Far enough past a cut to see the whole of a secret that straddles it.
_SECRET_REACH = 300


def describe(name: object, arguments: object) -> str:
    """A shell call is its command; any other is its name and what it acted on."""
    given = mapping(arguments)
    command = given.get("command") or given.get("cmd")
    if isinstance(command, list):
        through_shell = len(command) == 3 and command[1] in _SHELL_FLAGS
        command = command[2] if through_shell else " ".join(map(string, command))
    if text := string(command):
        return call(text)
    for field in _SUBJECTS:
        if field in given:
            return call(f"{string(name)} {string(given[field])}")
    return string(name)[:ABOUT_LIMIT]


def call(text: str) -> str:
    return _shorten(text, ABOUT_LIMIT)


def excerpt(output: str) -> str:
    return _shorten(without_colour(output), OUTPUT_LIMIT)


def dialog(question: Record) -> str:
    """A question and its options, one to a line."""
    lines = [string(question.get("question"))]
    for option in mappings(question.get("options")):
        label, detail = string(option.get("label")), string(option.get("description"))
        lines.append(f"- {label}: {detail}" if detail else f"- {label}")
    return "\n".join(lines)


def _shorten(text: str, limit: int) -> str:
    text = prose.without_memory(text)
    # Half a secret would no longer be recognised later, so masking comes before the cut.
    if len(text) > limit:
        text = redact(text[: limit + _SECRET_REACH])[:limit]
    return text.strip()
