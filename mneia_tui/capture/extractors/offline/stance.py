"""What one of the person's sentences does: lay down a rule, choose, suggest, or just give a task."""

from __future__ import annotations

from typing import NamedTuple

from mneia_tui.capture.extractors.offline.finding import PLAIN
from mneia_tui.capture.extractors.offline.languages import foreign_stance
from mneia_tui.capture.extractors.offline.prose import Sentence
from mneia_tui.capture.extractors.offline.titles import FILLER
from mneia_tui.capture.extractors.offline.words import cue
from mneia_tui.memory.item import Kind


class Stance(NamedTuple):
    kind: Kind
    score: float
    # A suggestion counts only once the assistant takes it up.
    tentative: bool = False


_CLAUSE = r"(?:^|[,;:] (?:so |and |but |please |then )?| [—–-] (?:so )?| (?:so|but) )"
_ERRAND = r"""(?:commit|push|pull|merge|rebase|stash|run|re-?run|open|check|look|take a look|read
    |show|explain|tell|give me|list|find|search|investigate|debug|review|analy[sz]e|verify|test|see
    |fix|continue|proceed|resume|go ahead|go on|start (?:with|by|on|the|working|implementing)|do
    |try (?:again|it|that|this)|retry|help|think|discuss|talk|plan|research|summari[sz]e|finish
    |release|deploy|ship|publish|bump|build|rebuild|install|clean|address|work on|focus|move on|get
    |wait|stop there|know|understand|figure|make sure (?:it|that it|everything)|double|compare
    |(?:create|make|update) (?:a |an |the )?(?:new )?(?:pr|pull request|branch|commit|issue|plan))\b"""
_ASKING = r"""(?:let'?s|(?:can|could|would|should|shall) (?:you|we)|(?:we|you) (?:should|need to|can)
    |i(?: want| need|'d like| would like)(?: you)? to) (?:also |just |first |now |please |maybe )*"""
ERRAND = cue(rf"^(?:{_ASKING})?{_ERRAND}(?! not)")
_PASSING = cue(r"""
    \b(?:yet|this time|right now|for the moment|for a (?:sec|second|moment|minute)|today|just now
    |(?:for|in) this (?:task|session|run|step|turn|pr|commit|one)|until (?:i|you)\b|plan file)\b
    |\b(?:don'?t|do not|no need to|never) (?:\w+ly )?(?:worry|bother|forget|stop|mind|know|think|see
    |understand|care|get|remember|have (?!to)|like|hesitate|ask|wait|apologi[sz]e|explain|guess|do
    |implement|start|continue|proceed|fix|need to|be|make (?:any )?(?:code )?changes
    |write (?:any )?code|\w+ (?:anything|it|them|this|that)(?: again| now| else)?\W*$)
    |^(?:don'?t|do not) .*\bfor now\b|^(?:don'?t|do not) (?:commit|push|merge)(?: or push)?\W*$
    |\buse (?:the |a |an |your )?(?:\S+ ){0,2}(?:skill|sub-?agents?|agents?|tool|mcp)\b""")
_STANDING = cue(r"""\b(?:from now on|going forward|in (?:the )?future|as a rule|ever again
    |in this (?:repo|repository|project|codebase))\b|^(?:new )?(?:rule|constraint|convention):""")
_OPEN = cue(r"""
    ^(?:(?:an?|one|the|another) )?(?:still )?(?:open (?:question|point|issue)|unresolved|undecided|tbd)
    (?: is\b| ?[:—–-])|\b(?:haven'?t|have not|not yet) (?:yet )?(?:decided|settled|agreed)\b
    |\b(?:still (?:need|have) to|have yet to|need to) decide\b|\b(?:is|are|remains?) (?:still )?
    (?:undecided|unresolved|tbd|an open question|to be decided)\b|\bdecide (?:\w+ ){0,4}later\b
    |^(?:we|i)(?:'re|'m| are| am)? (?:still (?:not sure|unsure|don't know)|(?:not sure|don't know) yet)""")
_DEAD_END = cue(r"""
    ^(?:(?:we|i)(?:'ve| have)? )?(?:already |also |once )?(?:tried|attempted|experimented with)
    (?! (?:it|this|that|again|to|running)\b) .*\b(?:but|and it|didn'?t|failed|too \w+|broke)\b
    |\b(?:was|is) a dead end\b|\bwe (?:\w+ )?(?:abandoned|gave up on|ruled out|rejected|backed out)\b
    |\bso we (?:dropped|reverted|removed|ditched)\b|^we (?:dropped|reverted|ditched) .* because
    |^(?!it|this|that)\S.{2,80} (?:didn't|did not|won't) work(?: out)?,? (?:because|since|so)\b""")
_DECIDED = cue(r"""
    \b(?:we|i)(?:'ve| have)? (?:decided|settled on|chose|agreed (?:to|on|that)|opted|went with)\b
    |^(?:we(?:'re| are)|i'm) (?:going with|switching|sticking|standardi[sz]ing|moving (?:to|from))
    |^(?:let'?s|we'll|we will|we're going to) (?:just )?(?:go with|use|switch|stick|adopt|standardi)
    |^(?:the )?decision is\b|^going with """)
_ABSOLUTE = cue(rf"""
    {_CLAUSE}(?:(?:we|you) (?:should |must |will )?)?(?:never|always) (?!\w+ed\b|mind|got|had|saw|said)
    \w|\b(?:must|mustn't)\b(?! (?:have (?:been|\w+ed)|be (?:a|an|some|something|why|the (?:\w+ )?
    (?:cause|reason|problem|issue)|missing|wrong|broken)\b))|\bshould (?:never|always)\b
    |\b(?:is|are) (?:not allowed|forbidden|banned|prohibited|mandatory|off[- ]limits)\b
    |^(?:under no circumstances|only (?:ever )?use|use only|stop using|avoid|no more)\b
    |\bmake sure (?:to |you |we )?(?:always|never)\b""")
_FORBIDS = cue(rf"{_CLAUSE}(?:don'?t|do not) \w+ \S")
_USE = cue(r"^(?:use|prefer|stick (?:to|with)|switch (?:back )?to) ")
_REFUSES = cue(r"""
    \b(?:i|we) (?:\w+ )?(?:don'?t|do not|never) (?:want|support|allow|use|need)\b
    |\b(?:shouldn'?t|should not)\b(?! (?:be (?:happening|failing|needed)|happen|matter|lead|fail))
    |^let'?s not\b|\bwe (?:can'?t|cannot|won't) (?:use|have|break|change|afford|rely|depend|add)\b""")
_REQUIRES = cue(r"(?<!\bi)(?<!\bwe)(?<!\byou) (?:needs?|has|have) to (?:be|stay|remain|use|run)\b")
_WISHES = cue(r"""\b(?:i|we)(?: do| also| just| really)?(?: want| prefer|'d (?:like|prefer|rather)
    | would (?:like|prefer|rather))\b|^i like\b|\bwould be (?:better|awesome|great|nice|cleaner)""")
_PROPOSES = cue(r"(?:^|, |\bthen )let'?s\b|\bwe (?:should|need to|can just|could just)\b")
_SHOULD = cue(r"\bshould\b(?! (?:work|be (?:ok|fine|good|working|able|there)|have been|i|we)\b)")
_SUGGESTS = cue(r"""(?:^|[,.] ?|\bbut )(?:(?:can|could|should|shall)(?:n'?t)? we|(?:can|could) you
    |do we (?:also )?(?:want|need)|(?:how|what) about|what if|why (?:not|don't we)
    |(?:is there )?any ?way|(?:is it not|isn't it|wouldn't it be|would it be) better)\b""")
_DIRECTS = cue(rf"""{_CLAUSE}(?:use|keep|make|move|rename|replace|switch|store|put|treat|drop|remove
    |leave|split|default|limit|return|call|name|prefix|set|change|disable|hide|require|only)\b""")
_INFORMS = cue(r"""\b(?:is|are) (?:called|named|deprecated|only|generated|deployed|hosted|pinned)\b
    |\bthe (?:\w+ )?name is\b|^(?:we|our \w+) (?:only )?(?:use|uses|run|runs|deploy|support|target)\b
    |\b(?:is|was) (?:intentional|deliberate|by design|on purpose)\b""")
_REMARK = cue(r"^(?:note|remember|keep in mind|fyi|for the record|heads up)\b")
_QUESTION = cue(r"""^(?:what|whats|why|how|which|where|who|is|are|does|did|do (?:we|you|i)
    |(?:can|could|should|would|will) (?:i|we|you|it))\b""")


def stance(sentence: Sentence) -> Stance | None:
    low = sentence.low
    core = FILLER.sub("", low)
    if _OPEN.search(core):
        return Stance("open_question", PLAIN)
    if foreign := foreign_stance(sentence):
        return Stance(*foreign)
    if sentence.asks or _QUESTION.match(core):
        return _suggestion(core)
    return _plain(low, core) or _implied(low, core)


def _suggestion(core: str) -> Stance | None:
    if ERRAND.match(core) or not (_SUGGESTS.search(core) or _PROPOSES.search(core)):
        return None
    return Stance("decision", 0.3 if core.startswith(("can you", "could you")) else 0.45, True)


def _plain(low: str, core: str) -> Stance | None:
    if low.startswith("dead end:") or _DEAD_END.search(core):
        return Stance("dead_end", PLAIN)
    if low.startswith(("decision:", "decided:")) or _DECIDED.search(core):
        return None if _PASSING.search(core) else Stance("decision", PLAIN)
    if _ABSOLUTE.search(core):
        return None if _PASSING.search(core) else Stance("constraint", PLAIN + 0.05)
    forbids, uses = _FORBIDS.search(core), _USE.match(core)
    if _STANDING.search(low) and (forbids or uses or core != low or _SHOULD.search(core)):
        return Stance("constraint", PLAIN + 0.05)
    if _PASSING.search(core):
        return None
    if forbids:
        return Stance("constraint", PLAIN)
    if uses:
        return Stance("decision" if core.startswith("switch") else "constraint", PLAIN)
    return None


def _implied(low: str, core: str) -> Stance | None:
    if _REFUSES.search(core):
        return Stance("constraint", 0.65)
    if ERRAND.match(core) or _PASSING.search(core):
        return None
    if _REQUIRES.search(core):
        return Stance("constraint", 0.55)
    if _WISHES.search(core):
        return Stance("decision", 0.5)
    if _PROPOSES.search(core):
        return Stance("decision", 0.48)
    if _SHOULD.search(core):
        return Stance("decision", 0.42)
    if _INFORMS.search(core) or _REMARK.match(low):
        return Stance("fact", 0.5)
    if _DIRECTS.search(core):
        return Stance("decision", 0.35)
    return None
