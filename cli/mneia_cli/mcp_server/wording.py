"""Items and outcomes as an agent reads them: one inert line each, its standing first."""

from __future__ import annotations

from collections.abc import Iterable

from mneia_tui.capture.outcome import Captured
from mneia_tui.memory.db import item_counts
from mneia_tui.memory.item import INSTRUCTIONS, Item, kind_label
from mneia_tui.memory.store import Store
from mneia_tui.recall.layout import inert
from mneia_tui.review import phrases
from mneia_tui.text.plaintext import plural, shorten

_BODY_CHARACTERS = 1500
_LISTED = 30
_VOUCHED = {"person": "confirmed", "script": "confirmed by a script", "file": "shared file"}


def lines(items: Iterable[Item], *, bodies: bool = False) -> list[str]:
    found = []
    for item in items:
        kind = kind_label(item.kind)
        found.append(f"- [{item.short_id}] ({_standing(item)}) {kind}: {inert(item.title)}")
        if scope := phrases.scope(item):
            found[-1] += f" ({inert(shorten(scope, _BODY_CHARACTERS))})"
        if bodies and item.body:
            found.append(f"  > {inert(shorten(item.body, _BODY_CHARACTERS))}")
    return found


def report(store: Store, captured: Captured) -> str:
    page = []
    for heading, ids in (
        ("Recorded", captured.new),
        ("Already known", captured.merged),
        ("Not recorded, since it was turned down before", captured.gone),
    ):
        if ids:
            page += [f"{heading}: {plural(len(ids), 'item')}.", *lines(store.items(ids[:_LISTED]))]
    if any(item.conflicts_with for item in store.items(captured.new)):
        page.append("What a person confirmed stays in force until a person decides otherwise.")
    page += [f"Left out {inert(str(refusal))}" for refusal in captured.refused[:_LISTED]]
    page += map(inert, captured.warnings)
    return "\n".join([*(page or ["Nothing was recorded."]), waiting(store)])


def waiting(store: Store) -> str:
    count = item_counts.waiting(store.db)
    if not count:
        return "Nothing waits for review."
    return f"{plural(count, 'item')} to review; the person can run `mneia` in a terminal."


def _standing(item: Item) -> str:
    if not item.is_live:
        return item.status
    marks = ["unconfirmed"]
    if item.source == INSTRUCTIONS:
        marks = [f"instruction file {inert(item.file or '')}"]
    elif item.confirmed:
        marks = [_VOUCHED[item.confirmed.role]]
    marks += ["disputed"] if item.status == "disputed" else []
    marks += ["may be stale"] if item.doubt else []
    marks += [f"contradicts {other[: len(item.short_id)]}" for other in item.conflicts_with]
    return ", ".join(marks)
