"""Every way to decide about an item. The app, the prompt, the commands and MCP all come here."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import reduce
from typing import Any, Literal

from mneia_tui.base import git
from mneia_tui.errors import NotFoundError, RefusedError, UsageError
from mneia_tui.memory import disputes, entries, journal, scope, trust
from mneia_tui.memory.actor import MNEIA, Actor, refuse_in_agent_shell
from mneia_tui.memory.db import checkout, erasure, journal_rows
from mneia_tui.memory.item import INSTRUCTIONS, MAX_TITLE, Doubt, Item, Provenance, Status, Wording
from mneia_tui.memory.journal import FROM_TEAM, UNPROVEN, Entry, new_id
from mneia_tui.memory.scope import clean
from mneia_tui.memory.store import Store
from mneia_tui.text import sentences

Choice = Literal["old", "new", "both", "neither"]
Outcome = Literal[
    "confirmed",
    "edited",
    "rejected",
    "retired",
    "skipped",
    "shared",
    "allowed",
    "corrected",
    "forgotten",
    "amended",
    "merged",
    "split",
    "added",
    "undone",
    "unchanged",
    # A script tried to change a person's item, and its request now waits in the queue.
    "referred",
]


@dataclass(frozen=True, slots=True)
class Ruling:
    outcome: Outcome
    item: Item
    # The other items that changed with it, such as the one it replaced.
    others: tuple[Item, ...] = ()
    # The id of the step of undo that it made, or took back.
    action: str = ""
    # Another item that says the same as this one now does.
    same_as: Item | None = None


class Verdicts:
    """What one actor decides. Each call is one transaction, and one step of undo."""

    def __init__(self, store: Store, actor: Actor) -> None:
        self.store = store
        self.actor = actor
        self._action: str | None = None

    @contextmanager
    def as_one_step(self, action: str | None = None) -> Iterator[str]:
        """Make several verdicts one transaction, which one undo takes back. Yields its id."""
        outer = self._action
        self._action = outer or action or new_id()
        try:
            with self.store.transaction():
                yield self._action
        finally:
            self._action = outer

    def confirm(self, item_id: str) -> Ruling:
        with self.store.transaction():
            item = self.store.get(item_id)
            if item.conflicts_with == (item.supersedes,):
                return self.choose(item.id, "new")
            if item.conflicts_with or item.sides:
                raise _needs_choice(item)
            if item.status == "active" and item.confirmed and not self._adds_trust(item):
                return Ruling("unchanged", item)
            self.check_standing(item)
            # Disputed with no rival left: the other side was forgotten or taken back.
            gone = self.store.history(item.id).item() if item.status == "disputed" else None
            more = {"settles": list(gone.conflicts_with)} if gone else {}
            raised = disputes.raised_by(self.store, item, item.wording)
            return self._commit("confirmed", item, self._confirmation(item, **more), *raised)

    def edit(self, item_id: str, wording: Wording) -> Ruling:
        """Reword and confirm. A contradiction is reworded only: that choice is still to make."""
        wording = clean(wording)
        with self.store.transaction():
            item = self.store.get(item_id)
            if wording.guard and not item.guard:
                trust.check_guard(self.actor, wording)
            wording = replace(wording, guard=wording.guard and wording.can_be_guarded)
            if wording.kind != item.kind and wording.load_bearing == item.load_bearing:
                weighty = trust.is_load_bearing(wording.kind, wording.load_bearing)
                wording = replace(wording, load_bearing=weighty)
            undecided = item.status == "pending" and bool(item.conflicts_with)
            if wording == item.wording and not item.sides:
                return Ruling("unchanged", item) if item.conflicts_with else self.confirm(item.id)
            if item.is_live and item.confirmed and not self._may_decide(item):
                return self._refer_edit(item, wording)
            self.check_standing(item)
            status: Status = "pending" if undecided else "active"
            changes = [self._stance(entries.EDITED, item, status, wording)]
            if not undecided:
                changes += disputes.raised_by(self.store, item, wording)
            return self._commit("edited", item, *changes)

    def amend(self, item_id: str, wording: Wording) -> Ruling:
        """Reword without confirming. A script's confirmation lapses if a person rewords it."""
        with self.store.transaction():
            item = self.store.get(item_id)
            if not item.is_live or item.sides:
                raise RefusedError(f"{item.short_id} is {item.status}.", "Decide on it first.")
            if item.confirmed and (item.confirmed.by_person or not self.actor.is_person):
                ruling = self.edit(item.id, wording)
                return replace(ruling, outcome="amended") if ruling.outcome == "edited" else ruling
            self.check_standing(item)
            if (wording := clean(wording)).guard and not item.guard:
                trust.check_guard(self.actor, wording)
            stance = self._stance(entries.EDITED, item, "pending", wording)
            raised = disputes.raised_by(self.store, item, wording)
            return self._commit("amended", item, stance, *raised)

    def reject(self, item_id: str, reason: str = "") -> Ruling:
        """Say that it is wrong or not worth keeping. On a rejected item, only adds the reason."""
        return self._dismiss(item_id, "rejected", entries.REJECTED, reason)

    def retire(self, item_id: str, reason: str = "") -> Ruling:
        """Say that it no longer holds."""
        return self._dismiss(item_id, "retired", entries.RETIRED, reason)

    def skip(self, item_id: str) -> Ruling:
        with self.store.transaction():
            item = self.store.get(item_id)
            return self._commit("skipped", item, Entry(entries.SKIPPED, self.actor, item=item.id))

    def settle_breach(self, item_id: str, *, fix: bool) -> Ruling:
        """The rule stays as it is. With `fix`, the agent is told to put the breach right."""
        with self.store.transaction():
            item = self.store.get(item_id)
            if not item.is_broken:
                raise RefusedError(
                    f"No breach of {item.short_id} is waiting.", "`mneia review` lists the cards."
                )
            self.check_standing(item)
            changes = [Entry(entries.DOUBT_LIFTED, self.actor, {"cause": "broken"}, item=item.id)]
            if fix:
                *_, found = (
                    entry
                    for entry in self.store.history(item.id).standing
                    if entry.type == entries.DOUBTED and entry.data["cause"] == "broken"
                )
                changes.append(Entry(entries.FIX_ASKED, self.actor, found.data, found.text))
                changes[-1].item, changes[-1].subject = item.id, journal_rows.TO_FIX
            return self._commit("corrected" if fix else "allowed", item, *changes)

    def choose(self, item_id: str, choice: Choice) -> Ruling:
        """Settle a conflict: keep the old (or first) side, the new one, both or neither."""
        with self.store.transaction():
            item = self.store.get(item_id)
            if item.sides:
                return self._choose_side(item, choice)
            rivals = self.store.items(item.conflicts_with)
            if not rivals:
                raise RefusedError(
                    f"{item.short_id} contradicts nothing.", "Confirm or reject it as it is."
                )
            self.check_standing(item)
            if choice != "old" and not all(map(self._may_decide, rivals)):
                return Ruling("referred", item)
            if choice == "neither":
                return self._dismiss_all([item, *rivals])
            return self._commit(
                "rejected" if choice == "old" else "confirmed",
                item,
                *self._settlement(item, rivals, choice),
            )

    def forget(self, item_id: str) -> Ruling:
        """Erase an item's words, and mneia's copies of them, for good."""
        with self.store.transaction():
            item = self.store.get(item_id)
            if item.is_live and not self._may_decide(item):
                return self._refer_removal(item, "forget", "")
            if not trust.may_forget(self.actor, item):
                self.check_standing(item)
            erasure.check_can_erase(self.store.db, self.store.binding)
            seen = {"seen": self.store.history(item.id).stance_ids}
            self.store.record(Entry(entries.FORGOTTEN, self.actor, seen, item=item.id))
            self.store.erase_texts(item.id)
        self.store.scrub_if_due()
        return Ruling("forgotten", item)

    def undo(self) -> Ruling:
        """Take back the last verdict that still stands, whenever it was given."""
        with self.store.transaction():
            if not (last := journal_rows.last_verdict(self.store.db)):
                raise NotFoundError("There is nothing to undo.", "`mneia log` shows what was done.")
            done = [entry for entry in last if self.store.lookup(entry.item or "")]
            for item_id in {entry.item or "" for entry in done}:
                later = [e for e in self.store.history(item_id).heads if e.seq > done[-1].seq]
                by_person = any(entry.actor.is_person for entry in (*done, *later))
                if not trust.may_overrule(self.actor, decided_by_person=by_person):
                    raise RefusedError(
                        "The last verdict is a person's, and only a person can undo it.",
                        "Run `mneia undo` at your own terminal.",
                    )
            marks = [
                Entry(
                    entries.UNDONE,
                    self.actor,
                    {"entry": entry.id},
                    item=entry.item,
                    subject=f"undo:{entry.action}",
                )
                for entry in done
            ]
            before = self.store.get(done[0].item or "")
            self.store.record(*marks)
            if self.store.lookup(before.id) is None:
                # All that is left is a teammate's candidate, whose words stayed with them.
                gone = replace(before, status="retired", confirmed=None)
                return Ruling("undone", gone, action=done[0].action or "")
            return self._ruling("undone", before.id, done)

    def _dismiss(
        self, item_id: str, status: Literal["rejected", "retired"], type: str, reason: str
    ) -> Ruling:
        with self.store.transaction():
            item = self.store.get(item_id)
            if item.is_live and item.confirmed and not self._may_decide(item):
                return self._refer_removal(item, "retire", reason)
            changes = []
            if item.status != status:
                changes += [self._stance(type, item, status), *self._end_disputes(item)]
            if reason.strip():
                text = {"reason": reason.strip()}
                changes.append(Entry(entries.EXPLAINED, self.actor, text=text, item=item.id))
            if not changes:
                return Ruling("unchanged", item)
            self.check_standing(item)
            return self._commit(status, item, *changes)

    def _dismiss_all(self, items: Sequence[Item]) -> Ruling:
        """What was confirmed is retired, and the rest is rejected."""
        changes = [
            self._stance(entries.RETIRED, item, "retired")
            if item.confirmed
            else self._stance(entries.REJECTED, item, "rejected")
            for item in items
        ]
        changes += self._end_disputes(*items)
        return self._commit(changes[0].data["status"], items[0], *changes)

    def _settlement(self, item: Item, rivals: list[Item], choice: Choice) -> list[Entry]:
        settles = [rival.id for rival in rivals]
        if choice == "new":
            replaced = item.supersedes if item.supersedes in settles else settles[0]
            return [
                self._confirmation(item, supersedes=replaced, settles=settles),
                *(self._stance(entries.SUPERSEDED, r, "superseded", by=item.id) for r in rivals),
            ]
        if choice == "both":
            own = self._confirmation(item, supersedes=None, settles=settles)
        elif item.confirmed:
            own = self._stance(entries.SUPERSEDED, item, "superseded", by=settles[0])
        else:
            own = self._stance(entries.REJECTED, item, "rejected")
        # Keeping an item after seeing it beside its rival is vouching for it.
        kept = [
            self._confirmation(rival, settles=[item.id])
            for rival in rivals
            if self._may_decide(rival)
            and (rival.status == "disputed" or self._adds_trust(rival))
            and set(rival.conflicts_with) <= {item.id}
            and not rival.sides
            and rival.source != INSTRUCTIONS  # Its file keeps it.
        ]
        return [own, *kept]

    def _choose_side(self, item: Item, choice: Choice) -> Ruling:
        self.check_standing(item)
        side = item.sides[0 if choice == "old" else -1]
        if choice == "neither" or side.status != "active":
            return self._dismiss(item.id, "retired", entries.RETIRED, "")
        changes = [self._stance(entries.EDITED, item, "active", side.wording)]
        for other in item.sides[:-1] if choice == "both" else ():
            if other.status == "active":
                made = self._proposal(other.wording, item.provenance)
                made[0].data["split_from"] = item.id
                twin, after = made[0].item or "", [made[0].id]
                confirmed = entries.stance(
                    entries.CONFIRMED,
                    twin,
                    self.actor,
                    other.wording,
                    "active",
                    after,
                    settles=[item.id],
                )
                changes += [*made, confirmed]
        return self._commit("confirmed", item, *changes)

    def _end_disputes(self, *gone: Item) -> list[Entry]:
        """End their rivals' disputes. That confirms no rival: the actor may never have seen it."""
        ids = {item.id for item in gone}
        rivals = {rival for item in gone for rival in item.conflicts_with} - ids
        return [
            Entry(entries.UNDONE, MNEIA, {"entry": entry.id}, item=rival)
            for rival in sorted(rivals)
            for entry in self.store.history(rival).standing
            if entry.type == entries.DISPUTED and entry.data["with"] in ids
        ]

    def _refer_edit(self, item: Item, wording: Wording) -> Ruling:
        if item.personal and not wording.personal:
            self.check_standing(item)  # The copy would be the project's, and so in its exports.
        wording = replace(wording, guard=False)
        for earlier in self.store.titled(wording.title):
            if (earlier.supersedes, earlier.wording) != (item.id, wording):
                continue
            if earlier.is_live:
                return Ruling("referred", earlier)
            self.check_standing(earlier)
        made = self._proposal(wording, Provenance(extractor="edit"), replaces=item.id)
        return self._commit("referred", item, *made, about=made[0].item)

    def _refer_removal(self, item: Item, wish: str, reason: str) -> Ruling:
        doubt = Doubt("challenged", f"a script asked to {wish} it", reason.strip())
        return self._commit("referred", item, entries.doubt(item.id, self.actor, doubt))

    def _proposal(
        self, wording: Wording, provenance: Provenance, replaces: str | None = None
    ) -> list[Entry]:
        candidate = wording.as_candidate(supersedes=replaces)
        conflicts = {replaces: "a script asked for this change"} if replaces else None
        return entries.proposal(
            candidate, self.actor, provenance, status="pending", conflicts=conflicts
        )

    def _may_decide(self, item: Item) -> bool:
        # An unconfirmed import of a shared file's item takes its place, so a verdict reaches both.
        is_shared = not item.confirmed and bool(
            checkout.shared_paths(self.store.db, self.store.binding, item.id)
        )
        return trust.may_overrule(self.actor, decided_by_person=item.decided_by_person or is_shared)

    def _adds_trust(self, item: Item) -> bool:
        if item.confirmed is None:
            return True
        raises = self.actor.is_person and not item.confirmed.by_person
        return raises or (bool(item.doubt or item.said_again) and self._may_decide(item))

    def check_standing(self, item: Item) -> None:
        if not self._may_decide(item):
            raise RefusedError(
                f"A person decided about {item.short_id} ({item.status}), "
                "and only a person can change that.",
                "Run the command at your own terminal, or use the app.",
            )

    def _confirmation(self, item: Item, **more: Any) -> Entry:
        return self._stance(entries.CONFIRMED, item, "active", **more)

    def _stance(
        self, type: str, item: Item, status: Status, wording: Wording | None = None, **more: Any
    ) -> Entry:
        after = self.store.history(item.id).head_ids
        more.setdefault("supersedes", item.supersedes)
        if status == "active":  # For noticing later that the code it names has changed.
            root = self.store.binding.root
            more["checkout"] = {"branch": git.branch_of(root), "commit": git.commit(root)}
        return entries.stance(
            type, item.id, self.actor, wording or item.wording, status, after, **more
        )

    def _commit(
        self, outcome: Outcome, item: Item, *changes: Entry, about: str | None = None
    ) -> Ruling:
        action = self._action or new_id()
        for entry in changes:
            entry.action = action
            if entry.data.get("personal") and entry.data["status"] == "active":
                refuse_in_agent_shell("make an item hold in all of their projects")
        self.store.record(*changes)
        return self._ruling(outcome, about or item.id, changes)

    def _ruling(self, outcome: Outcome, item_id: str, changes: Sequence[Entry]) -> Ruling:
        action = changes[0].action or ""
        others = dict.fromkeys(e.item for e in changes if e.item and e.item != item_id)
        return Ruling(outcome, self.store.get(item_id), tuple(self.store.items(others)), action)


def _needs_choice(item: Item) -> RefusedError:
    rivals = ", ".join(other[: journal.SHORT_ID] for other in item.conflicts_with)
    return RefusedError(
        f"{item.short_id} contradicts {rivals}." if rivals else f"{item.short_id} is disputed.",
        "Choose in `mneia review`, or with "
        f"`mneia confirm {item.short_id} --keep new|old|both|neither`.",
    )


Halves = tuple[Wording, Wording]


def merge_items(verdicts: Verdicts, kept_id: str, other_ids: Sequence[str]) -> Ruling:
    """The kept item takes over the others' evidence and scopes, and they are retired."""
    store = verdicts.store
    with verdicts.as_one_step() as action:
        kept, *others = {item.id: item for item in map(store.get, (kept_id, *other_ids))}.values()
        if not others:
            raise UsageError("A merge needs two different items.", "Name another one.")
        for item in (kept, *others):
            _check_is_live(item)
            if item.personal != kept.personal:
                raise RefusedError(
                    "A personal item cannot be merged with one of the project's.",
                    "Make both personal, or neither.",
                )
        # A candidate with no scope leaves it open, but a confirmed item with none holds everywhere.
        scoped = [other for other in others if other.confirmed or scope.is_stated(other)]
        wording = reduce(scope.widened, scoped, kept.wording)
        if any(item.guard for item in (kept, *others)):
            wording = _guarded(wording, [kept, *others])
        if wording != kept.wording:
            verdicts.check_standing(kept)
            verdicts.amend(kept.id, wording)
        for other in others:
            verdicts.check_standing(other)
            store.record(*_copied_evidence(verdicts, other.id, kept.id, action))
            verdicts.retire(other.id, f"merged into {kept.short_id}")
            store.record(
                Entry(
                    entries.MERGED,
                    verdicts.actor,
                    {"into": kept.id},
                    item=other.id,
                    subject=f"merge:{kept.id}",
                    action=action,
                )
            )
        # Otherwise a merge would take a confirmed rule out of the brief.
        if any(trust.carries_over(verdicts.actor, other) for other in others):
            verdicts.confirm(kept.id)
        return Ruling(
            "merged", store.get(kept.id), tuple(store.items(o.id for o in others)), action
        )


def _guarded(wording: Wording, items: Sequence[Item]) -> Wording:
    """A merge must not switch a guard off."""
    if not wording.can_be_guarded:
        guarded = next(item for item in items if item.guard)
        raise RefusedError(
            f"{guarded.short_id} has a guard, which an item that holds everywhere cannot have.",
            "Give them all a scope first, or take the guard off.",
        )
    return replace(wording, guard=True, ask=any(item.ask for item in items))


def ways_to_split(wording: Wording) -> list[Halves]:
    """Cuts of the title, the likeliest first, and then the body as an item of its own."""
    ways = [_titled(wording, *cut) for cut in sentences.halves(wording.title)]
    if wording.body:
        title, body = next(iter(sentences.halves(wording.body)), (wording.body, ""))
        if len(wording.body) <= MAX_TITLE:
            title, body = wording.body.removesuffix("."), ""
        if len(title) <= MAX_TITLE:
            ways.append((replace(wording, body=""), replace(wording, title=title, body=body)))
    return ways


def halves_at(wording: Wording, words: str) -> Halves:
    """The cut after which the second item starts with these words; with none, the likeliest."""
    for first, second in ways_to_split(wording):
        if second.title.casefold().startswith(words.casefold()):
            return first, second
    start = wording.title.find(words, 1)
    if start < 0 or not words:
        raise UsageError(
            f"{words[:60]!r} is not inside the title." if words else "It is a single clause.",
            "Give --at the words of the title with which the second item starts.",
        )
    return _titled(wording, wording.title[:start].rstrip(" ,;:."), wording.title[start:])


def split_item(verdicts: Verdicts, item_id: str, halves: Halves) -> Ruling:
    """The item keeps the first half. Both have its evidence, and are confirmed only if it was."""
    store, (first, second) = verdicts.store, map(clean, halves)
    with verdicts.as_one_step() as action:
        item = store.get(item_id)
        _check_is_live(item)
        if item.conflicts_with or item.sides:
            raise RefusedError(f"{item.short_id} is in a conflict.", "Settle that first.")
        verdicts.check_standing(item)
        is_confirmed = verdicts.amend(item.id, first).item.confirmed
        candidate = second.as_candidate(confidence=item.confidence)
        (made,) = entries.proposal(candidate, verdicts.actor, item.provenance, status="pending")
        made.action, new_id = action, made.item or ""
        made.data["split_from"] = item.id
        store.record(made)
        store.record(*_copied_evidence(verdicts, item.id, new_id, action))
        if is_confirmed:
            verdicts.confirm(new_id)
        return Ruling("split", store.get(item.id), (store.get(new_id),), action)


def _titled(wording: Wording, first: str, second: str) -> Halves:
    return replace(wording, title=first), replace(
        wording, title=sentences.as_sentence(second), body=""
    )


def _check_is_live(item: Item) -> None:
    if not item.is_live:
        raise RefusedError(f"{item.short_id} is {item.status}.", "Confirm it first, or undo.")


def _copied_evidence(verdicts: Verdicts, source: str, target: str, action: str) -> list[Entry]:
    """A teammate's quote is left where it is: a copy would go to the team as this person's."""
    store = verdicts.store
    known = {(e.turn, e.quote) for e in store.get(target).evidence if e.turn}
    return [
        Entry(
            entries.EVIDENCE,
            verdicts.actor,
            entry.data | {"copied_from": [*entry.data.get("copied_from", ()), source]},
            entry.text,
            item=target,
            action=action,
        )
        for entry in store.history(source).standing
        if entry.type == entries.EVIDENCE
        and entry.origin not in (FROM_TEAM, UNPROVEN)
        and entry.text
        and (entry.data.get("turn"), entry.text.get("quote")) not in known
    ]
