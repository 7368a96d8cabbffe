"""What a profile would do to a graph as it ages. mneia plans and asks; it carries nothing out."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass, replace
from typing import Literal

from mneia_tui.base import clock
from mneia_tui.interop.markitect import vocabulary
from mneia_tui.interop.markitect.activation import ACTOR, digest
from mneia_tui.interop.markitect.graph import Graph, Node
from mneia_tui.interop.markitect.profile import Profile
from mneia_tui.interop.markitect.validation import Document
from mneia_tui.memory import entries, entry_types
from mneia_tui.memory.item import Doubt
from mneia_tui.memory.journal import Entry
from mneia_tui.memory.store import Store
from mneia_tui.text.plaintext import plural, shorten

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
    doubts = (e for e in store.history(item_id).standing if e.type == entry_types.DOUBTED)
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
        if profile.refreshes or node.phase in vocabulary.REVIEWED_PHASES:
            yield action("refresh", unchanged)
    if node.id in to_compact:
        yield action("compact", to_compact[node.id])
    for rule in profile.transitions:
        if _applies(rule, node, age or 0):
            to, reason = rule["to_phase"], rule.get("reason", unchanged).rstrip(".")
            yield action("transition_phase", reason, review=to in vocabulary.REVIEWED_PHASES, to=to)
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
        members.sort(key=lambda node: (vocabulary.PHASES.index(node.phase), node.updated or 0))
        for node in members[: max(len(members) - limit, 0)]:
            reasons.setdefault(
                node.id, f"{kind} has {len(members):,} nodes, and room for {limit:,}"
            )
    return reasons
