"""Something that an exchange may have settled, with the signs that speak for and against it."""

from __future__ import annotations

from dataclasses import dataclass, field

from mneia_tui.capture.extractors.offline.prose import MAX_QUOTE
from mneia_tui.capture.transcripts.turn import Turn
from mneia_tui.memory.item import Evidence, Kind

_MAX_QUOTES = 3


@dataclass(slots=True, eq=False)
class Finding:
    kind: Kind
    title: str
    # What gave rise to it. This stays the same as more of the reply comes in.
    origin: str
    body: str = ""
    # Said in so many words. A plain finding is always kept; the ranker judges the others.
    plain: bool = False
    signs: set[str] = field(default_factory=set)
    evidence: list[Evidence] = field(default_factory=list)

    def note(self, **signs: object) -> None:
        self.signs.update(name for name, present in signs.items() if present)

    def cite(self, turn: Turn, words: str) -> None:
        """Add a quote. The card credits the first, so that one is the source of the title."""
        quote = words[:MAX_QUOTE].strip()
        repeated = any(quote in e.quote or e.quote in quote for e in self.evidence)
        if quote and not repeated and len(self.evidence) < _MAX_QUOTES:
            self.evidence.append(Evidence(quote, turn=turn.key))
