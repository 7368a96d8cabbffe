"""`/mneia` typed as the task ends, before a model has written its cards."""

import json
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.capture.extractors.model.conftest import server
from tests.capture.extractors.model.server import RULE, Says, configure, error, found, item
from tests.cli.hooks.agent import Agent
from tests.cli.mcp_server.wire import Wire
from tests.commands import run
from tests.memories import propose, titles
from tests.waiting import PATIENCE, eventually

__all__ = ["server"]
NO_POPUP = {"TMUX": "", "ZELLIJ_SESSION_NAME": ""}


def type_command(wire, client="claude-code", word="/mneia"):
    reply = wire.call("mneia_command", client=client, session="s1", prompt=word)
    return json.loads(reply)["reason"]


@pytest.mark.parametrize("entries", [2, 6], ids=["not read yet", "being read"])
def test_the_form_waits_for_the_task_s_card(store, server, entries):
    propose(store, "Releases are signed")
    may_answer, asked = threading.Event(), []

    def confirm(question):
        asked.append(question["message"])
        return {"action": "accept", "content": {"verdict": "confirm"}}

    def slowly(_request):
        may_answer.wait(PATIENCE)
        return Says(found(item()))

    server.will(slowly)
    agent = Agent(store).started()
    agent.says(RULE, entries)
    agent.fire("stop")
    with Wire(answer=confirm, env=NO_POPUP) as wire:
        said = []
        typing = threading.Thread(target=lambda: said.append(type_command(wire)))
        typing.start()
        eventually(lambda: server.heard)
        assert run("statusline").stdout == "mneia: 1 to review, reading…\n"
        assert asked == []
        may_answer.set()
        typing.join(PATIENCE)
    assert [message.splitlines()[0] for message in asked] == [f"Constraint: {item()['title']}"]
    assert said[0].startswith("mneia: 1 confirmed. 1 card waiting.")
    agent.settle()
    assert len(server.heard) == 1
    assert run("statusline").stdout == "mneia: 1 to review\n"


def test_a_task_with_no_cards_ends_the_wait(store, server):
    Agent(store).started().says("Carry on.")
    with Wire(env=NO_POPUP) as wire:
        assert type_command(wire) == "mneia: Nothing waiting."
    assert len(server.heard) == 1


def test_a_failed_reading_is_said_and_the_command_tries_it_again(store, server):
    server.will(error(401, "The key is wrong"))
    agent = Agent(store).started()
    agent.says("Carry on.")
    with Wire(env=NO_POPUP) as wire:
        assert type_command(wire).startswith("mneia: Nothing waiting. A capture failed: ")
        server.will(Says(found()))
        assert type_command(wire) == "mneia: Nothing waiting."
    assert len(server.heard) == 2


def test_a_server_that_is_not_given_the_key_leaves_the_reading_to_the_hook(
    store, server, monkeypatch
):
    configure(name="openai", url=server.url, model="small", key_variable="MODEL_KEY")
    server.will(Says(found(item())))
    agent = Agent(store, "codex").started()
    agent.says(RULE)
    with Wire(env=NO_POPUP) as wire, ThreadPoolExecutor() as pool:
        monkeypatch.setenv("MODEL_KEY", "only-hooks-have-it")
        said = pool.submit(type_command, wire, "codex", "$mneia")
        agent.fire("prompt", prompt="$mneia")
        assert "failed" not in said.result(PATIENCE)
    agent.settle()
    assert titles(store, store.queue()) == [item()["title"]]
    assert [heard.headers["authorization"] for heard in server.heard] == [
        "Bearer only-hooks-have-it"
    ]


def test_a_form_shows_what_a_yes_agreed_to(store, server):
    offer, asked = "I suggest that money is never stored as floats.", []
    evidence = [{"turn": 3, "quote": "yes, let's do this"}, {"turn": 2, "quote": offer}]
    server.will(Says(found(item(evidence=evidence))))
    turns = [("user", "Totals are off."), ("assistant", offer), ("user", "yes, let's do this")]
    Agent(store).started().writes([*turns, ("assistant", "Done.")])

    def leave(question):
        asked.extend(question["message"].splitlines())
        return {"action": "cancel"}

    with Wire(answer=leave, env=NO_POPUP) as wire:
        type_command(wire)
    assert asked[1:] == ["You said: “yes, let's do this”", f"The assistant said: “{offer}”"]
