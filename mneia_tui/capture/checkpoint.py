"""A checkpoint: read a transcript's new turns, and store what they settled."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path

from mneia_tui.capture import failures, spending, watermark
from mneia_tui.capture.checkout_history import CheckoutHistory
from mneia_tui.capture.extractors.interface import Extraction, Extractor, Passage
from mneia_tui.capture.extractors.routes import choose_extractor
from mneia_tui.capture.judging import Judge, judge_shortlists
from mneia_tui.capture.outcome import Captured, Trigger
from mneia_tui.capture.quotes import Quotable
from mneia_tui.capture.reconcile import Reconciler, Relations, prepared, relate
from mneia_tui.capture.transcripts.reader import read_transcript
from mneia_tui.capture.transcripts.turn import Turn
from mneia_tui.capture.withdrawal import rests_on_same_words, withdraw
from mneia_tui.errors import BadInputError, ExtractorError, MneiaError
from mneia_tui.memory import journal
from mneia_tui.memory.actor import Actor
from mneia_tui.memory.item import MAX_BODY, MAX_TITLE, Candidate, Item, Provenance
from mneia_tui.memory.journal import SHORT_ID, new_id
from mneia_tui.memory.store import Filter, Store
from mneia_tui.text.plaintext import shorten
from mneia_tui.text.redaction import redact

_CONTEXT_TURNS = 60
# How many of a session's own items a later turn can take back or repeat in other words.
_SESSION_ITEMS = 200
_CITATION = re.compile(rf"(?<![0-9a-zA-Z])[0-9a-f]{{{SHORT_ID}}}(?![0-9a-zA-Z])")


def checkpoint(
    store: Store,
    transcript: str | Path,
    *,
    extractor: Extractor | str | None = None,
    trigger: Trigger = "manual",
    summary: str = "",
    again: bool = False,
) -> Captured:
    """Capture the turns that no checkpoint has read, or with `again` all of them.

    After a failure, what was stored stays and the rest is read next time.
    """
    path = Path(transcript).resolve()
    try:
        if extractor is None or isinstance(extractor, str):
            extractor = choose_extractor(extractor, tokens_spent_today=spending.tokens_today(store))
        captured = _Checkpoint(store, path, extractor, again).run(trigger, summary)
    except MneiaError as error:
        # Whoever typed a wrong path has just been told so, and needs no reminder.
        if trigger != "manual" or isinstance(error, ExtractorError):
            failures.record(store.binding, str(path), error)
        raise
    failures.clear(store.binding, str(path))
    return captured


def redacted(turns: Sequence[Turn]) -> Sequence[Turn]:
    mask_name = cache(redact)
    for turn in turns:
        turn.text = turn.text and redact(turn.text)
        if turn.form == "tool" and not turn.failed:
            # Most turns are calls that went well. Nothing quotes those, so the name is enough.
            turn.about = mask_name(turn.about.partition(" ")[0])
        else:
            turn.about = turn.about and redact(turn.about)
    return turns


class _Checkpoint:
    def __init__(self, store: Store, path: Path, extractor: Extractor, again: bool) -> None:
        self.store = store
        self.path = path
        self.extractor = extractor
        self.again = again
        self.actor = Actor(extractor.name, "capture")
        self.position = None if again else watermark.position(store, path)
        self.reading = read_transcript(path, self.position)
        read = set() if again else watermark.read_keys(store, self.reading.turns)
        turns = self.reading.turns
        first = next((i for i, turn in enumerate(turns) if turn.key not in read), len(turns))
        self.context = redacted(turns[max(first - _CONTEXT_TURNS, 0) : first])
        self.turns = redacted([turn for turn in turns[first:] if turn.key not in read])
        self.quotable = Quotable(self.reading, [*self.context, *self.turns], str(path))
        self.checkouts = CheckoutHistory(store.binding.root, path, self.reading.cwd)
        # The session's items, and the journal's length when they were read.
        self._loaded: tuple[int, list[Item]] = (-1, [])
        self.provenance = Provenance(
            self.reading.client, self.reading.session, extractor=extractor.name
        )

    def run(self, trigger: Trigger, summary: str) -> Captured:
        total = Captured(withdrawn=self._follow_rewinds())
        done = 0
        if self.turns:
            earlier = self._live_session_items()
            for part in self.extractor.extract(Passage(self.turns, self.context, earlier)):
                spending.record(self.store, self.extractor.name, part.usage)
                covered = self.turns[done : done + part.covered]
                done += len(covered)
                total.absorb(self._store(part, covered, done == len(self.turns), trigger, summary))
                if done < len(self.turns):
                    # In place: the extractor holds this mapping, and its next part may take
                    # back what this one found.
                    earlier.clear()
                    earlier.update(self._live_session_items())
        elif summary:
            self._store(Extraction(0), (), True, trigger, summary)
        elif self.reading.position != self.position:
            watermark.move(self.store, self.path, self.reading.position)
        return total

    def _store(
        self, part: Extraction, covered: Sequence[Turn], last: bool, trigger: Trigger, summary: str
    ) -> Captured:
        provenance = replace(self.provenance, checkpoint=new_id())
        candidates = list(filter(None, map(self._verified, part.candidates)))
        # Asking git or a model takes time, so it is done before the lock is taken.
        placed = [self._placed(candidate, provenance) for candidate in candidates]
        judged = self._judged(candidates)
        cited = self._cited(covered)
        captured = Captured(turns=len(covered))
        with self.store.transaction():
            raced = set() if self.again else watermark.read_keys(self.store, covered)
            for item in self.store.items(part.withdrawn):
                if withdraw(self.store, item, "a later turn of its session took it back"):
                    captured.withdrawn.append(item.id)
            others = [
                item
                for item in self._session_items()
                if item.provenance.extractor != self.extractor.name
                and (item.is_live or item.decided_by_person)
            ]
            reconciler = Reconciler(self.store, self.actor)
            for candidate, where, verdicts in zip(candidates, placed, judged, strict=True):
                if any(evidence.turn in raced for evidence in candidate.evidence) or any(
                    rests_on_same_words(candidate, item) for item in others
                ):
                    continue
                relations = _combined(relate(self.store, candidate), verdicts) if verdicts else None
                captured.note(reconciler.admit(candidate, where, relations))
            watermark.mark_read(self.store, covered)
            if last:
                watermark.move(self.store, self.path, self.reading.position)
            self.store.record(
                captured.to_entry(self.actor, provenance, trigger, summary, str(self.path), cited)
            )
        return captured

    def _verified(self, candidate: Candidate) -> Candidate | None:
        """A main quote that is not in the transcript disqualifies its item."""
        evidence = [self.quotable.verify(source) for source in candidate.evidence]
        if not evidence or evidence[0] is None:
            return None
        fitted = replace(
            candidate,
            title=shorten(" ".join(candidate.title.split()), MAX_TITLE),
            body=shorten(candidate.body, MAX_BODY),
            evidence=tuple(filter(None, evidence)),
            supersedes=None,
        )
        try:
            return prepared(fitted)
        except BadInputError:
            return None

    def _placed(self, candidate: Candidate, provenance: Provenance) -> Provenance:
        branch, commit = self.checkouts.of(self.quotable.turns[candidate.evidence[0].turn or ""])
        return replace(provenance, branch=branch, commit=commit)

    def _judged(self, candidates: Sequence[Candidate]) -> list[Relations]:
        if isinstance(self.extractor, Judge):
            return judge_shortlists(self.store, self.extractor, self.extractor.name, candidates)
        return [{} for _ in candidates]

    def _session_items(self) -> list[Item]:
        if self.reading.session is None:
            return []
        if self._loaded[0] != (seq := journal.last_seq(self.store.db)):
            ids = self.store.ids(Filter(statuses=(), session=self.reading.session), _SESSION_ITEMS)
            self._loaded = seq, self.store.items(reversed(ids))
        return self._loaded[1]

    def _live_session_items(self) -> dict[str, Candidate]:
        return {item.id: item.as_candidate() for item in self._session_items() if item.is_live}

    def _follow_rewinds(self) -> list[str]:
        abandoned = self.reading.abandoned
        if not abandoned:
            return []
        with self.store.transaction():
            return [
                item.id
                for item in self._session_items()
                if item.is_live
                and not item.confirmed
                and all(evidence.turn in abandoned for evidence in item.evidence)
                and withdraw(self.store, item, "its session was rewound to before it was said")
            ]

    def _cited(self, turns: Sequence[Turn]) -> list[str]:
        """The items whose ids the assistant wrote."""
        if self.store.is_empty():
            return []
        prose = "\n".join(turn.text for turn in turns if turn.role == "assistant")
        prefixes = dict.fromkeys(_CITATION.findall(prose))
        return [item_id for prefix in prefixes for item_id in self.store.ids_starting(prefix)]


def _combined(offline: Relations, judged: Relations) -> Relations:
    """A model's word stands, except that what looks like a contradiction is never merged."""
    kept = {
        item_id: found
        for item_id, found in offline.items()
        if item_id not in judged
        or (found.relation, judged[item_id].relation) == ("conflict", "repeat")
    }
    return judged | kept
