"""Finding a repository's sessions among everything that the clients have kept."""

from __future__ import annotations

import os
import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from mneia_tui.base import files, git
from mneia_tui.base.machine import Machine
from mneia_tui.errors import BadInputError
from mneia_tui.transcripts import source

# What `git commit` prints: the branch and the new commit.
_COMMITTED = re.compile(rb"\[[\w./+-]{1,200} (?:\(root-commit\) )?([0-9a-f]{7,40})\] ")
_SEARCHED_BYTES = 16 * files.MIB
_COMMITS_TRIED = 5


class RemovedWorktrees:
    """Git is asked nothing until a session's folder turns out to be gone."""

    def __init__(self, root: str | Path) -> None:
        self._root = root

    def held(self, session: Path, cwd: str, *, commit: str = "", remote: str = "") -> bool:
        """Whether a session that ran in `cwd` ran in a removed worktree of this project."""
        if not is_gone(cwd) or f"/{self._prefix}" not in f"{Path(cwd).as_posix()}/":
            return False
        if remote and self._remotes:
            return git.address(remote) in self._remotes
        return any(map(self._has_commit, [commit] if commit else _commits_made(session)))

    def _has_commit(self, commit: str) -> bool:
        is_hash = re.fullmatch(r"[0-9a-f]{7,64}", commit) is not None
        return is_hash and git.ask(self._root, "cat-file", "-t", commit) == "commit"

    @cached_property
    def _prefix(self) -> str:
        return git.ask(self._root, "rev-parse", "--show-prefix") or ""

    @cached_property
    def _remotes(self) -> list[str]:
        return git.remotes(self._root)


def is_gone(cwd: str) -> bool:
    return os.path.isabs(cwd) and "\0" not in cwd and not os.path.lexists(cwd)


def _commits_made(session: Path) -> list[str]:
    with suppress(BadInputError), source.opened(session) as file:
        made = _COMMITTED.findall(file.read(_SEARCHED_BYTES))
        return [commit.decode() for commit in dict.fromkeys(made)][-_COMMITS_TRIED:]
    return []


# mneia runs a client as its extractor in a scratch folder named like this.
SCRATCH_PREFIX = "mneia-extract-"
# Claude Code cuts a longer folder name, and adds a hash.
NAME_LIMIT = 180
_GLANCE = 2048


@dataclass(frozen=True)
class SessionFile:
    path: Path
    client: str
    session: str
    # In epoch seconds.
    modified: float
    # A script began it. A person may have resumed it since.
    scripted: bool = False


class Project:
    """What a reader asks, to tell which of its client's sessions are this project's."""

    def __init__(self, roots: Sequence[Path], removed: RemovedWorktrees | None) -> None:
        self.machine = Machine.current()
        self.removed = removed
        self.roots = {Path(os.path.realpath(root)) for root in roots}
        # A client may have been started through a symbolic link.
        self.spellings = {*map(str, self.roots), *map(os.path.abspath, roots)}
        self._slugs = tuple(slug_of(spelling)[:NAME_LIMIT] for spelling in self.spellings)
        self._known: dict[str, bool] = {}

    def may_hold(self, encoded: str) -> bool:
        """Whether a client's lossy name for a folder could be one of this project's."""
        return slug_of(encoded).startswith(self._slugs)

    def may_own(self, cwd: str) -> bool:
        return self.holds(cwd) or (self.removed is not None and is_gone(cwd))

    def owns(self, session: str, cwd: str, **git: str) -> bool:
        """Whether a session ran in one of the project's folders, also one that was removed."""
        if self.holds(cwd):
            return True
        if self.removed is None or SCRATCH_PREFIX in cwd:
            return False
        return self.removed.held(Path(session), cwd, **git)

    def holds(self, cwd: str) -> bool:
        if cwd not in self._known:
            self._known[cwd] = os.path.isabs(cwd) and "\0" not in cwd and self._holds(cwd)
        return self._known[cwd]

    def _holds(self, cwd: str) -> bool:
        folder = Path(os.path.realpath(cwd))
        if any(part.startswith(SCRATCH_PREFIX) for part in folder.parts):
            return False
        for above in (folder, *folder.parents):
            if above in self.roots:
                return True
            if os.path.exists(above / ".mneia" / "config.json"):
                return False
        return False


def slug_of(path: str) -> str:
    return re.sub(r"[^a-z0-9]+", "-", path.lower()).strip("-")


def entries(*parts: str | Path) -> list[os.DirEntry[str]]:
    try:
        with os.scandir(os.path.join(*parts)) as entries:
            return list(entries)
    except OSError:
        return []


def first_bytes(path: str) -> bytes:
    try:
        with open(path, "rb", buffering=0) as file:
            return file.read(_GLANCE)
    except OSError:
        return b""


def small_text(*parts: str | Path) -> str:
    try:
        return files.read_text(os.path.join(*parts)).strip()
    except BadInputError:
        return ""
