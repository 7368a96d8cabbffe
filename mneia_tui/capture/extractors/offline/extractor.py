"""Find the rules, decisions, dead ends and open questions that a passage states plainly."""

from __future__ import annotations

import re
from collections.abc import Iterator

from mneia_tui.capture.extractors.interface import Extraction, Passage
from mneia_tui.capture.transcripts.turn import Turn
from mneia_tui.memory.item import Candidate, Evidence, Kind

_CUES: tuple[tuple[Kind, re.Pattern[str]], ...] = (
    ("open_question", re.compile(r"^open question\b", re.I)),
    ("dead_end", re.compile(r"\b(we|i) tried\b.*\b(but|and it)\b", re.I)),
    ("decision", re.compile(r"\b(we decided|we chose|let's use|instead of|going with)\b", re.I)),
    ("constraint", re.compile(r"^(never|always|use|do not|don't)\b|\bmust\b", re.I)),
)


class OfflineExtractor:
    name = "offline"

    def extract(self, passage: Passage) -> Iterator[Extraction]:
        found = [candidate for turn in passage.turns for candidate in _stated(turn)]
        yield Extraction(len(passage.turns), found)


def _stated(turn: Turn) -> Iterator[Candidate]:
    if turn.role == "tool" or turn.form not in ("message", "refusal"):
        return
    for sentence in re.split(r"(?<=[.!?])\s+|\n", turn.text):
        if len(sentence) > 300 or (turn.role == "assistant" and "never" not in sentence.lower()):
            continue
        for kind, cue in _CUES:
            if cue.search(sentence) and (kind == "open_question" or not sentence.endswith("?")):
                evidence = (Evidence(sentence, turn=turn.key),)
                title = sentence.strip().rstrip(".")
                yield Candidate(kind, title, load_bearing=kind == "decision", evidence=evidence)
                break
