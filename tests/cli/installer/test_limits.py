import json

import pytest

from mneia_cli.installer import entries, text
from mneia_tui.errors import BadInputError
from tests.cli.installer.desk import read, write


def nested(levels):
    return "[" * (levels - 1) + "]" * (levels - 1)


def hooks(count, command="lint"):
    return {"hooks": {"AfterAgent": [{"hooks": [{"command": command}]}] * count}}


@pytest.mark.parametrize(("client", "limit"), [("gemini", 32), ("codex", 1)])
def test_a_file_over_the_size_limit_is_refused(desk, client, limit):
    with write(desk.files(client).mcp, "").open("wb") as file:
        file.truncate(limit * 2**20 + 1)
    with pytest.raises(BadInputError, match=f"limit of {limit} MiB"):
        desk.plan(client)


@pytest.mark.parametrize(("client", "form"), [("gemini", '{"a": %s}'), ("codex", "a = %s")])
def test_nesting_is_edited_up_to_the_limit_and_refused_past_it(desk, client, form):
    write(desk.files(client).mcp, form % nested(text.DEPTH_LIMIT))
    assert desk.plan(client).changes
    for levels in (text.DEPTH_LIMIT + 1, 900, 100_000):
        write(desk.files(client).mcp, form % nested(levels))
        with pytest.raises(BadInputError, match="more than 100 levels"):
            desk.plan(client)


@pytest.mark.parametrize("form", ["%sb = 1", "[%sb]", "  [[ %sb ]]", "x = {%sb = 1}"])
def test_an_endless_dotted_key_is_refused_before_it_is_parsed(desk, form):
    write(desk.files("codex").mcp, form % ("a." * 200_000))
    with pytest.raises(BadInputError, match="key is nested"):
        desk.plan("codex")


@pytest.mark.parametrize(
    ("content", "reason"),
    [
        pytest.param(hooks(entries.HOOK_LIMIT + 1), "limit of 1,000 hooks", id="hooks"),
        pytest.param(hooks(entries.HOOK_LIMIT), "limit of 1,000 hooks", id="with mneia's"),
        pytest.param(hooks(200, "mneia hook stop"), "more than 100 edits", id="edits"),
        pytest.param('{"a": %s}' % ("9" * 100_000), "oversized number", id="number"),
        pytest.param("/*" * 500_001, "line 1", id="comments"),
        pytest.param('"\\' * 500_000, "line 1", id="quotes"),
    ],
)
def test_absurd_settings_are_refused(desk, content, reason):
    write(desk.files("gemini").mcp, content)
    with pytest.raises(BadInputError, match=reason):
        desk.plan("gemini")


def test_a_long_used_claude_json_comes_back_unchanged(desk):
    projects = {f"/srv/{n}": {"history": ["see https://example.com"] * 20} for n in range(2000)}
    before = json.dumps({"projects": projects}, indent=2)
    path = write(desk.home / ".claude.json", before)
    desk.install("claude-code", scope="user")
    assert read(path)["mcpServers"]["mneia"]["args"] == ["mcp"]
    desk.uninstall()
    assert path.read_text() == before
