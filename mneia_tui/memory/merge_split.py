"""Making one item of several, and two of one. Either is one step of undo.

Evidence is copied, never moved, since the journal changes nothing. A copy names the items that it
came through, so that forgetting one of those erases it too.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from functools import reduce

from mneia_tui.errors import RefusedError, UsageError
from mneia_tui.memory import entries, entry_types, scope, trust
from mneia_tui.memory.item import MAX_TITLE, Item, Wording
from mneia_tui.memory.journal import FROM_TEAM, UNPROVEN, Entry
from mneia_tui.memory.verdicts import Ruling, Verdicts
from mneia_tui.memory.wording import clean
from mneia_tui.text import clauses

Halves = tuple[Wording, Wording]


def merge(verdicts: Verdicts, kept_id: str, other_ids: Sequence[str]) -> Ruling:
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
                    entry_types.MERGED,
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
    guarded = next(item for item in items if item.guard)
    if not (wording.paths or wording.commands):
        raise RefusedError(
            f"{guarded.short_id} has a guard, which an item that holds everywhere cannot have.",
            "Give them all a scope first, or take the guard off.",
        )
    kind = wording.kind if wording.can_be_guarded else guarded.kind
    return replace(wording, kind=kind, guard=True)


def ways_to_split(wording: Wording) -> list[Halves]:
    """Cuts of the title, the likeliest first, and then the body as an item of its own."""
    ways = [_titled(wording, *cut) for cut in clauses.halves(wording.title)]
    if wording.body:
        title, body = next(iter(clauses.halves(wording.body)), (wording.body, ""))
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


def split(verdicts: Verdicts, item_id: str, halves: Halves) -> Ruling:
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
        wording, title=clauses.as_sentence(second), body=""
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
            entry_types.EVIDENCE,
            verdicts.actor,
            entry.data | {"copied_from": [*entry.data.get("copied_from", ()), source]},
            entry.text,
            item=target,
            action=action,
        )
        for entry in store.history(source).standing
        if entry.type == entry_types.EVIDENCE
        and entry.origin not in (FROM_TEAM, UNPROVEN)
        and entry.text
        and (entry.data.get("turn"), entry.text.get("quote")) not in known
    ]
