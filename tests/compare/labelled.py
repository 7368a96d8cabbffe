"""The model-labelled pairs in pairs/."""

from pathlib import Path
from typing import NamedTuple

from mneia_tui.memory.item import KINDS, Candidate

PAIRS = Path(__file__).with_name("pairs")
LABELS = ("conflict", "repeat", "same", "unrelated", "different")


class Case(NamedTuple):
    label: str
    new: Candidate
    olds: tuple[Candidate, ...]


def item(text):
    kind, _, rest = text.partition(": ")
    kind, rest = (kind, rest) if kind in KINDS else ("decision", text)
    title, _, body = rest.partition(" // ")
    return Candidate(kind, title, body)


def load(path):
    lines = path.read_text(encoding="utf-8").splitlines()
    rows = [line.split(" | ") for line in lines if line and not line.startswith("#")]
    assert all(label in LABELS for label, *_ in rows), f"{path.name} has an unknown label"
    return [Case(label, item(new), (item(old),)) for label, new, old in rows]
