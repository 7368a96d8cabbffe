"""The committed plugins, and their commands in real shells."""

import json
import os
import shutil
import subprocess

import pytest

from tests.cli.installer.desk import read, stand_in
from tests.plugins.generate import HOW_TO_GET, ROOT, files

SHELLS = [path for name in ("sh", "pwsh") if (path := shutil.which(name))]


def run(*argv, path=os.defpath, stdin="{}\n"):
    environment = {"PATH": path, "HOME": os.environ["HOME"]}
    done = subprocess.run(argv, input=stdin, env=environment, capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")
    return done.stdout


def test_the_committed_files_are_up_to_date():
    paths = [
        *ROOT.glob("plugins/**/*"),
        *ROOT.glob(".claude-plugin/*"),
        *ROOT.glob(".agents/plugins/*"),
    ]
    found = {
        each.relative_to(ROOT).as_posix(): each.read_bytes() for each in paths if each.is_file()
    }
    assert found == files(), "Run `make plugins`."


@pytest.mark.parametrize("shell", SHELLS)
@pytest.mark.parametrize("client", ["claude-code", "codex", "gemini"])
def test_without_mneia_a_start_says_once_how_to_get_it(tmp_path, client, shell):
    hooks = read(ROOT / f"plugins/{client}/hooks/hooks.json")["hooks"]
    start, *others = (groups[0]["hooks"][0].get("command") for groups in hooks.values())
    program = stand_in(tmp_path / "bin", tmp_path / "calls")
    assert run(shell, "-c", start, path=f"{program.parent}:{os.defpath}") == "{}\n"

    assert json.loads(run(shell, "-c", start)) == {"systemMessage": HOW_TO_GET}
    assert run(shell, "-c", "; ".join(filter(None, [start, *others]))) == ""


def test_without_mneia_the_server_answers_and_has_no_tools():
    server = read(ROOT / "plugins/codex/.mcp.json")["mcpServers"]["mneia"]
    sent = [
        {"id": 0, "method": "server/discover"},
        {"id": 1, "method": "initialize"},
        {"method": "notifications/initialized"},
        {"method": "tools/list", "id": "a"},
    ]
    lines = "".join(f"{json.dumps(each)}\n" for each in sent)
    unknown, greeting, tools = map(
        json.loads, run("git", *server["args"], stdin=lines).splitlines()
    )
    assert (unknown["id"], unknown["error"]["code"]) == (0, -32601)
    assert (greeting["id"], greeting["result"]["serverInfo"]["name"]) == (1, "mneia")
    assert (tools["id"], tools["result"]["tools"]) == ("a", [])
