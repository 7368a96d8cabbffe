"""Which known items a candidate meets: those of its session, its repeats and its rivals."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from mneia_tui.memory import related
from mneia_tui.memory.compare import compare
from mneia_tui.memory.db import item_rows
from mneia_tui.memory.item import INSTRUCTIONS, Candidate, Item
from mneia_tui.memory.related import Relations
from mneia_tui.memory.scope import can_meet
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


def rivals(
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
