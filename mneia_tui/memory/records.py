"""Reading a project's items and writing to its journal, on a connection that is open."""

from __future__ import annotations

import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

from mneia_tui.errors import NotFoundError, refuse_several
from mneia_tui.memory import personal, trust
from mneia_tui.memory.binding import Binding
from mneia_tui.memory.db import (
    database,
    erasure,
    item_rows,
    journal_rows,
    local_state,
    projection,
    search,
)
from mneia_tui.memory.db.item_rows import Filter
from mneia_tui.memory.history import History
from mneia_tui.memory.item import Item
from mneia_tui.memory.journal import Entry
from mneia_tui.text.redaction import storable

LIVE_ITEMS = Filter()
ALL_ITEMS = Filter(statuses=())


class Records:
    """One connection, for one thread. `Store` adds opening, closing and housekeeping."""

    def __init__(self, binding: Binding, db: sqlite3.Connection) -> None:
        self.binding = binding
        self.db = db
        # Within a transaction: the histories read, and the count of writes at which they hold.
        self._histories: dict[str, History] | None = None
        self._histories_at = 0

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
        if is_outermost:
            self._after_commit()

    def _after_commit(self) -> None:
        """Nothing here."""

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
        return item_rows.listed(self.db, only, limit)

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
