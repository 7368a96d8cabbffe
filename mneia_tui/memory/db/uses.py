"""How often each item was told, was cited and held a call. Derived, and light enough for a hook."""

from __future__ import annotations

from mneia_tui.memory import journal

TYPE_CHECKING = False
if TYPE_CHECKING:
    import sqlite3
    from collections.abc import Iterable

USES = ("told", "cited", "held")
ENTRY_TYPES = (journal.MEMORY_INJECTED, journal.CHECKPOINT_RECORDED)


def in_entry(entry: journal.Entry) -> list[tuple[str, str]]:
    """Each item's id with a use that the entry records."""
    if entry.type == journal.CHECKPOINT_RECORDED:
        return [(item_id, "cited") for item_id in entry.data.get("cited", ())]
    if entry.type != journal.MEMORY_INJECTED:
        return []
    uses = ("told", "held") if entry.data.get("held") else ("told",)
    return [(item_id, use) for item_id in entry.data.get("items", ()) for use in uses]


def count(db: sqlite3.Connection, entries: Iterable[journal.Entry]) -> None:
    db.executemany(
        "INSERT INTO uses VALUES (?, ?, 1) ON CONFLICT (item, use) DO UPDATE SET count = count + 1",
        (use for entry in entries for use in in_entry(entry)),
    )


def of_item(db: sqlite3.Connection, item_id: str) -> dict[str, int]:
    rows = db.execute("SELECT use, count FROM uses WHERE item = ?", (item_id,))
    return dict.fromkeys(USES, 0) | dict(map(tuple, rows))
