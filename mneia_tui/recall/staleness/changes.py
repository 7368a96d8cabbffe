"""Judging a tie: has what it points to really changed, on the branch where that counts?"""

from __future__ import annotations

import re
from dataclasses import dataclass, replace
from typing import Literal

from mneia_tui.recall.staleness import code
from mneia_tui.recall.staleness.repository import Repository, Tree
from mneia_tui.recall.staleness.ties import Tie

_NEW_FILES_TRIED = 100


@dataclass(frozen=True, slots=True)
class Change:
    summary: str
    detail: str


def judge(repository: Repository, tie: Tie) -> Change | Literal["holds", "unknown"]:
    """Also keeps the tie up with code that was merely committed, merged or moved."""
    if not _counts_here(repository, tie):
        tip = repository.tips.get(tie.branch or "")
        if tip and tie.is_committed and repository.holds(tip, tie.commit):
            return _change(repository, replace(tie), repository.tree(tip)) or "unknown"
        return "unknown"
    if change := _change(repository, tie, repository.disk):
        return "unknown" if _was_put_aside(repository, tie) else change
    return "holds"


def _counts_here(repository: Repository, tie: Tie) -> bool:
    """Whether the tie's branch is checked out. A merged or deleted branch passes the tie on."""
    branch = repository.branch
    if not tie.is_committed and tie.holds_in(repository.disk):
        tie.settle(repository)
    if branch == tie.branch:
        return bool(branch) or not tie.commit or repository.holds(repository.head, tie.commit)
    is_orphan = tie.branch not in repository.tips
    if not branch or not (is_orphan or repository.is_on_trunk):
        return False
    is_merged = tie.is_committed and repository.holds(repository.head, tie.commit)
    if is_merged or tie.holds_in(repository.disk):
        tie.branch = branch
    return branch == tie.branch or (is_orphan and repository.is_on_trunk)


def _was_put_aside(repository: Repository, tie: Tie) -> bool:
    """Uncommitted work that went to a stash or to another branch leaves the old text behind."""
    if tie.is_committed or not tie.commit or not repository.switched_after(tie.at):
        return False
    old, now = (tie.text_in(tree) for tree in (repository.tree(tie.commit), repository.disk))
    if old is None:
        return now is None and tie.path not in repository.added_after(tie.commit)
    return old.strip() == (now or "").strip()


def _change(repository: Repository, tie: Tie, tree: Tree) -> Change | None:
    if tie.text_in(tree) is None:
        _follow(tie, tree)
    if tie.holds_in(tree) or _is_defined_unreadably(tie, tree):
        return None
    new = tie.text_in(tree)
    before = repository.tree(tie.commit) if tie.commit else None
    old = (tie.text_in(before) if before else None) or ""
    what = f"{tie.symbol} in {tie.path}" if tie.symbol else tie.path
    if new is not None:
        return Change(f"{what} has substantially changed", code.diff(old, new))
    if tie.symbol:
        name = _new_name(tie, tree, old)
        fate = f"was renamed to {name}" if name else "was removed"
        return Change(f"{what} {fate}", code.diff(old, ""))
    if path := _new_path(tie, tree, before):
        return Change(f"{what} was renamed to {path}", f"- {tie.path}\n+ {path}")
    return Change(f"{what} was deleted", code.diff(old, "") or f"- {tie.path}")


def _follow(tie: Tie, tree: Tree) -> None:
    """What moved, but still answers to the name that the item uses, has not changed."""
    paths = tree.definers(tie.symbol) if tie.symbol else [tree.resolve(tie.name) or ""]
    for path in filter(None, paths):
        if len(paths) == 1 or replace(tie, path=path).holds_in(tree):
            tie.path = path
            return


def _is_defined_unreadably(tie: Tie, tree: Tree) -> bool:
    """A formatter can wrap a definition past recognising; then the whole file has to answer."""
    if not tie.symbol or not tree.has(tie.path) or tie.text_in(tree) is not None:
        return False
    text = tree.text(tie.path)
    is_named = re.search(rf"\b{tie.symbol}\b", text)
    return bool(is_named) and code.share_left(tie.sketch, text) >= code.ENOUGH_LEFT


def _new_path(tie: Tie, tree: Tree, before: Tree | None) -> str | None:
    if tie.path.endswith("/") or before is None:
        return None
    name = f"/{tie.path.rpartition('/')[2]}"
    new = sorted(tree.paths - before.paths, key=lambda path: (not path.endswith(name), path))
    if not tie.sketch:
        return next((path for path in new if path.endswith(name)), None)
    shares = {path: code.share_left(tie.sketch, tree.text(path)) for path in new[:_NEW_FILES_TRIED]}
    best = max(shares, key=shares.__getitem__, default=None)
    return best if best and shares[best] >= code.ENOUGH_LEFT else None


def _new_name(tie: Tie, tree: Tree, old: str) -> str | None:
    if not (old and tie.symbol and tree.has(tie.path)):
        return None
    text = tree.text(tie.path)
    # The first line tells a renamed definition from another with a similar body.
    first = old.partition("\n")[0]
    for line in text.splitlines():
        name = code.defined_by(line)
        if name and line.rstrip() == first.replace(tie.symbol, name, 1).rstrip():
            renamed = (code.definition(text, name) or "").replace(name, tie.symbol)
            if code.share_left(tie.sketch, renamed) > 0.9:
                return name
    return None
