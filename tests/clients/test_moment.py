"""The end of a task at the real interfaces: being told, and reviewing without leaving."""

import json
import sys
from pathlib import Path

import pytest

from mneia_tui import clients
from tests.capture.extractors.model.server import found, item
from tests.clients.rig import CLIENTS, mcp, say, shell, structured
from tests.terminal import ENTER, ESCAPE

pytestmark = pytest.mark.clients
both = pytest.mark.parametrize("client", ["claude-code", "codex"])

TASK = "no, mail goes through the outbox, in cents and UTC"
TITLES = ("Mail uses the outbox", "Money is kept in cents", "Dates are stored in UTC")
OLD = "Releases are signed"


def set_up(sandbox, client, *options):
    sandbox.set_up(client)
    sandbox.run("mneia", "init")
    sandbox.run("mneia", "install", "--client", client, *options)
    old = json.dumps([{"kind": "constraint", "title": OLD}])
    sandbox.run("mneia", "checkpoint", "--items", "-", stdin=old)
    records = [mcp("mneia_assert", kind="constraint", title=title, quote=TASK) for title in TITLES]
    sandbox.model.on(TASK, *records, say("All three are in."))
    sandbox.model.on("Go on", say("On we go."))
    return clients.named(client).review_command


def turn_the_mod_off(sandbox, client):
    if client == "claude-code":
        sandbox.run("claude", "plugin", "disable", "mneia@skills-dir")


def finish_the_task(sandbox, session, word):
    """The titles of its cards, in the order of the queue."""
    session.say(TASK, "All three are in.")
    session.terminal.wait_for(f"mneia: 3 cards from this task. {word} opens them.")
    sandbox.model.requests.clear()
    queue = json.loads(sandbox.run("mneia", "review", "--json").stdout)["items"]
    return [item["title"] for item in queue if item["title"] != OLD]


def go_on(sandbox, session):
    assert sandbox.model.requests == []
    session.say("Go on with the refunds", "On we go.")
    assert session.terminal.text.count("from this task") <= 1


def confirmed(sandbox):
    items = json.loads(sandbox.run("mneia", "list", "--json").stdout)["items"]
    return {item["title"]: item["confirmed"]["via"] for item in items if item["confirmed"]}


@pytest.mark.parametrize(
    ("scope", "size", "tmux"), [("project", (80, 24), False), ("user", (120, 36), True)]
)
def test_claude_code_lends_its_terminal_to_the_app(sandbox, scope, size, tmux):
    word = set_up(sandbox, "claude-code", "--scope", scope)
    with sandbox.session("claude-code", size=size, tmux=tmux) as session:
        titles = finish_the_task(sandbox, session, word)
        session.command(word, "1 of 3")
        for key in (ENTER, ENTER, ESCAPE):
            session.press(key)
        session.terminal.wait_for("mneia: 4 cards waiting.")

        session.command(word, "1 of 3")
        for keys in ("y", "e", " only", ENTER, "r"):
            session.press(keys)
        session.terminal.wait_for("This task is done")
        session.press(ESCAPE)
        session.terminal.wait_for("mneia: 1 confirmed, 1 edited, 1 rejected. 1 card waiting.")

        session.command(word, OLD)
        session.press("yq")
        session.terminal.wait_for("mneia: 1 confirmed. Nothing waiting.")
        session.command(word, "mneia: Nothing waiting.")
        assert "blocked" not in session.terminal.text
        go_on(sandbox, session)
    assert confirmed(sandbox) == dict.fromkeys([titles[0], f"{titles[1]} only", OLD], "app")
    assert not sandbox.model.heard("1 edited")


@pytest.mark.parametrize(
    ("client", "has_mod"), [("claude-code", True), *((client, False) for client in CLIENTS)]
)
def test_the_words_after_the_command_become_a_card(sandbox, client, has_mod):
    word, words = set_up(sandbox, client), 'never log the "API" secret; $HOME'
    if not has_mod:
        turn_the_mod_off(sandbox, client)

    def titles():
        items = json.loads(sandbox.run("mneia", "review", "--json").stdout)["items"]
        return {item["title"] for item in items}

    with sandbox.session(client) as session:
        sandbox.model.requests.clear()
        for keys in (f"{word} {words}", ENTER):
            session.press(keys)
        session.linger(4)
        assert titles() == {OLD, f"N{words[1:]}"}, session.terminal.text
    assert not sandbox.model.heard("never log")


def test_a_command_that_waited_for_the_turn_leaves_the_next_prompt_its_keys(sandbox):
    word, gate = set_up(sandbox, "claude-code"), sandbox.repo / "gate"
    sandbox.model.on("Wait", shell("until [ -e gate ]; do sleep 0.1; done"), say("It is open."))
    with sandbox.session("claude-code") as session:
        session.say("Wait for the gate", "esc to interrupt")
        for keys in (f"{word} never log the secret", ENTER, "and then "):
            session.press(keys)
        gate.touch()
        session.terminal.wait_for("You were typing, so the review did not open.")
        session.press("yes")
        session.terminal.wait_for("and then yes")
    assert "Never log the secret" in sandbox.run("mneia", "list").stdout
    assert confirmed(sandbox) == {}


def test_a_teammate_without_mneia_sees_no_error_from_the_mod(sandbox):
    word = set_up(sandbox, "claude-code", "--scope", "project")
    (sandbox.repo / ".claude/settings.local.json").unlink()
    sandbox.env["PATH"] = sandbox.env["PATH"].replace(f"{Path(sys.executable).parent}:", "")
    sandbox.model.on("mneia_review", say("Run it in a terminal."))
    with sandbox.session("claude-code") as session:
        session.command(word, "Run it in a terminal.")
        assert "mneia: " not in session.terminal.text


@both
def test_in_tmux_three_keys_settle_three_cards(sandbox, client):
    word = set_up(sandbox, client)
    turn_the_mod_off(sandbox, client)
    with sandbox.session(client, tmux=True) as session:
        titles = finish_the_task(sandbox, session, word)
        session.command(word, "1 of 3")
        session.press("yyr")
        session.terminal.wait_for("This task is done")
        session.press("q")
        session.terminal.wait_for("2 confirmed, 1 rejected. 1 card waiting.")
        go_on(sandbox, session)
    assert confirmed(sandbox) == dict.fromkeys(titles[:2], "app")


@both
def test_without_tmux_the_form_asks_and_a_stray_enter_decides_nothing(sandbox, client):
    word = set_up(sandbox, client)
    turn_the_mod_off(sandbox, client)
    with sandbox.session(client) as session:
        titles = finish_the_task(sandbox, session, word)
        if client == "claude-code":
            session.terminal.wait_for("mneia: 4 to review")
            assert b"\x1b]9;mneia: 3 cards" in session.terminal.raw
        session.command(word, "Card 1 of 3")
        for _ in range(4):
            session.press(ENTER)
        session.press(ESCAPE)
        session.terminal.wait_for("Nothing was decided. 4 cards waiting.")

        session.command(word, "Card 1 of 3")
        session.terminal.wait_for(f"You said: “{TASK}”")
        session.fill_in("confirm")
        session.terminal.wait_for("Card 2 of 3")
        # Claude Code starts from the title, and Codex from an empty line.
        session.fill_in("confirm", " only" if client == "claude-code" else f"{titles[1]} only")
        session.terminal.wait_for("Card 3 of 3")
        session.fill_in("reject")
        session.terminal.wait_for("1 confirmed, 1 edited, 1 rejected. 1 card waiting.")
        go_on(sandbox, session)
    assert confirmed(sandbox) == {titles[0]: "elicitation", f"{titles[1]} only": "elicitation"}


@pytest.mark.parametrize("client", ["gemini", "copilot", "opencode"])
def test_in_tmux_the_prompt_hook_opens_the_review(sandbox, client):
    word = set_up(sandbox, client)
    with sandbox.session(client, tmux=True) as session:
        titles = finish_the_task(sandbox, session, word)
        session.command(word, "1 of ")
        session.press("yq")
        session.linger(2)
        go_on(sandbox, session)
    assert confirmed(sandbox) == {titles[0]: "app"}


@pytest.mark.parametrize("client", ["claude-code", "gemini", "copilot", "opencode"])
def test_a_card_from_the_rules_is_told_at_the_same_stop(sandbox, client):
    word, rule = set_up(sandbox, client), "Never store money as floats in this repo."
    # Copilot CLI may not write its log between steps that take no time.
    work = [shell(f"echo {step}; sleep 0.5") for step in range(5)]
    sandbox.model.on(rule, *work, say("Cents it is."))
    with sandbox.session(client) as session:
        session.say(rule, "Cents it is.")
        session.terminal.wait_for(f"1 card from this task. {word} opens it.")


@both
def test_the_command_has_a_short_task_read_with_the_client_s_own_key(sandbox, client):
    word, said = set_up(sandbox, client), "keep the totals in cents"
    settings = sandbox.home / ".mneia/settings.toml"
    settings.write_text(f'[extractor]\nname = "{client}"\n')
    # Only mneia's request to a model is JSON.
    sandbox.model.on(f'"text": "{said}', structured(found(item(said, "Totals are integer cents"))))
    sandbox.model.on(said, say("Cents it is."))
    with sandbox.session(client) as session:
        session.say(said, "Cents it is.")
        session.command(word, "Totals are integer cents")


def test_gemini_keeps_the_command_from_its_model(sandbox):
    done = sandbox.ask("gemini", set_up(sandbox, "gemini"), check=False)
    assert "Run `mneia` in a terminal." in done.stdout + done.stderr
    assert sandbox.model.requests == []
