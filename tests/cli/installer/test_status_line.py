"""The status line and the allowed tools, which are the person's own and never committed."""

import os
import subprocess

import pytest

from tests.cli.installer.desk import read, write
from tests.commands import MNEIA
from tests.memories import propose

OWN = {"type": "command", "command": """printf "it's %s" "$(cut -d'"' -f4)" """, "padding": 1}


def shown(desk, scope):
    line = read(desk.files("claude-code", scope).personal)["statusLine"]["command"]
    done = subprocess.run(["sh", "-c", line], input='{"model":"m"}', capture_output=True, text=True)
    return done.stdout.strip()


@pytest.mark.parametrize(
    ("scope", "theirs"), [("user", "user"), ("project", "project"), ("project", "user")]
)
def test_the_person_s_own_line_comes_first_and_uninstall_restores_it(desk, store, scope, theirs):
    desk.change(program=(str(MNEIA),))
    own = {"statusLine": OWN, "permissions": {"allow": ["mcp__mneia__mneia_search"]}}
    write(desk.files("claude-code", theirs).personal, own)
    before = desk.snapshot()

    assert "printf" not in str(
        [each.diff for each in desk.install("claude-code", scope=scope).changes]
    )
    assert desk.install("claude-code", scope=scope).changes == []
    assert shown(desk, scope) == "it's m"
    propose(store, "Never push to main")
    assert shown(desk, scope) == "it's m  mneia: 1 to review"

    desk.uninstall()
    assert desk.snapshot() == before


def test_their_line_outlives_the_program(desk):
    write(desk.files("claude-code", "user").personal, {"statusLine": OWN})
    desk.install("claude-code", scope="user")
    os.unlink(desk.program)
    assert shown(desk, "user") == "it's m"


def test_a_teammate_gets_neither_the_line_nor_the_permissions(desk):
    desk.install("claude-code")
    files = desk.files("claude-code")
    assert list(read(files.hooks)) == ["hooks"]
    assert "mcp__mneia__mneia_assert" in read(files.personal)["permissions"]["allow"]
    assert subprocess.run(["git", "check-ignore", "-q", files.personal]).returncode == 0


def test_a_committed_line_and_a_command_of_the_same_name_are_left_alone(desk):
    files = desk.files("claude-code")
    write(files.hooks, {"statusLine": OWN})
    write(files.command, "Mine.")
    plan = desk.install("claude-code")
    assert "statusLine" not in read(files.personal)
    assert "sets the status line" in plan.warnings[0].message
    desk.uninstall()
    assert files.command.read_text() == "Mine."
