"""Calls that a guard holds, or puts to the person, through the real hooks."""

import json
import os
from dataclasses import replace

import pytest

from mneia_tui.capture import markers
from mneia_tui.memory.verdicts import Verdicts
from tests.cli.hooks.agent import Agent, call, context, read, refusal, remember
from tests.commands import run
from tests.memories import PERSON, SCRIPT, propose


@pytest.mark.parametrize(
    ("client", "tool"),
    [
        ("claude-code", "Bash"),
        ("codex", "Bash"),
        ("gemini", "run_shell_command"),
        ("cursor", "Shell"),
    ],
)
def test_a_guard_holds_a_command_until_the_agent_makes_it_again(store, client, tool):
    guard = remember(store, "Use pnpm", commands=("npm install",), guard=True)
    agent = Agent(store, client).started()
    assert not refusal(call(agent, tool, command='grep "npm install" README.md'))
    reason = refusal(call(agent, tool, command="cd web && npm install secret-package"))
    assert f"[{guard.short_id}] Use pnpm" in reason
    assert call(agent, tool, command="cd web && npm install secret-package", description="2") == {}
    agent.fire("session-start", source="compact")
    assert not refusal(call(agent, tool, command="npm install"))
    assert "1 call held (1 then run)" in run("status").stdout
    assert "secret-package" not in run("log", "--json").stdout


def test_the_person_is_told_which_guard_held_a_call(store):
    remember(store, "Use pnpm", commands=("npm install",), guard=True)
    reply = call(Agent(store), "Bash", command="npm install")
    assert reply["systemMessage"] == "mneia: Your guard held this call once: Use pnpm"


def test_a_guard_holds_a_change_and_never_a_read(store):
    remember(store, "Generated code is never edited", paths=("gen/api.py",), guard=True)
    agent = Agent(store)
    assert "Generated" in read(agent, "gen/api.py")
    assert call(agent, "Bash", command="cat gen/api.py > copy.py") == {}
    assert refusal(call(agent, "Edit", file_path="gen/api.py"))
    for n, line in enumerate(("sed -i s/a/b/ gen/api.py", "rm -rf gen")):
        assert refusal(call(Agent(store, session=f"other{n}"), "Bash", command=line))


def test_nothing_is_held_without_a_person_or_without_a_record_of_the_hold(store):
    propose(store, "Avoid yarn", commands=["yarn"], guard=True)
    item = propose(store, "Avoid bower", commands=["bower"], guard=True)
    Verdicts(store, SCRIPT).confirm(item.id)
    agent = Agent(store)
    assert not refusal(call(agent, "Bash", command="yarn; bower"))

    remember(store, "Use pnpm", commands=("npm",), guard=True)
    os.remove(claims := markers.path(store.binding, "claude-code", "s1", "claims"))
    os.makedirs(claims)
    assert "Use pnpm" in context(call(agent, "Bash", command="npm install"))


def test_every_call_of_one_answer_is_held_and_each_is_counted_as_it_ends(store):
    guard = remember(store, "Generated code is never edited", paths=("gen/**",), guard=True)
    agent = Agent(store).started()
    assert all(refusal(call(agent, "Edit", file_path=f"gen/{name}.py")) for name in "abc")
    assert "3 calls held (none then run)" in run("show", guard.id).stdout
    assert not any(refusal(call(agent, "Edit", file_path=f"gen/{name}.py")) for name in "aabd")
    assert "3 calls held (2 then run)" in run("show", guard.id).stdout


@pytest.mark.parametrize("line", ["cp x api/gen/", "rm -rf api", "git -C api rm gen/a.ts"])
def test_a_guard_on_a_folder_holds_whatever_may_change_it(store, line):
    remember(store, "Generated code is never edited", paths=("api/gen/**",), guard=True)
    assert not refusal(call(Agent(store), "Bash", command="ls api/gen && cp x api/general"))
    assert refusal(call(Agent(store), "Bash", command=line))


def test_a_guard_that_asks_puts_every_call_to_the_person(store):
    guard = remember(
        store, "Never force-push", commands=("git push --force",), guard=True, ask=True
    )
    agent = Agent(store).started()
    for _ in range(3):
        reply = call(agent, "Bash", command="git push -f")["hookSpecificOutput"]
        assert reply["permissionDecision"] == "ask"
        assert "Never force-push" in reply["permissionDecisionReason"]
    assert call(agent, "Bash", command="git push") == {}
    assert "3 calls put to you" in run("show", guard.id).stdout


def test_where_a_client_cannot_ask_the_call_is_held_each_time(store):
    remember(store, "Never force-push", commands=("git push --force",), guard=True, ask=True)
    agent = Agent(store, "codex").started()
    for _ in range(3):
        assert "ask the person" in refusal(call(agent, "Bash", command="git push -f"))


def test_a_script_cannot_make_a_guard_ask_or_stop_asking(store):
    words = ("add", "Avoid yarn", "--kind", "decision", "--command", "yarn", "--ask")
    assert "Only a person" in run(*words, code=1).stderr
    asking = remember(store, "Never force-push", commands=("git push -f",), guard=True, ask=True)
    run("edit", asking.id, "--no-ask")
    assert json.loads(run("show", asking.id, "--json").stdout)["items"][0]["ask"] is True
    lifted = Verdicts(store, PERSON).edit(asking.id, replace(asking.wording, guard=False)).item
    assert not lifted.ask


@pytest.mark.parametrize(
    ("scope", "line"),
    [
        ({"paths": ("app/gen/api.py",)}, "rm -rf app/gen/*"),
        ({"paths": ("app/gen/api.py",)}, "cd app && sed -i s/a/b/ */*.py"),
        ({"paths": ("**/gen/**",)}, "rm -rf app/gen"),
        ({"commands": ("NODE_ENV=production npm start",)}, "NODE_ENV=production npm start"),
    ],
)
def test_a_guard_holds_a_wildcard_a_nested_folder_and_a_setting(store, repo, scope, line):
    (repo / "app/gen").mkdir(parents=True)
    (repo / "app/gen/api.py").touch()
    remember(store, "Keep off it", guard=True, **scope)
    assert not refusal(call(Agent(store), "Bash", command="rm app/*.py app/gen.md; npm start"))
    assert refusal(call(Agent(store), "Bash", command=line))
