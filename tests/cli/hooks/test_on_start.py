import json
import os
import sqlite3
import subprocess
import sys
import time
from pathlib import Path

import pytest

from mneia_tui.base import home, settings
from mneia_tui.base.git import branch_of
from mneia_tui.capture import markers
from mneia_tui.memory import binding
from mneia_tui.memory.bind import bind
from mneia_tui.memory.db import database, journal_rows
from mneia_tui.memory.store import Store
from tests.cli.hooks.agent import Agent, context
from tests.commands import MNEIA, git, run
from tests.memories import propose, remember
from tests.waiting import PATIENCE

RULE = "Never store money as floats"
HOOKS = ("session-start", "prompt", "stop", "pre-compact", "session-end")


def packs(store):
    return journal_rows.of_type(store.db, "memory.injected")


@pytest.mark.parametrize("client", ["claude-code", "codex"])
def test_every_kind_of_start_gets_the_constraints_in_full(store, client):
    remember(store, RULE, body="Totals were off by a cent.")
    agent = Agent(store, client)
    for source in ("startup", "compact", "resume", "clear"):
        reply = agent.fire("session-start", source=source)
        text = packs(store)[0].text["text"]
        shaped = {"hookEventName": "SessionStart", "additionalContext": text}
        assert reply == {"hookSpecificOutput": shaped}
        assert f"{RULE}\n  > Totals were off by a cent." in text
    assert [(p.data["client"], p.data["session"]) for p in packs(store)] == [(client, "s1")] * 4


def test_gemini_gets_it_with_the_prompt_after_each_loss(store):
    remember(store, RULE)
    agent = Agent(store, "gemini")
    agent.says("Hello.")

    def append(record):
        with agent.transcript.open("a") as file:
            file.write(json.dumps(record) + "\n")

    for lose in (
        lambda: agent.fire("session-start", source="startup"),
        lambda: agent.fire("session-start", source="resume"),
        lambda: agent.fire("pre-compact", trigger="manual"),
        lambda: append({"id": "x", "type": "user", "content": [{"text": "<state_snapshot>…"}]}),
        lambda: append({"$rewindTo": "x"}),
    ):
        assert not lose()
        shaped = agent.fire("prompt", prompt="Go on.")["hookSpecificOutput"]
        assert shaped["hookEventName"] == "BeforeAgent"
        assert RULE in shaped["additionalContext"]
        agent.fire("pre-compact", trigger="auto")
        assert agent.fire("prompt", prompt="And on.") == {}
    agent.settle()


def test_cursor_gets_one_brief_though_it_runs_two_hooks(store):
    remember(store, RULE)
    agent = Agent(store, "cursor")
    first, second = (agent.fire("session-start", flag=flag) for flag in ("claude-code", "cursor"))
    assert list(first) == ["additional_context"]
    assert RULE in context(first)
    assert second == {}
    assert agent.fire("prompt", prompt="money") == {"continue": True}


def test_the_brief_stays_under_the_cap_whatever_the_budget(store):
    for number in range(150):
        remember(store, f"Keep the {'long ' * 20}rule n{number} in mind")
    Path(settings.path()).write_text("[brief]\nbudget = 50000\n")
    text = context(Agent(store).fire("session-start"))
    assert 5000 < len(text.encode()) <= 10_000
    assert "left out" in text


def test_each_prompt_adds_only_what_is_new_and_bears_on_it(store, repo):
    remember(store, "Refunds need a second approver")
    remember(store, "Refunds are logged")
    (repo / "CLAUDE.md").write_text("- Refunds are logged\n")
    facts = ("Refunds are kept in the ledger table", "The logo is green")
    for title in facts:
        propose(store, title, "fact")
    agent = Agent(store)
    assert "logged" not in context(agent.fire("session-start"))

    text = context(agent.fire("prompt", prompt="Where are refunds kept?"))
    assert facts[0] in text
    assert not any(word in text for word in ("approver", "logo", "logged"))
    assert facts[1] in context(agent.fire("prompt", prompt="What colour is the logo?"))
    assert agent.fire("prompt", prompt="Is the logo kept with the refunds?") == {}


def test_a_missed_start_is_made_up_for_at_the_prompt(store):
    remember(store, RULE)
    assert RULE in context(Agent(store).fire("prompt", prompt="Hello"))
    assert markers.load(store.binding, "claude-code", "s1")


def test_a_session_stays_with_its_project_when_its_shell_moves(store, repo, monkeypatch):
    git("init", "-q", nested := repo / "vendor")
    with Store(other := bind(nested, "acme", "vendor")) as vendor:
        remember(vendor, "Vendored code is never edited")
    monkeypatch.setenv("CLAUDE_PROJECT_DIR", str(repo))
    agent = Agent(store).started()
    assert agent.fire("prompt", prompt="Edit the vendored code", cwd=str(nested)) == {}
    assert markers.every(other) == []


def test_a_binding_that_does_not_parse_is_named_once(store, repo):
    agent = Agent(store)
    (repo / ".mneia/config.json").write_text("<<<<<<< HEAD\n")
    assert "config.json is not valid JSON" in agent.fire("session-start")["systemMessage"]
    assert agent.fire("stop") == {}


def test_a_start_runs_the_chores_and_reads_only_sessions_that_fell_silent(store):
    ended, running = (Agent(store, "codex", name).started() for name in ("ended", "running"))
    ended.says("Never push to main in this repo.")
    running.says("Never store money as floats in this repo.")
    os.utime(ended.transcript, (time.time() - 3600,) * 2)
    agent = Agent(store)
    Path(markers.folder(store.binding), "chores").unlink()
    agent.started().settle()
    assert [item.provenance.session for item in store.items(store.queue())] == ["ended"]
    assert len(os.listdir(binding.backups_folder(store.binding))) == 1


def test_a_start_says_what_waits_and_a_stop_claims_no_other_task_s_cards(store):
    propose(store, RULE)
    agent = Agent(store)
    notice = "mneia: 1 card waits for your review. Run `mneia` in a terminal."
    assert agent.fire("session-start")["systemMessage"] == notice
    assert agent.fire("stop") == {}

    propose(store, "Never push to main")
    assert agent.fire("stop") == {}

    assert "2 cards wait" in agent.fire("session-start")["systemMessage"]
    assert agent.fire("stop") == {}


def test_a_locked_store_and_an_open_pipe_hold_nothing_up(store):
    remember(store, RULE)
    payload = Agent(store).payload().encode()
    command = [MNEIA, "hook", "session-start", "--client", "claude-code"]
    with store.transaction():
        for sent in (payload, payload[:-9], b""):
            with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as hook:
                hook.stdin.write(sent)
                hook.stdin.flush()
                # Sooner than a command would give up on the lock. The benchmark has the time.
                assert hook.wait(database.WAIT_SECONDS / 2) == 0
                assert (RULE.encode() in hook.stdout.read()) == (sent == payload)
    assert packs(store) == []
    Store(store.binding).close()
    assert len(packs(store)) == 1


def test_a_store_from_a_later_version_is_left_alone(store):
    remember(store, RULE)
    store.db.execute("PRAGMA user_version = 99")
    store.close()
    file = Path(binding.store_path(store.binding))
    before = file.read_bytes()
    agent = Agent(store)
    agent.says("Never push to main.", 6)

    replies = [agent.fire(hook) for hook in HOOKS]
    agent.settle()

    assert "Upgrade mneia" in replies[0]["systemMessage"]
    assert not any(map(context, replies))
    assert "later mneia" in run("doctor", "--repair", code=1).stdout
    assert file.read_bytes() == before
    assert sqlite3.connect(file).execute("PRAGMA user_version").fetchone() == (99,)


def test_the_brief_is_delivered_when_its_marker_cannot_be_written(store):
    remember(store, RULE)
    agent = Agent(store)
    Path(markers.path(store.binding, "claude-code", "s1")).mkdir()
    reply = agent.fire("session-start")
    assert RULE in context(reply)
    assert "mneia doctor" in reply["systemMessage"]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_a_payload_with_byte_order_marks_reads_like_a_clean_one(store, repo, encoding):
    (folder := repo / "Zoë's src").mkdir()
    payload = json.dumps({"session_id": "../../x", "cwd": str(folder)}, ensure_ascii=False)
    done = subprocess.run(
        [MNEIA, "hook", "--client=codex", "session-start"],
        input=f"\ufeff\ufeff{payload}\r\n".encode(encoding),
        capture_output=True,
        timeout=PATIENCE,
    )
    assert "<mneia-brief>" in context(json.loads(done.stdout))
    assert [marker.session for marker in markers.every(store.binding)] == ["../../x"]
    Agent(store).settle()


@pytest.mark.parametrize("hook", HOOKS)
def test_bad_input_and_unbound_folders_are_met_with_silence(store, tmp_path, hook):
    odd = {"cwd": 3, "session_id": [], "transcript_path": "/\0", "workspace_roots": "x"}
    unbound = {"cwd": str(tmp_path), "session_id": "s1"}
    for payload in ("", "[]", "{", "[" * 100_000, "{}", json.dumps(odd), json.dumps(unbound)):
        done = run("hook", hook, "--client", "codex", stdin=payload)
        assert done.stdout + done.stderr == ""
    for flags in ([], ["--client"], ["--client", "vi"]):
        assert "Usage" in run("hook", hook, *flags).stderr
    assert not Path(home.path("sessions")).exists()


def test_hooks_import_nothing_slow(store, repo):
    (repo / "CLAUDE.md").write_text("- Use tabs\n")
    Path(settings.path()).write_text('[app]\ntheme = "textual-light"\n')
    remember(store, RULE)
    agent = Agent(store)
    agent.says("Hello.", 6)
    slow = {"typer", "click", "rich", "textual", "httpx", "mcp", "pydantic", "typing"}
    slow |= {"dataclasses", "pathlib", "subprocess", "socket", "datetime"}

    def imported(*arguments):
        command = [sys.executable, "-X", "importtime", *arguments]
        done = subprocess.run(
            command, input=agent.payload(prompt="money"), capture_output=True, text=True
        )
        return {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}

    # Only the first start after CLAUDE.md has changed loads the Markdown parser.
    assert "markdown_it" in imported(MNEIA, "hook", "session-start", "--client", "claude-code")
    anyway = imported("-c", "pass")
    for hook in HOOKS:
        modules = imported(MNEIA, "hook", hook, "--client", "claude-code") - anyway
        assert "mneia_cli.hooks" in modules
        # A Python whose `posix_spawn` cannot detach starts the capture with `subprocess`.
        excused = set() if hook in ("session-start", "prompt") else {"subprocess"}
        assert not (slow - excused) & modules, hook
    agent.settle()


def test_the_branch_is_read_without_git(repo, tmp_path):
    git("commit", "-q", "--allow-empty", "-m", "Start")
    git("worktree", "add", "-q", "-b", "fix/réfunds", tree := tmp_path / "tree")
    (repo / "src").mkdir()
    assert (branch_of(str(repo / "src")), branch_of(str(tree))) == ("main", "fix/réfunds")
    git("switch", "-q", "--detach")
    assert branch_of(str(repo)) is None
