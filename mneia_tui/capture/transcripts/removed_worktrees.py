"""Telling whether a folder that is gone was a worktree of this repository.

Git keeps no record of a removed worktree, so this goes by what a session says of itself. A branch's
name is never enough: any repository may have a `main` or a `fix`.
"""

from __future__ import annotations

import os
import re
from contextlib import suppress
from functools import cached_property
from pathlib import Path

from mneia_tui import clients
from mneia_tui.base import files, git
from mneia_tui.capture.transcripts import source
from mneia_tui.errors import BadInputError

# Nearly every repository has these, and they are seldom what a worktree was made for.
_TRUNKS = frozenset({"main", "master", "trunk", "develop", "dev", "HEAD"})
_WORKTREE_WORDS = frozenset({"worktree", "worktrees", "wt"})
_TOOL_WORDS = frozenset(client.commands[0] for client in clients.every())
# How reflogs and merge messages name a branch, also one that has been deleted since.
_BRANCH_IN_HISTORY = re.compile(
    r"^(?:merge (\S+):|checkout: moving from (\S+) to (\S+)"
    r"|Merge (?:remote-tracking )?branch '([^']+)'|Merge pull request #\d+ from [^/\s]+/(\S+))",
    re.MULTILINE,
)
_HISTORY_ENTRIES = 5000
# What `git commit` prints: the branch and the new commit.
_COMMITTED = re.compile(rb"\[([\w./+-]{1,200}) (?:\(root-commit\) )?([0-9a-f]{7,40})\] ")
_SEARCHED_BYTES = 16 * files.MIB
_COMMITS_TRIED = 5


class RemovedWorktrees:
    """Git is asked nothing until a session's folder turns out to be gone."""

    def __init__(self, root: str | Path) -> None:
        self._root = root

    def held(
        self, session: Path, cwd: str, *, branch: str = "", commit: str = "", remote: str = ""
    ) -> bool:
        """Whether a session that ran in `cwd` ran in a removed worktree of this project."""
        if not is_gone(cwd) or self._main is None:
            return False
        if f"/{self._prefix}" not in f"{Path(cwd).as_posix()}/":
            return False
        if remote and self._remotes and _address(remote) not in self._remotes:
            return False
        if commit:
            return self._has_commit(commit) or _address(remote) in self._remotes
        names = [self._after_own_name(_words(folder)) for folder in _gone_folders(cwd)]
        has_our_name = any(name is not None for name in names)
        if not (has_our_name or branch in self._branches):
            return False
        if commits := _commits_made(session, branch):
            return any(map(self._has_commit, commits))
        return any(name is not None and self._spells_branch(name, branch) for name in names)

    def had_name(self, encoded: str) -> bool:
        """The same question, for a client that keeps only a lossy name of the folder."""
        if self._main is None:
            return False
        words, prefix = _words(encoded), _words(self._prefix)
        if prefix and words[-len(prefix) :] != prefix:
            return False
        name = self._after_own_name(words[: len(words) - len(prefix)])
        return name is not None and self._spells_branch(name, "")

    def _after_own_name(self, words: list[str]) -> list[str] | None:
        """What a folder's path adds to the repository's name, if it lies beside or inside it."""
        assert self._main is not None
        parent, own = _words(self._main.parent), _words(self._main.name)
        if not own or words[: len(parent)] != parent:
            return None
        words = words[len(parent) :]
        for index, word in enumerate(words):
            if words[index : index + len(own)] == own:
                return words[:index] + words[index + len(own) :]
            if word not in _WORKTREE_WORDS:
                break
        return None

    def _spells_branch(self, name: list[str], branch: str) -> bool:
        """Whether the rest of a folder's name says "worktree", or names one of our branches."""
        if not name:
            return False
        if set(name[:2]) & _WORKTREE_WORDS and name[0] in _WORKTREE_WORDS | _TOOL_WORDS:
            return len(name) > 1 and branch not in _TRUNKS - {"HEAD"}
        if branch:
            return branch in self._branches and set(name) <= set(_words(branch))
        return any(
            name in (_words(known), _words(known.rpartition("/")[2])) for known in self._branches
        )

    def _has_commit(self, commit: str) -> bool:
        is_hash = re.fullmatch(r"[0-9a-f]{7,64}", commit) is not None
        return is_hash and git.ask(self._root, "cat-file", "-t", commit) == "commit"

    @cached_property
    def _main(self) -> Path | None:
        """The first checkout, whose name the others usually carry."""
        listing = git.ask(self._root, "worktree", "list", "--porcelain")
        return Path(listing.split("\n")[0].removeprefix("worktree ")) if listing else None

    @cached_property
    def _prefix(self) -> str:
        return git.ask(self._root, "rev-parse", "--show-prefix") or ""

    @cached_property
    def _remotes(self) -> set[str]:
        listing = git.ask(self._root, "config", "--get-regexp", r"^remote\..*\.url$") or ""
        return {_address(line.partition(" ")[2]) for line in listing.splitlines()}

    @cached_property
    def _branches(self) -> set[str]:
        """Those that the repository has, or is known to have had."""
        most = f"-{_HISTORY_ENTRIES}"
        refs = git.ask(
            self._root, "for-each-ref", "--format=%(refname)", "refs/heads", "refs/remotes"
        )
        names = set(re.findall(r"(?m)^refs/(?:heads|remotes/[^/]+)/(.+)$", refs or ""))
        for question in (("reflog", "--format=%gs"), ("log", "--merges", "--format=%s")):
            history = git.ask(self._root, *question, "--all", most) or ""
            for found in _BRANCH_IN_HISTORY.findall(history):
                names.update(name.removeprefix("origin/") for name in found if name)
        return names - _TRUNKS


def is_gone(cwd: str) -> bool:
    return os.path.isabs(cwd) and "\0" not in cwd and not os.path.lexists(cwd)


def _gone_folders(cwd: str) -> list[Path]:
    """The session may have begun in a subfolder, so any of these may be the worktree."""
    folder = Path(os.path.realpath(cwd))
    return [above for above in (folder, *folder.parents) if not os.path.lexists(above)]


def _commits_made(session: Path, branch: str) -> list[str]:
    """The last commits that a session made on its branch, by what git printed."""
    with suppress(BadInputError), source.opened(session) as file:
        made = _COMMITTED.findall(file.read(_SEARCHED_BYTES))
        commits = [commit.decode() for on, commit in made if branch in ("", on.decode())]
        return list(dict.fromkeys(commits))[-_COMMITS_TRIED:]
    return []


def _address(url: str) -> str:
    """A remote's host and path, the same for its SSH and its HTTPS form."""
    bare = re.sub(r"^(?:\w+://)?(?:[^@/]+@)?", "", url.strip())
    return bare.replace(":", "/").rstrip("/").removesuffix(".git").lower()


def _words(name: str | Path) -> list[str]:
    return re.findall(r"[a-z0-9]+", str(name).lower())
