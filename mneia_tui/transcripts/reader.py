"""Reading any transcript: detect its format, go on from a position, and give the next one."""

from __future__ import annotations

import os
from collections.abc import Sequence
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import IO

from mneia_tui import clients
from mneia_tui.base import files
from mneia_tui.errors import BadInputError
from mneia_tui.transcripts import exports, source
from mneia_tui.transcripts.discovery import Project, RemovedWorktrees, SessionFile
from mneia_tui.transcripts.log import HistoryNeededError, Log, Mark, readers
from mneia_tui.transcripts.source import Record, mapping, parse, string, texts
from mneia_tui.transcripts.turn import Position, Reading, Turn

_VERSION = 3
_HEAD_BYTES = 4096
# How far before a position a reading may begin, to take in the prompt that it answers.
_CONTEXT_BYTES = files.MIB
# How far back a rewind is noticed in a file that is rewritten instead of appended to.
_RECENT_TURNS = 100
# A tool's output in a chat may hold a few NUL characters. More at the very top mean a binary file.
_STRAY_NULS = 8
_TAIL_BYTES = files.MIB
_FIX = (
    f"Name a {clients.titles(clients.with_transcripts())} session file, or a Markdown chat export."
)


def read_transcript(path: Path, position: Position | None = None) -> Reading:
    """Read the live turns of a transcript, or those from a little before `position` on."""
    return _read(path, position or {})


def read_tail(path: Path) -> Reading:
    """Read the turns of about the last megabyte. Its position is not one to go on from."""
    return _read(path, None)


def without_its_private(text: str, transcript: str) -> str:
    """The text without the words that this session has kept private."""
    try:
        return read_tail(Path(transcript)).without_private(text)
    except BadInputError:
        return text


def _read(path: Path, position: Position | None) -> Reading:
    with source.opened(path) as file:
        head = file.read(_HEAD_BYTES).decode(errors="replace").lstrip("\ufeff \t\r\n")
        if not head and not file.read(1):
            raise BadInputError(f"{path} is empty.", _FIX)
        if head.count("\0", 0, 200) > _STRAY_NULS:
            raise _binary(path)
        # A Markdown export may well quote a line of some client's transcript.
        kind = _detect(file)
        if kind and head.startswith("{"):
            return _read_log(kind, path, file, position)
        if head.startswith("{") and not any(source.lines(file, 0)):
            raise BadInputError(
                f"{path} ends in the middle of its first line.",
                "If a client is still writing it, try again in a moment.",
            )
        reading = _read_document(path, head, sure=kind is None)
        if reading is None and kind:
            return _read_log(kind, path, file, position)
    if reading is None and "\0" in head:
        raise _binary(path)
    if reading is None:
        raise BadInputError(f"{path} is not a transcript in a format that mneia knows.", _FIX)
    return _since(reading, position or {})


def _binary(path: Path) -> BadInputError:
    return BadInputError(f"{path} is a binary file, not a transcript.", _FIX)


def _detect(file: IO[bytes]) -> type[Log] | None:
    for line, _ in islice(source.lines(file, 0), source.HEAD_LINES):
        # An indented object is part of a document, not a record.
        if not line.startswith((b"  ", b"\t")) and (record := parse(line)):
            for kind in readers():
                if kind.recognises(record):
                    return kind
    return None


def _read_log(kind: type[Log], path: Path, file: IO[bytes], position: Position | None) -> Reading:
    if position is None:
        return _read_log_tail(kind(path), file)
    restart = _restart(kind, file, position)
    log = None
    # Private words are never stored, so a session that has some is read from its start. So is one
    # whose position is from a version that noted less of what came before it.
    if restart and position.get("version") == _VERSION and not position.get("private"):
        with suppress(HistoryNeededError):
            log = kind(path, restart, position["end"]).run(file)
    from_start = log is None
    log = log or kind(path).run(file)
    reading = log.reading()
    if restart and from_start:
        known = sum(log.marks[turn.key][0] < position["end"] for turn in reading.turns)
        del reading.turns[: _last_prompt(reading.turns[:known])]
    offset, line, state = _next_restart(log, reading.turns)
    reading.position = {
        "version": _VERSION,
        "client": kind.client,
        "offset": offset,
        "line": line,
        "state": state,
        "end": log.end,
        "seal": source.seal(file, offset, log.end),
        "private": reading.private.found,
    }
    if kind.is_rewritten:
        reading.position["recent"] = _follow_rewrite(log, texts(position.get("recent")))
    reading.abandoned = log.abandoned - log.turns.keys()
    return reading


def _read_log_tail(log: Log, file: IO[bytes]) -> Reading:
    tail_from = file.seek(0, 2) - _TAIL_BYTES
    reading = log.run(file).reading()
    earlier = [turn for turn in reading.turns if log.marks[turn.key][0] < tail_from]
    tail = [turn for turn in reading.turns if log.marks[turn.key][0] >= tail_from]
    # The prompt that the first of these turns answer is kept, however far back it is.
    prompt = [turn for turn in earlier[_last_prompt(earlier) :] if turn.role == "user"]
    reading.turns = prompt + tail
    return reading


def _restart(kind: type[Log], file: IO[bytes], position: Position) -> Mark | None:
    """Where the position says to begin, if the file is still the one that it describes."""
    offset, line, end = (position.get(name) for name in ("offset", "line", "end"))
    state = mapping(position.get("state"))
    if not (isinstance(offset, int) and isinstance(line, int) and isinstance(end, int)):
        return None
    if position.get("client") != kind.client or not 0 <= offset <= end <= file.seek(0, 2):
        return None
    is_text = all(string(value) == value for value in state.values())
    if is_text and source.seal(file, offset, end) == position.get("seal"):
        return offset, line, state
    return None


def _next_restart(log: Log, turns: Sequence[Turn]) -> Mark:
    """The last prompt, or after a very long turn, the last thing that the assistant wrote."""
    last_prose: Mark | None = None
    for turn in reversed(turns):
        mark = log.marks[turn.key]
        if last_prose and log.end - mark[0] > _CONTEXT_BYTES:
            return last_prose
        if _is_prompt(turn):
            return mark
        if turn.role == "assistant":
            last_prose = last_prose or mark
    if turns:
        return log.marks[turns[0].key]
    return log.start


def _follow_rewrite(log: Log, recent: list[str]) -> list[str]:
    """Abandon the turns that a rewrite took off the end; return the keys to check next time."""
    keys = [key for key, turn in log.turns.items() if turn.role != "tool"]
    if log.partial:
        return list(dict.fromkeys(recent + keys))[-_RECENT_TURNS:]
    # With nothing in common, the file was replaced or summarised rather than rewound.
    if any(key in log.turns for key in recent):
        log.abandoned.update(recent)
    return keys[-_RECENT_TURNS:]


def _read_document(path: Path, head: str, *, sure: bool) -> Reading | None:
    """Read a format that is one whole text. Unless `sure` of that, a failure is only a None."""
    if head.startswith("{") and not _may_be_json_document(head):
        return None
    try:
        text = _text_without_nuls(path)
    except BadInputError:
        if sure:
            raise
        return None
    if head.startswith(tuple(kind.banner for kind in readers() if kind.banner)) and "{" in head:
        head, text = "{", text[text.find("{") :]
    if not head.startswith("{"):
        reading = exports.read(text)
        if reading is None and exports.is_unbegun(text):
            raise BadInputError(
                f"{path} is a chat with nothing said yet.", "Export it again once it has a message."
            )
        return reading
    document = parse(text) or mapping(files.parse_json(text, str(path)))
    for kind in readers():
        if kind.document_keys and kind.recognises(document):
            return _read_json_document(kind(path), document)
    return None


def _text_without_nuls(path: Path) -> str:
    data = files.read_bytes(path)
    if "\0" in (text := files.decode_loosely(data)):
        data = text.replace("\0", "").encode()
    return files.decode(data, str(path))


def _may_be_json_document(head: str) -> bool:
    is_record = parse(head.partition("\n")[0]) is not None
    keys = (key for kind in readers() for key in kind.document_keys)
    return not is_record and any(f'"{key}"' in head for key in keys)


def _read_json_document(log: Log, document: Record) -> Reading:
    log.feed(document)
    reading = log.reading()
    for turn in reading.turns:
        turn.line = None
    return reading


def _since(reading: Reading, position: Position) -> Reading:
    """Cut a whole document's turns down to those from the last prompt before the position."""
    keys = [turn.key for turn in reading.turns]
    recent, live = texts(position.get("recent")), set(keys)
    reading.position = {"recent": keys[-_RECENT_TURNS:]}
    if kept := [key for key in recent if key in live]:
        # With only the first prompt of many turns in common, it is another chat by the same name.
        if len(kept) > 1 or len(recent) <= 2:
            reading.abandoned = set(recent) - live
        reading.turns = reading.turns[_last_prompt(reading.turns[: keys.index(kept[-1]) + 1]) :]
    return reading


def _last_prompt(turns: Sequence[Turn]) -> int:
    return next((i for i in reversed(range(len(turns))) if _is_prompt(turns[i])), 0)


def _is_prompt(turn: Turn) -> bool:
    return turn.role == "user" and turn.form == "message"


def find_sessions(
    roots: Sequence[Path], removed: RemovedWorktrees | None = None
) -> list[SessionFile]:
    """The main sessions that ran in or below one of `roots`, or in `removed`; newest first."""
    project = Project(roots, removed)
    sessions = []
    for reader in readers():
        for path, session, scripted in reader.find(project):
            with suppress(OSError):
                if (status := os.stat(path)).st_size:
                    sessions.append(
                        SessionFile(Path(path), reader.client, session, status.st_mtime, scripted)
                    )
    return sorted(sessions, key=lambda found: (found.modified, found.path.name), reverse=True)
