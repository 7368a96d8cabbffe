"""The ways people open a statement, and what stands for each in a title."""

from __future__ import annotations

from mneia_tui.capture.extractors.offline.cue import Cue

_ADV = r"(?:(?:also|just|first|maybe|then|now|probably|still|please|really|simply|rather) )*+"
_WE = r"(?:we|i|the team)(?:'ve| have| has)?"
_DONT_WANT = rf"(?:i|we) {_ADV}(?:don'?t|do not) want"
_THING = r"((?:\S+ ){1,6}?)"

# The first that fits is used, so those that carry a negation come first.
_FRAMES = (
    (rf"(?:let'?s|(?:we|you) (?:should|must)) {_ADV}not ", "Do not "),
    (rf"{_WE} (?:decided|agreed|chose) (?:not to|to not) ", "Do not "),
    (r"(?:(?:we|you) (?:shouldn'?t|mustn't)|we(?:'re| are) not going to|we won't) ", "Do not "),
    (rf"(?:can|could) (?:we|you) {_ADV}not ", "Do not "),
    (rf"{_DONT_WANT} (?:you |us )?to ", "Do not "),
    (rf"{_DONT_WANT} {_THING}to (?=be |have )", r"\1should not "),
    (rf"{_DONT_WANT} (?:any )?", "Avoid "),
    (r"(?:i|we) never want (?:you |us )?to (?!see|have)", "Never "),
    (r"(?:i|we) never want (?:to see |to have )?", "Never allow "),
    (rf"{_WE} {_ADV}(?:don'?t|do not) need to ", "No need to "),
    (r"i(?:'d| would) (?:rather )?(?:we )?not (?:try to )?", "Do not "),
    (rf"{_WE} (?:decided|agreed) against (?:using |(?!\w+ing ))", "Do not use "),
    (r"(?:(?:let'?s|we'll|we will|i'll|i'd|we) (?:just )?)?go (?:with|for) ", "Use "),
    (rf"{_WE} (?:(?:decided|agreed) to go with|(?:decided|settled|agreed) on) ", "Use "),
    (r"(?:we(?:'re| are) |i'm )?going with |we(?:'ll| will) be using ", "Use "),
    (rf"we use {_THING}here,? not ", r"Use \1rather than "),
    (rf"{_WE} (?:chosen?(?! to| not)|picked|went with|opted for) ", "Use "),
    (r"(?:the )?decision (?:is (?:to |that )(?!not)|made[,:] )", ""),
    (r"it(?:'s| is) important that (?:we |you )?", ""),
    (rf"{_WE} (?:decided|agreed|chose|opted) (?:to |that )?(?!against|not)", ""),
    (rf"let'?s {_ADV}(?:try (?:and|to) )?", ""),
    (rf"(?:can|could|should|shall|would) (?:we|you) {_ADV}(?!not)", ""),
    (r"(?:is there )?(?:any|a) ?way (?:for us to|we can|to) |why (?:not|don't we) ", ""),
    (r"(?:is it not|isn't it|wouldn't it be|would it be|it(?:'d| would) be) better,? to ", ""),
    (r"(?:how|what) about (?:we )?|what if we |do we (?:also )?want to ", ""),
    (rf"(?:we|you) {_ADV}(?:should|must|need to|have to|will|can just) {_ADV}(?!not)", ""),
    (rf"(?:now )?(?:we'll|i'll|i will|(?:we're|we are|i'm) going to|let me) {_ADV}(?!not)", ""),
    (rf"(?:now )?(?:i|we) (?:do )?{_ADV}(?:want|need) (?:you |us )?to ", ""),
    (r"(?:i|we)(?:'d| would) (?:like|prefer|love) (?:you |us )?to |i'd rather (?:we )?", ""),
    (rf"(?:i|we)(?: want|'d like| would like) {_THING}to (?!the |a )", r"\1should "),
    (r"(?:i|we)(?:'d| would)? (?:prefer|like) (?!to )", "Prefer "),
    (rf"(?:i|we) want {_THING}(?=[a-z]+[^e]ed (?:in|as|by|on|with) )", r"\1should be "),
    (r"i(?:'d| would)? (?:recommend|suggest)(?: that)?(?: we)? (?!against|an? )", ""),
    (r"i(?:'d| would) (?!recommend|suggest)|if you (?:want|like), i can ", ""),
    (r"(?:do you )?(?:want|would you like) me to (?:go ahead and )?|(?:shall|should) i ", ""),
    (r"the (?:\w+ ){0,2}(?:fix|solution|trick|approach|way) (?:is|was|would be)(?: to|:) ", ""),
    (r"the (?:\w+ )?(?:fix|solution|approach)(?: is [\w -]{1,25})?: ", ""),
    (r"i'm sticking with the [\w ]{1,20}: ", ""),
    (rf"{_WE} (?:already |also |first )?tried ", "Tried "),
    (r"now (?!that )", ""),
)
_CUES = [(Cue(f"(?i){frame}"), wording) for frame, wording in _FRAMES]


def reframed(text: str) -> tuple[str, str] | None:
    """What stands for a sentence's opening, and the rest of the sentence."""
    for cue, wording in _CUES:
        if match := cue.match(text):
            return match.expand(wording), text[match.end() :]
    return None
