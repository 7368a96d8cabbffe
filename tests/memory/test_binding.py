import json
import os
import shutil

import pytest

from mneia_tui.errors import NotSetUpError, UsageError
from mneia_tui.memory.bind import bind
from mneia_tui.memory.binding import find_binding, known_bindings
from mneia_tui.memory.store import Store
from tests.cli.hooks.agent import Agent, context
from tests.commands import git, run, run_json
from tests.memories import remember, titles


def remembered_in(folder):
    with Store.open(folder) as store:
        return titles(store, store.ids())


def test_checkouts_of_one_repository_share_a_memory(store, repo, tmp_path):
    remember(store, "Use integer cents")
    assert git("status", "--porcelain", "-uall") == "?? .mneia/config.json"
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
def test_git_tracks_the_binding_whatever_it_ignored(repo, rules):
    (repo / ".gitignore").write_bytes(rules)
    bind(repo)
    once = (repo / ".gitignore").read_bytes()
    bind(repo)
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
    with pytest.raises(NotSetUpError, match="restore it from git"):
        find_binding(repo)


def test_an_endpoint_with_a_secret_is_not_committed(repo):
    with pytest.raises(UsageError):
        bind(repo, endpoint="https://dev:hunter2@memory.example.com")
    assert not (repo / ".mneia").exists()


def repository(folder, binding_of=None):
    """One with a history of its own, and perhaps a copy of another's binding."""
    git("init", str(folder))
    if binding_of:
        shutil.copytree(binding_of / ".mneia", folder / ".mneia")
    git("add", ".", cwd=folder)
    git("commit", "--allow-empty", "-m", f"Start {os.urandom(4).hex()}", cwd=folder)
    return folder


@pytest.fixture
def copy(store, repo, tmp_path):
    remember(store, "Use integer cents")
    return repository(tmp_path / "other", binding_of=repository(repo))


def test_a_copied_binding_tells_nothing_and_names_both_answers(store, copy):
    agent = Agent(store)
    reply = agent.fire("session-start", cwd=str(copy))
    assert (context(reply), agent.fire("prompt", cwd=str(copy), prompt="cents")) == ("", {})
    renaming = ("init", "--workspace", "other", "--project", "other")
    commands = (renaming, ("status",), ("brief",), ("checkpoint",), ("sync",))
    said = [run(*command, cwd=copy, code=3).stderr for command in commands]
    for text in (*said, run("doctor", cwd=copy, code=3).stdout, reply["systemMessage"]):
        assert "--same-project" in text
        assert "--new-project" in text
    assert git("status", "--porcelain", cwd=copy) == ""


def test_a_person_but_no_agent_says_that_it_is_the_same_project(copy, repo):
    run("init", "--same-project", cwd=copy, code=1, env=os.environ | {"CLAUDECODE": "1"})
    run("status", cwd=copy, code=3)
    run("init", "--same-project", cwd=copy)
    assert remembered_in(copy) == remembered_in(repo) == ["Use integer cents"]


def test_a_copy_becomes_a_project_of_its_own(copy, repo):
    assert run_json("init", "--new-project", cwd=copy)["project"] == "other"
    assert (remembered_in(copy), remembered_in(repo)) == ([], ["Use integer cents"])


def test_clones_are_known_and_a_copy_is_not_after_the_first_checkout_is_gone(copy, repo, tmp_path):
    remembered_in(repo)
    git("clone", str(repo), str(fork := tmp_path / "fork"))
    git("remote", "set-url", "origin", "git@example.com:ann/shop.git", cwd=fork)
    git("commit", "--allow-empty", "-m", "Later", cwd=fork)
    git("clone", "--depth=1", fork.as_uri(), str(shallow := tmp_path / "shallow"))
    os.chdir(tmp_path)
    shutil.rmtree(repo)
    for stranger in (copy, repository(repo, binding_of=copy)):
        with pytest.raises(NotSetUpError, match="--new-project"):
            find_binding(stranger)
    assert remembered_in(fork) == remembered_in(shallow) == ["Use integer cents"]


def test_checkouts_from_before_they_were_noted_go_on(store, copy, repo, home, tmp_path):
    git("clone", str(repo), str(clone := tmp_path / "clone"))
    for checkout in (clone, repo):
        note = home / f".mneia/projects/{store.binding.key}.json"
        note.write_text(json.dumps({"root": str(repo)}))
        run("status", cwd=copy, code=3)
        assert remembered_in(checkout) == ["Use integer cents"]


def test_a_known_checkout_needs_no_git_even_when_it_is_moved(copy, repo, tmp_path, monkeypatch):
    remembered_in(repo)
    git("worktree", "add", str(tmp_path / "tree"))
    monkeypatch.setenv("PATH", "")
    assert find_binding(tmp_path / "tree").name == "acme/shop"
    assert find_binding(shutil.move(repo, tmp_path / "moved")).name == "acme/shop"


def test_init_in_a_subfolder_says_what_it_renamed_and_can_make_a_project_there(store, repo):
    remember(store, "Use integer cents")
    (api := repo / "api").mkdir()
    said = run("init", "--project", "api", cwd=api).stdout
    assert "renamed acme/shop" in said
    assert "`mneia init --workspace acme --project shop`" in said
    assert "`mneia init --here`" in said
    run("init", "--here", cwd=api)
    run("init", "--project", "gateway", cwd=api)
    assert (find_binding(api).project, find_binding(repo).project) == ("gateway", "api")
    assert (remembered_in(api), remembered_in(repo)) == ([], ["Use integer cents"])
    assert "api/.mneia/config.json" in git("status", "--porcelain", "-uall")


def test_a_slip_in_the_binding_is_named_and_nobody_is_told_to_delete_it(store, repo):
    (repo / ".mneia" / "config.json").write_text('{"workspace": "acme", "project": "shop",}')
    with pytest.raises(NotSetUpError) as refusal:
        find_binding(repo)
    assert "trailing commas" in refusal.value.fix
    assert "would start an empty memory" in refusal.value.fix
