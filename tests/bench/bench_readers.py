"""Reading and masking a transcript, against parsing its JSON lines."""

import json
import sys
from functools import partial
from pathlib import Path

from mneia_tui.text.redaction import redact
from mneia_tui.transcripts.reader import read_tail, read_transcript
from tests.bench.large_transcript import write_large
from tests.bench.measure import Figure, compare, cpu_seconds, process_cost

_READ = (
    "import sys, pathlib; from tests.bench.bench_readers import read_and_mask;"
    "read_and_mask(pathlib.Path(sys.argv[1]))"
)


def parse_lines(path):
    with path.open("rb") as file:
        for line in file:
            json.loads(line)


def read_and_mask(path, position=None):
    for turn in read_transcript(path, position).turns:
        redact(turn.text)
        redact(turn.about)


def run(scratch):
    large = write_large(scratch / "large.jsonl", 100)
    small = write_large(scratch / "small.jsonl", 1)

    # First: a child's peak memory starts from this process's own.
    _, peak = process_cost([sys.executable, "-c", _READ, large], cwd=Path(__file__).parents[2])
    yield Figure("100 MB: peak memory", peak, 200, unit=" MiB")

    parsing = _timed(parse_lines, large)
    yield compare("100 MB: read / parse", _timed(read_transcript, large), parsing, rounds=5)
    masking = _timed(read_and_mask, large)
    yield compare("100 MB: read and mask / parse", masking, parsing, rounds=5)

    whole = _timed(read_transcript, large)
    yield compare("100 MB: tail / whole", _timed(read_tail, large), whole, rounds=5)

    later = []
    for path in (large, small):
        later.append(_timed(read_and_mask, path, read_transcript(path).position))
        write_large(path, 1, append=True)
    yield compare("1 MB of new turns: after 100 MB / after 1 MB", *later, target=1.5, rounds=15)


def _timed(action, *arguments):
    return partial(cpu_seconds, partial(action, *arguments))
