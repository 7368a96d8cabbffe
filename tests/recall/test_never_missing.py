"""A confirmed rule is told and held wherever it applies."""

import json
import subprocess
from dataclasses import replace

import pytest

from mneia_tui.capture import direct
from mneia_tui.errors import RefusedError
from mneia_tui.memory.bind import bind
from mneia_tui.memory.item import Wording
from mneia_tui.memory.store import Store
from mneia_tui.memory.verdicts import Verdicts, merge_items
from mneia_tui.team import protocol
from tests.cli.hooks.agent import Agent, context
from tests.cli.installer.desk import read, write
from tests.commands import MNEIA, git, run, run_json
from tests.memories import PERSON

RULE = "Never edit the generated client"


def add(store, title=RULE, **scope):
    return direct.add(store, PERSON, Wording("constraint", title, **scope)).item


def commit():
    git("add", "-A")
    git("commit", "-qm", "Work", "--allow-empty")


def is_held(agent, tool="Edit", **given):
    reply = agent.fire("tool", tool_name=tool, tool_input=given)
    return reply.get("hookSpecificOutput", {}).get("permissionDecision") == "deny"


@pytest.mark.parametrize("checkout", [("switch", "-q", "old"), ("sparse-checkout", "set", "src")])
def test_init_makes_no_second_project_where_the_binding_is_not_checked_out(repo, checkout):
    commit()
    git("branch", "old")
    project = bind(repo).id
    commit()
    git(*checkout)

    event = json.dumps({"session_id": "s1", "cwd": str(repo)})
    assert (
        "Nothing is told here"
        in run("hook", "session-start", "--client", "codex", stdin=event).stdout
    )
    fix = run_json("init", code=1)["fix"]

    subprocess.run(fix.split("`")[1].split(), check=True, capture_output=True)
    assert run_json("init")["id"] == project


@pytest.mark.parametrize(
    ("glob", "path"),
    [
        ("src/app/[locale]/**/*.tsx", "src/app/[locale]/shop/page.tsx"),
        ("**/[[...slug]]/*.tsx", "app/[[...slug]]/page.tsx"),
        ("db/v[12].sql", "db/v2.sql"),
    ],
)
def test_brackets_are_a_name_and_a_class(store, glob, path):
    add(store, paths=(glob,))
    assert RULE in run("brief", "--path", path).stdout


def test_a_body_that_looks_like_a_scope_stays_text_also_at_a_teammates(store):
    body = 'An example:\nmneia-scope: {"expires": "2020-01-01"}'
    item = add(store, body=body)
    assert (item.body, item.expires) == (body, None)
    past = store.history(item.id)
    sent = [protocol.decode(protocol.encode(entry)) for entry in past.entries]
    assert type(past)(sent).item().wording == item.wording


def test_a_merge_keeps_the_guard_or_is_refused(store, repo):
    guarded = add(store, paths=("gen/**",), guard=True)
    kept, everywhere = add(store, "Regenerate it", paths=("api/**",)), add(store, "Be careful")
    verdicts = Verdicts(store, PERSON)
    verdicts.edit(kept.id, replace(kept.wording, kind="decision"))
    with pytest.raises(RefusedError, match="has a guard"):
        merge_items(verdicts, everywhere.id, [guarded.id])
    merge_items(verdicts, kept.id, [guarded.id])
    assert is_held(Agent(store), file_path=f"{repo}/gen/a.ts")


def test_an_item_for_a_branch_holds_while_that_is_rebased(store, repo):
    commit()
    for branch in ("feat", "main"):
        git("switch", "-qC", branch, "main")
        write(repo / "a.txt", branch)
        commit()
    git("switch", "-q", "feat")
    add(store, paths=("a.txt",), on_branch="feat", guard=True)
    assert subprocess.run(["git", "rebase", "main"], capture_output=True).returncode
    assert is_held(Agent(store), file_path=f"{repo}/a.txt")


@pytest.mark.parametrize("is_root_bound", [True, False])
@pytest.mark.parametrize("command", ["rm web/gen/a.ts", "cd web && npm install"])
def test_a_subprojects_rule_holds_in_a_session_at_the_root(repo, is_root_bound, command):
    (repo / "web").mkdir()
    if is_root_bound:
        bind(repo)
    with Store(bind(repo / "web", here=True)) as web:
        add(web, paths=("gen/**",), commands=("npm install",), guard=True)
        agent = Agent(web)
    agent.root = str(repo)
    assert not is_held(agent, "Bash", command="npm install && rm gen/a.ts")
    assert is_held(agent, "Bash", command=command)


def test_a_subprojects_general_rules_come_with_the_first_call_into_it(store, repo):
    (repo / "web").mkdir()
    with Store(bind(repo / "web", here=True)) as web:
        add(web)
    call = {"tool_name": "Write", "tool_input": {"file_path": f"{repo}/web/a.ts"}}
    assert [RULE in context(Agent(store).fire("tool", **call)) for _ in range(2)] == [True, False]


@pytest.mark.parametrize(
    "command",
    [
        r"Set-Content src\gen\a.py 'x = 1'",
        r'Set-Content -Path:"$PWD\src\gen\[id].py" x',
        r"Set-Location src; Remove-Item a.txt,gen\a.py",
        r"Remove-Item src\gen -Recurse",
    ],
)
def test_powershells_ways_to_write_a_file_are_seen(store, command):
    add(store, paths=("src/gen/**",), guard=True)
    assert is_held(Agent(store), "PowerShell", command=command)


def test_with_ones_own_and_the_teams_hooks_the_brief_comes_once(store, repo, home, monkeypatch):
    add(store)
    monkeypatch.setenv("PATH", f"{MNEIA.removesuffix('/mneia')}:/usr/bin:/bin")
    agent, told = Agent(store), []
    for scope, top in (("user", home), ("project", repo)):
        run("install", "--client", "claude-code", "--scope", scope)
        (handler,) = read(top / ".claude/settings.json")["hooks"]["SessionStart"][0]["hooks"]
        done = subprocess.run(
            ["sh", "-c", handler["command"]], input=agent.payload(), capture_output=True, text=True
        )
        told.append(RULE in context(json.loads(done.stdout or "{}")))
    assert told == [True, False]


def test_a_tracked_local_file_gets_no_path_of_this_machine(repo):
    local = write(repo / ".claude/settings.local.json", "{}")
    git("add", "-f", local)
    run("install", "--client", "claude-code", "--scope", "project")
    assert local.read_text() == "{}"


def test_an_uninstall_names_other_checkouts_and_leaves_them_their_ignore_line(repo, tmp_path):
    commit()
    git("worktree", "add", other := tmp_path / "other")
    for folder in (repo, other):
        run("install", "--client", "claude-code", "--scope", "project", cwd=folder)
    assert f"{other} still has mneia" in run("uninstall").stdout
    assert "settings.local" not in git("status", "--porcelain", "-uall", cwd=other)
    assert "still has" not in run("uninstall", cwd=other).stdout
    assert "mneia" not in (repo / ".git/info/exclude").read_text()
