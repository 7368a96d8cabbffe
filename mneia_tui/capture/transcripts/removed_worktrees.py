"""Telling whether a folder that is gone was a worktree of this repository.

Git keeps no record of a removed worktree. Only a commit or a remote that the session names is
evidence: any repository may have a folder or a branch of a fitting name.
"""

from __future__ import annotations

import os
import re
from contextlib import suppress
from functools import cached_property
from pathlib import Path

from mneia_tui.base import files, git
from mneia_tui.capture.transcripts import source
from mneia_tui.errors import BadInputError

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
