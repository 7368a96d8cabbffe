import json
import os
from pathlib import Path

import pytest

from mneia_tui.base import files
from mneia_tui.errors import BadInputError
from mneia_tui.transcripts import source
from mneia_tui.transcripts.calls import ERROR_END, ERROR_START, GAP
from mneia_tui.transcripts.reader import read_transcript
from tests.capture.sessions import CLIENTS, write_session
from tests.transcripts.reading import CHAT, Follower, calls, spoken, typed

each_client = pytest.mark.parametrize("client", CLIENTS)
SAID = [(turn[0], "message", turn[1]) for turn in CHAT if turn[0] != "tool"]


@each_client
def test_the_format_is_told_from_the_content(client):
    path = write_session("s1.txt", CHAT, client=client)
    reading = read_transcript(path)
    assert (reading.client, reading.session) == (client, "s1")
    assert reading.turns[0].at == "2026-01-05T09:00:00.000Z"
    assert spoken(path) == SAID
    assert [(about, failed) for about, failed, _ in calls(path)] == [
        ("pytest -q", client != "cursor"),
        ("git status", False),
    ]


@each_client
@pytest.mark.parametrize(
    "save",
    [
        lambda text: text.encode("utf-8-sig"),
        lambda text: text.encode("utf-16"),
        lambda text: text.encode("utf-16-be"),
        lambda text: text.replace("\n", "\r\n").encode(),
        lambda text: text.replace("\n", "\r").encode(),
        lambda text: f"\n{text}".replace("\n", "\n\n").encode(),
        lambda text: text.rstrip().encode(),
    ],
    ids=["bom", "utf-16", "utf-16 unmarked", "crlf", "cr", "blank lines", "no last newline"],
)
def test_a_file_as_people_save_it_reads_like_a_clean_one(client, save):
    path = write_session("séance 1.jsonl", CHAT, client=client)
    clean = calls(path)
    path.write_bytes(save(path.read_text(encoding="utf-8")))
    assert (spoken(path), calls(path)) == (SAID, clean)


@each_client
def test_a_later_reading_starts_at_the_last_prompt_that_was_read(client):
    follower = Follower(write_session("s.jsonl", CHAT * 20, client=client))
    follower.read()
    write_session(follower.path, [("user", "yes")], client=client, append=True)
    later = follower.read()
    assert [turn.text for turn in later.turns] == ["Now the refunds.", "Refunds are done.", "yes"]
    assert later.abandoned == set()
    assert follower.agrees_with_a_whole_reading()


@each_client
def test_a_file_that_was_replaced_is_read_from_its_start(client):
    position = read_transcript(write_session("s.jsonl", CHAT, client=client)).position
    path = write_session("s.jsonl", [("user", "Afresh."), *CHAT], client=client, session="s2")
    assert read_transcript(path, position).turns == read_transcript(path).turns


@each_client
def test_damaged_and_unknown_lines_are_skipped(client):
    path = write_session("s.jsonl", CHAT, client=client)
    junk = b'{"type":"new"}\n{"cut":\n\xff\xfe\n[1]\n{"a":' + b"[" * 100_000 + b"\n"
    path.write_bytes(path.read_bytes().replace(b"\n", b"\n" + junk))
    assert spoken(path) == SAID


def test_a_line_past_the_limit_is_skipped():
    turns = [("user", "Before."), ("assistant", "x" * source.LINE_LIMIT), ("user", "After.")]
    assert [text for *_, text in spoken(write_session("s.jsonl", turns))] == ["Before.", "After."]


def test_half_a_surrogate_pair_becomes_storable_text():
    assert typed(write_session("s.jsonl", [("user", "cut \ud83d")])) == ["cut \ufffd"]


def test_a_failures_output_loses_its_colours():
    path = write_session("s.jsonl", [("tool", "make", "\x1b[1;31mFAILED\x1b[0m", True)])
    assert calls(path) == [("make", True, "Exit code 1\nFAILED")]


def test_a_secret_is_masked_before_a_cut_could_halve_it():
    secret = "ghp_" + "a1B2" * 9
    output = "x " * (ERROR_START // 2 - 12) + secret + " y" * 400 + f" {secret}" + " z" * 85
    [(_, _, text)] = calls(write_session("s.jsonl", [("tool", "env", output, True)]))
    assert len(text) <= ERROR_START + len(GAP) + ERROR_END
    assert text.count("[REDACTED]") == 2
    assert "a1B2" not in text


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "is empty"),
        (b" \n\n", "is empty"),
        (b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR", "is a binary file"),
        (b"Shopping: milk\n", "not a transcript"),
        (b'{"name": "shop"}', "not a transcript"),
        (b'{"sessionId": "a"}\n{"sessionId": "b"}\n', "not a transcript"),
        (b"[" * 100_000, "not a transcript"),
        (b'{"timestamp":"2026-01-05","type":"session_m', "middle of its first line"),
        (b"User: caf\xe9\nAssistant: ok", "not UTF-8"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_input_is_named_with_a_fix(content, message):
    Path("bad").write_bytes(content)
    with pytest.raises(BadInputError, match=message) as caught:
        read_transcript(Path("bad"))
    assert caught.value.message.startswith("bad ")
    assert caught.value.fix


@pytest.mark.parametrize(
    ("make", "message"),
    [(str, "does not exist"), (os.mkdir, "is a folder"), (os.mkfifo, "not a regular file")],
)
def test_what_is_no_file_is_named(make, message):
    make("thing")
    with pytest.raises(BadInputError, match=message):
        read_transcript(Path("thing"))


@pytest.mark.parametrize(
    ("line", "message"),
    [("User: hello", "limit of 64 MiB"), (json.dumps({"messages": []}), "not a transcript")],
)
def test_a_huge_file_is_refused_for_the_right_reason(line, message):
    with open("huge", "w") as file:
        file.write(f"{line}\n" * 1000)
        file.truncate(files.DEFAULT_LIMIT + 1)
    with pytest.raises(BadInputError, match=message):
        read_transcript(Path("huge"))
