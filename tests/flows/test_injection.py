import json
import subprocess
from fractions import Fraction
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from mneia_tui.capture.pipeline import Pipeline
from mneia_tui.errors import RefusedError
from mneia_tui.flows import Budget, Cost, Outcome, Recall, Run, replay, run_flow
from mneia_tui.memory.item import Candidate, Provenance
from mneia_tui.memory.verdicts import Verdicts
from tests.commands import MNEIA, run, run_json
from tests.flows.building import (
    FIXED_PACK,
    Broken,
    Fixed,
    flow,
    memory,
    packs,
    payloads,
    step,
    write_flow,
)
from tests.memories import AGENT, PERSON, remember

DOLLARS = st.from_regex(r"[0-9]{1,60}(\.[0-9]{1,60})?", fullmatch=True)


def pack_for(store, declared, run_id="1", **more):
    started = Run(store, flow(step(memory=declared, **more)), run_id)
    return started.inject("build").text["pack"]


@given(DOLLARS, DOLLARS)
def test_dollars_are_exact_at_any_precision(first, second):
    total = (Cost(dollars=first) + Cost(dollars=second)).dollars
    assert Fraction(total) == Fraction(first) + Fraction(second)
    assert Cost(dollars=total).is_well_formed
    assert not ("." in total and total.endswith("0"))
    overrun = Budget(max_dollars=first).overrun(Cost(dollars=second))
    assert bool(overrun) == (Fraction(second) > Fraction(first))


def test_the_entry_says_what_was_asked_given_and_charged(store):
    declared = memory(maxTokensIn=7, maxTokensOut=0, maxDollars="0.0020")
    history = run_flow(store, flow(step(memory=declared)), "1", Fixed())
    limits = {"max_tokens_in": 7, "max_tokens_out": 0, "max_dollars": "0.0020"}
    cost = {"tokens_in": 7, "tokens_out": 0, "dollars": "0.002"}
    assert payloads(history, "memory.injected") == [
        {"request": memory(**limits), "provider": "fixed", "pack": FIXED_PACK, "budget": cost}
    ]
    assert payloads(history, "step.completed")[0]["budget"] == Cost().to_json()
    assert payloads(history, "run.completed")[0]["budget_total"] == cost
    assert packs() == [FIXED_PACK]


def test_a_second_attempt_reuses_the_pack_and_only_execution_is_added(store):
    reasoning = flow(step(type="llm", memory=memory()))
    first = Run(store, reasoning, "1", Fixed()).inject("build")
    resumed = Run(store, reasoning, "1", broken := Broken())
    assert resumed.begin("build") == 2
    assert resumed.inject("build").to_json() == first.to_json()
    resumed.complete("build", Outcome(cost=Cost(13, 5, "0.003")))
    assert broken.calls == 0
    assert replay(store, "1").total == Cost(20, 5, "0.005")
    with pytest.raises(RefusedError, match="no attempt under way"):
        resumed.complete("build", Outcome(cost=Cost(13, 5, "0.003")))


@pytest.mark.parametrize(
    ("provider", "limits", "reason"),
    [
        (Fixed(), {"maxTokensIn": 6}, "budget_exceeded"),
        (Fixed(Cost(0, 1)), {"maxTokensOut": 0}, "budget_exceeded"),
        (Fixed(Cost(dollars="1." + "0" * 39 + "1")), {"maxDollars": "1"}, "budget_exceeded"),
        (Fixed(Cost(dollars="2e-3")), {}, "budget_exceeded"),
        (Fixed(Cost(-1)), {}, "budget_exceeded"),
        (Fixed(content={1, 2}), {}, "worker_error"),
        (Broken(), {}, "worker_error"),
    ],
)
def test_a_refused_pack_runs_nothing_and_charges_nothing(store, provider, limits, reason):
    history = run_flow(store, flow(step(memory=memory(**limits))), "1", provider)
    assert [end["completionReason"] for end in payloads(history, "step.completed")] == [reason]
    assert (history.total, payloads(history, "memory.injected")) == (Cost(), [])
    assert not Path("packs").exists()
    assert store.ids() == []


def test_tokens_that_would_overflow_are_refused(store):
    steps = flow(step("a", memory=memory()), step("b", memory=memory()))
    history = run_flow(store, steps, "1", Fixed(Cost(2**53 - 1)))
    assert (history.outcome, history.total) == ("step_failed", Cost(2**53 - 1))


def test_a_provider_needs_a_name(store):
    provider = Fixed()
    provider.name = " "
    with pytest.raises(RefusedError, match="no name"):
        run_flow(store, flow(step(memory=memory())), "1", provider)
    assert replay(store, "1").total == Cost()


def test_recall_is_packed_to_fit_and_cites_its_items(store):
    rules = {remember(store, f"Money rule {word} holds").id for word in ("one", "red", "big")}
    remember(store, "Indent with tabs")
    assert set(pack_for(store, memory())["citations"]) == rules
    for limit in range(0, 140, 7):
        pack = pack_for(store, memory(maxTokensIn=limit), f"limit {limit}")
        assert replay(store, f"limit {limit}").total.tokens_in <= limit
        assert all(item_id[:8] in pack["text"] for item_id in pack["citations"])
    assert pack["citations"]


def test_no_match_is_a_journaled_empty_pack(store):
    remember(store, "Indent with tabs")
    result = run_json("flow", "run", write_flow(step(memory=memory())), "--run", "1")
    assert [p["pack"] for p in payloads(result, "memory.injected")] == packs()
    assert packs() == [{"text": "", "citations": []}]


def test_the_scopes_differ_in_whose_unconfirmed_notes_they_hold(store):
    rule = remember(store, "Store money as cents").id
    noted = Candidate("fact", "Money reports run at night")
    note = Pipeline(store, AGENT).take(noted, Provenance(client="claude-code"))
    as_agent = {"declared": memory(scope="agent"), "type": "agent"}
    assert pack_for(store, memory(), "1", type="agent", cli="claude")["citations"] == [rule]
    assert pack_for(store, run_id="2", cli="claude", **as_agent)["citations"] == [rule, note]
    assert pack_for(store, run_id="3", cli="codex", **as_agent)["citations"] == [rule]


def test_engines_that_inject_at_once_share_one_pack(store):
    remember(store, "Store money as cents")
    name = write_flow(step(type="llm", memory=memory()))
    command = [MNEIA, "flow", "inject", name, "build", "--run", "1"]
    engines = [subprocess.Popen(command, stdout=subprocess.PIPE) for _ in range(3)]
    printed = {engine.communicate()[0] for engine in engines}
    remember(store, "Round money half to even")
    again = run_json(*command[1:])
    (injected,) = payloads(replay(store, "1"), "memory.injected")
    assert [json.loads(pack) for pack in printed] == [injected["pack"]]
    assert payloads(again, "memory.injected") == [injected]
    assert again["budget_total"] == injected["budget"]

    brief = run_json("brief", "--replay", again["entries"][0]["id"])
    assert brief["text"] == injected["pack"]["text"]
    assert brief["tokens"] == injected["budget"]["tokens_in"]


def test_a_mistaken_step_starts_no_run(store):
    name = write_flow(step())
    assert "no memory" in run("flow", "inject", name, "build", "--run", "1", code=2).stderr
    assert "no step 'test'" in run("flow", "inject", name, "test", "--run", "1", code=1).stderr
    assert run_json("flow", "replay", "1", code=1)["kind"] == "not_found"


def test_forgetting_an_item_erases_the_pack_and_the_output_that_repeat_it(store, home):
    item = remember(store, "Money goes through the zanzibar ledger")
    name = write_flow(step(command='echo "$RELAYFLOW_MEMORY"; exit 1', memory=memory()))
    run("flow", "run", name, "--run", "1", code=1)
    Verdicts(store, PERSON).forget(item.id)

    assert not any(b"zanzibar" in path.read_bytes() for path in home.rglob("*") if path.is_file())
    replayed = run_json("flow", "replay", "1")
    erased = [entry["entry_type"] for entry in replayed["entries"] if entry["erased"]]
    assert erased == ["memory.injected", "step.completed"]
    assert replayed["budget_total"]["tokens_in"] > 0
    assert "erased" in run("flow", "replay", "1").stdout
    assert "forgotten" in run("flow", "run", name, "--run", "1", code=1).stderr
    assert run_json("flow", "replay", "1") == replayed


def test_an_item_forgotten_while_its_pack_is_made_is_not_injected(store):
    item = remember(store, "Money goes through the zanzibar ledger")

    class Overtaken(Recall):
        def provide(self, *arguments):
            pack = super().provide(*arguments)
            if store.lookup(item.id):
                Verdicts(store, PERSON).forget(item.id)
            return pack

    run_flow(store, flow(step(memory=memory())), "1", Overtaken(store))
    assert packs() == [{"text": "", "citations": []}]


def test_an_item_forgotten_while_its_step_runs_stays_out_of_the_journal(store):
    item = remember(store, "Money goes through the zanzibar ledger")
    started = Run(store, flow(step(memory=memory())), "1")
    echoed = started.inject("build").text["text"]
    Verdicts(store, PERSON).forget(item.id)
    started.complete("build", Outcome("worker_error", "it failed", 1, echoed))
    assert "zanzibar" not in run("log", "--json").stdout
