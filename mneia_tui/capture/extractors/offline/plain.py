"""Rules, decisions, dead ends and open questions that the person states in so many words."""

from __future__ import annotations

from collections.abc import Iterator

from mneia_tui.capture.extractors.offline.cue import Cue
from mneia_tui.capture.extractors.offline.echo import echoes, support, title_options
from mneia_tui.capture.extractors.offline.exchange import Exchange
from mneia_tui.capture.extractors.offline.finding import Finding
from mneia_tui.capture.extractors.offline.prose import Sentence
from mneia_tui.capture.extractors.offline.stance import FAILED, OPEN, RECORDS, TRIED, plain_kind
from mneia_tui.capture.extractors.offline.titles import (
    FILLER,
    LONG,
    Title,
    capitalised,
    title,
    unmarked,
)
from mneia_tui.capture.extractors.offline.wording import best_wording, is_rough
from mneia_tui.capture.extractors.offline.words import negated, topic
from mneia_tui.memory.item import MAX_TITLE, Kind

_EXPLAINS = Cue(r"^(?:because|otherwise|it\b|they\b|that\b|this |the reason|we (?:got|had|lost))")
_OPEN_LABEL = Cue(r"""(?i)^[^:：]{0,30}(?:[:：] ?|open question (?:is |[—–-] ))|^tbd\W+
    |^.{0,30}\b(?:sure|unsure|unclear|know|idea|(?:un)?decided?|out)(?: yet| on| later)?,?[ ]
    (?=(?:if|whether|how|which|what|who|where|when) )
    |, (?:so )?(?:let's )?(?:park|leave|table|come back) .*""")
_UNDOING = Cue(
    r"(?i), (?:so )?(?:I'm |let's |please )?(?:revert|roll|undo)\w*(?: it| that| back)*\W*$"
)
_IN_VAIN = Cue(r"\b(?:(?:didn't|did not|doesn't) (?:work|help|fix)|broke|worse|slower)\b")
_MAX_SENTENCE = 600
_FROM_A_DOCUMENT = 2
# A statement this short is left in the person's words, however it reads.
_BRIEF = 80


def is_document(exchange: Exchange) -> bool:
    """A specification or a borrowed template is full of "must", all of it for one task."""
    return bool(exchange.prompt and len(exchange.prompt.text) > 2500 and len(exchange.said) > 30)


def plain_statements(exchange: Exchange, *, in_depth: bool = True) -> Iterator[Finding]:
    if exchange.prompt is None or exchange.prompt.form == "answer":
        return
    stated = list(_stated(exchange.said))
    document = is_document(exchange)
    for kind, place in stated[: _FROM_A_DOCUMENT if document else None]:
        said = exchange.said[place]
        restated = echoes(exchange.answers, said.words) if in_depth else []
        if finding := _finding(exchange, kind, place, restated, alone=len(stated) == 1):
            finding.plain = not document
            finding.note(document=document)
            support(finding, exchange, restated)
            yield finding


def _stated(said: list[Sentence]) -> Iterator[tuple[Kind, int]]:
    for place, sentence in enumerate(said):
        if sentence.heading or len(sentence.low) > _MAX_SENTENCE:
            continue
        if place and _second_half(said, place - 1):
            continue
        if _narrows_the_task(said, place):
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
    attempt = FILLER.remove(first.low)
    unfinished = TRIED.match(attempt) and not FAILED.search(attempt)
    return second if unfinished and FAILED.search(second.low) else None


def _finding(
    exchange: Exchange, kind: Kind, place: int, restated: list[Sentence], *, alone: bool
) -> Finding | None:
    said = source = exchange.said[place]
    named, leans_on_neighbour = _own_words(exchange.said, place, kind)
    if named is None or (len(named.text) > _BRIEF and is_rough(named)):
        options = [] if kind in ("dead_end", "open_question") else title_options(restated)
        options = [pair for pair in options if negated(pair[0].low) == negated(said.low)]
        if wording := best_wording(options):
            named, source = wording.title, wording.source
    if named is None:
        return None
    body = named.reason or _explanation(exchange.said, place)
    finding = Finding(kind, named.text, f"said {said.start}", body)
    if source is not said:
        finding.cite(source.turn, exchange.excerpt(source))
    finding.cite(said.turn, exchange.excerpt(said) if alone or leans_on_neighbour else said.text)
    return finding


def _own_words(said: list[Sentence], place: int, kind: Kind) -> tuple[Title | None, bool]:
    """A title in the person's words, and whether it took a second sentence to make it."""
    sentence = said[place]
    before = said[place - 1] if place and said[place - 1].line == sentence.line else None
    if kind == "open_question":
        refers_back = before and len(topic(OPEN.remove(sentence.low)) - topic("later")) < 2
        question = _question(before if before and refers_back else sentence)
        return (question if topic(question.text) else None), bool(refers_back)
    words = FILLER.remove(sentence.with_list)
    words = _UNDOING.remove(words) if kind == "dead_end" else words
    own = title(
        RECORDS.remove(words) if RECORDS.match(words) else words, keep_reason=kind == "dead_end"
    )
    if rest := _second_half(said, place):
        return _joined(own, title(rest.text, keep_reason=True)) or own, True
    # A word that says nothing in prose, such as `any`, can still be the name of something.
    names_code = "`" in words and not own.points_back
    if (names_code or not own.dangles) and len(own.text) <= MAX_TITLE:
        return own, False
    if before and not before.asks and not plain_kind(before):
        return _joined(title(before.text, keep_reason=True), own), True
    return None, False


def _joined(first: Title, second: Title) -> Title | None:
    is_name = second.text[1:2].isupper() or second.text.startswith("I ")
    text = f"{first.text}: {second.text if is_name else second.text[:1].lower() + second.text[1:]}"
    return (
        Title(text, second.reason or first.reason)
        if not first.dangles and len(text) <= LONG
        else None
    )


def _question(sentence: Sentence) -> Title:
    words = _OPEN_LABEL.remove(FILLER.remove(unmarked(sentence.text))).rstrip(".。")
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
