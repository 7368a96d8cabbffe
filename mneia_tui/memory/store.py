"""A project's memory: read its items, and write to its journal."""

from __future__ import annotations

import os
from contextlib import suppress
from typing import Self

from mneia_tui.errors import MneiaError, StoreError
from mneia_tui.memory import personal
from mneia_tui.memory.binding import Binding, find_binding, remember
from mneia_tui.memory.db import checkout, continuity, database, local_state
from mneia_tui.memory.db.item_rows import Filter
from mneia_tui.memory.records import Records

__all__ = ["Filter", "Store"]

_FOLLOW_WAIT_SECONDS = 1.0


class Store(Records):
    """Kept in step with the personal items and the checkout's files. Many may be open at once."""

    def __init__(self, binding: Binding, wait: float = database.WAIT_SECONDS) -> None:
        super().__init__(binding, database.connect(binding, wait))
        database.enlarge_caches(self.db)
        personal.catch_up(self.db, binding)
        # Housekeeping must not stop someone from reading a locked or read-only store.
        database.set_wait(self.db, 0)
        with suppress(MneiaError):
            remember(binding, ask_git=True)
            local_state.drain_spool(self.db, binding)
            self.scrub_if_due()
        database.set_wait(self.db, min(wait, _FOLLOW_WAIT_SECONDS))
        self.follow_files(ask_git=True)
        database.set_wait(self.db, wait)

    @classmethod
    def open(cls, folder: str | os.PathLike[str] | None = None) -> Self:
        """Open the memory of the project around `folder` (default: the working directory)."""
        return cls(find_binding(folder))

    def close(self) -> None:
        continuity.note_end(self.db, self.binding)
        self.db.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_exception: object) -> None:
        self.close()

    def follow_files(self, *, ask_git: bool = False) -> None:
        """Take in the files that changed. If none did, this costs one `stat` for each."""
        db, binding = self.db, self.binding
        if not checkout.is_current(db, binding) or (ask_git and checkout.gone(db, binding)):
            from mneia_tui.memory import following  # Loads the Markdown and YAML parsers.

            following.read_changed(db, binding, ask_git=ask_git)

    def _after_commit(self) -> None:
        with suppress(StoreError):  # The change is stored, and stays due.
            personal.pass_on(self.db, self.binding)
        if checkout.is_marked_stale(self.db, self.binding):
            self.follow_files()
