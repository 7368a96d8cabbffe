"""Read a passage exchange by exchange, and keep what each one settled."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

from mneia_tui.capture.extractors.interface import Extraction, Passage
from mneia_tui.capture.extractors.offline.assent import assents
from mneia_tui.capture.extractors.offline.dialogs import dialog_answers
from mneia_tui.capture.extractors.offline.exchange import Exchange, exchanges
from mneia_tui.capture.extractors.offline.finding import PLAIN, Finding
from mneia_tui.capture.extractors.offline.ledger import Ledger, may_take_back
from mneia_tui.capture.extractors.offline.lessons import lessons
from mneia_tui.capture.extractors.offline.plans import plans
from mneia_tui.capture.extractors.offline.statements import statements


class OfflineExtractor:
    name = "offline"

    def extract(self, passage: Passage) -> Iterator[Extraction]:
        old = {turn.key for turn in passage.context}
        ledger = Ledger(passage.earlier)
        last_prompt = None
        for exchange in exchanges([*passage.context, *passage.turns]):
            spoken = [turn for turn in (exchange.prompt, *exchange.reply) if turn]
            new = [turn for turn in spoken if turn.key not in old]
            for turn in new:
                if may_take_back(turn.text):
                    for sentence in exchange.sentences(turn)[:6]:
                        ledger.hear(exchange, sentence, last_prompt)
            if new:
                begun = len(new) < len(spoken)
                for finding in _since(exchange, old) if begun else _findings(exchange):
                    ledger.add(finding)
            last_prompt = exchange.prompt and exchange.prompt.key
        yield Extraction(len(passage.turns), ledger.candidates, ledger.withdrawn)


def _findings(exchange: Exchange) -> list[Finding]:
    pointed = [*dialog_answers(exchange), *assents(exchange)]
    stated = list(statements(exchange))
    plain = [finding for finding in stated if finding.score >= PLAIN]
    if pointed and plain:
        pointed = [finding for finding in pointed if not any(map(finding.shares_words, plain))]
    found = [*pointed, *plain] if pointed else stated
    return [*found, *plans(exchange), *lessons(exchange)]


def _since(exchange: Exchange, old: set[str]) -> list[Finding]:
    """What the rest of an exchange adds to the part that the last checkpoint read."""
    read = replace(
        exchange,
        reply=[turn for turn in exchange.reply if turn.key in old],
        tools=[turn for turn in exchange.tools if turn.key in old],
    )
    known = {finding.origin for finding in _findings(read)}
    return [
        finding
        for finding in _findings(exchange)
        if finding.origin not in known and any(e.turn not in old for e in finding.evidence)
    ]
