"""The person steering the work with a wish, a correction or a suggestion that is taken up."""

from __future__ import annotations

from collections.abc import Iterator

from mneia_tui.capture.extractors.offline.cue import Cue
from mneia_tui.capture.extractors.offline.echo import (
    CONTRAST,
    echoes,
    support,
    title_options,
    with_headline,
)
from mneia_tui.capture.extractors.offline.exchange import Exchange
from mneia_tui.capture.extractors.offline.finding import Finding
from mneia_tui.capture.extractors.offline.plain import is_document
from mneia_tui.capture.extractors.offline.prose import Sentence
from mneia_tui.capture.extractors.offline.retractions import takes_back
from mneia_tui.capture.extractors.offline.stance import (
    ERRAND,
    LEANINGS,
    SUGGESTS,
    leaning,
    plain_kind,
)
from mneia_tui.capture.extractors.offline.titles import FILLER, title, unmarked
from mneia_tui.capture.extractors.offline.wording import best_wording
from mneia_tui.capture.extractors.offline.words import Topic, share, topic
from mneia_tui.memory.item import Kind

REASON = Cue(r"\b(?:because|since|so that|otherwise|as we|to avoid|to prevent)\b")
_SWEEPING = Cue(r"\b(?:all|every|everywhere|any|only|whenever|by default)\b|^(?:if|when)\b")
_CORRECTS = Cue(r"""^(?:no|nope|nah|actually|wait|hmm+|but|stop|ugh|why (?:did|would) you)\b
    |\b(?:don't (?:\w+ )?like|wrong
    |not what i|i meant|revert|undo|too (?:much|many|long|complex|complicated))\b""")
_OBJECTS = Cue(r"""\b(?:too (?:brittle|fragile|slow|risky|expensive|costly|broad|complex)
    |(?:won't|wouldn't|will not|would not) (?:work|help|be enough|scale)|i(?:'d| would) (?:not|avoid
    |advise against|recommend against)|i (?:wouldn't|don't recommend)|not (?:a good idea|possible
    |worth|feasible|viable|recommended)|isn't (?:possible|worth|feasible|viable)|bad idea)""")
_SOURCE_FILE = Cue(r"\bin \W?[\w./-]{1,200}\w\.[a-z]{1,5}\b")
_KINDS: dict[str, Kind] = {"refuses": "constraint", "informs": "fact"}
_POINTS_A_PROMPT = 6


def steering(exchange: Exchange) -> Iterator[Finding]:
    if exchange.prompt is None or exchange.prompt.form == "answer":
        return
    if finding := _overruled(exchange):
        yield finding
        return
    points = main_points(exchange)
    for place, (said, leans) in enumerate(points):
        if finding := _steered(exchange, said, leans, alone=len(points) == 1):
            lesser = place > 0 and said.number is None
            finding.note(lesser_point=lesser, document=is_document(exchange))
            yield finding


def main_points(exchange: Exchange) -> list[tuple[Sentence, str]]:
    """The firmest sentence of each paragraph or list item that states nothing plainly."""
    best: dict[int, tuple[float, Sentence, str]] = {}
    taken = set()
    for sentence in exchange.said[:40]:
        if sentence.heading or len(sentence.low) > 600:
            continue
        if plain_kind(sentence):
            taken.add(sentence.line)
        elif sentence.words and (leans := leaning(sentence) or _challenge(exchange, sentence)):
            firmness = -LEANINGS.index(leans) + min(len(sentence.words), 6) / 2
            firmness += 3 * bool(CONTRAST.search(sentence.low))
            if sentence.line not in best or firmness > best[sentence.line][0]:
                best[sentence.line] = firmness, sentence, leans
    ranked = sorted((best[line] for line in best.keys() - taken), key=lambda point: -point[0])
    return [
        (sentence, leans)
        for place, (_, sentence, leans) in enumerate(ranked[:_POINTS_A_PROMPT])
        if leans != "remarks" or not (place or taken)
    ]


def _challenge(exchange: Exchange, sentence: Sentence) -> str | None:
    """A question that makes the assistant concede and change course is a correction."""
    conceded = sentence.asks and exchange.offer and exchange.agreed and exchange.acted
    return "remarks" if conceded and not ERRAND.match(FILLER.remove(sentence.low)) else None


def _steered(exchange: Exchange, said: Sentence, leans: str, *, alone: bool) -> Finding | None:
    taken_up = exchange.acted or exchange.agreed
    if exchange.acknowledged and (finding := _noted(exchange, said, leans)):
        return finding
    if leans in ("suggests", "directs", "remarks") and not taken_up:
        return None
    subject = exchange.subject if alone and len(exchange.said) <= 6 else said.words
    if alone and title(said.text).dangles:
        subject |= Topic().union(*(s.words for s in exchange.sentences(exchange.offer)[-4:]))
    restated = echoes(exchange.answers, subject)
    if alone and exchange.acted:
        restated = with_headline(exchange, restated, subject)
    if leans == "suggests" and not (restated or exchange.acted):
        return None
    options = title_options(restated) if taken_up else []
    if leans != "remarks":
        # Words that the assistant never repeats are often slips of the finger.
        heard = Topic().union(*(echo.words for echo in restated))
        options.append((said, 0.1 + 0.3 * share(said.words, heard)))
    wording = best_wording(options)
    if wording is None or ERRAND.match(wording.title.text.lower()):
        return None
    named, source, _ = wording
    kind = _KINDS.get(leans, "decision") if source is said else "decision"
    finding = Finding(kind, named.text, f"said {said.start}", named.reason)
    finding.cite(source.turn, exchange.excerpt(source))
    finding.cite(said.turn, exchange.excerpt(said))
    support(finding, exchange, restated)
    finding.signs.add(leans)
    finding.note(
        contrast=CONTRAST.search(said.low),
        reason=REASON.search(said.low),
        sweeping=_SWEEPING.search(said.low),
        corrects=exchange.offer
        and (_CORRECTS.search(exchange.said[0].low) or said.turn.form == "refusal"),
        agreed=exchange.agreed,
        one_file=_SOURCE_FILE.search(said.text),
    )
    # The first prompt is usually the task itself, unless it draws a line.
    draws_line = finding.signs & {"refuses", "contrast", "reason", "sweeping"}
    finding.note(opening_request=exchange.offer is None and not draws_line)
    return finding


def _noted(exchange: Exchange, said: Sentence, leans: str) -> Finding | None:
    named = title(said.text)
    personal = any(s.asks or s.low.startswith(("i ", "i'")) for s in exchange.said)
    forbids, size = named.text.startswith("No "), len(topic(" ".join(named)))
    if leans == "remarks" and not forbids:
        chatter = personal or exchange.troubled or size < 4
    else:
        chatter = leans in ("remarks", "directs") and size < 3
    if said.asks or chatter or takes_back(said.low) or not named.stands_alone:
        return None
    kind = "constraint" if leans == "requires" or forbids else _KINDS.get(leans, "decision")
    finding = Finding(kind, named.text, f"said {said.start}", named.reason)
    finding.cite(said.turn, exchange.excerpt(said))
    finding.note(acknowledged=True, agreed=True)
    return finding


def _overruled(exchange: Exchange) -> Finding | None:
    """A suggestion that the assistant argued against at once."""
    said = next((s for s in exchange.said[:3] if SUGGESTS.search(FILLER.remove(s.low))), None)
    if said is None or len(exchange.said) > 3:
        return None
    objection = next((s for s in exchange.reaction[:2] if _OBJECTS.search(s.low)), None)
    named = title(said.text)
    if objection is None or not named.stands_alone:
        return None
    why = exchange.excerpt(objection)
    finding = Finding("dead_end", f"{named.text} (ruled out)", f"said {said.start}", unmarked(why))
    finding.cite(objection.turn, why)
    finding.cite(said.turn, exchange.excerpt(said))
    support(finding, exchange, echoes(exchange.answers, said.words))
    finding.note(turned_down=True, reason=True)
    return finding
