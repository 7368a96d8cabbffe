"""Answers given in a client's question dialog."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

from mneia_tui.capture.extractors.offline import languages
from mneia_tui.capture.extractors.offline.cue import Cue
from mneia_tui.capture.extractors.offline.echo import echoes, support
from mneia_tui.capture.extractors.offline.exchange import Exchange
from mneia_tui.capture.extractors.offline.finding import Finding
from mneia_tui.capture.extractors.offline.frames import reframed
from mneia_tui.capture.extractors.offline.options import CHOOSING, PREDICATE, subject_of
from mneia_tui.capture.extractors.offline.prose import Sentence, sentences
from mneia_tui.capture.extractors.offline.stance import ERRAND, YES
from mneia_tui.capture.extractors.offline.titles import LONG, SHORT, capitalised, title, unmarked
from mneia_tui.capture.extractors.offline.words import negated, topic
from mneia_tui.capture.transcripts.turn import Turn

_NO = Cue(r"(?:no|nope|いいえ|不要?|否)(?:$|\W)")
# About how to go on with the session, not about the project.
_PROCEDURE = Cue(r"""\b(?:proceed|continue|ready (?:to|for)|next(?: step)?\?|look (?:right|good|ok)
    |approve|commit (?:this|these|the|now)|(?:to|we|i) (?:discuss|work on|start with|tackle)
    |move on|anything else|more questions|cannot be undone|do you mean|are you seeing|did you)
    |何を指|どこに""")
_SHOULD = Cue(rf"(?i)should ((?:the |an? )?+.{{3,50}}?) ({PREDICATE} .+)")
_QUESTION_WORDS = Cue(r"(?<=[まで]す)か$|[吗嗎]$|是否|要不(?=要)")
_WHICH_ONE = Cue(languages.WHICH_ONE)
_THIS_ONCE = Cue(r"\b(?:this|these) (?!project|repo|app|service)|\bnow\b")
_NO_CHOICE = Cue(r"""^(?:skip|cancel|other|none|done|not sure|i don't know|you decide|looks good
    |next|continue|proceed|approve|let me|[/~]\S+$|https?://\S+$)""")


def dialog_answers(exchange: Exchange) -> Iterator[Finding]:
    answer = exchange.prompt
    if answer is None or answer.form != "answer" or not exchange.said:
        return
    asked = sentences(replace(answer, role="assistant", text=answer.about))
    question = next((sentence for sentence in asked if sentence.asks), asked[0] if asked else None)
    first = exchange.said[0]
    if question is None or first.asks or _is_procedure(asked):
        return
    if _NO_CHOICE.match(first.low) or not (named := _named(question, first)):
        return
    body = _description(answer.about, first.text)
    if others := passed_over(answer):
        body = f"{body}\nChosen over: {'; '.join(others)}.".strip()
    finding = Finding("decision", named, "answer", body)
    finding.cite(answer, answer.text)
    finding.cite(answer, _asked_and_chosen(answer.about, question, first.text))
    support(finding, exchange, echoes(exchange.answers, topic(named)))
    finding.note(chosen=True, this_once=_THIS_ONCE.search(question.low))
    yield finding


def passed_over(answer: Turn) -> tuple[str, ...]:
    """The options that were offered by name and not chosen."""
    lines = [line[2:] for line in answer.about.split("\n")[1:] if line.startswith("- ")]
    names = [line.partition(": ")[0] for line in lines]
    if not any(name in answer.text for name in names):
        return ()
    others = [name for name in names if name not in answer.text]
    return tuple(title(name).text for name in others if not _is_yes_or_no(name.lower()))


def _is_yes_or_no(low: str) -> bool:
    return bool(YES.match(low) or _NO.match(low) or _NO_CHOICE.match(low))


def _named(question: Sentence, answer: Sentence) -> str | None:
    choice = title(answer.text)
    asked = unmarked(question.text).rstrip("?？ ")
    yes, no = YES.match(answer.low), _NO.match(answer.low)
    if (yes or no) and not (choice.stands_alone and len(choice.text) > 30):
        action = title(question.text)
        if ERRAND.match(action.text.lower()) or not action.stands_alone:
            return None
        return _as_statement(asked, agreed=bool(yes)) or f"{asked}: {choice.text}"
    subject = subject_of(asked) or asked
    named = f"{capitalised(subject)}: {choice.text}"
    fits = len(named) <= (LONG if subject != asked or not choice.stands_alone else SHORT)
    if fits and topic(subject) - CHOOSING and not _WHICH_ONE.match(asked):
        return named
    # With no subject to give, what was passed over shows what the choice was about.
    others = " or ".join(name.partition(" (")[0] for name in passed_over(answer.turn))
    against = f"{choice.text.removesuffix(' instead')} rather than {others}"
    if others and len(against) <= SHORT and against.isascii():
        return against
    return choice.text if choice.stands_alone else None


def _as_statement(asked: str, *, agreed: bool) -> str | None:
    """ "Should exports include drafts" and a no make "Exports should not include drafts"."""
    if negated(asked):
        return None
    action = title(asked).text
    if reframed(asked):
        return action if agreed else f"Do not {action[:1].lower()}{action[1:]}"
    if (should := _SHOULD.match(asked)) and " or " not in asked:
        return capitalised(f"{should[1]} should {'' if agreed else 'not '}{should[2]}")
    statement = _QUESTION_WORDS.remove(asked)
    return statement if agreed and statement != asked else None


def _option_line(about: str, choice: str) -> str:
    return next((line for line in about.split("\n")[1:] if choice in line), "")


def _description(about: str, choice: str) -> str:
    return unmarked(_option_line(about, choice).partition(choice)[2].strip(" :—–-"))


def _asked_and_chosen(about: str, question: Sentence, choice: str) -> str:
    """The question with its options, as far as the one that was chosen."""
    line = _option_line(about, choice)
    return about[: max(question.end, about.rfind(line) + len(line) if line else 0)]


def _is_procedure(asked: list[Sentence]) -> bool:
    return any(_PROCEDURE.search(sentence.low) for sentence in asked if not sentence.listed)
