"""Items that come from no session: typed by hand, or imported."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from mneia_tui.base import clock, git
from mneia_tui.capture.inputs import Refusal
from mneia_tui.capture.reconcile import Reconciler, prepared, relate
from mneia_tui.capture.vetting import vetted_verdicts
from mneia_tui.errors import NotFoundError, RefusedError, UsageError
from mneia_tui.memory import trust
from mneia_tui.memory.actor import Actor
from mneia_tui.memory.item import Candidate, Evidence, Item, Provenance, Wording
from mneia_tui.memory.store import Store
from mneia_tui.memory.verdicts import Ruling
from mneia_tui.memory.wording import clean

# Other writers get their turn between batches.
_BATCH = 2000


@dataclass(slots=True)
class Imported:
    new: list[str] = field(default_factory=list)
    # Already known, or turned down before.
    repeats: int = 0
    refused: list[Refusal] = field(default_factory=list)


def add(store: Store, actor: Actor, wording: Wording) -> Ruling:
    """Record and confirm one item. If it contradicts another, that choice waits in the queue."""
    wording = clean(wording)
    said = Evidence(
        wording.title, "user" if actor.is_person else None, at=clock.now(), source="mneia add"
    )
    candidate = Candidate(
        wording.kind, wording.title, wording.body, wording.load_bearing, (said,), confidence=1.0
    )
    root = store.binding.root
    provenance = Provenance(branch=git.branch(root), commit=git.commit(root), extractor="manual")
    verdicts = vetted_verdicts(store, actor)
    with verdicts.as_one_step() as action:
        admission = Reconciler(store, actor, action=action).admit(candidate, provenance)
        item = store.get(admission.item_id)
        if admission.outcome == "gone":
            raise RefusedError(
                f"That was {item.status} as {item.short_id}, and only a person can bring it back.",
                "Run the command at your own terminal, or use the app.",
            )
        if item.conflicts_with:
            return Ruling("referred", item)
        if admission.outcome == "new":
            return verdicts.confirm(item.id)
        return verdicts.edit(item.id, _as_typed(wording, item))


def _as_typed(typed: Wording, known: Item) -> Wording:
    """Adding what is known vouches for the words typed, never for others that nobody has seen."""
    load_bearing = trust.is_load_bearing(typed.kind, typed.load_bearing or known.load_bearing)
    if known.confirmed and known.confirmed.by_person:
        return Wording(typed.kind, known.title, typed.body or known.body, load_bearing)
    return replace(typed, load_bearing=load_bearing)


def import_candidates(
    store: Store,
    candidates: Sequence[Candidate],
    provenance: Provenance,
    *,
    source: str | None = None,
    ask: bool = False,
) -> Imported:
    """Keep candidates as unconfirmed items. With `ask`, the load-bearing ones join the queue.

    They are compared with what was there before, and with each other only for exact repeats.
    """
    has_items = not store.is_empty()
    relations = [relate(store, prepared(c)) if has_items else {} for c in candidates]
    reconciler = Reconciler(store, Actor("import", "import"), quiet=not ask)
    imported = Imported()
    for start in range(0, len(candidates), _BATCH):
        with store.transaction():
            for number in range(start, min(start + _BATCH, len(candidates))):
                candidate = with_source(candidates[number], source)
                try:
                    admission = reconciler.admit(candidate, provenance, relations[number])
                except (NotFoundError, UsageError) as error:
                    imported.refused.append(
                        Refusal(f'"{candidate.title}"', error.message, error.fix)
                    )
                    continue
                if admission.outcome == "new":
                    imported.new.append(admission.item_id)
                else:
                    imported.repeats += 1
    return imported


def with_source(candidate: Candidate, source: str | None) -> Candidate:
    """Give unsourced evidence a source. With no quote, the title is all that was said."""
    evidence = candidate.evidence or (Evidence(candidate.title),)
    sourced = (e if e.source else replace(e, source=source) for e in evidence)
    return replace(candidate, evidence=tuple(sourced))
