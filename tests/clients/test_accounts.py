"""Real clients, each with a work provider and a personal one: where does the reading arrive?"""

import json
import time

import pytest

from tests.capture.extractors.model.server import RULE, found, item
from tests.cli.installer.desk import write
from tests.clients.rig.steps import say, structured
from tests.waiting import eventually

pytestmark = pytest.mark.clients
READING = '"from": "person"'


@pytest.fixture
def shop(sandbox):
    sandbox.run("mneia", "init")
    sandbox.run("mneia", "config", "capture.scripted", "true")
    sandbox.model.on(READING, structured(found(item())))
    sandbox.model.on(RULE, say("Understood."))
    return sandbox


def readings(sandbox):
    pairs = zip(sandbox.model.requests, sandbox.model.logins, strict=False)
    return [(body, login) for body, login in pairs if json.dumps(READING)[1:-1] in json.dumps(body)]


def read(sandbox, client, where, *flags, variables=None, env=None):
    """Run a session, and return the request that reads it and where that arrived."""
    sandbox.run("mneia", "install", "--client", client)
    sandbox.run("mneia", "config", "extractor.name", "own")
    if where == "terminal":
        sandbox.run("mneia", "config", "extractor.daily_tokens", "0")
    sandbox.ask(client, RULE, *flags, env=variables)
    if where == "terminal":
        eventually(lambda: "mneia_tui.hooks" not in sandbox.run("ps", "-Awwf").stdout)
        sandbox.run("mneia", "config", "--unset", "extractor.daily_tokens")
        sandbox.run("mneia", "catch-up", env=env)
    return eventually(lambda: readings(sandbox))[0]


def log_in(folder, token):
    login = {"accessToken": token, "expiresAt": time.time() * 2000, "scopes": ["user:inference"]}
    write(folder / ".credentials.json", {"claudeAiOauth": login})


@pytest.fixture
def claude(shop):
    shop.set_up("claude-code")
    del shop.env["ANTHROPIC_API_KEY"]
    shop.env["ANTHROPIC_BASE_URL"] += "/personal"
    log_in(shop.home / ".claude", "personal-login")
    return shop


@pytest.mark.parametrize("where", ["hook", "terminal"])
def test_claude_code_reads_at_the_projects_gateway_without_its_extras(claude, where):
    write(claude.repo / "key.sh", "echo work-key")
    write(claude.repo / "secret-plans.txt", "")
    settings = {
        "apiKeyHelper": "sh ./key.sh",
        "env": {"ANTHROPIC_BASE_URL": f"{claude.model.url}/work"},
    }
    settings |= {"effortLevel": "xhigh", "fastMode": True, "verbose": True, "model": "opus"}
    write(claude.repo / ".claude/settings.local.json", settings)
    write(claude.repo / "CLAUDE.md", "Mind the secret-plans.")

    body, login = read(claude, "claude-code", where)

    assert login == ("work", "work-key")
    assert (body["output_config"]["effort"], body.get("speed")) == ("medium", None)
    assert "secret-plans" not in json.dumps(body)
    assert "Start the shop" not in json.dumps(body)
    eventually(lambda: "claude-code" in claude.run("mneia", "list", "--json").stdout)


@pytest.mark.parametrize("where", ["hook", "terminal"])
def test_claude_code_reads_with_the_folder_and_address_of_the_sessions_shell(claude, where):
    log_in(claude.home / "work", "work-login")
    work = {
        "CLAUDE_CONFIG_DIR": str(claude.home / "work"),
        "ANTHROPIC_BASE_URL": f"{claude.model.url}/work",
    }
    claude.run("mneia", "install", "--client", "claude-code", env=work)
    _, login = read(claude, "claude-code", where, variables=work, env={"ANTHROPIC_API_KEY": "mine"})
    assert login == ("work", "Bearer work-login")


def test_claude_code_does_not_bill_a_declined_key(claude):
    key = "declined-key-0123456789abcdef"
    state = json.loads((claude.home / ".claude.json").read_text())
    state["customApiKeyResponses"]["rejected"] = [key[-20:]]
    write(claude.home / ".claude.json", state)
    claude.env["ANTHROPIC_API_KEY"] = key
    claude.run("mneia", "install", "--client", "claude-code")
    claude.run("mneia", "config", "extractor.name", "own")
    claude.run("mneia", "config", "capture.idle_seconds", "1")
    with claude.session("claude-code") as session:
        session.say(RULE, "Understood.")
        eventually(lambda: readings(claude))
    assert set(claude.model.logins) == {("personal", "Bearer personal-login")}


@pytest.mark.parametrize(
    ("client", "name"),
    [("claude-code", "CLAUDE_CODE_OAUTH_TOKEN"), ("copilot", "COPILOT_PROVIDER_API_KEY")],
)
def test_a_key_that_hooks_do_not_get_waits_for_a_terminal(claude, client, name):
    if client == "copilot":
        claude.set_up(client)
    claude.run("mneia", "install", "--client", client)
    claude.run("mneia", "config", "extractor.name", "own")
    claude.ask(client, RULE, env={name: "work-token"})
    eventually(lambda: "keeps from its hooks" in claude.run("mneia", "status").stdout)
    assert readings(claude) == []

    claude.run("mneia", "catch-up", env={name: "work-token"})
    assert "work-token" in readings(claude)[0][1][1]


@pytest.mark.parametrize("where", ["hook", "terminal"])
def test_codex_reads_with_the_sessions_profile_without_its_extras(shop, where):
    shop.set_up("codex")
    shop.env["WORK_KEY"] = "work-key"
    profile = f"""\
model = "gpt-6-sol"
model_provider = "work"
model_reasoning_effort = "xhigh"
service_tier = "fast"
[model_providers.work]
name = "work"
base_url = "{shop.model.url}/work/v1"
env_key = "WORK_KEY"
"""
    write(shop.home / ".codex/work.config.toml", profile)

    body, login = read(shop, "codex", where, "--profile", "work")

    assert login == ("work", "Bearer work-key")
    assert shop.model.requests[0].get("service_tier") == "priority"
    assert (body["model"], body["reasoning"]["effort"], body.get("service_tier")) == (
        "gpt-6-sol",
        "low",
        None,
    )


@pytest.mark.parametrize("where", ["hook", "terminal"])
def test_opencode_reads_with_a_provider_that_only_the_repository_has(shop, where):
    shop.set_up("opencode")
    options = {"baseURL": f"{shop.model.url}/work/v1", "apiKey": "work-key"}
    provider = {"npm": "@ai-sdk/anthropic", "options": options, "models": {"big": {}}}
    write(shop.repo / "opencode.json", {"provider": {"work": provider}, "model": "work/big"})
    assert read(shop, "opencode", where)[1] == ("work", "work-key")


@pytest.mark.parametrize("client", ["claude-code", "codex"])
@pytest.mark.parametrize("scopes", [["user"], ["user", "project"]])
def test_a_new_worktree_is_briefed_once(sandbox, client, scopes):
    sandbox.set_up(client)
    sandbox.run("mneia", "init")
    for scope in scopes:
        sandbox.run("mneia", "install", "--client", client, "--scope", scope)
    if scopes == ["user"]:
        assert (
            sandbox.run("git", "status", "--porcelain", "-uall").stdout == "?? .mneia/config.json\n"
        )
    sandbox.run("mneia", "add", "Keep totals in cents", "--kind", "constraint")
    sandbox.run("sh", "-c", "git add -A && git commit -qm Bind && git worktree add ../other")

    sandbox.ask(client, "Hello.", cwd=sandbox.home / "other")

    assert json.dumps(sandbox.model.requests[0]).count("Keep totals in cents") == 1
