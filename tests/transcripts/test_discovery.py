import os

import pytest

from mneia_tui.transcripts.reader import find_sessions
from tests.capture.sessions import CLIENTS, session_path, write_session
from tests.transcripts.reading import CHAT

each_client = pytest.mark.parametrize("client", CLIENTS)


@pytest.fixture
def ran(home):
    def ran(client, cwd, session, at=0):
        cwd.mkdir(parents=True, exist_ok=True)
        path = session_path(home, client, cwd, session)
        write_session(path, CHAT, client=client, session=session, cwd=cwd)
        os.utime(path, (at, at))
        return path

    return ran


def names(*roots):
    return [found.session for found in find_sessions(roots)]


def test_an_empty_home_has_no_sessions(tmp_path):
    assert names(tmp_path) == []


def test_every_clients_sessions_come_newest_first(ran, tmp_path):
    shop = tmp_path / "café shop"
    paths = [ran(client, shop, f"s{at}", at) for at, client in enumerate(CLIENTS)]
    found = [(session.client, session.path) for session in find_sessions([shop])]
    assert found == list(zip(CLIENTS, paths, strict=True))[::-1]


@each_client
def test_subfolders_and_worktrees_count_and_neighbours_do_not(ran, tmp_path, client):
    for at, folder in enumerate(["shop", "shop/src", "tree", "shop-admin", "other/shop"]):
        ran(client, tmp_path / folder, f"s{at}", at)
    assert names(tmp_path / "shop", tmp_path / "tree") == ["s2", "s1", "s0"]


@each_client
def test_a_project_inside_this_one_keeps_its_own_sessions(ran, tmp_path, client):
    inner = tmp_path / "shop/vendor"
    ran(client, inner, "s1")
    (inner / ".mneia").mkdir()
    (inner / ".mneia/config.json").write_text("{}")
    assert (names(tmp_path / "shop"), names(inner)) == ([], ["s1"])


@each_client
def test_mneias_own_extraction_is_no_session(ran, tmp_path, client):
    ran(client, tmp_path / "shop/mneia-extract-1", "s1")
    assert names(tmp_path / "shop") == []


@each_client
def test_a_root_may_be_named_through_a_link(ran, tmp_path, client):
    ran(client, tmp_path / "shop", "s1")
    (tmp_path / "link").symlink_to(tmp_path / "shop")
    assert names(tmp_path / "link") == ["s1"]


@each_client
def test_an_empty_file_or_a_folder_hides_no_session(ran, tmp_path, client):
    shop = tmp_path / "shop"
    ran(client, shop, "s1").with_name("folder.jsonl").mkdir()
    ran(client, shop, "s2").write_bytes(b"")
    assert names(shop) == ["s1"]


@pytest.mark.parametrize(
    ("client", "main", "subagent"),
    [
        ("claude-code", '"isSidechain":false', '"isSidechain":true'),
        ("codex", '"thread_source":"user"', '"thread_source":"subagent"'),
        ("gemini", '"kind":"main"', '"kind":"subagent"'),
    ],
)
def test_a_subagent_is_no_session(ran, tmp_path, client, main, subagent):
    path = ran(client, tmp_path / "shop", "s1")
    path.write_bytes(path.read_bytes().replace(main.encode(), subagent.encode()))
    assert names(tmp_path / "shop") == []


@pytest.mark.parametrize(
    ("client", "variable", "folder"),
    [
        ("claude-code", "CLAUDE_CONFIG_DIR", ".claude"),
        ("codex", "CODEX_HOME", ".codex"),
        ("cursor", "CURSOR_DATA_DIR", ".cursor"),
    ],
)
def test_a_clients_home_may_be_moved(ran, home, tmp_path, monkeypatch, client, variable, folder):
    ran(client, tmp_path / "shop", "s1")
    monkeypatch.setenv(variable, str((home / folder).rename(tmp_path / "moved")))
    assert names(tmp_path / "shop") == ["s1"]


def test_claude_codes_folder_may_have_any_name_and_hold_several_projects(ran, home, tmp_path):
    named = home / ".claude/projects/work"
    named.mkdir(parents=True)
    for project in ("blog", "shop", "wiki"):
        ran("claude-code", tmp_path / project, project).rename(named / f"{project}.jsonl")
    for project in ("blog", "shop", "wiki"):
        assert names(tmp_path / project) == [project]
