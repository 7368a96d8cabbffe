"""A file for each of OpenCode's sessions, which are rows of one database. Light enough for a hook.

mneia follows a session by its file's size, time and lines. So a session gets an index in mneia's
home, with a line for each prompt, answer and call. A line holds an id and no text: the reader
fetches that from the database, and no secret or private word is ever copied.
"""

from __future__ import annotations

import json
import os
import sqlite3

from mneia_tui.base import files, home
from mneia_tui.errors import BadInputError

_FOLDER = "opencode"
_WAIT_SECONDS = 2
_FINISHED_PARTS = """
    SELECT part.id FROM part JOIN message ON message.id = part.message_id
    WHERE part.session_id = ? AND json_valid(part.data) AND CASE json_extract(part.data, '$.type')
        WHEN 'tool' THEN json_extract(part.data, '$.state.status') IN ('completed', 'error')
        WHEN 'text' THEN json_extract(part.data, '$.synthetic') IS NOT 1 AND (
            json_extract(part.data, '$.time.start') IS NULL
            OR json_extract(part.data, '$.time.end') IS NOT NULL)
    END
    ORDER BY message.time_created, message.id, part.id
"""


def database() -> str:
    data = os.environ.get("XDG_DATA_HOME") or os.path.expanduser("~/.local/share")
    return os.path.join(data, "opencode", os.environ.get("OPENCODE_DB") or "opencode.db")


def path(session: str) -> str:
    return home.path(_FOLDER, f"{session}.jsonl")


def connect(file: str) -> sqlite3.Connection:
    escaped = file.replace("%", "%25").replace("?", "%3f").replace("#", "%23")
    return sqlite3.connect(f"file:{escaped}?mode=ro", timeout=_WAIT_SECONDS, uri=True)


def unreadable(file: str, error: Exception) -> BadInputError:
    return BadInputError(
        f"Cannot read OpenCode's sessions in {file}: {error}.",
        "Save one with `opencode export ID > session.json`, and name that file.",
    )


def update(session: str) -> None:
    if not os.path.exists(file := database()):
        return
    try:
        db = connect(file)
        try:
            write(db, session)
        finally:
            db.close()
    except sqlite3.Error as error:
        raise unreadable(file, error) from error


def write(db: sqlite3.Connection, session: str) -> bool:
    """Bring a session's index up to date. False if nothing was said in it."""
    latest = "SELECT max(time_updated) FROM part WHERE session_id = ?"
    (milliseconds,) = db.execute(latest, [session]).fetchone()
    if not isinstance(milliseconds, int) or os.path.basename(session) != session:
        return False
    index, changed = path(session), milliseconds * 1_000_000
    if not os.path.exists(index) or os.stat(index).st_mtime_ns != changed:
        lines = [{"opencode": database(), "session": session}]
        lines += [{"part": str(part)} for (part,) in db.execute(_FINISHED_PARTS, [session])]
        home.folder(_FOLDER)
        files.write_atomically(index, "".join(f"{json.dumps(line)}\n" for line in lines).encode())
        os.utime(index, ns=(changed, changed))
    return True
