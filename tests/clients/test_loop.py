"""The whole loop, with the real clients and nobody remembering to run anything."""

import json
import time

import pytest

from mneia_tui.hooks.prompt import ASK_NOW
from tests.clients.rig import CLIENTS, mcp, say, shell
from tests.terminal import Terminal
from tests.waiting import PATIENCE

pytestmark = pytest.mark.clients

RULE = "Never store money as floats in this repo; always use integer cents."
RESUME = {
    "claude-code": ["-c"],
    "gemini": ["--resume", "latest"],
    "copilot": ["--continue"],
    "opencode": ["--continue"],
}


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
def test_a_rule_stated_in_one_client_reaches_the_others(desk, first):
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
        line = f"[{item['id'][:8]}]"
        assert max(json.dumps(request).count(line) for request in desk.model.requests) == 1, other

    checks = {check["name"]: check["status"] for check in mneia(desk, "doctor")["checks"]}
    assert [checks[client] for client in CLIENTS] == ["ok"] * len(CLIENTS)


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
    assert item["provenance"]["session"].encode() in desk.transcripts(client)[0].read_bytes()
    assert item["evidence"][0]["speaker"] == "user"
    assert desk.model.heard(f"[{item['id'][:8]}] (unreviewed) fact: Exports read from the replica")
    assert desk.model.heard("Recorded: 1 item.")


@pytest.mark.parametrize("client", RESUME)
def test_a_resumed_session_has_the_brief_and_its_first_prompt(desk, client):
    desk.ask(client, "Look at the basket.")
    (item,) = mneia(desk, "add", RULE, "--kind", "constraint")["items"]
    desk.model.requests.clear()
    desk.ask(client, "Go on.", *RESUME[client])
    assert desk.model.heard(f"[{item['id'][:8]}] (confirmed by a script) {RULE}")
    assert desk.model.heard("Look at the basket.")


@pytest.mark.parametrize("client", ["claude-code", "codex", "copilot", "opencode"])
def test_a_scripts_prompt_is_not_the_persons(desk, client):
    desk.run("mneia", "config", "--unset", "capture.scripted")
    desk.ask(client, f"Write a commit message. {RULE}")
    mneia(desk, "catch-up")
    assert mneia(desk, "list")["items"] == []


@pytest.mark.parametrize("client", CLIENTS)
def test_a_session_from_before_the_install_is_read_without_its_private_words(sandbox, client):
    sandbox.set_up(client)
    sandbox.ask(client, f"{RULE} <private>Never mention the Heron merger.</private>")
    sandbox.run("mneia", "init")
    sandbox.run("mneia", "config", "capture.scripted", "true")
    mneia(sandbox, "checkpoint", "--all-sessions")

    assert {item["provenance"]["client"] for item in mneia(sandbox, "list")["items"]} == {client}
    kept = (path for path in (sandbox.home / ".mneia").rglob("*") if path.is_file())
    assert not [path for path in kept if b"Heron" in path.read_bytes()]


def test_an_export_from_opencode_is_the_same_session(desk):
    desk.ask("opencode", RULE)
    session = captured(desk)["provenance"]["session"]
    desk.run("sh", "-c", f"opencode export {session} > ../export.json 2>&1")
    before = mneia(desk, "list")["items"]
    mneia(desk, "checkpoint", "--transcript", "../export.json")
    assert mneia(desk, "list")["items"] == before


def test_the_text_of_an_opencode_command_is_not_the_persons(desk):
    (desk.home / ".config/opencode/commands/tidy.md").write_text("Never use tabs.\n\n$ARGUMENTS")
    desk.ask("opencode", RULE, "--command", "tidy")
    captured(desk)
    assert desk.model.heard("Never use tabs.")
    assert [item["evidence"][0]["quote"] for item in mneia(desk, "list")["items"]] == [RULE]


@pytest.mark.parametrize("installed", [["claude-code"], ["claude-code", "copilot"]], ids="+".join)
def test_copilot_runs_the_committed_claude_hooks_and_nothing_happens_twice(sandbox, installed):
    sandbox.set_up("copilot")
    sandbox.run("mneia", "init")
    sandbox.run(
        "mneia", "install", "--scope=project", *(f"--client={client}" for client in installed)
    )
    sandbox.run("mneia", "config", "capture.scripted", "true")
    (known,) = mneia(sandbox, "add", "Releases are signed", "--kind", "constraint")["items"]
    sandbox.ask("copilot", RULE)

    item = captured(sandbox)
    assert (item["provenance"]["client"], len(item["evidence"])) == ("copilot", 1)
    (request,) = map(json.dumps, sandbox.model.requests)
    assert request.count(known["id"][:8]) == request.count(json.dumps(ASK_NOW)[1:-1]) == 1
    assert mneia(sandbox, "show", known["id"])["uses"]["told"] == 1
