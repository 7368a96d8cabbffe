import shutil
import subprocess

import pytest

from mneia_tui.transcripts.discovery import RemovedWorktrees
from mneia_tui.transcripts.reader import find_sessions
from tests.capture.sessions import CLIENTS, COMMIT, session_path, write_session
from tests.transcripts.reading import CHAT

each_client = pytest.mark.parametrize("client", CLIENTS)


def git(folder, *arguments):
    identity = ["-c", "user.name=Dev", "-c", "user.email=dev@example.com"]
    command = ["git", "-C", folder, *identity, *arguments]
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout.strip()


def commit(folder):
    return git(folder, "commit", "--allow-empty", "-m", f"Work in {folder}")


def repository(folder, branch="main"):
    folder.mkdir(parents=True)
    git(folder, "init", "-b", branch)
    commit(folder)
    return folder


def found(root):
    return [session.session for session in find_sessions([root], RemovedWorktrees(root))]


@pytest.fixture
def shop(tmp_path):
    return repository(tmp_path / "code/shop")


@pytest.fixture
def ran(home):
    def ran(client, cwd, turns=CHAT):
        path = session_path(home, client, cwd, "s1")
        branch = git(cwd, "branch", "--show-current")
        write_session(path, turns, client=client, cwd=cwd, branch=branch)
        path.write_text(path.read_text().replace(COMMIT, git(cwd, "rev-parse", "HEAD")))

    return ran


@each_client
def test_a_removed_worktree_inside_the_repository_is_its_own(shop, ran, client):
    git(shop, "worktree", "add", "-b", "fix", tree := shop / ".claude/worktrees/x")
    ran(client, tree)
    git(shop, "worktree", "remove", tree)
    assert found(shop) == ([] if client == "cursor" else ["s1"])  # Cursor names no folder.


@pytest.mark.parametrize("client", ["claude-code", "codex", "copilot"])
def test_a_commit_shows_whose_worktree_it_was_wherever_it_lay(shop, tmp_path, ran, client):
    tree = tmp_path / "scratch"
    git(shop, "worktree", "add", "-b", "fix", tree)
    ran(client, tree, [*CHAT, ("tool", "git commit", commit(tree), False)])
    git(shop, "worktree", "remove", tree)
    assert found(shop) == ["s1"]


@each_client
@pytest.mark.parametrize("branch", ["main", "fix"])
@pytest.mark.parametrize(
    "place",
    ["code/blog", "code/shop-fix", "code/shop.worktrees/a", "old/shop"],
)
def test_another_deleted_repositorys_session_stays_out(shop, tmp_path, ran, client, branch, place):
    git(shop, "branch", "fix")
    other = repository(tmp_path / place, branch)
    ran(client, other)
    shutil.rmtree(other)
    assert found(shop) == []


@pytest.mark.parametrize("client", ["claude-code", "codex", "gemini"])
def test_a_foreign_commit_outweighs_a_fitting_name(shop, ran, client):
    git(shop, "branch", "fix")
    other = repository(shop.parent / "shop-fix", "fix")
    ran(client, other, [*CHAT, ("tool", "git commit", commit(other), False)])
    shutil.rmtree(other)
    assert found(shop) == []


@each_client
def test_a_folder_that_is_still_there_is_no_removed_worktree(shop, ran, client):
    git(shop, "branch", "fix")
    ran(client, repository(shop.parent / "shop-fix", "fix"))
    assert found(shop) == []


@pytest.mark.parametrize(("name", "ours"), [("shop", True), ("blog", False)])
def test_a_remote_decides_when_the_commit_is_lost(shop, tmp_path, name, ours):
    git(shop, "remote", "add", "origin", "git@example.com:team/shop.git")
    facts = {"commit": COMMIT, "remote": f"https://example.com/team/{name}"}
    assert RemovedWorktrees(shop).held(tmp_path / "s", str(tmp_path / "gone"), **facts) is ours
