"""Installing and uninstalling leave everything that is not mneia's as it was."""

import codecs
import json
import shutil

import pytest

from mneia_cli.installer import apply_plan
from mneia_tui.errors import BadInputError, MneiaError, RefusedError
from tests.cli.installer.desk import CLIENTS, SET_UPS, read, write

THEIR_HOOK = {"hooks": [{"type": "command", "command": "lint --fix"}]}
THEIRS = {
    "theme": "café",
    "hooks": {"Stop": [THEIR_HOOK], "stop": [{"command": "lint"}], "AfterAgent": [THEIR_HOOK]},
    "mcpServers": {"docs": {"command": "docs", "env": {"TOKEN": "made-up-secret"}}},
}
JSON = json.dumps(THEIRS, indent=2, ensure_ascii=False) + "\n"
TOML = 'model = "café"  # mine\n\n[mcp_servers.docs]\ncommand = "docs"\n'
SAVED_AS = {
    "plain": str.encode,
    "bom": lambda text: codecs.BOM_UTF8 + text.encode(),
    "crlf": lambda text: text.replace("\n", "\r\n").encode(),
    "comments": lambda text: text.replace("{\n", "{ // mine\n/* a } */\n").encode(),
    "tabs": lambda text: text.replace("  ", "\t").encode(),
    "one line": lambda text: (json.dumps(THEIRS) if text == JSON else text).encode(),
    "no last newline": lambda text: text.rstrip().encode(),
    "empty": lambda text: b"",
    "blank": lambda text: b"\n\n",
    "empty parts": lambda text: (
        b'{"hooks": {"Stop": [ ]}, "mcpServers": {\n}}' if text == JSON else b"[mcp_servers]\n"
    ),
}


def seed(desk, client, scope=None, save=str.encode):
    paths = desk.files(client, scope).paths
    return [write(path, save(TOML if path.suffix == ".toml" else JSON)) for path in paths]


def round_trip(desk, client, scope=None):
    """Install twice, uninstall, and return how things stood in between."""
    before = desk.snapshot()
    desk.install(client, scope=scope)
    installed = desk.snapshot()
    (found,) = desk.inspect(client).installations
    assert list(found.hooks) == list(CLIENTS[client].events)
    assert "mcp" in found.mcp_argv
    assert desk.install(client, scope=scope).changes == []
    desk.uninstall(client)
    assert desk.snapshot() == before
    return installed


@pytest.mark.parametrize("form", SAVED_AS)
@pytest.mark.parametrize("client", CLIENTS)
def test_the_bytes_are_as_before(desk, client, form):
    seed(desk, client, save=SAVED_AS[form])
    round_trip(desk, client)


@pytest.mark.parametrize("client", CLIENTS)
def test_mode_link_mark_and_line_ends_hold_while_installed(desk, client):
    paths = seed(desk, client, save=lambda text: codecs.BOM_UTF8 + SAVED_AS["crlf"](text))
    for path in paths:
        top = desk.repo if path.is_relative_to(desk.repo) else desk.home
        real = write(top / "dotfiles" / path.name, path.read_bytes())
        real.chmod(0o600)
        path.unlink()
        path.symlink_to(real)

    installed = round_trip(desk, client)

    for path in paths:
        mode, _, data = installed[path.resolve()]
        assert installed[path][1] == str(path.resolve())
        assert mode & 0o777 == 0o600
        assert data.startswith(codecs.BOM_UTF8)
        assert data.count(b"\n") == data.count(b"\r\n")


@pytest.mark.parametrize(
    ("broken", "line"),
    [
        ('{\n  "a": 1\n  "b": 2\n}', 3),
        ('{\n  "a": 1,\n}', 2),
        ('{\r\n/* one\r\ntwo */\r\n"a": tru }', 4),
        ('{\n"a": NaN}', 2),
        ("{\n<<<<<<< HEAD\n}", 2),
        ('{"a": 1}\n/* never closed', 2),
        ("\n[]", 2),
        ('{"hooks": {},\n"hooks": {}}', 2),
    ],
)
def test_a_file_that_does_not_parse_is_refused(desk, broken, line):
    write(desk.files("gemini").mcp, broken)
    before = desk.snapshot()

    with pytest.raises(BadInputError, match=rf"settings\.json, line {line}: .*--client"):
        desk.install("claude-code", "gemini")
    assert desk.snapshot() == before


@pytest.mark.parametrize(
    ("content", "reason"),
    [
        ({"hooks": []}, '"hooks" should be a table'),
        ({"hooks": {"AfterAgent": {}}}, '"AfterAgent" should be a list'),
        ({"mcpServers": {"mneia": {"url": "https://example.com"}}}, "remote MCP server"),
        ("```json\n{}\n```", "line 1: .*`"),
        ('{\n\u00a0"a": 1}', "line 2: .*xa0"),
        ("{“a”: 1}", "line 1: .*“"),
        (b'{"name": "caf\xe9"}', "not UTF-8"),
    ],
)
def test_settings_of_another_shape_are_refused(desk, content, reason):
    write(desk.files("gemini").mcp, content)
    with pytest.raises(BadInputError, match=reason):
        desk.plan("gemini")


@pytest.mark.parametrize(("client", "scope"), SET_UPS)
def test_files_and_folders_made_for_mneia_go_with_it(desk, client, scope):
    round_trip(desk, client, scope)
    assert list((desk.home / ".mneia").iterdir()) == []


def test_mneia_s_hook_goes_after_the_others(desk):
    path, _ = seed(desk, "codex")
    desk.install("codex")
    theirs, ours = read(path)["hooks"]["Stop"]
    assert theirs == THEIR_HOOK
    assert "hook stop --client codex" in ours["hooks"][0]["command"]


def test_what_the_person_changed_in_between_is_kept(desk):
    (path,) = seed(desk, "gemini")
    desk.install("gemini")

    def change(text):
        return text.replace('"café",', '"dark", // easier at night')

    write(path, change(path.read_text()))
    desk.uninstall()
    assert path.read_text() == change(JSON)


def test_a_hook_added_to_mneia_s_own_file_and_group_is_kept(desk):
    desk.install("claude-code", "cursor")
    claude, cursor = desk.files("claude-code").hooks, desk.files("cursor").hooks
    settings = read(claude)
    settings["hooks"]["Stop"][0]["hooks"] += THEIR_HOOK["hooks"]
    write(claude, settings)
    settings = read(cursor)
    settings["hooks"]["stop"].append({"command": "lint"})
    write(cursor, settings)

    desk.uninstall()

    assert read(claude) == {"hooks": {"Stop": [THEIR_HOOK]}}
    assert read(cursor) == {"version": 1, "hooks": {"stop": [{"command": "lint"}]}}


def test_entries_that_came_with_a_clone_are_removed_too(desk):
    before = desk.snapshot()
    desk.install("claude-code", "cursor")
    shutil.rmtree(desk.home / ".mneia")
    desk.uninstall()
    assert desk.snapshot() == before


def test_a_moved_mneia_is_updated_in_place_and_the_person_s_choices_stay(desk):
    (path,) = seed(desk, "gemini")
    desk.install("gemini")
    settings = read(path)
    settings["hooks"]["AfterAgent"][1]["hooks"][0]["timeout"] = 90_000
    settings["mcpServers"]["mneia"]["args"] += ["--project", "/srv/shop"]
    write(path, settings)

    desk.change(program=("/opt/python", "-P", "-m", "mneia_cli"))
    desk.install("gemini")

    assert str(desk.program) not in path.read_text()
    _, ours = read(path)["hooks"]["AfterAgent"]
    assert ours["hooks"][0]["timeout"] == 90_000
    assert read(path)["mcpServers"]["mneia"]["args"][-3:] == ["mcp", "--project", "/srv/shop"]
    desk.uninstall()
    assert read(path) == THEIRS


def test_a_hook_of_the_person_s_own_that_runs_mneia_is_neither_doubled_nor_removed(desk):
    own = {"hooks": [{"type": "command", "command": "nice mneia hook stop | tee log"}]}
    path = write(desk.files("claude-code").hooks, {"hooks": {"Stop": [own]}})

    desk.install("claude-code")
    assert read(path)["hooks"]["Stop"] == [own]
    (warning,) = desk.uninstall().warnings
    assert "A hook of your own" in warning.message
    assert read(path) == {"hooks": {"Stop": [own]}}


def test_a_hook_pasted_from_another_client_is_replaced_and_its_neighbour_untouched(desk):
    neighbour = '{"command":"lint",   "timeout":5}'
    pasted = '{"hooks": [{"command": "mneia hook stop --client claude-code"}]}'
    path = write(desk.files("cursor").hooks, f'{{"hooks": {{"stop": [{pasted}, {neighbour}]}}}}')
    desk.install("cursor")
    assert neighbour in path.read_text()
    assert "claude-code" not in path.read_text()


@pytest.mark.parametrize("client", ["cursor", "codex"])
def test_another_program_named_mneia_gets_its_entry_back(desk, client):
    entry = {"command": "npx", "args": ["-y", "other-memory"], "env": {"KEY": "made-up"}}
    toml = '[mcp_servers.mneia]\ncommand = "other-memory"\n\n[mcp_servers.mneia.env]\nKEY = "x"\n'
    write(desk.files(client).mcp, toml if client == "codex" else {"mcpServers": {"mneia": entry}})
    round_trip(desk, client)
    assert desk.uninstall().changes == []


def test_other_tools_secrets_reach_neither_the_diff_nor_mneia_s_home(desk):
    ours = {"command": "mneia", "args": ["mcp", "made-up-secret"], "env": {"K": "made-up-secret"}}
    write(desk.files("gemini").mcp, json.dumps({"mcpServers": {"mneia": ours}}))
    seed(desk, "cursor", save=SAVED_AS["one line"])

    plan = desk.install("gemini", "cursor")

    stored = [path.read_text() for path in (desk.home / ".mneia").rglob("*.json")]
    assert stored
    assert "made-up-secret" not in repr([plan, stored])


def test_a_file_changed_since_the_plan_is_not_overwritten(desk):
    plan = desk.plan("claude-code", "gemini")
    write(desk.files("gemini").mcp, THEIRS)
    before = desk.snapshot()
    with pytest.raises(RefusedError, match="in the meantime"):
        apply_plan(plan)
    assert desk.snapshot() == before


def test_a_failed_write_puts_the_earlier_files_back(desk):
    seed(desk, "claude-code")
    # The name is legal, but the draft beside it would be too long for the file system.
    path = desk.files("gemini").mcp
    path.parent.mkdir()
    path.symlink_to(write(desk.home / ("s" * 250), THEIRS))
    before = desk.snapshot()

    with pytest.raises(MneiaError, match="Cannot write"):
        desk.install("claude-code", "cursor", "gemini")
    assert desk.snapshot() == before


def test_a_broken_file_stops_an_uninstall_only_if_mneia_is_in_it(desk):
    desk.install("claude-code")
    write(desk.files("gemini").mcp, "{oops")
    assert {change.client for change in desk.uninstall().changes} == {"claude-code"}
    write(desk.files("gemini").mcp, '{"mcpServers": {"mneia": ')
    with pytest.raises(BadInputError, match="line 1"):
        desk.uninstall()


def test_two_clients_cannot_share_one_file_of_hooks(desk):
    shared = write(desk.files("claude-code").hooks, {})
    (desk.repo / ".cursor").mkdir()
    desk.files("cursor").hooks.symlink_to(shared)
    with pytest.raises(RefusedError, match="are one file"):
        desk.plan("claude-code", "cursor")


def test_settings_in_utf_16_are_saved_as_utf_8_which_the_client_can_read(desk):
    path = write(desk.files("cursor").hooks, '{"mine": "café"}'.encode("utf-16"))
    assert desk.install("cursor").warnings == []
    assert json.loads(path.read_text("utf-8"))["mine"] == "café"
