"""With the plugin and `install`, a client runs two hooks at once for each event."""

import json
import os
from concurrent.futures import ThreadPoolExecutor

import pytest

from mneia_tui.capture import markers
from mneia_tui.hooks import event
from tests.cli.hooks.agent import Agent, context
from tests.commands import run

RULE = "Never run `git push --force` here"
each_client = pytest.mark.parametrize("client", ["claude-code", "codex", "gemini"])


def replies(agent, hook, *origins, **fields):
    def fire(flags):
        arguments = ("hook", hook, "--client", agent.client, *flags)
        return json.loads(run(*arguments, stdin=agent.payload(**fields), cwd="/").stdout or "{}")

    with ThreadPoolExecutor() as pool:
        return [*filter(None, pool.map(fire, origins or ([], ["--plugin"])))]


@each_client
def test_the_brief_is_told_once(store, client):
    run("add", RULE, "--kind", "constraint")
    agent = Agent(store, client)
    said = replies(agent, "session-start", source="startup")
    said += replies(agent, "prompt", prompt="Carry on.")
    assert [RULE in context(reply) for reply in said].count(True) == 1
    assert sum("systemMessage" in reply for reply in said) <= 1


def test_an_event_that_comes_again_is_answered_again(store):
    run("add", RULE, "--kind", "constraint")
    agent = Agent(store)
    for _ in range(3):
        (reply,) = replies(agent, "session-start", source="clear")
        assert RULE in context(reply)


def test_the_other_hook_takes_over_when_one_is_removed(store):
    run("add", RULE, "--kind", "constraint")
    agent = Agent(store)
    assert replies(agent, "session-start", [], source="startup")
    assert replies(agent, "session-start", ["--plugin"], source="compact")


def test_a_tool_call_with_nothing_to_say_claims_nothing(store):
    call = {"tool_name": "Bash", "tool_input": {"command": "ls"}}
    assert replies(Agent(store), "tool", **call) == []
    assert not os.path.exists(markers.path(store.binding, "claude-code", "s1", "claims"))


def test_an_event_late_in_a_long_session_is_still_answered_once(store):
    claims = event.answered_claims(store.binding, "codex", "s1")
    for number in range(600):
        assert not claims.goes_to_another(f"prompt-{number}-{'x' * 40}", "codex")
    assert not claims.goes_to_another("stop", "plugin")
    assert claims.goes_to_another("stop", "codex")
