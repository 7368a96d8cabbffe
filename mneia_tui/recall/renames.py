"""Keeping items' paths in step with the files that git has renamed."""

from __future__ import annotations

import os
import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from itertools import takewhile

from mneia_tui.base import git
from mneia_tui.errors import BadInputError
from mneia_tui.memory import entries, scope
from mneia_tui.memory.actor import MNEIA
from mneia_tui.memory.db import item_rows
from mneia_tui.memory.item import Item
from mneia_tui.memory.journal import Entry
from mneia_tui.memory.store import Store
from mneia_tui.text import globs
from mneia_tui.text.plaintext import plural

_RECENT_COMMITS = 300


def follow_renames(store: Store) -> str:
    """Items go on holding for their former paths too, so this never silences one."""
    renames, followed = Renames(store.binding.root), 0
    for item_id in item_rows.confirmed_with_paths(store.db):
        if (item := store.lookup(item_id)) is None:
            continue
        if (paths := renames.paths_for(item)) == item.paths:
            continue
        with suppress(BadInputError), store.transaction():  # Too many paths: it stays as it is.
            moved = scope.clean_scope(replace(item.wording, paths=paths)).paths
            now = store.lookup(item_id)
            if moved != item.paths and now and now.paths == item.paths:
                text = {"paths": "\n".join(moved)}
                store.record(Entry(entries.PATHS_RENAMED, MNEIA, text=text, item=item_id))
                followed += 1
    return f"Followed renamed files in {plural(followed, 'item')}." if followed else ""


class Renames:
    def __init__(self, root: str) -> None:
        self._root = root

    def paths_for(self, item: Item) -> tuple[str, ...]:
        paths = self.followed(item.paths)
        # A rename was taken back if a former path matches files, and a present one does not.
        back = [glob for glob in item.former_paths if glob not in paths and self._matches(glob)]
        if back and (live := [g for g in paths if self._matches(g) or g[0] == "!"]) != [*paths]:
            return (*back, *live)
        return paths

    def followed(self, paths: Sequence[str]) -> tuple[str, ...]:
        """A path that matches no file any more is replaced by where its files went."""
        return tuple(new for glob in paths for new in self._followed(glob))

    def _followed(self, glob: str) -> list[str]:
        moved = {old: new for old, new in self.moves.items() if globs.matches([glob], old)}
        if not moved or self._matches(glob):
            return [glob]
        # `src/pay/**` becomes `src/billing/**` if the files kept their names inside the folder.
        folder = "/".join(takewhile(lambda name: "*" not in name, glob.strip("/").split("/")))
        tail = glob.lstrip("/").removeprefix(folder)
        followed = []
        for old, new in moved.items():
            inside = old.removeprefix(folder)
            if folder and inside.startswith("/") and new.endswith(inside):
                followed.append(new.removesuffix(inside) + tail)
            else:
                followed.append(new)
        return followed

    def _matches(self, glob: str) -> bool:
        return any(globs.matches([glob], file) for file in self._files)

    @cached_property
    def _files(self) -> list[str]:
        return (git.ask(self._root, "ls-files", "-z") or "").split("\0")

    @cached_property
    def moves(self) -> dict[str, str]:
        """Where each file that was renamed of late is now."""
        root, only = self._root, ("-M", "--diff-filter=R", "--name-status", "-z", "--relative")
        recent = git.ask(root, "rev-list", f"--skip={_RECENT_COMMITS}", "-1", "HEAD")
        span = f"{recent}..HEAD" if recent else "HEAD"
        log = git.ask(root, "log", "--reverse", "--topo-order", "--format=", *only, span, "--")
        staged = git.ask(root, "diff", *only, "HEAD", "--")
        first_names: dict[str, list[str]] = {}
        for old, new in re.findall(r"R\d+\0([^\0]+)\0([^\0]+)\0", f"{log or ''}{staged or ''}"):
            first_names[new] = [*first_names.pop(old, ()), old]
        return {
            old: new
            for new, olds in first_names.items()
            if os.path.exists(os.path.join(root, new))
            for old in olds
        }
