"""The confirmed items as Markdown, alone or as a marked block in someone else's file."""

from __future__ import annotations

import re
import sqlite3
from pathlib import Path

from mneia_tui.base import files
from mneia_tui.errors import BadInputError
from mneia_tui.memory.db import item_rows
from mneia_tui.memory.journal import SHORT_ID
from mneia_tui.memory.store import Store
from mneia_tui.text.plaintext import one_line
from mneia_tui.text.statements import BLOCK_BEGIN, BLOCK_END, CODE_SPAN, block_marks

_HEADINGS = {
    "constraint": "Constraints",
    "decision": "Decisions",
    "dead_end": "Dead ends: do not try again",
    "open_question": "Open questions",
    "fact": "Facts",
    "artifact_ref": "References",
}
_OPENING = f"{BLOCK_BEGIN} (written by `mneia export`; edits inside are overwritten) -->"
# Markup, and `@path`, which makes Claude Code and Gemini CLI load that file.
_SPECIAL = re.compile(
    rf"({CODE_SPAN})(?!`)|([\\`*<\[~|]|&(?=#?\w+;)|(?<!\w)@|(?<![^\W_])_|_(?![^\W_])|^[#>+=(-])"
)


def render(store: Store) -> str:
    rows = item_rows.confirmed_rows(store.db)
    parts = [_OPENING, f"## Memory of {_as_text(store.binding.name)}"]
    for kind, heading in _HEADINGS.items():
        if lines := [_bullet(row) for row in rows if row["kind"] == kind]:
            parts += [f"### {heading}", "\n".join(lines)]
    return "\n\n".join([*parts, BLOCK_END]) + "\n"


def keep_block(path: Path, block: str) -> bool:
    """Put `block` in the place of the file's own, or at its end. False if it was current.

    Every byte outside the block stays as it is.
    """
    old = files.read_bytes(path) if path.exists() else b""
    text = files.decode(old, str(path))
    exact, encoding = files.decode_exactly(old, str(path))
    lines = re.findall(r"[^\r\n]*(?:\r\n|\r|\n)|[^\r\n]+", exact)
    newline = files.newline_of(exact)
    block = block.replace("\n", newline)
    if span := _find_block(text, path):
        mark = "\ufeff" * (span.start == 0 and lines[0].startswith("\ufeff"))
        lines[span] = [mark, block]
    else:
        missing = 2 - (len(text) - len(text.rstrip("\n"))) if text else 0
        lines += [newline * missing, block]
    new = "".join(lines).encode(encoding)
    if not _find_block(files.decode(new, str(path)), path):
        raise BadInputError(f"{path} ends inside a code block.", "Close it, then try again.")
    if new != old:
        files.write_atomically(path, new)
    return new != old


def has_other_text(text: str, path: Path) -> bool:
    """Whether a file's text has more in it than mneia's block."""
    lines = text.split("\n")
    del lines[_find_block(text, path) or slice(0)]
    return any(map(str.strip, lines))


def _find_block(text: str, path: Path) -> slice | None:
    marks = block_marks(text) if "<!-- mneia:" in text else []
    if marks and [begins for _, begins in marks] != [True, False]:
        places = ", ".join(str(number) for number, _ in marks[:6])
        raise BadInputError(
            f"{path} does not have one mneia:begin followed by one mneia:end (line {places}).",
            "It is unchanged. Remove the stray marks, then try again.",
        )
    return slice(marks[0][0] - 1, marks[1][0]) if marks else None


def _bullet(row: sqlite3.Row) -> str:
    marks = {
        "confirmed by a script": row["vouched"] == "script",
        "disputed": row["status"] == "disputed",
        "may be stale": row["doubt"] in ("stale", "aged"),
    }
    marked = ", ".join(mark for mark, holds in marks.items() if holds)
    line = f"- [{row['id'][:SHORT_ID]}] {f'({marked}) ' if marked else ''}{_as_text(row['title'])}"
    return f"{line}\n  > {_as_text(row['body'])}" if row["body"] else line


def _as_text(words: str) -> str:
    text = _SPECIAL.sub(lambda found: found[1] or f"\\{found[2]}", one_line(words))
    return re.sub(r"^(\d+)(?=[.)](?: |$))", r"\1\\", text)  # It would open a numbered list.
