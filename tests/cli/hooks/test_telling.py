"""How the person learns of a task's cards: the line at a stop, and the status line."""

import json
import os
import subprocess

from mneia_tui import clients
from mneia_tui.hooks import stop
from mneia_tui.hooks.event import Event, Reply
from tests.cli.hooks.agent import Agent
from tests.cli.mcp_server.wire import Wire
from tests.commands import MNEIA, run
from tests.memories import propose
from tests.terminal import Terminal
from tests.waiting import PATIENCE

RULE = "Never store money as floats in this repo."


def test_each_card_of_a_task_is_told_once(store):
    propose(store, "Releases are signed")
    agent = Agent(store).started()
    run("install", "--client", "claude-code")
    with Wire(env={"CLAUDE_CODE_SESSION_ID": "s1"}) as wire:
        wire.call("mneia_assert", kind="constraint", title="Mail uses the outbox")
        line = "mneia: 1 card from this task. /mneia opens it."
        reply = agent.fire("stop")
        assert reply == {"systemMessage": line, "terminalSequence": f"\x1b]9;{line}\x07"}
        assert agent.fire("stop") == {}

        wire.call("mneia_assert", kind="constraint", title="Dates are stored in UTC")
        reply = agent.fire("prompt", prompt="Go on.")
        assert reply["systemMessage"] == "mneia: 1 more card from this task. /mneia opens them."
        assert agent.fire("stop") == {}


def test_a_stop_waits_for_the_rules_after_a_likely_prompt(store, monkeypatch):
    monkeypatch.setattr(stop, "_RULES_SECONDS", PATIENCE)
    agent = Agent(store).started()
    agent.fire("prompt", prompt=RULE)
    agent.says(RULE, 6)
    event = Event(clients.named("claude-code"), json.loads(agent.payload()))
    stop.stop(store.binding, event, reply := Reply())
    agent.settle()
    assert reply.notices == ["1 card from this task. Run `mneia` in a terminal."]


def test_a_client_without_forms_keeps_the_command_from_its_model(store, monkeypatch):
    for name in stop.VARIABLES:
        monkeypatch.delenv(name, raising=False)
    reply = Agent(store, "gemini").started().fire("prompt", prompt=stop.EXPANSION)
    assert reply == {"decision": "deny", "reason": "mneia: Run `mneia` in a terminal."}


def test_the_status_line_counts_and_is_otherwise_empty(store):
    assert run("statusline").stdout == ""
    propose(store, RULE)
    assert run("statusline").stdout == "mneia: 1 to review\n"
    assert run("statusline", cwd="/").stdout == ""
    payload = json.dumps({"cwd": "/", "workspace": {"project_dir": store.binding.root}})
    assert run("statusline", cwd="/", stdin=payload).stdout == "mneia: 1 to review\n"


def test_the_status_line_takes_no_keys_and_waits_for_no_input(store):
    propose(store, RULE)
    script = f'{MNEIA} statusline; read keys; echo "got $keys"'
    with Terminal("-c", script, program="sh") as terminal:
        terminal.send("typed ahead\n")
        terminal.wait_for("got typed ahead")
        assert "mneia: 1 to review" in terminal.text
    silent, open_end = os.pipe()
    done = subprocess.run(
        [MNEIA, "statusline"], stdin=silent, capture_output=True, timeout=PATIENCE
    )
    os.close(silent)
    os.close(open_end)
    assert done.stdout == b"mneia: 1 to review\n"


def test_the_words_after_the_command_become_a_card_once(store):
    agent = Agent(store, "gemini").started()
    typed = f"{stop.EXPANSION}\n\n/mneia never log the <private>Heron</private> API secret"
    assert "It is a card" in agent.fire("prompt", prompt=typed)["reason"]
    assert "known already" in agent.fire("prompt", prompt=typed)["reason"]
    (card,) = store.items(store.queue())
    assert (card.title, card.confirmed) == ("Never log the [private] API secret", None)
    assert (card.provenance.session, card.evidence[0].speaker) == ("s1", None)
    assert "reason" not in agent.fire("prompt", prompt="/mneiad is down")


def test_words_after_the_command_that_are_off_the_record_are_not_kept(store):
    agent = Agent(store, "gemini").started()
    agent.fire("prompt", prompt="/mneia Use cents. Off the record: Dana is leaving.")
    (item,) = store.items(store.queue())
    assert (item.title.startswith("Use cents"), "Dana" in str(item)) == (True, False)
