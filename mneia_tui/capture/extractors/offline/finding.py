"""Something that an exchange may have settled, with a score for how sure that is."""

from __future__ import annotations

from dataclasses import dataclass, field

from mneia_tui.capture.extractors.offline.prose import MAX_QUOTE
from mneia_tui.capture.transcripts.turn import Turn
from mneia_tui.memory.item import Candidate, Evidence, Kind

# Said in so many words. A plain finding is never crowded out by another.
PLAIN = 0.85
# Worth a keypress.
ASK = 0.6
# Worth keeping unconfirmed.
KEEP = 0.5

_MAX_QUOTES = 3


@dataclass(slots=True)
class Finding:
    kind: Kind
    title: str
    score: float
    # What gave rise to it. This stays the same as more of the reply comes in.
    origin: str
    body: str = ""
    evidence: list[Evidence] = field(default_factory=list)

    def cite(self, turn: Turn, words: str) -> None:
        """Add a quote. The card credits the first, so that one is the source of the title."""
        quote = words[:MAX_QUOTE].strip()
        repeated = any(e.turn == turn.key and quote in e.quote for e in self.evidence)
        if quote and not repeated and len(self.evidence) < _MAX_QUOTES:
            self.evidence.append(Evidence(quote, turn=turn.key))

    def shares_words(self, other: Finding) -> bool:
        """Whether it quotes the words that the other one rests on."""
        lead = other.evidence[0]
        return any(
            e.turn == lead.turn and (lead.quote in e.quote or e.quote in lead.quote)
            for e in self.evidence
        )

    def candidate(self) -> Candidate:
        return Candidate(
            self.kind,
            self.title,
            self.body,
            load_bearing=self.score >= ASK and self.kind != "open_question",
            evidence=tuple(self.evidence),
            confidence=round(min(self.score, 0.95), 2),
        )
