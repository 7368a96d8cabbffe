"""From an unbound repository with a past session to a task's cards, at the real interfaces."""

import json

import pytest

from tests.capture.extractors.model.server import found, item
from tests.clients.rig import mcp, say, shell, structured
from tests.terminal import ENTER
from tests.waiting import eventually

pytestmark = pytest.mark.clients

PAST = "Totals are off. Never store money as floats in this repo."
TASK = "no, not in the handler, mail goes through the outbox"
# Only mneia's request to a model holds this.
EXTRACTION = "The JSON is part of a session"


def cards(desk):
    waiting = json.loads(desk.run("mneia", "review", "--json").stdout)["items"]
    return {card["title"]: card["provenance"]["extractor"] for card in waiting}


@pytest.mark.parametrize("agrees", [True, False], ids=["agrees", "declines"])
@pytest.mark.parametrize("client", ["claude-code", "codex"])
def test_one_key_of_consent_then_a_tasks_cards_wait(sandbox, client, agrees):
    desk, model = sandbox, sandbox.model
    desk.set_up(client)
    # The first phrase that matches decides, and only mneia's requests are JSON.
    model.on(f'"text": "{TASK}', structured(found(item(TASK, "Send mail through the outbox"))))
    model.on(f'"text": "{PAST}', structured(found(item(PAST, "Keep money in integer cents"))))
    model.on(PAST, say("Cents it is."))
    with desk.session(client) as session:
        session.say(PAST, "Cents it is.")

    with desk.terminal("mneia", size=(80, 24)) as app:
        for sign, keys in (
            ("Give shop a memory?", "y"),
            ("Connect your agents?", "y"),
            ("your approval", ENTER),
        ):
            app.wait_for(sign)
            app.send(keys)
        app.wait_for("for 1 past session")
        assert not model.heard(EXTRACTION)
        app.send("m" if agrees else "n")
        app.wait_for("Keep money in integer cents" if agrees else "Never store money as floats")
        app.wait_for("1 of 1")
        app.send("yq")
        assert app.finish() == 0

    record = mcp("mneia_assert", kind="constraint", title="Mail uses the outbox", quote=TASK)
    steps = [shell("ls"), shell("git status"), shell("git log -1"), shell("pwd")]
    model.on(TASK, *steps, *([] if agrees else [record]), say("The outbox sends it now."))
    with desk.session(client) as session:
        session.say(TASK, "The outbox sends it now.")
        expected = {"Send mail through the outbox": client}
        eventually(
            lambda: cards(desk) == (expected if agrees else {"Mail uses the outbox": "agent"})
        )
    assert model.heard("## Constraints")
    assert model.heard("record it with mneia_assert")
    assert model.heard(EXTRACTION) == agrees
