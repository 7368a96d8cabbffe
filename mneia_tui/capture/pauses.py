"""Times in which a project or a session is kept out of memory. Light enough for a hook.

A pause that has ended is kept, so that what was said during it is never read later.
"""

from __future__ import annotations

import json
import os

from mneia_tui.base import clock, files, home
from mneia_tui.errors import BadInputError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Sequence

    from mneia_tui.memory.binding import Binding
    from mneia_tui.transcripts.turn import Turn

OFF = "MNEIA_OFF"
NOTICE = "mneia is paused here: nothing is captured or told. `mneia resume` ends the pause."


class Pause:
    __slots__ = ("by_variable", "session", "since", "spans", "until")

    def __init__(
        self,
        session: str | None,
        since: str,
        spans: dict[str, list[int]],
        until: str | None = None,
        by_variable: bool = False,
    ) -> None:
        # None: the whole project.
        self.session = session
        self.since = since
        self.until = until
        # Each transcript's size at the start and, once it is over, at the end. Some clients
        # put no time on their turns.
        self.spans = spans
        # The session was started with `MNEIA_OFF`.
        self.by_variable = by_variable

    def close(self, transcripts: Iterable[str]) -> None:
        self.until = clock.now()
        spans = {
            path: [self.spans.get(path, [0])[0], files.size_of(path)]
            for path in (*self.spans, *transcripts)
        }
        self.spans = {path: span for path, span in spans.items() if span[0] != span[1]}


def is_switched_off() -> bool:
    return os.environ.get(OFF, "").lower() not in ("", "0", "false", "no")


def every(binding: Binding) -> list[Pause]:
    path = _path(binding)
    if not os.path.exists(path):
        return []
    return [Pause(**fields) for fields in files.parse_json(files.read_text(path), path)]


def in_force(binding: Binding, session: str | None = None) -> list[Pause]:
    """The open pauses of the project, and of this session."""
    return [p for p in every(binding) if p.until is None and p.session in (None, session)]


def begin(
    binding: Binding, session: str | None, transcripts: Iterable[str], *, by_variable: bool = False
) -> None:
    pauses = every(binding)
    if not any(pause.until is None and pause.session == session for pause in pauses):
        sizes = {path: [files.size_of(path)] for path in transcripts}
        _save(binding, [*pauses, Pause(session, clock.now(), sizes, None, by_variable)])


def end(binding: Binding, session: str | None, transcripts: Sequence[tuple[str, str]]) -> int:
    """End a session's pause, or all. `transcripts` pairs sessions with their files."""
    pauses = every(binding)
    ended = [
        pause
        for pause in pauses
        if pause.until is None and (pause.session == session if session else not pause.by_variable)
    ]
    for pause in ended:
        pause.close(path for its, path in transcripts if pause.session in (None, its))
    if ended:
        _save(binding, pauses)
    return len(ended)


def without_paused(
    binding: Binding, session: str | None, transcript: str, turns: Sequence[Turn]
) -> list[Turn]:
    """The turns that were said outside every pause."""
    kept = list(turns)
    for pause in every(binding):
        if pause.session not in (None, session):
            continue
        # By time too, since a fork copies the turns into another file.
        kept = [turn for turn in kept if not pause.since < (turn.at or "") < (pause.until or "~")]
        if span := pause.spans.get(transcript):
            first = _lines_before(transcript, span[0])
            last = _lines_before(transcript, span[1]) if pause.until else float("inf")
            kept = [turn for turn in kept if turn.line is None or not first <= turn.line - 1 < last]
    return kept


def without_copies(binding: Binding, session: str | None, turns: Sequence[Turn]) -> list[Turn]:
    """A fork is a new session with the turns of another, which may have been kept out."""
    from pathlib import Path

    from mneia_tui.transcripts.reader import read_transcript

    kept = list(turns)
    for pause in every(binding):
        for transcript in pause.spans if pause.session not in (None, session) else ():
            is_there = bool(files.size_of(transcript))
            until = pause.until or (
                clock.to_stamp(os.stat(transcript).st_mtime + 1) if is_there else ""
            )
            if all((turn.at or "") > until for turn in kept):
                continue  # A copy keeps its time, and these are all newer.
            try:
                original = read_transcript(Path(transcript)).turns
            except BadInputError:
                kept = [turn for turn in kept if not pause.since < (turn.at or "") < until]
                continue
            allowed = without_paused(binding, pause.session, transcript, original)
            out = {turn.key for turn in original} - {turn.key for turn in allowed}
            kept = [turn for turn in kept if turn.key not in out]
    return kept


def _lines_before(transcript: str, offset: int) -> int:
    count = 0
    with open(transcript, "rb") as file:
        while block := file.read(min(files.MIB, offset - file.tell())):
            count += block.count(b"\n")
    return count


def _save(binding: Binding, pauses: list[Pause]) -> None:
    home.folder("pauses")
    fields = [{name: getattr(pause, name) for name in Pause.__slots__} for pause in pauses]
    files.write_atomically(_path(binding), json.dumps(fields).encode())


def _path(binding: Binding) -> str:
    return home.path("pauses", f"{binding.key}.json")
