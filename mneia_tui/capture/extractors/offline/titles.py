"""Turn a spoken sentence into a title that stands alone, and a reason to go under it."""

from __future__ import annotations

import re
from typing import NamedTuple

from mneia_tui.capture.extractors.offline.prose import CODE, hide_code, hide_quoted, reveal
from mneia_tui.capture.extractors.offline.words import cue, negated, topic

SHORT = 100
# A sentence that cannot be brought under this makes no title, unless it is a plain rule.
LONG = 150

_LINK = re.compile(r"\[([^\]\n]{1,200})\]\([^)\s]{1,400}\)")
_EMPHASIS = re.compile(r"\*\*|(?<![\w*/.:])\*(?=\w)([^*\n]{1,80})(?<=\w)\*(?![\w*])")
_PICTURES = re.compile("[\u2600-\u27bf\ufe0f\U0001f300-\U0001faff]")
_PLACE = cue(r"""(?i) ?\((?:see )?(?:lines? ~?[\d, –~-]+|recommended|推奨|推薦|推荐)\)
    | (?:at|on) lines? \d+(?:[-–]\d+)?""")
_ASIDE = re.compile(r" \([^()]{1,200}\)")
FILLER = cue(r"""(?i)^(?:
    (?:ok(?:ay)?|so|yeah|yea|yep|yes|yup|sure|alright|hm+|ah+|oh|ugh|and|but|also|then|plus|btw
    |please|pls|actually|honestly|basically|ideally|maybe|perhaps|anyway|however|though|just|fyi
    |by the way|one more thing|that means|in that case|from now on|going forward|in (?:the )?future
    |as a rule|i think(?: that)?|i guess|i believe|i feel like|imo|(?:it )?(?:seems|looks) like
    |(?:note|remember|keep in mind)(?: that| to)?(?=[,:]| that| to| we))(?:[,:.!]+ ?| [—–-] | )
    |(?:no|nope|nah|well|wait|now|good|great|perfect|cool|nice|thanks|right|done|sorry|again|agreed
    |got it|noted|understood|interesting|i see|important|warning|rule|new rule|constraint|decision
    |decided|dead end|reminder|heads up|for the record|to be clear|scratch that|change of plans?
    |on second thoughts?|you're right|good (?:call|point|idea|catch)|found it|recommendation
    |my (?:suggestion|recommendation))(?:[,:.!]+ | [—–-] ))+""")
_FRAMES = [
    (cue("(?i)^" + frame), wording)
    for frame, wording in (
        (r"(?:let'?s|(?:we|you) (?:should|must)|we (?:decided|agreed)(?: to)?) not (?:to )?", "Do not "),
        (r"(?:(?:we|you) (?:shouldn'?t|mustn't)|we(?:'re| are) not going to|we won't) ", "Do not "),
        (r"(?:i|we) (?:also |really )?(?:don'?t|do not) want (?:you |us )?to ", "Do not "),
        (r"(?:i|we) (?:also |really )?(?:don'?t|do not) want (?:any )?", "Avoid "),
        (r"(?:i|we) never want (?:you |us )?to ", "Never "),
        (r"dont ", "Do not "),
        (r"i(?:'d| would) (?:rather )?not (?:try to )?", "Do not "),
        (r"i(?:'m| am) not (?=\w+ing )", "Not "),
        (r"(?:let'?s|we'll|we will|i'll|we) (?:just )?go (?:with|for) ", "Use "),
        (r"(?:we(?:'re| are) |i'm )?going with |go with |(?:we|i) (?:chose|picked|went with) ", "Use "),
        (r"(?:we|i)(?:'ve| have)? (?:decided|settled|agreed) on ", "Use "),
        (r"(?:we|i)(?:'ve| have)? (?:decided|agreed) against ", "Do not use "),
        (r"(?:we|i)(?:'ve| have)? (?:decided|agreed) (?:to |that )?", ""),
        (r"let'?s (?:also |just |first |maybe |then |now )*(?:try (?:and|to) )?", ""),
        (r"(?:can|could|should|shall|would) (?:we|you) (?:also |just |maybe |please |still )*(?!not)", ""),
        (r"(?:is there )?any ?way (?:for us to|we can|to) |why (?:not|don't we) (?:just )?", ""),
        (r"(?:is it not|isn't it|wouldn't it be|would it be|it(?:'d| would) be) better,? to ", ""),
        (r"(?:how|what) about (?:we )?|what if we ", ""),
        (r"(?:we|you) (?:should|must|need to|have to|will|can just) (?:also |just |probably )*(?!not)", ""),
        (r"(?:we'll|we're going to|i'll|i will|let me) (?:also |just |now )*(?!not)", ""),
        (r"(?:i|we)(?: do| also| just| really)? (?:want|need) (?:you |us )?to ", ""),
        (r"(?:i|we)(?:'d| would) (?:like|prefer|love) (?:you |us )?to |i'd rather (?:we )?", ""),
        (r"(?:i|we)(?: do| also| just)?(?: want|'d like| would like) ((?:\S+ ){1,6}?)to ", r"\1should "),
        (r"(?:i|we)(?:'d| would)? (?:prefer|like) ", "Prefer "),
        (r"i(?:'d| would)? (?:recommend|suggest)(?: that)?(?: we)? |i(?:'d| would) ", ""),
        (r"(?:do you )?(?:want|would you like) me to (?:go ahead and )?|(?:shall|should) i ", ""),
        (r"the (?:\w+ )?(?:fix|solution|trick|approach|way|workaround) (?:here )?is(?: to|:) ", ""),
        (r"(?:we|i) (?:already |also )?tried ", "Tried "),
        (r"(?:we|i)(?:'ve| have)? (?:already |also )?(?=[a-z]{3,}ed |kept |left |made )(?!need)", ""),
    )
]  # fmt: skip
_TAIL = cue(r"""(?i)(?:,? (?:please|pls|thanks|for me|or something|as well)|, (?:or|right|ok|okay|no
    |too|though))?[ .,:;!?。：！~～\\]{0,8}$""")
_REASON = cue(r""",? (?:because|since|so that|given that|as (?=(?:we|it|they|that|this) )
    |otherwise|which (?:is|means|keeps|makes|avoids|would))\b|, (?:so|since) | [—–] | -{1,2} """)
_CLAUSE = re.compile(r", (?:which|and then|then|with|e\.g\.|i\.e\.|like|similar to) |; |, and |: ")
_POINTER = cue(r"""(?i)^(?:it|its|they|them|this|that|these|those|both|there|here|which|he|she)\b
    (?<!there)|^(?:\S+ ){1,3}(?:it|them|both)\b|\b(?:this|that|these|those)(?:$|[,.;]| (?:one|part
    |way|approach|instead|for|to|in|with|as|again|too|earlier|back|similar|case|bit)\b)
    |\b(?:option|approach|plan) (?:[a-d]|\d)\b|\bthe (?:former|latter|above|following|other)\b""")
_IDENTIFIER = re.compile(rf"[a-z]+(?:[A-Z{CODE}]|[_/.:=(@-]\S|\d)")
_LOWER_CASE_NAMES = ("npm", "pnpm", "npx", "uv", "pip", "pytest", "git", "gh", "ruff", "mypy")


class Title(NamedTuple):
    text: str
    reason: str = ""

    @property
    def dangles(self) -> bool:
        """Whether it leans on something that was said before it."""
        return bool(_POINTER.search(hide_quoted(self.text))) or len(topic(self.text)) < 1

    @property
    def stands_alone(self) -> bool:
        return not self.dangles and len(self.text) <= LONG and len(topic(self.text)) >= 2


def unmarked(text: str) -> str:
    """The words of a piece of Markdown."""
    return _shown(_unmarked(text))


def title(sentence: str, *, keep_reason: bool = False) -> Title:
    """Reword a sentence. A cause or a dead end keeps its reason, if there is room."""
    text = FILLER.sub("", _PLACE.sub("", _unmarked(sentence)))
    for frame, wording in _FRAMES:
        if match := frame.match(text):
            text = match.expand(wording) + FILLER.sub("", text[match.end() :])
            break
    text = _trimmed(text)
    whole = text
    if len(text) > SHORT:
        text = _ASIDE.sub(lambda aside: aside[0] if negated(aside[0]) else "", text)
    if not keep_reason or len(text) > SHORT:
        text = _before(_REASON, text, 40 if keep_reason else 12)
    if len(text) > SHORT:
        text = _before(_CLAUSE, text, 45)
    reason = "" if text == whole else whole.removeprefix(text).lstrip(" ,;:—–-")
    return Title(_sentence_case(text), _sentence_case(reason) + "." if reason else "")


def _unmarked(text: str) -> str:
    text = hide_code(text)
    if "](" in text:
        text = _LINK.sub(r"\1", text)
    if "*" in text:
        text = _EMPHASIS.sub(r"\1", text)
    if not text.isascii():
        text = _PICTURES.sub("", text).replace("’", "'")
    return hide_quoted(" ".join(text.split()))


def _trimmed(text: str) -> str:
    return text[:-40] + _TAIL.sub("", text[-40:], count=1)


def _before(joint: re.Pattern[str], text: str, least: int) -> str:
    """Cut at the first joint that leaves a whole thought, and no "not" or "unless" behind."""
    for match in joint.finditer(text, least):
        head, rest = text[: match.start()], text[match.start() :]
        unfinished = head.count("(") != head.count(")") or len(topic(reveal(head))) < 2
        conditional = re.match(r"(?i)(?:if|when|after|once|since|because) [^,]*$", head)
        limited = re.match(r"\W+(?:and )?(?:but|not|never|unless|except|only|don't|do not)\b", rest)
        if not (unfinished or conditional or limited):
            return _trimmed(head)
    return text


def _sentence_case(text: str) -> str:
    if not _IDENTIFIER.match(text) and text.partition(" ")[0] not in _LOWER_CASE_NAMES:
        text = text[:1].upper() + text[1:]
    return _shown(text)


def _shown(text: str) -> str:
    return reveal(text).replace("`", "").strip()
