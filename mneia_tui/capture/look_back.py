"""The look back: one reading of many sessions finds what recurs, and keeps memory small.

The model groups. Code checks each sighting and counts the sessions, and changes one item at a time.
"""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import reduce
from pathlib import Path
from typing import Any

from mneia_tui.base import clock, git, locks, settings
from mneia_tui.capture import accounts, outcome, pauses, progress, scoping, watermark
from mneia_tui.capture.checkpoint import reader_of
from mneia_tui.capture.extractors import prompts
from mneia_tui.capture.extractors.call import TooLongError, as_data, estimate_tokens
from mneia_tui.capture.extractors.interface import Extractor
from mneia_tui.capture.extractors.reading import ModelExtractor, worded
from mneia_tui.capture.judging import may_be_sent
from mneia_tui.capture.outcome import Captured
from mneia_tui.capture.outline import Outline, Session
from mneia_tui.capture.pipeline import MAX_EVIDENCE, Pipeline, heir_of, is_withdrawable
from mneia_tui.capture.quotes import overlap
from mneia_tui.capture.traps import traps_in
from mneia_tui.errors import AccountError, BadInputError, StoppedError
from mneia_tui.memory import entries, scope
from mneia_tui.memory.actor import Actor
from mneia_tui.memory.compare import compare
from mneia_tui.memory.db import item_rows, journal_rows
from mneia_tui.memory.item import AGENT, RULES, Candidate, Evidence, Item, Provenance, sessions_of
from mneia_tui.memory.journal import CHECKPOINT_RECORDED, Entry
from mneia_tui.memory.store import Store
from mneia_tui.text.plaintext import shorten
from mneia_tui.transcripts.reader import read_transcript
from mneia_tui.transcripts.source import mappings

# These two bound its cost, however long the history is.
MOST_SESSIONS, _MOST_READERS = 100, 3
_MOST_ITEMS = 300
_FEWEST_SESSIONS = 2
# It is due after as many new sessions as the last one read, within these limits.
_DUE_AFTER = (3, 10)
_SMALLEST_OUTLINE = 1000
# A note's files may only be on another branch, so it is given this long.
_NOTE_GRACE_DAYS = 30
# In `local_state`: when one last began. After a failure it rests, since each try may cost.
_TRIED, _REST_DAYS = "look-back-tried", 0.25


def when_due(store: Store) -> Captured:
    """Over the sessions that this reader has read: the person may have kept older ones from it."""
    last = next(iter(journal_rows.of_type(store.db, entries.LOOKED_BACK, 1)), None)
    tried = store.local(_TRIED) or ""
    if tried > clock.days_ago(_REST_DAYS) or store.local(progress.BACKFILL):
        return Captured()
    read = read_sessions(store)
    new = sum(seq > (last.seq if last else 0) for seq in read.values())
    fewest, most = _DUE_AFTER
    if new < min(max(last.data["sessions"] if last else 0, fewest), most):
        return Captured()
    return look_back(store, list(read))


def read_sessions(store: Store) -> dict[Path, int]:
    """The newest first, each with the seq of its first reading."""
    others = (AGENT, RULES) if sees_past() else (AGENT,)
    found = {}
    for entry in journal_rows.of_type(store.db, CHECKPOINT_RECORDED, 20 * MOST_SESSIONS):
        if (path := (entry.text or {}).get("source")) and entry.data["extractor"] not in others:
            found[Path(path)] = entry.seq
    return found


def sees_past() -> bool:
    """Whether a model does the looking. An outline is mostly actions, which need their consent."""
    return settings.uses_a_model() and settings.get("extractor.actions")


def look_back(
    store: Store,
    transcripts: Sequence[Path],
    *,
    extractor: Extractor | str | None = None,
    agreed: Mapping[str, accounts.Note] | None = None,
) -> Captured:
    """`transcripts` has the newest first. Each reader gets only the sessions that it may see."""
    lock = locks.named(f"{store.binding.key}.look-back")
    if pauses.in_force(store.binding):
        return Captured(warnings=[pauses.NOTICE], is_cut_short=True)
    if not locks.take(lock):
        return Captured(warnings=["Another look back is under way."], is_cut_short=True)
    total = Captured()
    try:
        store.set_local(_TRIED, clock.now())
        with progress.reading(store.binding, progress.LOOK_BACK):
            groups = _by_reader(store, transcripts, extractor, agreed)
            for reader, sessions in groups:
                total.absorb(_read(store, reader, sessions))
        total.sessions = sum(len(sessions) for _, sessions in groups)
        _record(store, total)
    except StoppedError as stop:
        total.absorb(Captured(warnings=[str(stop)], is_cut_short=True))
    finally:
        lock.release()
    return total


def _by_reader(
    store: Store,
    transcripts: Sequence[Path],
    extractor: Extractor | str | None,
    agreed: Mapping[str, accounts.Note] | None,
) -> list[tuple[ModelExtractor | None, list[Session]]]:
    """A session that no model may see goes to the rules, which are None here."""
    groups: dict[object, tuple[ModelExtractor | None, list[Session]]] = {}
    checkouts = git.worktrees(store.binding.root)
    for path in list(filter(watermark.stamp_of, transcripts))[:MOST_SESSIONS]:
        with suppress(BadInputError):
            reading = read_transcript(path)
            if pauses.in_force(store.binding, reading.session):
                continue
            model, destination = None, None
            with suppress(AccountError):
                reader = reader_of(store, reading, str(path), extractor, agreed)
                if isinstance(reader, ModelExtractor) and reader.sees_actions:
                    destination, model = reader.destination, reader
            session = Session(store, path, reading, checkouts)
            groups.setdefault(destination, (model, []))[1].append(session)
    largest = sorted(groups.values(), key=lambda group: -len(group[1]))[:_MOST_READERS]
    return [group for group in largest if len(group[1]) >= _FEWEST_SESSIONS]


def _read(store: Store, reader: ModelExtractor | None, sessions: list[Session]) -> Captured:
    if reader is None:
        findings = _Findings(store, RULES, Outline(sessions), [])
        return findings.store_patterns([(trap, []) for trap in traps_in(findings.outline)])
    tokens = reader.outline_tokens
    while True:
        shown = _memory(store, sessions, tokens // 3)
        memory = [
            {"item": number, "state": _state(item), "title": item.title}
            for number, item in enumerate(shown, 1)
        ]
        outline = Outline(sessions, tokens - estimate_tokens(as_data(memory)))
        if len(outline.sessions) < _FEWEST_SESSIONS:
            return _read(store, None, sessions)
        data = as_data({"sessions": outline.shown(), "memory": memory})
        try:
            answer = reader.look_back(data, lambda u: outcome.record_usage(store, reader.name, u))
        except TooLongError:
            if (tokens := estimate_tokens(data) // 2) < _SMALLEST_OUTLINE:
                raise
        else:
            return _Findings(store, reader.name, outline, shown).store_answer(answer)


def _memory(store: Store, sessions: Sequence[Session], tokens: int) -> list[Item]:
    """Oldest first. What nobody confirmed stays with the reader of its session."""
    own = {session.reading.session or str(session.path) for session in sessions}
    shown = []
    for item in store.items(item_rows.to_look_over(store.db, _MOST_ITEMS)):
        is_ours = item.confirmed or sessions_of(item.evidence) & own
        if is_ours and may_be_sent(store, item):
            if (tokens := tokens - estimate_tokens(item.title) - 15) < 0:
                break
            shown.append(item)
    return shown[::-1]


def _state(item: Item) -> str:
    if not item.is_live:
        return "turned down"
    return "confirmed" if item.confirmed else "waiting" if item.status == "pending" else "note"


def _record(store: Store, total: Captured) -> None:
    summary = total.of_look_back(store)
    data = {"sessions": total.sessions, "items": total.new, "withdrawn": total.withdrawn}
    store.record(Entry(entries.LOOKED_BACK, Actor("mneia", "capture"), data, {"summary": summary}))
    store.set_local(_TRIED, None)


class _Findings:
    """Checks one reader's answer against the outline, and stores what holds."""

    def __init__(self, store: Store, reader: str, outline: Outline, shown: Sequence[Item]) -> None:
        self.store, self.outline, self._shown = store, outline, shown
        self._pipeline = Pipeline(store, Actor(reader, "capture"))
        self._provenance = Provenance(extractor=reader)

    def store_answer(self, answer: dict[str, Any]) -> Captured:
        patterns = []
        for said in mappings(answer["patterns"])[: prompts.MAX_PATTERNS]:
            if candidate := worded(said):
                evidence = self.outline.sightings(said.get("sightings"))
                asks = said.get("ask") is not False
                pattern = replace(candidate, evidence=evidence, is_card=asks, personal=False)
                if len(sessions_of(evidence)) >= _FEWEST_SESSIONS and self.outline.backs(pattern):
                    patterns.append((pattern, said.get("same")))
        with self.store.transaction():
            for claim in mappings(answer.get("overturned")):
                self._overturn(claim)
        groups = answer.get("same")
        return self.store_patterns(patterns, groups if isinstance(groups, list) else [])

    def store_patterns(
        self, patterns: Sequence[tuple[Candidate, object]], groups: Iterable[object] = ()
    ) -> Captured:
        """Each pattern comes with the numbers of the items that say the same."""
        files = self._pipeline.files  # Git is asked before the lock is taken.
        with self._pipeline.about_the_past():
            for pattern, same in sorted(patterns, key=lambda p: -len(sessions_of(p[0].evidence))):
                self._store_pattern(pattern, self._items(same))
            for group in groups:
                if len(same := [item for item in self._items(group) if item.is_live]) > 1:
                    seen_in = sessions_of(source for item in same for source in item.evidence)
                    asks = len(seen_in) >= _FEWEST_SESSIONS
                    self._unite(replace(same[0].as_candidate(), is_card=asks), same)
            self._drop_notes_without(files)
        return self._pipeline.captured

    def _items(self, numbers: object) -> list[Item]:
        """As they are now. One that was reworded since the model saw it is left alone."""
        wanted = [n for n in numbers if type(n) is int] if isinstance(numbers, list) else []
        shown = [self._shown[n - 1] for n in dict.fromkeys(wanted) if 0 < n <= len(self._shown)]
        pairs = [(old, self.store.lookup(old.id)) for old in shown]
        now = [heir_of(self.store, new) for old, new in pairs if new and new.title == old.title]
        return list({item.id: item for item in now}.values())

    def _store_pattern(self, pattern: Candidate, same: list[Item]) -> None:
        resting = self._resting_on(pattern)
        if self._provenance.extractor == RULES:
            same = resting  # The rules cannot tell otherwise that other words say the same.
        known = [*same, *resting, *self.store.titled(pattern.title)]
        if gone := [item.id for item in known if item.decided_by_person and not item.is_live]:
            self._pipeline.captured.absorb(Captured(gone=gone[:1]))
        else:
            self._unite(pattern, [item for item in same if item.is_live])

    def _resting_on(self, pattern: Candidate) -> list[Item]:
        """The items that two of its sightings were evidence for before."""
        quotes = {source.turn: source.quote for source in pattern.evidence}
        found = []
        for item in self.store.items(item_rows.citing_turns(self.store.db, quotes)):
            shared = [e for e in item.evidence if overlap(e.quote, quotes.get(e.turn, ""))]
            found += [item] if len(sessions_of(shared)) >= _FEWEST_SESSIONS else []
        return found

    def _unite(self, best: Candidate, same: Sequence[Item]) -> None:
        """One item takes the place of all, with their evidence and their scopes."""
        pipeline = self._pipeline
        same = [item for item in same if compare(best, item).relation != "conflict"]
        vouched = [item for item in same if not is_withdrawable(item)]
        loose = [item for item in same if is_withdrawable(item)]
        waiting = [item for item in loose if item.status == "pending"]
        # A card stays as it is, unless it is one session's and a pattern says it more generally.
        kept = (i for i in waiting if i.skipped_at or not (best.is_card and i.provenance.session))
        stays = [*vouched, *kept]
        best = _with_all_of(best, loose)
        if stays:
            pipeline.merge(replace(best, is_card=False), stays[0])
            self._withdraw(
                [item for item in same if item is not stays[0]], _same_as(stays[0].title)
            )
        elif proposal := pipeline.prepare(best, self._provenance, check_quote=False):
            pipeline.room += bool(waiting)
            # What is no card and has no scope is not stored, and so can take nobody's place.
            if (best.is_card and pipeline.room) or scoping.as_note(proposal.candidate, ()):
                self._withdraw(loose, _same_as(best.title))
                pipeline.admit(proposal)

    def _overturn(self, claim: dict[str, Any]) -> None:
        """It takes the person's later word. For what nobody confirmed, a later action will do."""
        line = self.outline.find(claim)
        for item in self._items([claim.get("item")]):
            said = max((source.at or "" for source in item.evidence), default=item.created_at)
            if line is None or line.at <= said or not item.is_live:
                continue
            if not line.action:
                self._withdraw(
                    [item], f"you later said: “{line.evidence(claim['quote'])[0].quote}”"
                )
            elif item.is_note and claim["quote"] not in line.action.error:
                self._withdraw([item], "a later session did otherwise")

    def _withdraw(self, items: Iterable[Item], reason: str) -> None:
        """A person who has kept an item in spite of this reason is not asked again."""
        for item in items:
            asked = (e.text for e in self.store.history(item.id).entries if e.text)
            if not (item.source or any(text.get("summary") == reason for text in asked)):
                self._pipeline.withdraw([item], reason)

    def _drop_notes_without(self, files: Sequence[str]) -> None:
        old = clock.days_ago(_NOTE_GRACE_DAYS)
        for note in self.store.items(item.id for item in self._shown):
            is_old = note.is_note and not note.commands and note.changed_at < old
            if is_old and any(files) and not scoping.real_paths(note.paths, files):
                self._pipeline.withdraw([note], "its files are gone")


def _same_as(title: str) -> str:
    return f"another item says the same: “{shorten(title, 120)}”"


def _with_all_of(best: Candidate, others: Sequence[Item]) -> Candidate:
    every = (*best.evidence, *(source for item in others for source in item.evidence))
    first: dict[str, Evidence] = {}
    for source in every:
        first.setdefault(source.turn or source.quote, source)
    evidence = tuple(first.values())[:MAX_EVIDENCE]
    scoped = [item for item in others if item.paths or item.commands]
    wording = reduce(scope.widened, scoped, best.wording)
    return wording.as_candidate(evidence=evidence, confidence=best.confidence, is_card=best.is_card)
