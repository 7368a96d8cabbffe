"""No format is promised, so any shape must give turns or a clear error, never a traceback."""

import json
import random
import subprocess
import sys
from contextlib import suppress
from dataclasses import astuple
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from mneia_tui.capture.transcripts.reader import read_transcript
from mneia_tui.errors import BadInputError
from tests.capture.sessions import CLIENTS, to_lines, write_session
from tests.capture.transcripts.reading import CHAT

# The names and values that the readers look for, so that a mutation reaches their branches.
WORDS = """
    type id uuid parentUuid message content text role user assistant gemini info tool_use input
    tool_result is_error toolUseResult answers questions options annotations AskUserQuestion plan
    ExitPlanMode CreatePlan attachment queued_command queue-operation operation enqueue remove
    isCompactSummary payload item event_msg response_item compacted session_meta ordinal git Plan
    thread_rolled_back num_turns McpToolCall function_call function_call_output call_id command
    history_base $set $patch $rewindTo messages displayContent toolCalls <state_snapshot> -c
""".split()  # noqa: SIM905
ATOMS = [None, True, 0, -1, 2, 10**30, 1.5, "", "\0", "\ud800", "²", "9" * 5000, "9999-99-99"]
PIECES = ["## User", "## Assistant", "_****_", "User:", "```", "---", "> ", "⏺ ", "  ⎿", "\n", "a"]
PIECES += ["<think>", "<mneia-brief>", "<details><summary>", "{", '"sessionId"', "\0", "\ufeff"]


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


@pytest.mark.parametrize("client", CLIENTS)
def test_records_positions_and_bytes_of_any_shape(client):
    path = write_session("rollout-s1.jsonl", CHAT * 2, client=client)
    clean, position = path.read_bytes(), read_transcript(path).position
    records = [json.loads(line) for line in clean.splitlines()]
    for seed in range(250):
        chance = random.Random(seed)
        damaged = bytearray(clean)
        for _ in range(20):
            damaged[chance.randrange(len(damaged))] = chance.randrange(256)
        for data in (to_lines(mutated(record, chance) for record in records), damaged):
            path.write_bytes(data)
            check(path)
            path.write_bytes(clean + data)
            check(path, position)
            check(path, {name: mutated(value, chance) for name, value in position.items()})


@given(st.lists(st.sampled_from(PIECES), max_size=30).map("".join).map(str.encode) | st.binary())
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
        "import pathlib; from mneia_tui.capture.transcripts.reader import read_transcript\n"
        "for path in pathlib.Path().glob('*.chat'): read_transcript(path)"
    )
    # A running pattern cannot be interrupted, but its process can. Quadratic time takes hours.
    subprocess.run([sys.executable, "-c", script], check=True, timeout=120)
