"""What a person's sentence does: lay down a rule, choose, suggest, or just give a task."""

from __future__ import annotations

from functools import lru_cache

from mneia_tui.capture.extractors.offline import languages
from mneia_tui.capture.extractors.offline.cue import Cue, Phrases
from mneia_tui.capture.extractors.offline.prose import Sentence
from mneia_tui.capture.extractors.offline.titles import FILLER
from mneia_tui.capture.extractors.offline.verbs import VERBS
from mneia_tui.memory.item import Kind

_CLAUSE = r"(?:^|[,;:] (?:so |and |but |please |then )?| [—–-] (?:so )?| (?:so|but|and) )"
_ERRAND = r"""(?:commit|push|pull|merge|rebase|stash|run|re-?run|open (?:an?|the)|check|look|read
    |take a look|show me|explain|tell|give me|list|find|search|investigate|debug|review|analy[sz]e
    |verify|test|see|fix|continue|proceed|resume|go ahead|go on|do|try (?:again|it|that|this)|retry
    |start (?:with|by|on|the|working|implementing)|help|think|discuss|talk|plan|research|finish
    |summari[sz]e|release|deploy|ship|publish|bump|build|rebuild|install|clean|address|work on|focus
    |move on|get|wait|stop there|know|understand|figure|double|compare|explore|make sure (?:that )?
    (?:it|everything|(?:the |all )?(?:lint|test|build|ci)\w*)|(?:create|make|update) (?:an? |the )?
    (?:\w+ )?(?:pr|pull request|branch|commit|issue|plan))\b"""
_ASKING = r"""(?:let'?s|(?:can|could|would|should|shall) (?:you|we)|(?:we|you) (?:should|need to
    |can)|i(?: want| need|'d like| would like)
    (?: you)? to) (?:also |just |first |now |please |maybe )*"""
ERRAND = Cue(rf"^(?:now )?(?:{_ASKING})?{_ERRAND}(?! not)")
# About this task or this conversation, not about the project.
_PASSING = Phrases(r"""\b(?:yet|this time|right now|for the moment|today|just now
    |for a (?:sec|second|moment|minute)|(?:for|in) this (?:task|session|run|step|turn|pr|commit|one)
    |until (?:i|you)|(?:i|the) (?:attached|pasted)|(?:use|using) (?:this|that) \w+ to|switch gears
    |^use \S+ to (?:open|create|check|find|look at|read|fix) (?:the|this)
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
UNASSERTED = Cue(r"""^(?:suppos(?:e|ing)|imagine|hypothetically|in theory|pretend|let'?s say|say we
    |i wonder|(?:i'm |just )+(?:wondering|curious|thinking)|i must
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
_STANDING = Cue(r"""\b(?:from now on|going forward|in (?:the )?future|as a rule|ever again
    |(?:in|for|across) (?:this|the whole|our) (?:repo|repository|project|codebase))\b""")
_LABELS: list[tuple[Kind, Cue]] = [
    ("open_question", Cue(r"(?:\w+ ){0,2}(?:open (?:question|point)s?|unresolved|undecided|tbd)")),
    ("dead_end", Cue(r"(?:\w+ )?(?:dead[ -]ends?|ruled out|rejected|(?:what|things) we tried)")),
    ("decision", Cue(r"(?:\w+ ){0,2}(?:decisions?|decided|final answer)")),
    ("constraint", Cue(r"""(?:\w+ ){0,3}(?:rules?|constraints?|conventions?|policy)
        (?: (?:for|in) .*)?""")),
]  # fmt: skip
OPEN = Phrases(r"""
    ^(?:(?:an?|one|the|another) )?open (?:question|point|issue)(?: is\b| remains\b| ?[—–-]| for )
    |^(?:still )?(?:not decided|undecided|tbd|question for later|todo:? (?:figure out|decide))\b
    |^still open\b
    |\b(?:haven'?t|have not|not yet) (?:yet )?(?:decided|settled|agreed)\b
    |\b(?:still have to|have yet to|need to) (?:decide|figure out (?:whether|if|which))\b
    |\bstill (?:need|have) to (?:figure|work) out (?:how|wh(?!y))|\btbd\W*$
    |\bjury(?:'s| is) (?:still )?out\b|^no idea yet\b
    |(?:\b(?:is|are|remains?)|'s) (?:still )?(?:undecided|unresolved|tbd|an open question
    |to be decided|not (?:yet )?(?:decided|settled)|up in the air)\b
    |\b(?:decide|figure out) (?:\w+ ){0,4}later\b|\bleave (?:that|this|it|the question) open\b
    |^(?:(?:we|i|it)(?:'re|'m|'s| are| am| is)? )?(?:still (?:not sure|unsure|unclear|don't know)
    |(?:not sure|don't know) yet) (?:whether|if we|which|how (?:we|to))""")
# Asking for something to be written down for later sessions.
RECORDS = Cue(r"""(?i)(?:(?:can|could) you )?(?:please )?(?:(?:add|put|note|write|update|extend
    |save)\b.{0,40}\b(?:(?:claude|agents|gemini)\.md|cursorrules|memory)\b.{0,40}?(?: that|:)
    |(?:add|make) (?:it )?a rule(?: that|:)) (?=\S+ \S)""")
TRIED = Cue(r"""^(?:(?:we|i)(?:'ve| have)? )?(?:already |also |once |first )?
    (?:tried|attempted|experimented with|evaluated|considered|(?<=we )looked (?:at|into)(?! the ))
    (?! (?:it|this|that|again|to (?:run|open|click|log)|running|clicking|opening|your)\b)
    (?!.* but (?:nothing happens|i (?:get|see|can't)|it (?:says|shows))\b) """)
FAILED = Cue(r"""\b(?:but|\w+n't|didnt|doesnt|not|never|fail\w*|too \w+|broke\w*|no luck|gave up
    |revert\w*|abandon\w*|dropped|worse|crash\w*|deadlock\w*|kept \w+ing|went back|still(?! work)
    |no (?:difference|change|effect|good|dice)|slower|rolled
    |and it (?!(?:\w+ )?(?:work|help|pass|fine|good|great|ok|fix)))\b""")
_DEAD_END = Phrases(r"""\b(?:was|is|to be) a (?:dead[ -]end|no-go|non-starter|bust)\b
    |^(?!it\b|this|that).{5,80} (?:was|to be) a (?:mistake|bad idea|disaster|waste of time)\b
    |\bwe (?:\w+ )?(?:abandoned|gave up on|ruled out|rejected|backed out)\b|^(?:i )?gave up on[ ]
    |\bso we (?:dropped|reverted|removed|ditched)\b|^we (?:dropped|reverted|ditched) .* because
    |^(?!it\b|this|that)\S.{2,80} (?:didn'?t|did not|won't|doesn'?t|does not) (?:work|help)
    (?: out| here| for \w+(?: \w+)?)?(?:,? (?:because|since)\b|[:;] | [—–-][ ]
    |,? (?:so )?(?:i'm |let's |please )?(?:revert|roll|undo|go(?:ing)? back))
    |^(?!\w*thing)\w+ing .{2,80} (?:(?:didn'?t|did not) (?:work|help)|made no difference
    |made (?:it|things) (?:worse|slower))\b
    |^(?!it\b|th(?:is|at) |\w+ (?:fix|change|patch) did).{3,80} (?:didn't|did not)
    [ ](?:help|(?:work|pan) out)\b
    |^(?!this|that).{2,60} (?:approach|attempt|idea) failed\b
    |^(?:don'?t|do not) bother (?:with|trying) .*[,;:—]""")
_DECIDED = Phrases(r"""\b(?:we|i|the team)(?:'ve| have| has)? (?:decided(?! to (?:take|have|come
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
_ABSOLUTE = Phrases(rf"""(?:{_CLAUSE}|important that )(?:(?:we|you) (?:should |must |will )?)?
    (?:never|always) (?!\w+(?:[^e]ed|[^su]s)\b|mind|got|had|saw|said|seen|heard|the\b|been)\w
    |\b(?:must|mustn't)\b(?! (?:have (?:been|\w+ed)|be (?:a|an|some|why|\w+ing|wrong
    |broken|joking|kidding|the (?:\w+ )?(?:cause|reason|problem|issue))\b))
    |, (?:no exceptions|that's (?:the|our|a) (?:\w+ )?(?:convention|rule|policy|requirement))\b
    |\bshould (?:never|always)\b
    |\bha(?:s|ve) to (?:stay|remain)\b|\b(?:is|are) (?:not allowed
    |forbidden|banned|prohibited|mandatory|off[- ]limits)\b|\b(?:is|are) always (?:stored|kept
    |written|in|(?=\w+ (?:in|on) the ))|^(?:under no circumstances|only (?:ever )?use|use only
    |stop (?!doing|trying|working|running|asking|\w*thing)\w+ing(?= \w)|avoid(?! the )|no more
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
_FORBIDS = Cue(rf"{_CLAUSE}(?<! and )(?:don'?t|do not) \w+ \S")
_USE = Cue(r"^(?:use|prefer|stick (?:to|with)) (?!(?:it|this|that|them|these|those|your)\b)")

_REFUSES = Cue(r"""
    \b(?:i|we) (?:\w+ )?(?:don'?t|do not|never) (?:\w+ly )?(?:want|support|allow|use|need)\b
    |^we no longer \w
    |\b(?:shouldn'?t|should not)\b(?! (?:be (?:happening|failing|needed)|happen|matter|lead|fail))
    |\blet'?s not\b|\bwe (?:can'?t|cannot|won't) (?!see|find|tell|know|repro|log|get|figure)\w
    |\bno need (?:for|to)\b|^no (?:new|more|extra) \w""")
_REQUIRES = Cue(r"""(?<!\bi)(?<!\bwe)(?<!\byou) (?:needs?|has|have) to \w|\b(?:make sure|ensure)\b
    |\bshould\b(?! (?:work|be (?:ok|fine|good|working|able|there)|have been|i|we)\b)""")
_PUTS_RIGHT = Cue(r"""we use .{2,40} not \w|(?!it\b|i\b|th(?:is|at)).{3,40} (?:go(?:es)?|lives?
    |belongs?) (?:in|through|under|via|on|next to) .{2,60}, not \w""")
_WISHES = Cue(rf"""\b(?:i|we)(?: do| also| just| really)?(?: want| prefer|'d (?:like|prefer|rather)
    | would (?:like|prefer|rather))\b|^i like\b|\bwould be (?:better|awesome|great|nice|cleaner)
    |(?:^|, |\bthen )let'?s\b|\bwe (?:should|need to|can just|could just)\b|{languages.WISHES}""")
SUGGESTS = Cue(r"""(?:^|[,.] ?|\bbut |\bor )(?:(?:can|could|should|shall)(?:n'?t)? we
    |(?:can|could) you|do we (?:also |really )?(?:want|need)|(?:how|what) about|what if
    |why (?:not|don't we|are we not|aren't we)|(?:is there )?(?:any|a) ?way
    |(?:is it not|isn't it|wouldn't it be|would it be) better|(?:would|does) it make (?:more )?sense
    |shouldn't)\b""")
_INFORMS = Cue(rf"""\b(?:is|are) (?:called|named|deprecated|only|generated|deployed|hosted|pinned)\b
    |\bthe (?:\w+ )?name is\b|^(?:we|our \w+) (?:only )?(?:use|uses|run|runs|deploy|support
    |target)\b|\b(?:is|was|are|'s) (?:intentional|deliberate|by design|on purpose|expected)\b
    |{languages.INFORMS}""")
YES = Cue(rf"""(?:y|yes|yeah|yea|yep|yup|sure|ok|okay|agreed?|(?:that )?(?:sounds|looks) (?:good
    |great|right)|go ahead|go for it|lgtm|(?:that )?makes sense|approved?|i agree|proceed|good idea
    |that works|(?:please |let'?s )?(?:do|implement|apply|fix|go with|try) (?:it|that|this|them
    |the fix|your))\b|{languages.YES}""")
_REMARK = Cue(r"^(?:note|remember|keep in mind|fyi|for the record|heads up)\b")
_QUESTION = Cue(r"""^(?:what|whats|why|how|which|where|who|is|are|does|did|do (?:we|you|i)
    |(?:can|could|should|would|will) (?:i|we|you|it))\b""")
_CLAUSE_START = Cue(rf"(?:{_CLAUSE}| then )(?:just |also |only |do )?(?=([a-z]+) )")

# How a sentence steers the work without stating a rule, the firmest first.
LEANINGS = ("refuses", "requires", "wishes", "informs", "suggests", "directs", "remarks")


@lru_cache(maxsize=64)
def plain_kind(sentence: Sentence) -> Kind | None:
    """The kind of item that a sentence states in so many words."""
    low = sentence.low
    core = FILLER.remove(low)
    if kind := labelled(sentence):
        return kind
    if UNASSERTED.search(core):
        return None
    if OPEN.search(core) or OPEN.match(low):
        return "open_question"
    if RECORDS.match(core):
        return "constraint"
    if kind := languages.plainly_stated(sentence):
        return kind
    if sentence.asks or _QUESTION.match(core):
        return None
    if _DEAD_END.search(core) or (TRIED.match(core) and FAILED.search(core)):
        return "dead_end"
    if _PASSING.search(core):
        return None
    if _DECIDED.search(core):
        return "decision"
    if _ABSOLUTE.search(core) or _FORBIDS.search(core):
        return "constraint"
    if _STANDING.search(low) and (_STANDING.match(low) or _REQUIRES.search(core)):
        return "constraint"
    if _USE.match(core):
        return "decision" if " instead" in core or " rather than " in core else "constraint"
    return None


def labelled(sentence: Sentence) -> Kind | None:
    """The kind that is given by a label: "Decision: …", or a list under "Rules:"."""
    label, colon, rest = sentence.low[:200].partition(":")
    opens_item = sentence.listed and sentence.start - sentence.line < 10
    for name in (colon and rest.strip() and label, opens_item and sentence.under.rstrip(": ")):
        if name and len(name) < 50:
            for kind, cue in _LABELS:
                if cue.pattern.fullmatch(name):
                    return kind
    return None


def leaning(sentence: Sentence) -> str | None:
    core = FILLER.remove(sentence.low)
    if UNASSERTED.search(core):
        return None
    if (sentence.asks and not _WISHES.match(core)) or _QUESTION.match(core):
        suggests = SUGGESTS.search(core) or _WISHES.search(core) or " we should " in core
        return "suggests" if suggests and not ERRAND.match(core) else None
    if _REFUSES.search(core):
        return "refuses"
    if ERRAND.match(core) or _PASSING.search(core) or core.startswith(("/", "@")):
        return None
    if _WISHES.search(core):
        return "wishes"
    if _REQUIRES.search(core) or _PUTS_RIGHT.match(core):
        return "requires"
    if _INFORMS.search(core) or _REMARK.match(sentence.low):
        return "informs"
    if any(start[1] in VERBS for start in _CLAUSE_START.pattern.finditer(core)):
        return "directs"
    return "remarks"
