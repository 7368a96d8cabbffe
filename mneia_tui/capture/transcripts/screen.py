"""Claude Code's `/export`: the screen as text, where a mark opens each indented block."""

from __future__ import annotations

import re

from mneia_tui.capture.transcripts import prose
from mneia_tui.capture.transcripts.turn import Reading, Turn
from mneia_tui.capture.transcripts.values import digest
from mneia_tui.clients.claude_code import CLIENT

_PROMPT = re.compile(r"^[>❯] ", re.MULTILINE)
_REPLY = re.compile(r"^[⏺●] ", re.MULTILINE)
# A block ends at the margin, or where the output of a tool or a hook begins.
_BLOCK = re.compile(r"^(?:([>❯])|[⏺●]) (.*+(?:\n(?: {2}(?! *+⎿).*+|$))*+)", re.MULTILINE)
_CALL = re.compile(r"[\w:. -]{1,80}(?:\(.*\)| \(MCP\).*|\(ctrl\+o to expand\))$", re.DOTALL)
_OUTPUT = re.compile(r"\n *+⎿")
_COMMAND = re.compile(r"/[\w:-]+(?: \S+){0,2}$")
_BANNER_REACH = 4000


def is_screen(text: str) -> bool:
    """A session's prompts and replies, with nothing before them but the client's banner."""
    prompt = _PROMPT.search(text, 0, _BANNER_REACH)
    if not prompt or not _REPLY.search(text):
        return False
    banner = text[: prompt.start()].strip()
    return not banner or (not banner[0].isascii() and "Claude Code" in banner)


def read(text: str) -> Reading:
    reading = Reading(CLIENT.name, None, None, {})
    key, line, counted = "", 1, 0
    for block in _BLOCK.finditer(text):
        line, counted = line + text.count("\n", counted, block.start()), block.start()
        rows = (row.removeprefix("  ").rstrip() for row in block[2].split("\n"))
        body = "\n".join(rows).strip()
        key = digest(key, body)
        if block[1]:
            for index, (form, piece) in enumerate(prose.typed(body)):
                if not _COMMAND.match(piece):
                    turn = Turn(f"{key}#{index}", prose.author(form), form, piece, line)
                    reading.turns.append(turn)
        elif not (_CALL.match(body) and _OUTPUT.match(text, block.end())):
            said = prose.spoken(body)
            reading.turns += [Turn(key, "assistant", "message", said, line)] if said else []
    return reading
