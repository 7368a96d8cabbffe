"""A valid profile and a valid graph, with what planning needs to know about each node."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from mneia_tui.base import clock, documents, files
from mneia_tui.interop.markitect import validation
from mneia_tui.interop.markitect.validation import (
    MAX_BYTES,
    Document,
    LocalValidator,
    require_valid,
)
from mneia_tui.text.redaction import redact

_GONE = ("superseded", "retired", "rejected")


@dataclass(slots=True)
class Node:
    id: str
    kind: str
    text: str
    fields: Document
    metadata: Document
    policy: Document
    # In epoch seconds: by the node's own account, or else by the last event that touched it.
    updated: float | None
    # Not replaced by another node, nor withdrawn.
    is_current: bool

    @property
    def memory_kind(self) -> str:
        return validation.MEMORY_KIND_OF.get(self.kind, self.kind)

    @property
    def phase(self) -> str:
        return self.fields.get("phase") or "fluid"

    @property
    def labels(self) -> list[str]:
        return self.policy.get("labels") or []

    def own(self, key: str) -> Any:
        """phase-memory keeps some values on the node, and Markitect in its metadata."""
        value = self.fields.get(key)
        return self.metadata.get(key) if value is None else value

    def age_days(self, now: float) -> float | None:
        return None if self.updated is None else max(now - self.updated, 0) / clock.DAY


class Graph:
    """Raises `BadInputError` unless the document is valid."""

    def __init__(self, document: Any, path: str | None = None) -> None:
        self.diagnostics = LocalValidator().validate_memory_graph(document)
        require_valid(self.diagnostics, path or "The graph")
        self.id: str = document["id"]
        self.path = path
        self.namespace: Document = document.get("namespace") or {}
        self.edges: list[Document] = document.get("edges") or []
        self.events: list[Document] = document.get("events") or []
        replaced = {edge["target"] for edge in self.edges if edge["kind"] == "supersedes"}
        touched = self._last_touched()
        self.nodes = [_node(fields, touched, replaced) for fields in document.get("nodes") or ()]

    @classmethod
    def load(cls, path: Path) -> Self:
        return cls(documents.load(path, MAX_BYTES), str(path))

    def _last_touched(self) -> dict[str, float]:
        touched: dict[str, float] = {}
        for event in self.events:
            # Being read says nothing about being fresh.
            is_change = event["kind"] in ("recorded", "updated", "refreshed", "merged")
            if is_change and (at := clock.to_seconds(event.get("timestamp"))) is not None:
                for node_id in nodes_of(event):
                    touched[node_id] = max(at, touched.get(node_id, at))
        return touched


def nodes_of(event: Document) -> list[str]:
    ids = (update.get("node_id") for update in event.get("node_updates") or ())
    return [node_id for node_id in ids if isinstance(node_id, str)]


def _node(fields: Document, touched: dict[str, float], replaced: set[str]) -> Node:
    node_id, metadata = fields["id"], fields.get("metadata") or {}
    dated = (fields.get("freshness") or {}, metadata, fields)
    stamps = (part[key] for key in ("updated_at", "created_at") for part in dated if key in part)
    updated = clock.to_seconds(next(stamps, None))
    return Node(
        node_id,
        fields["kind"],
        fields.get("text") or "",
        fields,
        metadata,
        fields.get("policy") or {},
        touched.get(node_id) if updated is None else updated,
        node_id not in replaced and metadata.get("status") not in _GONE,
    )


class Profile:
    """Raises `BadInputError` unless the document is valid."""

    def __init__(self, document: Any, path: str | None = None) -> None:
        self.diagnostics = LocalValidator().validate_memory_profile(document)
        require_valid(self.diagnostics, path or "The profile")
        self.id: str = document["id"]
        self.path = path
        self.activation = _given(document.get("activation"))
        self.policy = _given(document.get("policy"))
        self.limits = {kind: _given(rule) for kind, rule in _given(document.get("limits")).items()}
        self.compaction = _given(document.get("compaction"))
        self.refreshes = bool(document.get("refresh"))
        self.transitions = [
            _given(rule) for rule in _given(document.get("metadata")).get("phase_transitions", ())
        ]
        self._retention = _given(document.get("retention"))

    @classmethod
    def load(cls, path: Path) -> Self:
        return cls(documents.load(path, files.MIB), str(path))

    def limited_as(self, node: Node) -> str:
        """The kind whose limits the node counts against."""
        return node.kind if node.kind in self.limits else node.memory_kind

    def is_past(self, limit: str, node: Node, now: float) -> bool:
        """Whether the node is as old as `stale_after_days` or `delete_after_days`."""
        days, age = self.retention(node).get(limit), node.age_days(now)
        return days is not None and age is not None and age >= days

    def retention(self, node: Node) -> Document:
        rules = self._retention
        # As in phase-memory, a lone rule serves as the default.
        names = rules if len(rules) == 1 else (node.kind, node.memory_kind, "default")
        return next((rules[name] for name in names if name in rules), {})

    def denial(self, node: Node) -> str | None:
        """Why the policy keeps the node out of a package."""
        policy, labels = self.policy, node.labels
        if missing := [name for name in policy.get("required_labels", ()) if name not in labels]:
            return f"it lacks the label {missing[0]}"
        if barred := [name for name in policy.get("denied_labels", ()) if name in labels]:
            return f"it has the label {barred[0]}"
        if (zone := policy.get("trust_zone")) and node.policy.get("trust_zone") != zone:
            return f"it is outside the trust zone {zone}"
        if policy.get("secrets_allowed"):
            return None
        has_secret = node.policy.get("secret") or redact(node.text) != node.text
        return "it holds a secret" if has_secret else None


def _given(part: Document | None) -> Document:
    return {key: value for key, value in (part or {}).items() if value is not None}
