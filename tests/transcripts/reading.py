"""What the readers' tests share."""

import json
from pathlib import Path

from mneia_tui.transcripts.reader import read_transcript
from tests.capture.sessions import to_lines

CHAT = [
    ("user", "Keep prices in cents, also at the café."),
    ("tool", "pytest -q", "1 failed", True),
    ("tool", "git status", "clean", False),
    ("assistant", "Prices stay in cents."),
    ("user", "Now the refunds."),
    ("assistant", "Refunds are done."),
]


def write(records, name="session.jsonl"):
    path = Path(name).absolute()
    path.write_bytes(to_lines(records))
    return path


def append(path, records):
    with path.open("ab") as file:
        file.write(to_lines(records))


def spoken(path):
    """The role, form and text of each turn that is not a tool call."""
    return [(t.role, t.form, t.text) for t in read_transcript(path).turns if t.role != "tool"]


def typed(path):
    return [turn.text for turn in read_transcript(path).turns if turn.role == "user"]


def calls(path):
    return [(t.about, t.failed, t.text) for t in read_transcript(path).turns if t.role == "tool"]


class Follower:
    """Reads a file again and again as a checkpoint does, with the position stored as JSON."""

    def __init__(self, path):
        self.path, self.position, self.turns = path, None, {}

    def read(self):
        reading = read_transcript(self.path, self.position)
        self.position = json.loads(json.dumps(reading.position))
        self.turns |= {turn.key: turn for turn in reading.turns}
        for key in reading.abandoned:
            self.turns.pop(key, None)
        return reading

    def agrees_with_a_whole_reading(self):
        return self.turns == {turn.key: turn for turn in read_transcript(self.path).turns}
