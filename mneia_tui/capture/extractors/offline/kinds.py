"""The wordings by which a sentence states a rule, a decision, a dead end or an open question."""

from __future__ import annotations

import re
from functools import lru_cache

from mneia_tui.capture.extractors.offline.sentences import Sentence
from mneia_tui.capture.extractors.offline.titles import FILLER
from mneia_tui.capture.extractors.offline.vocabulary import pattern
from mneia_tui.memory.item import Kind

_CLAUSE = r"(?:^|[,;:] (?:so |and |but |please |then )?| [—–-] (?:so )?| (?:so|but|and) )"
# About this task or this conversation, not about the project.
PASSING = pattern(r"""\b(?:yet|this time|right now|for the moment|today|just now
    |for a (?:sec|second|moment|minute)|(?:for|in) this (?:task|session|run|step|turn|pr|commit|one)
    |until (?:i|you)|(?:i|the) (?:attached|pasted)|(?:use|using) (?:this|that) \w+ to|switch gears
    |^use .{2,60} to (?:open|create|check|find|look|read|fix|reproduce|debug|test|verify|see)
    |i'll (?:\w+ ){1,3}myself|(?:touch|change) anything else
    |^(?:write|add|create|make|build|implement) an? .{2,60} (?:that|which) must
    |(?:with|use) wh(?:at|ich)ever|switch (?:back )?to (?:the )?(?:\S+ branch|branch|main|master)
    |plan file|to (?:see|check|find out) (?:what|if|whether|why|how))\b|\bnever ?mind\b
    |(?:^|[,;:—] )(?:don'?t|do not|no need to) (?:\w+ly )?(?:worry|bother|forget|stop|mind|know
    |think|see|understand|care|get|remember|have (?!to)|like|hesitate|ask|wait|apologi[sz]e|explain
    |guess|do\b|implement|start|continue|proceed|need|be\b|make (?:any )?(?:code )?changes|work\b
    |seem|want|write (?:any )?code|\w+ (?:anything|it|them|this|that)(?: again| now| else)?\W*$)
    |^(?:don'?t|do not|use) .*(?:\bfor now|, just)\b|^(?:don'?t|do not) (?:commit|push|merge)
    (?: or push)?\W*$|\buse (?:the |a |an |your )?(?:\S+ ){0,2}(?:skills?|sub-?agents?|agents?|tool
    |mcp)\b""")
# Supposed, lapsed, dictated or said by someone else: the person is not laying it down.
UNASSERTED = pattern(r"""^(?:suppos(?:e|ing)|imagine|hypothetically|in theory|pretend
    |let'?s say|say we|i wonder|(?:i'm |just )+(?:wondering|curious|thinking)|i must
    |if (?:we|i|you) (?:\w+[^e]ed|went|had|were|did|chose|took) .*(?:\bwould|'d)
    |(?!i |we |as i |like i |never |always |don't |do not )(?:\S+ ){1,4}(?:says|saying|complains
    |complaining|warns|tells me|telling me)
    |(?:according to )?(?:\S+ ){0,2}(?:chatgpt|gpt\S*|copilot|gemini|claude|ai|llm|bot|someone
    |somebody|stack ?overflow|reddit|blog|post|article|tutorial|video) (?:\w+ )?(?:told (?:me|us)
    |said|wrote|(?:suggest|recommend|claim|insist)(?:s|ed)|advised)(?!.*\b(?:i|we) agree)
    |according to (?:chatgpt|gpt|copilot|gemini|someone|an? )|i (?:read|heard) (?:that|somewhere)
    |(?:(?:the|our|an?) )?(?:old|former|previous|original) (?:rule|policy|convention|advice)
    [ ](?:was|said)(?!.*\b(?:now|still)\b)|(?:we|(?:the|our) (?:rule|policy|team))
    [ ]used to(?!.*\b(?:now|still)\b))\b
    |^(?!never |always |don't |do not )(?:\S+ ){0,3}(?:write|add|show|print|display|create|return
    |raise|throw|log|put|draft)\b(?:(?!must|never|always|\brule\b).){0,80}
    (?:\b(?:that|which) (?:says|reads)\b|\b(?:saying|reading):)|^(?:translate|rephrase|proofread)\b
    |\b(?:this|the following) (?:error|warning|tooltip) (?:text|message|copy):
    |\bshould (?:say|read):
    |\b(?:text|message|label|copy|title|string) (?:to|should)(?: say| read| be)?:""")
STANDING = pattern(r"""\b(?:from now on|going forward|in (?:the )?future|as a rule|ever again
    |(?:remember|keep in mind) that
    |(?:in|for|across) (?:this|the whole|our) (?:repo|repository|project|codebase))\b""")
_LABELS: list[tuple[Kind, re.Pattern[str]]] = [
    ("open_question", pattern(r"""(?:\w+ ){0,2}(?:open (?:question|point)s?|unresolved
        |undecided|tbd)""")),
    ("dead_end", pattern(r"""(?:\w+ )?(?:dead[ -]ends?|ruled out|rejected|(?:what
        |things) we tried)""")),
    ("decision", pattern(r"(?:\w+ ){0,2}(?:decisions?|decided|final answer)")),
    ("constraint", pattern(r"""(?:\w+ ){0,3}(?:rules?|constraints?|conventions?|policy)
        (?: (?:for|in) .*)?""")),
]  # fmt: skip
OPEN = pattern(r"""
    ^(?:(?:an?|one|the|another) )?open (?:question|point|issue)(?: is\b| remains\b| ?[—–-]| for )
    |^(?:still )?(?:not decided|undecided|tbd|question for later|todo:? (?:figure out|decide))\b
    |^still open\b|\b(?:haven'?t|have not|not yet) (?:yet )?(?:decided|settled|agreed)\b
    |\b(?:still have to|have yet to|need to) (?:decide|figure out (?:whether|if|which))\b
    |\bstill (?:need|have) to (?:figure|work) out (?:how|wh(?!y))|\btbd\W*$
    |\bjury(?:'s| is) (?:still )?out\b|^no idea yet\b
    |(?:\b(?:is|are|remains?)|'s) (?:still )?(?:undecided|unresolved|tbd|an open question
    |to be decided|not (?:yet )?(?:decided|settled)|up in the air)\b
    |\b(?:decide|figure out) (?:\w+ ){0,4}later\b|\bleave (?:that|this|it|the question) open\b
    |^(?:(?:we|i|it)(?:'re|'m|'s| are| am| is)? )?(?:still (?:not sure|unsure|unclear|don't know)
    |(?:not sure|don't know) yet) (?:whether|if we|which|how (?:we|to))""")
# Asking for something to be written down for later sessions.
RECORDS = pattern(r"""(?i)^(?:(?:can|could) you )?(?:please )?(?:(?:add|put|note|write|update|save
    |extend)\b.{0,40}\b(?:(?:claude|agents|gemini)\.md|cursorrules|memory)\b.{0,40}?(?: that|:)
    |(?:add|make) (?:it )?a rule(?: that|:)) (?=\S+ \S)""")
TRIED = pattern(r"""^(?!i tried the )(?:(?:we|i)(?:'ve| have)? )?(?:already |also |once |first )?
    (?:tried|attempted|experimented with|evaluated|considered|(?<=we )looked (?:at|into)(?! the ))
    (?! (?:it|this|that|again|to (?:run|open|click|log)|running|clicking|opening|your)\b)
    (?!.* but (?:nothing happens|i (?:get|see|can't)|it (?:says|shows))\b) """)
FAILED = pattern(r"""\b(?:but|\w+n't|didnt|doesnt|not|never|fail\w*|too \w+|broke\w*|no luck|gave up
    |revert\w*|abandon\w*|dropped|worse|crash\w*|deadlock\w*|kept \w+ing|went back|still(?! work)
    |no (?:difference|change|effect|good|dice)|slower|rolled
    |and it (?!(?:\w+ )?(?:work|help|pass|fine|good|great|ok|fix)))\b""")
_DEAD_END = pattern(r"""\b(?:was|is|to be) a (?:dead[ -]end|no-go|non-starter|bust)\b
    |^(?!it\b|this|that).{5,80} (?:was|to be) a (?:mistake|bad idea|disaster|waste of time)\b
    |\bwe (?:\w+ )?(?:abandoned|gave up on|ruled out|rejected|backed out)\b|^(?:i )?gave up on[ ]
    |\bso we (?:dropped|reverted|removed|ditched)\b|^we (?:dropped|reverted|ditched) .* because
    |^(?!it\b|this|that)\S.{2,80} (?:didn'?t|did not|won't) (?:work|help)
    (?: out| here| for \w+(?: \w+)?)?(?:,? (?:because|since)\b|[:;] | [—–-][ ]
    |,? (?:so )?(?:i'm |let's |please )?(?:revert|roll|undo|go(?:ing)? back))
    |^(?!\w*thing)\w+ing .{2,80} (?:(?:didn'?t|did not) (?:work|help)|made no difference
    |made (?:it|things) (?:worse|slower))\b
    |^(?!it\b|th(?:is|at) |\w+ (?:fix|change|patch) did).{3,80} (?:didn't|did not)
    [ ](?:help|(?:work|pan) out)\b
    |^(?!this|that).{2,60} (?:approach|attempt|idea) failed\b
    |^(?:don'?t|do not) bother (?:with|trying) .*[,;:—]""")
_DECIDED = pattern(r"""\b(?:we|i|the team)(?:'ve| have| has)? (?:decided(?! to (?:take|have|come
    |ask|check|look|see))|settled on|chosen?|picked|opted|went with
    |agreed (?:to|on|that))\b|^(?:the )?decision (?:is|made)\b|^(?:decided|settled) (?:to|on)[ ]
    |(?:^|(?<= and ))(?:we(?:'re| are)|i'm) (?:going (?:with|to (?:use|stick|stay|go with))
    |not going to|dropping|keeping|staying
    |switching|sticking|standardi[sz]ing|moving (?:to|from))
    |^(?:let'?s|(?:for .{2,40} )?(?:we'll|we will)) (?:just )?(?:go with|use|be using|switch
    |stick|adopt)
    |^(?:we'll|we will|we won't) (?:not )?(?:keep|drop|store|support|stay|deploy|host)\b
    |^(?:go with|going with|stay with(?! me)|switch (?:back )?to)[ ]
    |(?:^|i think )we go with |^no \w+, use \w
    |^we(?:'re| are)? us(?:e|ing) .{1,80}(?:instead of|rather than|, not )""")
_ABSOLUTE = pattern(rf"""(?:{_CLAUSE}|important that )(?:(?:we|you) (?:should |must |will )?)?
    (?:never|always) (?!\w+(?:[^e]ed|[^su]s)\b|mind|got|had|saw|said|seen|heard|the\b|been)\w
    |\b(?:must|mustn't)\b(?! (?:have (?:been|\w+ed)|be (?:a|an|some|why|\w+ing|wrong
    |broken|joking|kidding|the (?:\w+ )?(?:cause|reason|problem|issue))\b))
    |, (?:no exceptions|that's (?:the|our|a) (?:\w+ )?(?:convention|rule|policy|requirement))\b
    |\bshould (?:never|always)\b|\bha(?:s|ve) to (?:stay|remain)\b|\b(?:is|are) (?:not allowed
    |forbidden|banned|prohibited|mandatory|off[- ]limits)\b|\b(?:is|are) always (?:stored|kept
    |written|in|(?=\w+ (?:in|on) the ))|^(?:under no circumstances|only (?:ever )?use|use only
    |stop (?!doing|trying|working|running|asking|\w*thing)\w+ing(?= \S)|avoid(?! the )|no more
    |(?:whenever|every time|any ?time) you (?:add|change|create|write|touch|edit|make))\b
    |\b(?:make sure|remember|want you) (?:to |you |we )?
    (?:always|never)\b|^no \S.{{2,60}}\b(?:ever|allowed|anywhere|in (?:this|the) (?:repo|project
    |codebase))\b|^only .{{2,60}} (?:may|is allowed to|are allowed to)\b
    |^(?:our|the) (?:rule|convention|policy) is\b|^(?:all|every) .{{2,60}} (?:ha(?:s|ve)
    |needs?) to\b|^(?:i|we) never (?:want|use|allow)\b
    |^we (?:don'?t|do not|no longer) (?:use|allow|do|support)\b
    |^we (?:can'?t|cannot) (?:use|break|depend|rely)\b
    |(?<!\bi)(?<!\byou) (?:can't|cannot) (?:ever )?(?:change|exceed|go (?:over|above))
    (?:$|[,.;]| \d| because)
    |^we (?:still )?(?:have|need) to (?:support|stay|comply)\b""")
_FORBIDS = pattern(rf"{_CLAUSE}(?<! and )(?:don'?t|do not) \w+ \S")
_USE = pattern(r"^(?:use|prefer|stick (?:to|with)) (?!(?:it|this|that|them|these|those|your)\b)")
# "Use" with one particular thing is most often meant for this task: "use port 8081".
_PARTICULAR = pattern(r"""^use (?!.*\b(?:all|every|when(?:ever)?)\b)(?:the |my |another[ ]
    |a different |\S*[@/]|.*(?: \d+\b(?![.\d]| \w+s\b)|\.md\b| here\b))""")
REQUIRES = pattern(r"""(?<!\bi)(?<!\bwe)(?<!\byou) (?:needs?|has|have) to \w|\b(?:make sure
    |ensure)\b|\bshould\b(?! (?:work|be (?:ok|fine|good|working|able|there)|have been|i|we)\b)""")
QUESTION = pattern(r"""^(?:what|whats|why|how|which|where|who|is|are|does|did|do (?:we|you|i)
    |(?:can|could|should|would|will) (?:i|we|you|it))\b""")

_OTHER_LANGUAGES: list[tuple[Kind, re.Pattern[str]]] = [
    ("open_question", pattern(r"""
        未定(?![义義])|未決|待定|还没决定|還沒決定|まだ決めて|미정|^offene frage|^pregunta abierta
        |^question ouverte|^questão em aberto|^открытый вопрос""")),
    ("dead_end", pattern(r"""
        [试試][过過了].{1,60}(?:但|不行|失[败敗])|試し(?:た|ました)(?:が|けど)|行不通
        |пробовали .{1,80}\bно\b|\b(?:ausprobiert|versucht), aber\b
        |\b(?:probamos|intentamos|tentamos|avons essayé) .{1,80}\b(?:pero|mas|mais)\b""")),
    ("constraint", pattern(r"""必[须須]|禁止|一律|[绝絕][对對]?不|永[远遠]不
        |不要(?:再)?(?:使?用|把|在|直接)|不得(?!不)|不准|必ず|絶対に|てはいけ|使わないで|ないこと
        |なければな|반드시|절대|금지|\b(?:niemals|(?:darf|dürfen) (?:\w+ ){0,3}(?:nicht|nie
        |keine?n?)|verwende (?:immer|nie|keine))\b|^(?:nunca|siempre|sempre|никогда не|всегда) |\b
        (?:usa|use|utiliza) (?:siempre|sempre)\b|^(?:ne |n')\w+ jamais\b|^(?:ne jamais|toujours) |\b
        (?:utilise[sz]? toujours|нельзя)\b""")),
    ("decision", pattern(r"""[决決]定(?:使?用|[采採]用|改)|ことにし(?:ます|ました|た)|を採用し
        |기로 (?:했|결정)|\b(?:haben (?:uns )?(?:\w+ ){0,4}entschieden|decidimos|hemos decidido
        |avons décidé|решили)\b""")),
]  # fmt: skip
# Words that none of these languages has. They spare most sentences the patterns above.
_ENGLISH = pattern(r"\b(?:the|and|this|that|with|you|it|what)\b")
_ASKS = pattern(r"(?:[吗嗎呢]|ですか|ますか|でしょうか)\W*$")


@lru_cache(maxsize=64)
def plain_kind(sentence: Sentence) -> Kind | None:
    """The kind of item that a sentence states in so many words."""
    low = sentence.low
    core = FILLER.sub("", low)
    if kind := labelled(sentence):
        return kind
    if UNASSERTED.search(core):
        return None
    if OPEN.search(core) or OPEN.match(low):
        return "open_question"
    if RECORDS.match(core):
        return "constraint"
    if kind := _in_another_language(sentence):
        return kind
    if sentence.asks or QUESTION.match(core):
        return None
    if _DEAD_END.search(core) or (TRIED.match(core) and FAILED.search(core)):
        return "dead_end"
    if PASSING.search(core):
        return None
    if _DECIDED.search(core):
        return "decision"
    if _ABSOLUTE.search(core) or _FORBIDS.search(core):
        return "constraint"
    if STANDING.search(low) and (STANDING.match(low) or REQUIRES.search(core)):
        return "constraint"
    if _USE.match(core) and (STANDING.search(low) or not _PARTICULAR.match(core)):
        return "decision" if " instead" in core or " rather than " in core else "constraint"
    return None


def labelled(sentence: Sentence) -> Kind | None:
    """The kind that is given by a label: "Decision: …", or a list under "Rules:"."""
    label, colon, rest = sentence.low[:200].partition(":")
    opens_item = sentence.listed and sentence.start - sentence.line < 10
    for name in (colon and rest.strip() and label, opens_item and sentence.under.rstrip(": ")):
        if name and len(name) < 50:
            for kind, cue in _LABELS:
                if cue.fullmatch(name):
                    return kind
    return None


def _in_another_language(sentence: Sentence) -> Kind | None:
    if sentence.low.isascii() and _ENGLISH.search(sentence.low):
        return None
    asks = sentence.asks or _ASKS.search(sentence.low[-12:])
    for kind, cue in _OTHER_LANGUAGES:
        if (kind == "open_question" or not asks) and cue.search(sentence.low):
            return kind
    return None
