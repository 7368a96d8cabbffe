"""A folder of labelled sessions, and how found items are matched with its labels.

The folder holds `transcripts/` and `labels.jsonl`.
"""

import json
from dataclasses import dataclass
from pathlib import Path

_RUN_BYTES = 24
_QUOTES = 3
_QUOTE_LENGTH = 400


@dataclass(frozen=True)
class Label:
    statement: str
    must: bool
    quotes: tuple[str, ...]

    def is_hit_by(self, evidence):
        """Whether one of an item's first quotes shares a run of text with one of the label's."""
        found = [_squeezed(source.quote[:_QUOTE_LENGTH]) for source in evidence[:_QUOTES]]
        for gold in map(_squeezed, self.quotes):
            size = min(_RUN_BYTES, len(gold))
            runs = (gold[start : start + size] for start in range(len(gold) - size + 1))
            if size and any(run in quote for run in runs for quote in found):
                return True
        return False


@dataclass(frozen=True)
class Session:
    path: Path
    labels: tuple[Label, ...]


def load(folder):
    lines = (folder / "labels.jsonl").read_text("utf-8").split("\n")
    rows = [json.loads(line) for line in lines if line.strip()]
    return [
        Session(
            path,
            tuple(
                Label(row["statement"], row["must"], tuple(row["evidence"]))
                for row in rows
                if row["file"] == path.name
            ),
        )
        for path in sorted((folder / "transcripts").iterdir())
    ]


def pair_off(items, labels):
    """Match items and labels one to one, must-have labels first: {item's place: label}."""
    hits = {
        label: [n for n, i in enumerate(items) if label.is_hit_by(i.evidence)] for label in labels
    }
    paired = {}

    def claim(label, tried):
        for place in hits[label]:
            if place not in tried:
                tried.add(place)
                if place not in paired or claim(paired[place], tried):
                    paired[place] = label
                    return True
        return False

    for label in sorted(labels, key=lambda label: not label.must):
        claim(label, set())
    return paired


def _squeezed(text):
    return "".join(filter(str.isalnum, text.casefold())).encode()
