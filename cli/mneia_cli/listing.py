"""Items, one to a line."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import Any

from mneia_tui.memory.item import Item, kind_label
from mneia_tui.review import phrases
from mneia_tui.review.page import Paragraph, paragraph


def lines(items: Sequence[Item], if_none: str = "") -> list[Paragraph]:
    width = max((len(kind_label(item.kind)) for item in items), default=0)
    page = [
        paragraph(
            (f"{item.short_id}  ", "muted"),
            (f"{kind_label(item.kind):<{width}}  ", "accent"),
            item.title,
            (f"  ({flag})" if (flag := phrases.flag(item)) else "", "muted"),
        )
        for item in items
    ]
    return page or ([paragraph(if_none)] if if_none else [])


def to_json(items: Iterable[Item]) -> dict[str, Any]:
    return {"items": [item.to_json() for item in items]}
