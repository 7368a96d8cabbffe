"""What the readers of line-by-line formats share: the loop, and the list of live turns."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import cache
from importlib import import_module
from pathlib import Path
from typing import IO, TYPE_CHECKING, ClassVar, Self

from mneia_tui import clients
from mneia_tui.transcripts import calls, prose, source
from mneia_tui.transcripts.calls import Call
from mneia_tui.transcripts.source import Record, digest, parse, string
from mneia_tui.transcripts.turn import Form, Reading, Role, Turn, withhold

if TYPE_CHECKING:
    from mneia_tui.transcripts.discovery import Project

# Each session's file and its id, and whether a script began it.
Found = Iterator[tuple[str, str, bool]]
# A place from which a fresh reader can start: byte offset, line number, and the state there.
Mark = tuple[int, int, dict[str, str]]
START: Mark = (0, 1, {})
_RAN_WITH = ("provider", "credential", "model")


class HistoryNeededError(Exception):
    """A rewind reaches back before the place where this reading began."""


class Log:
    """One pass over a transcript. A client's reader says what each record means."""

    client: ClassVar[str]
    # The client writes the whole file anew at each turn, so a rewind leaves no record.
    is_rewritten: ClassVar[bool] = False
    # For a client that may keep a session as one JSON object: keys that come early in it.
    document_keys: ClassVar[tuple[str, ...]] = ()
    # How a line begins that its export command prints above that object.
    banner: ClassVar[str] = ""

    def __init__(self, path: Path, start: Mark = START, read_before: int = 0) -> None:
        self.path = path
        self.start = start
        self.partial = start[0] > 0
        self.read_before = read_before
        self.offset, self.line, self.state = start
        self.end = self.offset
        # Where to restart so as to meet the current record again.
        self.mark = start
        self.turns: dict[str, Turn] = {}
        self.marks: dict[str, Mark] = {}
        self.abandoned: set[str] = set()
        # The provenance of the turns that are added next.
        self.at: str | None = None
        self.branch = self.state.get("branch") or None
        self.commit = self.state.get("commit") or None
        self.scripted = self.state.get("author") == "script"

    @staticmethod
    def find(project: Project) -> Found:
        """The main sessions that the client has kept of a project."""
        raise NotImplementedError

    @staticmethod
    def recognises(record: Record) -> bool:
        raise NotImplementedError

    def feed(self, record: Record) -> None:
        raise NotImplementedError

    def finish(self) -> None:
        """Settle what only the end of the file decides."""

    def run(self, file: IO[bytes]) -> Self:
        for line, end in source.lines(file, self.offset):
            self.end = end
            if (record := parse(line)) is not None:
                self.mark = (self.offset, self.line, self.state)
                self.feed(record)
            if line.endswith(b"\n"):
                self.offset = end
                self.line += 1
        self.finish()
        return self

    def remember(self, **facts: str) -> None:
        """Keep facts for a later start. They are stored unmasked, so never a turn's text."""
        self.state = self.state | facts

    def note_ran_with(self, **given: object) -> None:
        facts = {name: string(value) for name, value in given.items()}
        if new := {name: v for name, v in facts.items() if v and v != self.state.get(name)}:
            self.remember(**new)

    def note_author(self, *, scripted: bool) -> None:
        """Say who wrote the prompt that comes next."""
        if scripted != self.scripted or "author" not in self.state:
            self.scripted = scripted
            self.remember(author="script" if scripted else "person")

    def note_checkout(self, branch: str, commit: str) -> None:
        """For a client that says where it is only when that changes."""
        self.remember(branch=branch, commit=commit)
        self.branch, self.commit = branch or None, commit or None

    def reading(self) -> Reading:
        """The live turns, without their private words."""
        session, cwd = self.state.get("session") or None, self.state.get("cwd") or None
        turns, words = withhold(list(self.turns.values()))
        ran_with = {name: self.state[name] for name in _RAN_WITH if name in self.state}
        return Reading(self.client, session, cwd, {}, turns, ran_with=ran_with, private=words)

    def place(self) -> str:
        """A name for a record that lacks the id it should have."""
        return digest(self.state.get("session") or self.path.name, str(self.line), self.at or "")

    def add(self, key: str, role: Role, form: Form, text: str, about: str = "") -> None:
        if text := prose.without_memory(text):
            self._keep(key, role, form, text, prose.without_memory(about))

    def add_typed(self, key: str, text: str) -> None:
        for index, (form, piece) in enumerate(prose.typed(text)):
            self.add(f"{key}#{index}" if index else key, prose.author(form), form, piece)

    def add_tool(self, key: str, call: Call, output: str = "", *, failed: bool = False) -> None:
        if failed and "<mneia-brief>" in output:
            self.turns.pop(key, None)  # A guard held it, so it never ran.
            return
        failed = failed or calls.hides_failure(call, output)
        turn = self._keep(
            key, "tool", "tool", calls.error_ends(output) if failed else "", call.about
        )
        turn.failed, turn.command, turn.changed = failed, call.command, call.changed
        turn.edits = () if failed else call.edits

    def _keep(self, key: str, role: Role, form: Form, text: str, about: str) -> Turn:
        """Add a turn, or replace the one with its key where it stands."""
        where = (self.line, self.at, self.branch, self.commit)
        self.turns[key] = Turn(key, role, form, text, *where, about, scripted=self.scripted)
        self.marks.setdefault(key, self.mark)
        return self.turns[key]

    def abandon(self, doomed: Callable[[int], bool]) -> None:
        """Drop the turns whose line numbers a rewind left behind."""
        for key in [key for key, turn in self.turns.items() if doomed(turn.line or 0)]:
            del self.turns[key], self.marks[key]
            self.abandoned.add(key)

    def abandon_from(self, line: int) -> None:
        while self.turns and self.marks[key := next(reversed(self.turns))][1] >= line:
            del self.turns[key], self.marks[key]
            self.abandoned.add(key)


@cache
def readers() -> list[type[Log]]:
    """Each client's reader: the READER of the module that has its name."""
    modules = [client.module for client in clients.with_transcripts()]
    return [import_module(f"{__package__}.{module}").READER for module in modules]
