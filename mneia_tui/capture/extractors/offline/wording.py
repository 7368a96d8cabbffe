"""Choose, among the sentences that say one thing, the one that makes the best title."""

from __future__ import annotations

from collections.abc import Iterable
from typing import NamedTuple

from mneia_tui.capture.extractors.offline.cue import Cue
from mneia_tui.capture.extractors.offline.prose import Sentence, hide_quoted
from mneia_tui.capture.extractors.offline.titles import SHORT, Title, title
from mneia_tui.capture.extractors.offline.words import topic

_FLAWS = (
    # Still a question, or the talk around a statement.
    (0.7, Cue(r"\?|^(?:what|why|how|which|is|are|does|did|can|could|would|should|do(?! not))\b")),
    (0.7, Cue(r"\b(?:can|could|should) (?:we|you)\b|\blet(?:'?s| me)\b|\bnot sure\b|^(?:i\b|#)")),
    (0.7, Cue(r"\bno (?:\w+ )?changes? (?:is |are )?needed|^try \w+ing|\bthe plan\b")),
    (0.3, Cue(r"\b(?:i|me|my|you|your)\b")),
    (0.1, Cue(r"\b(?:we|us|our)\b")),
    (0.3, Cue(r"\b(?:maybe|something|stuff|things?|somehow|kind of|a bit|essentially|etc)\b")),
    # Means something only inside the session.
    (0.3, Cue(r"\b(?:this|these|those|here|there|again|current|existing|same|both|back|also)\b")),
    (0.3, Cue(r"^the (?:row|command|function|code|change|fix|file|helper|query|tests?)\b")),
    (0.4, Cue(r"\blines? \d|\.[a-z]+:\d|\b(?=[a-f]*\d)[\da-f]{7,40}\b|#\d|/(?:users|home)/|\.\.")),
    (0.4, Cue(r"\b(?:from|at|on) \d{2,4}\b(?! ?(?:%|[kmg]b|px|ms|sec|min|to\b))")),
    # Tells of the work, not of what holds afterwards.
    (0.4, Cue(r"\b(?:is|are) in \S+[./]\w|\bwill be\b|^(?:before|previously)[:,]")),
    (0.3, Cue(r"\b(?:unused|no longer (?:needed|used))\b|\b(?:a|the) (?:\w+ )?helper\b")),
    (0.3, Cue(r"^(?:fix|update|re-?run|implement|address|handle|patch|adjust|try|refactor)\b")),
)
_SPECIFIC = Cue(r"\b(?:instead of|rather than|only|never|always|must|not|no longer)\b")
_CONSEQUENCE = Cue(r"(?:,? so(?: that)?|, where) (?=.{0,60}\b(?:now|no longer)\b)")
_TRAILS_OFF = Cue(
    r"\b(?:shows?|produces?|is|are|like|to|with|has|have|now|will|includes?|it)\**:\**$"
)
_USABLE = 0.45


class Wording(NamedTuple):
    title: Title
    source: Sentence
    # From 1, which someone would confirm as it is, downwards.
    polish: float


def polish(named: Title) -> float:
    if not named.stands_alone or named.text.count("(") != named.text.count(")"):
        return 0.0
    low = hide_quoted(named.text).lower()
    if low.isascii() and named.text.count(" ") < 3:
        return 0.2
    cost = sum(cost for cost, flaw in _FLAWS if flaw.search(low))
    cost += max(len(low) - SHORT, 0) / 150 + 0.15 * max(5 - len(topic(named.text)), 0)
    return 1 - cost + 0.1 * bool(_SPECIFIC.search(low))


def best_wording(options: Iterable[tuple[Sentence, float]]) -> Wording | None:
    """Each option comes with a head start, for being nearer to what was meant."""
    best, lead = None, 0.0
    for sentence, head_start in options:
        for words in _readings(sentence.with_list):
            named = title(words)
            merit = polish(named) - 0.7 * bool(_TRAILS_OFF.search(words[-30:]))
            if merit >= _USABLE and (best is None or merit + head_start > lead):
                best, lead = Wording(named, sentence, merit), merit + head_start
    return best


def _readings(text: str) -> list[str]:
    """In "I changed X, so Y now does Z", the end is what stays true."""
    joint = _CONSEQUENCE.search(text)
    return [text[joint.end() :], text] if joint else [text]
