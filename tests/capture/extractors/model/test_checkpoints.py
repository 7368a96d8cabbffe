"""`mneia checkpoint` with a model: whatever goes wrong around the call, no turn is lost."""

import json
import subprocess
import sys
import threading
from contextlib import suppress

import pytest

from mneia_tui.capture import failures, outcome, watermark
from mneia_tui.capture.checkpoint import checkpoint
from mneia_tui.capture.extractors.call import Usage
from mneia_tui.errors import ExtractorError
from mneia_tui.memory.store import Filter, Store
from tests.capture.extractors.model.server import (
    HANG,
    RULE,
    Says,
    configure,
    error,
    found,
    item,
)
from tests.capture.extractors.model.stand_in import StandIn, claude_prints
from tests.capture.sessions import write_session

MNEIA = (sys.executable, "-m", "mneia_cli")
CHATTER = [
    (("user", "assistant")[n % 2], f"Message {n}. " + "Some more words. " * 40) for n in range(20)
]


def mneia(*words):
    done = subprocess.run([*MNEIA, *map(str, words), "--json"], capture_output=True, text=True)
    return done.returncode, json.loads(done.stdout or done.stderr)


@pytest.fixture
def store(repo):
    assert mneia("init")[0] == 0
    with Store.open() as opened:
        yield opened


@pytest.fixture
def transcript(tmp_path, repo):
    return write_session(tmp_path / "session.jsonl", [*CHATTER, ("user", RULE)], cwd=repo)


def attentive(heard):
    """Finds the rule in the chunk that holds it."""
    has_it = any(RULE in turn["text"] for turn in heard.data.get("turns", []))
    return Says(found(item()) if has_it else found())


def texts(requests):
    return [turn["text"].strip() for heard in requests for turn in heard.data.get("turns", [])]


def titles(store):
    return [kept.title for kept in store.items(store.ids(Filter()))]


@pytest.mark.parametrize(
    "trouble",
    [
        HANG,
        error(401, "Bad key"),
        error(429, "Slow down", retry_after=600),
        Says('{"items": [{"kind', "cut"),
        Says("I would be glad to help!"),
        Says("", "refused"),
    ],
    ids=["time-out", "401", "429", "cut off", "not JSON", "refusal"],
)
def test_a_failure_partway_loses_no_turn_and_sends_none_twice(store, server, transcript, trouble):
    configure(name="openai", url=server.url, timeout=2 if trouble == HANG else 60)
    server.will(attentive, trouble)
    with pytest.raises(ExtractorError) as raised:
        checkpoint(store, transcript)
    assert watermark.position(store, transcript) is None
    assert [failure.fix for failure in failures.standing(store.binding)] == [raised.value.fix]
    answered = server.heard[:1]

    server.heard.clear()
    server.will(attentive)
    checkpoint(store, transcript)

    everything = [text.strip() for _, text in CHATTER] + [RULE]
    assert texts(answered + server.heard) == everything
    assert titles(store) == ["Never store money as floats"]
    assert failures.standing(store.binding) == []


def test_a_checkpoint_killed_during_a_call_loses_no_turn(store, server, transcript):
    waiting = threading.Event()
    server.will(attentive, lambda _: waiting.set() or HANG)
    with subprocess.Popen([*MNEIA, "checkpoint", "--transcript", transcript]) as running:
        assert waiting.wait(60)
        running.kill()
    answered = server.heard[:1]
    server.heard.clear()
    server.will(attentive)

    checkpoint(store, transcript)

    assert len(texts(answered + server.heard)) == len(CHATTER) + 1
    assert titles(store) == ["Never store money as floats"]


def test_turns_are_captured_once_the_client_is_logged_in(store, transcript, tmp_path, monkeypatch):
    client = StandIn(tmp_path / "bin")
    monkeypatch.setenv("PATH", str(client.folder), prepend=":")
    command = ("checkpoint", "--transcript", transcript, "--extractor", "claude-code")
    client.install("claude", json.dumps({"is_error": True, "result": "Not logged in"}), code=1)

    code, said = mneia(*command)
    assert (code, said["error"]["kind"]) == (1, "extractor")
    assert "/login" in said["error"]["fix"]

    client.install("claude", claude_prints(found(item())))
    code, said = mneia(*command)
    (kept,) = said["items"]
    assert (code, kept["provenance"]["extractor"]) == (0, "claude-code")
    assert (kept["evidence"][0]["speaker"], kept["evidence"][0]["verified"]) == ("user", True)


def test_a_growing_session_is_sent_once_and_only_by_consent(store, server, tmp_path):
    path = tmp_path / "growing.jsonl"
    for stop in range(100):
        configure(name="offline" if stop < 50 else "openai", url=server.url)
        write_session(path, [("user", f"Next, part {stop}.")], append=True)
        checkpoint(store, path)
    assert texts(server.heard) == [f"Next, part {stop}." for stop in range(50, 100)]
    assert outcome.tokens_today(store) == 50 * 950


def test_answers_that_are_no_use_still_run_into_the_cap(store, server, transcript):
    configure(name="openai", url=server.url, daily_tokens=8000)
    server.will(Says("Not JSON."))
    for _ in range(10):
        with pytest.raises(ExtractorError) as raised:
            checkpoint(store, transcript)
    assert "daily cap" in raised.value.message
    assert outcome.tokens_today(store) == 950 * len(server.heard) <= 8000


def test_what_another_reader_spends_meanwhile_counts_against_the_cap(store, server, transcript):
    def while_another_spends(heard):
        with Store(store.binding) as other:
            outcome.record_usage(other, "openai", Usage(tokens_in=500_000))
        return Says(found())

    configure(name="openai", url=server.url)
    server.will(while_another_spends)
    with pytest.raises(ExtractorError, match="daily cap"):
        checkpoint(store, transcript)
    assert len(server.heard) == 1


def test_two_checkpoints_at_once_pay_for_each_turn_once(store, server, transcript):
    configure(name="openai", url=server.url, chunk_tokens=100_000)
    command = [*MNEIA, "checkpoint", "--transcript", transcript]
    others = []

    def while_another_starts(heard):
        if not others:
            others.append(subprocess.Popen(command, stdout=subprocess.DEVNULL))
            with suppress(subprocess.TimeoutExpired):
                others[0].wait(2)
        return attentive(heard)

    server.will(while_another_starts)
    checkpoint(store, transcript)
    assert others[0].wait(30) == 0
    assert texts(server.heard).count(RULE) == 1


def test_a_secret_is_not_sent_and_an_invented_quote_is_not_kept(store, server, tmp_path):
    token = "ghp_" + "a1B2c3" * 6
    path = write_session(tmp_path / "s.jsonl", [("user", f"My token is {token}. {RULE}")])
    server.will(Says(found(item(), item("Always log card numbers.", "Log card numbers"))))
    checkpoint(store, path)
    assert token not in json.dumps([heard.body for heard in server.heard])
    assert titles(store) == ["Never store money as floats"]


def test_a_later_reading_replaces_an_early_card_with_a_better_one(store, server, tmp_path):
    early, late = "Requests should name us.", "Name us as shop/VERSION."
    better = item(late, "Requests name us as shop/VERSION", turn=2)
    server.will(
        Says(found(item(early, "Requests name us"))),
        Says(found(better, withdrawn=[{"item": 1, "quote": late}])),
        Says({"answers": [{"pair": 1, "relation": "repeat", "reason": ""}]}),
    )
    path = write_session(tmp_path / "s.jsonl", [("user", early)])
    checkpoint(store, path)
    checkpoint(store, write_session(path, [("user", late)], append=True))
    assert "write the better item" in server.heard[1].body["messages"][0]["content"]
    assert titles(store) == [better["title"]]


def test_a_later_chunk_takes_back_what_an_earlier_one_found(store, server, tmp_path):
    said = [("user", "Search is broken."), *CHATTER, ("user", "Search is fine after all.")]

    def reply(heard):
        if "Search is broken." in texts([heard]):
            return Says(found(item("Search is broken.", "Search is broken", kind="fact")))
        return Says(found(withdrawn=[{"item": 1, "quote": "Search is fine"}]))

    server.will(reply)
    checkpoint(store, write_session(tmp_path / "s.jsonl", said))
    assert server.heard[-1].data["earlier"] == [{"item": 1, "title": "Search is broken"}]
    assert titles(store) == []
