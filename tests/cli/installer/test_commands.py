"""`mneia install` and `mneia uninstall`, as real processes."""

import json
import os
import pty
import shutil
import subprocess
import sysconfig

import pytest

from mneia_tui.memory.bind import bind
from tests.cli.installer.desk import write

MNEIA = shutil.which("mneia", path=sysconfig.get_path("scripts"))


def mneia(*arguments, program=MNEIA, **options):
    options = {"stdin": subprocess.DEVNULL, "capture_output": True, "text": True} | options
    # No client of this machine's is to be found on the path.
    path = os.path.join(os.environ["HOME"], "..", "only-git")
    if not os.path.exists(path):
        os.mkdir(path)
        os.symlink(shutil.which("git"), os.path.join(path, "git"))
    return subprocess.run([program, *arguments], env=os.environ | {"PATH": path}, **options)


def test_without_a_terminal_it_sets_up_the_clients_found_and_says_what_is_left(desk):
    bind(desk.repo)
    for folder in (desk.home / ".claude", desk.home / ".codex", desk.repo / "src"):
        folder.mkdir()
    before = desk.snapshot()

    shown = mneia("install", cwd=desk.repo / "src").stdout

    assert f"Claude Code: create {desk.home / '.claude.json'}\n  + mcpServers.mneia" in shown
    assert "Changed 9 files." in shown
    assert "approve each mneia hook" in shown
    assert "mneia init" not in shown
    assert "Already installed." in mneia("install").stdout
    assert "Changed 9 files." in mneia("uninstall").stdout
    assert desk.snapshot() == before


def test_a_dry_run_writes_nothing_and_names_what_a_real_one_changes(desk):
    arguments = ("install", "--client", "gemini", "--client", "cursor", "--scope", "user", "--json")
    before = desk.snapshot()
    dry = json.loads(mneia(*arguments, "--dry-run").stdout)
    assert desk.snapshot() == before
    assert not (desk.home / ".mneia").exists()

    assert json.loads(mneia(*arguments).stdout) == dry | {"dry_run": False}
    made = {str(path) for path in desk.snapshot().keys() - before.keys() if path.is_file()}
    assert {each["path"] for each in dry["files"]} == made
    assert list(dry["approvals"]) == ["gemini", "cursor"]
    assert "mneia init" in dry["warnings"][0]["fix"]


@pytest.mark.parametrize(("typed", "code"), [(b"\n", 0), (b"n\n", 1), (b"\x04", 130)])
def test_on_a_terminal_it_shows_the_changes_and_asks_once(desk, typed, code):
    ours, theirs = pty.openpty()
    os.write(ours, typed)
    arguments = ("install", "--client", "claude-desktop")
    done = mneia(*arguments, stdin=theirs, stdout=theirs, capture_output=False, timeout=60)
    shown = b""
    while b"[Y/n]" not in shown:
        shown += os.read(ours, 65536)
    for end in (ours, theirs):
        os.close(end)

    assert shown.index(b"+ mcpServers.mneia") < shown.index(b"Change 1 file?")
    assert done.returncode == code
    assert any(desk.home.rglob("claude_desktop_config.json")) == (code == 0)


def test_failures_have_their_exit_codes(desk):
    write(desk.files("gemini").mcp, "{\noops")
    broken = mneia("install", "--client", "gemini", "--json")
    assert (broken.returncode, broken.stdout) == (1, "")
    assert "line 2" in json.loads(broken.stderr)["error"]["message"]
    assert mneia("uninstall", "--client", "vim").returncode == 2
    assert (
        mneia("install", "--client", "cursor", "--scope", "project", cwd=desk.home).returncode == 3
    )


def test_the_real_mneia_writes_a_line_that_starts_it(desk):
    link = desk.home / "Zoë d'Arc/mneia"
    link.parent.mkdir()
    link.symlink_to(MNEIA)
    mneia("install", "--client", "codex", program=link, check=True)

    (found,) = desk.inspect("codex").installations
    assert found.mcp_argv == (str(link), "mcp")
    # `|| true` would hide a line that starts nothing, so ask that program for its version.
    line = found.hooks["stop"].replace("hook stop --client codex", "--version")
    done = subprocess.run(line, shell=True, env=os.environ | {"LC_ALL": "C"}, capture_output=True)
    assert done.stdout.startswith(b"mneia ")
