"""A card's transcript: the turns around its quote, and a marked sentence to make a new card of."""

from __future__ import annotations

from dataclasses import replace
from functools import lru_cache
from pathlib import Path

from mneia_tui.base import files
from mneia_tui.capture.pipeline import Pipeline
from mneia_tui.capture.quotes import SessionText, find_respaced, speaker_of
from mneia_tui.errors import BadInputError, RefusedError
from mneia_tui.memory.item import MAX_TITLE, Candidate, Evidence, Item, Provenance
from mneia_tui.memory.scope import parse_kind
from mneia_tui.memory.verdicts import Ruling, Verdicts
from mneia_tui.review import card, phrases
from mneia_tui.review.page import (
    BLANK,
    Paragraph,
    Span,
    cut,
    markdown_spans,
    marked,
    paragraph,
    plain_text,
)
from mneia_tui.text.plaintext import one_line, plural, shorten
from mneia_tui.text.redaction import redact
from mneia_tui.text.sentences import Sentence, as_sentence, sentences, stated
from mneia_tui.transcripts.reader import read_transcript
from mneia_tui.transcripts.turn import Reading, Turn

_TURNS_AROUND = 8
_LINES_AROUND = 8
_TURN_LENGTH = 1200
_NAMES: dict[str | None, Span] = {
    "user": ("You   ", "accent"),
    "assistant": ("Agent ", "muted"),
    "tool": ("Tool  ", "muted"),
    None: ("Pasted", "muted"),
}
_NOBODY: Span = ("      ", "muted")


def source_page(item: Item) -> list[Paragraph]:
    around, evidence = surroundings(item), card.traceable(item)
    if isinstance(around, str):
        kept = card.sources(item)
        heading = [paragraph("This is what was kept:")] if kept else []
        return [paragraph((around, "warn")), *heading, *kept]
    assert evidence
    return [paragraph((phrases.place(evidence), "muted")), BLANK, *around]


def surroundings(item: Item) -> list[Paragraph] | str:
    """The turns or lines around the item's quote, or else why there are none."""
    evidence = card.traceable(item)
    if evidence is None:
        return "This item was not read from a transcript on this machine."
    path = phrases.short_path(evidence.source or "")
    if not Path(evidence.source or "").is_file():
        return f"Its transcript is gone: {path}"
    try:
        around = _turns_around(evidence) if evidence.turn else _lines_around(evidence)
    except BadInputError as error:
        return error.message
    return around or f"The quote is no longer in {path}."


def reading_of(path: Path) -> Reading:
    """Shared between callers, who must not change it."""
    return _read(path, path.stat().st_mtime_ns)


@lru_cache(maxsize=4)
def _read(path: Path, _changed_at: int) -> Reading:
    return read_transcript(path)


def _turns_around(evidence: Evidence) -> list[Paragraph]:
    turns = reading_of(Path(evidence.source or "")).turns
    return turns_around(turns, evidence.turn or "", evidence.quote)


def turns_around(turns: list[Turn], key: str, quote: str) -> list[Paragraph]:
    shown = [i for i, turn in enumerate(turns) if turn.role != "tool" or turn.key == key]
    at = next((n for n, i in enumerate(shown) if turns[i].key == key), None)
    if at is None:
        return []
    page: list[Paragraph] = []
    previous = None
    for index in shown[max(at - _TURNS_AROUND, 0) : at + _TURNS_AROUND + 1]:
        turn = turns[index]
        if previous is not None and (calls := index - previous - 1):
            page.append(paragraph((f"… {plural(calls, 'tool call')}", "faint"), label=_NOBODY))
        # An empty line sets off each exchange.
        page += [BLANK] if page and turn.role == "user" else []
        page += _turn(turn, quote if turn.key == key else "")
        previous = index
    return page


def _turn(turn: Turn, quote: str) -> list[Paragraph]:
    name = _NAMES["tool" if turn.role == "tool" else speaker_of(turn)]
    page = [paragraph(*_highlighted(redact(turn.text), quote), label=name)]
    if turn.about:
        page.insert(
            0, paragraph((shorten(one_line(redact(turn.about)), 200), "muted"), label=_NOBODY)
        )
    return page


def _highlighted(text: str, quote: str) -> list[Span]:
    # The whole turn is rendered before it is cut, or a cut could turn code and prose around.
    spans = markdown_spans(text)
    if not quote:
        return _around(spans, 0, 0)
    drawn = plain_text(markdown_spans(quote))
    # A quote may begin or end inside an emphasis, and then keeps half of its signs.
    bare = drawn.replace("*", "").replace("`", "")
    as_typed: list[Span] = [(text, "plain")]
    for words, within in ((drawn, spans), (bare, spans), (quote, as_typed)):
        if words.strip() and (found := find_respaced(words, plain_text(within))):
            return _around(marked(within, *found.span(), "quoted"), *found.span())
    return _around(spans, 0, 0)


def _around(spans: list[Span], start: int, end: int) -> list[Span]:
    """Cut a long turn down to what is near the characters from `start` to `end`."""
    start, end = max(start - _TURN_LENGTH, 0), end + _TURN_LENGTH
    before: Span = ("…" if start else "", "faint")
    after: Span = ("…" if end < len(plain_text(spans)) else "", "faint")
    return [before, *cut(spans, start, end), after]


def _lines_around(evidence: Evidence) -> list[Paragraph]:
    lines = redact(files.read_text(evidence.source or "", files.MIB)).split("\n")
    start = evidence.quote.strip().split("\n")[0]
    holding = [number for number, line in enumerate(lines) if start and start in line]
    if not holding:
        return []
    at = min(holding, key=lambda number: abs(number + 1 - (evidence.line or 0)))
    return [
        paragraph((lines[n], "quoted" if n == at else "plain"), gutter=card.QUOTE)
        for n in range(max(at - _LINES_AROUND, 0), min(at + _LINES_AROUND + 1, len(lines)))
    ]


class Source:
    """It opens with the card's own quote marked."""

    def __init__(self, evidence: Evidence) -> None:
        self._evidence = evidence
        self._path = Path(evidence.source or "")
        self._reading = reading_of(self._path)
        self._enter([turn.key for turn in self._reading.turns].index(evidence.turn or ""))
        found = find_respaced(evidence.quote, self._turn.text)
        self._start, self._end = found.span() if found else (0, 0)

    @classmethod
    def of(cls, item: Item) -> Source | None:
        """None if its turn cannot be read."""
        evidence = card.traceable(item)
        try:
            return cls(evidence) if evidence and evidence.turn else None
        except (BadInputError, OSError, ValueError):
            return None

    @property
    def quote(self) -> str:
        return self._turn.text[self._start : self._end]

    def page(self) -> list[Paragraph]:
        place = phrases.place(replace(self._evidence, line=self._turn.line))
        turns = turns_around(self._reading.turns, self._turn.key, self.quote)
        return [paragraph((place, "muted")), BLANK, *turns]

    def move(self, by: int) -> None:
        """Mark the next sentence (1), or the one before (-1)."""
        beyond = [s for s in self._sentences[::by] if by * (s.start - self._start) > 0]
        if beyond:
            self._mark(beyond[0])
        elif self._enter_next(by):
            self._mark(self._sentences[::by][0])

    def move_turn(self, by: int) -> None:
        if self._enter_next(by):
            self._mark(self._sentences[0])

    def extend(self) -> None:
        """Mark the turn's next sentence too."""
        self._end = next((s.end for s in self._sentences if s.end > self._end), self._end)

    def propose(self, verdicts: Verdicts) -> Ruling:
        """Make a card of the marked words. If an item says them already, it is that one."""
        store = verdicts.store
        session = SessionText(store.binding.root, self._path, self._reading, [self._turn])
        with verdicts.as_one_step() as action:
            pipeline = Pipeline(store, verdicts.actor, action=action)
            proposal = pipeline.prepare(
                self._candidate(), Provenance(extractor="manual"), [session]
            )
            item = store.get((proposal and pipeline.admit(proposal)) or "")
        if pipeline.captured.new:
            return Ruling("added", item, action=action)
        return Ruling("unchanged", item)

    def _candidate(self) -> Candidate:
        marked = [s for s in self._sentences if s.end > self._start and s.start < self._end]
        if not marked:
            raise RefusedError("No sentence is marked.", "Move to one first.")
        first, *others = (sentence.text.replace("**", "") for sentence in marked)
        kind, title = stated(first) or (
            "open_question" if first[-1] in "?？" else "decision",
            first,
        )
        return Candidate(
            parse_kind(kind),
            shorten(as_sentence(title).rstrip(".。"), MAX_TITLE),
            " ".join(others),
            load_bearing=True,
            evidence=(Evidence(self.quote, turn=self._turn.key),),
            confidence=1.0,
        )

    def _mark(self, sentence: Sentence) -> None:
        self._start, self._end = sentence.start, sentence.end

    def _enter(self, index: int) -> None:
        turn = self._reading.turns[index]
        self._index, self._turn = index, replace(turn, text=redact(turn.text))
        self._sentences = sentences(self._turn.text)

    def _enter_next(self, by: int) -> bool:
        """Go to the nearest turn in that direction that holds prose, if there is one."""
        turns, here = self._reading.turns, self._index
        for index in range(here + by, len(turns) if by > 0 else -1, by):
            if turns[index].role != "tool":
                self._enter(index)
                if self._sentences:
                    return True
        self._enter(here)
        return False
