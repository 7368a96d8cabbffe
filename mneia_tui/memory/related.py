"""Finding the items that some new words repeat or contradict."""

from __future__ import annotations

import json
import sqlite3

from mneia_tui.memory import semantic
from mneia_tui.memory.compare import Comparison, Statement, compare
from mneia_tui.memory.db import search
from mneia_tui.memory.item import Candidate, Item
from mneia_tui.memory.records import Records
from mneia_tui.memory.scope import can_meet

SHORTLIST = 8

# Earlier items by id, each with how the new words relate to it.
Relations = dict[str, Comparison]


def shortlist(store: Records, new: Statement) -> dict[str, Candidate]:
    """The items, of any status, that are near enough to be compared."""
    rows = search.match_quickly(store.db, new.title, SHORTLIST)
    # Added to the matches by words, so that no exact repeat can be crowded out.
    rows = semantic.fuse(rows, semantic.nearest(store, new.title, SHORTLIST // 2))
    near = {row["id"]: _candidate(row) for row in rows}
    return {item_id: old for item_id, old in near.items() if can_meet(new, old)}


def relate(store: Records, new: Statement) -> Relations:
    compared = {item_id: compare(new, old) for item_id, old in shortlist(store, new).items()}
    return {item_id: c for item_id, c in compared.items() if c.relation != "unrelated"}


def nearest(store: Records, item: Item) -> list[Item]:
    """The other live items that are most like it, the nearest first."""
    return [o for o in store.items(shortlist(store, item)) if o.is_live and o.id != item.id]


def equal_to(store: Records, item: Item) -> Item | None:
    """Another live item that says the same."""
    return next((o for o in nearest(store, item) if compare(item, o).relation == "repeat"), None)


def conflicts(relations: Relations) -> dict[str, str]:
    """The reason for each contradiction, by id."""
    return {item_id: c.reason for item_id, c in relations.items() if c.relation == "conflict"}


def _candidate(row: sqlite3.Row) -> Candidate:
    return Candidate(
        row["kind"],
        row["title"],
        row["body"],
        paths=tuple(json.loads(row["paths"] or "[]")),
        commands=tuple(json.loads(row["commands"] or "[]")),
        on_branch=row["on_branch"],
        expires=row["expires"],
    )
