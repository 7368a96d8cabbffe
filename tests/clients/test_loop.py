"""The whole loop, with the real clients and nobody remembering to run anything."""

import json
import time

import pytest

from tests.clients.rig import CLIENTS, mcp, say, shell
from tests.terminal import Terminal
from tests.waiting import PATIENCE

pytestmark = pytest.mark.clients

RULE = "Never store money as floats in this repo; always use integer cents."


@pytest.fixture
def desk(sandbox):
    for client in CLIENTS:
        sandbox.set_up(client)
    sandbox.run("mneia", "init", "--workspace", "acme")
    sandbox.run("mneia", "install")
    sandbox.run("mneia", "config", "capture.scripted", "true")  # These sessions are headless.
    return sandbox


def mneia(desk, *arguments):
    return json.loads(desk.run("mneia", *arguments, "--json").stdout)


def captured(desk):
    """The first card, once a hook's child has made it. Listing the queue captures nothing."""
    deadline = time.monotonic() + PATIENCE
    while not (items := mneia(desk, "review")["items"]):
        assert time.monotonic() < deadline, desk.run("mneia", "doctor", check=False).stdout
    return items[0]


def in_brief(desk, item):
    return desk.model.heard(f"[{item['id'][:8]}] {item['title']}")


@pytest.mark.parametrize("first", CLIENTS)
def test_a_rule_stated_in_one_client_reaches_the_other_two(desk, first):
    desk.model.on("money as floats", shell("ls"), say("Understood."))
    desk.ask(first, f"Totals are off by a cent again. {RULE}")
    item = captured(desk)
    assert (item["provenance"]["client"], item["evidence"][0]["speaker"]) == (first, "user")

    with Terminal(env=desk.env, cwd=desk.repo) as app:
        app.wait_for("money as floats")
        app.send("yq")
        assert app.finish() == 0
    assert mneia(desk, "list")["items"][-1]["confirmed"]["via"] == "app"

    for other in (client for client in CLIENTS if client != first):
        desk.model.requests.clear()
        desk.ask(other, "Add refunds to the checkout.")
        assert in_brief(desk, item), other

    checks = {check["name"]: check["status"] for check in mneia(desk, "doctor")["checks"]}
    assert [checks[client] for client in CLIENTS] == ["ok"] * 3


@pytest.mark.parametrize("client", CLIENTS)
def test_each_client_records_and_finds_an_item_over_mcp(desk, client):
    words = "The nightly export runs against the replica"
    desk.model.on(
        "nightly export",
        shell("sleep 5"),  # A headless turn can begin before the server has answered.
        mcp("mneia_assert", kind="fact", title="Exports read from the replica", quote=words),
        mcp("mneia_search", text="replica"),
        say("Noted."),
    )
    desk.ask(client, f"{words}, as you may have seen.")

    (item,) = (i for i in mneia(desk, "list")["items"] if i["provenance"]["extractor"] == "agent")
    assert item["provenance"]["client"] == client
    assert item["provenance"]["session"][:8] in desk.transcripts(client)[0].name
    assert desk.model.heard(f"[{item['id'][:8]}] (unconfirmed) fact: Exports read from the replica")
    assert desk.model.heard("Recorded: 1 item.")


@pytest.mark.parametrize("client", ["claude-code", "gemini"])
def test_scenario_17_a_resumed_session_has_the_brief_and_its_first_prompt(desk, client):
    desk.ask(client, "Look at the basket.")
    (item,) = mneia(desk, "add", RULE, "--kind", "constraint")["items"]
    desk.model.requests.clear()
    desk.ask(client, "Go on.", *{"claude-code": ["-c"], "gemini": ["--resume", "latest"]}[client])
    assert desk.model.heard(f"[{item['id'][:8]}] (confirmed by a script) {RULE}")
    assert desk.model.heard("Look at the basket.")


@pytest.mark.parametrize("client", ["claude-code", "codex"])
def test_a_scripts_prompt_is_not_the_persons(desk, client):
    desk.run("mneia", "config", "--unset", "capture.scripted")
    desk.ask(client, f"Write a commit message. {RULE}")
    mneia(desk, "catch-up")
    assert mneia(desk, "list")["items"] == []
