"""Choose, among the sentences that say one thing, the one that makes the best title."""

from __future__ import annotations

from collections.abc import Iterable
from functools import lru_cache
from typing import NamedTuple

from mneia_tui.capture.extractors.offline.cue import Cue
from mneia_tui.capture.extractors.offline.prose import Sentence, hide_quoted
from mneia_tui.capture.extractors.offline.titles import SHORT, Title, title
from mneia_tui.capture.extractors.offline.verbs import VERBS
from mneia_tui.capture.extractors.offline.words import topic

_FLAWS = (
    # Still a question, or the talk around a statement.
    (0.7, Cue(r"\?|^(?:wh(?:at|y|ich)|how(?! to)|is|are|does|did|can|\w+ould|do(?! not))\b")),
    (0.7, Cue(r"\b(?:can|could|should) (?:we|you)\b|\blet(?:'?s| me)\b|\bnot sure\b|^(?:i\b|#)")),
    (0.7, Cue(r"\bno (?:\w+ )?changes? (?:is |are )?needed|^try \w+ing|\bthe plan\b")),
    (0.3, Cue(r"\b(?:i|me|my|you|your)\b")),
    (0.1, Cue(r"\b(?:we|us|our)\b")),
    (0.3, Cue(r"\b(?:maybe|something|stuff|things?|somehow|kind of|a bit|essentially|etc)\b")),
    # Means something only inside the session.
    (0.3, Cue(r"\b(?:this|th[eo]se|t?here(?! is| are)|again|current|existing|same|both|also)\b")),
    (0.3, Cue(r"^the (?:row|command|function|code|change|fix|file|helper|query|tests?)\b")),
    (0.4, Cue(r"\blines? \d|\.[a-z]+:\d|\b(?=[a-f]*\d)[\da-f]{7,40}\b|#\d|/(?:users|home)/")),
    (0.4, Cue(r"\b(?:from|at|on) \d{2,4}\b(?! ?(?:%|[kmg]b|px|ms|sec|min|to\b))")),
    # Tells of the work, not of what holds afterwards.
    (0.4, Cue(r"\b(?:is|are) in \S+[./]\w|\bwill be\b|^(?:before|previously)[:,]")),
    (0.3, Cue(r"\b(?:unused|no longer (?:needed|used))\b|\b(?:a|the) (?:\w+ )?helper\b")),
    (0.4, Cue(r"^(?:fix|update|re-?run|implement|address|handle|patch|adjust|try|refactor)\b")),
    (0.4, Cue(r"\b(?:back to|original state|plausible|likely)\b")),
    # Rambles.
    (0.4, Cue(r"\band then\b")),
    (0.3, Cue(r"^instead of\b")),
    (0.4, Cue(r"\w\.\.+ ?\w")),
    # Several steps of work, one after the other.
    (0.2, Cue(rf"(?:,| and| then) (?:{'|'.join(sorted(VERBS))}) (?:the|it|them) ")),
)
_SPECIFIC = Cue(r"\b(?:instead of|rather than|only|never|always|must|not|no longer)\b")
_CONSEQUENCE = Cue(r"""(?:,? so(?: that)?|, where|,(?= the )) (?=[^,]{0,60}\b(?:now|no longer)\b)
    |(?<=[^,]) so(?: that)? (?=(?:an?|the|every|all|each) )|(?:rule|requirement|note) that[ ]""")
_CONDITION = Cue(r"(?i)\W*(?:if|when|unless|in|on|for|after|before|with|without|once)\b")
_TRAILS_OFF = Cue(
    r"\b(?:shows?|produces?|is|are|like|to|with|has|have|now|will|includes?|it)\**:\**$"
)
_USABLE = 0.45
_NEEDS_EDITING = 0.38


class Wording(NamedTuple):
    title: Title
    source: Sentence
    # From 1, which someone would confirm as it is, downwards.
    polish: float


def polish(named: Title) -> float:
    if not named.stands_alone or named.text.count("(") != named.text.count(")"):
        return 0.0
    if named.text.isascii() and named.text.count(" ") < 3:
        return 0.2
    return 1 - _flaws(named.text) - 0.15 * max(5 - len(topic(named.text)), 0)


def is_rough(named: Title) -> bool:
    """Whether someone would want to edit it before confirming it."""
    return not named.stands_alone or _flaws(named.text) >= _NEEDS_EDITING


@lru_cache(maxsize=256)
def _flaws(text: str) -> float:
    low = hide_quoted(text).lower()
    cost = sum(cost for cost, flaw in _FLAWS if flaw.search(low))
    # A string with its escapes is code, not a sentence.
    return cost + 0.4 * ("\\" in text) + max(len(low) - SHORT, 0) / 150


def best_wording(options: Iterable[tuple[Sentence, float]]) -> Wording | None:
    """Each option comes with a head start, for being nearer to what was meant."""
    best, lead = None, 0.0
    for sentence, head_start in options:
        for words in _readings(sentence.with_list):
            named = title(words)
            merit = polish(named) - 0.7 * bool(_TRAILS_OFF.search(words[-30:]))
            merit += 0.1 * bool(_SPECIFIC.search(named.text.lower()))
            if merit >= _USABLE and (best is None or merit + head_start > lead):
                best, lead = Wording(named, sentence, merit), merit + head_start
    return best


def _readings(text: str) -> list[str]:
    """In "I changed X, so Y now does Z", the end is what stays true."""
    joint = _CONSEQUENCE.search(text)
    if joint is None or _CONDITION.match(text):
        return [text]
    return [text[joint.end() :].partition(", and ")[0], text]
