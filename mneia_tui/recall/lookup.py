"""The search that the command and MCP share."""

from __future__ import annotations

from mneia_tui.memory.store import LIVE_ITEMS, Filter, Store


def find(store: Store, text: str, limit: int, only: Filter = LIVE_ITEMS) -> list[str]:
    """The ids that best match a word or a whole question, best first."""
    return store.search(text, limit, only)
