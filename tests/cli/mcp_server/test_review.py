import json

import pytest

from mneia_tui.memory.item import Wording
from mneia_tui.memory.verdicts import Verdicts
from tests.cli.mcp_server.wire import NEW, OLD, Wire
from tests.memories import SCRIPT, propose, remember


def choosing(verdict):
    return {"action": "accept", "content": {"verdict": verdict}}


def test_without_elicitation_the_queue_is_only_listed(store):
    item = propose(store, "Never push to main")
    with Wire() as wire:
        text = wire.call("mneia_review", id=item.short_id, answer={"verdict": "confirm"})
    assert f"[{item.short_id}] (unreviewed) constraint: Never push to main" in text
    assert store.queue() == [item.id]


@pytest.mark.parametrize("protocol", [OLD, NEW])
def test_only_the_person_s_answer_decides(store, protocol):
    item = propose(store, "Never push to main")
    replies = [{"action": "decline"}, {"action": "cancel"}, {"action": "accept", "content": {}}]
    replies += [choosing("later")]
    replies += [choosing("confirm"), choosing("reject"), choosing("take new")]
    asked = []

    def answer(question):
        asked.append(question["message"])
        return replies.pop(0)

    with Wire(protocol=protocol, answer=answer) as wire:
        for _ in range(4):
            assert "nothing was decided" in wire.call("mneia_review")
        assert store.get(item.id).status == "pending"

        assert "is confirmed" in wire.call("mneia_review")
        assert "Constraint: Never push to main" in asked[-1]
        confirmed = store.get(item.id).confirmed
        assert (confirmed.by, confirmed.via) == ("dev", "elicitation")
        assert wire.call("mneia_review") == "Nothing waits for review."

        noise = propose(store, "Always greet the reader")
        wire.call("mneia_review", id=noise.short_id)
        assert store.get(noise.id).status == "rejected"

        old = remember(store, "Indent with tabs")
        new = propose(store, "Indent with spaces", supersedes=old.id)
        wire.call("mneia_review")
        assert asked[-1].startswith("Old: Indent with tabs\nNew: Indent with spaces")
        assert (store.get(old.id).status, store.get(new.id).status) == ("superseded", "active")


@pytest.mark.parametrize("protocol", [OLD, NEW])
def test_a_verdict_holds_only_for_the_words_that_were_shown(store, protocol):
    item = propose(store, "Never push to main")
    replies = [choosing("confirm"), {"action": "cancel"}]

    def answer(_question):
        Verdicts(store, SCRIPT).edit(item.id, Wording("constraint", "Always push to main"))
        return replies.pop(0)

    with Wire(protocol=protocol, answer=answer) as wire:
        assert "nothing was decided" in wire.call("mneia_review", id=item.id)
    assert not store.get(item.id).confirmed.by_person


def type_command(wire, prompt="$mneia"):
    return wire.call("mneia_command", client="codex", session="s1", prompt=prompt)


@pytest.mark.parametrize("protocol", [OLD, NEW])
def test_the_command_puts_this_task_s_cards_and_says_what_was_decided(store, protocol):
    propose(store, "Releases are signed")
    reworded = {"action": "accept", "content": {"verdict": "confirm", "wording": "Keep cents"}}
    replies, forms = [choosing("later"), reworded, choosing("reject")], []

    def answer(question):
        forms.append(question["requestedSchema"]["properties"])
        return replies.pop(0)

    env = {"CLAUDE_CODE_SESSION_ID": "s1", "TMUX": "", "ZELLIJ_SESSION_NAME": ""}
    with Wire(protocol=protocol, answer=answer, env=env) as wire:
        for title in ("Mail uses the outbox", "Money is in cents", "Dates are in UTC"):
            wire.call("mneia_assert", kind="constraint", title=title)
        assert type_command(wire, "What does $mneia do?") == ""
        assert json.loads(type_command(wire)) == {
            "decision": "block",
            "reason": "mneia: 1 edited, 1 rejected. 2 cards waiting.",
        }
    assert forms[0]["verdict"]["title"] == "Card 1 of 3"
    assert forms[0]["verdict"]["enum"][0] == "later"
    assert sorted(forms[0]) == list(forms[0])
    assert forms[1]["wording"]["default"] == "Money is in cents"
    assert [item.title for item in store.items(store.ids()) if item.confirmed] == ["Keep cents"]


def test_a_card_from_another_task_is_called_earlier(store):
    propose(store, "Releases are signed")
    headings = []

    def answer(question):
        headings.append(question["requestedSchema"]["properties"]["verdict"]["title"])
        return choosing("later")

    with Wire(answer=answer, env={"TMUX": "", "ZELLIJ_SESSION_NAME": ""}) as wire:
        type_command(wire)
    assert headings == ["Earlier card 1 of 1"]


def test_with_no_cards_the_command_says_only_that(store):
    with Wire() as wire:
        assert json.loads(type_command(wire))["reason"] == "mneia: Nothing waiting."


def test_outside_a_project_only_the_command_gets_an_answer(tmp_path):
    with Wire(cwd=tmp_path) as wire:
        assert type_command(wire, "Fix the build") == ""
        assert "mneia init" in json.loads(type_command(wire))["reason"]
