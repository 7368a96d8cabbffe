"""A running session hears of what changed since its brief, through the real hooks."""

from dataclasses import replace

import pytest

from mneia_tui.memory.verdicts import Verdicts
from mneia_tui.recall.layout import LEADS
from tests.capture.sessions import to_lines
from tests.cli.hooks.agent import Agent, call, context, read, remember
from tests.commands import run
from tests.memories import PERSON


def prompt(agent, **fields):
    return context(agent.fire("prompt", prompt="Go on", **fields))


@pytest.mark.parametrize("client", ["claude-code", "codex", "gemini", "cursor"])
def test_each_open_session_is_told_once_what_was_withdrawn_reworded_and_added(store, client):
    old, kept = remember(store, "Use Redis for queues"), remember(store, "Indent with tabs")
    remember(store, "Never log card numbers")
    agents = [Agent(store, client, session).started() for session in ("s1", "s2")]
    for agent in agents:
        prompt(agent)
    verdicts = Verdicts(store, PERSON)
    verdicts.retire(old.id)
    verdicts.edit(kept.id, replace(kept.wording, title="Indent with four spaces"))
    new = remember(store, "Prices are whole cents")
    for agent in agents:
        withdrawn, current = prompt(agent).split("</mneia-brief>")[:2]
        assert f"no longer hold. Stop following them:\n- [{old.short_id}] Use Redis" in withdrawn
        assert f"[{kept.short_id}] Indent with four spaces" in current
        assert new.short_id in current
        assert "card numbers" not in current
        assert prompt(agent) == ""


def test_it_comes_with_a_call_too_and_an_item_for_files_waits_for_them(store):
    agent = Agent(store).started()
    general = remember(store, "Prices are whole cents")
    scoped = remember(store, "Taxes round down", paths=("billing/**",))
    told = read(agent, "README.md")
    assert general.short_id in told
    assert scoped.short_id not in told
    assert scoped.short_id in read(agent, "billing/tax.py")


def test_what_was_never_told_is_not_withdrawn_and_what_was_forgotten_has_no_words(store):
    secret = remember(store, "Never mention the zebra project")
    untold = remember(store, "Taxes round down", paths=("billing/**",))
    agent = Agent(store).started()
    Verdicts(store, PERSON).retire(untold.id)
    Verdicts(store, PERSON).forget(secret.id)
    told = prompt(agent)
    assert f"- [{secret.short_id}]\n" in told
    assert untold.short_id not in told


def test_forget_erases_the_notice_that_withdrew_an_item(store):
    secret = remember(store, "Zebra plan")
    agent = Agent(store).started()
    Verdicts(store, PERSON).retire(secret.id)
    assert "Zebra" in prompt(agent)
    Verdicts(store, PERSON).forget(secret.id)
    assert "Zebra" not in run("log", "--json").stdout


def test_a_resumed_session_hears_what_was_withdrawn_meanwhile(store):
    old = remember(store, "Use Redis for queues")
    agent = Agent(store).started()
    Verdicts(store, PERSON).retire(old.id)
    new = remember(store, "Releases are signed")
    assert new.short_id in str(agent.fire("session-start", source="resume"))
    told = prompt(agent)
    assert (old.short_id in told, new.short_id in told) == (True, False)


def test_many_changes_stay_within_the_clients_cap(store):
    wordy = [f"Rule {n * 7919} about part{n}: " + f"word{n} " * 30 for n in range(160)]
    old = [remember(store, title) for title in wordy[:80]]
    agent = Agent(store).started()
    for item in old:
        Verdicts(store, PERSON).retire(item.id)
    for title in wordy[80:]:
        remember(store, title)
    told = prompt(agent)
    assert len(told.encode()) < 10_000
    assert "items left out" in told


@pytest.mark.parametrize(("parent", "is_told_again"), [("answer1", True), ("answer2", False)])
def test_after_a_rewind_the_same_call_brings_its_rule_again(store, parent, is_told_again):
    general = remember(store, "Prices are whole cents")
    rule = remember(store, "Taxes round down", paths=("billing/**",))
    agent = Agent(store).started()
    assert rule.short_id in read(agent, "billing/tax.py", prompt_id="p2")
    records = [
        {"type": "permission-mode"},
        {"type": "assistant", "uuid": "answer1"},
        {"type": "user", "uuid": "prompt2", "parentUuid": "answer1", "promptId": "p2"},
        {"type": "assistant", "uuid": "answer2", "parentUuid": "prompt2"},
        {"type": "system", "uuid": "aside", "parentUuid": parent},
        {"type": "user", "uuid": "prompt3", "parentUuid": "aside", "promptId": "p3"},
    ]
    agent.transcript.parent.mkdir(parents=True)
    agent.transcript.write_bytes(to_lines(records))
    told = read(agent, "billing/tax.py", prompt_id="p3")
    assert (rule.short_id in told) == is_told_again
    assert general.short_id not in told
    assert read(agent, "billing/tax.py", prompt_id="p3") == ""


def test_codex_goes_on_in_a_new_file_after_a_rewind(store):
    rule = remember(store, "Taxes round down", paths=("billing/**",))
    agent = Agent(store, "codex").started()
    assert rule.short_id in context(call(agent, "Bash", command="cat billing/tax.py"))
    agent.transcript = agent.transcript.with_stem("rewound")
    prompt(agent)
    assert rule.short_id in context(call(agent, "Bash", command="cat billing/tax.py"))


def test_a_subagent_of_cursors_gets_the_constraints(store):
    rule = remember(store, "Prices are whole cents")
    agent = Agent(store, "cursor").started()
    assert rule.short_id in context(agent.fire("subagent-start", subagent_id="a1"))


def test_a_rule_that_moves_to_another_branch_is_withdrawn(store):
    rule = remember(store, "Releases are signed")
    agent = Agent(store).started()
    Verdicts(store, PERSON).edit(rule.id, replace(rule.wording, on_branch="release"))
    assert f"{LEADS['withdrawn']}- [{rule.short_id}]" in prompt(agent)
