"""A project's memory: read its items, and write to its journal."""

from __future__ import annotations

import os
import sqlite3
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from typing import Any, Self

from mneia_tui.errors import MneiaError, NotFoundError, StoreError, refuse_several
from mneia_tui.memory import personal, trust
from mneia_tui.memory.binding import Binding, find_binding, remember
from mneia_tui.memory.db import (
    checkout,
    continuity,
    database,
    erasure,
    item_rows,
    journal_rows,
    local_state,
    projection,
    search,
    spool,
)
from mneia_tui.memory.history import History
from mneia_tui.memory.item import LIVE, Item
from mneia_tui.memory.journal import Entry
from mneia_tui.text.redaction import storable


@dataclass(frozen=True, slots=True)
class Filter:
    """Which items to list or search. An empty field lets everything through."""

    statuses: Sequence[str] = LIVE
    kind: str | None = None
    client: str | None = None
    session: str | None = None
    # "person", "script", "nobody", or someone's name.
    confirmed_by: str | None = None
    # The branch that it was said on, or holds on.
    branch: str | None = None
    # Recorded or changed at this time or later, in epoch seconds.
    since: float | None = None
    has_paths: bool = False

    def to_sql(self) -> tuple[str, list[object]]:
        return item_rows.condition(self)


LIVE_ITEMS = Filter()
ALL_ITEMS = Filter(statuses=())
_FOLLOW_WAIT_SECONDS = 1.0


class Store:
    """One connection, for one thread. Any number of processes may have the store open."""

    def __init__(
        self,
        binding: Binding,
        wait: float = database.WAIT_SECONDS,
        *,
        db: sqlite3.Connection | None = None,
    ) -> None:
        """Around a connection `db` that is already open, no housekeeping is done."""
        self.binding = binding
        self.db = db or database.connect(binding, wait)
        self._keeps_house = db is None
        # Within a transaction: the histories read, and the count of writes at which they hold.
        self._histories: dict[str, History] | None = None
        self._histories_at = 0
        if db:
            return
        database.enlarge_caches(self.db)
        # Housekeeping must not stop someone from reading a locked or read-only store.
        database.set_wait(self.db, 0)
        with suppress(MneiaError):
            remember(binding, ask_git=True)
            spool.drain(self.db, binding)
            self.scrub_if_due()
        database.set_wait(self.db, min(wait, _FOLLOW_WAIT_SECONDS))
        checkout.follow(self.db, binding, ask_git=True)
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

    @contextmanager
    def transaction(self) -> Iterator[None]:
        is_outermost = self._histories is None
        if is_outermost:
            self._histories = {}
        try:
            with database.Transaction(self.db):
                yield
        finally:
            if is_outermost:
                self._histories = None
        if is_outermost and self._keeps_house:
            with suppress(StoreError):  # The change is stored, and stays due.
                personal.pass_on(self.db, self.binding)
            if checkout.is_marked_stale(self.db, self.binding):
                checkout.follow(self.db, self.binding)

    def record(self, *entries: Entry) -> None:
        """Journal new entries, with secrets masked, and update their items: all or nothing."""
        histories: dict[str, list[Entry]] = {}
        with self.transaction():
            for entry in entries:
                entry.text = masked(entry.text)
                if entry.item:
                    if entry.item not in histories:
                        histories[entry.item] = journal_rows.about_item(self.db, entry.item)
                    earlier = histories[entry.item]
                    entry.version = max((e.version for e in earlier), default=0) + 1
                    earlier.append(entry)
                journal_rows.append(self.db, entry)
            replayed = {item_id: History(own) for item_id, own in histories.items()}
            for item_id, history in replayed.items():
                projection.update(self.db, item_id, history)
                personal.note_change(self.db, item_id, history)
            self._histories, self._histories_at = replayed, self.db.total_changes

    def history(self, item_id: str) -> History:
        if self._histories is None:
            return projection.replay(self.db, item_id)
        if self._histories_at != self.db.total_changes:
            self._histories, self._histories_at = {}, self.db.total_changes
        if item_id not in self._histories:
            self._histories[item_id] = projection.replay(self.db, item_id)
        return self._histories[item_id]

    def lookup(self, item_id: str, *, as_of: int | None = None) -> Item | None:
        """The item with this whole id, now or as it was at a seq of the journal."""
        history = self.history(item_id)
        if as_of is not None:
            history = History([entry for entry in history.entries if entry.seq <= as_of])
        item = history.item()
        if item is None:
            return None
        rivals = tuple(other for other in item.conflicts_with if item_rows.is_live(self.db, other))
        return replace(item, needs_review=trust.place(item).in_queue, conflicts_with=rivals)

    def get(self, id_or_prefix: str) -> Item:
        prefix = id_or_prefix.strip().strip("[]").lower()
        found = self.ids_starting(prefix, 6)
        refuse_several(prefix, found)
        if not found or (item := self.lookup(found[0])) is None:
            raise NotFoundError(
                f"No item has the id {id_or_prefix[:40]!r}.",
                "`mneia list --status all` shows the ids.",
            )
        return item

    def ids_starting(self, prefix: str, limit: int = -1) -> list[str]:
        if not (prefix.isascii() and prefix.isalnum()):
            return []
        return item_rows.starting(self.db, prefix, limit)

    def is_empty(self) -> bool:
        return item_rows.is_empty(self.db)

    def items(self, ids: Iterable[str]) -> list[Item]:
        return [item for item in map(self.lookup, ids) if item]

    def titled(self, title: str) -> list[Item]:
        """Items of any status that have, or before an edit had, this title. Newest first."""
        return self.items(item_rows.ever_titled(self.db, title))

    def ids(self, only: Filter = LIVE_ITEMS, limit: int = -1) -> list[str]:
        """Newest first."""
        return item_rows.newest(self.db, limit, *only.to_sql())

    def search(
        self, text: str, limit: int = 10, only: Filter = LIVE_ITEMS, *, as_you_type: bool = False
    ) -> list[str]:
        """The ids that best match a word or a whole question, best first."""
        match = search.match_as_typed if as_you_type else search.match
        return [row["id"] for row in match(self.db, text, limit, *only.to_sql())[:limit]]

    def queue(self, limit: int = -1) -> list[str]:
        """The ids that need a person, most important first."""
        return item_rows.queue(self.db, limit)

    def unvouched(self) -> list[str]:
        """Live items that no person has confirmed and that the queue does not ask about."""
        return item_rows.unvouched(self.db)

    def local(self, key: str) -> Any:
        """A JSON value that this machine keeps beside the journal, such as a reading position."""
        return local_state.get(self.db, key)

    def set_local(self, key: str, value: Any) -> None:
        local_state.put(self.db, key, value)

    def erase_texts(self, *item_ids: str) -> None:
        """Delete forgotten items' words. Call `scrub_if_due` after the transaction."""
        with self.transaction():
            erasure.erase_texts(self.db, self.binding, item_ids)

    def scrub_if_due(self) -> None:
        erasure.scrub_if_due(self.db, self.binding)
        personal.pass_on(self.db, self.binding)


def masked(value: Any) -> Any:
    """A JSON value with the secrets in its strings masked."""
    if isinstance(value, str):
        return storable(value)
    if isinstance(value, dict):
        return {key: masked(part) for key, part in value.items()}
    if isinstance(value, list | tuple):
        return [masked(part) for part in value]
    return value
