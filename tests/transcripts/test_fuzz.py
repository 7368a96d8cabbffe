"""No format is promised, so any shape must give turns or a clear error, never a traceback."""

import json
import shutil
import subprocess
import sys
from contextlib import suppress
from dataclasses import astuple
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mneia_tui.errors import BadInputError
from mneia_tui.text import private
from mneia_tui.transcripts.reader import find_sessions, read_transcript
from tests.capture.sessions import CLIENTS, OpenCode, to_lines, write_session
from tests.fuzz import assert_linear, growth, repetitions, texts_of
from tests.transcripts.reading import CHAT, Follower

# The names and values that the readers look for, so that a mutation reaches their branches.
WORDS = """
    type id uuid parentUuid message content text role user assistant gemini info tool_use input
    tool_result is_error toolUseResult answers questions options annotations AskUserQuestion plan
    ExitPlanMode CreatePlan attachment queued_command queue-operation operation enqueue remove
    isCompactSummary payload item event_msg response_item compacted session_meta ordinal git Plan
    thread_rolled_back num_turns McpToolCall function_call function_call_output call_id command
    history_base $set $patch $rewindTo messages displayContent toolCalls <state_snapshot> -c
    data user.message system.message session.snapshot_rewind upToEventId eventIds agentId source
    parts part opencode session state status completed error metadata question exit tool summary
""".split()  # noqa: SIM905
ATOMS = [None, True, 0, -1, 2, 10**30, 1.5, "", "\0", "\ud800", "²", "9" * 5000, "9999-99-99"]
PIECES = ["## User", "## Assistant", "_****_", "User:", "```", "---", "> ", "⏺ ", "  ⎿", "\n", "a"]
PIECES += ["<think>", "<mneia-brief>", "<details><summary>", "{", '"sessionId"', "\0", "\ufeff"]
PRIVATE = ["<private>", "</private>", "<private a=", "Off the record: ", " between us. ", "\n\n"]
PRIVATE += ["Don't save that. ", "Zorblat ", "日本", "İ", "`"]
PRIVATE += ["<pasted_content>", "</pasted_content>", "<pasted_content>a</pasted_content>"]
PRIVATE += ["<private>Zorblat</private>", "<private>日本</private>"]
SAID = texts_of([*PRIVATE, "yes", "Use cents.", 'a "quote"\nand\u2028more 🙂', "<think>", " "], 4)
TURNS = st.lists(
    st.tuples(st.sampled_from(["user", "assistant"]), SAID)
    | st.tuples(st.just("tool"), SAID, SAID, st.booleans()),
    max_size=10,
)
each_client = pytest.mark.parametrize("client", CLIENTS)


def anything(chance, depth=2):
    shape = chance.randrange(5 if depth else 3)
    if shape < 3:
        return chance.choice(WORDS if shape else ATOMS)
    values = [anything(chance, depth - 1) for _ in range(chance.randrange(4))]
    return values if shape == 3 else {chance.choice(WORDS): value for value in values}


def mutated(value, chance):
    if chance.random() < 0.07:
        return anything(chance)
    if isinstance(value, list):
        return [mutated(entry, chance) for entry in value]
    if isinstance(value, dict):
        extra = {chance.choice(WORDS): anything(chance)} if chance.random() < 0.3 else {}
        return {name: mutated(entry, chance) for name, entry in value.items()} | extra
    return value


def check(path, position=None):
    with suppress(BadInputError):
        reading = read_transcript(path, position)
        stored = [reading.session, reading.cwd, reading.position, *map(astuple, reading.turns)]
        json.dumps(stored, ensure_ascii=False).encode()
        assert len({turn.key for turn in reading.turns}) == len(reading.turns)
        assert all(turn.text or turn.role == "tool" for turn in reading.turns)


@each_client
@given(chance=st.randoms(use_true_random=True))
def test_records_positions_and_bytes_of_any_shape(client, chance):
    path = write_session("rollout-s1.jsonl", CHAT * 2, client=client)
    clean, position = path.read_bytes(), read_transcript(path).position
    records = [mutated(json.loads(line), chance) for line in clean.splitlines()]
    damaged = bytearray(clean)
    for _ in range(20):
        damaged[chance.randrange(len(damaged))] = chance.randrange(256)
    for data in (to_lines(records), damaged):
        path.write_bytes(data)
        check(path)
        path.write_bytes(clean + data)
        check(path, position)
        check(path, {name: mutated(value, chance) for name, value in position.items()})


@given(chance=st.randoms(use_true_random=True))
def test_opencodes_export_index_and_rows_of_any_shape(chance):
    shutil.rmtree(Path.home() / ".local/share/opencode", ignore_errors=True)
    session = OpenCode(Path.home(), Path.cwd(), f"ses_{chance.getrandbits(64)}").say(CHAT)
    for message in list(session.messages):
        part = mutated(message["parts"][0], chance)
        session.add(message["info"]["role"], part, time=anything(chance))
    session.run("UPDATE part SET data = substr(data, 1, 20) WHERE rowid = ?", chance.randrange(13))
    (found,) = find_sessions([Path.cwd()])
    check(found.path)
    index = [mutated(json.loads(line), chance) for line in found.path.read_bytes().splitlines()]
    export = mutated(session.export(), chance)
    for data in (to_lines(index), to_lines([export]), json.dumps(export, indent=2).encode()):
        Path("saved").write_bytes(data)
        check(Path("saved"))


@each_client
@settings(max_examples=60)
@given(turns=TURNS, cuts=st.lists(st.floats(0, 1), max_size=6))
def test_reading_a_file_torn_anywhere_as_it_grows_equals_reading_it_whole(client, turns, cuts):
    path = write_session("s.jsonl", [CHAT[0], *turns], client=client)
    data, follower = path.read_bytes(), Follower(path)
    first = data.index(b"\n")
    for cut in [*sorted(cuts), 1]:
        path.write_bytes(data[: first + int(cut * (len(data) - first))])
        follower.read()
    assert follower.agrees_with_a_whole_reading()


@given(st.sampled_from(CLIENTS), TURNS, SAID, SAID)
def test_a_private_word_is_in_no_turn_whatever_surrounds_it(client, turns, before, after):
    prompt = f"{before} <private>Quillfeather</private> {after}"
    echoes = [("assistant", "Hello, Quillfeather."), ("tool", "ls Quillfeather", "", False)]
    path = write_session("s.jsonl", [CHAT[0], *turns, ("user", prompt)], client=client)
    assert "Quillfeather" not in private.on_the_record(prompt) + repr(read_transcript(path).turns)
    path = write_session(
        "s.jsonl", [("user", "<private>Quillfeather</private> Go."), *turns, *echoes], client=client
    )
    assert "Quillfeather" not in repr(read_transcript(path).turns)


@growth
@given(st.sampled_from([*CLIENTS, "chat"]), repetitions([*PIECES, *PRIVATE, *" .,-&<>"]))
def test_time_grows_with_a_message(client, repetition):
    def read(text):
        if client == "chat":
            Path("s").write_text(f"## User\n{text}\n## Assistant\n{text}", "utf-8")
        else:
            write_session("s", [("user", text), ("assistant", text)], client=client)
        check(Path("s"))

    assert_linear(read, repetition, 100_000)


@growth
@given(st.sampled_from(CLIENTS), TURNS.filter(bool))
def test_time_grows_with_the_turns(client, turns):
    def read(text):
        many = (turns * len(text))[: len(text)]
        # Private words are remembered, so each turn gets its own.
        named = [
            (role, said.replace("Zorblat", f"Z{n}").replace("日本", chr(0x4E00 + n)), *rest)
            for n, (role, said, *rest) in enumerate(many)
        ]
        check(write_session("s", named, client=client))

    assert_linear(read, ("", "x", "", ""), 4000)


@given(texts_of([*PIECES, *PRIVATE]).map(str.encode) | st.binary())
def test_any_text_and_any_bytes(data):
    Path("chat.md").write_bytes(data)
    check(Path("chat.md"))


def test_repetitive_text_does_not_blow_up(tmp_path):
    units = [*PIECES, "x <skill>", "<skill ", "x <mneia-brief>", " ", "```a\n", "&lt;think ", "a("]
    units += ["**Tool Command**:\n```json\n", "x**Tool Command**:\n```json\n", "**Thinking**\n\n"]
    for n, unit in enumerate(unit for unit in units if unit != "\0"):
        text = unit * (300_000 // len(unit))
        (tmp_path / f"{n}.chat").write_text(f"## User\n{text}\n## Assistant\n{text}", "utf-8")
        (tmp_path / f"{n}-screen.chat").write_text(f"> {text}\n⏺ {text}", "utf-8")
        write_session(f"{n}-cursor.chat", [("user", text), ("assistant", text)], client="cursor")
    script = (
        "import pathlib; from mneia_tui.transcripts.reader import read_transcript\n"
        "for path in pathlib.Path().glob('*.chat'): read_transcript(path)"
    )
    # A running pattern cannot be interrupted, but its process can. Quadratic time takes hours.
    subprocess.run([sys.executable, "-c", script], check=True, timeout=120)
