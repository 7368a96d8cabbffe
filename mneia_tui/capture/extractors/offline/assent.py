"""Replies that only point back: "yes, do that", "B", "1. content 2. the second one"."""

from __future__ import annotations

import re
from collections.abc import Iterator

from mneia_tui.capture.extractors.offline import languages
from mneia_tui.capture.extractors.offline.echo import OUTCOME, echoes, support
from mneia_tui.capture.extractors.offline.exchange import Exchange
from mneia_tui.capture.extractors.offline.finding import Finding
from mneia_tui.capture.extractors.offline.prose import Sentence
from mneia_tui.capture.extractors.offline.stance import ERRAND
from mneia_tui.capture.extractors.offline.titles import FILLER, LONG, SHORT, title, unmarked
from mneia_tui.capture.extractors.offline.words import cue, topic

YES = cue(rf"""(?:y|yes|yeah|yea|yep|yup|sure|ok|okay|agreed|sounds good|go ahead|go for it|lgtm
    |makes sense|approved?|(?:please |let'?s )?do (?:it|that|this)|let'?s go|i agree)\b
    |{languages.YES}""")
_HESITATES = cue(r"\b(?:but|not|don'?t|no|instead|wait|first|thanks|thank you)\b|\?")
_RECOMMENDS = cue(rf"""
    \bi(?:'d| would)? (?:recommend|suggest|propose)\b|^i(?:'d| would) (?!like|need|rather just)
    |\b(?:my (?:suggestion|recommendation|proposal|plan)|recommendation:|recommended:)
    |\bthe (?:\w+ )?(?:fix|solution|approach|option|way)(?: here)? (?:is|would be)\b
    |\b(?:we|it|you) should\b|\bbetter to\b|^let's (?:use|switch|go with)|{languages.RECOMMENDS}""")
_OFFERS = cue(r"""\b(?:want me to|like me to|shall i|should i|should we|shall we|if you want, i can
    |i can also|how about|we could|i can)\b|ますか|要不要|要我""")
_HOUSEKEEPING = cue(r"\b(?:commit|push|pr|pull request|stage|merge|run the)\b|コミット|提交")
_LABEL = r"(?i:option|approach|plan|方法|方案|選項|选项|案) ?"
_PICK = re.compile(
    rf"{_LABEL}#?([A-Da-d1-5])(?![A-Za-z\d])"
    r"|(?:^|(?:with|do|think|prefer|pick|choose|take|for) )\(?([A-D])\)?(?:$|[.,!]| (?:for|is|would"
    r"|please|sounds|seems|looks|instead|then|and|but)\b)"
    r"|^(?:(?i:let'?s )?(?i:go with|do) )?#?([a-d1-5])(?: please)?[.!)]?$"
)
_ORDINALS = ("first", "second", "third", "fourth")
_ORDINAL = re.compile(rf"\bthe ({'|'.join(_ORDINALS)})(?: (?:one|option|approach)\b|\W*$)")
_INVITES = cue(r"[?？]|(?i:question|recommend|option|decision)")
_SHORT_REPLY = 90


def assents(exchange: Exchange) -> Iterator[Finding]:
    """What the person agreed to or picked from the assistant's last message."""
    if not exchange.said or exchange.offer is None or exchange.said[0].turn.form == "answer":
        return
    if len(points := _points(exchange)) > 1 and _INVITES.search(exchange.offer.text):
        found = [_numbered(exchange, number, said) for number, said in points.items()]
    else:
        found = [_picked(exchange, exchange.said[0], exchange.offer.text) or _agreed(exchange)]
    yield from filter(None, found)


def _points(exchange: Exchange) -> dict[int, Sentence]:
    points: dict[int, Sentence] = {}
    for sentence in exchange.said:
        if sentence.number is not None:
            points.setdefault(sentence.number, sentence)
    return points


def _agreed(exchange: Exchange) -> Finding | None:
    yes = exchange.said[0]
    words = yes.turn.text
    if len(words) > _SHORT_REPLY or not YES.match(yes.low) or _HESITATES.search(words.lower()):
        return None
    offered = exchange.sentences(exchange.offer)
    offer = next((s for s in reversed(offered[-3:]) if _OFFERS.search(s.low)), None)
    if ERRAND.match(FILLER.sub("", yes.low)) and len(topic(words) - {"ahead"}) > 1:
        return None
    if _HOUSEKEEPING.search(words.lower()) or (offer and _HOUSEKEEPING.search(offer.low)):
        return None
    advice = [sentence for sentence in offered if _RECOMMENDS.search(sentence.low)]
    proposals = advice + ([offer] if offer else [])
    if not proposals:
        return None
    subject = topic(" ".join(exchange.excerpt(proposal) for proposal in proposals[:3]))
    outcomes = [echo for echo in echoes(exchange.answers, subject) if OUTCOME.search(echo.low)]
    for source in proposals + outcomes:
        named = title(source.text)
        if named.stands_alone and not ERRAND.match(named.text.lower()):
            score = 0.68 if advice else 0.6
            finding = Finding("decision", named.text, score, "yes", named.reason)
            finding.cite(source.turn, exchange.excerpt(source))
            finding.cite(yes.turn, words)
            finding.cite(proposals[0].turn, exchange.excerpt(proposals[0]))
            support(finding, exchange, subject)
            return finding
    return None


def _picked(exchange: Exchange, said: Sentence, among: str) -> Finding | None:
    assert exchange.offer
    label = None if said.asks or len(said.low) > 200 else _label(said)
    option = _option(among, label) if label else None
    if option is None or re.search(r"\b(?:not|don'?t|never)\b", said.low):
        return None
    line, wording = option
    named = title(wording, keep_reason=True)
    if len(named.text) > LONG or not topic(named.text):
        return None
    finding = Finding("decision", named.text, 0.75, f"pick {said.start}", named.reason)
    finding.cite(said.turn, exchange.excerpt(said))
    finding.cite(exchange.offer, line)
    support(finding, exchange, topic(line))
    return finding


def _label(said: Sentence) -> str | None:
    if match := _PICK.search(FILLER.sub("", said.text)):
        return (match[1] or match[2] or match[3]).upper()
    if match := _ORDINAL.search(said.low):
        return str(_ORDINALS.index(match[1]) + 1)
    return None


def _option(text: str, label: str) -> tuple[str, str] | None:
    """The line that sets out an option, and its wording without the label."""
    start = rf"(?m)^[ #>*|-]*(?:{_LABEL})?\(?{label}\** ?[.:：)|—–-]\**(?!\d) *(.{{3,600}})"
    matches = list(re.finditer(start, text))
    if not matches:
        return None
    named = [match for match in matches if re.search(_LABEL + label, match[0])]
    match = (named or matches[::-1])[0]
    wording = re.split(r"(?<=[a-z)`*])\. |。", match[1].split("|")[0])[0]
    return match[0], wording


def _numbered(exchange: Exchange, number: int, said: Sentence) -> Finding | None:
    """The answer to one of several numbered questions, titled by the question's heading."""
    assert exchange.offer
    section = _section(exchange, number)
    if not section or said.asks:
        return None
    text = exchange.offer.text[section[0].line : section[-1].end]
    if not _INVITES.search(text):
        return None
    heading = _heading(section[0])
    finding = _picked(exchange, said, text.partition("\n")[2])
    if finding is None:
        answer = title(said.text)
        if _label(said) or (YES.match(said.low) and len(topic(said.text)) < 2):
            advice = next((s for s in section if _RECOMMENDS.search(s.low)), None)
            answer = title((advice or section[0]).text)
        if answer.dangles:
            return None
        finding = Finding("decision", answer.text, 0.7, f"point {number}", answer.reason)
        point = [sentence for sentence in exchange.said if sentence.number == number]
        finding.cite(said.turn, said.turn.text[said.line : point[-1].end])
        finding.cite(exchange.offer, text)
        support(finding, exchange, topic(f"{heading} {finding.title}"))
    if not topic(heading) <= topic(finding.title) and len(heading + finding.title) < SHORT + 20:
        finding.title = f"{heading}: {finding.title}"
    return finding if len(finding.title) <= LONG and len(topic(finding.title)) > 1 else None


def _section(exchange: Exchange, number: int) -> list[Sentence]:
    """The item with this number in the assistant's lists, preferring one that asks something."""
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


def _heading(sentence: Sentence) -> str:
    return re.split(r" [—–] |: ", unmarked(sentence.text))[0].rstrip("?？.:")
