"""A fix that the person came back to say did not work."""

from __future__ import annotations

from collections.abc import Iterator

from mneia_tui.capture.extractors.offline.cue import Cue
from mneia_tui.capture.extractors.offline.echo import NARRATION, settles
from mneia_tui.capture.extractors.offline.exchange import Exchange
from mneia_tui.capture.extractors.offline.finding import Finding
from mneia_tui.capture.extractors.offline.prose import Sentence
from mneia_tui.capture.extractors.offline.titles import FILLER
from mneia_tui.capture.extractors.offline.verbs import GERUNDS
from mneia_tui.capture.extractors.offline.wording import best_wording

_NO_BETTER = Cue(r"""^(?:(?:(?:that|this|the)(?: fix| change| approach)?|it) )?(?:still )?(?:didn'?t
    |did not|doesn'?t|does not)[ ](?:work|help|fix|change anything|solve)|\b(?:made (?:it|things)|is
    |it's|got) (?:even )?worse\b|^(?:(?:it|it's|i'm|i am|i|the \w+(?: \w+)?) )?
    (?:is |are )?still (?:broken|fail|crash|hang|happen|not work|the same|getting the same
    |get the same|see the same)|^(?:exact )?same (?:error|problem|issue|result)
    |^no (?:change|difference|luck)\b|^nothing changed""")


def complaint(exchange: Exchange) -> Sentence | None:
    """The person's word that the last piece of work did not help."""
    if exchange.before is None:
        return None
    said = (s for s in exchange.said[:2] if not s.asks and _NO_BETTER.search(FILLER.remove(s.low)))
    found = next(said, None)
    return found if found and exchange.before.acted else None


def setbacks(exchange: Exchange) -> Iterator[Finding]:
    if (said := complaint(exchange)) is None:
        return
    report = [s for s in exchange.sentences(exchange.offer)[:12] if not s.heading]
    tried = [
        s for s in report if settles(s) and not NARRATION.search(s.low) and "should" not in s.low
    ]
    if wording := best_wording((sentence, -0.1 * place) for place, sentence in enumerate(tried)):
        finding = Finding("dead_end", _in_vain(wording.title.text), "setback")
        finding.cite(wording.source.turn, exchange.excerpt(wording.source))
        finding.cite(said.turn, exchange.excerpt(said))
        finding.note(turned_down=True, corrects=True)
        yield finding


def _in_vain(attempt: str) -> str:
    verb, _, rest = attempt.partition(" ")
    gerund = GERUNDS.get(verb.lower())
    if gerund and "," not in rest and " and " not in rest:
        return f"{gerund.capitalize()} {rest} did not help"
    return f"{attempt} (did not help)"
