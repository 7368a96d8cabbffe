"""Upkeep that a command starts: at once where that takes a moment, and else in the background."""

from __future__ import annotations

import os
from contextlib import suppress

from mneia_tui.base import files
from mneia_tui.base.git import git_folder
from mneia_tui.errors import MneiaError, StoreError
from mneia_tui.hooks import background
from mneia_tui.memory.db import database, shelves
from mneia_tui.memory.store import Store

_FEW_ITEMS = 25
# Git's index takes about a hundred bytes for each file.
_SMALL_INDEX_BYTES = 50_000
_MOMENT_SECONDS = 0.5


def after_deciding(store: Store) -> None:
    """Once a command, a form or a sitting has given its verdicts."""
    from mneia_tui.hooks.chores import offer_as_personal

    background.sync_soon(store)
    check_staleness(store)  # Ties what was confirmed to the files as they are now.
    with suppress(StoreError):
        offer_as_personal(store)


def check_staleness(store: Store) -> None:
    """For a command that has its own answer to give, even if the store is locked or read-only."""
    if database.is_for_reading(store.db) or not (confirmed := shelves.count_confirmed(store.db)):
        return
    folder = git_folder(store.binding.root)
    index_bytes = files.size_of(os.path.join(folder, "index")) if folder else 0
    is_small = confirmed <= _FEW_ITEMS and index_bytes <= _SMALL_INDEX_BYTES
    with suppress(MneiaError, OSError):
        if is_small and _check_briefly(store):
            return
        background.start(store.binding.root, "staleness")


def _check_briefly(store: Store) -> bool:
    from mneia_tui.recall.staleness import check

    wait = database.set_wait(store.db, 0.2)
    try:
        return check(store, _MOMENT_SECONDS).is_finished
    finally:
        database.set_wait(store.db, wait)
