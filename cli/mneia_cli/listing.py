"""Items, one to a line."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import Any

from mneia_tui.memory.db import item_rows
from mneia_tui.memory.item import Item, kind_label
from mneia_tui.memory.journal import SHORT_ID
from mneia_tui.memory.store import Store
from mneia_tui.review import phrases
from mneia_tui.review.page import Paragraph, paragraph


def lines(items: Sequence[Item], if_none: str = "") -> list[Paragraph]:
    """For cards, each with why it waits."""
    notes = [item.flag or ("" if item.state == "confirmed" else item.state) for item in items]
    rows = [(item.id, item.kind, item.title, note) for item, note in zip(items, notes, strict=True)]
    return _page(rows, if_none)


def table(store: Store, ids: Sequence[str], if_none: str) -> list[Paragraph]:
    """With the marks of the Memory tab."""
    found = item_rows.lines(store.db, ids)
    rows = [(i["id"], i["kind"], i["title"], ", ".join(phrases.marks(i))) for i in found]
    return _page(rows, if_none)


def _page(rows: Sequence[tuple[str, str, str, str]], if_none: str = "") -> list[Paragraph]:
    width = max((len(kind_label(kind)) for _, kind, _, _ in rows), default=0)
    page = [
        paragraph(
            (f"{item_id[:SHORT_ID]}  ", "muted"),
            (f"{kind_label(kind):<{width}}  ", "accent"),
            title,
            (f"  ({flag})" if flag else "", "muted"),
        )
        for item_id, kind, title, flag in rows
    ]
    return page or ([paragraph(if_none)] if if_none else [])


def to_json(items: Iterable[Item]) -> dict[str, Any]:
    return {"items": [item.to_json() for item in items]}
