"""Turn a spoken sentence into a title that stands alone, and a reason to go under it."""

from __future__ import annotations

import re
from functools import lru_cache
from typing import NamedTuple

from mneia_tui.capture.extractors.offline.cue import Cue, Phrases
from mneia_tui.capture.extractors.offline.frames import reframed
from mneia_tui.capture.extractors.offline.prose import CODE, hide_code, hide_quoted, reveal
from mneia_tui.capture.extractors.offline.spelling import written_out
from mneia_tui.capture.extractors.offline.verbs import ONGOING, PAST, VERBS
from mneia_tui.capture.extractors.offline.words import negated, topic

SHORT = 100
# A sentence that cannot be brought under this makes no title, unless it is a plain rule.
LONG = 150

_LINK = Cue(r"\[([^\]\n]{1,200})\]\([^)\s]{1,400}\)")
_IN_LINKED_FILES = Cue(r"""(?<!\bis)(?<!\bare) (?:in
    |at) \[[^\]\n]{1,200}\]\([^)\s]{1,400}[:#]L?\d+\)(?=[,.]|$| now| so)""")
_EMPHASIS = Cue(r"\*\*|(?<![\w*/.:])\*(?=\w)([^*\n]{1,80})(?<=\w)\*(?![\w*])")
_PICTURES = Cue("[\u2600-\u27bf\ufe0f\U0001f300-\U0001faff]")
_PLACE = Cue(r"""(?i) ?\((?:see )?(?:lines? ~?[\d, –~-]{1,30}|recommended|推奨|推薦|推荐)\)
    | (?:at|on) lines? \d+(?:[-–]\d+)?""")
_MENTION = Cue(r"(?<!\S)@(?=[\w./-]{1,200}\.[a-z]{1,4}\b)")
_CODE_SPAN = Cue(r"`([^`]{1,300})`")
_ASIDE = Cue(r" \([^()]{1,200}\)")
FILLER = Cue(r"""(?i)^(?:(?:ok(?:ay)?|so|yeah|yea|yep|yes|yup|sure|alright|hm+|ah+|oh|ugh|hey|and
    |but|also|then|plus|btw|please|pls|actually|honestly|basically|ideally|maybe|perhaps|anyway|however
    |though|just(?: so you know)?|nah|cool|fyi|fwiw|tbh|by the way|given that(?=,)
    |one (?:more )?thing|that means|this means|that way|in that case
    |from now on|going forward|in (?:the )?future|as a rule|i think(?: that)?|i guess
    |i believe|i feel like|imo|i said|i told you(?: to)?|i(?:'ve| have)? (?:confirmed|found|noticed
    |discovered|learned) that|(?:it )?(?:seems|looks) like|(?:it )?turn(?:s|ed) out(?: that)?
    |(?:note|remember|keep in mind)(?: that| to|(?=[,:]| we| the| our)))(?:[,:.!]+ ?
    | [—–-] | )|(?:(?:actually |no )?no|nope|false alarm|well|wait|now|good|great|perfect
    |nice|thanks|right|done|sorry|again|agreed|got it|noted|understood|interesting|i see|important
    |warning|(?:new |one |hard |house )?rule|constraint|convention|(?:final |design )?decision
    |decided|dead end|reminder|correction|net|conclusion|short answer|straightforward|heads up
    |instead|todo|for the record|to be clear
    |i(?:'ve)? (?:confirmed|found) (?:an?|one|the) [\w ]{3,50}(?=:)
    |scratch that|change of plans?|(?:i )?changed my mind|final answer
    |on second thoughts?|stop|first|second|finally|you're right
    |good (?:call|point|idea|catch)|found it|recommendation|in short|confirmed
    |my (?:suggestion|recommendation|mistake)|(?:the )?(?:fix|solution|approach|result|answer)
    |after)(?:[,:.!]+ | [—–-] )|[^，]{0,8}(?:修好|完成|搞定)了，)+""")
_REPORT = Cue(r"""(?i)^(?:(?:i|we)(?:'ve| have|'m| am|'re| are)? (?:(?:also|now|just|deliberately
    |intentionally) )*(not )?)?([a-z]+) (?=\S)""")
_NOW = Cue(r"(?<!\bfor)(?<!right)(?<!from)(?<!until) [Nn]ow(?= [a-z])")
# Talk on either side of the point: "Given X, can we …", "… so what do we need to do?"
_LEAD_UP = Cue(r"""(?i)^(?!if|when|for|in|on|unless)(?:.{5,120}?(?:[,.] ?(?:so )?| so )
    (?=(?:can|could|should) we |let'?s )|i (?:\w+ed|spoke|thought) .{5,80}? and (?=we\b)
    |.{5,60}? i think (?=we ))""")
_AFTERTHOUGHT = Cue(r"""(?i)(?<=.{25}),? (?:so |and )?(?:(?:what|how) (?:do|would|should|can) (?:we
    |you|i)|thoughts|wdyt|does that make sense|right)\b[^?]{0,60}\?$""")
# Where or when a statement holds: "On staging we should …".
_SETTING = Cue(r"""(?i)(?:in|on|for|from|when|whenever|if|during|before|after) [^,]{3,60}?
    (?=,? (?:let'?s|can (?:you|we)|please|(?:we|you) (?:should|must|need to|will)|we'll))""")
_HEDGE = Cue(r"""(?i), (?:well|like|you know|i think|i guess),(?= )|(?<!\bnot)(?<!n't) (?:maybe
    |perhaps|basically|actually|honestly|kinda|please|pls)(?=[ ,])(?! not)""")
_TAIL = Cue(r"""(?i)(?:,? (?:please|pls|thanks|for me|or something|as well|as requested
    |from now on|going forward|i think|i guess|btw|by the way|keep (?:that|this) in mind
    |lol|(?<!for )now)|, (?:and|but|so|or|right|ok|okay|no|too|though)
    |，?[嗯吧呢啊喔哦啦]{1,3})?[ .,:;!?。：！~～\\]{0,8}$""")
_REASON = Cue(r""",? (?:because|since|so that|given that
    |as (?=(?:we|it|they|that|this) (?!(?:is|are|was|were)$))|otherwise|which (?:is|means|keeps
    |makes|avoids|would))\b|, (?:so|since) | [—–] | -{1,2} """)
# After an order, a comma is all that many people put before its reason.
_ORDER = Cue(rf"""(?i)(?:{"|".join(sorted(VERBS))}|do not|don't|never|always)[ ]
    |(?!if|when)[^,]*(?:\b(?:must|should|can't) |, that's )""")
_RUN_ON = Cue(r"""(?i), (?!.*\b(?:only|unless|except)\b)(?=no point|(?:it|that|this|they|we|i)
    (?:'s|'re|'ve|'m| are| got| had| have| \w+(?:s|ed))\b(?! to\b)
    |(?:\w+ ){1,3}(?:(?:is|are|was) (?:too|way|off)|depends?|rel(?:y|ies))\b)""")
_CLAUSE = Cue(r"""
    , (?:which|and then|then|with|e\.g\.|i\.e\.|like|similar to|where|including|[a-z]{3,}ing) |;[ ]
    |, and |: | (?=to (?:resolve|fix|avoid|prevent|ensure) )| so (?=the|it|we|they|you)
    |，(?=避免|因[为為]|所以|[这這][样樣])""")
_POINTER = Phrases(r"""(?i)^(?:it|its|they|them|their|this|that|these|those|both|here|which|s?he)\b
    |^(?:(?:do not|don't|never|always|not) )?\w+ (?:it|them)\b|\b(?:this|that|these|those)(?:$|[,.;]
    | (?:one|part|way|approach|instead|for|to|in|with|as|again|too|earlier|back|similar|case|bit
    |change|changes|issue|fix|by|problem|from|on|into|so|up|out|now|first)\b)
    |\b(?:option|approach|plan) (?:[a-d]|\d)\b|\bthe (?:former|latter|above|following|other one
    |same thing|(?:real|right|old|new) one|two \w+)\b|\bboth (?:places|cases|ways)\b
    |\byour (?:suggestion|idea|plan|proposal|approach)\b|(?:方法|方案|選項|选项) ?[a-d1-4]
    |(?:like|as) (?:so|follows|before)$|(?:^|(?:do|with|for) )(?-i:[A-D])
    (?: (?:is|would|instead|for)\b|$)|^(?:\S+ )?(?:the )?current (?:one|setup|way)
    |\bwith the current\b""")
_IDENTIFIER = Cue(rf"[a-z]+(?:[A-Z{CODE}]|[_/.:=(@-]\S|\d)")
_LOWER_CASE_NAMES = ("npm", "pnpm", "npx", "uv", "pip", "pytest", "git", "gh", "ruff", "mypy")


class Title(NamedTuple):
    text: str
    reason: str = ""

    @property
    def points_back(self) -> bool:
        return _points_back(self.text)

    @property
    def dangles(self) -> bool:
        """Whether it leans on something that was said before it."""
        return self.points_back or not topic(self.text)

    @property
    def stands_alone(self) -> bool:
        return len(self.text) <= LONG and not self.dangles and len(topic(self.text)) >= 2


@lru_cache(maxsize=256)
def _points_back(text: str) -> bool:
    return bool(_POINTER.search(hide_quoted(text)))


def unmarked(text: str) -> str:
    """The words of a piece of Markdown."""
    return _shown(_unmarked(text))


def capitalised(text: str) -> str:
    if _IDENTIFIER.match(text) or text.partition(" ")[0] in _LOWER_CASE_NAMES:
        return text
    return text[:1].upper() + text[1:]


@lru_cache(maxsize=512)
def title(sentence: str, *, keep_reason: bool = False) -> Title:
    """Reword a sentence. A cause or a dead end keeps its reason, if there is room."""
    text = FILLER.remove(_PLACE.remove(_unmarked(_IN_LINKED_FILES.remove(sentence))))
    if not keep_reason:
        text = _HEDGE.remove(_LEAD_UP.remove(_AFTERTHOUGHT.remove(text)))
    text = _trimmed(_unframed(text, as_order=not keep_reason)).replace(" ()", "")
    if len(text) > SHORT:
        text = _ASIDE.pattern.sub(lambda aside: aside[0] if negated(aside[0]) else "", text)
    whole = text
    if not keep_reason or len(text) > SHORT + 25:
        text = _before(_REASON, text, 55 if keep_reason else 12)
    if not keep_reason and _ORDER.match(text):
        text = _before(_RUN_ON, text, 6)
    if len(text) > SHORT + 25 * keep_reason:
        text = _before(_CLAUSE, text, 45)
    reason = whole.removeprefix(text).lstrip(" ,，;:—–-")
    return Title(_shown(capitalised(text)), _shown(capitalised(reason)) + "." if reason else "")


def _unframed(text: str, *, as_order: bool) -> str:
    """Drop the speaker's "I think we should", and put a report of work as the order it follows."""
    if as_order and (setting := _SETTING.match(text)):
        rest = text[setting.end() :].lstrip(", ")
        if reframed(rest):
            order = _unframed(rest, as_order=True)
            return f"{setting[0]}, {order[:1].lower()}{order[1:]}"
    if parts := reframed(text):
        text = parts[0] + FILLER.remove(parts[1])
        return _ordered(text, ONGOING) if as_order else text
    if not as_order:
        return text
    spoken = text.lower().startswith(("i'm ", "i am ", "we're ", "we are "))
    return _NOW.remove(_ordered(text, ONGOING if spoken else PAST))


def _ordered(text: str, forms: dict[str, str]) -> str:
    report = _REPORT.match(text)
    if not report or (verb := forms.get(report[2].lower())) is None:
        return text
    rest = re.sub(
        r"(?:(?<=, )|(?<= and )|(?<= then ))[a-z]+(?= (?:the|a|an|all|its|it) |\s[^\x00-\x7f])",
        lambda word: forms.get(word[0], word[0]),
        text[report.end() :],
    )
    return f"{'Do not ' if report[1] else ''}{verb} {rest}"


def _unmarked(text: str) -> str:
    text = " ".join(text.split())
    if "`" in text:
        text = hide_code(_CODE_SPAN.pattern.sub(_legible, text))
    if "](" in text:
        text = _LINK.pattern.sub(r"\1", text)
    if "@" in text:
        text = _MENTION.remove(text).replace(" ,", ",")
    if "*" in text:
        text = _EMPHASIS.pattern.sub(r"\1", text)
    if not text.isascii():
        text = _PICTURES.remove(text).replace("’", "'")
    return written_out(hide_quoted(" ".join(text.split())))


def _legible(span: re.Match[str]) -> str:
    """Code that would read as prose without its backticks is put in quotation marks."""
    code = span[1]
    return f'"{code}"' if code[0] in ";,?!" or (code.isalpha() and not topic(code)) else span[0]


def _trimmed(text: str) -> str:
    return text[:-40] + _TAIL.pattern.sub("", text[-40:], count=1)


def _before(joint: Cue, text: str, least: int) -> str:
    """Cut at the first joint that leaves a whole thought, and no "not" or "unless" behind."""
    for match in joint.pattern.finditer(text, least):
        head, rest = text[: match.start()], text[match.start() :]
        least_words = 1 if joint is _RUN_ON else 4 if rest.lstrip()[0] in "—–-:" else 2
        thin = len(topic(reveal(head))) < least_words
        conditional = re.match(r"(?i)(?:if|when|after|once|since|because) [^,]*$", head)
        limited = re.match(r"\W+(?:and )?(?:but|not|never|unless|except|only|don't|do not)\b", rest)
        if not (thin or conditional or limited or head.count("(") != head.count(")")):
            return _trimmed(head)
    return text


def _shown(text: str) -> str:
    return reveal(text).replace("`", "").strip()
