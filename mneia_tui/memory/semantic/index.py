"""The items' vectors. They are a cache: `forget` wipes it, and it is made again."""

from __future__ import annotations

import hashlib
import os
import sqlite3
import time
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from mneia_tui.base import home
from mneia_tui.memory import entry_types
from mneia_tui.memory.db import item_rows, journal_rows, vector_cache
from mneia_tui.memory.records import Records
from mneia_tui.memory.semantic.model import Model

# Everything is nearest to something. Below this cosine, texts have nothing to do with each other.
_UNRELATED = 0.2
_PAGE = 500
_STORED = np.float16

# The last index used, so that a server or a checkpoint reads it from disk once.
_kept: dict[tuple[str, str], Index] = {}


def refreshed(store: Records, model: Model, seconds: float) -> Index:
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

    def refresh(self, store: Records, deadline: float) -> None:
        self.last_embedded = 0
        seq = journal_rows.last_seq(store.db)
        for n, title, body in item_rows.words_changed_after(store.db, self._seq):
            text = f"{title}\n{body}".strip()
            self._missing[n] = hashlib.blake2b(text.encode(), digest_size=16).digest(), text
        self._seq = seq
        if self._missing:
            name = hashlib.sha256(os.fsencode(self.model.identity)).hexdigest()[:16]
            path = Path(home.folder("cache", store.binding.key), f"vectors-{name}.db")
            with vector_cache.opened(path) as cache:
                self._fill(store, cache, deadline)

    def nearest(
        self, store: Records, text: str, limit: int, where: str, values: Sequence[object]
    ) -> list[sqlite3.Row]:
        scores = self._matrix[: len(self._places)] @ self.model.embed(text)
        related = np.flatnonzero(scores >= _UNRELATED)
        ranked = self._numbers[related[np.argsort(-scores[related], kind="stable")]]
        rows: list[sqlite3.Row] = []
        step = min(2 * limit, _PAGE)
        for start in range(0, len(ranked), step):
            page = ranked[start : start + step].tolist()
            rows += item_rows.numbered(store.db, page, where, values)
            if len(rows) >= limit:
                break
        return rows[:limit]

    def _fill(self, store: Records, cache: sqlite3.Connection, deadline: float) -> None:
        made = {}
        for n in sorted(self._missing, reverse=True):
            digest, text = self._missing[n]
            vector = vector_cache.get(cache, digest)
            if vector is None and time.monotonic() < deadline:
                vector = self.model.embed(text).astype(_STORED).tobytes()
                made[n] = digest, vector
            if vector is not None:
                self._place(n, vector)
                del self._missing[n]
        self.last_embedded = len(made)
        # The vector of an item that was forgotten meanwhile must not reach the disk.
        if not journal_rows.has_type_after(store.db, entry_types.FORGOTTEN, self._seq):
            alive = item_rows.numbered(store.db, list(made))
            vector_cache.put(cache, (made[row["n"]] for row in alive))

    def _place(self, n: int, vector: bytes) -> None:
        place = self._places.setdefault(n, len(self._places))
        if place == len(self._matrix):
            size = place + max(len(self._missing), place // 4)
            self._matrix = np.resize(self._matrix, (size, self.model.width))
            self._numbers = np.resize(self._numbers, size)
        self._matrix[place], self._numbers[place] = np.frombuffer(vector, _STORED), n
