"""The one way into memory, for every source: mask, check the quote, compare, store.

A candidate becomes a new item, more evidence for an old one, or nothing.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import cached_property

from mneia_tui.base import clock
from mneia_tui.capture import scoping
from mneia_tui.capture.outcome import Captured
from mneia_tui.capture.quotes import SessionText, same_words
from mneia_tui.errors import BadInputError, NotFoundError, UsageError
from mneia_tui.memory import entries, related, scope, trust
from mneia_tui.memory.actor import MNEIA, Actor
from mneia_tui.memory.compare import compare
from mneia_tui.memory.db import item_rows, local_state
from mneia_tui.memory.disputes import MAX_RIVALS
from mneia_tui.memory.item import (
    AGENT,
    IMPORT,
    INSTRUCTIONS,
    OFFER,
    RULES,
    Candidate,
    Doubt,
    Evidence,
    Item,
    Provenance,
    Refusal,
    sessions_of,
)
from mneia_tui.memory.journal import Entry
from mneia_tui.memory.related import Relations
from mneia_tui.memory.scope import can_meet, clean
from mneia_tui.memory.store import Store
from mneia_tui.text import words

# How many of a session's own items a rewind can take back, or another route can find again.
_SESSION_ITEMS = 200
_CHOICES = {"decision", "constraint"}


def session_items(
    store: Store,
    session: str | None,
    transcript: str | None,
    *,
    not_by: str | None = None,
    limit: int = _SESSION_ITEMS,
) -> list[Item]:
    """Its latest items, oldest first and of any status, without those of the extractor `not_by`."""
    if session:
        return store.items(reversed(item_rows.from_other_routes(store.db, session, not_by, limit)))
    ids = store.local(_export_key(transcript)) if transcript else None
    items = store.items((ids or [])[-limit:])
    return [item for item in items if item.provenance.extractor != not_by]


def note_from_export(store: Store, transcript: str, item_id: str) -> None:
    """A chat export names no session, so its items are listed under its path."""
    key = _export_key(transcript)
    store.set_local(key, [*(store.local(key) or []), item_id][-_SESSION_ITEMS:])


def _export_key(transcript: str) -> str:
    return f"items:{transcript}".encode(errors="backslashreplace").decode()


def exact_repeats(store: Store, candidate: Candidate) -> Iterator[Item]:
    """Items that have, or before an edit had, the candidate's title."""
    fingerprint = words.fingerprint(candidate.title)
    for item in store.titled(candidate.title):
        if not (_is_same_sort(store, candidate, item) and can_meet(candidate, item)):
            continue
        if words.fingerprint(item.title) != fingerprint:
            # An edit may have turned the meaning round, and then this is no longer its item.
            if compare(candidate, item).relation != "conflict":
                yield item
        elif (
            not candidate.body
            or words.fingerprint(candidate.body) == words.fingerprint(item.body)
            or not (item.body or candidate.supersedes)
            or compare(candidate, item).relation == "repeat"
        ):
            yield item


def _is_same_sort(store: Store, candidate: Candidate, item: Item) -> bool:
    """One title means different things as a choice, a fact, a dead end and a question."""
    kinds = {candidate.kind, item.kind}
    is_loose = not item.is_live or item.source == INSTRUCTIONS
    if kinds <= _CHOICES or (is_loose and kinds <= {*_CHOICES, "fact"}):
        return True
    return len(kinds) == 1 or candidate.kind in store.history(item.id).kinds()


def heir_of(store: Store, item: Item) -> Item:
    """The item that it was merged into, or else itself."""
    seen = set()
    while item.merged_into and item.id not in seen:
        seen.add(item.id)
        item = store.lookup(item.merged_into) or item
    return item


def combined(ruled: Relations, judged: Relations) -> Relations:
    """A model's word stands, except that what looks like a contradiction is never merged."""
    kept = {
        item_id: found
        for item_id, found in ruled.items()
        if item_id not in judged
        or (found.relation, judged[item_id].relation) == ("conflict", "repeat")
    }
    return judged | kept


def _rivals(
    store: Store, target: Item | None, repeats: Sequence[Item], relations: Relations
) -> list[tuple[Item, str]]:
    """The live items at odds with it, each with the reason. `target` is one it would replace."""
    reasons = {target.id: "it was proposed as a replacement"} if target else {}
    for gone in repeats:
        if gone.superseded_by:
            reasons.setdefault(gone.superseded_by, "it brings back what that one replaced")
    for item_id, reason in related.conflicts(relations).items():
        reasons.setdefault(item_id, reason)
    live = [item for item in store.items(reasons) if item.is_live and not item.set_aside]
    live.sort(key=lambda item: (not target or item.id != target.id, item.confirmed is None))
    return [(item, reasons[item.id]) for item in live]


# Past this, one more source adds nothing but the time to load it.
MAX_EVIDENCE = 100
CARDS_A_TASK, CARDS_ABOUT_THE_PAST = 3, 15
# In `local_state`: when the past was first asked about, and how many cards that day has left.
PAST_ROOM = "past-room"


@dataclass(slots=True)
class Proposal:
    """A candidate that is masked, and whose quote is checked."""

    candidate: Candidate
    provenance: Provenance
    # None: it is compared when it is stored, and so also with those stored just before it.
    relations: Relations | None = None
    # A model's comparisons, which go before those of the rules.
    judged: Relations = field(default_factory=dict)
    # What the session changed right after the quote, which a card offers as a scope.
    files: tuple[str, ...] = ()
    # The file in which the quote was found.
    transcript: str | None = None


def is_withdrawable(item: Item) -> bool:
    return item.is_live and not item.confirmed and not item.decided_by_person


class Pipeline:
    """Takes in one actor's candidates, and notes in `captured` what became of them."""

    def __init__(
        self, store: Store, actor: Actor, *, quiet: bool = False, action: str | None = None
    ) -> None:
        """With `quiet`, only a conflict is put to a person. `action` lets `undo` take it back."""
        self.store = store
        self.actor = actor
        self.quiet = quiet
        self.action = action
        self.captured = Captured()
        # How many more cards a model's finds may make. The others become notes.
        self.room = CARDS_A_TASK
        self._is_extractor = actor.via == "capture"
        self._other_routes: dict[tuple[str | None, ...], list[Item]] = {}
        # The ids in `captured.merged` and `captured.gone`, which may be very long lists.
        self._merged: set[str] = set()
        self._gone: set[str] = set()

    def prepare(
        self,
        candidate: Candidate,
        provenance: Provenance,
        sessions: Iterable[SessionText] = (),
        *,
        check_quote: bool = True,
    ) -> Proposal | None:
        """The slow half, which takes no lock. An extractor's invented quote gives None."""
        files: tuple[str, ...] = ()
        transcript = None
        if self._is_extractor and candidate.paths:
            candidate = replace(candidate, paths=scoping.real_paths(candidate.paths, self.files))
        for session in sessions:
            candidate = session.without_private(candidate)
            if check_quote and not transcript and (evidence := session.verify(candidate.evidence)):
                candidate, transcript = replace(candidate, evidence=evidence), session.source
                provenance = session.place(evidence[0], provenance)
                files = scoping.changed_next(session.turns_after(evidence[0]), session)
                candidate = scoping.as_said(candidate, provenance.branch, files)
                if candidate.is_card is not None and not session.backs(candidate):
                    return None
                if all(source.action for source in evidence):
                    candidate = replace(candidate, is_card=False)  # Nobody said it.
        if self._is_extractor and check_quote and not transcript:
            return None
        try:
            wording = clean(candidate.wording)
        except BadInputError:
            if self._is_extractor:
                return None
            raise
        load_bearing = trust.is_load_bearing(candidate.kind, candidate.load_bearing)
        wording = replace(wording, load_bearing=load_bearing)
        masked = replace(candidate, **wording.wording_fields())
        return Proposal(masked, provenance, files=files, transcript=transcript)

    @cached_property
    def files(self) -> list[str]:
        return scoping.files_in(self.store.binding.root)

    @contextmanager
    def about_the_past(self, most: int = CARDS_ABOUT_THE_PAST) -> Iterator[None]:
        """A transaction. A look back and the reading of past sessions share one day's cards."""
        with self.store.transaction():
            since, left = self.store.local(PAST_ROOM) or ("", 0)
            if since < clock.days_ago(1):
                since, left = clock.now(), CARDS_ABOUT_THE_PAST
            self.room = given = min(left, most)
            yield
            self.store.set_local(PAST_ROOM, [since, left - given + self.room])

    def admit_all(self, proposals: Iterable[Proposal]) -> None:
        """One that would replace an unknown item is named and left out, and the rest are kept."""
        with self.store.transaction():
            for proposal in proposals:
                try:
                    self.admit(proposal)
                except (NotFoundError, UsageError) as error:
                    place = f'"{proposal.candidate.title}"'
                    self.captured.refused.append(Refusal(place, error.message, error.fix))

    def take(self, candidate: Candidate, provenance: Provenance) -> str | None:
        """Both halves, for one candidate that comes from no session."""
        proposal = self.prepare(candidate, provenance)
        return self.admit(proposal) if proposal else None

    def admit(self, proposal: Proposal) -> str | None:
        """The id of the item that it made or met, if any."""
        candidate = proposal.candidate
        with self.store.transaction():
            target = self.store.get(candidate.supersedes) if candidate.supersedes else None
            twins = self._found_by_another_route(proposal)
            if self._is_unwanted(proposal, twins):
                return None
            repeats, relations = self._compare(proposal, target)
            repeats = [heir_of(self.store, item) for item in repeats]
            replaced = [item for item in (*twins, *repeats) if self._replaces(proposal, item)]
            live = [item for item in repeats if item.is_live and item not in replaced]
            live.sort(key=lambda item: item.provenance.extractor == OFFER)
            if live and self._must_ask_about_body(candidate, live[0]):
                target, repeats = live[0], [i for i in repeats if i.body == candidate.body]
            elif live and (wider := self._wider_than_confirmed(candidate, live[0])):
                target, candidate = live[0], wider
                repeats = [item for item in repeats if item.wording == wider.wording]
            elif live:
                self.withdraw(replaced, "it was recorded in better words")
                return self.merge(candidate, live[0], proposal.files)
            for gone in repeats:
                if gone.provenance.extractor == OFFER and not candidate.personal:
                    continue  # Only the offer to make it personal was turned down.
                if not gone.is_live and not self._may_return(candidate, gone):
                    if gone.id not in self._gone:
                        self._gone.add(gone.id)
                        self.captured.gone.append(gone.id)
                    return gone.id
            self.withdraw(replaced, "it was recorded in better words")
            candidate = replace(
                _with_evidence_of(candidate, replaced),
                supersedes=target.id if target and target.is_live else None,
            )
            rivals = _rivals(self.store, target, repeats, relations)
            return self._propose(replace(proposal, candidate=candidate), rivals)

    def _found_by_another_route(self, proposal: Proposal) -> list[Item]:
        """The items that rest on the same words of the session, however they are titled."""
        candidate, provenance = proposal.candidate, proposal.provenance
        route = provenance.session, proposal.transcript, provenance.extractor
        if route not in self._other_routes:
            self._other_routes[route] = session_items(
                self.store, provenance.session, proposal.transcript, not_by=provenance.extractor
            )
        # Loaded again, since an earlier candidate may have changed them.
        return self.store.items(
            item.id for item in self._other_routes[route] if same_words(candidate, item)
        )

    def _is_unwanted(self, proposal: Proposal, twins: Sequence[Item]) -> bool:
        """An extractor brings back nothing that was forgotten, and repeats no other route."""
        if not self._is_extractor:
            return False
        if local_state.forgotten_turns(
            self.store.db, (e.turn or "" for e in proposal.candidate.evidence)
        ):
            return True
        return any(
            (item.is_live or item.decided_by_person) and not self._replaces(proposal, item)
            for item in twins
        )

    def _replaces(self, proposal: Proposal, item: Item) -> bool:
        """What the rules found gives way to an agent's or a model's wording."""
        if item.provenance.extractor != RULES or not is_withdrawable(item):
            return False
        if proposal.provenance.extractor == RULES:
            return item.guess  # Earlier rules also guessed, and this is the person's plain word.
        return self._is_extractor or proposal.provenance.extractor == AGENT

    def _compare(self, proposal: Proposal, target: Item | None) -> tuple[list[Item], Relations]:
        """The items that it repeats, and how it relates to its nearest."""
        exact = exact_repeats(self.store, proposal.candidate)
        # An import asks for items of its own, also from a file that is being followed.
        ignored = INSTRUCTIONS if proposal.provenance.extractor == IMPORT else ""
        repeats = [item for item in exact if item.source != ignored]
        if any(item.is_live and not self._replaces(proposal, item) for item in repeats):
            return repeats, {}
        relations = proposal.relations
        if relations is None:
            relations = related.relate(self.store, proposal.candidate)
        relations = combined(relations, proposal.judged)
        if ignored:
            relations = {
                i.id: relations[i.id] for i in self.store.items(relations) if i.source != ignored
            }
        restated = [i for i, found in relations.items() if found.relation == "repeat"]
        # Naming an item to replace says that the two differ, however alike they read.
        known = {item.id for item in (*repeats, target) if item}
        return repeats + self.store.items(i for i in restated if i not in known), relations

    def _must_ask_about_body(self, candidate: Candidate, item: Item) -> bool:
        """A body may hold an exception, and only a person can add one to a confirmed item."""
        if not candidate.body or item.body or not item.confirmed or self.actor.is_person:
            return False
        if words.fingerprint(candidate.title) != words.fingerprint(item.title):
            return False
        # An extractor gives most items a reason, and its quote is kept in any case.
        is_lenient = self._is_extractor or item.source == INSTRUCTIONS
        return not is_lenient or compare(candidate, item).relation != "repeat"

    def _wider_than_confirmed(self, candidate: Candidate, item: Item) -> Candidate | None:
        """The item with room for the repeat's scope too, if that takes a person's word."""
        may_edit = trust.may_overrule(self.actor, decided_by_person=item.decided_by_person)
        if not item.confirmed or (self.action and may_edit):
            return None  # A verdict, such as `add`, goes on to edit the item itself.
        # A repeat that names no scope says nothing of it, unless the item would lapse.
        if not (scope.is_stated(candidate) or item.on_branch or item.expires):
            return None
        wider = scope.widened(item.wording, candidate)
        if wider == item.wording:
            return None
        return replace(candidate, **replace(wider, guard=False).wording_fields())

    def merge(self, candidate: Candidate, item: Item, files: Sequence[str] = ()) -> str:
        """Add its evidence to an item that says the same. `files` were changed right after it."""
        known = {evidence.turn for evidence in item.evidence if evidence.turn}
        unseen = [evidence for evidence in candidate.evidence if evidence.turn not in known]
        if self.quiet:
            unseen = []
        room = max(MAX_EVIDENCE - len(item.evidence), 0)
        changes = [entries.evidence(item.id, self.actor, source) for source in unseen[:room]]
        if files and changes and changes[0].text:
            changes[0].text["files"] = "\n".join(files)
        # It was kept without asking and is now worth a card, or it gains a body or a scope.
        is_seen_again = item.is_note and bool(sessions_of(unseen) - sessions_of(item.evidence))
        asks = item.status == "active" and is_withdrawable(item) and bool(unseen)
        asks = asks and (is_seen_again or trust.is_worth_asking(candidate))
        asks = asks and self._has_room_for(candidate)
        gains_body = bool(candidate.body and not item.body) and not self.actor.is_person
        wider = scope.widened(item.wording, candidate) if scope.is_stated(candidate) else None
        gains_scope = wider not in (None, item.wording) and not self.actor.is_person
        # Any edit puts it to the person, which a model's find does only where there is room.
        may_edit = item.status == "pending" or candidate.is_card is None
        if asks or (is_withdrawable(item) and may_edit and (gains_body or gains_scope)):
            wording = replace(
                wider or item.wording,
                kind=candidate.kind if asks else item.kind,
                body=item.body or candidate.body,
                load_bearing=item.load_bearing or candidate.load_bearing,
            )
            after = self.store.history(item.id).head_ids
            changes.append(
                entries.stance(
                    entries.EDITED,
                    item.id,
                    self.actor,
                    wording,
                    "pending",
                    after,
                    supersedes=item.supersedes,
                )
            )
        self.store.record(*changes)
        if unseen and item.id not in self._merged:
            self._merged.add(item.id)
            self.captured.merged.append(item.id)
        return item.id

    def _has_room_for(self, candidate: Candidate) -> bool:
        """Uses up that room. Only a model's finds are counted: others are few, and meant."""
        if candidate.is_card is not None:
            if not self.room:
                return False
            self.room -= 1
        return True

    def ask_about(self, notes: Iterable[Item]) -> None:
        for note in notes:
            after = self.store.history(note.id).head_ids
            self.store.record(
                entries.stance(entries.EDITED, note.id, MNEIA, note.wording, "pending", after)
            )

    def _may_return(self, candidate: Candidate, gone: Item) -> bool:
        """What someone turned down comes back only if the person says it afresh."""
        if self.actor.is_person or (gone.status == "retired" and not gone.decided_by_person):
            return True
        return any(_is_fresh(evidence, gone.evidence) for evidence in candidate.evidence)

    def _propose(self, proposal: Proposal, rivals: list[tuple[Item, str]]) -> str | None:
        """Two guesses at odds are not the person's problem: the one said later stands."""
        candidate, provenance = proposal.candidate, proposal.provenance
        guesses = [item for item, _ in rivals if self._is_extractor and self._is_guess(item)]
        conflicts = {item.id: reason for item, reason in rivals if item not in guesses}
        said = _last_said(candidate.evidence)
        is_outdated = any(said and _last_said(item.evidence) > said for item in guesses)
        is_worth_it = trust.is_worth_asking(candidate) and not self.quiet
        asks = bool(conflicts) or (is_worth_it and self._has_room_for(candidate))
        if candidate.is_card is not None and not asks:
            if (note := scoping.as_note(candidate, proposal.files)) is None:
                return None
            candidate = note
        made = entries.proposal(
            candidate,
            self.actor,
            provenance,
            status="pending" if asks else "active",
            conflicts=dict(list(conflicts.items())[:MAX_RIVALS]),
        )
        made[0].action = self.action
        if proposal.files and made[0].text:
            made[0].text["files"] = "\n".join(proposal.files)
        self.store.record(*made)
        item_id = made[0].item or ""
        self.captured.new.append(item_id)
        if proposal.transcript and not provenance.session:
            note_from_export(self.store, proposal.transcript, item_id)
        self.withdraw(
            self.store.items([item_id]) if is_outdated else guesses, "the opposite was said later"
        )
        return item_id

    def _is_guess(self, item: Item) -> bool:
        """Whether an extractor found it, and nobody has vouched for it."""
        proposer = self.store.history(item.id).entries[0].actor
        return proposer.via == "capture" and is_withdrawable(item)

    def withdraw(self, items: Iterable[Item], reason: str) -> None:
        """Retire candidates. A confirmed item stays, and is put to the person again instead."""
        for item in {item.id: item for item in items}.values():
            if is_withdrawable(item):
                after = self.store.history(item.id).head_ids
                self.store.record(
                    entries.stance(entries.RETIRED, item.id, MNEIA, item.wording, "retired", after),
                    Entry(entries.EXPLAINED, MNEIA, text={"reason": reason}, item=item.id),
                )
                self.captured.note_withdrawn(item.id)
            elif item.status == "active" and not item.doubt:
                self.store.record(entries.doubt(item.id, MNEIA, Doubt("challenged", reason)))


def _with_evidence_of(candidate: Candidate, replaced: Sequence[Item]) -> Candidate:
    """The occasions on which the replaced items were said are this one's too."""
    by_turn = {source.turn: source for item in replaced for source in item.evidence}
    for source in candidate.evidence:
        by_turn.pop(source.turn, None)
    return replace(candidate, evidence=(*candidate.evidence, *by_turn.values())[:MAX_EVIDENCE])


def _last_said(evidence: Sequence[Evidence]) -> str:
    return max((source.at or "" for source in evidence), default="")


def _is_fresh(evidence: Evidence, known: Sequence[Evidence]) -> bool:
    if not (evidence.speaker == "user" and evidence.verified):
        return False
    # A fork repeats the turn itself, and a backfill finds turns from before the one turned down.
    return not any(
        old.turn == evidence.turn or (old.at and evidence.at and evidence.at < old.at)
        for old in known
    )
