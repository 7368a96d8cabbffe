"""A tool call, and the items whose scope it touches. A hook runs this before every call."""

from __future__ import annotations

import os
import re
from itertools import islice

from mneia_tui.base.git import common_git_folder
from mneia_tui.errors import NotSetUpError
from mneia_tui.memory.binding import CONFIG, config_for, find_binding, read_binding
from mneia_tui.memory.db import shelves
from mneia_tui.text import globs

TYPE_CHECKING = False
if TYPE_CHECKING:
    import sqlite3
    from collections.abc import Collection, Iterable, Iterator, Sequence

    from mneia_tui.memory.binding import Binding
    from mneia_tui.text.shell import Line

# Each path costs a look at the disk and at every glob. A call that names more is a bulk job.
_MOST_PATHS, _MOST_STARS = 200, 3
_LONGEST_PATH = 4096
# How well an item suits a call: it names the very file or command, a pattern, or only the program.
_EXACT, _PATTERN, _SAME_PROGRAM = 1.0, 0.7, 0.3
# A context that holds this many notes gets only those that name the very file or command.
_ENOUGH_NOTES = 15


class Step:
    """What a tool call does, with whole paths. A link is known by its name and by its target's."""

    __slots__ = ("folder", "line", "reads", "writes")

    def __init__(
        self,
        folder: str,
        *,
        reads: Iterable[str] = (),
        writes: Iterable[str] = (),
        command: str = "",
    ) -> None:
        self.folder = folder
        self.line: Line | None = None
        if command:
            from mneia_tui.text import shell

            self.line = shell.Line(command)
            reads = [*reads, *filter(self._may_be_a_file, self.line.reads[: 10 * _MOST_PATHS])]
            writes = [*writes, *self.line.writes]
            writes += islice(_expanded(folder, writes[:_MOST_PATHS]), _MOST_PATHS)
        self.reads, self.writes = self._whole(reads), self._whole(writes)

    def projects(self, own: Binding | None) -> list[Binding]:
        """The session's project, and those of its repository that the call reaches into."""
        found = {own.id: own} if own else {}
        places = self._whole([".", *(self.line.folders if self.line else ())])
        seen = {own.root if own else ""}
        for folder in (*places, *self.writes, *self.reads):
            while folder not in seen:
                seen.add(folder)
                if os.path.isfile(os.path.join(folder, CONFIG)):
                    if other := self._project_in(folder, own):
                        found.setdefault(other.id, other)
                    break
                folder = os.path.dirname(folder)
        return list(found.values())

    def _project_in(self, folder: str, own: Binding | None) -> Binding | None:
        home = common_git_folder(own.root if own else os.path.realpath(self.folder))
        try:
            return find_binding(folder) if home and common_git_folder(folder) == home else None
        except NotSetUpError:
            return None

    def _may_be_a_file(self, word: str) -> bool:
        return "/" in word or "." in word or os.path.exists(os.path.join(self.folder, word))

    def _whole(self, paths: Iterable[str]) -> list[str]:
        found = []
        for path in list(dict.fromkeys(paths))[:_MOST_PATHS]:
            if path and "\0" not in path and len(path) <= _LONGEST_PATH:
                path = os.path.expanduser(os.fsdecode(path.encode(errors="replace")))
                if os.name == "nt":
                    path = re.sub(r"^/([A-Za-z])/", r"\1:/", path)  # As Git Bash spells a drive.
                whole = os.path.normpath(os.path.join(self.folder, path))
                found += [whole, os.path.realpath(whole)]
        return list(dict.fromkeys(found))


class Call:
    """A step as one project sees it: with paths from its root, and without any others."""

    __slots__ = ("_binding", "line", "reads", "writes")

    def __init__(self, binding: Binding, step: Step) -> None:
        self._binding, self.line = binding, step.line
        self.reads, self.writes = self._in_project(step.reads), self._in_project(step.writes)

    def concerns(
        self, db: sqlite3.Connection, told: Collection[str], *, same_program: bool = False
    ) -> dict[str, float]:
        """The ids of the items to tell, each with how well it suits the call.

        A client shows what a hook said only after the command has run. With `same_program`, the
        items for `git push` come with any `git` command, and so stand a chance of being in time.
        """
        paths = [*self.writes, *self.reads]
        programs = self.line.programs if self.line else set()
        found = {}
        for item_id, patterns, commands in shelves.scopes(db, paths, programs):
            if item_id in told:
                continue
            if commands and self._runs(commands):
                found[item_id] = _EXACT
            elif globs.reaches(patterns, paths):
                found[item_id] = _EXACT if any(path in patterns for path in paths) else _PATTERN
            elif commands and same_program and self._runs(_programs(commands)):
                found[item_id] = _SAME_PROGRAM
        return _without_loose_notes(db, found, told)

    def guards(self, db: sqlite3.Connection) -> list[str]:
        """The guarded items whose command it runs, or whose files it may change."""
        scopes = shelves.guarded_scopes(db) if self.writes or self.line else ()
        return [i for i, patterns, commands in scopes if self.is_caught_by(patterns, commands)]

    def is_caught_by(self, patterns: Sequence[str], commands: Sequence[str]) -> bool:
        folders = tuple(f"{path}/" for path in self.writes)
        # Whatever is in a folder, under a name that only a bare star matches.
        insides = [f"{folder}\0" for folder in folders] if any("**" in p for p in patterns) else []
        return (
            self._runs(commands)
            or any(globs.matches(patterns, path) for path in (*self.writes, *insides))
            or any(pattern.lstrip("/").startswith(folders) for pattern in patterns)
        )

    def summary(self) -> str:
        """For the journal. A command's arguments may be private, so it names programs and files."""
        programs = sorted({words[0] for words in self.line.commands}) if self.line else []
        files = [*self.writes, *self.reads]
        if self.line or not self.writes:
            files = [f for f in files if os.path.exists(os.path.join(self._binding.root, f))]
        return ", ".join(dict.fromkeys([*programs[:5], *files[:5]]))

    def _runs(self, commands: Sequence[str]) -> bool:
        return self.line is not None and self.line.runs(commands)

    def _in_project(self, paths: Iterable[str]) -> list[str]:
        return list(dict.fromkeys(filter(None, map(self._from_root, paths))))

    def _from_root(self, path: str) -> str:
        """From the root of whichever of the project's worktrees holds it; "" if none does."""
        folder = path
        while folder != (folder := os.path.dirname(folder)):
            if folder == self._binding.root or self._is_a_checkout(folder):
                return path[len(folder) :].replace(os.sep, "/").lstrip("/")
        return ""

    def _is_a_checkout(self, folder: str) -> bool:
        if not os.path.exists(os.path.join(folder, ".git")) or not (config := config_for(folder)):
            return False
        try:
            return read_binding(config, folder).id == self._binding.id
        except NotSetUpError:
            return False


def _programs(commands: list[str]) -> list[str]:
    from mneia_tui.text import shell

    return shell.programs_of(commands)


def _expanded(folder: str, words: Iterable[str]) -> Iterator[str]:
    """The files that a shell would put in the place of words with a few stars."""
    for word in words:
        if 0 < word.count("*") <= _MOST_STARS and word.isprintable() and word[0] not in "/~":
            from glob import iglob

            yield from iglob(word, root_dir=folder)


def _without_loose_notes(
    db: sqlite3.Connection, found: dict[str, float], told: Collection[str]
) -> dict[str, float]:
    if not (loose := [item_id for item_id in found if found[item_id] < _EXACT]):
        return found
    kinds = shelves.notes_among(db, [*loose, *told])
    has_enough = len(kinds.keys() & told) >= _ENOUGH_NOTES
    for item_id in kinds.keys() & loose:
        # Only a trap is worth telling ahead of its own command.
        if has_enough or (found[item_id] == _SAME_PROGRAM and kinds[item_id] != "dead_end"):
            del found[item_id]
    return found
