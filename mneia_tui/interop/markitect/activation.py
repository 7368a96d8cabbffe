"""Planning an activation: which nodes a task is given, under a profile's limits and policy."""

from __future__ import annotations

import hashlib
import json
import math
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from mneia_tui.base import clock
from mneia_tui.interop.markitect import relevance, vocabulary
from mneia_tui.interop.markitect.graph import Graph, Node, nodes_of
from mneia_tui.interop.markitect.profile import Profile
from mneia_tui.interop.markitect.validation import Diagnostic, Document
from mneia_tui.memory.actor import Actor
from mneia_tui.memory.db import item_lookups
from mneia_tui.memory.journal import Entry
from mneia_tui.memory.store import Store
from mneia_tui.text import words
from mneia_tui.text.redaction import MASK

ACTIVATION_PLANNED = "markitect.activation_planned"
ACTOR = Actor("markitect", "script")

# A request is journaled and handed on, so it repeats no more diagnostics than this.
_DIAGNOSTICS_IN_REQUEST = 100


@dataclass(frozen=True, slots=True)
class Plan:
    selection: Document
    package_request: Document
    denied: list[Document]
    diagnostics: list[Diagnostic]

    def to_json(self) -> Document:
        return {
            "selection": self.selection,
            "package_request": self.package_request,
            "denied": self.denied,
            "diagnostics": [diagnostic.to_json() for diagnostic in self.diagnostics],
        }


def plan_activation(task: str, profile: Profile, graph: Graph, compiler: str = "markitect") -> Plan:
    """The same task, profile and graph always give the same selection. Nothing is recorded."""
    now = clock.seconds()
    current = [node for node in graph.nodes if node.is_current]
    denials = {node.id: reason for node in graph.nodes if (reason := profile.denial(node))}
    allowed = [node for node in current if node.id not in denials]
    chosen = _fit(relevance.offered(task, allowed, graph.edges), profile)
    items = [_item(node, reason, profile, graph, now) for node, reason in chosen]
    node_ids = [node.id for node, _ in chosen]
    event_ids = _events_about(set(node_ids), graph, denials)

    diagnostics = [*profile.diagnostics, *graph.diagnostics]
    diagnostics += [
        Diagnostic("warning", "activation_policy_denied", f"Node {i} is left out: {reason}.", i)
        for i, reason in denials.items()
    ]
    identity = digest(task, profile.id, graph.id, node_ids, event_ids)
    selection = {
        "schema_version": vocabulary.SELECTION,
        "id": f"selection:{identity}",
        "graph": graph.path or graph.id,
        "profile": profile.path or profile.id,
        "intent": task,
        "namespace": graph.namespace,
        "node_ids": node_ids,
        "event_ids": event_ids,
        "budget": {k: v for k, v in profile.activation.items() if k in ("max_items", "max_tokens")},
        "metadata": {"graph_id": graph.id, "profile_id": profile.id},
    }
    request = {
        "schema_version": vocabulary.PACKAGE_REQUEST,
        "id": f"request:{identity}",
        "selection_id": selection["id"],
        "graph_id": graph.id,
        "profile_id": profile.id,
        "selected_node_ids": node_ids,
        "selected_event_ids": event_ids,
        "budget": profile.activation,
        "tokens": sum(item["tokens"] for item in items),
        "omitted": len(allowed) - len(items),
        "denied": len(denials),
        "policy": profile.policy,
        "compiler": compiler,
        "diagnostics": [found.to_json() for found in diagnostics[:_DIAGNOSTICS_IN_REQUEST]],
        "items": items,
        "selection": selection,
    }
    denied = [{"id": i, "reason": reason, "text": MASK} for i, reason in denials.items()]
    return Plan(selection, request, denied, diagnostics)


def record_plan(store: Store, plan: Plan) -> Entry:
    text = {"task": plan.selection["intent"], "package_request": plan.package_request}
    return record(store, ACTIVATION_PLANNED, plan, text)


def record(store: Store, type: str, plan: Plan, text: Document) -> Entry:
    """Journal text that may repeat the selected items, so that forgetting one erases it."""
    data = {"items": sorted(item_lookups.existing(store.db, plan.selection["node_ids"]))}
    entry = Entry(type, ACTOR, data, text, subject=plan.selection["id"])
    store.record(entry)
    return entry


def digest(*parts: Any) -> str:
    return hashlib.sha256(json.dumps(parts).encode()).hexdigest()[:16]


def _fit(offers: Iterable[tuple[Node, str]], profile: Profile) -> list[tuple[Node, str]]:
    budget = profile.activation
    most = budget.get("max_items", math.inf)
    room = (
        budget["max_tokens"] - budget.get("reserve_tokens", 0)
        if "max_tokens" in budget
        else math.inf
    )
    chosen: list[tuple[Node, str]] = []
    seen: set[str] = set()
    counts: Counter[str] = Counter()
    for node, reason in offers:
        if len(chosen) >= most:
            break
        if node.id in seen:
            continue
        seen.add(node.id)
        limits = profile.limits.get(kind := profile.limited_as(node), {})
        is_full = any(
            counts[kind] >= limits.get(key, math.inf) for key in ("max_items", "max_nodes")
        )
        if not is_full and (cost := _tokens(node.text)) <= room:
            chosen.append((node, reason))
            counts[kind] += 1
            room -= cost
    return chosen


def _tokens(text: str) -> int:
    """Words, as phase-memory counts them. Scripts without spaces are counted by their terms."""
    count = len(text.split())
    return count if text.isascii() else max(count, sum(not t.isascii() for t in words.terms(text)))


def _events_about(selected: set[str], graph: Graph, denials: dict[str, str]) -> list[str]:
    return [
        event["id"]
        for event in graph.events
        if not selected.isdisjoint(ids := nodes_of(event)) and denials.keys().isdisjoint(ids)
    ]


def _item(node: Node, reason: str, profile: Profile, graph: Graph, now: float) -> Document:
    age = node.age_days(now)
    return {
        "id": node.id,
        "kind": node.kind,
        "text": node.text,
        "tokens": _tokens(node.text),
        "source_spans": node.fields.get("source_spans") or [],
        "provenance": node.own("provenance"),
        "confidence": node.own("confidence"),
        "freshness": {
            "updated_at": None if node.updated is None else clock.to_stamp(node.updated),
            "age_days": None if age is None else int(age),
            "stale": None if age is None else profile.is_past("stale_after_days", node, now),
        },
        "namespace": node.fields.get("namespace") or graph.namespace,
        "policy_labels": node.labels,
        "reason": reason,
    }
