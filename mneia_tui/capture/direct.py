"""Items that come from no session: typed by hand, or imported."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from mneia_tui.base import clock, git
from mneia_tui.capture.inputs import Refusal
from mneia_tui.capture.pipeline import Pipeline
from mneia_tui.errors import RefusedError
from mneia_tui.memory import scope, trust
from mneia_tui.memory.actor import Actor
from mneia_tui.memory.item import Candidate, Evidence, Item, Provenance, Wording
from mneia_tui.memory.related import relate
from mneia_tui.memory.store import Store
from mneia_tui.memory.verdicts import Ruling, Verdicts
from mneia_tui.memory.wording import clean

# Other writers get their turn between batches.
_BATCH = 2000
_POLARITY = re.compile(r"(?i)\b(?:always|never|not|no|do|does|don['’]?t|must|should|ever)\b")


@dataclass(slots=True)
class Imported:
    new: list[str] = field(default_factory=list)
    # Already known, or turned down before.
    repeats: int = 0
    refused: list[Refusal] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)


def add(store: Store, actor: Actor, wording: Wording) -> Ruling:
    """Record and confirm one item. If it contradicts another, that choice waits in the queue."""
    wording = clean(wording)
    if wording.guard:
        trust.check_guard(actor, wording)
    said = Evidence(
        wording.title, "user" if actor.is_person else None, at=clock.now(), source="mneia add"
    )
    candidate = wording.as_candidate(evidence=(said,), confidence=1.0)
    root = store.binding.root
    provenance = Provenance(branch=git.branch(root), commit=git.commit(root), extractor="manual")
    verdicts = Verdicts(store, actor)
    with verdicts.as_one_step() as action:
        pipeline = Pipeline(store, actor, action=action)
        item = store.get(pipeline.take(candidate, provenance) or "")
        if pipeline.captured.gone:
            raise RefusedError(
                f"That was {item.status} as {item.short_id}, and only a person can bring it back.",
                "Run the command at your own terminal, or use the app.",
            )
        if item.conflicts_with:
            return Ruling("referred", item)
        if pipeline.captured.new:
            return verdicts.confirm(item.id)
        return verdicts.edit(item.id, _as_typed(wording, item))


def _as_typed(typed: Wording, known: Item) -> Wording:
    """Adding what is known vouches for the words typed, never for others that nobody has seen."""
    load_bearing = trust.is_load_bearing(typed.kind, typed.load_bearing or known.load_bearing)
    if known.confirmed and known.confirmed.by_person:
        given = {name: value for name, value in typed.wording_fields().items() if value}
        typed = replace(replace(known.wording, **given), title=known.title)
    if (typed.paths or typed.commands) and (known.paths or known.commands):
        both = scope.widened(known.wording, typed)
        typed = replace(typed, paths=both.paths, commands=both.commands)
    return replace(typed, load_bearing=load_bearing)


def import_candidates(
    store: Store,
    candidates: Sequence[Candidate],
    provenance: Provenance,
    *,
    source: str | None = None,
    ask: bool = False,
) -> Imported:
    """Keep candidates as unconfirmed items. With `ask`, the load-bearing ones join the queue."""
    pipeline = Pipeline(store, Actor("import", "import"), quiet=not ask)
    prepared = (pipeline.prepare(with_source(c, source), provenance) for c in candidates)
    proposals = list(filter(None, prepared))
    # They are compared with what was there before. Among themselves, only repeats and flat
    # denials count: one author's lines that differ in a name or a number are meant to.
    has_items, subjects = not store.is_empty(), set()
    for proposal in proposals:
        words = _POLARITY.sub("", proposal.candidate.title).casefold().split()
        subject = " ".join(words).rstrip(".")
        if subject not in subjects:
            proposal.relations = relate(store, proposal.candidate) if has_items else {}
        subjects.add(subject)
    for start in range(0, len(proposals), _BATCH):
        pipeline.admit_all(proposals[start : start + _BATCH])
    done = pipeline.captured
    return Imported(done.new, len(proposals) - len(done.new) - len(done.refused), done.refused)


def with_source(candidate: Candidate, source: str | None) -> Candidate:
    """Give unsourced evidence a source. With no quote, the title is all that was said."""
    evidence = candidate.evidence or (Evidence(candidate.title),)
    sourced = (e if e.source else replace(e, source=source) for e in evidence)
    return replace(candidate, evidence=tuple(sourced))
