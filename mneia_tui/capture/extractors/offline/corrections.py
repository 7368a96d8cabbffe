"""The person putting the assistant right, without stating a rule in so many words."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Literal

from mneia_tui.capture.extractors.offline.exchanges import Exchange
from mneia_tui.capture.extractors.offline.kinds import (
    PASSING,
    QUESTION,
    REQUIRES,
    UNASSERTED,
    plain_kind,
)
from mneia_tui.capture.extractors.offline.sentences import Sentence, hide_quoted
from mneia_tui.capture.extractors.offline.titles import FILLER, Title, title
from mneia_tui.capture.extractors.offline.vocabulary import pattern, topic
from mneia_tui.memory.item import Candidate, Kind

# The confidence of a correction. See plain.py for the others.
CORRECTION = 0.6

Stance = Literal["refuses", "informs", "wishes", "suggests", "directs"]

_REFUSES = pattern(r"""\b(?:i|we) (?:\w+ )?(?:don't|do not|never) (?:\w+ly )?(?:want
    |support|allow|use)\b
    |^we no longer \w|\b(?:shouldn't|should not)\b(?! (?:be \w+ing|happen|matter|fail|we))
    |\blet'?s not\b|\bwe (?:can't|cannot|won't) (?!see|find|tell|know|repro|log|get|figure)\w
    |^no (?:new|more|extra) \w""")
_INFORMS = pattern(r"""\b(?:is|are) (?:called|named|deprecated|generated|deployed|hosted|pinned)\b
    |\bthe (?:\w+ )?name is\b|^(?:we|our \w+) (?:only )?(?:uses?|runs?|deploy|support|target)\b
    |\b(?:is|was|are) (?:intentional|deliberate|by design|on purpose)\b
    |正式(?:名|な名)|(?:名前|名称|名)は.{1,60}です|名[称稱字](?:是|叫)""")
_WISHES = pattern(r"""\b(?:i|we)(?: do| also| just| really)?(?: want| prefer|'d (?:like
    |prefer|rather)
    | would (?:like|prefer|rather))\b|(?:^|, |\bthen )let'?s\b|\bwe (?:should|need to)\b
    |\b(?:go(?:es)?|lives?|belongs?) (?:in|through|under|via|on|next to) .{2,60}, not \w
    |我(?:希望|想要)|改[用成為为]|[统統]一|[应應][该該]|に統一|にしたい|してほしい|べきで|にしてください""")
_SUGGESTS = pattern(r"""(?:^|[,.] ?|\bbut )(?:(?:can|could|should|shall)(?:n't)? we|(?:can
    |could) you|why (?:not|don't we)|(?:is it not|isn't it|wouldn't it be|would it be) better)\b""")
_DIRECTS = pattern(r"""(?:^|, | then )(?:just |only )?(?:keep|leave|put|store|treat|mark|name|call
    |return|move|make|set|use|pass|read|write|show) \S""")

_CONTRAST = pattern(r"""\b(?:instead|rather than|no longer|in favou?r of|as opposed to)\b|, not \S
    |ではなく|の代わりに|而不是|而非|改[用成為为]|대신""")
_GENERAL = pattern(r"""\b(?:all|every|everywhere|only|whenever|by default|prefer|because
    |otherwise)\b|^(?:if|when|ensure)\b|我希望""")
_OBJECTS = pattern(r"""(?:no|nope|nah|wrong|correction)[,.:!]|.{0,40}\b(?:not what i|i meant|i said
    |i told you|that's wrong|don't (?:\w+ )?like)\b""")

# A title that is a step of this task, or that is still talk.
_ONE_OFF = pattern(r"""(?i)^(?:do not )?(?:commit|push|pull|merge|rebase|stash|(?:re-?)?run
    |open|check
    |look|read the|explain|tell|give|list|find|search|investigate|debug|review|analy[sz]e|verify
    |test|see|fix|continue|proceed|go|do(?! not)|try|start (?:with|by|on|the)|help|think|discuss
    |plan|research|finish|summari[sz]e|bump|rebuild|install|clean|address|work|focus|get|wait|know
    |understand|compare|explore|revert|undo)\b
    |\b(?:the|a) (?:plan|todo|issue|diff)\b|\breadme\b|\b(?:lines?|#) ?\d|\bfor now\b""")
_TASK = pattern(r"(?i)(?:add|create|update|implement|write|remove|delete|refactor|rename|change)\b")
_TALK = pattern(r"""(?i)\?|^(?:wh(?:at|y|ich)|how|is|are|does|did|can|\w+ould)\b|\b(?:i|me|you|your
    |let'?s|something|stuff|somehow|kind of|whatever|etc|again|here|(?:can|could) we)\b
    |\w\.\.+ ?\w""")
_FROM_A_PROMPT = 2
_KINDS: dict[Stance, Kind] = {"refuses": "constraint", "informs": "fact"}


def corrections(exchange: Exchange) -> Iterator[tuple[int, Candidate]]:
    """At most one for each paragraph, with its place among the prompt's sentences."""
    if exchange.is_document:
        return
    # The rest of a paragraph that states something plainly only explains that.
    taken = {s.line for s in exchange.said if s.is_prose and plain_kind(s)}
    room = _FROM_A_PROMPT
    for place, sentence in enumerate(exchange.said):
        if room and sentence.line not in taken and (item := _correction(exchange, sentence)):
            taken.add(sentence.line)
            room -= 1
            yield place, item


def stance(sentence: Sentence) -> Stance | None:
    """How a sentence steers the work, if it does."""
    core = FILLER.sub("", sentence.low)
    if not sentence.is_prose or UNASSERTED.search(core) or PASSING.search(core):
        return None
    if sentence.asks or QUESTION.match(core):
        return "suggests" if _SUGGESTS.search(core) or _WISHES.match(core) else None
    if _REFUSES.search(core):
        return "refuses"
    if _WISHES.search(core) or REQUIRES.search(core):
        return "wishes"
    if _INFORMS.search(core):
        return "informs"
    return "directs" if _DIRECTS.search(core) else None


def _correction(exchange: Exchange, sentence: Sentence) -> Candidate | None:
    how = stance(sentence)
    if how is None:
        return None
    named = title(sentence.with_list)
    if not _is_worth_a_card(named) or not _outlasts_the_task(exchange, sentence, how, named):
        return None
    restated = _restatement(exchange, sentence)
    if not _is_taken_up(exchange, sentence, how, restated=restated is not None):
        return None
    quotes = tuple(exchange.quote(s) for s in (sentence, restated) if s)
    kind = _KINDS.get(how, "decision")
    return Candidate(kind, named.without_instead, named.reason, True, quotes, confidence=CORRECTION)


def _is_worth_a_card(named: Title) -> bool:
    text = hide_quoted(named.text)
    whole = text.count("(") == text.count(")") and '"' not in text
    return named.stands_alone and whole and not (_ONE_OFF.search(text) or _TALK.search(text))


def _outlasts_the_task(exchange: Exchange, sentence: Sentence, how: Stance, named: Title) -> bool:
    """Most wishes are just the next task. One that draws a line is more than that."""
    if how in ("refuses", "informs"):
        return True
    if len(topic(named.text)) < 3:
        return False
    if exchange.acknowledged:
        return not _TASK.match(named.text)
    if _CONTRAST.search(sentence.low):
        return exchange.follows_work or how == "wishes"
    if _TASK.match(named.text):
        return False
    objects = sentence.turn.form == "refusal" or _OBJECTS.match(exchange.said[0].low)
    if exchange.follows_work and (objects or exchange.agreed):
        return True
    if how != "wishes":
        return False
    return _is_general(sentence) or (exchange.follows_work and exchange.acted)


def _is_general(sentence: Sentence) -> bool:
    return bool(_GENERAL.search(FILLER.sub("", sentence.low)))


def _is_taken_up(exchange: Exchange, sentence: Sentence, how: Stance, *, restated: bool) -> bool:
    """A refusal needs nobody's consent. The rest counts once the assistant goes along with it."""
    if how == "refuses" or exchange.agreed or exchange.acknowledged:
        return True
    if how == "informs" or _CONTRAST.search(sentence.low) or _is_general(sentence):
        return exchange.acted or restated
    return exchange.acted and restated


def _restatement(exchange: Exchange, sentence: Sentence) -> Sentence | None:
    """Where the assistant says the point back, at the start or the end of its reply."""
    turns = exchange.reply[:1] + exchange.reply[1:][-1:]
    answers = (s for turn in turns for s in exchange.sentences(turn)[:20] if not s.asks)
    best = max(answers, key=lambda answer: len(answer.words & sentence.words), default=None)
    return best if best and len(best.words & sentence.words) >= 2 else None
