"""Later words that take earlier ones back."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

from mneia_tui.capture.extractors.offline.corrections import stance
from mneia_tui.capture.extractors.offline.exchanges import Exchange
from mneia_tui.capture.extractors.offline.kinds import plain_kind
from mneia_tui.capture.extractors.offline.sentences import Sentence
from mneia_tui.capture.extractors.offline.titles import FILLER
from mneia_tui.capture.extractors.offline.vocabulary import (
    Topic,
    lowered,
    pattern,
    share,
    topic,
    written_out,
)
from mneia_tui.capture.transcripts.turn import Turn
from mneia_tui.memory.item import Candidate

# "X is fine" and "X was not the cause" undo a complaint about X, and a rule that rests on one.
_CLEARED = r"""(?:is|are|was|were|works?|worked|working) (?:actually |just |all )?(?:fine|ok|okay)\b
    (?! now| again| after| with)|works? after all
    |(?:is|was) a (?:red herring|false alarm)|(?:isn't|is not|wasn't|was not) (?:\w+ly )?
    (?:broken|the (?:real |root )?(?:cause|problem|issue|culprit))"""
_CLEARS = pattern(rf"\b(?:{_CLEARED}|works?(?=[,.]|$))")
_TAKES_BACK = pattern(rf"""\b(?:{_CLEARED}|(?:i|we) (?:was|were) (?:wrong|mistaken)|i misread
    |(?:ignore|forget|disregard) (?:what i|that\b)|take (?:that|it) back|scratch that
    |never ?mind(?! the)|my (?:mistake|bad)\b|false alarm)""")
_ALL_OF_IT = pattern(r"""^(?:(?:no|ok|actually|wait|sorry),? )*(?:never ?mind(?: that)?
    |(?:scratch|ignore|forget|disregard) (?:that|what i (?:just )?said)|i take (?:that|it) back)
    (?:$|[.,!:;]| [—–-])""")
# Within a turn, these undo the statement before them.
_SECOND_THOUGHT = pattern(r"""(?:(?:no|ok|oh|hm+|but|actually|wait|sorry)[,.]? )*
    (?:(?:actually|wait),? no|no,? wait|on second thoughts?|(?:i )?changed my mind|strike that)
    (?:$|[.,!:;]| [—–-])(?! (?:i forgot|also|one more|first|before)\b)
    |(?:but )?(?:we(?:'ve| have)? (?:since )?(?:dropped|scrapped|lifted|retired) (?:that|this) rule
    |(?:that|this)(?: rule)? (?:no longer (?:applies|holds)|doesn't apply any ?more))""")
_MID_SENTENCE = pattern(
    r"(?:[,;—–]| -|\.\.\.) ?(?:scratch that|(?:actually|wait),? no,|no,? wait,)"
)
_AT_FAULT = pattern(r"""(?i)(?:\b(?:is|are|was|seems)|'s|'re) (?:\w+ )?(?:broken|buggy
    |flaky|down|slow|unreliable|failing)\b|\b(?:doesn't|does not|don't|do not) work|\bkeeps \w+ing
    |\b(?:hangs|crashes|fails)\b""")
_ONLY_PARTLY = pattern(r"\b(?:fine|ok|okay) (?:for|in|on|if|when|as|to|but|except)\b")
_COMPLAINS = pattern(r"(?i)\b(?:broken|fail|bug|crash|wrong|flak|hang|leak|slow)|(?:n't|not) work")
_NO_BETTER = pattern(r"""(?:(?:that|this|it|(?:the|your) \w+) )?(?:made (?:it|things) worse
    |(?:still )?(?:did|does)(?:n't| not) (?:work|help|fix)|(?:is )?still (?:broken|fail|crash|hang))
    |same (?:error|problem|issue)|no (?:change|difference|luck)\b""")
_OWN_WORDS = topic("wrong mistaken ignore forget said false alarm mind scratch work bad take")


@dataclass(frozen=True, slots=True)
class Retraction:
    # Whatever was said in one of these turns goes.
    turns: frozenset[str] = frozenset()
    # Or whatever is about this.
    about: Topic = frozenset()
    # Or only the complaints about it.
    clears: bool = False
    # "Fine for reports" does not lift a rule.
    partly: bool = False
    by_person: bool = True

    def undoes(self, item: Candidate, *, is_the_persons: bool) -> bool:
        if is_the_persons and not self.by_person:
            return False
        words = topic(item.title)
        if self.turns:
            return any(evidence.turn in self.turns for evidence in item.evidence[:1])
        if self.clears and item.kind == "constraint":
            return not self.partly and _rests_on_fault(item, words, self.about)
        if self.clears:
            text = f"{item.title} {item.body}"
            complains = item.kind in ("fact", "dead_end") or _COMPLAINS.search(text)
            about = words | topic(" ".join(evidence.quote for evidence in item.evidence))
            return bool(complains) and share(self.about, about) > 0.5
        shared = len(self.about & words)
        return shared >= 2 or (shared == 1 and len(self.about) <= 2)


def _rests_on_fault(rule: Candidate, words: Topic, thing: Topic) -> bool:
    """Whether the rule's reason is that this very thing is broken."""
    for part in (rule.body, rule.title):
        if fault := _AT_FAULT.search(part):
            subject = topic(part[: fault.start()].rpartition(",")[2])
            if subject:
                return share(thing, subject) > 0.5
            return share(thing, words) > 0.5 and share(words, thing) >= 0.5
    return False


def undone_in_its_turn(said: list[Sentence], place: int, item: Candidate) -> bool:
    """Whether the person took a statement back before they had finished the message."""
    turning = _MID_SENTENCE.search(said[place].low)
    if turning and len(before := topic(said[place].low[: turning.start()])) > 0:
        return bool(before & topic(item.title))
    is_latest = True
    for later in said[place + 1 : place + 7]:
        if _ALL_OF_IT.match(later.low) or _SECOND_THOUGHT.match(later.low):
            if is_latest:
                return True
        elif not later.asks and _TAKES_BACK.search(later.low):
            retraction = _about(later, by_person=True)
            aimed = item.kind == "constraint" if retraction.clears else " about " in later.low
            if aimed and retraction.undoes(item, is_the_persons=True):
                return True
        is_latest = is_latest and not _states(later)
    return False


def _states(sentence: Sentence) -> bool:
    return bool(sentence.words and (plain_kind(sentence) or stance(sentence)))


def retractions(exchange: Exchange, turns: list[Turn]) -> Iterator[Retraction]:
    """What these turns of an exchange take back."""
    for turn in turns:
        by_person = turn is exchange.prompt
        if by_person and exchange.before and _says_it_did_not_help(exchange):
            yield Retraction(frozenset(turn.key for turn in exchange.before.reply))
        if _TAKES_BACK.search(lowered(turn.text[: 600 if by_person else 200])):
            said = exchange.sentences(turn)[:6]
            for place, sentence in enumerate(said):
                # After a statement of this turn, "scratch that" means that one.
                inward = _ALL_OF_IT.match(sentence.low) or _MID_SENTENCE.search(sentence.low)
                if by_person and inward and _follows_a_statement(said, place):
                    continue
                if not sentence.asks and _TAKES_BACK.search(sentence.low):
                    yield _retraction(exchange, sentence, by_person)


def _says_it_did_not_help(exchange: Exchange) -> bool:
    return any(not s.asks and _NO_BETTER.match(FILLER.sub("", s.low)) for s in exchange.said[:2])


def _follows_a_statement(said: list[Sentence], place: int) -> bool:
    opens = _ALL_OF_IT.match(said[place].low)
    return any(map(_states, said[:place] if opens else [said[place]]))


def _subject(core: str) -> str:
    """The excuse in "Ignore what I said about exports, I had an old file" is not the subject."""
    return core.partition(" about ")[2].partition(", ")[0] or core


def _retraction(exchange: Exchange, sentence: Sentence, by_person: bool) -> Retraction:
    last_prompt = exchange.before and exchange.before.prompt
    if by_person and last_prompt and _ALL_OF_IT.match(sentence.low):
        return Retraction(frozenset([last_prompt.key]))
    return _about(sentence, by_person)


def _about(sentence: Sentence, by_person: bool) -> Retraction:
    core = FILLER.sub("", written_out(sentence.text))
    cleared = _CLEARS.search(core.lower().replace("’", "'"))
    about = topic(core[: cleared.start()] if cleared else _subject(core)) - _OWN_WORDS
    partly = bool(_ONLY_PARTLY.search(sentence.low))
    return Retraction(about=about, clears=bool(cleared), partly=partly, by_person=by_person)
