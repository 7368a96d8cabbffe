"""Find where the assistant says back what was settled: support for it, and often better words."""

from __future__ import annotations

from mneia_tui.capture.extractors.offline.exchange import Exchange
from mneia_tui.capture.extractors.offline.finding import Finding
from mneia_tui.capture.extractors.offline.prose import Sentence
from mneia_tui.capture.extractors.offline.titles import FILLER
from mneia_tui.capture.extractors.offline.words import Topic, cue, topic

# The assistant telling what it is about to look at, or how a run went.
NARRATION = cue(r"""
    \b(?:let me|let's|i'll|i will|i'm|i am|i need to|i should) (?:now |also |first |just |quickly )*
    (?:check|look|read|verif|run|re-?run|re-?read|search|find|explor|investigat|see|start|trac
    |examin|confirm|double|inspect|review|research|understand|wait|test|try|do|tak|scan|commit)
    |^(?:verif(?:ied|ication)|committed|here's|here is|now (?:let me|update|run)|let me know)
    |\b(?:tests?|checks?|suites?|lint|build)\b[^.]{0,20}\b(?:pass|passes|passed|green|clean)\b
    |\b(?:added|updated|adding|updating)\b[^.]{0,30}\b(?:tests?|coverage)\b""")
OUTCOME = cue(r"""(?<=\S )now (?!let|i\b|we\b|that\b)|^now (?:it|the|both|all|every)\b
    |\b(?:instead of|rather than|no longer)\b""")


def echoes(among: list[Sentence], subject: Topic) -> list[Sentence]:
    """The closest restatement of the subject in each turn, best first."""
    best: dict[str, tuple[float, Sentence]] = {}
    for sentence in among:
        if sentence.asks or sentence.end - sentence.start < 25:
            continue
        words = topic(sentence.text)
        shared = len(words & subject)
        if shared < min(2, len(subject)) or not shared or NARRATION.search(sentence.low):
            continue
        closeness = shared / (len(words) + 8) ** 0.5
        if OUTCOME.search(FILLER.sub("", sentence.low)):
            closeness *= 1.5
        if closeness > best.get(sentence.turn.key, (0.0,))[0]:
            best[sentence.turn.key] = closeness, sentence
    return [sentence for _, sentence in sorted(best.values(), key=lambda pair: -pair[0])]


def support(finding: Finding, exchange: Exchange, subject: Topic) -> None:
    for sentence in echoes(exchange.answers, subject)[:3]:
        finding.cite(sentence.turn, exchange.excerpt(sentence))
