"""A card's transcript with one sentence marked, from which the person can make a new card."""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path

from mneia_tui.capture.pipeline import Pipeline
from mneia_tui.capture.quotes import SessionText, find_respaced
from mneia_tui.errors import BadInputError, RefusedError
from mneia_tui.memory.item import MAX_TITLE, Candidate, Evidence, Item, Provenance
from mneia_tui.memory.verdicts import Ruling, Verdicts
from mneia_tui.memory.wording import parse_kind
from mneia_tui.review import card_page, phrases, source_page
from mneia_tui.review.page import BLANK, Paragraph, paragraph
from mneia_tui.text.clauses import as_sentence
from mneia_tui.text.plaintext import shorten
from mneia_tui.text.redaction import redact
from mneia_tui.text.sentences import Sentence, sentences, stated


class Source:
    """It opens with the card's own quote marked."""

    def __init__(self, evidence: Evidence) -> None:
        self._evidence = evidence
        self._path = Path(evidence.source or "")
        self._reading = source_page.reading_of(self._path)
        self._enter([turn.key for turn in self._reading.turns].index(evidence.turn or ""))
        found = find_respaced(evidence.quote, self._turn.text)
        self._start, self._end = found.span() if found else (0, 0)

    @classmethod
    def of(cls, item: Item) -> Source | None:
        """None if its turn cannot be read."""
        evidence = card_page.traceable(item)
        try:
            return cls(evidence) if evidence and evidence.turn else None
        except (BadInputError, OSError, ValueError):
            return None

    @property
    def quote(self) -> str:
        return self._turn.text[self._start : self._end]

    def page(self) -> list[Paragraph]:
        place = phrases.place(replace(self._evidence, line=self._turn.line))
        turns = source_page.turns_around(self._reading.turns, self._turn.key, self.quote)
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
