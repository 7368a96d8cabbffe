"""The plugins, installed by each real client's own commands."""

import json
import os
import shutil
import sys

import pytest

from mneia_tui import clients
from mneia_tui.capture import direct
from mneia_tui.memory.item import Wording
from mneia_tui.memory.store import Store
from tests.clients.rig import mcp, say, shell
from tests.memories import PERSON
from tests.plugins.generate import files
from tests.terminal import ESCAPE
from tests.waiting import eventually

pytestmark = pytest.mark.clients

INSTALL = {
    "claude-code": "claude plugin marketplace add ~/mneia && claude plugin install mneia@mneia",
    "codex": "codex plugin marketplace add ~/mneia && codex plugin add mneia@mneia",
    "gemini": "echo y | gemini extensions install ~/mneia/plugins/gemini --consent",
}
TURN_OFF = {
    "claude-code": "claude plugin disable mneia@mneia",
    "codex": "codex plugin remove mneia@mneia",
    "gemini": "gemini extensions disable mneia",
}
RULE = "Never store money as floats in this repo; always use integer cents."
each_client = pytest.mark.parametrize("client", INSTALL)
with_an_interface = pytest.mark.parametrize("client", ["claude-code", "codex"])
alone_and_with_install = pytest.mark.parametrize("installs", [False, True], ids=["alone", "both"])


@pytest.fixture
def desk(sandbox, client, monkeypatch):
    sandbox.set_up(client)
    if client == "codex":
        config = sandbox.home / ".codex/config.toml"
        config.write_text(config.read_text().replace("plugins = false", ""))
    for name, data in files().items():
        (path := sandbox.home / "mneia" / name).parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(data)
    sandbox.run("sh", "-c", INSTALL[client])
    sandbox.run("mneia", "init")
    sandbox.run("mneia", "config", "capture.scripted", "true")  # Most sessions are headless.
    monkeypatch.setenv("MNEIA_HOME", sandbox.env["MNEIA_HOME"])
    return sandbox


def mneia(desk, *arguments):
    return json.loads(desk.run("mneia", *arguments, "--json").stdout)


def leave_a_card(desk, client, installs):
    if installs:
        desk.run("mneia", "install", "--client", client)
    card = json.dumps([{"kind": "constraint", "title": "Releases are signed"}])
    desk.run("mneia", "checkpoint", "--items", "-", stdin=card)


def doctor(desk, client):
    return next(check for check in mneia(desk, "doctor")["checks"] if check["name"] == client)


@alone_and_with_install
@each_client
def test_everything_is_told_held_and_captured_once(desk, client, installs):
    if installs:
        desk.run("mneia", "install", "--client", client)
    wordings = (
        Wording("constraint", "Releases are signed"),
        Wording("constraint", "The manual is in English", paths=("README.md",)),
        Wording("constraint", "Tags come from the release job", commands=("git tag",), guard=True),
    )
    with Store.open(desk.repo) as store:
        briefed, by_path, _ = (direct.add(store, PERSON, each).item for each in wordings)
    attempt = shell("echo ran >> attempts.txt && git tag --list")
    desk.model.on("as floats", shell("cat README.md"), attempt, attempt, say("Understood."))
    desk.ask(client, RULE)

    last = [sent for sent in map(json.dumps, desk.model.requests) if "did not run" in sent][-1]
    signs = (briefed.short_id, by_path.short_id, "This call did not run")
    assert [last.count(sign) for sign in signs] == [1, 1, 1]
    assert (desk.repo / "attempts.txt").read_text() == "ran\n"
    eventually(lambda: mneia(desk, "review")["items"])
    (card,) = mneia(desk, "review")["items"]
    assert len(card["evidence"]) == 1
    check = doctor(desk, client)
    assert (check["status"], check["message"][:17]) == ("ok", "The plugin is on.")
    if not installs:
        desk.run("sh", "-c", TURN_OFF[client])
        assert "not connected" in doctor(desk, client)["message"]


@alone_and_with_install
@with_an_interface
def test_the_command_opens_one_review(desk, client, installs):
    leave_a_card(desk, client, installs)
    with desk.session(client) as session:
        session.command(clients.named(client).review_command, "Releases are signed")
        session.press(ESCAPE)
        summary = "mneia: 1 card waiting." if client == "claude-code" else "Nothing was decided."
        session.terminal.wait_for(summary)
        assert session.terminal.text.count(summary) == 1
    assert not desk.model.heard("Call the mneia_review tool once")


@alone_and_with_install
@each_client
def test_what_waits_is_told_once_with_the_command(desk, client, installs):
    leave_a_card(desk, client, installs)
    desk.model.on("Say hello", say("Hello there."))
    with desk.session(client) as session:
        session.say("Say hello to the shop", "Hello there.")
        text = session.terminal.text
    word = clients.named(client).review_command
    assert text.count(f"1 card waits for your review. {word} opens it.") == 1, text


@pytest.mark.parametrize("client", ["gemini"])
def test_gemini_s_extension_brings_the_command_and_the_tools(desk, client):
    done = desk.ask(client, "/mneia", check=False)
    assert "Run `mneia` in a terminal." in done.stdout + done.stderr
    desk.model.on("Look it up", mcp("mneia_assert", kind="fact", title="It is blue"), say("Done."))
    desk.ask(client, "Look it up.")
    assert desk.model.heard("Recorded: 1 item.")


def test_gemini_p_offers_the_tools_of_a_trusted_server_only(sandbox):
    sandbox.set_up("gemini")
    sandbox.run("mneia", "install", "--client", "gemini")
    file = sandbox.home / ".gemini/settings.json"
    for trust in (False, True):
        (settings := json.loads(file.read_text()))["mcpServers"]["mneia"]["trust"] = trust
        file.write_text(json.dumps(settings))
        sandbox.run("gemini", "-p", "Hello.")
        assert sandbox.model.heard("mcp_mneia_mneia_search") == trust


@each_client
def test_without_mneia_the_person_is_told_once(desk, client):
    desk.env["PATH"] = desk.env["PATH"].replace(f"{os.path.dirname(sys.executable)}:", "")
    assert not shutil.which("mneia", path=desk.env["PATH"])
    desk.model.on("Say hello", say("Hello there."))
    for times in (1, 0):
        with desk.session(client) as session:
            session.say("Say hello to the shop", "Hello there.")
            text = session.terminal.text
        assert text.count("The mneia plugin needs") == times, text
        assert not any(word in text.lower() for word in ("fail", "error", "issues")), text
        assert "f2 to view" not in text  # Codex folds its warnings away.
    assert not desk.model.heard("PyPI")
