"""What is told during a session, through the real hooks."""

import json
import os
import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest

from mneia_tui.base import toml_edit
from mneia_tui.capture import pauses
from mneia_tui.memory.db import projection
from mneia_tui.memory.verdicts import Verdicts
from tests.cli.hooks.agent import Agent, call, context, packs, read, remember
from tests.commands import MNEIA, git, run
from tests.memories import PERSON, propose

CENTS = "Amounts are integer cents"
PATCH = "*** Begin Patch\n*** Update File: billing/tax.py\n@@\n-a\n+b\n*** End Patch"


@pytest.fixture
def rule(store):
    return remember(store, CENTS, paths=("billing/**",))


@pytest.mark.parametrize(
    ("client", "hook", "tool", "given"),
    [
        ("claude-code", "tool", "Grep", {"pattern": "total", "path": "billing"}),
        ("claude-code", "tool", "Glob", {"pattern": "billing/**/*.py"}),
        ("claude-code", "tool", "Write", {"file_path": "billing/new.py"}),
        ("codex", "tool", "Bash", {"command": "cd billing && sed -n 1,9p tax.py"}),
        ("codex", "tool", "apply_patch", {"command": PATCH}),
        ("gemini", "after-tool", "read_file", {"file_path": "billing/tax.py"}),
        ("cursor", "after-tool", "Read", {"file_path": "billing/tax.py"}),
    ],
)
def test_a_files_item_comes_with_the_first_call_on_it(store, rule, client, hook, tool, given):
    agent = Agent(store, client)
    if hook == "after-tool":
        assert call(agent, tool, **given) == {}
    text = context(call(agent, tool, hook, **given))
    assert f"[{rule.short_id}] {CENTS}" in text
    assert call(agent, tool, hook, **given) == {}
    assert [pack.text["text"] for pack in packs(store)] == [text]


def test_it_stays_out_of_the_brief_and_comes_again_in_a_new_context(store, rule):
    agent = Agent(store)
    assert CENTS not in context(agent.fire("session-start", source="startup"))
    assert not read(agent, "README.md")
    assert CENTS in read(agent, "billing/tax.py")
    assert CENTS in read(agent, "billing/tax.py", agent_id="helper")
    for source, is_new in (("resume", False), ("compact", True), ("clear", True)):
        agent.fire("session-start", source=source)
        assert bool(read(agent, "billing/tax.py")) == is_new


def test_a_file_is_known_from_a_subfolder_through_a_link_and_in_a_worktree(store, repo, rule):
    (repo / "billing").mkdir()
    (repo / "money").symlink_to("billing")
    (link := repo.parent / "link").symlink_to(repo)
    git("commit", "-q", "--allow-empty", "-m", "Start")
    git("worktree", "add", "-q", tree := repo / ".trees/one")
    for n, (path, cwd) in enumerate(
        [
            ("tax.py", repo / "billing"),
            ("money/tax.py", repo),
            (link / "billing/tax.py", link),
            (tree / "billing/tax.py", repo),
            (repo / "billing/tax.py", tree),
        ]
    ):
        assert CENTS in read(Agent(store, session=f"s{n}"), path, cwd=str(cwd)), path
    assert not read(Agent(store), repo.parent / "other/billing/tax.py")


def test_parallel_calls_tell_each_item_once(store):
    items = [remember(store, f"Module m{n} has its own owner", paths=(f"m{n}/",)) for n in range(3)]
    agent, paths = Agent(store), [f"m{n % 3}/a.py" for n in range(9)]
    with ThreadPoolExecutor(len(paths)) as pool:
        text = "".join(pool.map(lambda path: read(agent, path), paths))
    assert [text.count(item.short_id) for item in items] == [1, 1, 1]
    assert not any(read(agent, path) for path in paths[:3])


def test_a_commands_item_that_the_brief_had_no_room_for_comes_with_its_program(store):
    toml_edit.change_setting("brief", "budget", 120)
    wanted = "The forge wants a summary, a test plan, the ticket's number and a list of the risks"
    fact = remember(store, wanted, "fact", commands=("gh pr",))
    remember(store, "Keep every page of the manual short, and say each thing in one place only")
    agent = Agent(store)
    assert fact.short_id not in context(agent.fire("session-start"))
    assert call(agent, "Bash", command="echo gh pr") == {}
    assert f"{fact.title} (for gh pr)" in context(call(agent, "Bash", command="gh auth status"))


def test_a_branch_and_a_last_day_bound_what_is_told(store, monkeypatch):
    monkeypatch.setenv("MNEIA_NOW", "2027-01-31T12:00:00Z")
    remember(store, "Only fixes go in", on_branch="release")
    remember(store, "The schema is frozen", expires="2027-01-31", paths=("db/**",))

    def told(session):
        agent = Agent(store, session=session)
        text = context(agent.fire("session-start")) + read(agent, "db/schema.sql")
        return "fixes" in text, "frozen" in text, "left out" in text

    assert told("s1") == (False, True, True)
    git("switch", "-qc", "release")
    monkeypatch.setenv("MNEIA_NOW", "2027-02-02T12:00:00Z")
    assert told("s2") == (True, False, False)


def test_a_prompt_brings_its_subject_or_its_file_and_is_otherwise_met_with_silence(store, rule):
    propose(store, "New invoices are numbered by the ledger", "fact")
    agent = Agent(store).started()
    for prompt in ("Add a new one", "Thanks, go on", "<private>the ledger invoices</private> ok"):
        assert agent.fire("prompt", prompt=prompt) == {}
    assert len(packs(store)) == 1
    assert "ledger" in context(agent.fire("prompt", prompt="How are invoices numbered?"))
    assert agent.fire("prompt", prompt="How are invoices numbered?") == {}
    text = context(agent.fire("prompt", prompt="Look at @billing/tax.py:12."))
    assert f"{CENTS} (in billing/**)" in text


def test_pauses_and_the_setting_for_unconfirmed_items_hold(store, monkeypatch):
    remember(store, "Use pnpm", commands=("npm install",), guard=True)
    propose(store, CENTS, paths=["billing/**"])
    agent = Agent(store)
    pauses.begin(store.binding, "s1", [])
    assert call(agent, "Bash", command="npm install; cat billing/tax.py") == {}
    assert "(unreviewed)" in read(Agent(store, session="s2"), "billing/tax.py")
    toml_edit.change_setting("brief", "unconfirmed", False)
    assert not read(Agent(store, session="s3"), "billing/tax.py")
    monkeypatch.setenv("MNEIA_OFF", "1")
    assert call(Agent(store, session="s4"), "Bash", command="npm install") == {}


def test_a_subagent_gets_the_constraints_and_what_bears_on_its_task(store):
    remember(store, "Never log card numbers")
    remember(store, "Refunds are kept in the ledger table", "fact")
    remember(store, "The logo is green", "fact")
    agent = Agent(store).started()
    assert call(agent, "Agent", prompt="Find where refunds are kept") == {}
    shaped = agent.fire("subagent-start", agent_id="a1")["hookSpecificOutput"]
    assert shaped["hookEventName"] == "SubagentStart"
    found = [word in shaped["additionalContext"] for word in ("card", "ledger", "logo")]
    assert found == [True, True, False]


def test_a_brief_told_before_is_stored_once_and_forget_reaches_every_telling(store):
    item = remember(store, "Never mention the zebra project")
    agent = Agent(store)
    texts = [context(agent.fire("session-start")) for _ in range(3)]
    stored = "SELECT count(*) FROM journal JOIN texts USING (seq) WHERE item IS NULL AND instr({})"
    assert store.db.execute(stored.format("text, 'zebra'")).fetchone()[0] == 1
    assert [(p.text["text"], p.data["items"]) for p in packs(store)] == [(texts[0], [item.id])] * 3
    assert run("brief", "--replay", packs(store)[0].id).stdout.strip() == texts[0]
    assert run("export").stdout.count("<mneia-brief>") == 3
    with store.transaction():
        projection.rebuild(store.db)
    assert json.loads(run("show", item.id, "--json").stdout)["uses"]["told"] == 3
    assert "1 item told in 1 session, 0 cited" in run("status").stdout

    Verdicts(store, PERSON).forget(item.id)
    assert [pack.text for pack in packs(store)] == [None] * 3


def test_a_preview_shows_a_files_or_a_commands_items_and_records_nothing(store, rule):
    guard = remember(store, "Use pnpm", commands=("npm install",), guard=True)
    assert CENTS in run("brief", "--path", "billing/tax.py").stdout
    shown = json.loads(run("brief", "--command", "sudo npm install", "--json").stdout)
    assert [item["id"] for item in shown["items"]] == shown["held_by"] == [guard.id]
    assert "Nothing is told" in run("brief", "--path", "README.md").stdout
    assert packs(store) == []


@pytest.mark.parametrize("given", [None, [], {"command": 3}, {"command": "cat '\0/\ud800.x"}])
def test_a_malformed_call_is_met_with_silence(store, rule, given):
    agent = Agent(store)
    assert agent.fire("tool", tool_name="Bash", tool_input=given) == {}
    assert "systemMessage" not in agent.fire("session-start")


def test_a_silent_call_loads_nothing_that_only_an_answer_needs(store, rule):
    payload = Agent(store).payload(tool_name="Bash", tool_input={"command": "cat src/a.py"})
    done = subprocess.run(
        [MNEIA, "hook", "tool", "--client", "codex"],
        input=payload,
        env=os.environ | {"PYTHONPROFILEIMPORTTIME": "1"},
        capture_output=True,
        text=True,
    )
    modules = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "mneia_tui.recall.calls" in modules
    assert not modules & {"typing", "dataclasses", "pathlib", "mneia_tui.recall.brief"}


def note(store, title, **scope):
    item = propose(store, title, kind="fact", **scope)
    assert item.is_note
    return item


def test_a_note_is_never_in_the_brief_and_comes_marked_after_what_a_person_confirmed(store, rule):
    quirk = note(store, "The tax test mocks the whole ledger", paths=["billing/tax.py"])
    trap = note(store, "The linter needs its cache cleared first", commands=["make lint"])
    agent = Agent(store)
    brief = context(agent.fire("session-start"))
    assert quirk.short_id not in brief
    assert trap.short_id not in brief
    told = read(agent, "billing/tax.py")
    assert told.index(rule.short_id) < told.index(f"[{quirk.short_id}] (unreviewed")
    assert trap.short_id in context(call(agent, "Bash", command="make lint"))


def test_items_for_commands_leave_most_of_the_brief_unspent(store):
    for number in range(80):
        title = f"Before tool{number} runs, start service {number * 7919} and wait for its port"
        remember(store, title, "dead_end", commands=(f"tool{number}",))
    brief = context(Agent(store).fire("session-start"))
    assert 10 < brief.count("Before tool") < 40


def test_a_context_with_many_notes_gets_only_those_that_name_the_very_file(store):
    for number in range(30):
        note(store, f"Quirk{number} sits in part{number * 7919}", paths=["billing/**"])
    exact = note(store, "The tax test mocks the whole ledger", paths=["billing/tax.py"])
    agent = Agent(store)
    counts = [read(agent, f"billing/{n}.py").count("Quirk") for n in range(5)]
    assert counts == [6, 6, 6, 0, 0]
    assert exact.short_id in read(agent, "billing/tax.py")


def test_what_a_client_wraps_around_a_prompt_is_not_its_subject(store, rule):
    agent = Agent(store).started()
    wrapping = f"<system_instruction>\n{'Mind billing/tax.py. ' * 200}\n</system_instruction>\n"
    assert agent.fire("prompt", prompt=f"{wrapping}Tidy the logo") == {}
    assert CENTS in context(agent.fire("prompt", prompt=f"{wrapping}Open billing/vat.py"))
    assert packs(store)[0].text["task"] == "Open billing/vat.py"
