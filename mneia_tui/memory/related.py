"""Finding the items that some new words repeat or contradict."""

from __future__ import annotations

from mneia_tui.compare import Comparison, Statement, compare
from mneia_tui.memory import semantic
from mneia_tui.memory.db import search
from mneia_tui.memory.item import Candidate
from mneia_tui.memory.store import Store

SHORTLIST = 8

# Earlier items by id, each with how the new words relate to it.
Relations = dict[str, Comparison]


def shortlist(store: Store, new: Statement) -> dict[str, Candidate]:
    """The items, of any status, that are near enough to be compared."""
    rows = search.match_quickly(store.db, new.title, SHORTLIST)
    # Added to the matches by words, so that no exact repeat can be crowded out.
    rows = semantic.fuse(rows, semantic.nearest(store, new.title, SHORTLIST // 2))
    return {row["id"]: Candidate(row["kind"], row["title"], row["body"]) for row in rows}


def relate(store: Store, new: Statement) -> Relations:
    compared = {item_id: compare(new, old) for item_id, old in shortlist(store, new).items()}
    return {item_id: c for item_id, c in compared.items() if c.relation != "unrelated"}


def conflicts(relations: Relations) -> dict[str, str]:
    """The reason for each contradiction, by id."""
    return {item_id: c.reason for item_id, c in relations.items() if c.relation == "conflict"}
