"""Tying a name in an item to the code that it stood for when the item was confirmed."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from mneia_tui.recall.staleness import code
from mneia_tui.recall.staleness.names import is_symbol
from mneia_tui.recall.staleness.repository import Repository, Tree


@dataclass(slots=True)
class Tie:
    name: str
    path: str
    sketch: str
    # The branch on which a change counts.
    branch: str | None
    # The commit that was checked out, and whether it holds what was sketched.
    commit: str | None
    is_committed: bool = False
    # When it was made, in epoch seconds.
    at: float = 0.0

    @property
    def symbol(self) -> str | None:
        return self.name.removesuffix("()") if is_symbol(self.name) else None

    def text_in(self, tree: Tree) -> str | None:
        """None if the file, or the symbol's definition, is not there."""
        if not tree.has(self.path):
            return None
        text = tree.text(self.path)
        return code.definition(text, self.symbol) if self.symbol else text

    def holds_in(self, tree: Tree) -> bool:
        text = self.text_in(tree)
        return text is not None and code.share_left(self.sketch, text) >= code.ENOUGH_LEFT

    def settle(self, repository: Repository) -> None:
        """Move to the commit and branch that are checked out, if what is on disk is committed."""
        if not repository.head:
            return
        committed, on_disk = map(self.text_in, (repository.tree(repository.head), repository.disk))
        if committed is not None and code.sketch(committed) == code.sketch(on_disk or ""):
            self.commit, self.is_committed = repository.head, True
            self.branch = repository.branch or self.branch


@dataclass(frozen=True, slots=True)
class Moment:
    """When an item was confirmed, and where the checkout stood."""

    at: float
    branch: str | None
    commits: Sequence[str]
    # False if it happened on another machine, of which this disk says nothing.
    was_here: bool = True


def tie_now(repository: Repository, name: str, names: Sequence[str], at: float) -> Tie | None:
    tie = tie_in(repository.disk, name, names)
    if tie:
        tie.branch, tie.commit, tie.at = repository.branch, repository.head, at
        tie.settle(repository)
    return tie


def tie_then(repository: Repository, name: str, names: Sequence[str], then: Moment) -> Tie | None:
    """The disk shows how things were if it has not been touched since. Otherwise git does."""
    now = tie_now(repository, name, names, then.at)
    if now and then.was_here and not repository.touched_after(now.path, then.at):
        last = then.commits[-1] if then.commits else None
        if now.branch != then.branch and last and now.holds_in(repository.tree(last)):
            now.branch, now.commit = then.branch, last
        return now
    for commit in _commits_to_try(repository, name, then):
        tree = repository.tree(commit)
        tree.look_for(other.removesuffix("()") for other in names if is_symbol(other))
        if tie := tie_in(tree, name, names):
            if then.was_here and not repository.touched_after(tie.path, then.at):
                return None  # It was gone already, and only the commit was still to come.
            tie.branch, tie.commit, tie.is_committed, tie.at = then.branch, commit, True, then.at
            return tie
    return None


def _commits_to_try(repository: Repository, name: str, then: Moment) -> Iterator[str]:
    yield from then.commits
    if not (is_symbol(name) or repository.disk.resolve(name)):
        # A file that was new then may have been committed and deleted before anyone looked.
        added = repository.added_after(then.commits[-1] if then.commits else None)
        yield from {commit for path, commit in added.items() if f"/{path}".endswith(f"/{name}")}


def tie_in(tree: Tree, name: str, names: Sequence[str]) -> Tie | None:
    if is_symbol(name):
        paths = tree.definers(name.removesuffix("()"))
        if len(paths) > 1:
            named = {tree.resolve(other) for other in names}
            paths = [path for path in paths if path in named]
        path = paths[0] if len(paths) == 1 else None
    else:
        path = tree.resolve(name)
    if path is None:
        return None
    tie = Tie(name, path, "", None, None)
    if (text := tie.text_in(tree)) is None:
        return None
    tie.sketch = code.sketch(text)
    return tie
