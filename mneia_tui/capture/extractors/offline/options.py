"""Resolve "B", "option 2" or "the first one" to the words that the assistant gave that option."""

from __future__ import annotations

import re
from typing import NamedTuple

from mneia_tui.capture.extractors.offline.cue import Cue
from mneia_tui.capture.extractors.offline.titles import FILLER, unmarked
from mneia_tui.capture.extractors.offline.verbs import VERBS
from mneia_tui.capture.extractors.offline.words import topic

_LABEL = r"(?i:option|approach|solution|plan|方法|方案|選項|选项|案) ?"
_PICK = Cue(rf"""{_LABEL}#?([A-Da-d1-5])(?![A-Za-z\d])
    |(?:^|(?:with|do|think|prefer|pick|choose|take|for) )\(?([A-D])\)?(?=$|[.,!]| (?:for|is|would
    |please|sounds|seems|looks|instead|then|and|but)\b)
    |^(?:(?i:let'?s )?(?i:go with|do) )?#?([a-d1-5])(?: please)?[.!)]?$""")
# Where the subject of a question ends: "Should old exports | be deleted".
PREDICATE = rf"(?:be|have|live|go|work|run|behave|{'|'.join(sorted(VERBS))})(?! (?:be|have)\b)"
_ORDINALS = ("first", "second", "third", "fourth")
_ORDINAL = Cue(rf"(?i)\bthe ({'|'.join(_ORDINALS)})(?: (?:one|option|approach)\b|\W*$)")
_SCOPE = Cue(r" (?:for|in|on|when) (?!now|me\b|sure|it\b|this|that)[^.!?]{3,60}")
# The words of a question that only asks for a choice, and does not say of what.
CHOOSING = topic("option approach prefer proceed direction")
_SUBJECTS = [
    (Cue("(?i)^" + pattern), wording)
    for pattern, wording in (
        (r"""(?:which|what)(?: kind of| type of)? (.{2,60}?) (?:do|would|should|shall) (?:you|we|i)
            (?: want| like| prefer)?(?: me| us)?(?: to)?(?: use| go with| take| pick| choose)?
            ((?: (?:for|in|on|when|with|to) .*)?)$""", r"\1\2"),
        (r"""how (?:should|do|would) (?:we|i|you)(?: want| like| prefer)?(?: me| us)?
            (?: to)? (?!the )""", "How to "),
        (r"""where (?:should|do|would) (?:we|i|you)(?: want| like)?(?: me| us)?
            (?: to)? (?!the )""", "Where to "),
        (r"what should happen (?=when|if|on|after)", ""),
        (rf"(how|where|when) should (?!we|i |you)(.{{3,50}}?) (?={PREDICATE}\b)", r"\1 \2 should "),
        (r"what(?:'s| is| should be) (?:the|your) (?:preferred )?", ""),
    )
]  # fmt: skip


class Option(NamedTuple):
    # The line that sets it out, and its name without the label.
    line: str
    name: str


def chosen(words: str, among: str) -> Option | None:
    """The option that these words pick, with the scope they give it, as in "A for new files"."""
    words = FILLER.remove(words)
    if match := _PICK.search(words):
        label = (match[1] or match[2] or match[3]).upper()
    elif match := _ORDINAL.search(words):
        label = str(_ORDINALS.index(match[1].lower()) + 1)
    else:
        return None
    labels = [label, "ABCDE"[int(label) - 1]] if label.isdigit() else [label]
    option = next(filter(None, (_option(among, label) for label in labels)), None)
    scope = _SCOPE.match(words[match.end() :])
    return Option(option.line, option.name + scope[0]) if option and scope else option


def subject_of(question: str) -> str | None:
    """What a question is about: "cache for sessions" in "Which cache do we use for sessions"."""
    for cue, wording in _SUBJECTS:
        if cue.match(question):
            return cue.pattern.sub(wording, question, count=1).replace(" your ", " the ")
    return None


def _option(text: str, label: str) -> Option | None:
    start = rf"(?m)^[ #>*|-]{{0,12}}(?:{_LABEL})?\(?{label}\** ?[.:：)|—–-]\**(?!\d) ?(.{{3,600}})"
    matches = list(re.finditer(start, text))
    if not matches:
        return None
    named = [match for match in matches if re.search(_LABEL + label, match[0])]
    match = (named or matches[::-1])[0]
    name = re.split(r"(?<=[a-z)`*])\. |。", match[1].split("|")[0])[0]
    return Option(match[0], unmarked(name).rstrip(". "))
