"""What the person laid down in their own words, weighed by where it falls in the conversation."""

from __future__ import annotations

from collections.abc import Iterator

from mneia_tui.capture.extractors.offline.echo import OUTCOME, echoes, support
from mneia_tui.capture.extractors.offline.exchange import Exchange
from mneia_tui.capture.extractors.offline.finding import ASK, KEEP, PLAIN, Finding
from mneia_tui.capture.extractors.offline.prose import Sentence
from mneia_tui.capture.extractors.offline.stance import Stance, stance
from mneia_tui.capture.extractors.offline.titles import LONG, Title, title, unmarked
from mneia_tui.capture.extractors.offline.words import cue, topic
from mneia_tui.memory.item import MAX_TITLE

_CONTRAST = cue(r"\b(?:instead|rather than|no longer|in favou?r of)\b|, not \S")
_REASON = cue(r"\b(?:because|since|so that|otherwise|as we|to avoid)\b")
_SWEEPING = cue(r"\b(?:all|every|everywhere|any|only|whenever|by default)\b|^(?:if|when)\b")
_CORRECTS = cue(
    r"^(?:no|nope|nah|actually|wait|ugh|hmm+|but)\b|\b(?:don't (?:quite )?like|wrong)\b"
)
_EXPLAINS = cue(r"^(?:because|otherwise|it |they |that |this |the reason|we (?:got|had|lost))")

# A prompt of this size is a specification or a borrowed template, full of "must" for one task.
_DOCUMENT = 2500
_FROM_A_DOCUMENT = 2


def statements(exchange: Exchange) -> Iterator[Finding]:
    prompt = exchange.prompt
    if prompt is None or prompt.form == "answer":
        return
    chosen = _choose(exchange)
    for sentence, weighed in chosen:
        if finding := _finding(exchange, sentence, weighed, alone=len(chosen) == 1):
            yield finding


def _choose(exchange: Exchange) -> list[tuple[Sentence, Stance]]:
    """Every plain statement, and otherwise the strongest of each numbered point."""
    assert exchange.prompt
    plain: list[tuple[Sentence, Stance]] = []
    implied: dict[int | None, tuple[Sentence, Stance]] = {}
    for sentence in exchange.said:
        taken = None if sentence.heading or len(sentence.low) > 600 else stance(sentence)
        if taken is None:
            continue
        if taken.score >= PLAIN:
            plain.append((sentence, taken))
            continue
        weighed = _weigh(exchange, sentence, taken)
        rival = implied.get(sentence.number)
        if weighed.score >= KEEP and (rival is None or weighed.score > rival[1].score):
            implied[sentence.number] = sentence, weighed
    covered = {sentence.number for sentence, _ in plain}
    chosen = plain + [pair for number, pair in implied.items() if number not in covered]
    if len(exchange.prompt.text) > _DOCUMENT and len(exchange.said) > 40:
        chosen = sorted(chosen, key=lambda pair: -pair[1].score)[:_FROM_A_DOCUMENT]
    return sorted(chosen, key=lambda pair: pair[0].start)


def _weigh(exchange: Exchange, sentence: Sentence, taken: Stance) -> Stance:
    assert exchange.prompt
    low = sentence.low
    if taken.tentative and exchange.objection and len(exchange.said) <= 3:
        return Stance("dead_end", 0.7)
    if taken.tentative and not (exchange.acted or exchange.agreed):
        return taken._replace(score=0)
    signs = (
        (0.2, _CONTRAST.search(low)),
        (0.1, _REASON.search(low)),
        (0.06, _SWEEPING.search(low)),
        (0.1, _CORRECTS.search(exchange.said[0].low)),
        (0.07, exchange.offer),
        (0.05, exchange.prompt.form == "refusal"),
        (0.12, exchange.agreed),
        (0.1, sentence.number and exchange.offer),
        (-0.15, len(topic(sentence.text)) < 3),
    )
    score = taken.score + sum(weight for weight, present in signs if present)
    kind = "decision" if taken.kind == "constraint" and score < ASK else taken.kind
    return Stance(kind, min(score, PLAIN - 0.05), taken.tentative)


def _finding(exchange: Exchange, said: Sentence, taken: Stance, alone: bool) -> Finding | None:
    wording = _wording(exchange, said, taken)
    if wording is None:
        return None
    named, source = wording
    origin = f"said {said.start}"
    finding = Finding(taken.kind, named.text, taken.score, origin, named.reason)
    if source is not said:
        finding.cite(source.turn, exchange.excerpt(source))
    finding.cite(said.turn, exchange.excerpt(said) if alone else said.text)
    if taken.kind == "dead_end" and taken.score < PLAIN and exchange.objection:
        finding.title = f"Ruled out: {named.text}"
        finding.body = unmarked(exchange.excerpt(exchange.objection))
        finding.cite(exchange.objection.turn, exchange.excerpt(exchange.objection))
    finding.body = finding.body or _explanation(exchange, said)
    support(finding, exchange, topic(f"{said.text} {named.text}"))
    return finding


def _wording(exchange: Exchange, said: Sentence, taken: Stance) -> tuple[Title, Sentence] | None:
    """The person's own words if they stand alone, else the words that they point to."""
    if taken.kind == "open_question":
        return _open_question(said), said
    own = title(said.text, keep_reason=taken.kind in ("dead_end", "fact"))
    plain = taken.score >= PLAIN
    if own.stands_alone or (plain and not own.dangles and len(own.text) <= MAX_TITLE):
        return own, said
    before = [s for s in exchange.said if s.start < said.start and s.line == said.line]
    if plain and before and not before[-1].asks:
        setting = title(before[-1].text, keep_reason=True)
        joined = f"{setting.text}: {own.text[:1].lower()}{own.text[1:]}"
        if setting.stands_alone and len(joined) <= LONG:
            return Title(joined, own.reason), said
    for echo in echoes(exchange.answers, exchange.subject):
        restated = title(echo.text)
        if restated.stands_alone and (OUTCOME.search(echo.low) or echo in exchange.reaction):
            return restated, echo
    return None


def _open_question(said: Sentence) -> Title:
    label, colon, rest = said.text.partition(":")
    question = title(rest if colon and len(label) < 30 else said.text, keep_reason=True)
    if said.asks:
        words = unmarked(rest if colon and len(label) < 30 else said.text)
        return Title(words[:1].upper() + words[1:]) if len(words) <= MAX_TITLE else question
    return question


def _explanation(exchange: Exchange, said: Sentence) -> str:
    """The sentence next to a statement that says why."""
    line = [sentence for sentence in exchange.said if sentence.line == said.line]
    place = line.index(said)
    for sentence in line[place + 1 : place + 2]:
        if _EXPLAINS.match(sentence.low) and not sentence.asks and stance(sentence) is None:
            return unmarked(sentence.text)
    return ""
