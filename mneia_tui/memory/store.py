"""A project's memory: read its items, and write to its journal."""

from __future__ import annotations

import json
import os
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any, Self

from mneia_tui.base import clock
from mneia_tui.errors import MneiaError, NotFoundError, UsageError
from mneia_tui.memory import erasure, journal, trust
from mneia_tui.memory.binding import Binding, find_binding, remember
from mneia_tui.memory.db import database, projection, search, spool
from mneia_tui.memory.history import History
from mneia_tui.memory.item import LIVE, Item
from mneia_tui.memory.journal import SHORT_ID, Entry
from mneia_tui.text import words
from mneia_tui.text.redaction import redact


@dataclass(frozen=True, slots=True)
class Filter:
    """Which items to list or search. An empty field lets everything through."""

    statuses: Sequence[str] = LIVE
    kind: str | None = None
    client: str | None = None
    session: str | None = None
    # "person", "script", "nobody", or someone's name.
    confirmed_by: str | None = None

    def to_sql(self) -> tuple[str, list[object]]:
        tests = [f"+status IN ({', '.join('?' * len(self.statuses))})"] if self.statuses else ["1"]
        values: list[object] = [*self.statuses]
        by_role = self.confirmed_by in ("person", "script", "nobody")
        for column, wanted in (
            ("kind", self.kind),
            ("client", self.client),
            ("session", self.session),
            ("coalesce(vouched, 'nobody')" if by_role else "confirmed_by", self.confirmed_by),
        ):
            if wanted is not None:
                tests.append(f"{column} = ?")
                values.append(wanted)
        return " AND ".join(tests), values


LIVE_ITEMS = Filter()
ALL_ITEMS = Filter(statuses=())


class Store:
    """One connection, for one thread. Any number of processes may have the store open."""

    def __init__(self, binding: Binding, wait: float = database.WAIT_SECONDS) -> None:
        self.binding = binding
        self.db = database.connect(binding, wait)
        # Ids are random, so a large import or sync touches its indexes all over. Room for
        # 64 MiB, in memory and in the log, spares rewriting the same pages after every batch.
        self.db.execute("PRAGMA cache_size = -65536")
        self.db.execute("PRAGMA wal_autocheckpoint = 16000")
        # Housekeeping must not stop someone from reading a locked or read-only store.
        self.db.execute("PRAGMA busy_timeout = 0")
        with suppress(MneiaError):
            remember(binding)
            spool.drain(self.db, binding)
            erasure.scrub_if_due(self)
        self.db.execute(f"PRAGMA busy_timeout = {int(wait * 1000)}")

    @classmethod
    def open(cls, folder: str | os.PathLike[str] | None = None) -> Self:
        """Open the memory of the project around `folder` (default: the working directory)."""
        return cls(find_binding(folder))

    def close(self) -> None:
        self.db.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_exception: object) -> None:
        self.close()

    def transaction(self) -> database.Transaction:
        return database.Transaction(self.db)

    def record(self, *entries: Entry) -> None:
        """Journal new entries, with secrets masked, and update their items: all or nothing."""
        histories: dict[str, list[Entry]] = {}
        with self.transaction():
            for entry in entries:
                entry.text = masked(entry.text)
                if entry.item:
                    if entry.item not in histories:
                        histories[entry.item] = journal.about_item(self.db, entry.item)
                    earlier = histories[entry.item]
                    entry.version = max((e.version for e in earlier), default=0) + 1
                    earlier.append(entry)
                journal.append(self.db, entry)
            for item_id, item_entries in histories.items():
                projection.update(self.db, item_id, History(item_entries))

    def history(self, item_id: str) -> History:
        return History(journal.about_item(self.db, item_id))

    def lookup(self, item_id: str, *, as_of: int | None = None) -> Item | None:
        """The item with this whole id, now or as it was at a seq of the journal."""
        entries = journal.about_item(self.db, item_id)
        item = History([e for e in entries if as_of is None or e.seq <= as_of]).item()
        if item is None:
            return None
        rivals = tuple(other for other in item.conflicts_with if self._is_live(other))
        return replace(item, needs_review=trust.place(item).in_queue, conflicts_with=rivals)

    def get(self, id_or_prefix: str) -> Item:
        prefix = id_or_prefix.strip().strip("[]").lower()
        found = self.ids_starting(prefix, 6)
        if len(found) > 1:
            choices = ", ".join(other[: max(SHORT_ID, len(prefix) + 2)] for other in found)
            raise UsageError(f"{prefix} starts several ids: {choices}.", "Type more of the id.")
        if not found or (item := self.lookup(found[0])) is None:
            raise NotFoundError(
                f"No item has the id {id_or_prefix[:40]!r}.",
                "`mneia list --status all` shows the ids.",
            )
        return item

    def ids_starting(self, prefix: str, limit: int = -1) -> list[str]:
        if not (prefix.isascii() and prefix.isalnum()):
            return []
        query = "SELECT id FROM items WHERE id >= ?1 AND id < ?1 || '~' LIMIT ?2"
        return [row[0] for row in self.db.execute(query, (prefix, limit))]

    def is_empty(self) -> bool:
        return self.db.execute("SELECT 1 FROM items LIMIT 1").fetchone() is None

    def items(self, ids: Iterable[str]) -> list[Item]:
        return [item for item in map(self.lookup, ids) if item]

    def titled(self, title: str) -> list[Item]:
        """Items of any status that have, or before an edit had, this title. Newest first."""
        query = "SELECT id FROM wordings JOIN items USING (n) WHERE fingerprint = ? ORDER BY n DESC"
        rows = self.db.execute(f"{query} LIMIT 20", (words.fingerprint(title),)).fetchall()
        return self.items(row[0] for row in rows)

    def ids(self, only: Filter = LIVE_ITEMS, limit: int = -1) -> list[str]:
        """Newest first."""
        where, values = only.to_sql()
        query = f"SELECT id FROM items WHERE {where} ORDER BY n DESC LIMIT ?"
        return [row[0] for row in self.db.execute(query, (*values, limit))]

    def search(
        self, text: str, limit: int = 10, only: Filter = LIVE_ITEMS, *, as_you_type: bool = False
    ) -> list[str]:
        """The ids that best match a word or a whole question, best first."""
        match = search.match_as_typed if as_you_type else search.match
        return [row["id"] for row in match(self.db, text, limit, *only.to_sql())[:limit]]

    def queue(self, limit: int = -1) -> list[str]:
        """The ids that need a person, most important first."""
        query = (
            "SELECT id FROM items WHERE queue_rank IS NOT NULL AND coalesce(queue_until, '~') > ?"
            " ORDER BY queue_rank, n LIMIT ?"
        )
        return [row[0] for row in self.db.execute(query, (clock.now(), limit))]

    def unvouched(self) -> list[str]:
        """Live items that no person has confirmed and that the queue does not ask about."""
        query = (
            "SELECT id FROM items WHERE status IN ('active', 'pending') AND vouched IS NOT 'person'"
            " AND (queue_rank IS NULL OR queue_until <= ?) ORDER BY n DESC"
        )
        return [row[0] for row in self.db.execute(query, (clock.now(),))]

    def local(self, key: str) -> Any:
        """A JSON value that this machine keeps beside the journal, such as a reading position."""
        row = self.db.execute("SELECT value FROM local_state WHERE key = ?", (key,)).fetchone()
        return row and json.loads(row[0])

    def set_local(self, key: str, value: Any) -> None:
        with self.transaction():
            self.db.execute("REPLACE INTO local_state VALUES (?, ?)", (key, json.dumps(value)))

    def _is_live(self, item_id: str) -> bool:
        row = self.db.execute("SELECT status FROM items WHERE id = ?", (item_id,)).fetchone()
        return row is not None and row[0] in LIVE


def masked(value: Any) -> Any:
    """A JSON value with the secrets in its strings masked."""
    if isinstance(value, str):
        return redact(value)
    if isinstance(value, dict):
        return {key: masked(part) for key, part in value.items()}
    if isinstance(value, list | tuple):
        return [masked(part) for part in value]
    return value
