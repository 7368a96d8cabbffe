"""The project's files, as they are on disk or as a commit holds them. Each answer is asked once."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property

from mneia_tui.base import clock, files, git
from mneia_tui.base.repository import TRUNKS, is_inside
from mneia_tui.errors import BadInputError
from mneia_tui.recall.staleness import code

# A larger file, or a binary one, is watched only for being there.
MAX_BYTES = files.MIB

# The clock that stamps files runs up to one tick behind.
_TICK = 0.01
_NAMES_AT_ONCE = 200
_MOST_UNCOMMITTED = 100
_REFLOG_ENTRIES = 5000
_REFLOG_LINE = re.compile(r"(\w+) HEAD@\{(\d+)\} (checkout: moving from (\S+) to |reset: )?")


class Tree:
    """The files of a commit or, without one, of the working tree. Paths start at the project."""

    def __init__(self, root: str, commit: str | None = None) -> None:
        self.root = root
        self.commit = commit
        self._texts: dict[str, str] = {}
        self._definers: dict[str, list[str]] = {}

    @cached_property
    def paths(self) -> set[str]:
        if self.commit:
            return _split(git.ask(self.root, "ls-tree", "-r", "-z", "--name-only", self.commit))
        listed = _split(git.ask(self.root, "ls-files", "-z", "-co", "--exclude-standard"))
        return listed - _split(git.ask(self.root, "ls-files", "-z", "--deleted"))

    def has(self, path: str) -> bool:
        """Whether a file is there; or a folder, if the path ends with a slash."""
        if path.endswith("/"):
            return path in self._by_name.get(_last_part(path), ())
        on_disk = not self.commit and os.path.lexists(os.path.join(self.root, path))
        return on_disk or path in self.paths  # A sparse checkout lists what is not on disk.

    def resolve(self, name: str) -> str | None:
        """The one file or folder that a path, or the end of one, stands for."""
        spellings = (name, f"{name}/") if "/" in name else (name,)
        near = [path for s in spellings for path in self._by_name.get(_last_part(s), ())]
        exact = [path for path in near if path in spellings]
        ends = [path for path in near if path.endswith(tuple(f"/{s}" for s in spellings))]
        return (exact or ends)[0] if len(exact or ends) == 1 else None

    def text(self, path: str) -> str:
        """Empty for whatever is not a text file of a readable size."""
        if path not in self._texts:
            text = files.decode_loosely(self._bytes(path))
            self._texts[path] = "" if "\0" in text else text.replace("\r\n", "\n")
        return self._texts[path]

    def look_for(self, symbols: Iterable[str]) -> None:
        """Find many symbols' definitions in one pass, ahead of `definers`."""
        wanted = sorted(set(symbols) - self._definers.keys())
        self._definers |= {symbol: [] for symbol in wanted}
        where = self.commit or "--untracked"
        for start in range(0, len(wanted), _NAMES_AT_ONCE):
            # Given several patterns, git reads each file once for each of them.
            pattern = "|".join(map(re.escape, wanted[start : start + _NAMES_AT_ONCE]))
            plain = ("--no-color", "--no-line-number", "--no-column", "--no-full-name")
            found = git.ask(self.root, "grep", "-IzEw", *plain, f"-e{pattern}", where, "--") or ""
            for match in found.split("\n"):
                path, _, line = match.removeprefix(f"{self.commit}:").partition("\0")
                if code.is_code(path):
                    definers = self._definers.get(code.defined_by(line) or "", [])
                    if path not in definers:
                        definers.append(path)

    def definers(self, symbol: str) -> list[str]:
        self.look_for([symbol])
        return self._definers[symbol]

    @cached_property
    def _by_name(self) -> dict[str, list[str]]:
        folders = {path[: slash.end()] for path in self.paths for slash in re.finditer("/", path)}
        by_name: dict[str, list[str]] = {}
        for path in self.paths | folders:
            by_name.setdefault(_last_part(path), []).append(path)
        return by_name

    def _bytes(self, path: str) -> bytes:
        if self.commit:
            blob = f"{self.commit}:./{path}"
            fits = int(git.ask(self.root, "cat-file", "-s", blob) or 0) <= MAX_BYTES
            return os.fsencode((fits and git.ask(self.root, "cat-file", "blob", blob)) or "")
        full = os.path.join(self.root, path)
        if os.path.isfile(full) and not os.path.islink(full) and is_inside(self.root, full):
            with suppress(BadInputError):
                return files.read_bytes(full, MAX_BYTES)
        return b""


class Uncommitted(Tree):
    """The files on disk that are new, or differ from the last commit; the latest, if many."""

    @cached_property
    def paths(self) -> set[str]:
        found = _split(git.ask(self.root, "ls-files", "-z", "-mo", "--exclude-standard"))
        found |= _split(git.ask(self.root, "diff", "-z", "--cached", "--name-only", "--relative"))
        saved = {}
        for path in found:
            with suppress(OSError):
                saved[path] = os.lstat(os.path.join(self.root, path)).st_mtime
        return set(sorted(saved, key=saved.__getitem__)[-_MOST_UNCOMMITTED:])

    def definers(self, symbol: str) -> list[str]:
        naming = (path for path in self.paths if code.is_code(path) and symbol in self.text(path))
        return [path for path in naming if code.definition(self.text(path), symbol)]


@dataclass(frozen=True, slots=True)
class _Move:
    commit: str
    at: int
    is_switch: bool
    left_branch: str | None


class Repository:
    def __init__(self, root: str) -> None:
        self.root = root
        self.disk = Tree(root)
        self._trees: dict[str, Tree] = {}
        self._ancestry: dict[tuple[str, str], bool] = {}
        self._additions: dict[str | None, dict[str, str]] = {}

    @cached_property
    def branch(self) -> str | None:
        return git.branch(self.root)

    @cached_property
    def head(self) -> str | None:
        return git.commit(self.root)

    @cached_property
    def tips(self) -> dict[str, str]:
        shape = "--format=%(refname:lstrip=2) %(objectname)"
        lines = (git.ask(self.root, "for-each-ref", shape, "refs/heads") or "").splitlines()
        return dict(line.split(" ", 1) for line in lines)

    @property
    def is_usable(self) -> bool:
        return bool(self.branch or self.head)

    @property
    def is_on_trunk(self) -> bool:
        return self.branch in TRUNKS

    def tree(self, commit: str) -> Tree:
        return self._trees.setdefault(commit, Tree(self.root, commit))

    def holds(self, tip: str | None, commit: str | None) -> bool:
        """Whether `commit` is in the history of `tip`."""
        if not (tip and commit):
            return False
        if (tip, commit) not in self._ancestry:
            answer = git.ask(self.root, "merge-base", "--is-ancestor", commit, tip)
            self._ancestry[tip, commit] = answer is not None
        return self._ancestry[tip, commit]

    def is_known(self, commit: str | None) -> bool:
        """A commit's id can come from another machine, or be any text at all."""
        is_id = bool(commit and re.fullmatch(r"[0-9a-f]{7,64}", commit))
        return is_id and self.holds(commit, commit)

    def touched_after(self, path: str, moment: float) -> bool:
        """Whether a path may have been written, moved or deleted since."""
        full = os.path.join(self.root, path)
        while not os.path.lexists(full) and full != os.path.dirname(full):
            full = os.path.dirname(full)
        status = os.lstat(full)
        return max(status.st_mtime, status.st_ctime) > moment - _TICK

    def stamp(self, path: str) -> str:
        try:
            status = os.lstat(os.path.join(self.root, path))
        except OSError:
            return ""
        return f"{status.st_ctime_ns}:{status.st_mtime_ns}:{status.st_size}"

    def commits_at(self, moment: float) -> list[str]:
        """What was checked out then. Git keeps whole seconds, so there can be several."""
        before = [move.commit for move in self._moves if move.at < int(moment)][:1]
        during = [move.commit for move in reversed(self._moves) if move.at == int(moment)]
        if before or during or not self.head:
            return before + during
        last = git.ask(self.root, "rev-list", "-1", f"--before={clock.to_stamp(moment)}", self.head)
        return [last] if last else []

    def branch_at(self, moment: float) -> str | None:
        later = (move for move in reversed(self._moves) if move.at >= int(moment))
        then = next((move.left_branch for move in later if move.left_branch), self.branch)
        # Leaving a detached head is logged with the commit in the branch's place.
        return None if then and re.fullmatch(r"[0-9a-f]{40,}", then) else then

    def switched_after(self, moment: float) -> bool:
        """Whether a checkout or a stash may have put uncommitted work aside since."""
        return any(move.is_switch and move.at >= int(moment) for move in self._moves)

    def added_after(self, commit: str | None) -> dict[str, str]:
        """The files that later commits added, each with the first commit that holds it."""
        if commit not in self._additions:
            flags = ("-200", "-z", "--no-renames", "--diff-filter=A", "--name-only", "--relative")
            span = f"{commit}..HEAD" if commit else "HEAD"
            log = git.ask(self.root, "log", *flags, "--format=%x01%H", span, "--") or ""
            records = (record.split("\0") for record in log.split("\x01"))
            self._additions[commit] = {
                path.lstrip("\n"): adder for adder, *paths in records for path in paths if path
            }
        return self._additions[commit]

    @cached_property
    def _moves(self) -> list[_Move]:
        """Newest first."""
        flags = ("--date=unix", "--format=%H %gd %gs", f"-{_REFLOG_ENTRIES}")
        log = git.ask(self.root, "reflog", "show", *flags, "HEAD", "--") or ""
        found = filter(None, map(_REFLOG_LINE.match, log.split("\n")))
        return [_Move(line[1], int(line[2]), bool(line[3]), line[4]) for line in found]


def _split(listing: str | None) -> set[str]:
    return set(filter(None, (listing or "").split("\0")))


def _last_part(path: str) -> str:
    return path[path.rfind("/", 0, -1) + 1 :]
