"""A session's findings so far: what stands, what was said twice, and what is worth a card."""

from __future__ import annotations

from collections import deque
from collections.abc import Mapping
from dataclasses import dataclass, replace
from itertools import chain, product

from mneia_tui.capture.extractors.offline.finding import Finding
from mneia_tui.capture.extractors.offline.retractions import Retraction
from mneia_tui.capture.extractors.offline.titles import Title
from mneia_tui.capture.extractors.offline.wording import is_rough
from mneia_tui.capture.extractors.offline.words import Topic, negated, share, topic
from mneia_tui.memory.item import Candidate, Evidence, Kind

# The least chance at which a finding is kept unconfirmed, and at which it is put to the person.
KEEP = 0.6
ASK = 0.63
# Each card past the first few has to be surer than the last.
_EASY_CARDS = 4
_HARDER_BY = 0.04
# People repeat and take back what they said lately. The bound keeps a long session's cost linear.
_RECENT = 100
# Two kinds always make a card, so a finding that deserves none is filed as another.
_WITHOUT_A_CARD: dict[Kind, Kind] = {"constraint": "decision", "dead_end": "fact"}


@dataclass(slots=True)
class _Entry:
    candidate: Candidate
    words: Topic
    # It rests on the assistant's words alone.
    is_guess: bool
    plain: bool = False
    # Its title would need editing, so it is not worth a card.
    rough: bool = False
    # The item's id, if an earlier checkpoint stored it.
    stored: str | None = None
    standing: bool = True

    def clears(self, bar: float) -> bool:
        return self.candidate.confidence >= bar and not self.rough


class Ledger:
    def __init__(self, earlier: Mapping[str, Candidate]) -> None:
        self._entries = [
            _Entry(item, topic(item.title), _assistants_alone(item), stored=key)
            for key, item in earlier.items()
        ]
        self._recent = deque(self._entries, maxlen=_RECENT)
        self._titles: dict[str, _Entry] = {}

    def add(self, finding: Finding, chance: float) -> None:
        same = self._titles.get(finding.title.casefold())
        if chance < KEEP or (same and same.standing):
            return
        candidate = Candidate(
            finding.kind,
            finding.title,
            finding.body,
            evidence=tuple(finding.evidence),
            confidence=round(chance, 2),
        )
        is_guess = "assistant" in finding.signs
        entry = _Entry(candidate, topic(finding.title), is_guess, finding.plain)
        # An answer to a question is worth its card even if the question reads as one.
        if not (finding.plain or "chosen" in finding.signs):
            entry.rough = is_rough(Title(finding.title))
        if (is_guess or not entry.plain) and any(_repeats(entry, old) for old in self._standing()):
            return
        if finding.kind in ("decision", "constraint") and not is_guess:
            for old in self._standing():
                if old.candidate.kind == "open_question" and _answers(entry, old):
                    old.standing = False
        self._entries.append(entry)
        self._recent.append(entry)
        self._titles[finding.title.casefold()] = entry

    def take_back(self, retraction: Retraction) -> None:
        for old in self._standing():
            if retraction.undoes(old.candidate, old.words, is_guess=old.is_guess):
                old.standing = False

    def withdrawn(self) -> list[str]:
        return [e.stored for e in self._entries if not e.standing and e.stored is not None]

    def candidates(self) -> list[Candidate]:
        standing = [entry for entry in self._entries if entry.standing]
        new = [entry for entry in standing if entry.stored is None]
        cards = [entry for entry in standing if entry.candidate.load_bearing]
        causes = [e for e in new if e.candidate.kind == "fact" and e.clears(ASK)]
        for entry in sorted(new, key=lambda entry: -entry.candidate.confidence):
            found = entry.candidate
            bar = ASK + _HARDER_BY * max(len(cards) + 1 - _EASY_CARDS, 0)
            # A cause outlasts its fix, which the code shows anyway.
            rivals = chain(cards, causes if found.kind == "decision" else ())
            earned = entry.plain or (
                entry.clears(bar) and not any(_same_point(entry, rival) for rival in rivals)
            )
            if found.kind != "open_question" and earned:
                entry.candidate = replace(found, load_bearing=True)
                cards.append(entry)
            elif found.kind in _WITHOUT_A_CARD:
                entry.candidate = replace(found, kind=_WITHOUT_A_CARD[found.kind])
        return [entry.candidate for entry in new]

    def _standing(self) -> list[_Entry]:
        return [entry for entry in self._recent if entry.standing]


def _assistants_alone(item: Candidate) -> bool:
    return all(evidence.speaker == "assistant" for evidence in item.evidence)


def _repeats(new: _Entry, old: _Entry) -> bool:
    ours, theirs = new.candidate, old.candidate
    if (ours.kind == "open_question") != (theirs.kind == "open_question"):
        return False
    if any(_same_words(ours.evidence[0], quote) for quote in theirs.evidence):
        return not new.plain or len(new.words & old.words) > 1
    if len(new.words & old.words) < 2 or negated(ours.title) != negated(theirs.title):
        return False
    # One other word from the person may be a change of mind, which the review has to see.
    if not new.is_guess or any(word.isdigit() for word in new.words - old.words):
        return new.words <= old.words
    return share(new.words, old.words) >= 0.6


def _same_point(new: _Entry, card: _Entry) -> bool:
    """Whether it adds no word to a card, or rests on the same passage."""
    if new.words <= card.words and negated(new.candidate.title) == negated(card.candidate.title):
        return True
    quotes = product(new.candidate.evidence, card.candidate.evidence)
    return len(new.words & card.words) >= 2 and any(_same_words(*pair) for pair in quotes)


def _same_words(one: Evidence, other: Evidence) -> bool:
    return one.turn == other.turn and (one.quote in other.quote or other.quote in one.quote)


def _answers(new: _Entry, question: _Entry) -> bool:
    return len(new.words & question.words) >= 2 and share(question.words, new.words) >= 0.5
