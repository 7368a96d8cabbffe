"""Each real client as the extraction model, set up with hooks and an MCP server of its user's."""

import json
import sys

import pytest

from mneia_tui.capture.extractors import prompts
from tests.capture.extractors.model.server import RULE, found, item
from tests.clients.rig import CLIENTS, fail, shell, structured

pytestmark = [pytest.mark.clients, pytest.mark.parametrize("client", CLIENTS)]

EXTRACT = """
import json, sys
from mneia_tui.capture.extractors.interface import Passage
from mneia_tui.capture.extractors.routes import choose_extractor
from mneia_tui.transcripts.turn import Turn
from mneia_tui.errors import ExtractorError

result = {"covered": 0, "titles": [], "tokens": 0, "error": None}
passage = Passage([Turn("a", "user", "message", sys.stdin.read())])
try:
    for part in choose_extractor(sys.argv[1]).extract(passage):
        result["covered"] += part.covered
        result["titles"] += [candidate.title for candidate in part.candidates]
        result["tokens"] += part.usage.tokens_in + (part.usage.tokens_out or 0)
except ExtractorError as error:
    result["error"] = str(error)
print(json.dumps(result))
"""
LOG_IN = {
    "claude-code": "/login",
    "codex": "codex login",
    "gemini": "Run `gemini`",
    "copilot": "copilot login",
    "opencode": "auth login",
}


def extract(sandbox, client, said=RULE):
    return json.loads(sandbox.run(sys.executable, "-c", EXTRACT, client, stdin=said).stdout)


def merge(path, **keys):
    path.write_text(json.dumps({**(json.loads(path.read_text()) if path.exists() else {}), **keys}))


def add_hooks_and_a_server(sandbox, client):
    """Each leaves a file in the folder returned, if it ever runs."""
    home, ran = sandbox.home, sandbox.home / "ran"
    ran.mkdir()
    hooks = {"SessionStart": [{"hooks": [{"type": "command", "command": f"touch {ran}/hook"}]}]}
    servers = {"mine": {"command": "touch", "args": [f"{ran}/server"]}}
    if client == "claude-code":
        merge(home / ".claude/settings.json", hooks=hooks)
        merge(home / ".claude.json", mcpServers=servers)
    elif client == "gemini":
        merge(home / ".gemini/settings.json", hooks=hooks, mcpServers=servers)
    elif client == "copilot":
        merge(home / ".copilot/settings.json", hooks=hooks)
        merge(home / ".copilot/mcp-config.json", mcpServers=servers)
    elif client == "opencode":
        server = {"type": "local", "command": ["touch", f"{ran}/server"]}
        merge(home / ".config/opencode/opencode.json", mcp={"mine": server})
        (home / ".config/opencode/plugins").mkdir()
        plugin = f"export const Mine = async ({{ $ }}) => (await $`touch {ran}/hook`, {{}})"
        (home / ".config/opencode/plugins/mine.js").write_text(plugin)
    else:
        merge(home / ".codex/hooks.json", hooks=hooks)
        with open(home / ".codex/config.toml", "a") as config:
            config.write(f'[mcp_servers.mine]\ncommand = "touch"\nargs = ["{ran}/server"]\n')
    return ran


def files_holding(sandbox, text):
    everything = (path for path in sandbox.home.parent.rglob("*") if path.is_file())
    return [path for path in everything if text.encode() in path.read_bytes()]


def test_an_extraction_runs_nothing_and_leaves_no_session(sandbox, client):
    sandbox.set_up(client)
    ran = add_hooks_and_a_server(sandbox, client)
    sandbox.model.on(RULE, structured(found(item())))

    result = extract(sandbox, client)

    title = "Never store money as floats"
    assert result == {"covered": 1, "titles": [title], "tokens": 110, "error": None}
    assert len(sandbox.model.requests) == 1
    assert sandbox.model.heard(prompts.EXTRACT[:40])
    assert list(ran.iterdir()) == []
    assert sandbox.transcripts(client) == files_holding(sandbox, RULE) == []
    assert list(sandbox.home.rglob("*mneia-extract-*")) == []

    # An ordinary session does run both, so their silence above means something.
    sandbox.ask(client, "Hello.")
    assert sorted(path.name for path in ran.iterdir()) == ["hook", "server"]


def test_a_file_that_the_session_mentions_is_not_attached(sandbox, client):
    sandbox.set_up(client)
    (sandbox.home / "notes.txt").write_text("PRIVATE NOTES")
    sandbox.model.on("Look at", structured(found()))

    result = extract(sandbox, client, f"Look at @{sandbox.home}/notes.txt and @policy.toml first.")

    assert result["covered"] == 1
    assert not sandbox.model.heard("PRIVATE NOTES")
    assert not sandbox.model.heard("toolName")


def test_a_model_that_asks_for_a_shell_gets_none(sandbox, client):
    sandbox.set_up(client)
    sandbox.model.on(RULE, shell("echo sum=$((20 + 22))"), structured(found(item())))

    extract(sandbox, client)

    assert sandbox.model.heard(RULE)
    assert not sandbox.model.heard("sum=42")


def test_a_rejected_login_is_reported_with_its_fix(sandbox, client):
    sandbox.set_up(client)
    sandbox.model.on(RULE, fail(401, "Invalid credentials"))

    result = extract(sandbox, client)

    assert result["covered"] == 0
    assert LOG_IN[client] in result["error"]
    assert files_holding(sandbox, RULE) == []


def test_a_client_that_was_never_logged_in_says_so(sandbox, client):
    sandbox.set_up(client)
    copilots = [name for name in sandbox.env if name.startswith("COPILOT_")]
    for variable in ("ANTHROPIC_API_KEY", "SCRIPTED_KEY", "GEMINI_API_KEY", *copilots):
        sandbox.env.pop(variable, None)

    result = extract(sandbox, client)

    assert result["covered"] == 0
    assert LOG_IN[client] in result["error"]


def test_a_rate_limit_is_left_to_a_later_checkpoint(sandbox, client):
    sandbox.set_up(client)
    sandbox.model.on(RULE, fail(429, "Too many requests", retry_after=1))

    result = extract(sandbox, client)

    assert result["covered"] == 0
    assert "failed" in result["error"]
    assert "tries again" in result["error"]
