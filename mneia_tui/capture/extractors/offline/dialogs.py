"""Answers given in a client's question dialog."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

from mneia_tui.capture.extractors.offline.assent import YES
from mneia_tui.capture.extractors.offline.echo import support
from mneia_tui.capture.extractors.offline.exchange import Exchange
from mneia_tui.capture.extractors.offline.finding import Finding
from mneia_tui.capture.extractors.offline.prose import Sentence, sentences
from mneia_tui.capture.extractors.offline.stance import ERRAND
from mneia_tui.capture.extractors.offline.titles import LONG, SHORT, title, unmarked
from mneia_tui.capture.extractors.offline.words import cue, topic

_NO = cue(r"(?:no|nope|いいえ|不要?|否)(?:$|\W)")
# About how to go on with the session, not about the project.
_PROCEDURE = cue(r"""\b(?:proceed|continue|ready (?:to|for)|next(?: step)?\?|look (?:right|good|ok)
    |approve|commit (?:this|these|the|now)|(?:to|we|i) (?:discuss|work on|start with|tackle)
    |move on|anything else|more questions|cannot be undone|do you mean|are you seeing|did you)
    |何を指|どこに""")
_NO_CHOICE = cue(r"""^(?:skip|cancel|other|none|done|not sure|i don't know|you decide|looks good|next
    |continue|proceed|approve|let me|[/~]\S+$|https?://\S+$)""")
_SUBJECTS = [
    (cue("(?i)^" + pattern), wording)
    for pattern, wording in (
        (r"""(?:which|what)(?: kind of| type of)? (.{2,60}?) (?:do|would|should|shall) (?:you|we|i)
            (?: want| like| prefer)?(?: me| us)?(?: to)?(?: use| go with| take| pick| choose)?
            ((?: (?:for|in|on|when|with|to) .*)?)$""", r"\1\2"),
        (r"how (?:should|do|would) (?:we|i|you)(?: want| like| prefer)?(?: me| us)?(?: to)? (?!the )", "How to "),
        (r"where (?:should|do|would) (?:we|i|you)(?: want| like)?(?: me| us)?(?: to)? (?!the )", "Where to "),
        (r"what(?:'s| is| should be) (?:the|your) (?:preferred )?", ""),
    )
]  # fmt: skip
_SCORE = 0.78


def dialog_answers(exchange: Exchange) -> Iterator[Finding]:
    answer = exchange.prompt
    if answer is None or answer.form != "answer" or not exchange.said:
        return
    asked = sentences(replace(answer, role="assistant", text=answer.about))
    question = next((sentence for sentence in asked if sentence.asks), asked[0] if asked else None)
    first = exchange.said[0]
    if question is None or first.asks or _PROCEDURE.search(question.low):
        return
    if _NO_CHOICE.match(first.low) or not (named := _named(question, first, asked[0])):
        return
    finding = Finding("decision", named, _SCORE, "answer", _description(answer.about, first.text))
    finding.cite(answer, answer.text)
    finding.cite(answer, _asked_and_chosen(answer.about, question, first.text))
    support(finding, exchange, topic(named))
    yield finding


def _named(question: Sentence, answer: Sentence, opening: Sentence) -> str | None:
    choice = title(answer.text)
    asked = unmarked(question.text).rstrip("?？ ")
    yes, no = YES.match(answer.low), _NO.match(answer.low)
    if (yes or no) and not (choice.stands_alone and len(choice.text) > 30):
        action = title(question.text)
        if ERRAND.match(action.text.lower()) or not action.stands_alone:
            return None
        if yes and action.text != asked:
            return action.text
        return f"{asked}: {unmarked(answer.text).rstrip('.')}"
    for pattern, wording in _SUBJECTS:
        if pattern.match(asked):
            asked = pattern.sub(wording, asked, count=1).replace(" your ", " the ")
            break
    else:
        if len(asked) + len(choice.text) > SHORT and choice.stands_alone:
            return choice.text
    if not topic(asked) and opening is not question:
        asked = title(opening.text, keep_reason=True).text
    named = f"{asked[:1].upper()}{asked[1:]}: {choice.text}"
    if len(named) <= LONG:
        return named
    return choice.text if choice.stands_alone else None


def _option_line(about: str, choice: str) -> str:
    return next((line for line in about.split("\n")[1:] if choice in line), "")


def _description(about: str, choice: str) -> str:
    return unmarked(_option_line(about, choice).partition(choice)[2].strip(" :—–-"))


def _asked_and_chosen(about: str, question: Sentence, choice: str) -> str:
    """The question with its options, as far as the one that was chosen."""
    line = _option_line(about, choice)
    return about[: max(question.end, about.rfind(line) + len(line) if line else 0)]
