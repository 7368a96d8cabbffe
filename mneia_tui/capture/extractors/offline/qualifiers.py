"""What the rest of the person's turn does to a statement: limits it, disowns it or undoes it."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from mneia_tui.capture.extractors.offline.cue import Cue
from mneia_tui.capture.extractors.offline.exchange import Exchange, lowered
from mneia_tui.capture.extractors.offline.finding import Finding
from mneia_tui.capture.extractors.offline.prose import Sentence
from mneia_tui.capture.extractors.offline.retractions import undone_in_its_turn
from mneia_tui.capture.extractors.offline.stance import UNASSERTED, plain_kind
from mneia_tui.capture.extractors.offline.titles import capitalised, unmarked
from mneia_tui.memory.item import MAX_TITLE
from mneia_tui.text import headings

_EXCEPTS = Cue(r"""(?:\(|well, |oh, )?(?:except|unless|other than|apart from|but (?:not|only)
    |(?:only|not) (?:in|for|on|when|if|during)(?= [^,]*$)(?!.* (?:do|does|did|can) (?:we|i|it) )
    |(?:the )?(?:only |one |sole )?exceptions?
    (?=:| is| are))\b""")
_DOUBTS = Cue(r"""(?:(?:is|was) (?:that|this|it|s?he)|are they) (?:\w+ly )?(?:right|true|correct
    |safe|wise|accurate|good advice)\W*$|should (?:i|we) (?:believe|trust|listen)""")


def in_context(findings: Iterable[Finding], exchange: Exchange) -> Iterator[Finding]:
    """The findings that still stand at the end of the turn, with their limits in their titles."""
    said = exchange.said
    places = {f"said {sentence.start}": place for place, sentence in enumerate(said)}
    for finding in findings:
        place = places.get(finding.origin)
        if place is None:
            yield finding
        elif not (_is_disowned(said, place, finding) or undone_in_its_turn(said, place, finding)):
            _add_limits(said, place, finding)
            if len(finding.title) <= MAX_TITLE:
                yield finding


def _is_disowned(said: list[Sentence], place: int, finding: Finding) -> bool:
    sentence = said[place]
    if any(_exception(said, before) is sentence for before in range(max(place - 2, 0), place)):
        return True
    if finding.kind not in ("constraint", "decision"):
        return False
    if any(after.asks and _DOUBTS.match(after.low) for after in said[place + 1 : place + 2]):
        return True
    return any(
        headings.bearing(heading) == headings.LAPSES
        or UNASSERTED.search(f"{lowered(headings.label(heading))}:")
        for heading in sentence.above
    )


def _exception(said: list[Sentence], place: int) -> Sentence | None:
    """The second half of "Never mock the database. Except in unit tests."."""
    if not plain_kind(said[place]):
        return None
    for after in said[place + 1 : place + 3]:
        if after.asks or (after.listed and after.line != said[place].line):
            break
        stands_alone = "," in after.low and after.low.startswith("unless") and plain_kind(after)
        if _EXCEPTS.match(after.low) and not stands_alone:
            return after
        if plain_kind(after) or after.line != said[place].line:
            break
    return None


def _add_limits(said: list[Sentence], place: int, finding: Finding) -> None:
    sentence = said[place]
    if exception := _exception(said, place):
        words = unmarked(exception.text).rstrip(".!")
        joint = (
            " " if words.startswith("(") else "; " if "exception" in words[:25].lower() else ", "
        )
        finding.title += f"{joint}{words[:1].lower()}{words[1:]}"
        finding.cite(sentence.turn, exception.text)
    title = headings.qualified(finding.title, sentence.above)
    if title != finding.title:
        finding.title = capitalised(title.replace("`", ""))
        for heading in filter(headings.bearing, sentence.above):
            finding.cite(sentence.turn, heading)
