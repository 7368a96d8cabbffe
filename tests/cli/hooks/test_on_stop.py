import json
import os
import signal
import subprocess
from pathlib import Path

import pytest

from mneia_tui.capture import failures, markers, schedule
from mneia_tui.capture.extractors.routes import save_choice
from mneia_tui.memory.db import journal_rows
from tests.capture.extractors.model.server import found, item
from tests.capture.extractors.model.stand_in import StandIn, claude_prints
from tests.capture.sessions import CLIENTS
from tests.cli.hooks.agent import Agent, context
from tests.commands import MNEIA, run, run_json
from tests.memories import titles
from tests.terminal import Terminal
from tests.waiting import eventually

RULE = "Never store money as floats in this repo."


def checkpoints(store):
    return journal_rows.of_type(store.db, "checkpoint.recorded")[::-1]


def has_the_rule(store):
    return ["money as floats" in title for title in titles(store, store.queue())] == [True]


@pytest.fixture
def model(tmp_path, monkeypatch):
    """A stand-in for Claude Code as the extractor. `sent()` is what each call was given."""
    stand_in = StandIn(tmp_path / "bin")
    monkeypatch.setenv("PATH", f"{stand_in.folder}:/usr/bin:/bin")
    log = tmp_path / "sent"
    log.touch()
    note = f"print(json.dumps(run['stdin']), file=open({str(log)!r}, 'a'), flush=True)\n"

    def answers(out=None, also="", **more):
        stand_in.install("claude", out or claude_prints({"items": []}), also=note + also, **more)

    stand_in.answers = answers
    stand_in.sent = lambda: list(map(json.loads, log.read_text().splitlines()))
    answers()
    return stand_in


@pytest.mark.parametrize("client", CLIENTS)
def test_a_stop_captures_at_the_sixth_entry_and_counts_again_from_there(store, client):
    agent = Agent(store, client).started()
    for expected in (1, 2):
        agent.says(RULE, 4)
        agent.writes([("tool", "pytest", "ok", False)])
        agent.fire("stop")
        assert not agent.children()
        assert len(checkpoints(store)) == expected - 1

        agent.writes([("assistant", "It is done.")])
        agent.fire("stop")
        agent.settle()
        assert [entry.data["trigger"] for entry in checkpoints(store)] == [
            "task_boundary"
        ] * expected
    assert has_the_rule(store)


def test_bookkeeping_is_not_counted(store):
    agent = Agent(store)
    agent.says("Hello.")
    copy = {"type": "api-request-blob", "message": {"role": "user", "content": "Hello."}}
    meta = {"type": "user", "isMeta": True, "message": {"role": "user", "content": "Caveat"}}
    with agent.transcript.open("a") as file:
        file.write("".join(f"{json.dumps(record)}\n" for record in (copy, meta, [1])) * 10 + '{"ty')
    assert schedule.count_entries(agent.client, str(agent.transcript), 0, 6) == 2


def test_no_capture_without_a_marker_or_while_a_stop_hook_is_active(store):
    agent = Agent(store)
    agent.says(RULE, 8)
    for hook in ("stop", "pre-compact", "session-end"):
        agent.fire(hook)
    agent.started().fire("stop", stop_hook_active=True)
    agent.settle()
    assert checkpoints(store) == []


def test_concurrent_stops_make_one_attempt(store, model):
    save_choice("claude-code")
    model.answers("Not logged in", code=1, sleep=2)  # So that a second attempt would call it again.
    agent = Agent(store).started()
    agent.says(RULE, 6)
    command = [MNEIA, "hook", "stop", "--client", "claude-code"]
    stops = [subprocess.Popen(command, stdin=subprocess.PIPE, text=True) for _ in range(6)]
    for stop in stops:
        stop.stdin.write(agent.payload())
        stop.stdin.close()
    assert [stop.wait() for stop in stops] == [0] * 6
    agent.settle()
    assert len(model.sent()) == 1


@pytest.mark.parametrize(
    ("hook", "trigger"), [("pre-compact", "pre_compaction"), ("session-end", "task_boundary")]
)
def test_a_short_tail_is_read_before_it_could_be_lost(store, hook, trigger):
    agent = Agent(store).started()
    agent.says(RULE)
    for _ in range(3):
        assert agent.fire(hook) == {}
    agent.settle()
    assert [entry.data["trigger"] for entry in checkpoints(store)] == [trigger]
    assert has_the_rule(store)


def test_opening_the_app_reads_the_tails_of_sessions_with_a_marker(store):
    agent = Agent(store, "codex").started()
    agent.says(RULE)
    Agent(store, session="unmarked").says("Never push to main in this repo.")
    with Terminal() as app:
        app.wait_for("money as floats")
    agent.settle()
    assert has_the_rule(store)


def test_what_a_killed_capture_left_is_picked_up(store, model):
    save_choice("claude-code")
    model.answers(also="parent = os.getppid()\nwhile os.getppid() == parent > 1: time.sleep(0.05)")
    agent = Agent(store).started()
    agent.says(RULE, 6)
    agent.fire("stop")
    eventually(model.sent)
    (child,) = agent.children()
    os.kill(child, signal.SIGKILL)
    agent.settle()

    save_choice("offline")
    agent.fire("stop")
    assert not agent.children()  # The marker moved on; the watermark did not.
    agent.says("Thanks.", 6)
    agent.fire("stop")
    agent.settle()
    assert has_the_rule(store)


@pytest.mark.parametrize("stops", [6, pytest.param(100, marks=pytest.mark.soak)])
def test_without_consent_many_stops_send_nothing(store, model, stops):
    agent = Agent(store).started()
    for number in range(stops):
        agent.says(f"Please look at ticket T{number:03}.")
        agent.fire("stop")
        agent.settle()
    assert [entry.data["turns"] for entry in checkpoints(store)] == [6] * (stops // 3)
    assert model.sent() == []


def test_a_model_reads_a_busy_session_now_and_then_and_each_turn_once(store, model):
    save_choice("claude-code")
    agent = Agent(store).started()
    for number in range(6):
        agent.says(f"Please look at ticket T{number}.", 6)
        agent.fire("stop")
        eventually(lambda n=number: len(checkpoints(store)) == min(n + 1, 2))
    agent.fire("session-end")
    agent.settle()
    new = ["".join(turn["text"] for turn in json.loads(sent)["turns"]) for sent in model.sent()]
    assert [[n for n in range(6) if f"T{n}" in text] for text in new] == [[0], [1], [2, 3, 4, 5]]


def test_a_commit_is_read_at_once(store, model):
    save_choice("claude-code")
    agent = Agent(store).started()
    agent.writes([("user", "Ship it."), ("tool", "git commit -am 'Fix totals'", "", False)])
    agent.fire("stop")
    agent.settle()
    assert len(model.sent()) == 1


def test_a_short_exchange_is_read_once_the_session_is_silent_and_not_before(store, model):
    save_choice("claude-code")
    agent = Agent(store).started()
    agent.says("One moment.")
    agent.fire("stop")
    agent.fire("prompt", prompt="Go on.")
    agent.settle()
    assert model.sent() == []

    run("config", "capture.idle_seconds", "1")
    agent.says(RULE)
    agent.fire("stop")
    agent.settle()
    assert [RULE in sent for sent in model.sent()] == [True]


def test_a_model_out_of_reach_is_mentioned_once_and_reads_the_turns_later(store, model):
    save_choice("claude-code")
    model.answers(json.dumps({"is_error": True, "result": "Not logged in"}), code=1)
    agent = Agent(store).started()
    agent.says(RULE, 6)
    replies = [agent.fire("stop")]
    agent.settle()
    assert has_the_rule(store)  # From the rules.
    replies += [agent.fire("prompt", prompt="Go on."), agent.fire("stop")]
    replies += [Agent(store, session="s2").fire("session-start")]
    assert sum("Not logged in" in reply.get("systemMessage", "") for reply in replies) == 1
    assert "Not logged in" in run("doctor", code=1).stdout

    model.answers(claude_prints(found(item(RULE, "Money is kept in integer cents"))))
    run("catch-up")
    assert titles(store, store.queue()) == ["Money is kept in integer cents"]
    run("doctor")


def test_an_extractor_that_fires_the_hooks_runs_once(store, model):
    save_choice("claude-code")
    inner = Agent(store, session="inner")
    inner.says("Extract from this.", 8)
    command = f"[{MNEIA!r}, 'hook', hook, '--client', 'claude-code']"
    fires = f"subprocess.run({command}, input={inner.payload().encode()!r})"
    model.answers(also=f"for hook in ('session-start', 'stop', 'session-end'): {fires}")
    agent = Agent(store).started()
    agent.says(RULE, 6)
    agent.fire("stop")
    agent.settle()
    assert len(model.sent()) == len(checkpoints(store)) == 1
    assert [marker.session for marker in markers.every(store.binding)] == ["s1"]


def test_a_failure_is_shown_until_the_turns_are_captured(store):
    cause = "format that mneia knows"
    agent = Agent(store).started()
    agent.says(RULE, 6)
    readable = agent.transcript.read_bytes()
    agent.transcript.write_text('{"speaker": "someone", "says": "something"}\n' * 6)
    agent.fire("stop")
    agent.settle()
    agent.fire("stop")
    assert not agent.children()

    reply = Agent(store, session="s2").fire("session-start")
    doctor = run("doctor", code=1).stdout
    for text in (reply["systemMessage"], context(reply), doctor):
        assert cause.lower() in text.lower()

    agent.transcript.write_bytes(readable)
    assert run_json("catch-up")["pending"] == 1
    assert has_the_rule(store)
    assert "failed" not in Agent(store, session="s3").fire("session-start")["systemMessage"]
    run("doctor")


@pytest.mark.parametrize("content", ["", '{"type":"permission-mode","sess'])
def test_a_transcript_that_has_not_begun_is_no_failure(store, content):
    agent = Agent(store).started()
    agent.transcript.parent.mkdir(parents=True)
    agent.transcript.write_text(content)
    agent.fire("session-end")
    agent.settle()
    run("catch-up")
    assert failures.standing(store.binding) == []

    run("checkpoint", "--transcript", agent.transcript, "--trigger", "task_boundary", code=1)
    assert "systemMessage" not in agent.fire("session-start")


def test_each_chore_fails_on_its_own(store):
    broken, sound = Agent(store).started(), Agent(store, session="s2").started()
    broken.says("Hello.")
    broken.transcript.write_text("no transcript\n")
    sound.says(RULE)
    assert run_json("catch-up", "--idle", "10")["pending"] == 0
    for backup in Path(os.environ["MNEIA_HOME"]).glob("backups/*/*"):
        backup.unlink()

    chores = json.loads(run("catch-up", "--json", code=1).stdout)["chores"]
    assert [chore["name"] for chore in chores if chore["error"]] == ["sessions"]
    assert "Backed up the store." in [chore["did"] for chore in chores]
    assert has_the_rule(store)


def test_a_transcript_written_only_after_the_last_hook_is_read(store):
    agent = Agent(store).started()
    agent.fire("session-end")
    agent.says(RULE)
    agent.settle()
    assert has_the_rule(store)
