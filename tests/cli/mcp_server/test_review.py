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
    assert f"[{item.short_id}] (unconfirmed) constraint: Never push to main" in text
    assert store.queue() == [item.id]


@pytest.mark.parametrize("protocol", [OLD, NEW])
def test_only_the_person_s_answer_decides(store, protocol):
    item = propose(store, "Never push to main")
    replies = [{"action": "decline"}, {"action": "cancel"}, {"action": "accept", "content": {}}]
    replies += [choosing("confirm"), choosing("reject"), choosing("take new")]
    asked = []

    def answer(question):
        asked.append(question["message"])
        return replies.pop(0)

    with Wire(protocol=protocol, answer=answer) as wire:
        assert "nothing was decided" in wire.call("mneia_review")
        assert "nothing was decided" in wire.call("mneia_review")
        wire.call("mneia_review", fails=True)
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
