"""What the assistant found out: why something failed, and what it tried or chose not to do."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import NamedTuple

from mneia_tui.capture.extractors.offline import languages
from mneia_tui.capture.extractors.offline.echo import NARRATION, echoes
from mneia_tui.capture.extractors.offline.exchange import Exchange
from mneia_tui.capture.extractors.offline.finding import KEEP, Finding
from mneia_tui.capture.extractors.offline.prose import Sentence
from mneia_tui.capture.extractors.offline.titles import FILLER, Title, title, unmarked
from mneia_tui.capture.extractors.offline.words import cue, share, topic
from mneia_tui.capture.transcripts.turn import Turn
from mneia_tui.memory.item import Kind

# Most of what an assistant writes has none of these, and is never cut into sentences.
_WORTH_READING = cue(rf"""
    cause|culprit|insight|turn(?:s|ed) out|gotcha|problem|issue|bug |support|cannot|can't|never
    |always|must|tried|n't work|not work|deliberate|intentional|skipp|'m not|decid|decision|chose
    |went with|reverted|open question|{languages.CAUSE}|{languages.ON_PURPOSE}""")
_RETELLS = cue(r"""\b(?:mneia|the brief\b|project(?:'s)? (?:memory|rules|notes|instructions)|from memory
    |(?:claude|agents|gemini)\.md|cursorrules|(?:previous|earlier|last|prior) (?:session|conversation)
    |(?:the|that) summary|where we left off|to recap|as (?:noted|recorded|established|decided))""")
_TROUBLE = cue(r"""\b(?:fail|error|broke|bug|crash|wrong|flak|hang|slow|stuck|leak|regress|panic|why
    |issue|problem|missing|kill|time[sd]? ?out|instead|but\b|not\b|\w+n'?t\b)""")
_DESCRIBES = cue(r"^(?:we|our|this (?:repo|project|service)|i (?:have|use)|there (?:is|are))\b")

_NAMES_CAUSE = r"""(?:(?:i )?(?:found|see|identified|have) |here's |that's )?(?:the )?
    (?:(?:real|actual|main|underlying|core|likely|concrete) )*"""
_ROOT_CAUSE = cue(rf"""(?i)^{_NAMES_CAUSE}(?:root cause|key (?:insight|finding)|culprit|gotcha)
    (?: (?:here|found|analysis|identified|of [^:.]{{1,60}}?(?= is | was )))?""")
_PROBLEM = cue(rf"(?i)^{_NAMES_CAUSE}(?:problem|issue|bug|cause)(?: here| i(?:'ve)? found)?")
_INTRODUCES = cue(r"""^(?:(?: is| was)(?: (?:now )?clear| confirmed)?| now| clearly)?(?:[.!:]*$
    |[:,] | [—–-] )|^ (?:is|was)(?: (?:most )?likely| probably)?(?: that)? """)
_EXPLAINS = cue(rf"""\b(?:is|was|were|are) (?:being )?caused by\b|\bturn(?:s|ed) out\b
    |\b(?:fail|break|hang|crash|happen|occur)\w* because\b|{languages.CAUSE}""")
_LIMIT = cue(r"""\b(?:(?:doesn't|does not|don't|do not) (?:\w+ly )?support|only supports?
    |(?:isn't|is not|aren't|are not) supported)\b""")
_GAVE_UP = cue(r"""^i (?:first |also |initially )?tried .*\bbut\b|\b(?:didn't|did not|won't|doesn't) work
    (?: here)?,? (?:because|since)\b|^i(?:'ve)? reverted .*\b(?:because|since)\b""")
_DECLINED = cue(rf"""^i(?:'m| am) not (?:adding|using|introducing|going to)|^i (?:decided against|ruled out)
    |^i (?:skipped|avoided|didn't use|did not use) .*\b(?:because|since)\b
    |\b(?:deliberately|intentionally) (?:not|did|left|kept|omit|skip|avoid)|{languages.ON_PURPOSE}""")
_CHOSE = cue(r"""^(?:design )?decision: |^(?:i|we)(?:'ve)? (?:chose|went with|decided|opted) .*
    \b(?:because|since|over|instead of|rather than)\b""")
_WARNS = cue(
    r"(?:^|[,;:—] (?:so |and |just )?)(?:(?:you|we) (?:should |must )?)?(?:never|always) \w|\bmust\b"
)
_FLAGGED = cue(r"(?:important|warning|caution|one rule)\b")
_LEFT_OPEN = cue(r"^(?:one |an )?open question(?: is| remains)?: ")


class _Lesson(NamedTuple):
    kind: Kind
    score: float
    sentence: Sentence
    words: str


def lessons(exchange: Exchange) -> Iterator[Finding]:
    """The best lesson of each kind. With nobody asking and nothing run, it is all hearsay."""
    if exchange.prompt is None and not exchange.tools:
        return
    best: dict[Kind, Finding] = {}
    for turn in exchange.reply:
        for lesson in _in_turn(exchange, turn):
            rival = best.get(lesson.kind)
            better = lesson.score >= KEEP and (rival is None or lesson.score >= rival.score)
            if better and (finding := _finding(exchange, lesson)):
                best[lesson.kind] = finding
    yield from best.values()


def _in_turn(exchange: Exchange, turn: Turn) -> Iterator[_Lesson]:
    low = turn.text.lower().replace("’", "'")
    if turn.form == "plan" or not _WORTH_READING.search(low) or _RETELLS.search(low):
        return
    said = exchange.sentences(turn)
    for place, sentence in enumerate(said):
        if _WORTH_READING.search(sentence.low):
            following = said[place + 1] if place + 1 < len(said) else None
            if lesson := cause(exchange, sentence, following) or _verdict(exchange, sentence):
                yield lesson


def cause(exchange: Exchange, sentence: Sentence, following: Sentence | None) -> _Lesson | None:
    if sentence.asks:
        return None
    words = FILLER.sub("", sentence.text.replace("**", "").replace("’", "'"))
    for pattern, score in ((_ROOT_CAUSE, 0.62), (_PROBLEM, 0.47)):
        named = pattern.match(words)
        if named and (joint := _INTRODUCES.match(words[named.end() :])):
            score += 0.15 * _reported_trouble(exchange)
            if rest := words[named.end() + joint.end() :]:
                return _Lesson("fact", score, sentence, rest)
            return following and _Lesson("fact", score, following, following.text)
    if _EXPLAINS.search(sentence.low):
        words = re.sub(r"(?i)^(?:it )?turn(?:s|ed) out,? (?:that )?", "", words)
        return _Lesson("fact", 0.47 + 0.15 * _reported_trouble(exchange), sentence, words)
    return None


def _verdict(exchange: Exchange, sentence: Sentence) -> _Lesson | None:
    core = FILLER.sub("", sentence.low)
    kind: Kind
    if opened := _LEFT_OPEN.match(core):
        kind, score = "open_question", 0.55
    elif sentence.asks:
        return None
    elif _GAVE_UP.search(core) and (exchange.tools or core.startswith("i")):
        kind, score = "dead_end", 0.68
    elif _DECLINED.search(core):
        kind, score = "decision", 0.62
    elif _CHOSE.search(core) and (exchange.tools or not core.startswith("we")):
        kind, score = "decision", 0.62
    elif _LIMIT.search(core) and (exchange.agreed or any(t.failed for t in exchange.tools)):
        kind, score = "fact", 0.65 if exchange.agreed else 0.52
    elif _WARNS.search(core) and _is_new_advice(exchange, sentence):
        kind, score = "constraint", 0.6
    else:
        return None
    words = sentence.text.partition(":")[2].lstrip("* ") if opened else sentence.text
    return _Lesson(kind, score, sentence, words)


def _reported_trouble(exchange: Exchange) -> bool:
    return exchange.prompt is not None and bool(
        _TROUBLE.search(exchange.prompt.text[:2000].lower())
    )


def _is_new_advice(exchange: Exchange, sentence: Sentence) -> bool:
    """A rule added to what the person told of the project, as opposed to one said back."""
    told = exchange.said
    if share(topic(sentence.text), exchange.subject) > 0.5 or any(s.asks for s in told):
        return False
    if exchange.tools and _FLAGGED.match(sentence.low):
        return True
    describes = any(_DESCRIBES.match(FILLER.sub("", s.low)) for s in told)
    return (
        describes and sentence in exchange.reaction and not re.search(r"\bi(?:'ll)? ", sentence.low)
    )


def _finding(exchange: Exchange, lesson: _Lesson) -> Finding | None:
    sentence = lesson.sentence
    named = title(lesson.words, keep_reason=lesson.kind in ("fact", "dead_end"))
    if lesson.kind == "open_question":
        question = unmarked(lesson.words)
        named = Title(question[:1].upper() + question[1:])
    if not named.stands_alone or NARRATION.search(lesson.words.lower()):
        return None
    finding = Finding(lesson.kind, named.text, lesson.score, f"lesson {lesson.kind}", named.reason)
    finding.cite(sentence.turn, exchange.excerpt(sentence))
    elsewhere = [other for other in exchange.answers if other.turn is not sentence.turn]
    subject = topic(lesson.words)
    for echo in echoes(elsewhere, subject):
        if share(subject, topic(echo.text)) >= 0.4:
            finding.cite(echo.turn, exchange.excerpt(echo))
    return finding
