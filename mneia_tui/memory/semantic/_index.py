"""The items' vectors. They are a cache: `forget` wipes it, and it is made again."""

from __future__ import annotations

import hashlib
import json
import os
import sqlite3
import time
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager

import numpy as np

from mneia_tui.base import home
from mneia_tui.errors import StoreError
from mneia_tui.memory import history, journal
from mneia_tui.memory.semantic._model import Model
from mneia_tui.memory.store import Store

# Everything is nearest to something. Below this cosine, texts have nothing to do with each other.
_UNRELATED = 0.2
_PAGE = 500
_STORED = np.float16

# The last index used, so that a server or a checkpoint reads it from disk once.
_kept: dict[tuple[str, str], Index] = {}


def refreshed(store: Store, model: Model, seconds: float) -> Index:
    key = (home.path("cache", store.binding.key), model.identity)
    index = _kept.get(key) or Index(model)
    _kept.clear()
    index.refresh(store, time.monotonic() + seconds)
    _kept[key] = index
    return index


class Index:
    """Vectors are filed under a digest of their text, so an edit can never meet an old one."""

    def __init__(self, model: Model) -> None:
        self.model = model
        self.last_embedded = 0
        self._seq = 0
        self._missing: dict[int, tuple[bytes, str]] = {}
        self._places: dict[int, int] = {}
        self._numbers = np.zeros(0, np.int64)
        self._matrix = np.zeros((0, model.width), np.float32)

    def refresh(self, store: Store, deadline: float) -> None:
        self.last_embedded = 0
        seq = journal.last_seq(store.db)
        changed = "id IN (SELECT item FROM journal WHERE seq > :seq)" if self._seq else "1"
        query = f"SELECT n, title, body FROM items WHERE {changed}"
        for n, title, body in store.db.execute(query, {"seq": self._seq}):
            text = f"{title}\n{body}".strip()
            self._missing[n] = hashlib.blake2b(text.encode(), digest_size=16).digest(), text
        self._seq = seq
        if self._missing:
            with self._cache(store) as cache:
                self._fill(store, cache, deadline)

    def nearest(
        self, store: Store, text: str, limit: int, where: str, values: Sequence[object]
    ) -> list[sqlite3.Row]:
        scores = self._matrix[: len(self._places)] @ self.model.embed(text)
        related = np.flatnonzero(scores >= _UNRELATED)
        ranked = self._numbers[related[np.argsort(-scores[related], kind="stable")]]
        query = (
            "SELECT items.* FROM (SELECT key AS place, value AS n FROM json_each(?))"
            f" CROSS JOIN items USING (n) WHERE {where} ORDER BY place"
        )
        rows: list[sqlite3.Row] = []
        step = min(2 * limit, _PAGE)
        for start in range(0, len(ranked), step):
            page = json.dumps(ranked[start : start + step].tolist())
            rows += store.db.execute(query, (page, *values))
            if len(rows) >= limit:
                break
        return rows[:limit]

    def _fill(self, store: Store, cache: sqlite3.Connection, deadline: float) -> None:
        made = {}
        for n in sorted(self._missing, reverse=True):
            digest, text = self._missing[n]
            row = cache.execute("SELECT vector FROM vectors WHERE digest = ?", (digest,)).fetchone()
            if row is None and time.monotonic() < deadline:
                row = (self.model.embed(text).astype(_STORED).tobytes(),)
                made[n] = digest, row[0]
            if row:
                self._place(n, row[0])
                del self._missing[n]
        self.last_embedded = len(made)
        forgets = "SELECT 1 FROM journal WHERE seq > ? AND type = ?"
        if not store.db.execute(forgets, (self._seq, history.FORGOTTEN)).fetchone():
            query = "SELECT 1 FROM items WHERE n = ?"
            alive = (pair for n, pair in made.items() if store.db.execute(query, (n,)).fetchone())
            with cache:
                cache.executemany("INSERT OR IGNORE INTO vectors VALUES (?, ?)", alive)

    def _place(self, n: int, vector: bytes) -> None:
        place = self._places.setdefault(n, len(self._places))
        if place == len(self._matrix):
            size = place + max(len(self._missing), place // 4)
            self._matrix = np.resize(self._matrix, (size, self.model.width))
            self._numbers = np.resize(self._numbers, size)
        self._matrix[place], self._numbers[place] = np.frombuffer(vector, _STORED), n

    @contextmanager
    def _cache(self, store: Store) -> Iterator[sqlite3.Connection]:
        name = hashlib.sha256(os.fsencode(self.model.identity)).hexdigest()[:16]
        path = os.path.join(home.folder("cache", store.binding.key), f"vectors-{name}.db")
        try:
            with closing(sqlite3.connect(path)) as cache:
                cache.execute("CREATE TABLE IF NOT EXISTS vectors (digest PRIMARY KEY, vector)")
                yield cache
        except sqlite3.Error as error:
            raise StoreError(
                f"Cannot use {path}: {error}.", "It is only a cache: delete it."
            ) from error
