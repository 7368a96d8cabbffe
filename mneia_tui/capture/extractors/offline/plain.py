"""Rules, decisions, dead ends and open questions that either speaker states in so many words."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import replace

from mneia_tui.capture.extractors.offline import kinds
from mneia_tui.capture.extractors.offline.exchanges import Exchange
from mneia_tui.capture.extractors.offline.kinds import labelled, plain_kind
from mneia_tui.capture.extractors.offline.sentences import Sentence
from mneia_tui.capture.extractors.offline.titles import (
    FILLER,
    LONG,
    Title,
    capitalised,
    title,
    unmarked,
)
from mneia_tui.capture.extractors.offline.vocabulary import lowered, negated, pattern, topic
from mneia_tui.memory.item import (
    MAX_TITLE,
    STATED_BY_ASSISTANT,
    STATED_BY_PERSON,
    Candidate,
    Evidence,
    Kind,
)
from mneia_tui.text import headings

_EXPLAINS = pattern(
    r"^(?:because|otherwise|it\b|they\b|that\b|this |the reason|we (?:got|had|lost))"
)
_OPEN_LABEL = pattern(r"""(?i)^[^:：]{0,30}(?:[:：] ?|open question (?:is |[—–-] ))|^tbd\W+
    |^.{0,30}\b(?:sure|unsure|unclear|know|idea|(?:un)?decided?|out)(?: yet| on| later)?,?[ ]
    (?=(?:if|whether|how|which|what|who|where|when) )
    |, (?:so )?(?:let's )?(?:park|leave|table|come back) .*""")
_UNDOING = pattern(
    r"(?i), (?:so )?(?:I'm |let's |please )?(?:revert|roll|undo)\w*(?: it| that| back)*\W*$"
)
_IN_VAIN = pattern(r"\b(?:(?:didn't|did not|doesn't) (?:work|help|fix)|broke|worse|slower)\b")
_EXCEPTS = pattern(r"""(?:\(|well, |oh, )?(?:except|unless|other than|apart from|but (?:not|only)
    |(?:only|not) (?:in|for|on|when|if|during)(?= [^,]*$)(?!.* (?:do|does|did|can) (?:we|i|it) )
    |(?:the )?(?:only |one |sole )?exceptions?
    (?=:| is| are))\b""")
_DOUBTS = pattern(r"""(?:(?:is|was) (?:that|this|it|s?he)|are they) (?:\w+ly )?(?:right|true|correct
    |safe|wise|accurate|good advice)\W*$|should (?:i|we) (?:believe|trust|listen)""")

# An assistant says "must" and "use" all the time, so far fewer wordings count for it.
_ASSISTANT_STATES: list[tuple[Kind, re.Pattern[str]]] = [
    ("dead_end", pattern(r"""(?:i|we) (?:first |also |initially )?tried (?!to |running|it\b)
        .*\b(?:but|and it)\b(?!.*\b(?:sandbox|permission|not installed|not found))
        |i(?:'ve)? (?:reverted|ruled out) .*\b(?:because|since)\b|.{5,80} (?:is|was) a dead end\b
        |.{5,80} (?:didn't|did not|won't) work(?: here)?,? (?:because|since)\b""")),
    ("decision", pattern(r"""(?:i|we)(?:'ve)? (?:chose|went with|decided|opted|settled on)\b
        |i (?:deliberately|intentionally) \w
        |(?:i'm|we're|we'll) (?:go(?:ing)? with|us(?:e|ing)) .{1,80} (?:instead of
        |rather than) """)),
    ("constraint", pattern(r"""never (?!mind|\w+(?:ed|[^su]s)\b)\w+ \S
        |(?:do not|don't) \w.{3,120}(?: [—–] |\b(?:because|otherwise)\b)""")),
]  # fmt: skip
# A reply without any of these is not even cut into sentences.
_WORTH_READING = pattern(r"""deci[ds]|tried|reverted|ruled out|dead.end|t work|chose|went with|opted
    |settled on|deliberately|intentionally|instead of|rather than|never |do not |don't[ ]
    |open question""")
_FROM_A_REPLY = 3


def stated_by_person(exchange: Exchange) -> Iterator[tuple[int, Candidate]]:
    """Each plain statement of the prompt, with its place among the prompt's sentences."""
    said = exchange.said
    stated = list(_stated(said))
    for kind, place in stated:
        sentence = said[place]
        if exchange.is_document and not kinds.STANDING.search(sentence.low):
            continue
        named, took_two = _own_words(said, place, kind)
        if named is None:
            continue
        quote = exchange.quote(sentence, with_neighbours=took_two or len(stated) == 1)
        body = named.reason or _explanation(said, place)
        yield place, _candidate(kind, Title(named.text, body), quote, STATED_BY_PERSON)


def stated_by_assistant(exchange: Exchange) -> Iterator[Candidate]:
    if exchange.is_recap:
        return
    # In answer to a question, "never do X" is advice and nobody has taken it yet.
    advises = any(sentence.asks for sentence in exchange.said) and not exchange.acted
    for turn in exchange.reply:
        if turn.form == "plan" or not _WORTH_READING.search(turn.text.lower().replace("’", "'")):
            continue
        found = filter(None, (_by_assistant(exchange, s) for s in exchange.sentences(turn)))
        kept = [item for item in found if not (advises and item.kind == "constraint")]
        yield from kept[:_FROM_A_REPLY]


def _by_assistant(exchange: Exchange, sentence: Sentence) -> Candidate | None:
    if sentence.heading or sentence.low.endswith(":"):
        return None
    kind = labelled(sentence)
    if kind == "open_question":
        # A list of open questions is put to the person, who answers in the next prompt.
        named = _question(sentence)
        if sentence.listed:
            return None
    else:
        if kind in (None, "constraint"):
            core = FILLER.sub("", sentence.low)
            kind = next((kind for kind, cue in _ASSISTANT_STATES if cue.match(core)), None)
        if kind is None or sentence.asks:
            return None
        # In a list, "Storage — SQLite" is a subject and its choice, not a choice and its reason.
        words = sentence.text.replace(" — ", ": ", 1) if sentence.listed else sentence.text
        named = title(words, keep_reason=kind == "dead_end")
    if not named.stands_alone:
        return None
    return _candidate(kind, named, exchange.quote(sentence), STATED_BY_ASSISTANT)


def _candidate(kind: Kind, named: Title, quote: Evidence, confidence: float) -> Candidate:
    # An open question has nothing to confirm, so it waits in the store without a card.
    asked = kind != "open_question"
    return Candidate(kind, named.text, named.reason, asked, (quote,), confidence=confidence)


def _stated(said: list[Sentence]) -> Iterator[tuple[Kind, int]]:
    for place, sentence in enumerate(said):
        is_second_half = place and _second_half(said, place - 1)
        if not sentence.is_prose or is_second_half or _narrows_the_task(said, place):
            continue
        if kind := plain_kind(sentence):
            yield kind, place
        elif _second_half(said, place) or _is_undone(said, place):
            yield "dead_end", place


def _narrows_the_task(said: list[Sentence], place: int) -> bool:
    """As in "Don't run the whole suite. Just the login tests."."""
    following = "".join(sentence.low for sentence in said[place + 1 : place + 2])
    narrows = following.startswith("just ") and not following.startswith("just use ")
    return narrows and said[place].low.startswith(("don't ", "do not "))


def _is_undone(said: list[Sentence], place: int) -> bool:
    """As in "The debounce didn't fix it. Rolling that back."."""
    following = "".join(sentence.low for sentence in said[place + 1 : place + 2])
    return bool(_UNDOING.match(f", {following}") and _IN_VAIN.search(said[place].low))


def _second_half(said: list[Sentence], place: int) -> Sentence | None:
    """The end of "We tried X. It was too slow." or of "Never use X. Use Y instead."."""
    first = said[place]
    if place + 1 == len(said) or first.asks or (second := said[place + 1]).line != first.line:
        return None
    instead = second.low.rstrip(".!").endswith(" instead")
    instead |= second.low.startswith("use ") and negated(first.low) and title(second.text).dangles
    if instead and plain_kind(first):
        return second
    attempt = FILLER.sub("", first.low)
    unfinished = kinds.TRIED.match(attempt) and not kinds.FAILED.search(attempt)
    return second if unfinished and kinds.FAILED.search(second.low) else None


def _own_words(said: list[Sentence], place: int, kind: Kind) -> tuple[Title | None, bool]:
    """A title in the person's words, and whether it took a second sentence to make it."""
    sentence = said[place]
    before = said[place - 1] if place and said[place - 1].line == sentence.line else None
    if kind == "open_question":
        refers_back = before and len(topic(kinds.OPEN.sub("", sentence.low)) - topic("later")) < 2
        question = _question(before if before and refers_back else sentence)
        return (question if topic(question.text) else None), bool(refers_back)
    words = FILLER.sub("", sentence.with_list)
    words = _UNDOING.sub("", words) if kind == "dead_end" else kinds.RECORDS.sub("", words)
    own = title(words, keep_reason=kind == "dead_end")
    if rest := _second_half(said, place):
        return _joined(own, title(rest.text, keep_reason=True)) or own, True
    # A word that says nothing in prose, such as `any`, can still be the name of something.
    names_code = "`" in words and not own.points_back
    if (names_code or not own.dangles) and len(own.text) <= MAX_TITLE:
        return Title(own.without_instead, own.reason), False
    if before and not before.asks and not plain_kind(before):
        return _joined(title(before.text, keep_reason=True), own), True
    return None, False


def _joined(first: Title, second: Title) -> Title | None:
    is_name = second.text[1:2].isupper() or second.text.startswith("I ")
    text = f"{first.text}: {second.text if is_name else second.text[:1].lower() + second.text[1:]}"
    if first.dangles or len(text) > LONG:
        return None
    return Title(text, second.reason or first.reason)


def _question(sentence: Sentence) -> Title:
    words = _OPEN_LABEL.sub("", FILLER.sub("", unmarked(sentence.text))).rstrip(".。")
    if words.startswith("if ") and "," not in words:
        words = f"whether {words[3:]}"
    return Title(capitalised(words)) if len(words) <= MAX_TITLE else title(words)


def _explanation(said: list[Sentence], place: int) -> str:
    """The sentence after a statement, if it says why."""
    for sentence in said[place + 1 : place + 2]:
        follows = sentence.line == said[place].line and not sentence.asks
        if follows and _EXPLAINS.match(sentence.low) and not plain_kind(sentence):
            return unmarked(sentence.text)
    return ""


def is_disowned(said: list[Sentence], place: int, kind: Kind) -> bool:
    """Whether the words around a sentence show that the person does not lay it down."""
    sentence = said[place]
    if any(_exception(said, before) is sentence for before in range(max(place - 2, 0), place)):
        return True
    if kind not in ("constraint", "decision"):
        return False
    if any(after.asks and _DOUBTS.match(after.low) for after in said[place + 1 : place + 2]):
        return True
    return any(
        headings.bearing(heading) == headings.LAPSES
        or kinds.UNASSERTED.search(f"{lowered(headings.label(heading))}:")
        for heading in sentence.above
    )


def _exception(said: list[Sentence], place: int) -> Sentence | None:
    """The second half of "Never mock the database. Except in unit tests."."""
    if not plain_kind(said[place]):
        return None
    for after in said[place + 1 : place + 3]:
        if after.asks or (after.listed and after.line != said[place].line):
            break
        stands_alone = "," in after.low and after.low.startswith("unless") and plain_kind(after)
        if _EXCEPTS.match(after.low) and not stands_alone:
            return after
        if plain_kind(after) or after.line != said[place].line:
            break
    return None


def with_limits(said: list[Sentence], place: int, item: Candidate) -> Candidate:
    """With the exception that follows it and the headings over it, in the title and the quotes."""
    sentence = said[place]
    text, quotes = item.title, []
    if exception := _exception(said, place):
        words = unmarked(exception.text).rstrip(".!")
        if not words.startswith("("):
            text += ";" if "exception" in words[:25].lower() else ","
        text += f" {words[:1].lower()}{words[1:]}"
        quotes.append(exception.text)
    if (scoped := headings.qualified(text, sentence.above)) != text:
        text = capitalised(scoped.replace("`", ""))
        quotes += filter(headings.bearing, sentence.above)
    first, *others = item.evidence
    limits = [replace(first, quote=quote) for quote in quotes if quote not in first.quote]
    return replace(item, title=text, evidence=(first, *limits, *others))
