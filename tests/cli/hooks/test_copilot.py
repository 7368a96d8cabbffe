"""What Copilot CLI sends that Claude Code does not."""

from mneia_tui.clients.copilot import CLIENT
from mneia_tui.lifecycle import command
from mneia_tui.lifecycle.events import Event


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
        return command.is_typed(CLIENT, Event(CLIENT, {"prompt": prompt}).text("prompt"))

    assert (opens("mneia"), opens("mneia-notes")) == (True, False)
