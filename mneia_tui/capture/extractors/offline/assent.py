"""Replies that only point back: "yes, do that", "B", "1. content 2. the second one"."""

from __future__ import annotations

import re
from collections.abc import Iterator

from mneia_tui.capture.extractors.offline import languages
from mneia_tui.capture.extractors.offline.cue import Cue
from mneia_tui.capture.extractors.offline.echo import echoes, support, title_options, with_headline
from mneia_tui.capture.extractors.offline.exchange import Exchange
from mneia_tui.capture.extractors.offline.finding import Finding
from mneia_tui.capture.extractors.offline.options import CHOOSING, chosen, subject_of
from mneia_tui.capture.extractors.offline.prose import Sentence
from mneia_tui.capture.extractors.offline.stance import ERRAND, YES
from mneia_tui.capture.extractors.offline.steering import main_points
from mneia_tui.capture.extractors.offline.titles import (
    LONG,
    SHORT,
    Title,
    capitalised,
    title,
    unmarked,
)
from mneia_tui.capture.extractors.offline.wording import best_wording
from mneia_tui.capture.extractors.offline.words import Topic, share, topic

_HESITATES = Cue(r"""\b(?:but|not|don'?t|no|instead|wait|first|thanks|thank you|later|maybe|think
    |consider|interesting|i see|good to know)\b|\?""")
_RECOMMENDS = Cue(rf"""
    \bi(?:'d| would)? (?:recommend|suggest|propose)\b|^i(?:'d| would) (?!like|need|not)
    |\b(?:my (?:suggestion|recommendation|proposal|plan)|recommendation:|recommended:)
    |\bthe (?:\w+ ){{0,2}}(?:fix|solution|approach|option|way)(?: here)?(?: is| would be|:)
    |\b(?:we|it|you) should\b|\bbetter to\b|^let's (?:use|switch|go with)|{languages.RECOMMENDS}""")
_OFFERS = Cue(r"""\b(?:want me to|like me to|shall i|should i|should we|shall we|if you want, i can
    |i can also|how about|we could|i can)\b|ますか|要不要|要我""")
_HOUSEKEEPING = Cue(rf"\b(?:commit|push|pr|pull request|stage|merge|run the)\b|{languages.CHORE}")
_INVITES = Cue(r"[?？]|(?i:question|recommend|option|decision)|[还還]是|[选選][项項]")
_SHORT_REPLY = 90


def assents(exchange: Exchange) -> Iterator[Finding]:
    """What the person agreed to or picked from the assistant's last message."""
    if not exchange.said or exchange.offer is None or exchange.said[0].turn.form == "answer":
        return
    points = {s.number: s for s in reversed(exchange.said[:60]) if s.number is not None}
    if len(points) > 1 and _INVITES.search(exchange.offer.text):
        found = [_numbered(exchange, number, said) for number, said in sorted(points.items())]
    else:
        picks = (_picked(exchange, said, exchange.offer.text) for said in exchange.said[:2])
        pick = next(filter(None, picks), None)
        found = [_with_subject(exchange, pick) if pick else _agreed(exchange)]
    yield from filter(None, found)


def _with_subject(exchange: Exchange, pick: Finding) -> Finding:
    """An option of a few words needs the question that it answers."""
    asked = [
        *exchange.sentences(exchange.offer),
        *(exchange.before.said if exchange.before else []),
    ]
    subjects = (subject_of(unmarked(s.text).rstrip("?？ ")) for s in asked if s.asks)
    subject = next((s for s in subjects if s and len(topic(s) - CHOOSING) > 1), None)
    if subject and len(topic(pick.title)) < 6 and len(subject + pick.title) < SHORT:
        pick.title = f"{capitalised(subject)}: {pick.title}"
    return pick


def _agreed(exchange: Exchange) -> Finding | None:
    yes = exchange.said[0]
    words = yes.turn.text.lower()
    if len(words) > _SHORT_REPLY or not YES.match(yes.low) or _HESITATES.search(words):
        return None
    offered = exchange.sentences(exchange.offer)
    offer = next((s for s in reversed(offered[-3:]) if _OFFERS.search(s.low)), None)
    if _HOUSEKEEPING.search(words) or (offer and _HOUSEKEEPING.search(offer.low)):
        return None
    advice = [s for s in offered if _RECOMMENDS.search(s.low) and not s.heading][:3]
    if not (advice or offer):
        return None
    assert exchange.offer
    for sentence in advice:
        if finding := _picked(exchange, sentence, exchange.offer.text):
            finding.cite(yes.turn, yes.turn.text)
            return finding
    return _proposal(exchange, advice, offer)


def _proposal(exchange: Exchange, advice: list[Sentence], offer: Sentence | None) -> Finding | None:
    proposals = advice + ([offer] if offer else [])
    # A yes to "Shall I go ahead?" settles what the person had asked about just before.
    asked = [said for said, _ in main_points(exchange.before)[:1]] if exchange.before else []
    subject = Topic().union(*(topic(exchange.excerpt(s)) for s in proposals + asked))
    restated = with_headline(exchange, echoes(exchange.answers, subject), subject)
    options = [(s, 0.1) for s in advice + asked] + ([(offer, -0.2)] if offer else [])
    options = [pair for pair in options if not ERRAND.match(title(pair[0].text).text.lower())]
    if (wording := best_wording(options + title_options(restated))) is None:
        return None
    named, source, _ = wording
    finding = Finding("decision", named.text, "yes", named.reason)
    finding.cite(source.turn, exchange.excerpt(source))
    finding.cite(exchange.said[0].turn, exchange.said[0].turn.text)
    if source not in advice and advice:
        finding.cite(advice[0].turn, exchange.excerpt(advice[0]))
    support(finding, exchange, restated)
    finding.note(accepted=True, advised=advice)
    return finding


def _picked(exchange: Exchange, said: Sentence, among: str) -> Finding | None:
    assert exchange.offer
    doubts = said.asks or re.search(r"\b(?:not|don'?t|never|explain)\b", said.low)
    option = None if doubts or len(said.low) > 200 else chosen(said.text, among)
    if option is None:
        return None
    named = title(option.name, keep_reason=True)
    if len(named.text) > LONG or not topic(named.text):
        return None
    finding = Finding("decision", named.text, f"said {said.start}", named.reason)
    finding.cite(exchange.offer, option.line)
    finding.cite(said.turn, exchange.excerpt(said))
    finding.note(chosen=True)
    if said.turn is exchange.prompt:
        support(finding, exchange, echoes(exchange.answers, topic(option.line)))
    return finding


def _numbered(exchange: Exchange, number: int, said: Sentence) -> Finding | None:
    """The answer to one of several numbered questions, titled by the question's heading."""
    assert exchange.offer
    section = _section(exchange, number)
    if not section or said.asks:
        return None
    text = exchange.offer.text[section[0].line : section[-1].end]
    heading = re.split(r" [—–] |: ", unmarked(section[0].text))[0].rstrip("?？.:")
    finding = _picked(exchange, said, text.partition("\n")[2])
    if finding is None:
        restated = echoes(exchange.answers, topic(text) | said.words)
        if (answered := _answer(said, section, restated)) is None:
            return None
        answer, source = answered
        finding = Finding("decision", answer.text, f"said {said.start}", answer.reason)
        if source is not said:
            finding.cite(source.turn, exchange.excerpt(source))
        point = [sentence for sentence in exchange.said if sentence.number == number]
        finding.cite(said.turn, said.turn.text[said.line : point[-1].end])
        finding.cite(exchange.offer, text)
        finding.note(chosen=True)
        support(finding, exchange, restated)
    finding.title = _under(heading, finding.title)
    return finding if len(finding.title) <= LONG and len(topic(finding.title)) > 1 else None


def _under(heading: str, answer: str) -> str:
    """The question's heading takes the place of the assistant's shorter label for it."""
    label, dash, rest = answer.partition(" — ")
    if dash and len(label) < 40:
        answer = rest if topic(label) <= topic(heading) else f"{label}: {rest}"
    is_new = share(topic(heading), topic(answer)) <= 0.5 and ": " not in answer[:40]
    return f"{heading}: {answer}" if is_new and len(heading + answer) < SHORT + 15 else answer


def _answer(
    said: Sentence, section: list[Sentence], restated: list[Sentence]
) -> tuple[Title, Sentence] | None:
    """The advice that was taken, the assistant's note of the answer, or the answer as typed."""
    if YES.match(said.low) and len(said.words) < 2:
        source = next((s for s in section if _RECOMMENDS.search(s.low)), section[0])
        return title(source.text), source
    noted = [(echo, 0.0) for echo in restated if echo.number == said.number][:1]
    own = title(said.text)
    if noted and (wording := best_wording([(said, 0.0), *noted])):
        return wording.title, wording.source
    return None if own.dangles else (own, said)


def _section(exchange: Exchange, number: int) -> list[Sentence]:
    """The last item with this number in the assistant's lists that asks something."""
    runs: list[list[Sentence]] = []
    previous = None
    for sentence in exchange.sentences(exchange.offer):
        if sentence.number == number:
            if previous != number:
                runs.append([])
            runs[-1].append(sentence)
        previous = sentence.number
    asking = [run for run in runs if any(_INVITES.search(s.text) for s in run[:6])]
    return asking[-1][:12] if asking else []
