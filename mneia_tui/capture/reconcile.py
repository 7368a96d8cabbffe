"""Letting a candidate into memory: as a new item, as more evidence for one, or not at all."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Literal

from mneia_tui.compare import Comparison, compare
from mneia_tui.memory import entries, history, semantic, trust
from mneia_tui.memory.actor import Actor
from mneia_tui.memory.db import search
from mneia_tui.memory.disputes import MAX_RIVALS
from mneia_tui.memory.item import Candidate, Evidence, Item, Provenance, Status, Wording
from mneia_tui.memory.journal import Entry
from mneia_tui.memory.store import Store
from mneia_tui.memory.wording import clean
from mneia_tui.text import words

SHORTLIST = 8
# Past this, one more source adds nothing but the time to load it.
MAX_EVIDENCE = 100

_CHOICES = {"decision", "constraint"}

# Earlier items by id, each with how the candidate relates to it.
Relations = dict[str, Comparison]


@dataclass(frozen=True, slots=True)
class Admission:
    # "known": nothing new, such as a turn read before. "gone": a person turned it down earlier.
    outcome: Literal["new", "merged", "known", "gone"]
    item_id: str


def shortlist(store: Store, candidate: Candidate) -> dict[str, Candidate]:
    """The items, of any status, that are near enough to be compared with a candidate."""
    rows = search.match_quickly(store.db, candidate.title, SHORTLIST)
    # Added to the matches by words, so that no exact repeat can be crowded out.
    rows = semantic.fuse(rows, semantic.nearest(store, candidate.title, SHORTLIST // 2))
    return {row["id"]: Candidate(row["kind"], row["title"], row["body"]) for row in rows}


def relate(store: Store, candidate: Candidate) -> Relations:
    near = shortlist(store, candidate)
    compared = {item_id: compare(candidate, old) for item_id, old in near.items()}
    return {item_id: c for item_id, c in compared.items() if c.relation != "unrelated"}


def prepared(candidate: Candidate) -> Candidate:
    """The candidate as it would be stored: masked, tidied, and load-bearing if its kind is."""
    wording = clean(Wording(candidate.kind, candidate.title, candidate.body))
    load_bearing = trust.is_load_bearing(candidate.kind, candidate.load_bearing)
    return replace(candidate, title=wording.title, body=wording.body, load_bearing=load_bearing)


class Reconciler:
    """Admits one actor's candidates. With `quiet`, only a conflict is put to a person."""

    def __init__(
        self, store: Store, actor: Actor, *, quiet: bool = False, action: str | None = None
    ) -> None:
        self.store = store
        self.actor = actor
        self.quiet = quiet
        # Makes what is admitted a step that `undo` can take back.
        self.action = action

    def admit(
        self, candidate: Candidate, provenance: Provenance, relations: Relations | None = None
    ) -> Admission:
        """`relations` replaces the offline comparison, where it was made ahead or by a model."""
        candidate = prepared(candidate)
        with self.store.transaction():
            target = self.store.get(candidate.supersedes) if candidate.supersedes else None
            repeats = list(self._exact_repeats(candidate))
            if not any(item.is_live for item in repeats):
                relations = relate(self.store, candidate) if relations is None else relations
                restated = (i for i, found in relations.items() if found.relation == "repeat")
                # Naming an item to replace says that the two differ, however alike they read.
                repeats += self.store.items(i for i in restated if not target or i != target.id)
            if same := next((item for item in repeats if item.is_live), None):
                return self._merge(candidate, same)
            for gone in repeats:
                if not self._may_return(candidate, gone):
                    return Admission("gone", gone.id)
            rivals = self._rivals(target, repeats, relations or {})
            replaces = target.id if target and target.is_live else None
            return self._propose(replace(candidate, supersedes=replaces), provenance, rivals)

    def _exact_repeats(self, candidate: Candidate) -> Iterator[Item]:
        """Items that have, or before an edit had, the candidate's title."""
        fingerprint = words.fingerprint(candidate.title)
        for item in self.store.titled(candidate.title):
            if not self._is_same_sort(candidate, item):
                continue
            if words.fingerprint(item.title) != fingerprint:
                # An edit may have turned the meaning round, and then this is no longer its item.
                if compare(candidate, item.as_candidate()).relation != "conflict":
                    yield item
            elif _adds_nothing(candidate.body, item.body) or (
                not (item.body or candidate.supersedes)
                or compare(candidate, item.as_candidate()).relation == "repeat"
            ):
                yield item

    def _is_same_sort(self, candidate: Candidate, item: Item) -> bool:
        """One title means different things as a choice, a fact, a dead end and a question."""
        kinds = {candidate.kind, item.kind}
        if kinds <= _CHOICES or (not item.is_live and kinds <= {*_CHOICES, "fact"}):
            return True
        return len(kinds) == 1 or candidate.kind in self.store.history(item.id).kinds()

    def _merge(self, candidate: Candidate, item: Item) -> Admission:
        turns = {evidence.turn for evidence in item.evidence if evidence.turn}
        unseen = [evidence for evidence in candidate.evidence if evidence.turn not in turns]
        if self.quiet or not unseen:
            return Admission("known", item.id)
        room = max(MAX_EVIDENCE - len(item.evidence), 0)
        changes = [entries.evidence(item.id, self.actor, source) for source in unseen[:room]]
        if not item.confirmed and item.status == "active" and candidate.load_bearing:
            # It was kept without asking, and now later work is said to rest on it.
            wording = Wording(candidate.kind, item.title, item.body or candidate.body, True)
            after = self.store.history(item.id).head_ids
            changes.append(
                entries.stance(history.EDITED, item.id, self.actor, wording, "pending", after)
            )
        self.store.record(*changes)
        return Admission("merged", item.id)

    def _may_return(self, candidate: Candidate, gone: Item) -> bool:
        """What someone turned down comes back only if the person says it afresh."""
        if self.actor.is_person or (gone.status == "retired" and not gone.decided_by_person):
            return True
        return any(_is_fresh(evidence, gone.evidence) for evidence in candidate.evidence)

    def _rivals(
        self, target: Item | None, repeats: Sequence[Item], relations: Relations
    ) -> dict[str, str]:
        reasons = {target.id: "it was proposed as a replacement"} if target else {}
        for gone in repeats:
            if gone.superseded_by:
                reasons.setdefault(gone.superseded_by, "it brings back what that one replaced")
        for item_id, found in relations.items():
            if found.relation == "conflict":
                reasons.setdefault(item_id, found.reason)
        live = [item for item in self.store.items(reasons) if item.is_live]
        live.sort(key=lambda item: (not target or item.id != target.id, item.confirmed is None))
        return {item.id: reasons[item.id] for item in live[:MAX_RIVALS]}

    def _propose(
        self, candidate: Candidate, provenance: Provenance, rivals: dict[str, str]
    ) -> Admission:
        asks = bool(rivals) or (candidate.load_bearing and not self.quiet)
        status: Status = "pending" if asks else "active"
        made: list[Entry] = entries.proposal(
            candidate,
            self.actor,
            provenance,
            status=status,
            conflicts=rivals,
            guess=provenance.extractor == "offline",
        )
        made[0].action = self.action
        self.store.record(*made)
        return Admission("new", made[0].item or "")


def _adds_nothing(body: str, known: str) -> bool:
    return not body or words.fingerprint(body) == words.fingerprint(known)


def _is_fresh(evidence: Evidence, known: Sequence[Evidence]) -> bool:
    if not (evidence.speaker == "user" and evidence.verified):
        return False
    # A fork repeats the turn itself, and a backfill finds turns from before the one turned down.
    return not any(
        old.turn == evidence.turn or (old.at and evidence.at and evidence.at < old.at)
        for old in known
    )
