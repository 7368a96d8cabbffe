"""The written commands, run the way that the clients run them."""

import os
import shutil
import subprocess
import sys

import pytest

from mneia_cli.installer.shell import in_any_shell
from mneia_tui.errors import RefusedError
from tests.cli.installer.desk import CLIENTS, HOOKED_SET_UPS, read, stand_in, write

SHELLS = [path for name in ("sh", "bash", "zsh") if (path := shutil.which(name))]
AWKWARD = "Zoë d'Arc’s tools & $more (2)"
PAYLOAD = b'{"prompt": "it\'s `late` $HOME"}\n'
SHARED = [client for client, scope in HOOKED_SET_UPS if scope == "project"]
needs_powershell = pytest.mark.skipif(not shutil.which("pwsh"), reason="pwsh is not installed")


def run(desk, *argv, path=os.defpath, stdin=PAYLOAD):
    environment = {"PATH": path, "HOME": str(desk.home), "LC_ALL": "C"}
    return subprocess.run(argv, input=stdin, env=environment, cwd=desk.repo, capture_output=True)


def installed(desk, client, scope):
    desk.install(client, scope=scope)
    (found,) = desk.inspect(client).installations
    return found


def move_mneia(desk):
    program = stand_in(desk.home / AWKWARD, desk.log)
    desk.change(program=(str(program),))
    return program


@pytest.mark.parametrize("shell", SHELLS)
@pytest.mark.parametrize(("client", "scope"), HOOKED_SET_UPS)
def test_every_hook_runs_from_an_awkward_path(desk, client, scope, shell):
    program = move_mneia(desk)
    path = f"{program.parent}:{os.defpath}" if scope == "project" else os.defpath
    found = installed(desk, client, scope)

    for line in found.hooks.values():
        assert run(desk, shell, "-c", line, path=path).stdout == PAYLOAD
    run(desk, *found.mcp_argv, path=path)

    *hooks, server = desk.log.read_text().splitlines()
    flag = " --team" * (scope == "project")
    assert hooks == [f"hook {hook} --client {client}{flag}" for hook in CLIENTS[client].events]
    assert server == (f"mcp --project {desk.repo}" if client == "cursor" else "mcp")


def test_installing_in_an_ascii_locale_writes_the_true_path(desk):
    program = move_mneia(desk)
    script = (
        "import sys; from mneia_cli.installer import *; sys.argv = sys.argv[1:];"
        "assert sys.getfilesystemencoding() == 'ascii';"
        "apply_plan(plan_install(None, ['codex']));"
        "assert not inspect_client('codex', None).problems"
    )
    locale = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    if sys.platform == "darwin":
        pytest.skip("file names are always UTF-8 on macOS")
    subprocess.run([sys.executable, "-c", script, program], env=os.environ | locale, check=True)

    (found,) = desk.inspect("codex").installations
    assert found.mcp_argv == (str(program), "mcp")
    assert run(desk, "sh", "-c", found.hooks["stop"]).stdout == PAYLOAD


def test_a_path_that_is_not_utf_8_is_refused(desk):
    desk.change(program=(os.fsdecode(b"/opt/caf\xe9/mneia"),))
    with pytest.raises(RefusedError, match="not UTF-8"):
        desk.plan("codex")


@pytest.mark.parametrize("scope", ["project", "user"])
@pytest.mark.parametrize("client", ["cursor", "claude-code"])
def test_a_payload_that_cursor_appends_to_the_line_reaches_mneia(desk, client, scope):
    line = f"{installed(desk, client, scope).hooks['stop']} <<'END'\n{PAYLOAD.decode()}END"
    path = f"{desk.program.parent}:{os.defpath}"
    assert run(desk, "sh", "-c", line, path=path, stdin=b"").stdout == PAYLOAD


@pytest.mark.parametrize("shell", SHELLS)
@pytest.mark.parametrize("client", SHARED)
def test_without_mneia_the_committed_hooks_pass_in_silence(desk, client, shell):
    for line in installed(desk, client, "project").hooks.values():
        done = run(desk, shell, "-c", line)
        assert (done.returncode, done.stdout, done.stderr) == (0, b"", b"")


def test_committed_files_are_the_same_from_every_machine(desk):
    here = desk.plan(*SHARED, scope="project")
    desk.change(platform="win32", program=(r"C:\Users\dev\mneia.exe",))
    desk.set_variables(MNEIA_HOME=desk.home / "elsewhere")
    there = desk.plan(*SHARED, scope="project")

    here, there = (
        [each.after for each in plan.changes if each.path.name != "settings.local.json"]
        for plan in (here, there)
    )
    assert here == there
    assert not any(os.fsencode(desk.home.parent) in after for after in here)


@pytest.mark.parametrize(("client", "scope"), HOOKED_SET_UPS)
def test_a_program_that_exits_2_cannot_start_another_turn(desk, client, scope):
    line = installed(desk, client, scope).hooks["stop"]
    write(desk.program, f"#!/bin/sh\necho ran > {desk.log}\nexit 2\n")
    assert run(desk, "sh", "-c", line, path=f"{desk.program.parent}:{os.defpath}").returncode == 0
    assert desk.log.exists()


@needs_powershell
@pytest.mark.parametrize("client", SHARED)
def test_in_powershell_a_committed_line_never_fails(desk, client):
    line = installed(desk, client, "project").hooks["tool"]
    assert run(desk, shutil.which("pwsh"), "-NoProfile", "-Command", line).returncode == 0


@needs_powershell
@pytest.mark.parametrize("prefix", ["", "'sent' | & "])
def test_powershell_runs_the_line_with_or_without_cursor_s_prefix(desk, prefix):
    path = f"{move_mneia(desk).parent}:{os.defpath}"
    desk.change(platform="win32")
    line = prefix + installed(desk, "cursor", "user").hooks["stop"]
    powershell = shutil.which("pwsh")
    done = run(desk, powershell, "-NoProfile", "-Command", line, path=path, stdin=b"sent\n")
    assert (done.returncode, done.stdout.strip()) == (0, b"sent")


@pytest.mark.parametrize("shell", ["bash", pytest.param("pwsh", marks=needs_powershell)])
def test_claude_code_s_line_runs_in_both_of_its_windows_shells(desk, shell):
    program = move_mneia(desk)
    desk.change(platform="win32")
    line = installed(desk, "claude-code", "user").hooks["stop"]
    done = run(desk, shutil.which(shell), "-c", line, path=f"{program.parent}:{os.defpath}")
    assert (done.returncode, done.stdout) == (0, PAYLOAD)

    program.unlink()
    done = run(desk, shutil.which(shell), "-c", line)
    assert (done.returncode, done.stdout) == (0, b"")


def test_an_install_makes_an_earlier_committed_line_readable(desk):
    line = in_any_shell("mneia hook stop --client claude-code 2>/dev/null || true")
    theirs = {"type": "command", "command": "make lint"}
    group = {"hooks": [{"type": "command", "command": line, "timeout": 10}, theirs]}
    file = write(desk.files("claude-code").hooks, {"hooks": {"Stop": [group]}})

    desk.install("claude-code")

    group["hooks"][0]["command"] = (
        "{ mneia hook stop --client claude-code --team 2>/dev/null; exit 0; }"
    )
    assert read(file)["hooks"]["Stop"] == [group]


def test_on_windows_the_teams_hooks_need_ones_own_beside_them(desk):
    desk.change(platform="win32")
    (warning,) = desk.install("codex", scope="project").warnings
    assert desk.inspect("codex").problems == [warning]
    desk.install("codex", scope="user")
    assert "PowerShell" not in desk.problems("codex")


@pytest.mark.parametrize(
    ("client", "start"),
    [
        ("claude-code", "C:/Users/Zoë' 'O\"'\"Neil/mneia.exe hook"),
        ("codex", r"C:\Users\Zoë` O`'Neil\mneia.exe hook"),
    ],
)
def test_a_windows_path_is_spelled_for_the_client_s_shell(desk, client, start):
    desk.change(platform="win32", program=(r"C:\Users\Zoë O'Neil\mneia.exe",))
    assert installed(desk, client, "user").hooks["stop"].startswith(start)


@pytest.mark.parametrize(
    ("platform", "program"),
    [
        ("win32", (rf"C:\{AWKWARD}\mneia.exe",)),
        ("win32", (r"\\files\dev tools\python.exe", "-P", "-m", "mneia_cli")),
        ("darwin", (f"/Users/{AWKWARD}/python", "-P", "-m", "mneia_cli")),
        ("linux", ('/opt/a "b" #c; d || true/mneia',)),
    ],
)
def test_every_written_line_is_known_again(desk, platform, program):
    before = desk.snapshot()
    desk.change(platform=platform, program=program)
    desk.install(*CLIENTS, scope="user")
    assert desk.uninstall().warnings == []
    assert desk.snapshot() == before
