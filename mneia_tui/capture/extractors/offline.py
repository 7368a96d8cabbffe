"""Cards without a model: each sentence in which the person states a rule, as they wrote it."""

from __future__ import annotations

import re
from collections.abc import Iterator

from mneia_tui.capture.extractors.interface import Extraction, Passage
from mneia_tui.memory.item import MAX_TITLE, RULES, STATED_BY_PERSON, Candidate, Evidence
from mneia_tui.memory.scope import parse_kind
from mneia_tui.text.sentences import Sentence, as_sentence, sentences, stated
from mneia_tui.transcripts.turn import Turn

# A longer message, or one with headings, is a plan or a brief for one task, full of its own musts.
_LONGEST_MESSAGE = 1200
_HEADING = re.compile(r"(?m)^#{1,6} ")
_FEWEST_WORDS = 3
_EXCEPTION = re.compile(
    r"(?i)\(?(?:except|unless|other than|apart from|but |only |not (?:in|for) )"
)
_TAKES_BACK = re.compile(r"(?i)(?:\w+,? )?(?:scratch|forget|ignore|strike) (?:that|what i)\b")


class OfflineExtractor:
    name = RULES

    def extract(self, passage: Passage) -> Iterator[Extraction]:
        typed = [turn for turn in (*passage.context, *passage.turns) if _is_typed(turn)]
        new = {turn.key for turn in passage.turns}
        found: list[Candidate] = []
        withdrawn: list[str] = []
        for before, turn in zip([None, *typed], typed, strict=False):
            if turn.key not in new:
                continue
            if before and _TAKES_BACK.match(turn.text):
                found = [item for item in found if item.evidence[0].turn != before.key]
                withdrawn += [
                    item_id
                    for item_id, item in passage.earlier.items()
                    if any(source.turn == before.key for source in item.evidence)
                ]
            found += _rules_in(turn)
        yield Extraction(len(passage.turns), found, withdrawn)


def _is_typed(turn: Turn) -> bool:
    return turn.role == "user" and turn.form in ("message", "answer", "refusal")


def _rules_in(turn: Turn) -> Iterator[Candidate]:
    if len(turn.text) > _LONGEST_MESSAGE or _HEADING.search(turn.text):
        return
    said, lead_in = sentences(turn.text), ""
    for sentence, following in zip(said, [*said[1:], None], strict=False):
        if not sentence.is_listed:
            lead_in = sentence.text if sentence.text.endswith(":") else ""
        if (rule := stated(sentence.text)) is None:
            continue
        kind, words = rule
        last = _exception(following) or sentence
        title = words + turn.text[sentence.end : last.end]
        # "On Windows:" limits each rule of the list below it.
        title = " ".join(f"{lead_in} {as_sentence(title)}".split()).rstrip(".。!")
        if len(title) <= MAX_TITLE and (len(words.split()) >= _FEWEST_WORDS or not words.isascii()):
            quote = Evidence(turn.text[sentence.start : last.end], turn=turn.key)
            yield Candidate(
                parse_kind(kind),
                title,
                load_bearing=kind != "open_question",
                evidence=(quote,),
                confidence=STATED_BY_PERSON,
            )


def _exception(following: Sentence | None) -> Sentence | None:
    """The second half of "Never mock the database. Except in unit tests."."""
    return following if following and _EXCEPTION.match(following.text) else None
