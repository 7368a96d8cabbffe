"""A tie joins a name in an item to the code that it stood for when the item was confirmed."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal

from mneia_tui.base import clock, files, git
from mneia_tui.base.git import TRUNKS, is_inside
from mneia_tui.errors import BadInputError
from mneia_tui.recall.renames import Renames
from mneia_tui.text import code

# A larger file, or a binary one, is watched only for being there.
MAX_BYTES = files.MIB
# The clock that stamps files runs up to one tick behind.
_TICK = 0.01
_NAMES_AT_ONCE = 200


@dataclass(slots=True)
class Tie:
    name: str
    path: str
    sketch: str
    # The branch on which a change counts, and the commit that was checked out.
    branch: str | None = None
    commit: str | None = None
    # When it was made, in epoch seconds.
    at: float = 0.0

    @property
    def symbol(self) -> str | None:
        return self.name.removesuffix("()") if code.is_symbol(self.name) else None

    def text_in(self, tree: Tree) -> str | None:
        """None if the file, or the symbol's definition, is not there."""
        if not tree.has(self.path):
            return None
        text = tree.text(self.path)
        return code.definition(text, self.symbol) if self.symbol else text

    def holds_in(self, tree: Tree) -> bool:
        text = self.text_in(tree)
        if text is None and self.symbol and tree.has(self.path):
            # A formatter can wrap a definition past recognising. Then the whole file counts.
            whole = tree.text(self.path)
            text = whole if re.search(rf"\b{self.symbol}\b", whole) else None
        return text is not None and code.share_left(self.sketch, text) >= code.ENOUGH_LEFT


@dataclass(frozen=True, slots=True)
class Change:
    summary: str
    detail: str


class Checkout:
    """Makes and judges ties. Each question is put to git once."""

    def __init__(self, root: str) -> None:
        self.root = root
        self.disk = Tree(root)
        self._trees: dict[str, Tree] = {}
        self._renames = Renames(root)

    @cached_property
    def branch(self) -> str | None:
        return git.branch(self.root)

    @cached_property
    def head(self) -> str | None:
        return git.commit(self.root)

    @cached_property
    def branches(self) -> list[str]:
        shape = "--format=%(refname:lstrip=2)"
        return (git.ask(self.root, "for-each-ref", shape, "refs/heads") or "").splitlines()

    def tree(self, commit: str) -> Tree:
        return self._trees.setdefault(commit, Tree(self.root, commit))

    def tie(
        self, name: str, names: Sequence[str], branch: str | None, commit: str | None, at: float
    ) -> Tie | None:
        """To the disk, if that is untouched since `at`. Else to the commit of that time."""
        now = self.disk.tie(name, names)
        tie = now
        if commit and (now is None or self.touched_after(now.path, at)):
            tie = self.tree(commit).tie(name, names)
            if tie and not self.touched_after(tie.path, at):
                return None  # It was gone already, and only the commit was still to come.
            tie = tie or (now if branch == self.branch else None)
        return tie and replace(tie, branch=branch, commit=commit or self.head, at=at)

    def judge(self, tie: Tie) -> Change | Literal["holds", "unknown"]:
        """Also moves the tie along with code that was merged, or moved to another file."""
        if self.branch != tie.branch:
            has_ended = tie.branch not in self.branches
            is_merged = (has_ended or self.branch in TRUNKS) and tie.holds_in(self.disk)
            if not (self.branch and (is_merged or (has_ended and self.branch in TRUNKS))):
                return "unknown"
            tie.branch = self.branch
        elif not self.branch and tie.commit != self.head:
            return "unknown"
        if tie.text_in(self.disk) is None:
            self._follow(tie)
        if tie.holds_in(self.disk):
            return "holds"
        return "unknown" if self._was_put_aside(tie) else self._change(tie)

    def touched_after(self, path: str, moment: float) -> bool:
        """Whether a path may have been written, moved or deleted since."""
        full = os.path.join(self.root, path)
        while not os.path.lexists(full) and full != os.path.dirname(full):
            full = os.path.dirname(full)
        status = os.lstat(full)
        return max(status.st_mtime, status.st_ctime) > moment - _TICK

    def _follow(self, tie: Tie) -> None:
        """What moved, but still answers to the name that the item uses, has not changed."""
        disk = self.disk
        paths = disk.definers(tie.symbol) if tie.symbol else [disk.resolve(tie.name) or ""]
        for path in filter(None, paths):
            if len(paths) == 1 or replace(tie, path=path).holds_in(disk):
                tie.path = path
                return

    def _was_put_aside(self, tie: Tie) -> bool:
        """Whether it was uncommitted work, which has gone to a stash or to another branch."""
        if not tie.commit or tie.holds_in(self.tree(tie.commit)):
            return False

        def changed_in(*commits: str) -> bool:
            return bool(
                git.ask(self.root, "rev-list", "-1", *commits, "--", f":(literal){tie.path}")
            )

        since = f"--since={clock.to_stamp(tie.at - 1)}"
        elsewhere = (since, "--full-history", "--all", "--not", "HEAD")
        return not changed_in(f"{tie.commit}..HEAD") and changed_in(*elsewhere)

    def _change(self, tie: Tie) -> Change:
        old = (tie.text_in(self.tree(tie.commit)) if tie.commit else None) or ""
        what = f"{tie.symbol} in {tie.path}" if tie.symbol else tie.path
        if (new := tie.text_in(self.disk)) is not None:
            return Change(f"{what} has substantially changed", code.diff(old, new))
        if tie.symbol:
            return Change(f"{what} was removed or renamed", code.diff(old, ""))
        if path := self._renames.moves.get(tie.path):
            return Change(f"{what} was renamed to {path}", f"- {tie.path}\n+ {path}")
        return Change(f"{what} was deleted", code.diff(old, "") or f"- {tie.path}")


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

    def tie(self, name: str, names: Sequence[str]) -> Tie | None:
        """A symbol with several definitions counts in the file that the item also names."""
        if code.is_symbol(name):
            self.look_for(names)
            paths = self.definers(name.removesuffix("()"))
            if len(paths) > 1:
                paths = [path for path in paths if path in set(map(self.resolve, names))]
        else:
            paths = list(filter(None, [self.resolve(name)]))
        text = Tie(name, paths[0], "").text_in(self) if len(paths) == 1 else None
        return None if text is None else Tie(name, paths[0], code.sketch(text))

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

    def look_for(self, names: Iterable[str]) -> None:
        """Find many symbols' definitions in one pass, ahead of `definers`."""
        symbols = {name.removesuffix("()") for name in names if code.is_symbol(name)}
        wanted = sorted(symbols - self._definers.keys())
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
        self.look_for([f"{symbol}()"])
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


def _split(listing: str | None) -> set[str]:
    return set(filter(None, (listing or "").split("\0")))


def _last_part(path: str) -> str:
    return path[path.rfind("/", 0, -1) + 1 :]
