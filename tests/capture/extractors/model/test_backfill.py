"""Past sessions are read behind the review, and a small model's context is respected."""

import os

import pytest

from mneia_tui.capture import backfill, progress
from mneia_tui.errors import ExtractorError
from tests.capture.extractors.model.server import RULE, Says, configure, error, found, item, read
from tests.capture.sessions import session_path, write_session
from tests.commands import run
from tests.memories import titles

PROMPTS = [RULE, "Look at the basket.", "Look at the receipt."]


@pytest.fixture
def past(store, home, repo):
    for number, prompt in enumerate(PROMPTS):
        path = session_path(home, "claude-code", repo, f"s{number}")
        write_session(path, [("user", prompt)], session=f"s{number}", cwd=repo)
        os.utime(path, (1000 + number,) * 2)
    return backfill.recent_sessions(store)


def prompts(server):
    return [heard.data["turns"][0]["text"] for heard in server.heard if "turns" in heard.data]


def test_the_newest_is_read_first_with_progress(store, server, past):
    configure(name="openai", url=server.url)
    backfill.plan(store, past)
    assert progress.line(store) == "Looking for what keeps happening…"
    backfill.resume(store)
    assert prompts(server) == PROMPTS[::-1]
    assert progress.line(store) == ""


def test_a_read_that_outlasts_its_sign_still_ends_well(store, home):
    with progress.reading(store.binding):
        assert progress.line(store) == "Reading the last turns…"
        (sign,) = home.glob(".mneia/reading/*/*")
        os.utime(sign, (0, 0))
        assert progress.line(store) == ""


def test_a_pause_only_puts_it_off(store, server, past):
    configure(name="openai", url=server.url)
    backfill.plan(store, past)
    run("pause")
    backfill.resume(store)
    assert server.heard == []
    run("resume")
    backfill.resume(store)
    assert prompts(server) == PROMPTS[::-1]


def test_after_consent_the_model_reads_what_only_the_rules_had_read_and_only_once(
    store, server, past
):
    run("checkpoint", "--all-sessions")
    configure(name="openai", url=server.url)
    for _ in range(2):
        backfill.plan(store, past)
        backfill.resume(store)
    assert prompts(server) == PROMPTS[::-1]


def test_when_the_model_fails_the_rules_serve_and_a_catch_up_goes_on(store, server, past):
    configure(name="openai", url=server.url)
    server.will(Says(found()), error(401, "Bad key"))
    backfill.plan(store, past)
    with pytest.raises(ExtractorError):
        backfill.resume(store)
    assert len(server.heard) == 2
    assert len(store.queue()) == 1

    server.heard.clear()
    server.will(Says(found(item(title="Prices are cents"))))
    run("catch-up")
    assert prompts(server) == PROMPTS[1::-1]
    assert titles(store, store.queue()) == ["Prices are cents"]


@pytest.mark.parametrize("context", [2048, 4096])
def test_the_answer_fits_in_a_small_context(server, context):
    def small(heard):
        asked = sum(len(message["content"]) for message in heard.body["messages"]) // 3
        if asked + heard.body["max_tokens"] > context:
            return error(400, f"This model's maximum context length is {context} tokens.")
        return Says(found(item()))

    configure(name="openai", url=server.url)
    server.will(small)
    parts, failure = read()
    assert failure is None
    assert parts[-1].candidates


def test_a_model_that_thinks_at_length_is_given_more_room(server):
    configure(name="openai", url=server.url)
    server.will(
        lambda heard: Says(found(item()), "done" if heard.body["max_tokens"] > 3000 else "cut")
    )
    parts, failure = read()
    assert failure is None
    assert parts[-1].candidates
