import json

import pytest

from mneia_tui.errors import BadInputError
from mneia_tui.transcripts.reader import read_transcript
from tests.transcripts.reading import Follower, append, spoken, typed, write

HEADER = {"sessionId": "s1", "projectHash": "0a", "kind": "main"}


def message(name, kind, *parts, **fields):
    return {"id": name, "type": kind, "content": [{"text": part} for part in parts], **fields}


def test_only_the_first_part_is_typed_and_hook_context_is_not():
    first = "<hook_context>Never use tabs.</hook_context>\nFollow @README.md"
    records = [HEADER, message("a", "user", first, "The file's text"), message("b", "info", "Hi")]
    assert spoken(write(records)) == [("user", "message", "Follow @README.md")]


def test_a_blocking_hooks_feedback_is_not_the_persons():
    feedback = message("b", "user", "Never stop early.", displayContent=[{"text": "Hello."}])
    assert typed(write([HEADER, message("a", "user", "Hello."), feedback])) == ["Hello."]


def test_a_repeated_id_replaces_its_message():
    records = [HEADER, message("a", "gemini", "Draft."), message("a", "gemini", "Final.")]
    assert spoken(write(records)) == [("assistant", "message", "Final.")]


def test_a_rewind_reaches_behind_the_position():
    path = write([HEADER, *(message(name, "user", name) for name in "abc")])
    follower = Follower(path)
    follower.read()
    append(path, [{"$rewindTo": "b"}, message("d", "user", "d")])
    follower.read()
    assert [turn.text for turn in follower.turns.values()] == ["a", "d"]


def test_compression_neither_repeats_nor_removes_prompts():
    snapshot = message("b", "user", "<state_snapshot>Cents.</state_snapshot>")
    replay = [snapshot, message("c", "user", "Use cents."), {"$patch": {"removeIds": ["a"]}}]
    path = write([HEADER, message("a", "user", "Use cents."), *replay, message("d", "user", "On.")])
    assert typed(path) == ["Use cents.", "On."]


@pytest.mark.parametrize("indent", [None, 2])
def test_an_older_session_is_one_document_that_grows(tmp_path, indent):
    follower = Follower(tmp_path / "session.json")
    for names in ("ab", "abcd"):
        document = HEADER | {"messages": [message(name, "user", name) for name in names]}
        follower.path.write_text(json.dumps(document, indent=indent))
        assert follower.read().session == "s1"
    assert [turn.text for turn in follower.turns.values()] == list("abcd")


def test_a_document_that_is_cut_short_says_where(tmp_path):
    path = tmp_path / "session.json"
    path.write_text(json.dumps(HEADER | {"messages": [message("a", "user", "a")]}, indent=2)[:-9])
    with pytest.raises(BadInputError, match=r"not valid JSON.*line \d+"):
        read_transcript(path)
