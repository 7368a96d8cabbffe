"""Planning which nodes a task is given, and what a profile would do to a graph as it ages."""

from __future__ import annotations

import copy
import hashlib
import json
import math
import sqlite3
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import closing
from dataclasses import asdict, dataclass, replace
from typing import Any, Literal, Protocol

from mneia_tui.base import clock
from mneia_tui.errors import MneiaError
from mneia_tui.interop.markitect import validation
from mneia_tui.interop.markitect.documents import Graph, Node, Profile, nodes_of
from mneia_tui.interop.markitect.validation import Diagnostic, Document
from mneia_tui.memory import entries
from mneia_tui.memory.actor import Actor
from mneia_tui.memory.db import item_rows, search
from mneia_tui.memory.item import Doubt
from mneia_tui.memory.journal import Entry
from mneia_tui.memory.store import Store
from mneia_tui.text import words
from mneia_tui.text.plaintext import plural, shorten
from mneia_tui.text.redaction import MASK, redact

ACTIVATION_PLANNED = "markitect.activation_planned"
PACKAGE_COMPILED = "markitect.package_compiled"
ACTOR = Actor("markitect", "script")

# A request is journaled and handed on, so it repeats no more diagnostics than this.
_DIAGNOSTICS_IN_REQUEST = 100
_RULES = ("constraint", "policy", "contract")
# How many of the best matches bring their neighbours along.
_LEADS = 10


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
    chosen = _fit(_offered(task, allowed, graph.edges), profile)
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
        "schema_version": validation.SELECTION,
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
        "schema_version": validation.PACKAGE_REQUEST,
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
    return _record(store, ACTIVATION_PLANNED, plan, text)


class Compiler(Protocol):
    def compile(self, request: Document, /) -> Any:
        """Any JSON value."""


def hand_off(store: Store, plan: Plan, compiler: Compiler) -> Document:
    """The compiler's reply, wrapped and journaled. Only its `package_ref` is looked at."""
    request = plan.package_request
    try:
        reply = compiler.compile(copy.deepcopy(request))
        json.dumps(reply, allow_nan=False)
    except Exception as error:  # An adapter may fail in any way.
        raise MneiaError(
            f"The compiler {request['compiler']} failed: {redact(str(error))}.",
            "Nothing was recorded. Hand the plan off again once it works.",
        ) from error
    response = {"schema_version": validation.PACKAGE_RESPONSE, "request_id": request["id"]}
    if isinstance(reply, Mapping) and "package_ref" in reply:
        response["package_ref"] = reply["package_ref"]
    response["response"] = reply
    _record(store, PACKAGE_COMPILED, plan, {"package_response": response})
    return response


def _record(store: Store, type: str, plan: Plan, text: Document) -> Entry:
    """Journal text that may repeat the selected items, so that forgetting one erases it."""
    data = {"items": sorted(item_rows.existing(store.db, plan.selection["node_ids"]))}
    entry = Entry(type, ACTOR, data, text, subject=plan.selection["id"])
    store.record(entry)
    return entry


def digest(*parts: Any) -> str:
    return hashlib.sha256(json.dumps(parts).encode()).hexdigest()[:16]


def _offered(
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


def _fit(offers: Iterable[tuple[Node, str]], profile: Profile) -> list[tuple[Node, str]]:
    budget = profile.activation
    most = budget.get("max_items", math.inf)
    room = budget.get("max_tokens", math.inf) - budget.get("reserve_tokens", 0)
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


LIFECYCLE_PLANNED = "markitect.lifecycle_planned"

Verb = Literal["delete", "refresh", "mark_stale", "compact", "transition_phase"]


@dataclass(frozen=True, slots=True)
class Action:
    # `action:<digest>`, which ties a review to this one action.
    id: str
    action: Verb
    node_id: str
    reason: str
    requires_review: bool
    from_phase: str
    to_phase: str | None = None
    # Where its review stands, once `queue_reviews` has seen it.
    review: Literal["waiting", "answered"] | None = None

    def to_json(self) -> Document:
        return asdict(self)


def plan_lifecycle(profile: Profile, graph: Graph) -> list[Action]:
    now = clock.seconds()
    nodes = [node for node in graph.nodes if node.is_current]
    to_compact = _to_compact(profile, nodes)
    return [action for node in nodes for action in _actions(profile, node, to_compact, now)]


def queue_reviews(store: Store, profile: Profile, actions: Sequence[Action]) -> list[Action]:
    """Journal a plan for the project's own graph, and put what needs review to a person, once."""
    by_item: defaultdict[str, list[Action]] = defaultdict(list)
    for action in actions:
        if action.requires_review:
            by_item[action.node_id].append(action)
    with store.transaction():
        reviewed = {a.id: a for i, own in by_item.items() for a in _ask(store, profile, i, own)}
        data = {"actions": [action.id for action in actions]}
        text = {"summary": f"{plural(len(actions), 'action')} under {profile.id}"}
        store.record(Entry(LIFECYCLE_PLANNED, ACTOR, data, text))
    return [reviewed.get(action.id, action) for action in actions]


def _ask(store: Store, profile: Profile, item_id: str, actions: list[Action]) -> list[Action]:
    item = store.lookup(item_id)
    if item is None or not item.is_live:
        return actions
    if item.status != "active" or item.doubt:  # It is being asked about already.
        return [replace(action, review="waiting") for action in actions]
    doubts = (e for e in store.history(item_id).standing if e.type == entries.DOUBTED)
    answered = {action_id for entry in doubts for action_id in entry.data.get("actions", ())}
    if new := [action for action in actions if action.id not in answered]:
        summary = (
            f"the profile {shorten(profile.id, 60)} would {_in_words(new[0])}: {new[0].reason}"
        )
        detail = "\n".join(
            f"It would also {_in_words(other)}: {other.reason}." for other in new[1:]
        )
        doubt = Doubt("challenged", summary, detail)
        store.record(entries.doubt(item_id, ACTOR, doubt, actions=[action.id for action in new]))
    return [replace(a, review="answered" if a.id in answered else "waiting") for a in actions]


def _in_words(action: Action) -> str:
    return f"make it {action.to_phase}" if action.to_phase else f"{action.action} it"


def _actions(
    profile: Profile, node: Node, to_compact: dict[str, str], now: float
) -> Iterator[Action]:
    def action(verb: Verb, reason: str, *, review: bool = True, to: str | None = None) -> Action:
        # "Still true" restarts a node's age, so what age brings about can come up again.
        since = None if verb in ("compact", "transition_phase") else node.updated
        action_id = f"action:{digest(profile.id, verb, node.id, to, since)}"
        return Action(action_id, verb, node.id, reason, review, node.phase, to)

    age = node.age_days(now)
    unchanged = f"it has not changed for {plural(int(age or 0), 'day')}"
    if profile.is_past("delete_after_days", node, now):
        yield action("delete", unchanged)
        return
    if profile.is_past("stale_after_days", node, now):
        yield action("mark_stale", unchanged, review=False)
        if profile.refreshes or node.phase in validation.REVIEWED_PHASES:
            yield action("refresh", unchanged)
    if node.id in to_compact:
        yield action("compact", to_compact[node.id])
    for rule in profile.transitions:
        if _applies(rule, node, age or 0):
            to, reason = rule["to_phase"], rule.get("reason", unchanged).rstrip(".")
            yield action("transition_phase", reason, review=to in validation.REVIEWED_PHASES, to=to)
            return


def _applies(rule: Document, node: Node, age: float) -> bool:
    return (
        rule.get("kind", rule.get("node_kind")) in (None, node.kind, node.memory_kind)
        and rule.get("from_phase", node.phase) == node.phase != rule["to_phase"]
        and age >= rule.get("min_age_days", 0)
    )


def _to_compact(profile: Profile, nodes: Sequence[Node]) -> dict[str, str]:
    """Why each node is to be compacted: by name, or as the oldest of a kind that has too many."""
    reasons = dict.fromkeys(profile.compaction.get("node_ids", ()), "the profile names it")
    kinds: defaultdict[str, list[Node]] = defaultdict(list)
    for node in nodes:
        kinds[profile.limited_as(node)].append(node)
    for kind, members in kinds.items():
        limit = profile.limits.get(kind, {}).get("max_nodes", len(members))
        members.sort(key=lambda node: (validation.PHASES.index(node.phase), node.updated or 0))
        for node in members[: max(len(members) - limit, 0)]:
            reasons.setdefault(
                node.id, f"{kind} has {len(members):,} nodes, and room for {limit:,}"
            )
    return reasons
