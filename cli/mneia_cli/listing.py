"""Items, one to a line."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import Any

from mneia_tui.memory.item import Item, kind_label
from mneia_tui.memory.journal import SHORT_ID
from mneia_tui.review.page import Paragraph, paragraph


def lines(items: Sequence[Item], if_none: str = "") -> list[Paragraph]:
    return of_rows([(item.id, item.kind, item.title, item.flag) for item in items], if_none)


def of_rows(rows: Sequence[tuple[str, str, str, str]], if_none: str = "") -> list[Paragraph]:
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
