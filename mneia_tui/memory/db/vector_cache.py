"""A file beside the store that keeps the items' vectors, each under a digest of its text."""

from __future__ import annotations

import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from mneia_tui.errors import StoreError


@contextmanager
def opened(path: Path) -> Iterator[sqlite3.Connection]:
    try:
        with closing(sqlite3.connect(path)) as cache:
            cache.execute("CREATE TABLE IF NOT EXISTS vectors (digest PRIMARY KEY, vector)")
            yield cache
    except sqlite3.Error as error:
        raise StoreError(
            f"Cannot use {path}: {error}.", "It is only a cache: delete it."
        ) from error


def get(cache: sqlite3.Connection, digest: bytes) -> bytes | None:
    row = cache.execute("SELECT vector FROM vectors WHERE digest = ?", (digest,)).fetchone()
    return row[0] if row else None


def put(cache: sqlite3.Connection, vectors: Iterable[tuple[bytes, bytes]]) -> None:
    with cache:
        cache.executemany("INSERT OR IGNORE INTO vectors VALUES (?, ?)", vectors)
