"""The person putting the assistant right, without stating a rule in so many words."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Literal

from mneia_tui.capture.extractors.offline import kinds
from mneia_tui.capture.extractors.offline.exchanges import Exchange
from mneia_tui.capture.extractors.offline.sentences import Sentence, hide_quoted
from mneia_tui.capture.extractors.offline.titles import FILLER, Title, title
from mneia_tui.capture.extractors.offline.vocabulary import pattern, topic
from mneia_tui.memory.item import Candidate, Kind

# Less sure than a plain statement, so it waits for the review.
CORRECTION = 0.6

Stance = Literal["refuses", "informs", "wishes", "directs"]

_REFUSES = pattern(r"""\b(?:i|we) (?:\w+ )?(?:don't|do not|never) (?:\w+ly )?(?:want|support|allow
    |use|need)\b|^we no longer \w|\b(?:shouldn't|should not)\b(?! (?:be \w+ing|happen|matter|fail
    |we))|\blet'?s not\b|\bwe (?:can't|cannot|won't) (?!see|find|tell|know|repro|log|get|figure)\w
    |^no (?:new|more|extra) \w|\bno need (?:to|for)\b""")
_INFORMS = pattern(r"""\b(?:is|are) (?:called|named|deprecated|generated|deployed|hosted|pinned)\b
    |\bthe (?:\w+ )?name is\b|^(?:we|our \w+) (?:only )?(?:uses?|runs?|deploy|support|target)\b
    |\b(?:is|was|are) (?:intentional|deliberate|by design|on purpose)\b
    |正式(?:名|な名)|(?:名前|名称|名)は.{1,60}です|名[称稱字](?:是|叫)""")
_WISHES = pattern(r"""\b(?:i|we)(?: do| also| just| really)?(?: want| prefer|(?:'d| would) (?:like
    |prefer|rather))\b|(?:^|, |\bthen )let'?s\b|\bwe(?: should| need to|(?:'re| are) going to)\b
    |\b(?:go(?:es)?|lives?|belongs?) (?:in|through|under|via|on|next to) .{2,60}, not \w
    |我(?:希望|想要)|改[用成為为]|[统統]一|[应應][该該]|に統一|にしたい|してほしい|べきで|にしてください""")
_SUGGESTS = pattern(r"""(?:^|[,.] ?|\bbut )(?:(?:can|could|should|shall) (?:we|you)|shouldn't
    |why (?:not|don't we)|how about|(?:is it not|isn't it|would(?:n't)? it be) better)\b""")
_DIRECTS = pattern(r"""(?:^|, | then )(?:just |only )?(?:keep|leave|put|store|treat|mark|name|call
    |return|move|make|set|use|pass|read|write|show) \S|\b(?:instead of|rather than)\b""")

_CONTRAST = pattern(r"""\b(?:instead|rather than|no longer|in favou?r of|as opposed to)\b|, not \S
    |ではなく|の代わりに|而不是|而非|改[用成為为]|대신""")
_GENERAL = pattern(r"""\b(?:all|every|everywhere|only|whenever|by default|prefer|because
    |otherwise)\b|^(?:if|when|ensure)\b|我希望""")
_OBJECTS = pattern(r"""(?:no|nope|nah|wrong|correction)[,.:!]|.{0,40}\b(?:not what i|i meant|we said
    |i said|i told you|that's wrong|don't (?:\w+ )?like|why (?:did|are|would) you)\b""")
# The assistant saying how things are to be, as opposed to what it found or will look at.
_SETTLES = pattern(r"""(?i)\w (?:should(?! now| work| fix)|must|needs? to be|now \w+s
    |(?:is|are) now \w+ed|instead of|rather than|no longer|everywhere)\b|, not \w|^no need """)

# A title that is a step of this task, or that is still talk.
_ONE_OFF = pattern(r"""(?i)^(?:do not (?=.{0,20}$)|no need to )?(?:commit|push|pull|merge|rebase
    |stash|(?:re-?)?run|open|check|look|read (?:the|over)|explain|tell|give|list|find|search|see|fix
    |investigate|debug|review|analy[sz]e|verify|test|continue|proceed|go|do(?! not)|try|help|think
    |start (?:with|by|on|the)|discuss|plan|research|finish|summari[sz]e|bump|rebuild|install|clean
    |address|work|focus|get|retrieve|wait|know|understand|compare|explore|revert|undo)\b
    |\b(?:(?:the|a) (?:plan|todo|issue|diff)|readme|for now)\b|\b(?:lines?|port|#) ?\d""")
_TASK = pattern(r"(?i)(?:add|create|update|implement|write|remove|delete|refactor|rename|change)\b")
_TALK = pattern(r"""(?i)\?|^(?:wh(?:at|y|ich)|how|is|are|does|did|can|\w+ould)\b|\b(?:i|me|you|your
    |let'?s|something|stuff|somehow|kind of|whatever|again|here|(?:can|could) we|that should)\b
    |\w\.\.+ ?\w""")
_FROM_A_PROMPT = 2
_KINDS: dict[Stance, Kind] = {"refuses": "constraint", "informs": "fact"}


def corrections(exchange: Exchange) -> Iterator[tuple[int, Candidate]]:
    """At most one for each paragraph, with its place among the prompt's sentences."""
    if exchange.is_document:
        return
    # The rest of a paragraph that states something plainly only explains that.
    taken = {s.line for s in exchange.said if s.is_prose and kinds.plain_kind(s)}
    room = _FROM_A_PROMPT
    for place, sentence in enumerate(exchange.said):
        if room and sentence.line not in taken and (item := _correction(exchange, sentence)):
            taken.add(sentence.line)
            room -= 1
            yield place, item


def restated(exchange: Exchange) -> list[tuple[int, Candidate]]:
    """A correction that makes no title itself, under the words that the assistant put it in."""
    said = exchange.said
    if exchange.is_document or not exchange.follows_work:
        return []
    steering = [s for s in said if stance(s) or _OBJECTS.match(s.low) or kinds.plain_kind(s)]
    steering = [s for s in steering if not _TASK.match(title(s.text).text)]
    if not steering or not (exchange.agreed or exchange.acted):
        return []
    subject = topic(" ".join(s.text for s in said))
    for answer in exchange.answers:
        named = title(answer.text)
        is_on_topic = len(topic(named.text) & subject) >= (1 if exchange.agreed else 2)
        if is_on_topic and _is_worth_a_card(named) and _SETTLES.search(hide_quoted(named.text)):
            source = max(steering, key=lambda s: len(s.words & answer.words))
            return [(said.index(source), _card(exchange, "decision", named, [source, answer]))]
    return []


def stance(sentence: Sentence) -> Stance | None:
    """How a sentence steers the work, if it does."""
    core = FILLER.sub("", sentence.low)
    if not sentence.is_prose or kinds.UNASSERTED.search(core) or kinds.PASSING.search(core):
        return None
    if sentence.asks or kinds.QUESTION.match(core):
        return "directs" if _SUGGESTS.search(core) or _WISHES.search(core) else None
    if _REFUSES.search(core):
        return "refuses"
    if _WISHES.search(core) or kinds.REQUIRES.search(core):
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
    echoes = [answer for answer in exchange.answers if len(answer.words & sentence.words) >= 2]
    # A refusal needs nobody's consent. The rest counts once the assistant goes along with it.
    if how == "refuses" or echoes or exchange.agreed or exchange.acknowledged or exchange.acted:
        return _card(exchange, _KINDS.get(how, "decision"), named, [sentence, *echoes[:1]])
    return None


def _card(exchange: Exchange, kind: Kind, named: Title, sources: list[Sentence]) -> Candidate:
    quotes = tuple(map(exchange.quote, sources))
    return Candidate(kind, named.without_instead, named.reason, True, quotes, confidence=CORRECTION)


def _is_worth_a_card(named: Title) -> bool:
    text = hide_quoted(named.text)
    whole = text.count("(") == text.count(")") and '"' not in text
    return named.stands_alone and whole and not (_ONE_OFF.search(text) or _TALK.search(text))


def _outlasts_the_task(exchange: Exchange, sentence: Sentence, how: Stance, named: Title) -> bool:
    """Most wishes are just the next task. One that draws a line is more than that."""
    if how in ("refuses", "informs"):
        return True
    if len(topic(named.text)) < 3 and not (exchange.agreed and how == "wishes"):
        return False
    if _CONTRAST.search(sentence.low) and (exchange.follows_work or how == "wishes"):
        return True
    if _TASK.match(named.text):
        return False
    if exchange.acknowledged or (how == "wishes" and _GENERAL.search(FILLER.sub("", sentence.low))):
        return True
    objects = sentence.turn.form == "refusal" or bool(_OBJECTS.match(exchange.said[0].low))
    chooses = exchange.acted and (how == "wishes" or named.text.startswith("Use "))
    return exchange.follows_work and (objects or chooses or exchange.agreed)
