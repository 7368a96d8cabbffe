"""A valid profile, and what its limits, retention and policy say about a node."""

from __future__ import annotations

from pathlib import Path
from typing import Any, Self

from mneia_tui.base import documents, files
from mneia_tui.interop.markitect.graph import Node
from mneia_tui.interop.markitect.validation import Document, LocalValidator, require_valid
from mneia_tui.text.redaction import redact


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
