"""What the assistant found out or chose along the way: the best claim of each kind in a reply."""

from __future__ import annotations

from collections.abc import Iterator

from mneia_tui.capture.extractors.offline.claims import Claim, claim
from mneia_tui.capture.extractors.offline.cue import Cue
from mneia_tui.capture.extractors.offline.echo import CONTRAST, NARRATION, echoes, quote
from mneia_tui.capture.extractors.offline.exchange import Exchange, is_edit, lowered
from mneia_tui.capture.extractors.offline.finding import Finding
from mneia_tui.capture.extractors.offline.plans import adopted_plan
from mneia_tui.capture.extractors.offline.steering import REASON
from mneia_tui.capture.extractors.offline.titles import (
    FILLER,
    LONG,
    Title,
    capitalised,
    title,
    unmarked,
)
from mneia_tui.capture.extractors.offline.wording import best_wording, polish
from mneia_tui.capture.extractors.offline.words import share

_RETELLS = Cue(r"""\b(?:mneia|the brief\b|project(?:'s)? (?:memory|rules|notes|instructions)
    |from memory|(?:per|according to|from|in) (?:the |your )?`?(?:claude|agents|gemini)\.md
    |cursorrules|(?:claude|agents|gemini)\.md`? (?:says|states|requires)|where we left off|to recap
    |(?:previous|earlier|last|prior) (?:session|conversation)|(?:from|per|in) the summary
    |as (?:noted|recorded|established|decided|agreed))""")
_DESCRIBES = Cue(r"^(?:we|our|this (?:repo|project|service)|i (?:have|use)|there (?:is|are))\b")
_HEDGES = Cue(r"\b(?:might|may|maybe|perhaps|possibly|could|would|seems?|if you)\b")
# A mistake of the moment, which teaches the next session nothing.
_SLIP = Cue(r"""\b(?:typo|unused|(?:missing|wrong|the) (?:\S+ )?import\b|lint\w*|indent\w*|syntax
    |assert\w*|my (?:edit|change|test)|the tests?|mocks?|type errors?|sandbox
    |pre-existing|unrelated)\b""")
_UNDONE = Cue(r", so I\b.*")
_OUTSPOKEN = ("gave_up", "own_choice", "left_open")
_REPORTS = ("outcome", "remedy")
# These come several to a reply.
_IN_LISTS = ("own_choice", "firm_rule", "left_open")
_MAX_TURNS = 40


def lessons(exchange: Exchange, *, led: bool) -> Iterator[Finding]:
    """Where the person `led` the work, a report of it only says their decision again."""
    # Asked for nothing new and changing nothing, the assistant can only repeat what it was told.
    if exchange.recalling and not any(map(is_edit, exchange.tools)):
        return
    plan = adopted_plan(exchange)
    turns = [turn for turn in exchange.reply[-_MAX_TURNS:] if turn.form != "plan"]
    for turn in ([plan] if plan else []) + turns:
        if turn is not plan and _RETELLS.search(lowered(turn.text[:600])):
            continue
        said = exchange.sentences(turn)[:80]
        telling = turn is exchange.diagnosis or turn is exchange.reply[-1]
        troubled = exchange.troubled and telling
        for sentence, following in zip(said, [*said[1:], None], strict=False):
            if len(sentence.low) > 600:
                continue
            made = claim(sentence, following, troubled=troubled)
            if made is None or (led and made.sign in _REPORTS):
                continue
            if _grounded(exchange, made) and (finding := _finding(exchange, made)):
                yield finding


def _grounded(exchange: Exchange, made: Claim) -> bool:
    """Whether it rests on work or answers the person, as opposed to recalling or speculating."""
    if NARRATION.search(lowered(made.words)):
        return False
    if made.sign in _REPORTS:
        return exchange.acted
    if made.sign == "firm_rule":
        return bool(exchange.tools) or _is_new_advice(exchange, made)
    if made.sign == "warns":
        sentence = made.sentence
        in_passing = sentence.listed and sentence.turn.form != "plan"
        return _is_new_advice(exchange, made) or (exchange.acted and not in_passing)
    if made.sign in _OUTSPOKEN:
        return not exchange.recalling or made.sentence.low.startswith(("i ", "i'"))
    on_topic = not made.sentence.words.isdisjoint(exchange.subject)
    return bool(exchange.tools) or (on_topic and (exchange.troubled or exchange.agreed))


def _is_new_advice(exchange: Exchange, made: Claim) -> bool:
    """A rule added to what the person told of the project, as opposed to one said back."""
    told, sentence = exchange.said, made.sentence
    if share(sentence.words, exchange.subject) > 0.5 or any(s.asks for s in told):
        return False
    describes = any(_DESCRIBES.match(FILLER.remove(s.low)) for s in told[:5])
    return describes and sentence in exchange.reaction and "i'll " not in sentence.low


def _finding(exchange: Exchange, made: Claim) -> Finding | None:
    sentence = made.sentence
    if (named := _named(made)) is None:
        return None
    finding = Finding(made.kind, named.text, f"lesson {made.kind}", named.reason)
    finding.cite(sentence.turn, exchange.excerpt(sentence))
    elsewhere = [other for other in exchange.answers if other.turn is not sentence.turn]
    again = [s for s in echoes(elsewhere, sentence.words) if share(sentence.words, s.words) >= 0.35]
    quote(finding, exchange, again)
    finding.signs.add(made.sign)
    finding.note(
        assistant=True,
        said_twice=again,
        closing=sentence.turn is exchange.reply[-1],
        in_plan=sentence.turn.form == "plan",
        before_the_fix=sentence.turn is exchange.diagnosis and made.kind == "fact",
        answers_trouble=exchange.troubled and made.kind == "fact",
        on_topic=len(sentence.words & exchange.subject) >= 2,
        agreed=exchange.agreed,
        contrast=CONTRAST.search(sentence.low),
        reason=REASON.search(sentence.low),
        hedged=_HEDGES.search(sentence.low),
        slip=_SLIP.search(sentence.low),
        listed=sentence.listed and made.sign not in _IN_LISTS,
    )
    advises = made.kind == "constraint" and _is_new_advice(exchange, made)
    in_passing = sentence.listed or finding.signs & {"slip", "in_plan"}
    finding.plain = advises or (made.sign in _OUTSPOKEN and not in_passing)
    if finding.plain or made.sign in _IN_LISTS:
        finding.origin = f"lesson {sentence.turn.key} {sentence.start}"
    return finding


def _named(made: Claim) -> Title | None:
    if made.kind == "open_question":
        named = Title(capitalised(unmarked(made.words)).rstrip("."))
        return None if named.dangles or len(named.text) > LONG else named
    if made.sign in _REPORTS:
        wording = best_wording([(made.sentence, 0)])
        return wording.title if wording else None
    named = title(made.words, keep_reason=made.kind in ("fact", "dead_end"))
    named = named._replace(text=_UNDONE.remove(named.text))
    least = 0.01 if made.sign in (*_OUTSPOKEN, "warns") else 0.4
    return named if polish(named) >= least else None
