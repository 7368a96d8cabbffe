"""A checkpoint: read a transcript's new turns, and store what they settled."""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import replace
from pathlib import Path

from mneia_tui.base import settings
from mneia_tui.capture import (
    accounts,
    breaches,
    failures,
    judging,
    outcome,
    pauses,
    progress,
    traps,
    watermark,
)
from mneia_tui.capture.extractors import client_route
from mneia_tui.capture.extractors.check import Check
from mneia_tui.capture.extractors.interface import Extraction, Extractor, Judge, Passage
from mneia_tui.capture.extractors.routes import choose_extractor
from mneia_tui.capture.outcome import Captured, Trigger, first_prompt
from mneia_tui.capture.pipeline import (
    CARDS_A_TASK,
    Pipeline,
    Proposal,
    is_withdrawable,
    session_items,
)
from mneia_tui.capture.quotes import SessionText, mask_turns, on_the_record
from mneia_tui.errors import ExtractorError, MneiaError, StoppedError
from mneia_tui.memory.actor import Actor
from mneia_tui.memory.item import MAX_BODY, MAX_TITLE, RULES, Candidate, Item, Provenance
from mneia_tui.memory.journal import SHORT_ID, new_id
from mneia_tui.memory.store import Store
from mneia_tui.text.plaintext import shorten
from mneia_tui.transcripts.reader import read_transcript
from mneia_tui.transcripts.turn import Reading, Turn

_CONTEXT_TURNS = 60
# How many of the session's items an extractor is shown. People take back what they said lately.
_EARLIER_ITEMS = 100
# Marks a position that has unread turns of a script before it.
_PASSED_OVER = "passed_over"
_CITATION = re.compile(rf"(?<![0-9a-zA-Z])[0-9a-f]{{{SHORT_ID}}}(?![0-9a-zA-Z])")


def checkpoint(
    store: Store,
    transcript: str | Path,
    *,
    extractor: Extractor | str | None = None,
    trigger: Trigger = "manual",
    summary: str = "",
    again: bool = False,
    named: bool = True,
    agreed: Mapping[str, accounts.Note] | None = None,
    is_past: bool = False,
) -> Captured:
    """Capture the turns that no checkpoint has read, or with `again` all of them.

    After a failure, what was stored stays and the rest is read next time. A transcript that
    nobody `named`, as in a hook or a backfill, is read without the turns that a script began.
    `agreed` has, by client, the account for a session that no hook has seen. A session that
    `is_past` is one of many, which share their few cards.
    """
    path = Path(transcript).resolve()

    def choose(reading: Reading) -> Extractor:
        return reader_of(store, reading, str(path), extractor, agreed)

    name = extractor if isinstance(extractor, str) else extractor and extractor.name
    try:
        with nullcontext() if (name or settings.extractor_name()) == RULES else _model_lock(path):
            reading = _Checkpoint(store, path, choose, again, named, is_past=is_past)
            captured = reading.run(trigger, summary)
    except MneiaError as error:
        # Whoever typed a wrong path has just been told so, and needs no reminder.
        if trigger != "manual" or isinstance(error, ExtractorError):
            failures.record(store.binding, str(path), error)
        if extractor is None and isinstance(error, ExtractorError):
            serve_meanwhile(store, path, named=named)
        raise
    failures.clear(store.binding, str(path))
    return captured


def reader_of(
    store: Store,
    reading: Reading,
    path: str,
    extractor: Extractor | str | None = None,
    agreed: Mapping[str, accounts.Note] | None = None,
) -> Extractor:
    """The reader that may see this session."""
    if not (extractor is None or isinstance(extractor, str)):
        return extractor
    return choose_extractor(
        extractor,
        client=reading.client,
        account_for=lambda client: client_route.for_session(
            client, store.binding, reading, path, (agreed or {}).get(client.name)
        ),
        spent_today=lambda: outcome.tokens_today(store),
        is_paused=lambda: bool(pauses.in_force(store.binding, reading.session)),
    )


def serve_meanwhile(store: Store, transcript: Path, *, named: bool = False) -> Captured:
    """Let the rules read what a model cannot just now. The turns stay unread, for the model."""
    rules = choose_extractor(RULES)
    reading = _Checkpoint(store, transcript, lambda _: rules, False, named, marks_read=False)
    return reading.run("manual", "")


def _model_lock(transcript: Path) -> AbstractContextManager[object]:
    """A hook, a backfill and a command may all come at once. Only the first pays for the turns."""
    from mneia_tui.capture.watermark import (
        reading_lock,  # The rules need not load the lock library.
    )

    return reading_lock(str(transcript), "model")


class _Checkpoint:
    def __init__(
        self,
        store: Store,
        path: Path,
        choose: Callable[[Reading], Extractor],
        again: bool,
        named: bool,
        *,
        marks_read: bool = True,
        is_past: bool = False,
    ) -> None:
        self.store = store
        self.path = path
        self.again = again
        self.marks_read = marks_read
        self.is_past = is_past
        self.room = CARDS_A_TASK
        self.position = None if again else watermark.position(store, path)
        has_gaps = bool(self.position and self.position.get(_PASSED_OVER))
        if has_gaps and (named or settings.get("capture.scripted")):
            self.position, has_gaps = None, False
        # First, so that what is written meanwhile counts as unread.
        stamp = watermark.stamp_of(path)
        self.reading = reading = read_transcript(path, self.position)
        reading.position[watermark.STAMP] = stamp
        self.extractor = extractor = choose(reading)
        self.is_model = extractor.name != RULES
        self.actor = Actor(extractor.name, "capture")
        self.provenance = Provenance(reading.client, reading.session, extractor=extractor.name)

        turns = on_the_record(store.binding, path, reading)
        if not named and (has_gaps or any(turn.scripted for turn in turns)):
            turns = [turn for turn in turns if not turn.scripted]
            reading.position[_PASSED_OVER] = True
        read = set() if again else watermark.read_keys(store, turns)
        first = next((i for i, turn in enumerate(turns) if turn.key not in read), len(turns))
        self.context = mask_turns(turns[max(first - _CONTEXT_TURNS, 0) : first])
        self.turns = mask_turns([turn for turn in turns[first:] if turn.key not in read])
        seen = [*self.context, *self.turns]
        self.text = SessionText(store.binding.root, path, reading, seen)
        self.check: Check | None = None
        self.opening = seen if self.position is None and first <= _CONTEXT_TURNS else []

    def run(self, trigger: Trigger, summary: str) -> Captured:
        if pauses.in_force(self.store.binding, self.reading.session):
            is_everywhere = pauses.in_force(self.store.binding)
            notice = pauses.NOTICE if is_everywhere else "A session that is kept out was not read."
            return Captured(warnings=[notice], is_cut_short=True)
        total = self._follow_rewinds()
        if self.turns:
            with progress.reading(self.store.binding, str(self.path)):
                try:
                    self._extract(total, trigger, summary)
                except StoppedError as stop:
                    total.absorb(Captured(warnings=[str(stop)], is_cut_short=True))
        elif summary:
            self._store(Extraction(0), (), True, trigger, summary)
        elif self.reading.position != self.position and self.marks_read:
            watermark.move(self.store, self.path, self.reading.position)
        return total

    def _extract(self, total: Captured, trigger: Trigger, summary: str) -> None:
        done = 0
        earlier = self._earlier()
        sees_actions = self.is_model and settings.get("extractor.actions")
        actions = self.text.actions if sees_actions else {}
        if sees_actions and not (self.is_past or self.again):
            is_whole = bool(self.opening)
            self.check = breaches.check_of(self.store, self.text, self.turns, is_whole=is_whole)
        passage = Passage(self.turns, self.context, earlier, actions, self.check)
        for part in self.extractor.extract(passage):
            outcome.record_usage(self.store, self.extractor.name, part.usage)
            if part.usage and part.covered:
                failures.model_works(self.store.binding)
            covered = self.turns[done : done + part.covered]
            done += len(covered)
            total.absorb(self._store(part, covered, done == len(self.turns), trigger, summary))
            if done < len(self.turns):
                # In place: the extractor holds this mapping, and its next part may take back
                # what this one found.
                earlier.clear()
                earlier.update(self._earlier())

    def _store(
        self, part: Extraction, covered: Sequence[Turn], last: bool, trigger: Trigger, summary: str
    ) -> Captured:
        provenance = replace(self.provenance, checkpoint=new_id())
        pipeline = Pipeline(self.store, self.actor)
        # Asking git or a model takes time, so it is done before the lock is taken.
        prepared = (pipeline.prepare(_fitted(c), provenance, [self.text]) for c in part.candidates)
        proposals = list(filter(None, prepared))
        self._judge(proposals)
        cited = self._cited(covered)
        captured = pipeline.captured
        keys = {turn.key for turn in covered}
        if any(turn.failed for turn in covered) and not self.again:
            actions = (action for key, action in self.text.actions.items() if key in keys)
            captured.tripped = traps.came_back(self.store, actions)
        pipeline.room = self.room
        with pipeline.about_the_past(self.room) if self.is_past else self.store.transaction():
            raced = set() if self.again else watermark.read_keys(self.store, covered)
            taken_back = self.store.items(part.withdrawn)
            pipeline.withdraw(taken_back, "a later turn of its session took it back")
            pipeline.admit_all(
                proposal
                for proposal in proposals
                if not any(evidence.turn in raced for evidence in proposal.candidate.evidence)
            )
            self.room = pipeline.room
            if not self.is_past:
                pipeline.ask_about(item for item in self.store.items(cited) if item.is_note)
            if self.check and last:
                captured.broken = breaches.record(self.store, self.check, part.broken, self.text)
            if self.is_model:
                unseen = [item for item in self._resting_on(keys, self.actor.name) if item.guess]
                pipeline.withdraw(unseen, "a model read the same turns, and did not keep it")
            if self.marks_read:
                captured.turns = len(covered)
                watermark.mark_read(self.store, covered)
                if last:
                    watermark.move(self.store, self.path, self.reading.position)
            if self.marks_read or captured.new:
                prompt = first_prompt(self.store, self.reading.session, self.opening)
                entry = captured.to_entry(
                    self.actor, provenance, trigger, summary, str(self.path), cited, covered, prompt
                )
                self.store.record(entry)
        return captured

    def _judge(self, proposals: Sequence[Proposal]) -> None:
        """One call compares them all. If it fails, the rules' comparison is left to decide."""
        if not isinstance(self.extractor, Judge):
            return
        pairs = [
            (proposal, item_id, old)
            for proposal in proposals
            for item_id, old in judging.nearest(self.store, proposal.candidate)
        ]
        if not pairs:
            return
        try:
            answers, usage = self.extractor.judge([(new.candidate, old) for new, _, old in pairs])
        except (ExtractorError, StoppedError):
            return
        outcome.record_usage(self.store, self.extractor.name, usage)
        for (proposal, item_id, _), answer in zip(pairs, answers, strict=True):
            proposal.judged[item_id] = answer

    def _earlier(self) -> dict[str, Candidate]:
        """A model is not shown what the rules found in its turns, or it would leave that out."""
        ahead = {turn.key for turn in self.turns} if self.is_model else set()

        def is_hidden(item: Item) -> bool:
            is_the_rules = item.provenance.extractor == RULES and is_withdrawable(item)
            return is_the_rules and any(source.turn in ahead for source in item.evidence)

        items = session_items(
            self.store, self.reading.session, str(self.path), limit=_EARLIER_ITEMS
        )
        return {i.id: i.as_candidate() for i in items if i.is_live and not is_hidden(i)}

    def _resting_on(self, keys: set[str], not_by: str | None = None) -> list[Item]:
        """The session's unconfirmed items that have no source but these turns."""
        session, path = self.reading.session, str(self.path)
        return [
            item
            for item in session_items(self.store, session, path, not_by=not_by)
            if is_withdrawable(item) and all(source.turn in keys for source in item.evidence)
        ]

    def _follow_rewinds(self) -> Captured:
        pipeline = Pipeline(self.store, self.actor)
        if self.reading.abandoned:
            with self.store.transaction():
                rewound = self._resting_on(self.reading.abandoned)
                pipeline.withdraw(rewound, "its session was rewound to before it was said")
        return pipeline.captured

    def _cited(self, turns: Sequence[Turn]) -> list[str]:
        """The items whose ids the assistant wrote."""
        if self.store.is_empty():
            return []
        prose = "\n".join(turn.text for turn in turns if turn.role == "assistant")
        prefixes = dict.fromkeys(_CITATION.findall(prose))
        return [item_id for prefix in prefixes for item_id in self.store.ids_starting(prefix)]


def _fitted(candidate: Candidate) -> Candidate:
    """An extractor's wording is cut to fit, and it cannot name an item to replace."""
    title = shorten(" ".join(candidate.title.split()), MAX_TITLE)
    return replace(candidate, title=title, body=shorten(candidate.body, MAX_BODY), supersedes=None)
