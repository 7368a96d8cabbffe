import codecs
import json

import pytest

from tests.cli.installer.desk import SET_UPS, read, write


@pytest.mark.parametrize(("client", "scope"), SET_UPS)
def test_a_fresh_install_has_no_problem(desk, client, scope):
    assert not desk.inspect(client).installed
    assert desk.install(client, scope=scope).warnings == []
    assert [each.scope for each in desk.inspect(client).installations] == [scope]
    assert desk.problems(client) == ""


@pytest.mark.parametrize(
    ("damage", "problem"),
    [
        (lambda settings: settings["hooks"].pop("AfterAgent"), "no mneia hook for AfterAgent"),
        (lambda settings: settings.pop("mcpServers"), "no mneia MCP server"),
        (lambda settings: settings["mcpServers"]["mneia"].pop("args"), "does not run `mneia mcp`"),
        (lambda settings: settings["mcpServers"]["mneia"].update(command=7), "cannot be found"),
    ],
)
def test_the_fix_that_a_problem_names_cures_it(desk, damage, problem):
    desk.install("gemini")
    settings = read(desk.files("gemini").mcp)
    damage(settings)
    write(desk.files("gemini").mcp, settings)

    assert problem in desk.problems("gemini")
    assert "`mneia install --client gemini --scope user`" in desk.problems("gemini")
    desk.install("gemini", scope="user")
    assert desk.problems("gemini") == ""


def test_a_program_that_is_gone_is_named_once(desk):
    desk.install("codex")
    desk.install("claude-code")
    desk.program.unlink()
    assert desk.problems("codex").count(str(desk.program)) == 1
    assert desk.problems("claude-code").count("not on PATH") == 1


def test_a_mneia_that_only_a_virtual_environment_provides_is_foreseen(desk):
    desk.set_variables(VIRTUAL_ENV=desk.program.parent.parent)
    (warning,) = desk.plan("claude-code", "cursor").warnings
    assert "virtual environment" in warning.message


def test_hooks_in_both_scopes_are_no_problem(desk):
    desk.install("codex")
    assert desk.install("codex", scope="project").warnings == desk.inspect("codex").problems == []


@pytest.mark.parametrize(
    ("client", "content", "problem"),
    [
        ("claude-code", {"disableAllHooks": True}, "turns all hooks off"),
        ("gemini", {"hooksConfig": {"enabled": False}}, "Remove hooksConfig.enabled"),
        ("claude-code", "{} // mine", "has comments"),
        ("codex", codecs.BOM_UTF8 + b"{}", "byte order mark"),
        ("gemini", codecs.BOM_UTF8 + b"{}", "byte order mark"),
    ],
)
def test_what_keeps_a_client_from_running_hooks_is_told_and_left(desk, client, content, problem):
    write(desk.files(client).hooks, content)
    assert desk.install(client).warnings == desk.inspect(client).problems
    assert problem in desk.problems(client)


def test_a_server_that_is_switched_off_is_reported(desk):
    write(desk.files("codex").mcp, '[mcp_servers.mneia]\ncommand = "mneia"\nenabled = false\n')
    desk.install("codex")
    assert "turns the mneia MCP server off" in desk.problems("codex")


def test_a_folder_in_place_of_a_file_is_a_problem_and_no_exception(desk):
    desk.files("gemini").mcp.mkdir(parents=True)
    assert "not an ordinary file" in desk.problems("gemini")


def test_text_from_a_file_cannot_steer_the_terminal(desk):
    write(desk.files("gemini").mcp, {"mcpServers": {"mneia": {"command": "\x1b[2J\x9b\u202e\0"}}})
    shown = desk.problems("gemini") + desk.plan("gemini").changes[0].diff
    assert "[2J" in shown
    assert shown.replace("\n", "").isprintable()


def test_an_installation_without_the_tool_hooks_is_due_an_upgrade_that_moves_nothing(desk):
    desk.install("codex")
    path = desk.files("codex").hooks
    settings = json.loads(path.read_text())
    del settings["hooks"]["SubagentStart"]
    settings["hooks"]["PreToolUse"] = [{"hooks": [{"type": "command", "command": "lint"}]}]
    write(path, settings)
    (problem,) = desk.inspect("codex").problems
    assert "due an upgrade" in problem.message

    desk.install("codex")
    upgraded = json.loads(path.read_text())["hooks"]
    for event, groups in settings["hooks"].items():
        assert upgraded[event][: len(groups)] == groups
    assert upgraded["PreToolUse"][1]["matcher"].startswith("Bash|apply_patch")
    assert desk.inspect("codex").problems == []
