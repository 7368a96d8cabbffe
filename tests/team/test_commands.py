"""The commands, as processes."""

import subprocess
import sys

import pytest

from tests.commands import run, run_json
from tests.terminal import ENTER, Terminal
from tests.waiting import eventually

WITHOUT_EXTRA = """
import sys
sys.modules.update(dict.fromkeys(["fastapi", "psycopg", "sqlalchemy", "uvicorn"]))
from mneia_cli.__main__ import main
main()
"""


def without_extra(*arguments, **options):
    command = [sys.executable, "-c", WITHOUT_EXTRA, *arguments]
    return subprocess.run(command, capture_output=True, text=True, **options)


def test_working_alone_needs_no_server(store):
    assert run_json("status")["team"] is None
    assert "init --endpoint" in run_json("sync", code=3)["fix"]
    assert run_json("logout") == {"logged_out": []}


def test_without_the_extra_the_server_says_how_to_get_it_and_sync_works(dev):
    refused = without_extra("server", "run", "--port", "0")
    assert refused.returncode == 3
    assert "'.[server]'" in refused.stderr
    assert "pip install mneia" not in refused.stderr
    assert without_extra("sync", **dev.shell).stdout == "Up to date.\n"


def test_a_token_from_issue_to_revocation(team, repo):
    server = team.server
    issue = ("server", "token", "--workspace", team.workspace, "--user", "lead", "--role", "admin")
    token = run(*issue, env=server.env).stdout.strip()
    run("init", "--workspace", team.workspace, "--endpoint", server.endpoint)
    with Terminal("login") as terminal:
        terminal.wait_for(f"Token for {server.endpoint}")
        terminal.send(token + ENTER)
        assert terminal.finish() == 0
        assert token.encode() not in terminal.raw
    assert run_json("whoami")["role"] == "admin"

    (listed,) = run_json("server", "tokens", "--workspace", team.workspace, env=server.env)[
        "tokens"
    ]
    run("server", "revoke", listed["id"][:8], env=server.env)
    assert run_json("sync", code=4)["kind"] == "auth"
    assert "Sync failed: The server does not know this token" in run("status").stdout


@pytest.mark.parametrize(
    ("options", "code", "said"),
    [
        (["--database", "mysql://dev:hunter2@/mneia"], 2, "not the address of a PostgreSQL"),
        (["--database", "sqlite:///missing/server.db"], 1, "Cannot use the database"),
        (["--tls-cert", "missing.pem"], 1, "Cannot serve with the certificate"),
    ],
)
def test_a_server_that_cannot_start_says_why(options, code, said):
    refused = run("server", "run", "--port", 0, *options, code=code).stderr
    assert said in refused
    assert "hunter2" not in refused


def test_a_verdict_and_catching_up_sync_without_being_asked(dev, teammate):
    run("add", "Keep cents", "--kind", "constraint", **dev.shell)
    eventually(lambda: dev.store.local("team")["synced_at"])
    run("catch-up", **teammate.shell)
    assert teammate.titles() == ["Keep cents"]
