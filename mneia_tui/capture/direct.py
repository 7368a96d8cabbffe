"""Items that come from no session: typed by hand, or imported."""

from __future__ import annotations

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace
from itertools import groupby

from mneia_tui.base import clock, git
from mneia_tui.capture import pauses
from mneia_tui.capture.pipeline import Pipeline
from mneia_tui.capture.submission import without_private
from mneia_tui.errors import RefusedError
from mneia_tui.memory import scope, trust
from mneia_tui.memory.actor import Actor, agent_shell
from mneia_tui.memory.item import (
    IMPORT,
    MAX_BODY,
    MAX_TITLE,
    Candidate,
    Evidence,
    Item,
    Provenance,
    Refusal,
    Wording,
)
from mneia_tui.memory.related import Relations, conflicts, relate
from mneia_tui.memory.scope import clean, parse_kind
from mneia_tui.memory.store import Store
from mneia_tui.memory.verdicts import Ruling, Verdicts
from mneia_tui.text import private
from mneia_tui.text.plaintext import one_line, shorten
from mneia_tui.text.sentences import as_sentence, stated
from mneia_tui.text.words import fingerprint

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
    # Imported before, and no longer in their file.
    removed: int = 0


def add(store: Store, actor: Actor, wording: Wording) -> Ruling:
    """Record and confirm one item. If it contradicts another, that choice waits in the queue."""
    if client := agent_shell():
        title, body = (
            without_private(store, text, client) for text in (wording.title, wording.body)
        )
        wording = replace(wording, title=title, body=body)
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
        if item.conflicts_with or item.sides:
            return Ruling("referred", item, action=action if pipeline.captured.new else "")
        if pipeline.captured.new:
            return verdicts.confirm(item.id)
        typed = _as_typed(wording, item)
        is_anothers = item.confirmed is not None and item.confirmed.by != actor.name
        is_unseen = is_anothers and fingerprint(typed.title) != fingerprint(wording.title)
        if actor.is_person and is_unseen and typed != item.wording:
            raise RefusedError(
                f"Someone else confirmed that in other words, as {item.short_id}: {item.title}",
                f"Change that one with `mneia edit {item.short_id}`.",
            )
        return verdicts.edit(item.id, typed)


def jot(store: Store, words: str, client: str, session: str) -> str:
    """Make a card of the words after `/mneia`. Returns what to say if that made none.

    Nothing proves who typed them, so they are credited to nobody until they are confirmed.
    """
    text = one_line(without_private(store, private.on_the_record(words), client))
    if not text.replace(private.MASK, "").strip() or pauses.in_force(store.binding, session):
        return "Nothing was recorded: mneia is paused, or those words are private."
    kind, _ = stated(text) or ("constraint", text)
    title, body = shorten(text, MAX_TITLE), shorten(text, MAX_BODY) * (len(text) > MAX_TITLE)
    said = Evidence(text, at=clock.now(), source="/mneia", client=client, session=session)
    candidate = Candidate(parse_kind(kind), as_sentence(title), body, True, evidence=(said,))
    origin = Provenance(client, session, git.branch(store.binding.root), extractor="manual")
    pipeline = Pipeline(store, Actor(client, "hook"))
    item = store.get(pipeline.take(replace(candidate, confidence=1.0), origin) or "")
    if pipeline.captured.new:
        return ""
    again = " `mneia add` brings it back." * (not item.is_live)
    return f"That is known already, as {item.short_id} ({item.state}).{again}"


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
    ask: bool | Collection[Candidate] = False,
) -> Imported:
    """Keep candidates as unconfirmed items. With `ask`, the load-bearing ones join the queue.

    `ask` may also name the few candidates that it is for.
    """
    pipeline = Pipeline(store, Actor("import", "import"))
    proposals, asked = [], []
    for candidate in candidates:
        if proposal := pipeline.prepare(with_source(candidate, source), provenance):
            proposals.append(proposal)
            asked.append(ask if isinstance(ask, bool) else candidate in ask)
    # One author's lines that differ in a name or a number are meant to, so among themselves
    # only repeats and flat denials count.
    has_items, subjects = not store.is_empty(), set()
    for proposal in proposals:
        subject = _subject(proposal.candidate.title)
        if subject not in subjects:
            proposal.relations = _relate(store, proposal.candidate) if has_items else {}
        subjects.add(subject)
    for (asks, _), run in groupby(range(len(proposals)), lambda n: (asked[n], n // _BATCH)):
        pipeline.quiet = not asks
        pipeline.admit_all(proposals[n] for n in run)
    done = pipeline.captured
    repeats = len(proposals) - len(done.new) - len(done.refused)
    return Imported(done.new, repeats, done.refused)


def _subject(title: str) -> str:
    return " ".join(_POLARITY.sub("", title).casefold().split()).rstrip(".")


def _relate(store: Store, candidate: Candidate) -> Relations:
    """An unconfirmed line of an earlier import counts like a line of this one."""
    relations = relate(store, candidate)
    for item in store.items(conflicts(relations)):
        is_line = item.provenance.extractor == IMPORT and any(e.verified for e in item.evidence)
        if is_line and not item.confirmed and _subject(item.title) != _subject(candidate.title):
            del relations[item.id]
    return relations


def with_source(candidate: Candidate, source: str | None) -> Candidate:
    """Give unsourced evidence a source. With no quote, the title is all that was said."""
    evidence = candidate.evidence or (Evidence(candidate.title),)
    sourced = (e if e.source else replace(e, source=source) for e in evidence)
    return replace(candidate, evidence=tuple(sourced))
