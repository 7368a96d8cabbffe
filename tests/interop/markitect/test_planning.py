import re
from pathlib import Path
from types import SimpleNamespace

import pytest

from mneia_tui.errors import MneiaError
from mneia_tui.interop import markitect
from mneia_tui.interop.markitect import Graph, Profile, plan_activation, plan_lifecycle
from mneia_tui.memory.db import journal_rows
from mneia_tui.memory.verdicts import Verdicts
from mneia_tui.review.card import Card
from tests.commands import run, run_json
from tests.interop.markitect.documents import (
    GRAPH_FILE,
    PROFILE_FILE,
    TODAY,
    fixture,
    graph,
    node,
    profile,
)
from tests.memories import PERSON, propose, remember


@pytest.fixture(autouse=True)
def _today(home, monkeypatch):
    monkeypatch.setenv("MNEIA_NOW", TODAY)


@pytest.fixture
def plan():
    rules, nodes = Profile(fixture("memory-profile")), Graph(fixture("memory-graph"))
    return plan_activation("change how refunds work", rules, nodes)


def selected(rules, nodes, task="refund"):
    return plan_activation(task, rules, nodes).selection["node_ids"]


def test_a_plan_takes_matches_then_their_links_then_rules(plan):
    request = plan.package_request
    assert [(item["id"], item["reason"]) for item in request["items"]] == [
        ("decision.refunds", "it matches the task"),
        ("evidence.chargebacks", "it is linked to decision.refunds (supports)"),
        ("constraint.cents", "it is a standing rule"),
    ]
    assert [item["freshness"]["stale"] for item in request["items"]] == [False, False, True]
    assert request["selected_event_ids"] == ["event.measured"]
    assert plan.to_json() == fixture("runtime-activation-plan-snapshot")


def test_what_policy_denies_is_reported_without_its_words(plan):
    assert [denied["id"] for denied in plan.denied] == ["claim.gateway", "claim.rumour"]
    assert {found.code for found in plan.diagnostics} == {"activation_policy_denied"}
    assert not re.search("vault|rival", str(plan.to_json()))


@pytest.mark.parametrize(
    ("policy", "ids"),
    [
        ({}, ["plain", "near"]),
        ({"secrets_allowed": True}, ["plain", "near", "marked", "leaky"]),
        ({"required_labels": ["team"]}, ["near"]),
        ({"denied_labels": ["team"]}, ["plain"]),
        ({"trust_zone": "local"}, ["near"]),
    ],
)
def test_policy_decides_what_may_be_selected(policy, ids):
    nodes = graph(
        node("plain"),
        node("near", policy={"labels": ["team"], "trust_zone": "local"}),
        node("marked", policy={"secret": True}),
        node("leaky", "Use postgres://app:Zx81kQ0pLm@db/shop"),
    )
    assert selected(profile(policy=policy), nodes) == ids


@pytest.mark.parametrize(
    ("parts", "ids"),
    [
        ({"activation": {"max_items": 0}}, []),
        ({"activation": {"max_items": 2}}, ["long", "b"]),
        ({"activation": {"max_tokens": 5}}, ["long"]),
        ({"activation": {"max_tokens": 5, "reserve_tokens": 1}}, ["b", "c"]),
        ({"limits": {"reasoning": {"max_items": 1}}}, ["long", "c"]),
    ],
)
def test_limits_hold(parts, ids):
    nodes = graph(node("b"), node("long", "Refunds take five whole days"), node("c", kind="entity"))
    assert selected(profile(**parts), nodes) == ids


def test_the_projects_plan_is_journaled_and_erased_with_its_item(store):
    rule = remember(store, "Refunds go through the zanzibar ledger")
    propose(store, "Indent with tabs")
    planned = run_json("markitect", "plan", "refunds", "--profile", PROFILE_FILE)
    assert planned["selection"]["node_ids"] == [rule.id]
    (entry,) = journal_rows.of_type(store.db, "markitect.activation_planned")
    assert entry.text["package_request"] == planned["package_request"]
    Verdicts(store, PERSON).forget(rule.id)
    assert "zanzibar" not in run("log", "--json").stdout


def test_a_bad_document_plans_nothing(store):
    bad = PROFILE_FILE.with_name("markitect-invalid-graph.json")
    error = run_json("markitect", "plan", "x", "--profile", PROFILE_FILE, "--graph", bad, code=1)
    assert "edge.loose" in error["message"]
    assert "schema_version" in run("markitect", "lifecycle", "--profile", GRAPH_FILE, code=1).stderr
    assert journal_rows.last_seq(store.db) == 0


def test_a_compilers_reply_is_wrapped_unread(store, plan):
    def answering(reply):
        return SimpleNamespace(compile=lambda request: reply)

    expected = fixture("markitect-package-response")
    assert markitect.hand_off(store, plan, answering(expected["response"])) == expected
    wrapped = markitect.hand_off(store, plan, answering(["no", "reference"]))
    assert ("package_ref" in wrapped, wrapped["response"]) == (False, ["no", "reference"])
    with pytest.raises(MneiaError, match="compiler markitect failed"):
        markitect.hand_off(store, plan, answering(object()))
    assert len(journal_rows.about_subject(store.db, plan.selection["id"])) == 2


def test_the_manuals_python_runs(store):
    manual = (Path(__file__).parents[3] / "docs" / "markitect.md").read_text()
    Path("profile.yaml").write_text(re.search(r"```yaml\n(.*?)```", manual, re.DOTALL)[1])
    rule = remember(store, "Refunds go to the original card")
    names = {}
    exec(re.search(r"```python\n(.*?)```", manual, re.DOTALL)[1], names)
    assert names["plan"].selection["node_ids"] == [rule.id]
    assert names["response"]["package_ref"] == names["plan"].selection["id"]


def test_a_graphs_lifecycle_is_planned_without_a_project():
    planned = run_json("markitect", "lifecycle", "--profile", PROFILE_FILE, "--graph", GRAPH_FILE)
    assert [(a["node_id"], a["action"], a["requires_review"]) for a in planned["actions"]] == [
        ("decision.refunds", "transition_phase", True),
        ("constraint.cents", "mark_stale", False),
        ("constraint.cents", "refresh", True),
        ("turn.greeting", "delete", True),
        ("observation.slow", "mark_stale", False),
    ]


def test_compaction_takes_the_named_and_the_least_settled_and_oldest():
    def dated(id, day, **more):
        return node(id, metadata={"updated_at": f"2026-02-{day:02}"}, **more)

    nodes = graph(dated("kept", 1, phase="rigid"), dated("old", 2), dated("new", 3), dated("x", 4))
    rules = profile(limits={"reasoning": {"max_nodes": 3}}, compaction={"node_ids": ["x"]})
    assert [(a.action, a.node_id) for a in plan_lifecycle(rules, nodes)] == [
        ("compact", "old"),
        ("compact", "x"),
    ]


def test_a_lone_retention_rule_is_the_default_and_an_unknown_age_is_not_guessed():
    nodes = graph(node("old", freshness={"updated_at": "2020-01-01"}), node("undated"))
    rules = profile(retention={"conversation": {"delete_after_days": 30}})
    assert [(a.action, a.node_id) for a in plan_lifecycle(rules, nodes)] == [("delete", "old")]


def test_what_needs_review_is_asked_once_and_nothing_is_carried_out(store, monkeypatch):
    def lifecycle():
        return run_json("markitect", "lifecycle", "--profile", PROFILE_FILE)["actions"]

    rule = remember(store, "Store money as cents")
    assert lifecycle() == []
    monkeypatch.setenv("MNEIA_NOW", "2026-09-01T00:00:00Z")
    assert lifecycle() == lifecycle()
    asked = store.get(rule.id)
    assert (store.queue(), asked.status, asked.confirmed) == ([rule.id], "active", rule.confirmed)
    assert Card(asked).why == (
        "Asked because the profile shop-profile would refresh it: it has not changed for 184 days."
    )
    assert len(store.history(rule.id).entries) == 4
    Verdicts(store, PERSON).confirm(rule.id)
    assert (lifecycle(), store.queue()) == ([], [])


def test_an_answered_review_is_not_asked_again(store):
    item = remember(store, "Use SQLite", "decision")
    rules = profile(compaction={"node_ids": [item.id]})
    for review, queue in (("waiting", [item.id]), ("answered", [])):
        actions = plan_lifecycle(rules, Graph(markitect.project_graph(store)))
        assert [a.review for a in markitect.queue_reviews(store, rules, actions)] == [review]
        assert store.queue() == queue
        Verdicts(store, PERSON).confirm(item.id)
