"""Read a passage exchange by exchange, and keep what still stands at its end."""

from __future__ import annotations

from collections import deque
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace

from mneia_tui.capture.extractors.interface import Extraction, Passage
from mneia_tui.capture.extractors.offline.corrections import corrections, restated
from mneia_tui.capture.extractors.offline.exchanges import Exchange, exchanges
from mneia_tui.capture.extractors.offline.plain import (
    is_disowned,
    stated_by_assistant,
    stated_by_person,
    with_limits,
)
from mneia_tui.capture.extractors.offline.retractions import (
    Retraction,
    retractions,
    undone_in_its_turn,
)
from mneia_tui.capture.extractors.offline.vocabulary import negated, share, topic
from mneia_tui.memory.item import MAX_TITLE, STATED_BY_ASSISTANT, STATED_BY_PERSON, Candidate

# People repeat and take back what they said lately. The bound keeps a long session's cost linear.
_RECENT = 100


class OfflineExtractor:
    name = "offline"

    def extract(self, passage: Passage) -> Iterator[Extraction]:
        old = {turn.key for turn in passage.context}
        findings = _Findings(passage.earlier)
        for exchange in exchanges([*passage.context, *passage.turns]):
            new = [turn for turn in exchange.turns if turn.key not in old]
            if not new:
                continue
            for retraction in retractions(exchange, new):
                findings.take_back(retraction)
            known = _found_last_time(exchange, old)
            for item in _found_in(exchange):
                if item.title not in known:
                    findings.add(item)
        yield Extraction(len(passage.turns), findings.new(), findings.withdrawn())


def _found_in(exchange: Exchange) -> Iterator[Candidate]:
    said = exchange.said
    for place, item in [*stated_by_person(exchange), *corrections(exchange)] or restated(exchange):
        if is_disowned(said, place, item.kind) or undone_in_its_turn(said, place, item):
            continue
        limited = with_limits(said, place, item)
        if len(limited.title) <= MAX_TITLE:
            yield limited
    yield from stated_by_assistant(exchange)


def _found_last_time(exchange: Exchange, old: set[str]) -> set[str]:
    """The titles from the part of an exchange that the last checkpoint read."""
    if exchange.prompt is None or exchange.prompt.key not in old:
        return set()
    read = replace(exchange, steps=[step for step in exchange.steps if step.key in old])
    return {item.title for item in _found_in(read)}


@dataclass(slots=True)
class _Finding:
    item: Candidate
    is_the_persons: bool
    # The item's id, if an earlier checkpoint stored it.
    stored_as: str | None = None
    stands: bool = True


class _Findings:
    """What a session has settled so far, without repeats and without what was taken back."""

    def __init__(self, earlier: Mapping[str, Candidate]) -> None:
        self._all = [
            _Finding(item, any(quote.speaker != "assistant" for quote in item.evidence), key)
            for key, item in earlier.items()
        ]
        self._recent = deque(self._all, maxlen=_RECENT)

    def add(self, item: Candidate) -> None:
        if any(_repeats(item, old.item) for old in self._standing()):
            return
        finding = _Finding(item, item.confidence != STATED_BY_ASSISTANT)
        if finding.is_the_persons:
            for old in self._standing():
                old.stands = not _answers(item, old.item)
        self._all.append(finding)
        self._recent.append(finding)

    def take_back(self, retraction: Retraction) -> None:
        for old in self._standing():
            old.stands = not retraction.undoes(old.item, is_the_persons=old.is_the_persons)

    def new(self) -> list[Candidate]:
        return [found.item for found in self._all if found.stands and found.stored_as is None]

    def withdrawn(self) -> list[str]:
        return [found.stored_as for found in self._all if found.stored_as and not found.stands]

    def _standing(self) -> list[_Finding]:
        return [found for found in self._recent if found.stands]


def _repeats(new: Candidate, old: Candidate) -> bool:
    if new.confidence == STATED_BY_PERSON:
        return old.confidence == STATED_BY_PERSON and new.title.casefold() == old.title.casefold()
    if (new.kind == "open_question") != (old.kind == "open_question"):
        return False
    if negated(new.title) != negated(old.title):
        return False
    # The assistant says things back in other words. From the person, one other word may be a
    # change of mind, which the review has to see.
    enough = 0.6 if new.confidence == STATED_BY_ASSISTANT else 1
    return share(topic(new.title), topic(old.title)) >= enough


def _answers(new: Candidate, old: Candidate) -> bool:
    if old.kind != "open_question" or new.kind not in ("decision", "constraint"):
        return False
    question, answer = topic(old.title), topic(new.title)
    return len(question & answer) >= 2 and share(question, answer) >= 0.5
