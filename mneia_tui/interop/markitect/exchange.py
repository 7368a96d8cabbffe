"""The project as a graph, and a graph as candidates."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import asdict
from pathlib import PureWindowsPath

from mneia_tui.base import clock, documents
from mneia_tui.errors import BadInputError
from mneia_tui.interop.markitect import validation
from mneia_tui.interop.markitect.documents import Graph, Node
from mneia_tui.interop.markitect.validation import Document
from mneia_tui.interop.source import Batch, Source
from mneia_tui.memory import scope
from mneia_tui.memory.db.database import Transaction
from mneia_tui.memory.item import (
    LIVE,
    MAX_BODY,
    MAX_TITLE,
    Candidate,
    Evidence,
    Item,
    Kind,
    Provenance,
)
from mneia_tui.memory.store import Filter, Store
from mneia_tui.text.plaintext import readable_json, shorten
from mneia_tui.text.redaction import redact, without_home_paths

_NODE_KINDS: dict[Kind, str] = {
    "decision": "decision",
    "constraint": "constraint",
    "dead_end": "alternative",
    "open_question": "question",
    "fact": "claim",
    "artifact_ref": "artifact",
}
_ITEM_KINDS: dict[str, Kind] = {
    **{node_kind: kind for kind, node_kind in _NODE_KINDS.items()},
    **{"policy": "constraint", "contract": "constraint"},
    **{"follow_up": "open_question", "document": "artifact_ref"},
}
# What merely happened, or describes the memory itself, is not worth remembering.
_NOT_IMPORTED = frozenset(
    ("turn", "tool_call", "edit", "interruption", "activation", "profile", "context_package")
)
_DECLARED_IN_YAML = re.compile(r"""^["']?schema_version["']? *: *["']?markitect\.""", re.MULTILINE)


def project_graph(store: Store) -> Document:
    """The live items and those that they replaced. Quotes from transcripts stay at home."""
    with Transaction(store.db, write=False):
        items = store.items(reversed(store.ids(Filter((*LIVE, "superseded")))))
    items = [item for item in items if not item.personal]
    ids = {item.id for item in items}
    links = dict.fromkeys(
        link for item in items for link in _links(item) if ids.issuperset(link[1:])
    )
    return {
        "schema_version": validation.GRAPH,
        "id": f"mneia:{store.binding.id}",
        "title": f"Memory of {store.binding.name}",
        "namespace": {"project": store.binding.name},
        "nodes": [_node(item) for item in items],
        "edges": [
            {"id": f"{kind}:{source}:{target}", "kind": kind, "source": source, "target": target}
            for kind, source, target in links
        ],
        "events": [event for item in items for event in _events(item)],
    }


def render(store: Store) -> str:
    return readable_json(project_graph(store))


def _node(item: Item) -> Document:
    if item.confirmed is None:
        phase, label = "fluid", "unconfirmed"
    elif item.confirmed.by_person:
        phase, label = "rigid" if item.kind == "constraint" else "stabilized", "reviewed"
    elif item.confirmed.role == "file":
        phase, label = "stabilized", "shared-file"
    else:
        phase, label = "stabilized", "script-confirmed"
    title, body = without_home_paths(item.title), without_home_paths(item.body)
    return {
        "id": item.id,
        "kind": _NODE_KINDS[item.kind],
        "text": f"{title}\n{body}".strip(),
        "source_spans": [_span(evidence) for evidence in item.evidence if evidence.source],
        "phase": phase,
        "policy": {"labels": ["project-local", label], "trust_zone": "local", "secret": False},
        "metadata": {
            "title": title,
            "status": item.status,
            "load_bearing": item.load_bearing,
            **{name: value for name in scope.SHARED if (value := item.wording.to_json()[name])},
            "confirmed": item.confirmed and asdict(item.confirmed),
            "confidence": item.confidence,
            "provenance": asdict(item.provenance),
            "created_at": item.created_at,
            "updated_at": item.changed_at,
        },
    }


def _span(evidence: Evidence) -> Document:
    path, _, selector = (evidence.source or "").partition("#")
    # The folders of a transcript spell out a home path. This class reads both kinds of separator.
    if PureWindowsPath(path).anchor:
        path = PureWindowsPath(path).name
    span = {"path": path, "selector": selector or None, "line_start": evidence.line}
    return {"engine": "mneia"} | {key: value for key, value in span.items() if value is not None}


def _links(item: Item) -> Iterator[tuple[str, str, str]]:
    if item.superseded_by:
        yield "supersedes", item.superseded_by, item.id
    for rival in item.conflicts_with:
        yield "contradicts", item.id, rival


def _events(item: Item) -> Iterator[Document]:
    moments = [("recorded", "create", item.created_at)]
    if item.confirmed or item.changed_at != item.created_at:
        moments.append(("updated", "update", item.changed_at))
    for kind, operation, at in moments:
        updates = [{"node_id": item.id, "operation": operation}]
        yield {"id": f"{kind}:{item.id}", "kind": kind, "timestamp": at, "node_updates": updates}


def recognises(source: Source) -> bool:
    if isinstance(source.json, dict):
        return str(source.json.get("schema_version")).startswith("markitect.")
    if source.json is not None or source.path.is_dir():
        return False
    is_yaml = source.path.suffix.lower() in (".yaml", ".yml")
    return is_yaml or bool(_DECLARED_IN_YAML.search(source.text))


def parse(source: Source) -> list[Batch]:
    document = documents.parse(source.text, str(source.path))
    schema = document.get("schema_version") if isinstance(document, dict) else None
    if schema in (validation.PROFILE, validation.SELECTION):
        raise BadInputError(
            f"{source.path} is a {schema}, which holds no memory.", "Import its graph instead."
        )
    candidates = candidates_of(Graph(document, str(source.path)), source.name)
    return [Batch(candidates, Provenance(extractor="markitect"), ask=True)]


def candidates_of(graph: Graph, file_name: str = "") -> list[Candidate]:
    """Whatever a graph says of its own reviews, here a person has yet to confirm them."""
    return [
        _candidate(node, f"{file_name or graph.id}#{node.id}")
        for node in graph.nodes
        if node.is_current
        and node.text.strip()
        and node.kind not in _NOT_IMPORTED
        and not node.policy.get("secret")
    ]


def _candidate(node: Node, source: str) -> Candidate:
    text = without_home_paths(redact(node.text)).strip()
    title, _, body = text.partition("\n")
    if node.metadata.get("title") != title:
        # A line break in another's text may be no more than wrapping.
        title, _, body = text.partition("\n\n")
    title = " ".join(title.split())
    if len(title) > MAX_TITLE:
        title, body = shorten(title, MAX_TITLE), text
    confidence = node.own("confidence")
    at = None if node.updated is None else clock.to_stamp(node.updated)
    candidate = Candidate(
        _ITEM_KINDS.get(node.kind, "fact"),
        title,
        shorten(body, MAX_BODY),
        node.metadata.get("load_bearing") is True,
        (Evidence(text, verified=True, at=at, source=source),),
        confidence=confidence if type(confidence) in (int, float) and 0 <= confidence <= 1 else 0.5,
    )
    return scope.proposed(candidate, node.metadata)
