"""The search that the command and MCP share."""

from __future__ import annotations

from mneia_tui.memory import semantic
from mneia_tui.memory.db import search
from mneia_tui.memory.records import LIVE_ITEMS
from mneia_tui.memory.store import Filter, Store

# Fusion needs to see further down each ranking than is finally shown.
_DEPTH = 50


def find(store: Store, text: str, limit: int, only: Filter = LIVE_ITEMS) -> list[str]:
    """The ids that best match a word or a whole question, best first."""
    depth = max(limit, _DEPTH)
    if not (by_meaning := semantic.nearest(store, text, depth, *only.to_sql())):
        return store.search(text, limit, only)
    by_words = search.match(store.db, text, depth, *only.to_sql())
    return [row["id"] for row in semantic.fuse(by_words, by_meaning)[:limit]]
