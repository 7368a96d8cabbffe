"""`/mneia` typed as the task ends, before a model has written its cards."""

import json
import threading

import pytest

from tests.capture.extractors.model.conftest import server
from tests.capture.extractors.model.server import RULE, Says, found, item
from tests.cli.hooks.agent import Agent
from tests.cli.mcp_server.wire import Wire
from tests.commands import run
from tests.memories import propose
from tests.waiting import PATIENCE, eventually

__all__ = ["server"]
NO_POPUP = {"TMUX": "", "ZELLIJ_SESSION_NAME": ""}


def type_command(wire):
    reply = wire.call("mneia_command", client="claude-code", session="s1", prompt="/mneia")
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
