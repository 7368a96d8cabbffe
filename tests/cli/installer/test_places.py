"""Which clients are found, and where their files are."""

import pytest

from mneia_cli.installer import plan_install
from mneia_tui import clients
from mneia_tui.errors import NotFoundError, NotSetUpError, UsageError
from tests.cli.installer.desk import CLIENTS, read, write

DESKTOP = "claude_desktop_config.json"
MOD = [
    f"skills/mneia-review/{name}"
    for name in (".claude-plugin/plugin.json", "hooks/hooks.json", "mneia.js")
]


def planned(desk, *clients, scope=None):
    changes = desk.plan(*clients, scope=scope).changes
    return {each.path.relative_to(desk.home.parent).as_posix() for each in changes}


@pytest.mark.parametrize(
    ("platform", "desktop"),
    [
        ("linux", ".config/Claude"),
        ("darwin", "Library/Application Support/Claude"),
        ("win32", "AppData/Roaming/Claude"),
    ],
)
def test_the_default_files_on_each_system(desk, platform, desktop):
    desk.change(platform=platform)
    assert planned(desk, *CLIENTS) == {
        "home/.claude/settings.json",
        "home/.claude/commands/mneia.md",
        *(f"home/.claude/{name}" for name in MOD),
        "home/.claude.json",
        "home/.cursor/hooks.json",
        "home/.cursor/mcp.json",
        f"home/{desktop}/{DESKTOP}",
        "home/.codex/hooks.json",
        "home/.codex/config.toml",
        "home/.codex/skills/mneia/SKILL.md",
        "home/.gemini/settings.json",
        "home/.gemini/commands/mneia.toml",
        "home/.copilot/hooks/mneia.json",
        "home/.copilot/mcp-config.json",
        "home/.copilot/skills/mneia/SKILL.md",
        "home/.config/opencode/plugins/mneia.js",
        "home/.config/opencode/opencode.json",
        "home/.config/opencode/commands/mneia.md",
    }


def test_a_scope_overrides_the_default(desk):
    assert planned(desk, "claude-code", "cursor", scope="project") == {
        "shop/.claude/settings.json",
        "shop/.claude/settings.local.json",
        "shop/.claude/commands/mneia.md",
        *(f"shop/.claude/{name}" for name in MOD),
        "shop/.git/info/exclude",
        "shop/.mcp.json",
        "shop/.cursor/hooks.json",
        "shop/.cursor/mcp.json",
    }
    assert planned(desk, "codex", "gemini", scope="project") == {
        "shop/.codex/hooks.json",
        "shop/.codex/config.toml",
        "shop/.codex/skills/mneia/SKILL.md",
        "shop/.gemini/settings.json",
        "shop/.gemini/commands/mneia.toml",
    }


@pytest.mark.parametrize(
    ("client", "platform", "variable", "files"),
    [
        (
            "claude-code",
            "linux",
            "CLAUDE_CONFIG_DIR",
            ["settings.json", ".claude.json", "commands/mneia.md", *MOD],
        ),
        ("codex", "darwin", "CODEX_HOME", ["hooks.json", "config.toml", "skills/mneia/SKILL.md"]),
        (
            "gemini",
            "linux",
            "GEMINI_CLI_HOME",
            [".gemini/settings.json", ".gemini/commands/mneia.toml"],
        ),
        ("claude-desktop", "linux", "XDG_CONFIG_HOME", [f"Claude/{DESKTOP}"]),
        ("claude-desktop", "win32", "APPDATA", [f"Claude/{DESKTOP}"]),
    ],
)
def test_a_client_s_own_variable_moves_its_files(desk, client, platform, variable, files):
    desk.change(platform=platform)
    desk.set_variables(**{variable: desk.home / "moved"})
    assert planned(desk, client, scope="user") == {f"home/moved/{name}" for name in files}


def test_the_packaged_claude_desktop_s_private_copy_wins(desk):
    private = f"AppData/Local/Packages/Claude_abc/LocalCache/Roaming/Claude/{DESKTOP}"
    write(desk.home / private, {})
    desk.change(platform="win32")
    assert planned(desk, "claude-desktop") == {f"home/{private}"}


def test_a_client_is_detected_by_its_folder_or_its_program(desk):
    write(desk.home / ".gemini/antigravity-cli/settings.json", {})
    write(desk.home / ".gemini/GEMINI.md", "Antigravity reads this too.")
    with pytest.raises(NotFoundError, match="--client"):
        desk.plan()
    write(desk.home / ".gemini/settings.json", {})
    write(desk.program.with_name("claude"), "#!/bin/sh\n").chmod(0o755)

    assert [client.name for client in clients.on(desk.machine)] == ["claude-code", "gemini"]
    assert desk.plan().scopes == {"claude-code": "user", "gemini": "user"}


@pytest.mark.parametrize("in_home", [False, True])
def test_outside_a_repository_a_detected_client_is_skipped_and_a_named_one_refused(desk, in_home):
    root = desk.home if in_home else None
    (desk.home / ".claude").mkdir()
    (desk.home / ".codex").mkdir()

    plan = plan_install(root, scope="project", machine=desk.machine)
    assert list(plan.approvals) == []
    assert "--scope user" in plan.warnings[0].fix
    with pytest.raises(NotSetUpError):
        plan_install(root, ["claude-code"], "project", machine=desk.machine)


def test_an_unknown_client_or_a_scope_that_it_lacks_is_a_usage_error(desk):
    with pytest.raises(UsageError, match="claude-code, cursor"):
        desk.plan("claude")
    with pytest.raises(UsageError, match="no project settings"):
        desk.plan("claude-desktop", scope="project")


def test_a_moved_home_reaches_a_server_that_inherits_no_variables(desk):
    desk.set_variables(MNEIA_HOME=desk.home / "memory")
    desk.install("claude-desktop")
    server = read(desk.files("claude-desktop").mcp)["mcpServers"]["mneia"]
    assert server["env"] == {"MNEIA_HOME": str(desk.home / "memory")}
    assert "MNEIA_HOME" in desk.plan("cursor").warnings[0].message


def test_each_client_gets_its_own_shape_and_units(desk):
    desk.install("cursor")
    desk.install("codex", "gemini")
    cursor, codex, gemini = (read(desk.files(name).hooks) for name in ("cursor", "codex", "gemini"))

    assert cursor["version"] == 1
    assert cursor["hooks"]["sessionStart"][0].keys() == {"command", "timeout"}
    assert codex["hooks"]["SessionEnd"][0]["hooks"][0]["timeout"] == 3
    assert gemini["hooks"]["AfterAgent"][0]["hooks"][0]["timeout"] == 10_000
    assert gemini["hooks"]["PreCompress"][0]["matcher"] == "manual"
    assert desk.files("gemini").hooks.stat().st_mode & 0o777 == 0o600
