"""Turn a spoken sentence into a title that stands alone, and a reason to go under it."""

from __future__ import annotations

import re
from functools import lru_cache
from typing import NamedTuple

from mneia_tui.capture.extractors.offline.sentences import CODE, hide_code, hide_quoted, reveal
from mneia_tui.capture.extractors.offline.vocabulary import negated, pattern, topic, written_out

_SHORT = 100
# A sentence that cannot be brought under this makes no title, unless it is a plain statement.
LONG = 150

_LINK = pattern(r"\[([^\]\n]{1,200})\]\([^)\s]{1,400}\)")
_EMPHASIS = pattern(r"\*\*|(?<![\w*/.:])\*(?=\w)([^*\n]{1,80})(?<=\w)\*(?![\w*])")
_PICTURES = pattern("[\u2600-\u27bf\ufe0f\U0001f300-\U0001faff]")
_MENTION = pattern(r"(?<!\S)@(?=[\w./-]{1,200}\.[a-z]{1,4}\b)")
_CODE_SPAN = pattern(r"`([^`]{1,300})`")
_ASIDE = pattern(r" \([^()]{1,200}\)")
FILLER = pattern(r"""(?i)^(?:(?:ok(?:ay)?|so|yeah|yea|yep|yes|yup|sure|alright|hm+|ah+|oh
    |ugh|hey|and|but|also|then|plus|btw|please|pls|actually|honestly|basically|ideally|maybe|perhaps
    |anyway|however|though|just(?: so you know)?|nah|cool|fyi|fwiw|tbh|by the way|given that(?=,)
    |no(?= (?:you|we|i) )|one (?:more )?thing|that means|this means|that way|in that case
    |from now on|going forward|in (?:the )?future|as a rule|i think(?: that)?|i guess
    |i believe|i feel like|imo|i said|i told you(?: to)?|(?:it )?turn(?:s|ed) out(?: that)?
    |(?:note|remember|keep in mind)(?: that| to|(?=[,:]| we| the| our)))(?:[,:.!]+ ?
    | [—–-] | )|(?:(?:actually |no )?no|nope|false alarm|well|wait|now|good|great|perfect
    |nice|thanks|right|done|sorry|again|agreed|got it|noted|understood|interesting|i see|important
    |warning|(?:new |one |hard |house )?rule|constraint|convention|(?:final |design )?decision
    |decided|dead end|reminder|correction|heads up|instead|todo|for the record|to be clear
    |scratch that|change of plans?|(?:i )?changed my mind|final answer|on second thoughts?|stop
    |first|second|finally|you(?:'re| are) (?:\w+ly )?right
    |good (?:call|point|idea|catch))(?:[,:.!]+ | [—–-] ))+""")

_ADV = r"(?:(?:also|just|first|maybe|then|now|probably|still|please|really|simply|rather) )*+"
_WE = r"(?:we|i|the team)(?:'ve| have| has)?"
_DONT_WANT = rf"(?:i|we) {_ADV}(?:don'?t|do not) want"
_THING = r"((?:\S+ ){1,6}?)"

# How people open a statement, and what stands for that in a title.
# The first that fits is used, so those that carry a negation come first.
_OPENINGS = (
    (rf"(?:let'?s|(?:we|you) (?:should|must)) {_ADV}not ", "Do not "),
    (rf"{_WE} (?:decided|agreed|chose) (?:not to|to not) ", "Do not "),
    (r"(?:(?:we|you) (?:shouldn'?t|mustn't)|we(?:'re| are) not going to|we won't) ", "Do not "),
    (rf"(?:can|could) (?:we|you) {_ADV}not ", "Do not "),
    (rf"{_DONT_WANT} (?:you |us )?to ", "Do not "),
    (rf"{_DONT_WANT} {_THING}to (?=be |have )", r"\1should not "),
    (rf"{_DONT_WANT} (?:any )?", "Avoid "),
    (r"(?:i|we) never want (?:you |us )?to (?!see|have)", "Never "),
    (r"(?:i|we) never want (?:to see |to have )?", "Never allow "),
    (rf"(?:{_WE} {_ADV})?(?:don'?t|do not) need to ", "No need to "),
    (rf"{_WE} {_ADV}(?:don'?t|do not) need ", "No need for "),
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
    (r"(?:is it not|isn't it|wouldn't it be|would it be|it(?:'d| would) be) better,? to ", ""),
    (r"the \w+est (?:approach|fix|way|solution) is to ", ""),
    (r"(?:how|what) about (?:we )?|what if we |why (?:not|don't we) |do we (?:also )?want to ", ""),
    (rf"(?:we|you) {_ADV}(?:should|must|need to|have to|will|can(?= just| use)) {_ADV}(?!not)", ""),
    (rf"(?:now )?(?:we'll|i'll|i will|(?:we're|we are|i'm) going to|let me) {_ADV}(?!not)", ""),
    (rf"(?:now )?(?:i|we) (?:do )?{_ADV}(?:want|need) (?:you |us )?to ", ""),
    (r"(?:i|we)(?:'d| would) (?:like|prefer|love) (?:you |us )?to |i'd rather (?:we )?", ""),
    (rf"(?:i|we)(?: want|'d like| would like) {_THING}to (?!the |a )", r"\1should "),
    (r"(?:i|we)(?:'d| would)? (?:prefer|like) (?!to )", "Prefer "),
    (rf"(?:i|we) want {_THING}(?=[a-z]+[^e]ed (?:in|as|by|on|with) )", r"\1should be "),
    (r"i(?:'d| would)? (?:recommend|suggest)(?: that)?(?: we)? (?!against|an? )", ""),
    (rf"{_WE} (?:already |also |first )?tried ", "Tried "),
    (r"now (?!that )", ""),
)
_REWORDINGS = [(pattern(f"(?i){opening}"), wording) for opening, wording in _OPENINGS]
_ONGOING = pattern(r"(?i)(?:i'm|i am|we're|we are) (?:also |now |just )*(not )?([a-z]+)ing (?=\S)")
# The verbs of "we're dropping X", by what is left of each without "ing".
_VERBS = {verb: verb for verb in ("add", "keep", "stay", "stick", "switch")}
_VERBS |= {"dropp": "drop", "mov": "move", "standardiz": "standardize", "us": "use"}

# Talk on either side of the point: "Given X, can we …", "… so what do we need to do?"
_LEAD_UP = pattern(r"""(?i)^(?!if|when|for|in|on|unless)(?:.{5,120}?(?:[,.] ?(?:so )?| so )
    (?=(?:can|could|should) we |let'?s )|i (?:\w+ed|spoke|thought) .{5,80}? and (?=we\b)
    |.{5,60}? i think (?=we ))""")
_AFTERTHOUGHT = pattern(r"""(?i)(?<=.{25}),? (?:so |and )?(?:(?:what|how) (?:do|would
    |should|can) (?:we|you|i)|thoughts|wdyt|does that make sense|right)\b[^?]{0,60}\?$""")
# Where or when a statement holds: "On staging we should …".
_SETTING = pattern(r"""(?i)(?:in|on|for|from|when|whenever|if|during|before|after) [^,]{3,60}?
    (?=,? (?:let'?s|can (?:you|we)|please|(?:we|you) (?:should|must|need to|will)|we'll))""")
_HEDGE = pattern(r"""(?i), (?:well|like|you know|i think|i guess),(?= )|(?<!\bnot)(?<!n't) (?:maybe
    |perhaps|basically|actually|honestly|kinda|please|pls)(?=[ ,])(?! not)""")
_TAIL = pattern(r"""(?i)(?:,? (?:please|pls|thanks|for me|or something|as well|as requested
    |from now on|going forward|i think|i guess|btw|by the way|keep (?:that|this) in mind
    |lol|(?<!for )now)|, (?:and|but|so|or|right|ok|okay|no|too|though)
    |，?[嗯吧呢啊喔哦啦]{1,3})?[ .,:;!?。：！~～\\]{0,8}$""")
_REASON = pattern(r""",? (?:because|since|so that|given that
    |as (?=(?:we|it|they|that|this) (?!(?:is|are|was|were)$))|otherwise|which (?:is|means|keeps
    |makes|avoids|would))\b|, (?:so|since) | [—–] | -{1,2} """)
# After an order, a comma is all that many people put before its reason.
_ORDER = pattern(r"""(?i)(?:use|keep|avoid|drop|prefer|stick|switch|stop|do not|don't|never
    |always)[ ]|(?!if|when)[^,]*(?:\b(?:must|should|can't) |, that's )""")
_RUN_ON = pattern(r"""(?i), (?!.*\b(?:only|unless|except)\b)(?=no point|(?:it|that|this|they|we|i)
    (?:'s|'re|'ve|'m| are| got| had| have| \w+(?:s|ed))\b(?! to\b)
    |(?:\w+ ){1,3}(?:(?:is|are|was) (?:too|way|off)|depends?|rel(?:y|ies))\b)""")
_CLAUSE = pattern(r"""
    , (?:which|and then|then|with|e\.g\.|i\.e\.|like|similar to|where|including|[a-z]{3,}ing) |;[ ]
    |, and |: | (?=to (?:resolve|fix|avoid|prevent|ensure) )| so (?=the|it|we|they|you)
    |，(?=避免|因[为為]|所以|[这這][样樣])""")
# Words that mean something only inside the conversation. "In this shop" means the project.
_POINTER = pattern(r"""(?i)^(?:it|its|they|them|their|this|that|these|those|both|here|which|s?he)\b
    |(?<!\bin )\b(?:this|these|those)\b(?! (?:repo\w*|project|codebase|app\w*|team)\b)
    |\bin th(?:is|ese|ose)(?:$| (?:file|function|method|class|component|test|case|branch|way))
    |^(?:(?:do not|don't|never|always) )?(?!ensure|note)\w+ that\b
    |\b(?:with|for|to|of|on|in|like|about) that\b|\bthat(?:$|[,.;]| (?:one|part|way|instead)\b)
    |\b(?:option|approach|plan|item|step|phase) (?:[a-d]|\d+)\b|(?:方法|方案|選項|选项) ?[a-d1-4]
    |\bthe (?:former|latter|above|following|rest|others|same \w+|\w+ (?:one|option)(?!\S))
    |\bthe (?:current|other) \w|\bboth (?:places|cases|ways)\b|(?:like|as) (?:so|follows|before)$
    |\byour (?:suggestion|idea|plan|proposal|approach|change|fix)\b
    |(?:^|\b(?:do|with|for|use) )(?-i:[A-D])(?: (?:is|would|instead|for)\b|$)""")
_PRONOUN = pattern(r"(?i)\b(?:it|them|they)\b")
_FIRST_WORD = pattern(r"(?i)^(?:(?:do not|don't|never|always) )?\S+")
_IDENTIFIER = pattern(rf"[a-z]+(?:[A-Z{CODE}]|[_/.:=(@-]\S|\d)")
_LOWER_CASE_NAMES = ("npm", "pnpm", "npx", "uv", "pip", "pytest", "git", "gh", "ruff", "mypy")


class Title(NamedTuple):
    text: str
    reason: str = ""

    @property
    def points_back(self) -> bool:
        text = hide_quoted(self.text)
        pronoun = _PRONOUN.search(text)
        # "It" is clear only after the thing has been named: a verb alone does not name it.
        if pronoun and not topic(_FIRST_WORD.sub("", self.text[: pronoun.start()])):
            return True
        return bool(_POINTER.search(text))

    @property
    def without_instead(self) -> str:
        """A last "instead" points at something that the title does not name."""
        return self.text.removesuffix(" instead")

    @property
    def dangles(self) -> bool:
        """Whether it leans on something that was said before it."""
        return self.points_back or not topic(self.text)

    @property
    def stands_alone(self) -> bool:
        return len(self.text) <= LONG and not self.dangles and len(topic(self.text)) >= 2


def unmarked(text: str) -> str:
    """The words of a piece of Markdown."""
    return _shown(_unmarked(text))


def capitalised(text: str) -> str:
    if _IDENTIFIER.match(text) or text.partition(" ")[0] in _LOWER_CASE_NAMES:
        return text
    return text[:1].upper() + text[1:]


@lru_cache(maxsize=512)
def title(sentence: str, *, keep_reason: bool = False) -> Title:
    """Reword a sentence. A dead end keeps its reason, if there is room."""
    text = FILLER.sub("", _unmarked(sentence))
    if not keep_reason:
        text = _HEDGE.sub("", _LEAD_UP.sub("", _AFTERTHOUGHT.sub("", text)))
    text = _trimmed(_unframed(text, as_order=not keep_reason)).replace(" ()", "")
    if len(text) > _SHORT:
        text = _ASIDE.sub(lambda aside: aside[0] if negated(aside[0]) else "", text)
    whole = text
    if not keep_reason or len(text) > _SHORT + 25:
        text = _before(_REASON, text, 55 if keep_reason else 12)
    if not keep_reason and _ORDER.match(text):
        text = _before(_RUN_ON, text, 6)
    if len(text) > _SHORT + 25 * keep_reason:
        text = _before(_CLAUSE, text, 45)
    reason = whole.removeprefix(text).lstrip(" ,，;:—–-")
    return Title(_shown(capitalised(text)), _shown(capitalised(reason)) + "." if reason else "")


def _unframed(text: str, *, as_order: bool) -> str:
    """Drop the speaker's "I think we should", also after a setting such as "On staging"."""
    setting = _SETTING.match(text)
    if as_order and setting and (order := _reworded(text[setting.end() :].lstrip(", "))):
        return f"{setting[0]}, {order[:1].lower()}{order[1:]}"
    text = _reworded(text) or text
    ongoing = _ONGOING.match(text)
    if as_order and ongoing and (verb := _VERBS.get(ongoing[2].lower())):
        return f"{'Do not ' if ongoing[1] else ''}{verb} {text[ongoing.end() :]}"
    return text


def _reworded(text: str) -> str | None:
    for opening, wording in _REWORDINGS:
        if match := opening.match(text):
            return match.expand(wording) + FILLER.sub("", text[match.end() :])
    return None


def _unmarked(text: str) -> str:
    text = " ".join(text.split())
    if "`" in text:
        text = hide_code(_CODE_SPAN.sub(_legible, text))
    if "](" in text:
        text = _LINK.sub(r"\1", text)
    if "@" in text:
        text = _MENTION.sub("", text).replace(" ,", ",")
    if "*" in text:
        text = _EMPHASIS.sub(r"\1", text)
    if not text.isascii():
        text = _PICTURES.sub("", text).replace("’", "'")
    return written_out(hide_quoted(" ".join(text.split())))


def _legible(span: re.Match[str]) -> str:
    """Code that would read as prose without its backticks is put in quotation marks."""
    code = span[1]
    return f'"{code}"' if code[0] in ";,?!" or (code.isalpha() and not topic(code)) else span[0]


def _trimmed(text: str) -> str:
    return text[:-40] + _TAIL.sub("", text[-40:], count=1)


def _before(joint: re.Pattern[str], text: str, least: int) -> str:
    """Cut at the first joint that leaves a whole thought, and no "not" or "unless" behind."""
    for match in joint.finditer(text, least):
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
