"""A session is read with the provider and login that it ran with, or it stays unread."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

from mneia_tui.capture import backfill
from mneia_tui.capture.backfill import all_sessions
from tests.capture.extractors.model.server import RULE, configure, found, item
from tests.capture.extractors.model.stand_in import StandIn, claude_prints, codex_prints
from tests.capture.sessions import session_path, to_lines, write_session
from tests.cli.hooks.agent import Agent
from tests.cli.installer.desk import write
from tests.commands import git, run, run_json

KEY = "sk-made-up-0123456789-abcdefghij"
WORK = "https://gateway.work.example/v1"


@pytest.fixture
def program(tmp_path, monkeypatch):
    made = StandIn(tmp_path / "bin")
    made.install("claude", claude_prints(found(item())))
    monkeypatch.setenv("PATH", f"{made.folder}:/usr/bin:/bin")
    configure(name="own")
    return made


@pytest.fixture
def worked(store, monkeypatch):
    """A session that a hook saw start with these variables, which are then gone."""

    def worked(client="claude-code", session="s1", *, seen=True, **variables):
        agent = Agent(store, client, session)
        with monkeypatch.context() as patch:
            for name, value in variables.items():
                patch.setenv(name, str(value))
            if seen:
                agent.started()
        agent.says(RULE)
        return agent

    return worked


def ran_with(agent, record):
    with agent.transcript.open("ab") as file:
        file.write(to_lines([record]))


def route(agent, provider, credential):
    fields = {"provider": provider, "credential": credential, "sessionId": agent.session}
    ran_with(agent, {"type": "api-request-route", **fields})


def refusal(program):
    error = run_json("checkpoint", code=1)
    assert error["kind"] == "account"
    assert not (program.folder / "run.json").exists()
    return f"{error['message']} {error['fix']}"


def test_a_declined_key_is_not_billed_and_an_only_key_is_kept(program, worked, home, monkeypatch):
    monkeypatch.setenv("ANTHROPIC_API_KEY", KEY)
    agent = worked()
    run("catch-up")
    assert program.run["env"]["ANTHROPIC_API_KEY"] == KEY

    write(home / ".claude.json", {"customApiKeyResponses": {"rejected": [KEY[-20:]]}})
    agent.says("Never round twice.")
    run("catch-up")
    assert "twice" in program.run["stdin"]
    assert "ANTHROPIC_API_KEY" not in program.run["env"]


def test_the_sessions_address_and_folder_replace_the_terminals(program, worked, home, monkeypatch):
    worked(ANTHROPIC_BASE_URL=WORK, CLAUDE_CONFIG_DIR=home / "work")
    monkeypatch.setenv("ANTHROPIC_API_KEY", KEY)
    run("catch-up")
    variables = program.run["env"]
    assert (variables["ANTHROPIC_BASE_URL"], variables["CLAUDE_CONFIG_DIR"]) == (
        WORK,
        str(home / "work"),
    )
    assert "ANTHROPIC_API_KEY" not in variables


@pytest.mark.parametrize(
    ("name", "value"),
    [("ANTHROPIC_AUTH_TOKEN", KEY), ("ANTHROPIC_BASE_URL", f"https://gateway.example/{KEY}/v1")],
)
def test_a_secret_is_never_stored_and_the_turns_wait_for_it(
    program, worked, home, monkeypatch, name, value
):
    worked(**{name: value})
    monkeypatch.setenv(name, "another")
    assert name in refusal(program)

    monkeypatch.setenv(name, value)
    assert run_json("checkpoint")["turns"] == 2
    assert not any(KEY.encode() in p.read_bytes() for p in home.rglob("*") if p.is_file())


def test_why_a_session_stays_unread_is_said_once(program, worked, store):
    worked(ANTHROPIC_AUTH_TOKEN=KEY)
    said = []
    for session in ("s2", "s3"):
        run("catch-up", code=1)
        said.append(
            worked(session=session, seen=False).fire("session-start").get("systemMessage", "")
        )
    assert ["ANTHROPIC_AUTH_TOKEN" in line for line in said] == [True, False]
    assert "ANTHROPIC_AUTH_TOKEN" in run("status").stdout


def test_a_token_that_hooks_do_not_get_is_waited_for(program, worked, monkeypatch):
    token = {"CLAUDE_CODE_OAUTH_TOKEN": KEY}
    waiting = [sys.executable, "-c", "input()"]
    with subprocess.Popen(waiting, env=os.environ | token, stdin=subprocess.PIPE) as client:
        worked(CLAUDE_PID=client.pid)
        client.kill()
    assert "keeps from its hooks. Run `mneia` in a terminal" in refusal(program)
    run("checkpoint", env=os.environ | token)
    assert program.run["env"]["CLAUDE_CODE_OAUTH_TOKEN"] == KEY


def test_a_projects_provider_is_used_until_its_settings_change(program, worked, repo):
    local = write(repo / ".claude/settings.local.json", {"apiKeyHelper": "./key.sh"})
    agent = worked()
    write(local, {"apiKeyHelper": "./key.sh", "permissions": {"allow": ["Bash"]}})
    run("catch-up")
    assert Path(program.run["cwd"]) == repo

    (program.folder / "run.json").unlink()
    agent.says("Never round twice.")
    write(local, {"env": {"ANTHROPIC_BASE_URL": WORK}})
    assert "settings have changed" in refusal(program)


def test_a_committed_provider_counts_only_once_a_session_has_run_with_it(program, worked, repo):
    write(repo / ".claude/settings.json", {"env": {"ANTHROPIC_BASE_URL": WORK}})
    git("add", ".claude")
    past = worked(seen=False)
    assert "is the repository's" in refusal(program)
    worked(session="s2")
    assert run_json("checkpoint", "--transcript", past.transcript)["turns"] == 2


def test_another_login_does_not_get_the_session(program, worked, home):
    write(home / ".claude.json", {"oauthAccount": {"accountUuid": "work"}, "numStartups": 1})
    worked()
    write(home / ".claude.json", {"oauthAccount": {"accountUuid": "personal"}, "numStartups": 2})
    assert "another account" in refusal(program)


@pytest.mark.parametrize(("provider", "credential"), [("bedrock", "cloud"), ("anthropic", "key")])
def test_a_past_session_of_another_provider_is_passed_over(
    program, worked, store, provider, credential
):
    route(worked(seen=False), "anthropic", "login")
    route(worked(session="s2", seen=False), provider, credential)
    backfill.plan(store, all_sessions(store))
    assert backfill.resume(store).turns == 2
    assert [Path(path).stem for path in store.local("backfill")["left"]] == ["s2"]


def test_a_backfill_keeps_the_account_that_was_agreed_to(program, worked, store, monkeypatch):
    worked(seen=False)
    backfill.plan(store, all_sessions(store))
    monkeypatch.setenv("ANTHROPIC_BASE_URL", WORK)
    backfill.resume(store)
    assert "ANTHROPIC_BASE_URL" not in program.run["env"]


def test_codex_gets_its_own_session_with_its_profile(program, worked, home):
    program.install("codex", codex_prints(found(item())))
    agent = worked("codex")
    applied = {"type": "thread_settings_applied", "thread_settings": {"model_provider_id": "mine"}}
    ran_with(agent, {"type": "event_msg", "payload": applied})
    assert "provider mine is in none of its settings" in refusal(program)

    profile = f'model_provider = "mine"\n[model_providers.mine]\nbase_url = "{WORK}"\n'
    write(home / ".codex/local.config.toml", profile)
    agent.fire("session-start", source="resume")
    run("checkpoint")
    flags = program.run["flags"]
    assert flags[flags.index("--profile") + 1] == "local"
    assert {'service_tier="default"', 'model_reasoning_effort="low"'} <= set(flags)


def test_only_a_reader_chosen_by_name_gets_another_clients_session(program, worked):
    worked("cursor")
    assert run_json("checkpoint")["items"][0]["provenance"]["extractor"] == "offline"
    configure(name="claude-code")
    run("checkpoint", "--again")
    assert "floats" in program.run["stdin"]


def test_a_past_session_is_read_with_its_own_folders_settings(program, store, repo, home):
    write(repo / "api/.claude/settings.local.json", {"env": {"ANTHROPIC_API_KEY": KEY}})
    path = session_path(home, "claude-code", repo / "api", "s1")
    write_session(path, [("user", RULE)], cwd=repo / "api")
    run("checkpoint", "--all-sessions")
    assert Path(program.run["cwd"]) == repo / "api"


def test_a_change_of_codexs_address_is_noticed(program, worked, home):
    config = write(home / ".codex/config.toml", f'openai_base_url = "{WORK}"\n')
    worked("codex")
    write(config, "")
    assert "settings have changed" in refusal(program)
