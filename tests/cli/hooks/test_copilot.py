"""What Copilot CLI sends that Claude Code does not."""

import json
from concurrent.futures import ThreadPoolExecutor

import pytest

from mneia_tui.capture import markers
from mneia_tui.clients.copilot import CLIENT
from mneia_tui.hooks import dispatch, prompt, stop
from mneia_tui.hooks.event import Event
from tests.cli.hooks.agent import Agent
from tests.memories import remember
from tests.waiting import PATIENCE

RULE = "Releases are signed"


def test_a_subagents_event_belongs_to_its_parents_session(monkeypatch, tmp_path):
    monkeypatch.setenv("COPILOT_HOME", str(tmp_path))
    event = Event(CLIENT, {"session_id": "a1", "agent_id": "a1", "parent_agent_id": "s1"})
    assert (event.session, event.agent) == ("s1", "a1")
    assert event.transcript == str(tmp_path.resolve() / "session-state/s1/events.jsonl")


def test_a_sessions_id_is_never_trusted_as_a_path():
    assert Event(CLIENT, {"session_id": "../other"}).transcript == ""


def test_only_mneias_own_skill_opens_the_review():
    def opens(skill):
        prompt = f'The user explicitly invoked the "/{skill}" skill. Follow its instructions now.'
        return stop.typed_words(CLIENT, Event(CLIENT, {"prompt": prompt}).text("prompt")) == ""

    assert (opens("mneia"), opens("mneia-notes")) == (True, False)


@pytest.mark.parametrize("source", ["new", "resume"])
def test_a_prompt_that_overtakes_the_start_leaves_the_brief_to_it(store, monkeypatch, source):
    monkeypatch.setattr(prompt, "_START_SECONDS", PATIENCE)
    agent = Agent(store, "copilot")
    if source == "resume":
        agent.started().fire("session-end")
        agent.settle()
    remember(store, RULE)
    event = Event(CLIENT, json.loads(agent.payload(prompt="Releases must be signed by CI.")))
    with ThreadPoolExecutor() as pool:
        at_prompt = pool.submit(dispatch.answer, "prompt", event)
        assert RULE in agent.fire("session-start", source=source)["additionalContext"]
    assert RULE not in at_prompt.result().context
    assert markers.load(store.binding, "copilot", "s1").cued


def test_the_prompt_brings_the_brief_if_no_start_comes(store):
    remember(store, RULE)
    assert RULE in Agent(store, "copilot").fire("prompt", prompt="Go on.")["additionalContext"]


def test_the_words_after_the_command_are_found_in_its_skill():
    prompt = (
        'The user explicitly invoked the "/mneia" skill. Follow its instructions now.\n\n'
        f'<skill-context name="mneia">\n{stop.EXPANSION}\n\n\nARGUMENTS: use pnpm\n</skill-context>'
    )
    assert stop.typed_words(CLIENT, Event(CLIENT, {"prompt": prompt}).text("prompt")) == "use pnpm"
