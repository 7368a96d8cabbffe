"""Find where the assistant says back what was settled: support for it, and often better words."""

from __future__ import annotations

from mneia_tui.capture.extractors.offline import languages
from mneia_tui.capture.extractors.offline.cue import Cue
from mneia_tui.capture.extractors.offline.exchange import Exchange
from mneia_tui.capture.extractors.offline.finding import Finding
from mneia_tui.capture.extractors.offline.prose import Sentence
from mneia_tui.capture.extractors.offline.titles import FILLER
from mneia_tui.capture.extractors.offline.verbs import ONGOING, PAST, VERBS
from mneia_tui.capture.extractors.offline.words import Topic

# The assistant telling what it is about to look at, or how a run went.
NARRATION = Cue(r"""\b(?:let me|let's|i'll|i will|i'm|i am|i need to
    |i should) (?:now |also |first |just |quickly )*(?:check|look|read|verif|run|re-?run|re-?read
    |search|find|explor|investigat|see|start|trac|get|examin|confirm|double|inspect|review|research
    |understand|wait|test|try|do|tak|scan|commit|build)|^(?:verif(?:ied|ication)|committed|pushed
    |here's|here is|now (?:let me|update|run|i )|let me know|you can now|all \d* ?(?:tests|checks
    |changes))|\b(?:tests?|checks?|suites?|lint|builds?)\b[^.]{0,20}\b(?:pass|passes|passed|green
    |clean|succe)|^(?:\w+ )?tests? (?:are )?fail(?:s|ed|ing)?\b
    |\b(?:add|updat)(?:e|ed|ing)?\b[^.]{0,30}\b(?:tests?|coverage)\b""")
CONTRAST = Cue(rf"""\b(?:instead|rather than|no longer|in favou?r of|as opposed to)\b|, not \S
    |\b(?:replac|swap)\w* .{{1,80}} (?:with|for) |\b(?:switch|mov|renam|migrat|chang)\w* .{{0,60}}
    \bfrom .{{1,60}} to |{languages.CONTRAST}""")
OUTCOME = Cue(rf"""(?<=\S )now (?!let|i\b|we\b|that\b|the\b|and\b|so\b|to\b|unused|committed
    |complete|work(?:s|ing)\b|pass(?:es|ing)?\W*$|fixed|ready|clean|done|see\b|be gone
    |in place)[a-z]|^now (?:it|the|both|all|every|when|if)\b|\bno longer\b|{languages.OUTCOME}""")
_INTENT = Cue(r"(?:(?:i|we)(?:'ll| will|'m| am|'ve| have)?|let me) (?:also |now |just )?([a-z]+) ")
_NORM = Cue(r"""\b(?:should(?:n't)?|must|needs? to be|(?:don't|do not) need to)\b|^the fix\b
    |\bis an? [^,.]{3,40}, not an? """)


def settles(sentence: Sentence) -> bool:
    """Whether it tells how things are to be, as opposed to how they were found."""
    core = FILLER.remove(sentence.low)
    intent = _INTENT.match(core)
    verb = intent[1] if intent else core.partition(" ")[0]
    if verb in PAST or verb in VERBS or (intent and verb in ONGOING):
        return True
    return bool(OUTCOME.search(core) or _NORM.search(core))


def echoes(among: list[Sentence], subject: Topic) -> list[Sentence]:
    """The sentences that restate a subject, closest first."""
    ranked = []
    for sentence in among:
        if sentence.end - sentence.start < 25 or sentence.heading or sentence.asks:
            continue
        shared = len(sentence.words & subject)
        if not shared or shared < min(2, len(subject) - 1) or NARRATION.search(sentence.low):
            continue
        closeness = shared / (len(sentence.words) + 8) ** 0.5
        closeness *= 1 + 0.5 * settles(sentence) + 0.3 * bool(CONTRAST.search(sentence.low))
        ranked.append((closeness, sentence))
    ranked.sort(key=lambda pair: -pair[0])
    return [sentence for closeness, sentence in ranked[:6] if closeness >= ranked[0][0] / 2]


def with_headline(exchange: Exchange, restated: list[Sentence], subject: Topic) -> list[Sentence]:
    """A closing report opens on what now holds, often in other words than the person's."""
    closing = exchange.sentences(exchange.reply[-1])[:4] if exchange.reply else []
    for sentence in closing:
        tells = OUTCOME.search(sentence.low) and not NARRATION.search(sentence.low)
        if tells and len(sentence.words) > 4 and not sentence.words.isdisjoint(subject):
            return [sentence, *(echo for echo in restated if echo is not sentence)]
    return restated


def title_options(restated: list[Sentence]) -> list[tuple[Sentence, float]]:
    """The restatements that could title a decision, each with its head start."""
    return [
        (echo, 0.15 * bool(OUTCOME.search(echo.low)) - 0.07 * place)
        for place, echo in enumerate(restated)
        if settles(echo)
    ]


def quote(finding: Finding, exchange: Exchange, restated: list[Sentence]) -> None:
    """Quote the closest restatements, from different turns where there are several."""
    quoted = {evidence.turn for evidence in finding.evidence}
    for sentence in restated:
        if sentence.turn.key not in quoted:
            quoted.add(sentence.turn.key)
            finding.cite(sentence.turn, exchange.excerpt(sentence))
    for sentence in restated[:2]:
        finding.cite(sentence.turn, exchange.excerpt(sentence))


def support(finding: Finding, exchange: Exchange, restated: list[Sentence]) -> None:
    """That the assistant says back what the person wanted is a sign that it was taken up."""
    quote(finding, exchange, restated)
    finding.note(
        restated=restated,
        restated_with_contrast=any(CONTRAST.search(echo.low) for echo in restated[:3]),
    )
