"""A later turn that takes an earlier one back."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

from mneia_tui.capture.extractors.offline.cue import Cue
from mneia_tui.capture.extractors.offline.dialogs import passed_over
from mneia_tui.capture.extractors.offline.exchange import Exchange, lowered
from mneia_tui.capture.extractors.offline.prose import Sentence
from mneia_tui.capture.extractors.offline.setbacks import complaint
from mneia_tui.capture.extractors.offline.spelling import written_out
from mneia_tui.capture.extractors.offline.titles import FILLER
from mneia_tui.capture.extractors.offline.words import Topic, share, topic
from mneia_tui.capture.transcripts.turn import Turn
from mneia_tui.memory.item import Candidate

# "X is fine" and "X was not the cause" undo a complaint about X, but never a rule about it.
_CLEARED = r"""(?:is|are|was|were|works?|worked|working) (?:actually |just |all )?(?:fine|ok|okay)\b
    (?! now| again| after| with)|works? after all
    |(?:is|was) a (?:red herring|false alarm)|(?:isn't|is not|wasn't|was not) (?:\w+ly )?
    (?:broken|the (?:real |root )?(?:cause|problem|issue|culprit))"""
_CLEARS = Cue(rf"\b(?:{_CLEARED}|works?(?=[,.]|$))")
_TAKES_BACK = Cue(rf"""\b(?:{_CLEARED}|(?:i|we) (?:was|were) (?:wrong|mistaken)|i misread
    |(?:ignore|forget|disregard) (?:what i|that\b)|take (?:that|it) back|scratch that
    |never ?mind(?! the)|my (?:mistake|bad)\b|false alarm)""")
_ALL_OF_IT = Cue(r"""^(?:(?:no|ok|actually|wait|sorry),? )*(?:(?:scratch|ignore|forget|disregard)[ ]
    (?:that|what i (?:just )?said)|i take (?:that|it) back|never ?mind(?: that)?)(?:$|[.,!:;]
    | [—–-])""")
_COMPLAINS = Cue(r"(?i)\b(?:broken|fail|bug|crash|wrong|flak|hang|leak|slow)|(?:n't|not) work")
_OWN_WORDS = topic("wrong mistaken ignore forget said false alarm mind scratch work bad take")


@dataclass(frozen=True, slots=True)
class Retraction:
    # Whatever has one of these turns among its first quotes goes.
    turns: frozenset[str] = frozenset()
    quotes: int = 1
    # Or whatever is about this.
    about: Topic = frozenset()
    # Or only the complaints about it.
    clears: bool = False
    by_person: bool = True
    # Or an earlier answer, now offered again and passed over.
    passed_over: tuple[str, ...] = ()

    def undoes(self, item: Candidate, words: Topic, *, is_guess: bool) -> bool:
        if not (self.by_person or is_guess):
            return False
        if self.passed_over:
            choice = item.title.rpartition(": ")[2].partition(" rather than ")[0]
            return choice != item.title and choice in self.passed_over
        if self.turns:
            return any(evidence.turn in self.turns for evidence in item.evidence[: self.quotes])
        if self.clears:
            text = f"{item.title} {item.body}"
            complains = item.kind in ("fact", "dead_end") or _COMPLAINS.search(text)
            about = words | topic(" ".join(evidence.quote for evidence in item.evidence))
            return bool(complains) and item.kind != "constraint" and share(self.about, about) > 0.5
        shared = len(self.about & words)
        return shared >= 2 or (shared == 1 and len(self.about) <= 2)


def takes_back(low: str) -> bool:
    return bool(_TAKES_BACK.search(low))


def retractions(exchange: Exchange, turns: list[Turn], *, in_depth: bool) -> Iterator[Retraction]:
    """What these turns of an exchange take back."""
    for turn in turns:
        by_person = turn is exchange.prompt
        if not (by_person or in_depth):
            continue
        if turn.form == "answer" and (names := passed_over(turn)):
            yield Retraction(passed_over=names)
        if by_person and in_depth and exchange.before and complaint(exchange):
            yield Retraction(frozenset(turn.key for turn in exchange.before.reply))
        if takes_back(lowered(turn.text[: 600 if by_person else 200])):
            for sentence in exchange.sentences(turn)[:6]:
                if not sentence.asks and takes_back(sentence.low):
                    yield _retraction(exchange, sentence, by_person)


def _subject(core: str) -> str:
    """The excuse in "Ignore what I said about exports, I had an old file" is not the subject."""
    return core.partition(" about ")[2].partition(", ")[0] or core


def _retraction(exchange: Exchange, sentence: Sentence, by_person: bool) -> Retraction:
    last_prompt = exchange.before and exchange.before.prompt
    if by_person and last_prompt and _ALL_OF_IT.match(sentence.low):
        return Retraction(frozenset([last_prompt.key]), quotes=2)
    core = FILLER.remove(written_out(sentence.text))
    cleared = _CLEARS.search(core.lower().replace("’", "'"))
    about = topic(core[: cleared.start()] if cleared else _subject(core)) - _OWN_WORDS
    return Retraction(about=about, clears=bool(cleared), by_person=by_person)
