"""Read a passage exchange by exchange, and keep what each one settled."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace

from mneia_tui.capture.extractors.interface import Extraction, Passage
from mneia_tui.capture.extractors.offline.assent import assents
from mneia_tui.capture.extractors.offline.dialogs import dialog_answers
from mneia_tui.capture.extractors.offline.exchange import Exchange, exchanges
from mneia_tui.capture.extractors.offline.finding import Finding
from mneia_tui.capture.extractors.offline.ledger import KEEP, Ledger
from mneia_tui.capture.extractors.offline.lessons import lessons
from mneia_tui.capture.extractors.offline.plain import plain_statements
from mneia_tui.capture.extractors.offline.plans import plans
from mneia_tui.capture.extractors.offline.prose import MAX_TURN, literals
from mneia_tui.capture.extractors.offline.qualifiers import in_context
from mneia_tui.capture.extractors.offline.ranker import Weights, chance, note_setting
from mneia_tui.capture.extractors.offline.retractions import retractions
from mneia_tui.capture.extractors.offline.setbacks import setbacks
from mneia_tui.capture.extractors.offline.spelling import mended
from mneia_tui.capture.extractors.offline.steering import steering
from mneia_tui.capture.extractors.offline.weights import WEIGHTS
from mneia_tui.capture.extractors.offline.words import negated, topic
from mneia_tui.capture.transcripts.turn import Turn

# Characters of conversation, counted from the end, in which one checkpoint looks for what is only
# implied. Further back it takes the person's plain statements alone.
IN_DEPTH = 80_000
# What a turn counts for beyond its length, so that a flood of short ones is bounded too.
_TURN_COST = 100

_PROPOSERS = (dialog_answers, assents, plain_statements, steering, setbacks, plans)


class OfflineExtractor:
    name = "offline"

    def __init__(self, weights: Weights = WEIGHTS) -> None:
        self._weights = weights

    def extract(self, passage: Passage) -> Iterator[Extraction]:
        old = {turn.key for turn in passage.context}
        recent = _recent(passage.turns)
        ledger = Ledger(passage.earlier)
        for exchange in exchanges([*passage.context, *passage.turns]):
            prompt = [exchange.prompt] if exchange.prompt else []
            new = [turn for turn in prompt + exchange.reply if turn.key not in old]
            if not new:
                continue
            in_depth = new[-1].key in recent
            for retraction in retractions(exchange, new, in_depth=in_depth):
                ledger.take_back(retraction)
            if not in_depth:
                found = list(in_context(plain_statements(exchange, in_depth=False), exchange))
            elif len(new) < len(prompt + exchange.reply):
                found = self._since(exchange, old)
            else:
                found = self._best(exchange)
            for finding in found:
                ledger.add(finding, chance(finding, self._weights))
        yield Extraction(len(passage.turns), ledger.candidates(), ledger.withdrawn())

    def _best(self, exchange: Exchange) -> list[Finding]:
        """One finding for each origin: the person's first, and then the likeliest first."""
        best: dict[str, Finding] = {}
        for finding in sorted(proposals(exchange), key=self._precedence):
            best.setdefault(finding.origin, finding)
        return list(best.values())

    def _precedence(self, finding: Finding) -> tuple[bool, bool, float]:
        signs = finding.signs
        return "assistant" in signs, "chosen" not in signs, -chance(finding, self._weights)

    def _since(self, exchange: Exchange, old: set[str]) -> list[Finding]:
        """What the rest of an exchange adds to the part that the last checkpoint read."""
        read = replace(exchange, steps=[step for step in exchange.steps if step.key in old])
        known = {f.origin for f in self._best(read) if chance(f, self._weights) >= KEEP}
        return [finding for finding in self._best(exchange) if finding.origin not in known]


def proposals(exchange: Exchange) -> Iterator[Finding]:
    """Everything that an exchange may have settled, before it is ranked."""
    found = [finding for propose in _PROPOSERS for finding in propose(exchange)]
    led = any(finding.kind != "fact" for finding in found)
    for finding in in_context([*found, *lessons(exchange, led=led)], exchange):
        _in_the_persons_words(finding, exchange)
        note_setting(finding, exchange)
        yield finding


def _in_the_persons_words(finding: Finding, exchange: Exchange) -> None:
    """Mend their typing. If the assistant's wording adds nothing to theirs, quote them first."""
    prompt = exchange.prompt
    theirs = next((e for e in finding.evidence if prompt and e.turn == prompt.key), None)
    if theirs is None:
        return
    # What they put in backticks or quotation marks is spelt as they meant it.
    reply = " ".join([*(s.text for s in exchange.answers), *literals(theirs.quote)])
    if theirs is finding.evidence[0]:
        finding.title = mended(finding.title, reply)
        return
    said = mended(theirs.quote, reply)
    faithful = topic(finding.title) <= topic(said) and negated(finding.title) == negated(said)
    if faithful and "?" not in said and finding.kind != "dead_end":
        finding.evidence.sort(key=lambda evidence: evidence is not theirs)


def _recent(turns: Sequence[Turn]) -> set[str]:
    keys, size = set(), 0
    for turn in reversed(turns):
        if size > IN_DEPTH:
            break
        if turn.form not in ("tool", "paste", "summary"):
            keys.add(turn.key)
            size += min(len(turn.text), MAX_TURN) + _TURN_COST
    return keys
