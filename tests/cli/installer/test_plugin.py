"""OpenCode's plugin and Claude Code's mod are whole files of mneia's."""

import json

import pytest

from mneia_tui.errors import BadInputError
from tests.cli.installer.desk import read, write


@pytest.mark.parametrize("scope", ["project", "user"])
def test_an_outdated_plugin_is_named_and_replaced(desk, scope):
    desk.install("opencode", scope=scope)
    path = desk.files("opencode", scope).plugin
    current = path.read_bytes()
    write(path, current.replace(b"session.idle", b"session.done"))

    assert "from another version" in desk.problems("opencode")
    desk.install("opencode", scope=scope)
    assert (path.read_bytes(), desk.problems("opencode")) == (current, "")


def test_a_plugin_that_git_gave_other_line_ends_is_still_mneias(desk):
    before = desk.snapshot()
    desk.install("opencode", scope="project")
    path = desk.files("opencode", "project").plugin
    write(path, path.read_bytes().replace(b"\n", b"\r\n"))

    assert (desk.plan("opencode", scope="project").changes, desk.problems("opencode")) == ([], "")
    desk.uninstall()
    assert desk.snapshot() == before


def test_a_plugin_of_the_persons_own_with_that_name_is_kept(desk):
    write(desk.files("opencode").plugin, "export const Mine = async () => ({})\n")
    before = desk.snapshot()
    with pytest.raises(BadInputError, match="not mneia's plugin"):
        desk.install("opencode")
    desk.uninstall()
    assert desk.snapshot() == before


def test_a_mod_of_the_persons_own_in_that_folder_is_kept(desk):
    write(desk.files("claude-code").mod / ".claude-plugin/plugin.json", {"name": "mine"})
    before = desk.snapshot()
    assert not any("skills" in each.path.parts for each in desk.install("claude-code").changes)
    desk.uninstall()
    assert desk.snapshot() == before


def test_a_repositorys_plugin_cannot_choose_what_the_doctor_runs(desk):
    desk.install("opencode", scope="project")
    path = desk.files("opencode", "project").plugin
    write(path, path.read_bytes().replace(b'["mneia"]', b'["./other"]'))

    (found,) = desk.inspect("opencode").installations
    assert "other" not in json.dumps(found.hooks)
    assert "changed" in desk.problems("opencode")


def test_another_programs_command_is_hidden_and_given_back(desk):
    theirs = {"mcp": {"mneia": {"type": "local", "command": ["npx", "--key", "made-up-secret"]}}}
    path = write(desk.files("opencode").mcp, theirs)
    assert "made-up-secret" not in repr(desk.install("opencode"))
    assert read(path)["mcp"]["mneia"]["command"] == [str(desk.program), "mcp"]
    desk.uninstall()
    assert read(path) == theirs
