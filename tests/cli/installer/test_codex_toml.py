import tomllib

import pytest

from mneia_tui.errors import BadInputError
from tests.cli.installer.desk import write

DECOY = 'notes = """\n[mcp_servers.mneia]\ncommand = "decoy"\n"""  # not a table\n'
OTHER = '\n# The docs server\n[mcp_servers.docs]\ncommand = "docs"\n'
SPELLINGS = {
    "table": '[mcp_servers.mneia]\ncommand = "/old/mneia"\nenv = { KEY = "v" }\n',
    "sub-tables": '[mcp_servers.mneia]\ncommand = "mneia"\n[mcp_servers.mneia.env]\nKEY = "v"\n',
    "child first": '[mcp_servers.mneia.env]\nKEY = "v"\n[mcp_servers.mneia]\ncommand = "mneia"\n',
    "dotted": 'mcp_servers.mneia.command = "/old/mneia"\nmcp_servers.mneia.env.KEY = "v"\nx = 1\n',
    "dotted in the parent": '[mcp_servers]\nmneia.command = "mneia"\nmneia.env.KEY = "v"\n',
    "quoted": '[ "mcp_servers" . \'mneia\' ]\n"command" = \'/old/mneia\'\nenv.KEY = "v"\n',
    "inline": '[mcp_servers]\nmneia = { command = "/old/mneia", env = { KEY = "v" } }\n',
}
PASTED = [
    '{\n  "mcpServers": {\n    "mneia": {"command": "mneia"}\n  }\n}\n',
    '"mcpServers": {"mneia": {"command": "mneia"}}\n',
    '```json\n{"mcpServers": {}}\n```\n',
    'mcp_servers = {"mneia": {"command": "mneia"}}\n',
]


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_an_entry_is_updated_however_it_is_spelled(desk, spelling):
    text = DECOY + SPELLINGS[spelling] + OTHER
    path = write(desk.files("codex").mcp, text)
    expected = tomllib.loads(text)
    expected["mcp_servers"]["mneia"].update(
        command=str(desk.program),
        args=["mcp"],
        env_vars=["MNEIA_HOME", "TMUX", "ZELLIJ_SESSION_NAME"],
    )

    desk.install("codex")
    assert tomllib.loads(path.read_text()) == expected
    assert desk.install("codex").changes == []

    desk.uninstall("codex")
    del expected["mcp_servers"]["mneia"]
    assert tomllib.loads(path.read_text()) == expected
    assert path.read_text().startswith(DECOY)
    assert path.read_text().endswith(OTHER)


def test_a_string_that_looks_like_the_table_is_not_taken_for_it(desk):
    path = write(desk.files("codex").mcp, DECOY)
    assert not desk.inspect("codex").installed
    desk.install("codex")
    assert tomllib.loads(path.read_text())["mcp_servers"]["mneia"]["args"] == ["mcp"]
    desk.uninstall("codex")
    assert path.read_text() == DECOY


@pytest.mark.parametrize("block", PASTED)
def test_a_pasted_json_block_is_refused_with_its_line(desk, block):
    write(desk.files("codex").mcp, 'model = "x"\n\n' + block)
    assert "config.toml: it is not valid TOML" in desk.problems("codex")
    with pytest.raises(BadInputError, match="line 3"):
        desk.plan("codex")


def test_an_inline_parent_is_refused_with_the_way_out(desk):
    write(desk.files("codex").mcp, '\nmcp_servers = { docs = { command = "docs" } }\n')
    with pytest.raises(BadInputError, match=r"line 2: .*\[mcp_servers\.NAME\]"):
        desk.plan("codex")


def test_what_codex_appends_after_the_block_is_kept(desk):
    path = write(desk.files("codex").mcp, 'model = "x"\n')
    desk.install("codex")
    trust = '\n[projects."/srv/shop"]\ntrust_level = "trusted"\n'
    write(path, path.read_text() + trust)
    desk.uninstall("codex")
    assert path.read_text() == 'model = "x"\n' + trust


def test_a_hook_typed_into_the_toml_is_left_and_named(desk):
    hook = '[[hooks.Stop]]\n[[hooks.Stop.hooks]]\ncommand = "mneia hook stop --client codex"\n'
    path = write(desk.files("codex").mcp, hook)
    desk.install("codex")
    (warning,) = desk.uninstall("codex").warnings
    assert "config.toml" in warning.message
    assert path.read_text() == hook
