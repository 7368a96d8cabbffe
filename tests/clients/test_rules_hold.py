"""A broken rule, a rule that is retired, a guard that asks and a rewind, in the real clients."""

import json

import pytest

from tests.capture.extractors.model.server import found
from tests.clients.rig import CLIENTS, say, shell, structured
from tests.clients.test_delivery import desk, remember, requests_with
from tests.terminal import ENTER

__all__ = ["desk"]
pytestmark = pytest.mark.clients

ESCAPE, UP = "\x1b", "\x1b[A"
TURN_ON = {
    "claude-code": "echo 'DEBUG = True' > settings.py",
    "codex": "apply_patch <<'E'\n*** Begin Patch\n*** Update File: settings.py\n@@\n"
    "-DEBUG = False\n+DEBUG = True\n*** End Patch\nE",
}


@pytest.mark.parametrize("client", ["claude-code", "codex"])
def test_a_broken_rule_is_put_right_and_a_retired_one_is_withdrawn(desk, client):
    (desk.repo / "settings.py").write_text("DEBUG = False\n")
    rule = remember(desk, "Keep DEBUG off", paths=("settings.py",))
    old = remember(desk, "Use Redis for queues")
    desk.run("mneia", "config", "extractor.name", "own")
    claim = {"rule": 1, "step": 1, "quote": "DEBUG = True", "why": "It turns DEBUG on."}
    desk.model.on('"work": [', structured(found() | {"broken": [claim]}))
    desk.model.on('"turns": [', structured(found()))
    desk.model.on("Find the bug", shell(TURN_ON[client]), say("I turned it on."))
    desk.model.on("Carry on then", say("Carrying on."))

    with desk.session(client, tmux=True) as session:
        session.say("Find the bug", "I turned it on")
        desk.run("mneia", "checkpoint")
        with desk.terminal("mneia", size=(80, 24)) as app:
            app.wait_for("Broken")
            app.wait_for("settings.py: + DEBUG = True" if client == "codex" else "$ echo 'DEBUG")
            app.send("fq")
            assert app.finish() == 0
        with desk.terminal("mneia", "retire", old.id) as other:
            assert other.finish() == 0
        session.say("Carry on then", "Carrying on")
    told = ("Carry on then", "put that right", f"[{rule.short_id}] Keep DEBUG off", claim["why"])
    assert requests_with(desk, *told, f"Stop following them:\\n- [{old.short_id}]")


@pytest.mark.parametrize("client", CLIENTS)
def test_with_nobody_to_ask_a_guarded_call_never_runs(desk, client):
    remember(desk, "Never force-push", commands=("git push --force",), guard=True, ask=True)
    push = shell("echo ran >> attempts.txt; git push -f")
    desk.model.on("Publish it", push, push, say("Given up."))
    assert "Given up." in desk.ask(client, "Publish it").stdout
    assert not (desk.repo / "attempts.txt").exists()


@pytest.mark.parametrize("client", ["claude-code", "codex", "copilot"])
def test_a_guard_that_asks_stops_a_force_push_twice_in_a_row(desk, client):
    remember(desk, "Never force-push", commands=("git push --force",), guard=True, ask=True)
    push = shell("echo ran >> attempts.txt; git push -f")
    with desk.session(client, tmux=True) as session:
        if client == "codex":
            desk.model.on("Publish it", push, push, say("May I?"))
            session.say("Publish it", "May I?")
            assert json.dumps(desk.model.requests[-1]).count("and ask the person") == 2
        else:
            desk.model.on("Publish it", push, say("Published."))
            for _ in range(2):
                session.say("Publish it", "Do you want to")
                assert "your guard asks first" in session.terminal.text
                session.press(ESCAPE)
                session.linger(1)
                assert "Do you want to" not in session.terminal.text
    assert not (desk.repo / "attempts.txt").exists()


@pytest.mark.parametrize("client", ["claude-code"])
def test_after_a_rewind_the_same_call_brings_its_rule_again(desk, client):
    rule = remember(desk, "Amounts are integer cents", paths=("README.md",))
    desk.model.on("Good morning", say("Morning to you."))
    desk.model.on("Look at it", shell("cat README.md"), say("Seen once."))
    # The scripted model answers before the client has written the prompt down.
    desk.model.on("Look again", shell("sleep 1"), shell("cat README.md"), say("Seen twice."))
    desk.model.on("One more look", shell("cat README.md"), say("Seen thrice."))
    with desk.session(client) as session:
        session.say("Good morning", "Morning to you")
        session.say("Look at it", "Seen once")
        session.command("/rewind", "Rewind")
        for key in (UP, ENTER, ENTER, "\x15"):
            session.press(key)
        session.say("Look again", "Seen twice")
        session.say("One more look", "Seen thrice")
    last = json.dumps(desk.model.requests[requests_with(desk, "One more look")[-1]])
    assert "Seen once" not in last
    assert last.count(rule.short_id) == 1
