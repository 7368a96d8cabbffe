import json
import shutil

import pytest

from mneia_tui.errors import NotSetUpError, UsageError
from mneia_tui.memory.bind import bind
from mneia_tui.memory.binding import find_binding, known_bindings
from mneia_tui.memory.store import Store
from tests.commands import git
from tests.memories import remember, titles


def remembered_in(folder):
    with Store.open(folder) as store:
        return titles(store, store.ids())


def test_checkouts_of_one_repository_share_a_memory(store, repo, tmp_path):
    remember(store, "Use integer cents")
    assert git("status", "--porcelain", "-uall") == "?? .gitignore\n?? .mneia/config.json"
    git("commit", "--allow-empty", "-m", "Before the binding")
    git("worktree", "add", "-b", "early", str(tmp_path / "early"))
    git("add", ".")
    git("commit", "-m", "Bind")
    git("worktree", "add", "-b", "late", str(tmp_path / "late"))
    git("clone", str(repo), str(tmp_path / "clone"))
    (repo / "src/deep").mkdir(parents=True)
    namesake = tmp_path / "other/shop"
    git("init", str(namesake))
    bind(namesake, "acme", "shop")

    for folder in ("shop/src/deep", "early", "late", "clone"):
        assert remembered_in(tmp_path / folder) == ["Use integer cents"]
    assert remembered_in(namesake) == []
    assert git("status", "--porcelain") == ""
    assert remembered_in(shutil.move(repo, tmp_path / "renamed")) == ["Use integer cents"]


@pytest.mark.parametrize(
    "rules",
    [
        b"",
        b".mneia",
        b".mneia/\n",
        b"/.mneia/\r\n",
        b"**/.mneia/**\n",
        b".*\n!.gitignore\n",
        b"*.json\n",
        b".mneia/*\n",
        b"\xef\xbb\xbf.mneia\n",
        ".mneia/\r\n".encode("utf-16"),
    ],
)
def test_git_tracks_the_binding_and_nothing_beside_it(repo, rules):
    (repo / ".gitignore").write_bytes(rules)
    bind(repo)
    once = (repo / ".gitignore").read_bytes()
    bind(repo)
    (repo / ".mneia/notes.json").write_text("{}")
    git("add", ".")
    assert git("ls-files") == ".gitignore\n.mneia/config.json"
    assert (repo / ".gitignore").read_bytes() == once


def test_binding_again_keeps_the_memory_under_a_new_name(store, repo):
    remember(store, "Use integer cents")
    assert bind(repo, project="store").name == "acme/store"
    assert remembered_in(repo) == ["Use integer cents"]
    assert [binding.name for binding in known_bindings()] == ["acme/store"]


def test_a_binding_without_an_id_is_known_by_its_names(tmp_path):
    for name in ("one", "two"):
        (tmp_path / name / ".mneia").mkdir(parents=True)
        (tmp_path / name / ".mneia/config.json").write_text('{"workspace": "a", "project": "b"}')
    assert find_binding(tmp_path / "one").id == find_binding(tmp_path / "two").id


def test_a_committed_id_cannot_choose_a_path(repo, home):
    (repo / ".mneia").mkdir()
    config = {"workspace": "a", "project": "b", "id": "../../escaped"}
    (repo / ".mneia/config.json").write_text(json.dumps(config))
    remembered_in(repo)
    assert [path.parent.name for path in home.parent.rglob("*.db")] == ["stores"]


@pytest.mark.parametrize("content", ["", "[]", "{", '{"workspace": "a"}', "<<<<<<< HEAD"])
def test_a_broken_binding_says_how_to_restore_it(repo, content):
    (repo / ".mneia").mkdir()
    (repo / ".mneia/config.json").write_text(content)
    with pytest.raises(NotSetUpError, match="Restore it"):
        find_binding(repo)


def test_an_endpoint_with_a_secret_is_not_committed(repo):
    with pytest.raises(UsageError):
        bind(repo, endpoint="https://dev:hunter2@memory.example.com")
    assert not (repo / ".mneia").exists()
