"""Reading an item off its journal entries.

Each *stance* entry states the item's wording and status in full, and names the stances that its
author had seen. The result therefore depends on the set of entries, not on the order in which
they arrived, and two stances that never saw each other show up as a dispute.
"""

from __future__ import annotations

from collections.abc import Sequence
from copy import copy
from dataclasses import fields, replace
from functools import cached_property
from typing import Any

from mneia_tui.memory import scope, trust
from mneia_tui.memory.entries import (
    CONFIRMED,
    EDITED,
    EVIDENCE,
    FORGOTTEN,
    PATHS_RENAMED,
    PROPOSED,
    STANCES,
    UNDONE,
    Notes,
    of,
)
from mneia_tui.memory.item import (
    LIVE,
    SHARED,
    STATED_BY_ASSISTANT,
    STATED_BY_PERSON,
    WORDING_FIELDS,
    Confirmation,
    Evidence,
    Item,
    Provenance,
    Side,
    Status,
    Wording,
)
from mneia_tui.memory.journal import FROM_FILE, FROM_PERSONAL, UNPROVEN, Entry

_PROVENANCE_FIELDS = tuple(field.name for field in fields(Provenance))
_WORDS = [name for name, spec in WORDING_FIELDS.items() if spec.is_words]
_THIS_MACHINE = (None, FROM_PERSONAL)


class History:
    def __init__(self, entries: Sequence[Entry]) -> None:
        self.first_seq = min((entry.seq for entry in entries), default=0)
        # What a file claimed of the item gives way to its true history, once that is here.
        if any(entry.type == PROPOSED and entry.origin != UNPROVEN for entry in entries):
            entries = [entry for entry in entries if entry.origin != UNPROVEN]
        self.entries = sorted(entries, key=lambda entry: (entry.version, entry.id))
        self._void = _undone(self.entries)
        # A script's stances that tried to follow a person's. They count for nothing.
        self.overruled: set[str] = set()
        # The stances that nothing has followed. More than one means that people worked apart.
        self.heads = self._find_heads()
        self.standing = [entry for entry in self.entries if entry.id not in self._void]

    @property
    def head_ids(self) -> list[str]:
        """What a new stance names as having been seen."""
        return [head.id for head in self.heads]

    @property
    def stance_ids(self) -> list[str]:
        """What a `forget` names as having been seen."""
        return [entry.id for entry in self.entries if entry.type in STANCES]

    @property
    def decided_by_person(self) -> bool:
        return any(head.actor.is_person for head in self.heads)

    @property
    def settled(self) -> dict[str, int]:
        """The rivals that a verdict has weighed this item against, with its last version."""
        stances = self._of_type(*STANCES)
        return {other: e.version for e in stances for other in e.data.get("settles") or ()}

    @property
    def is_forgotten(self) -> bool:
        """A script's `forget` gives way to a person's verdict that it had not seen."""
        return any(
            trust.may_overrule(entry.actor, decided_by_person=bool(self._unseen_by(entry)))
            for entry in self.entries
            if entry.type == FORGOTTEN
        )

    def item(self) -> Item | None:
        """The item as these entries leave it; None if it was forgotten or has no words here."""
        return self._item

    @cached_property
    def _item(self) -> Item | None:
        proposal = next((entry for entry in self.entries if entry.type == PROPOSED), None)
        if proposal is None or self.is_forgotten:
            return None
        # With even its proposal undone, the item was never meant: it counts as retired.
        heads = self._contenders() or [proposal]
        for forgetting in (entry for entry in self.entries if entry.type == FORGOTTEN):
            heads = [head for head in heads if head.id in self._unseen_by(forgetting)]
        contenders = [head for head in map(self._worded, heads) if head.text]
        if not contenders:
            return None
        stance = contenders[-1]
        notes = self._notes(stance)
        confirmation = self._confirmation(stance)
        rivals, conflict_reason = self._conflicts(proposal, stance, notes.disputes)
        sides = _sides(contenders)
        status: Status = stance.data["status"] if self.heads else "retired"
        if sides or (status == "active" and confirmation and rivals):
            status = "disputed"
        evidence = tuple(notes.evidence)
        doubt = next(reversed(notes.doubts.values()), None)
        provenance = proposal.data["provenance"]
        wording = _wording(stance)
        known: dict[str, Any] = {**wording.wording_fields(), **notes.item}
        if stance.origin == FROM_FILE:
            known |= {
                "source": provenance.get("extractor"),
                "file": (stance.text or {}).get("file"),
            }
        if stance.origin == UNPROVEN and status == "active":
            known["claimed_by"] = stance.data.get("claimed_by")
        known |= self._guard(wording)
        item = Item(
            id=proposal.item or "",
            **known,
            status=status,
            confirmed=confirmation,
            provenance=Provenance(*map(provenance.get, _PROVENANCE_FIELDS)),
            created_at=proposal.at,
            changed_at=stance.at,
            evidence=evidence,
            former_paths=self._former_paths() if known["paths"] else (),
            conflicts_with=rivals if status in LIVE else (),
            conflict_reason=conflict_reason if rivals else "",
            supersedes=stance.data.get("supersedes"),
            superseded_by=stance.data.get("by"),
            doubt=doubt if status == "active" else None,
            sides=sides,
            confidence=proposal.data["confidence"],
            guess=proposal.data["guess"] and not _is_stated_by_person(proposal, evidence),
            decided_by_person=self.decided_by_person or known.get("source") == SHARED,
            from_team=stance.origin not in (*_THIS_MACHINE, FROM_FILE, UNPROVEN),
            skipped_at=tuple(notes.skips),
            set_aside=_is_old_guess(proposal) and not (confirmation or self.decided_by_person),
            said_again=status == "active" and bool(confirmation) and self._said_after(stance),
        )
        # What is no longer personal belongs to the one project in which that was decided.
        return item if item.is_in_every_project or stance.origin != FROM_PERSONAL else None

    def _guard(self, wording: Wording) -> dict[str, bool]:
        """A guard holds while the item reads as it did when a person set it on this machine."""
        own = [
            e for e in self._of_type(*STANCES) if e.actor.is_person and e.origin in _THIS_MACHINE
        ]
        if not (own and own[-1].data.get("guard") and own[-1].text):
            return {}
        holds = wording.can_be_guarded and _wording(own[-1]) == wording
        return {"guard": holds, "ask": bool(own[-1].data.get("ask"))}

    def _former_paths(self) -> tuple[str, ...]:
        """Those that renames have replaced since someone last chose the paths."""
        if not self._of_type(PATHS_RENAMED):
            return ()
        former: list[str] = []
        paths: list[str] = []
        for entry in self._of_type(*STANCES, PATHS_RENAMED):
            if entry.text and entry.type == PATHS_RENAMED:
                former, paths = former + paths, entry.text.get("paths", "").splitlines()
            elif entry.text and (chosen := list(_wording(entry).paths)) != paths:
                former, paths = [], chosen
        return tuple(dict.fromkeys(former))

    def turns(self) -> set[str]:
        """The keys of the turns that the item was read from. They outlast its words."""
        return {e.data["turn"] for e in self._of_type(EVIDENCE) if e.data.get("turn")}

    def titles(self) -> set[str]:
        """Every title that the item has had."""
        return {
            entry.text["title"] for entry in self.standing if entry.type in STANCES and entry.text
        }

    def wordings(self) -> list[Wording]:
        """Every wording that the item has had, oldest first. Also those that were undone."""
        found = []
        for entry in self.entries:
            if entry.type in STANCES and entry.text:
                found.append(_wording(entry))
            elif entry.type == PATHS_RENAMED and entry.text and found:
                paths = tuple(entry.text.get("paths", "").splitlines())
                found.append(replace(found[-1], paths=paths))
        return found

    def kinds(self) -> set[str]:
        """Every kind that the item has had."""
        return {entry.data["kind"] for entry in self._of_type(*STANCES)}

    def _of_type(self, *types: str) -> list[Entry]:
        return [entry for entry in self.standing if entry.type in types]

    def _notes(self, stance: Entry) -> Notes:
        notes = Notes()
        for entry in self.standing:
            entry_type = of(entry)
            if entry_type.apply and (entry_type.is_lasting or entry.version >= stance.version):
                entry_type.apply(notes, entry)
        return notes

    def _said_after(self, stance: Entry) -> bool:
        """Whether a transcript shows the person repeating a rule that has no guard yet."""
        if stance.data["kind"] not in ("constraint", "dead_end") or stance.data.get("guard"):
            return False
        return any(
            entry.version > stance.version
            and not (entry.origin or entry.actor.is_person or "copied_from" in entry.data)
            and (entry.data.get("speaker"), entry.data.get("verified")) == ("user", True)
            and (entry.data.get("at") or "") > stance.at
            for entry in self._of_type(EVIDENCE)
        )

    def _unseen_by(self, forgetting: Entry) -> set[str]:
        by_people = {e.id for e in self.entries if e.type in STANCES and e.actor.is_person}
        return by_people - set(forgetting.data.get("seen", ()))

    def _worded(self, head: Entry) -> Entry:
        """A teammate's rejection may come with no words. It is shown with the last known ones."""
        if head.text or head.data["status"] in LIVE:
            return head
        worded = copy(head)
        texts = (e.text for e in reversed(self.entries) if e.type in STANCES and e.text)
        worded.text = next(texts, None)
        return worded

    def _find_heads(self) -> list[Entry]:
        heads: dict[str, Entry] = {}
        # A stance stands for itself. One that is void stands for those that it had seen.
        stands_for: dict[str, set[Entry]] = {}
        for entry in self.entries:
            if entry.type not in STANCES:
                continue
            seen = {s for earlier in entry.data["after"] for s in stands_for.get(earlier, ())}
            by_person = any(stance.actor.is_person for stance in seen)
            if not trust.may_overrule(entry.actor, decided_by_person=by_person):
                self._void.add(entry.id)
                self.overruled.add(entry.id)
            if entry.id in self._void:
                stands_for[entry.id] = seen
                continue
            for stance in seen:
                heads.pop(stance.id, None)
            heads[entry.id] = entry
            stands_for[entry.id] = {entry}
        return list(heads.values())

    def _contenders(self) -> list[Entry]:
        """The heads that count, the one to show last: a live one, while any is."""
        heads = [head for head in self.heads if head.actor.is_person] or self.heads
        verdicts = [head for head in heads if head.type != PROPOSED] or heads
        return sorted(verdicts, key=lambda head: head.data["status"] in LIVE)

    def _confirmation(self, stance: Entry) -> Confirmation | None:
        if stance.data["status"] in ("pending", "rejected"):
            return None
        confirming = [e for e in self._of_type(CONFIRMED, EDITED) if e.data["status"] == "active"]
        if stance.origin == FROM_FILE:
            confirming = [stance]
        if not confirming:
            return None
        last = stance if stance in confirming else confirming[-1]
        return Confirmation(last.actor.name, last.at, last.actor.via)

    def _conflicts(
        self, proposal: Entry, stance: Entry, raised: list[Entry]
    ) -> tuple[tuple[str, ...], str]:
        # A dispute stays settled however late it arrives, unless a later verdict raised it anew.
        settled = self.settled
        rivals = [
            entry.data["with"]
            for entry in raised
            if settled.get(entry.data["with"], -1) < (entry.version if "anew" in entry.data else 0)
        ]
        if stance.data["status"] == "pending":
            rivals = [*proposal.data["conflicts_with"], *rivals]
        reasons = [
            e.text["conflict"] for e in (proposal, *raised) if e.text and "conflict" in e.text
        ]
        return tuple(dict.fromkeys(rivals)), reasons[-1] if reasons else ""


def _undone(entries: Sequence[Entry]) -> set[str]:
    by_person = {entry.id for entry in entries if entry.actor.is_person}
    void: set[str] = set()
    for entry in reversed(entries):  # An undo can be undone too, by a later one.
        if entry.type != UNDONE or entry.id in void:
            continue
        if trust.may_overrule(entry.actor, decided_by_person=entry.data["entry"] in by_person):
            void.add(entry.data["entry"])
    return void


def _is_stated_by_person(proposal: Entry, evidence: Sequence[Evidence]) -> bool:
    said = any(source.speaker == "user" for source in evidence)
    return said and proposal.data["confidence"] == STATED_BY_PERSON


def _is_old_guess(proposal: Entry) -> bool:
    """In format 1 the rules also guessed from agreement, dialogs and plans, mostly wrongly."""
    data = proposal.data
    is_stated = data["confidence"] in (STATED_BY_PERSON, STATED_BY_ASSISTANT)
    return data["guess"] and "format" not in data and not is_stated


def _wording(stance: Entry) -> Wording:
    """Without the guard, which no one stance decides."""
    text = stance.text or {}
    words = {name: text.get(name) for name in _WORDS}
    wording = Wording.from_json(stance.data | words | {"guard": False})
    return wording if stance.data.get("body_is_text") else scope.out_of_body(wording)


def _sides(contenders: Sequence[Entry]) -> tuple[Side, ...]:
    if len(contenders) < 2:
        return ()
    outcomes = {
        _wording(stance) if stance.data["status"] in LIVE else None: stance for stance in contenders
    }
    if len(outcomes) < 2:
        return ()
    return tuple(Side(_wording(s), s.data["status"], s.actor.name, s.at) for s in outcomes.values())
