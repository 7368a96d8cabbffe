"""The order in which a graph's nodes are offered for a task, each with its reason."""

from __future__ import annotations

import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import closing

from mneia_tui.interop.markitect.graph import Node
from mneia_tui.interop.markitect.validation import Document
from mneia_tui.memory.db import search
from mneia_tui.text import words

_RULES = ("constraint", "policy", "contract")
# How many of the best matches bring their neighbours along.
_LEADS = 10


def offered(
    task: str, nodes: Sequence[Node], edges: Sequence[Document]
) -> Iterator[tuple[Node, str]]:
    """Matches, their neighbours, the rules, then the rest. A node may be offered again."""
    matches = _matches(task, nodes)
    yield from ((node, "it matches the task") for node in matches)
    # As in a brief, what nobody has confirmed is offered only where it bears on the task.
    trusted = {node.id: node for node in nodes if "unconfirmed" not in node.labels}
    leads = {node.id for node in matches[:_LEADS]}
    for edge in edges:
        for lead, other in ((edge["source"], edge["target"]), (edge["target"], edge["source"])):
            if lead in leads and other in trusted:
                yield trusted[other], f"it is linked to {lead} ({edge['kind']})"
    yield from ((n, "it is a standing rule") for n in trusted.values() if n.kind in _RULES)
    yield from ((node, "there was room for it") for node in trusted.values())


def _matches(task: str, nodes: Sequence[Node]) -> list[Node]:
    """Best first, by the terms, stemming and BM25 that the store's own search uses."""
    query = " OR ".join(f'"{term}"' for term in words.query_terms(task)[: search.MAX_TERMS])
    if not query:
        return []
    with closing(sqlite3.connect(":memory:")) as db:
        db.execute(
            "CREATE VIRTUAL TABLE nodes USING fts5"
            "(text, content = '', tokenize = 'porter unicode61 remove_diacritics 2')"
        )
        texts = (" ".join(words.terms(node.text, for_index=True)) for node in nodes)
        db.executemany("INSERT INTO nodes (rowid, text) VALUES (?, ?)", enumerate(texts))
        ranked = "SELECT rowid FROM nodes WHERE nodes MATCH ? ORDER BY bm25(nodes), rowid"
        return [nodes[row[0]] for row in db.execute(ranked, (query,))]
