"""A later turn that takes an earlier one back."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

from mneia_tui.capture.extractors.offline.cue import Cue
from mneia_tui.capture.extractors.offline.dialogs import passed_over
from mneia_tui.capture.extractors.offline.exchange import Exchange, lowered
from mneia_tui.capture.extractors.offline.prose import Sentence
from mneia_tui.capture.extractors.offline.setbacks import complaint
from mneia_tui.capture.extractors.offline.titles import FILLER
from mneia_tui.capture.extractors.offline.words import Topic, share, topic
from mneia_tui.capture.transcripts.turn import Turn
from mneia_tui.memory.item import Candidate

_TAKES_BACK = Cue(r"""\b(?:(?:is|are|was|were|works?|worked|working) (?:actually |just |all )?
    (?:fine|ok|okay)|(?:was|were) (?:wrong|mistaken|a red herring|my (?:mistake|fault|bad))
    |false alarm|i misread|(?:isn't|is not|wasn't|was not|not) (?:actually |really )?(?:broken
    |the (?:real |root )?(?:cause|problem|issue|culprit))|(?:ignore|forget|disregard) (?:what i
    |that)|take (?:that|it) back|never ?mind|scratch that|my (?:mistake|bad))\b""")
_ALL_OF_IT = Cue(r"""^(?:(?:no|ok|actually|wait|sorry),? )*(?:(?:scratch|ignore|forget|disregard)[ ]
    (?:that|what i (?:just )?said)|i take (?:that|it) back|never ?mind(?: that)?)(?:$|[.,!:;]
    | [—–-])""")
_CLEARS = Cue(r"\b(?:fine|ok|okay|(?:n't|not) (?:\w+ )?broken)\b|n't (?:\w+ )?broken")
_COMPLAINS = Cue(r"(?i)\b(?:broken|fail|bug|crash|wrong|flak|hang|leak|slow)|(?:n't|not) work")
_OWN_WORDS = topic("wrong mistake mistaken ignore forget said mind scratch work bad take")


@dataclass(frozen=True, slots=True)
class Retraction:
    # Whatever took its title from these turns goes.
    turns: frozenset[str] = frozenset()
    # Or whatever is about this.
    about: Topic = frozenset()
    # "X is fine" undoes a complaint about X, but a rule about X is for the person to settle.
    clears: bool = False
    by_person: bool = True
    # Or an earlier answer, now offered again and passed over.
    passed_over: tuple[str, ...] = ()

    def undoes(self, item: Candidate, words: Topic, *, is_guess: bool) -> bool:
        if not (self.by_person or is_guess):
            return False
        if self.passed_over:
            return item.title.endswith(tuple(f": {name}" for name in self.passed_over))
        if self.turns:
            return item.evidence[0].turn in self.turns if item.evidence else False
        if self.clears:
            complains = item.kind in ("dead_end", "fact") or _COMPLAINS.search(
                item.title + item.body
            )
            about = words | topic(" ".join(evidence.quote for evidence in item.evidence))
            return bool(complains) and share(self.about, about) > 0.5
        shared = len(self.about & words)
        return shared >= 2 or (shared == 1 and len(self.about) <= 2)


def retractions(exchange: Exchange, turns: list[Turn]) -> Iterator[Retraction]:
    """What these turns of an exchange take back."""
    for turn in turns:
        by_person = turn is exchange.prompt
        if turn.form == "answer" and (names := passed_over(turn)):
            yield Retraction(passed_over=names)
        if by_person and exchange.before and complaint(exchange):
            reply = frozenset(turn.key for turn in exchange.before.reply)
            yield Retraction(reply)
        if _TAKES_BACK.search(lowered(turn.text[: 600 if by_person else 200])):
            for sentence in exchange.sentences(turn)[:6]:
                if not sentence.asks and _TAKES_BACK.search(sentence.low):
                    yield _retraction(exchange, sentence, by_person)


def _retraction(exchange: Exchange, sentence: Sentence, by_person: bool) -> Retraction:
    last_prompt = exchange.before and exchange.before.prompt
    if by_person and last_prompt and _ALL_OF_IT.match(sentence.low):
        return Retraction(frozenset([last_prompt.key]))
    core = FILLER.remove(sentence.text)
    cleared = _CLEARS.search(core.lower())
    about = topic(core[: cleared.start()] if cleared else core) - _OWN_WORDS
    return Retraction(about=about, clears=bool(cleared), by_person=by_person)
