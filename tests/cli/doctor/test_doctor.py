import json
import os
import shlex
import subprocess
from pathlib import Path

import pytest

from mneia_tui.base import settings
from tests.cli.hooks.agent import Agent
from tests.cli.installer.desk import read, write
from tests.commands import MNEIA, run, run_json


@pytest.fixture(autouse=True)
def _only_mneia_on_the_path(monkeypatch, tmp_path):
    (folder := tmp_path / "bin").mkdir()
    (folder / "mneia").symlink_to(MNEIA)
    monkeypatch.setenv("PATH", f"{folder}:/usr/bin:/bin")


def report(code=0):
    found = json.loads(run("doctor", "--json", code=code).stdout)
    assert found["ok"] == (code == 0)
    assert all(check["fix"] for check in found["checks"] if check["status"] != "ok")
    return {check["name"]: f"{check['status']}: {check['message']}" for check in found["checks"]}


def test_an_unbound_folder_exits_3(repo):
    assert "mneia init" in run("doctor", code=3).stdout
    assert run_json("doctor", code=3)["kind"] == "not_set_up"


def test_a_working_set_up_is_tried_and_left_untouched(store):
    run("install", "--client", "claude-code", "--client", "cursor", "--client", "codex")
    Agent(store).started()
    before = run_json("log")
    checks = report()
    assert checks["claude-code"] == "ok: Hooks and MCP server answer."
    assert "has not run a hook here yet" in checks["cursor"]
    assert "has not run a hook here yet" in checks["codex"]
    assert run_json("log") == before


@pytest.mark.parametrize(
    ("script", "expected"),
    [("echo 'No module named mneia_cli' >&2; exit 1", "No module named"), ("", "ends without")],
)
def test_a_command_that_exists_but_does_not_answer_fails(store, tmp_path, script, expected):
    run("install", "--client", "claude-code", "--scope", "project")
    (program := tmp_path / "bin/mneia").unlink()
    program.write_text(f"#!/bin/sh\n{script}\n")
    program.chmod(0o755)
    text = run("doctor", code=1).stdout
    assert "The session-start hook" in text
    assert expected in text.partition("The MCP server")[2]


def test_a_command_that_someone_committed_is_not_run(store, repo):
    run("install", "--client", "claude-code", "--scope", "project")
    file = repo / ".claude/settings.json"
    file.write_text(file.read_text().replace("{ mneia hook stop", "{ touch ran; mneia hook stop"))
    assert "were not run" in report()["claude-code"]
    assert not (repo / "ran").exists()


def test_json_pasted_into_codex_s_toml_is_named(store, home):
    (home / ".codex").mkdir()
    (home / ".codex/config.toml").write_text('{"mcpServers": {"mneia": {"command": "mneia"}}}\n')
    assert "not valid TOML" in report(1)["codex"]


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ("[brief\n", "line 1"),
        ("[brief]\nbudget = -1\n", "brief.budget"),
        ("extractor = 3\n", "must be a table"),
        ('[extractor]\nname = "oracle"\n', "extractor"),
    ],
)
def test_faulty_settings_are_named(store, content, expected):
    Path(settings.path()).write_text(content)
    assert expected in report(1)["settings"]


@pytest.mark.parametrize(
    ("spoil", "expected"),
    [("mount -o remount,ro disk", "Read-only"), ("cat /dev/zero > disk/filler", "is full")],
)
def test_a_read_only_or_full_disk_is_named(store, tmp_path, spoil, expected):
    """On a small disk of the test's own, since permissions do not stop root."""
    (tmp_path / "disk").mkdir()
    private = ["unshare", "--map-root-user", "--mount", "sh", "-c"]
    mount = "mount -t tmpfs -o size=1m none disk"
    if subprocess.run(f"{shlex.join(private)} '{mount}'", shell=True, cwd=tmp_path).returncode:
        pytest.skip("a disk cannot be mounted here")
    inside = f"cd {shlex.quote(store.binding.root)} && mneia"
    done = subprocess.run(
        [*private, f"{mount} && {{ ({inside} status); {spoil}; {inside} doctor; }}"],
        cwd=tmp_path,
        env=os.environ | {"MNEIA_HOME": str(tmp_path / "disk/home")},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 1, done.stderr
    assert expected in done.stdout
    assert "damaged" not in done.stdout
    assert "Traceback" not in done.stderr


@pytest.mark.parametrize("scope", ["user", "project"])
def test_codex_s_switch_for_all_hooks_is_named(store, home, scope):
    write(home / ".codex/config.toml", "[features]\nhooks = false\n")
    run("install", "--client", "codex", "--scope", scope)
    assert "config.toml turns all hooks off" in report(1)["codex"]


def test_gemini_s_scripted_runs_are_explained_until_the_server_is_trusted(store, home):
    run("install", "--client", "gemini")
    assert '"trust": true' in report()["gemini"]
    file = home / ".gemini/settings.json"
    (trusting := read(file))["mcpServers"]["mneia"]["trust"] = True
    write(file, trusting)
    assert "gemini -p" not in report()["gemini"]


@pytest.mark.parametrize("lost", ["file", "hook"])
def test_an_installation_without_the_review_command_is_named(store, repo, lost):
    run("install", "--client", "claude-code", "--scope", "project")
    if lost == "file":
        (repo / ".claude/commands/mneia.md").unlink()
    else:
        del (older := read(repo / ".claude/settings.json"))["hooks"]["UserPromptExpansion"]
        write(repo / ".claude/settings.json", older)
    assert report()["claude-code"] == "warn: `/mneia` is missing from this installation."
    run("install", "--client", "claude-code", "--scope", "project")
    assert "missing" not in report()["claude-code"]


def test_opencode_without_its_command_file_is_named_too(store, home):
    run("install", "--client", "opencode")
    (home / ".config/opencode/commands/mneia.md").unlink()
    assert report()["opencode"] == "warn: `/mneia` is missing from this installation."


@pytest.mark.parametrize("scope", ["project", "user"])
@pytest.mark.parametrize("name", ["mneia.js", "hooks/hooks.json"])
def test_a_changed_mod_is_named_and_replaced(store, home, repo, scope, name):
    run("install", "--client", "claude-code", "--scope", scope)
    path = (home if scope == "user" else repo) / ".claude/skills/mneia-review" / name
    path.write_text(f"{path.read_text()}// More.")
    assert report()["claude-code"].startswith("warn: The mod that opens the app is missing")
    run("install", "--client", "claude-code", "--scope", scope)
    assert "The mod" not in report()["claude-code"]


def test_a_plugin_is_connected_unless_the_repository_turns_it_off(store, home, repo):
    (home / ".claude/plugins/cache/mneia/mneia").mkdir(parents=True)
    write(home / ".claude/settings.json", {"enabledPlugins": {"mneia@mneia": True}})
    Agent(store).started()
    assert report()["claude-code"] == "ok: The plugin is on. Hooks and MCP server answer."
    write(repo / ".claude/settings.local.json", {"enabledPlugins": {"mneia@mneia": False}})
    assert "not connected" in report()["claude-code"]
