"""The model, the agent and the rules meet in one pipeline, and some words are kept out of it."""

import json
import subprocess
from dataclasses import replace
from pathlib import Path

import pytest

from mneia_tui.capture.checkpoint import checkpoint
from mneia_tui.capture.extractors.interface import Extraction
from mneia_tui.capture.inputs import parse_items
from mneia_tui.capture.submission import submit
from mneia_tui.memory import entries
from mneia_tui.memory.actor import Actor
from mneia_tui.memory.item import Candidate, Evidence, Provenance
from mneia_tui.memory.records import ALL_ITEMS
from mneia_tui.memory.verdicts import Verdicts
from mneia_tui.recall import brief
from mneia_tui.recall.request import Request
from tests.capture.sessions import write_session
from tests.cli.hooks.agent import Agent, context
from tests.commands import MNEIA, run, run_json
from tests.memories import AGENT, PERSON, propose, remember, titles

RULE = "Never store money as floats in this repo."
OTHER_RULE = "Never push directly to the main branch."
OK = ("assistant", "Understood.")


class Finds:
    name = "finds"

    def __init__(self, *candidates):
        self.candidates = candidates

    def extract(self, passage):
        self.passage = passage
        yield Extraction(len(passage.turns), self.candidates)


def card(title, quote, kind="fact"):
    return Candidate(kind, title, evidence=(Evidence(quote),))


def briefed(store):
    return brief.compose(store.db, store.binding, Request()).text


def everything(store):
    return " ".join(titles(store, store.ids(ALL_ITEMS)))


def as_script(path):
    records = [json.loads(line) for line in path.read_text().splitlines()]
    for record in records:
        if record.pop("origin", None):
            record |= {"entrypoint": "sdk-cli", "promptSource": "sdk"}
    path.write_text("".join(f"{json.dumps(record)}\n" for record in records))
    return path


def test_what_the_person_said_is_asked_even_if_the_model_thinks_it_minor(store):
    said = [("user", "The staging box is in Oslo."), ("assistant", "Its disk is nearly full.")]
    model = Finds(card("Staging runs in Oslo", said[0][1]), card("Disk is low", said[1][1]))
    assert len(checkpoint(store, write_session("s.jsonl", said), extractor=model).new) == 2
    assert titles(store, store.queue()) == ["Staging runs in Oslo"]


@pytest.mark.parametrize("order", ["rules first", "agent first", "agent before the transcript"])
def test_the_agents_item_takes_the_place_of_the_rules_and_is_briefed_as_its(store, order):
    path = write_session("s.jsonl", [("user", RULE), OK])
    inputs = parse_items([{"kind": "constraint", "title": "Prices are cents", "quote": RULE}])
    if order == "rules first":
        checkpoint(store, path)
    named = None if "before" in order else path
    submit(store, inputs, AGENT, session="s1", transcript=named)
    checkpoint(store, path)
    assert titles(store, store.ids()) == ["Prices are cents"]
    assert "(unreviewed) constraint: Prices are cents (an agent's note)" in briefed(store)


def test_a_model_is_not_shown_the_rules_guesses_and_its_reading_replaces_them(store):
    path = write_session("s.jsonl", [("user", RULE), OK])
    checkpoint(store, path)
    model = Finds(card("Prices are cents", RULE, "constraint"))
    checkpoint(store, path, extractor=model, again=True)
    assert not model.passage.earlier
    assert titles(store, store.ids()) == ["Prices are cents"]


def test_a_guess_that_was_replaced_is_not_warned_against(store):
    (guess,) = checkpoint(store, write_session("s.jsonl", [("user", RULE), OK])).new
    heir = propose(store, "Keep amounts as decimals", supersedes=guess)
    Verdicts(store, PERSON).choose(heir.id, "new")
    assert "floats" not in briefed(store)


def test_unconfirmed_items_can_be_kept_from_agents(store):
    checkpoint(store, write_session("s.jsonl", [("user", RULE), OK]))
    propose(store, "Sign every commit"), remember(store, "Pin versions")
    assert all(words in briefed(store) for words in ("floats", "Sign", "Pin"))
    run("config", "brief.unconfirmed", "false")
    for text in (briefed(store), run("handoff", "Go on").stdout):
        assert "Pin versions" in text
        assert not any(words in text for words in ("floats", "Sign", "left out"))


@pytest.mark.parametrize(("confidence", "stays"), [(0.9, True), (0.74, False)])
def test_the_guesses_of_format_1_leave_the_queue_and_its_plain_statements_stay(
    store, confidence, stays
):
    said = (Evidence("Agree with this triage", "user", True, turn="t"),)
    old = Candidate("decision", "Agree with this triage", "", True, said, confidence=confidence)
    made = entries.proposal(
        old, Actor("offline", "capture"), Provenance(extractor="offline"), status="pending"
    )
    del made[0].data["format"]
    store.record(*made)
    assert (bool(store.queue()), "triage" in briefed(store)) == (stays, stays)
    assert store.search("triage") == [made[0].item]


def test_what_was_forgotten_stays_gone_when_its_session_is_read_again(store):
    path = write_session("s.jsonl", [("user", RULE), OK, ("user", OTHER_RULE), OK])
    first, _ = checkpoint(store, path).new
    Verdicts(store, PERSON).forget(first)
    assert checkpoint(store, path, again=True).new == []
    assert "floats" not in everything(store)


@pytest.mark.parametrize("is_confirmed", [False, True])
def test_a_body_that_is_new_is_kept_or_asked_about(store, is_confirmed):
    old = (remember if is_confirmed else propose)(store, "Never mock the database")
    new = propose(store, "Never mock the database", body="Except in unit tests.")
    assert (new.body, new.needs_review) == ("Except in unit tests.", True)
    assert new.supersedes == old.id if is_confirmed else new.id == old.id
    assert propose(store, new.title, body=new.body).id == new.id


def test_a_file_that_denies_its_own_line_makes_one_conflict(store):
    lines = [
        "Always squash merge requests.",
        "Use port 80",
        "Use port 81",
        "Never squash merge requests.",
    ]
    Path("i.json").write_text(json.dumps([{"kind": "constraint", "title": t} for t in lines]))
    items = run_json("import", "i.json")["items"]
    assert [item["conflicts_with"] for item in items] == [[], [], [], [items[0]["id"]]]


def test_an_edit_through_the_public_verdicts_notices_a_contradiction(store):
    tabs, other = remember(store, "Always use tabs"), remember(store, "Pin versions")
    edited = Verdicts(store, PERSON).edit(other.id, replace(other.wording, title="Never use tabs"))
    assert edited.item.conflicts_with == (tabs.id,)


@pytest.mark.parametrize("command", [("checkpoint", "--items"), ("import",)])
def test_unknown_keys_are_named_and_the_item_is_kept(store, command):
    item = {"kind": "fact", "title": "Carts expire", "bdy": "x", "loadBearing": True, "why": 1}
    Path("i.json").write_text(json.dumps([item]))
    warnings = run(*command, "i.json").stderr
    assert '"bdy" in item 1. Did you mean "body"?' in warnings
    assert 'Did you mean "load_bearing"?' in warnings
    assert '"why"' in warnings
    assert everything(store) == "Carts expire"


def test_a_scripts_session_is_read_only_by_name_or_by_a_setting(store):
    agent = Agent(store).started()
    agent.says(RULE, 6)
    as_script(agent.transcript)
    agent.fire("stop")
    agent.settle()
    run("catch-up")
    run("checkpoint", "--all-sessions")
    assert everything(store) == ""

    (item,) = run_json("checkpoint", "--transcript", agent.transcript)["items"]
    assert item["evidence"][0]["speaker"] is None
    assert "floats" not in briefed(store)

    other = Agent(store, session="s2")
    other.says(OTHER_RULE)
    as_script(other.transcript)
    run("config", "capture.scripted", "true")
    (item,) = run_json("checkpoint", "--all-sessions")["items"]
    assert item["evidence"][0]["speaker"] == "user"


@pytest.mark.parametrize("client", ["claude-code", "cursor"])
@pytest.mark.parametrize("only", [(), ("--session", "s1")])
def test_what_is_said_during_a_pause_is_never_read(store, client, only):
    remember(store, "Pin versions")
    agent = Agent(store, client).started()
    agent.says(OTHER_RULE)
    run("pause", *only)
    agent.says(RULE, 6)
    assert agent.fire("session-start", source="compact") == agent.fire("stop") == {}
    assert run_json("checkpoint", "--transcript", agent.transcript)["turns"] == 0
    assert ("Pin" in context(Agent(store, session="s2").fire("session-start"))) == bool(only)
    assert run_json("status")["paused"] == (not only)

    run("resume", *only)
    agent.says("Always sign commits in this repo.")
    run("checkpoint", "--all-sessions", "--again")
    assert all(words in everything(store) for words in ("main branch", "sign commits"))
    assert "floats" not in everything(store)


def test_a_fork_does_not_carry_paused_turns_back_in(store, monkeypatch):
    monkeypatch.setenv("MNEIA_NOW", "2026-01-05T08:00:00Z")
    run("pause")
    monkeypatch.setenv("MNEIA_NOW", "2026-01-05T10:00:00Z")
    run("resume")
    assert checkpoint(store, write_session("fork.jsonl", [("user", RULE), OK])).new == []


def test_a_session_with_mneia_off_is_told_nothing_and_left_out_of_backfills(store, monkeypatch):
    remember(store, "Pin versions")
    agent = Agent(store)
    monkeypatch.setenv("MNEIA_OFF", "1")
    assert agent.fire("session-start") == {}
    agent.says(RULE, 6)
    assert agent.fire("prompt", prompt=RULE) == agent.fire("stop") == {}
    monkeypatch.delenv("MNEIA_OFF")
    run("resume")
    assert run_json("checkpoint", "--all-sessions")["items"] == []

    assert "Pin" in context(agent.fire("session-start", source="resume"))
    agent.says(OTHER_RULE)
    (item,) = run_json("checkpoint", "--all-sessions")["items"]
    assert "main branch" in item["title"]


def test_private_words_reach_no_disk_by_any_route(store, home):
    prompt = "Never name the buyer <private>Northwind</private> in commits. "
    prompt += "Off the record: never give billing to Contoso."
    agent = Agent(store).started()
    agent.fire("prompt", prompt=prompt)
    agent.writes([("user", prompt), ("assistant", "I will not mention Northwind.")])
    item = {"kind": "constraint", "title": "Do not write Northwind in commits"}
    run("checkpoint", "--items", "-", stdin=json.dumps(item))
    agent.fire("session-end")
    agent.settle()
    assert "in commits" in everything(store)
    kept = b"".join(file.read_bytes() for file in (home / ".mneia").rglob("*") if file.is_file())
    assert b"northwind" not in kept.lower()
    assert b"contoso" not in kept.lower()


def test_a_prompt_that_looks_like_a_rule_asks_the_agent_to_record_it(store):
    agent = Agent(store).started()
    assert context(agent.fire("prompt", prompt="Add a refunds page.")) == ""
    assert "mneia_assert" in context(agent.fire("prompt", prompt="No, always use pnpm here."))
    assert context(agent.fire("prompt", prompt="What does this function do?")) == ""


def test_the_shell_call_in_the_brief_runs_as_written(store):
    lines = briefed(store).splitlines()
    start = next(n for n, line in enumerate(lines) if line.startswith("mneia checkpoint"))
    script = "\n".join(lines[start : start + 3]).replace("...", "Don't log tokens")
    subprocess.run(["sh", "-c", script.replace("mneia", MNEIA, 1)], check=True)
    assert titles(store, store.queue()) == ["Don't log tokens"]
