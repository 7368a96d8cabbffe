"""Words go only where the person agreed, and only while they still agree."""

import json
import os

import pytest

from mneia_tui.capture import pauses
from mneia_tui.capture.checkpoint import checkpoint
from mneia_tui.capture.extractors.routes import save_choice
from tests.capture.extractors.model.conftest import server  # noqa: F401
from tests.capture.extractors.model.server import RULE, Says, error, found, item
from tests.capture.sessions import write_session
from tests.cli.hooks.agent import Agent, context
from tests.commands import run, run_json
from tests.memories import propose, remember

# ruff: noqa: F811 - a fixture is imported
LONG = [("user", f"Step {n}. " + "Go on with the work. " * 200) for n in range(6)]
STOPS = {
    "pause": lambda store: pauses.begin(store.binding, None, []),
    "offline": lambda _: save_choice("offline"),
}


@pytest.mark.parametrize("reply", [Says(found()), error(503, "Busy")])
@pytest.mark.parametrize("stop", STOPS)
def test_no_request_begins_after_the_person_stops_it(store, server, stop, reply):
    server.will(lambda _: STOPS[stop](store) or reply)
    captured = checkpoint(store, write_session("long.jsonl", LONG))
    assert len(server.heard) == 1
    assert captured.turns < len(LONG)
    assert "reading stopped" in captured.warnings[0]


@pytest.mark.parametrize(
    "command",
    [
        ("config", "extractor.url", "http://127.0.0.1:1/v1"),
        ("config", "--unset", "extractor.name"),
        ("checkpoint", "--extractor", "openai"),
        ("pause",),
        ("resume",),
        ("add", "Answer in French", "--kind", "constraint", "--personal"),
        ("init", "--new-project"),
        ("uninstall",),
        ("login",),
    ],
)
def test_an_agents_shell_cannot_do_what_is_the_persons(store, command):
    refusal = run_json(*command, code=1, env=os.environ | {"CLAUDECODE": "1"})
    assert refusal["kind"] == "refused"
    assert store.is_empty()


def test_an_agent_cannot_confirm_its_own_personal_item_but_a_script_can(store):
    offered = propose(store, "Answer in French", personal=True)
    run("confirm", offered.id, code=1, env=os.environ | {"CODEX_THREAD_ID": "1"})
    run("confirm", offered.id)
    assert store.get(offered.id).is_in_every_project


@pytest.mark.parametrize("way", ["variable", "command"])
def test_a_fork_does_not_bring_back_turns_that_were_kept_out(store, server, monkeypatch, way):
    monkeypatch.setenv("MNEIA_NOW", "2026-01-05T08:00:00Z")
    agent = Agent(store)
    if way == "variable":
        run(
            "hook",
            "session-start",
            "--client",
            "claude-code",
            stdin=agent.payload(),
            env=os.environ | {"MNEIA_OFF": "1"},
        )
    else:
        agent.started()
        run("pause", "--session", "s1")
    agent.says("The merger with Zorblax closes in May.")
    fork = agent.transcript.with_stem("s2")
    fork.write_text(agent.transcript.read_text().replace('"s1"', '"s2"'))
    write_session(fork, [("user", RULE)], session="s2", append=True)

    checkpoint(store, fork)

    sent = json.dumps([heard.body for heard in server.heard])
    assert RULE in sent
    assert "Zorblax" not in sent


def test_a_private_word_stays_out_of_later_prompts_tasks_and_handoffs(store):
    remember(store, "Send each invoice as a PDF", "fact")
    agent = Agent(store)
    agent.says("Bill <private>Zorblax</private> monthly")
    in_shell = {"env": os.environ | {"CLAUDECODE": "1"}}

    assert "PDF" in context(agent.fire("prompt", prompt="Send Zorblax the invoice PDF"))
    run("brief", "Invoice Zorblax", **in_shell)
    run("add", "Zorblax wants PDFs", "--kind", "fact", **in_shell)
    run("handoff", "Call Zorblax", **in_shell)

    exported = run("export").stdout
    assert "Zorblax" not in exported
    assert "Send [private] the invoice" in exported


def test_a_local_instruction_file_is_neither_exported_nor_compared_by_a_model(store, server, repo):
    (repo / "CLAUDE.local.md").write_text("- Never store money as floats on the Zorblax box\n")
    assert "Zorblax" in context(Agent(store, "codex").fire("session-start"))
    server.will(Says(found(item())))

    run("checkpoint", "--transcript", write_session("s.jsonl", [("user", RULE)]))

    assert "Zorblax" not in json.dumps([heard.body for heard in server.heard])
    assert "Zorblax" not in run("export").stdout
