"""Every type of journal entry: its shape, what it does to an item, and how one is made."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, fields, replace
from types import NoneType
from typing import Any

from mneia_tui.errors import BadInputError
from mneia_tui.memory import journal, scope
from mneia_tui.memory.actor import MNEIA, Actor
from mneia_tui.memory.item import (
    KINDS,
    MAX_BODY,
    MAX_QUOTE,
    MAX_TITLE,
    RULES,
    STATUSES,
    WORDING_FIELDS,
    Candidate,
    Doubt,
    Evidence,
    Provenance,
    Status,
    Wording,
)
from mneia_tui.memory.journal import Entry, new_id
from mneia_tui.text.redaction import redact

# The JSON types that each key may have. NoneType allows the key to be missing.
Shape = Mapping[str, type | tuple[type, ...]]
MAYBE_TEXT = (str, NoneType)


@dataclass(slots=True)
class Notes:
    """What entries add to an item beside its wording and status."""

    # Fields of `Item`, by name.
    item: dict[str, Any] = field(default_factory=dict)
    evidence: list[Evidence] = field(default_factory=list)
    skips: list[str] = field(default_factory=list)
    doubts: dict[str, Doubt] = field(default_factory=dict)
    disputes: list[Entry] = field(default_factory=list)


@dataclass(frozen=True, slots=True)
class EntryType:
    # What it is called in an item's history, or in Activity if it needs no item.
    label: str = ""
    # The keys of its text that may sum it up in a line.
    gist: tuple[str, ...] = ()
    # A stance states the item's wording and status in full. Any other entry may leave notes,
    # which the next stance clears unless they are lasting.
    is_stance: bool = False
    apply: Callable[[Notes, Entry], None] | None = None
    is_lasting: bool = False
    # What an entry from elsewhere must look like.
    needs_item: bool = True
    data: Shape = field(default_factory=dict)
    check: Callable[[Entry], None] | None = None
    # The keys that go to a team. With no `shared_data`, the entry stays on this machine.
    shared_data: tuple[str, ...] | None = None
    shared_text: tuple[str, ...] = ()


TYPES: dict[str, EntryType] = {}
# Such as a flow's entries, and those of a later mneia: they are kept, and change no item.
_UNREGISTERED = EntryType(gist=("title", "quote", "reason", "summary", "task"), needs_item=False)


def of(entry: Entry) -> EntryType:
    return TYPES.get(entry.type, _UNREGISTERED)


def gist(entry: Entry) -> str:
    return str(next(filter(None, map((entry.text or {}).get, of(entry).gist)), ""))


def check(entry: Entry) -> None:
    """Refuse an entry from elsewhere that a replay could not read."""
    entry_type = of(entry)
    check_shape(entry.data, entry_type.data, entry.type)
    expect(entry.item is not None or not entry_type.needs_item, "item")
    for name in ("items", "merged", "cited", "broken", "tripped"):
        ids = entry.data.get(name, [])
        expect(isinstance(ids, list) and all(isinstance(one, str) for one in ids), name)
    if entry.item:
        for name in ("after", "settles", "conflicts_with", "seen", "copied_from"):
            links = entry.data.get(name, [])
            expect(isinstance(links, list) and all(map(journal.is_id, links)), "links")
        for key, value in (entry.text or {}).items():
            if not (entry_type.is_stance and key in WORDING_FIELDS):
                expect(isinstance(value, str) or (key, value) == ("source", None), "text")
    if entry_type.check:
        entry_type.check(entry)


def check_shape(value: Any, shape: Shape, name: str) -> dict[str, Any]:
    expect(isinstance(value, dict), name)
    for key, expected in shape.items():
        expect(isinstance(value.get(key), expected), f"{name}.{key}")
    return dict(value)


def expect(holds: bool, what: str) -> None:
    if not holds:
        raise BadInputError(
            f"A journal entry has a malformed {what}.",
            "Take a fresh copy from the mneia that wrote it.",
        )


def _register(name: str, entry_type: EntryType) -> str:
    TYPES[name] = entry_type
    return name


def _check_stance(entry: Entry) -> None:
    data, text = entry.data, entry.text
    for name, spec in WORDING_FIELDS.items():
        part = text if spec.is_words else data
        if part is not None and (name in part or spec.is_always_written):
            expect(spec.accepts(part.get(name)), name)
    expect(data["kind"] in KINDS and data["status"] in STATUSES, "kind or status")
    expect(isinstance(data.get("claimed_by"), MAYBE_TEXT), "name")
    if text is not None:
        expect(0 < len(text["title"]) <= MAX_TITLE and len(text["body"]) <= MAX_BODY, "length")
        scope.check(text)


def _check_proposal(entry: Entry) -> None:
    _check_stance(entry)
    expect(0 <= entry.data["confidence"] <= 1, "confidence")
    expect(all(isinstance(v, MAYBE_TEXT) for v in entry.data["provenance"].values()), "provenance")


_EVIDENCE_FIELDS = tuple(part.name for part in fields(Evidence))


def _add_evidence(notes: Notes, entry: Entry) -> None:
    if "copied_from" in entry.data and not entry.text:
        return  # Its original was forgotten.
    known: dict[str, Any] = {"quote": ""} | entry.data | (entry.text or {})
    is_anothers = entry.origin in (journal.FROM_TEAM, journal.UNPROVEN)
    known["shared_by"] = entry.actor.name if is_anothers else None
    notes.evidence.append(Evidence(**{key: known[key] for key in _EVIDENCE_FIELDS if key in known}))
    if entry.data.get("speaker") == "user":
        notes.skips.clear()  # The person said it again.


def _skip(notes: Notes, entry: Entry) -> None:
    notes.skips.append(entry.at)


def _explain(notes: Notes, entry: Entry) -> None:
    if entry.text and "reason" in entry.text:
        notes.item["reason"] = entry.text["reason"]


def _follow_rename(notes: Notes, entry: Entry) -> None:
    if entry.origin is None and entry.text and "paths" in entry.text:
        notes.item["paths"] = tuple(entry.text["paths"].splitlines())


def _merged(notes: Notes, entry: Entry) -> None:
    notes.item["merged_into"] = entry.data["into"]


def _doubt(notes: Notes, entry: Entry) -> None:
    cause, text = entry.data["cause"], entry.text or {}
    _lift_doubt(notes, entry)  # So that the newest doubt comes last.
    notes.doubts[cause] = Doubt(cause, text.get("summary", cause), text.get("detail", ""))
    notes.skips.clear()  # There is a new reason to ask.


def _lift_doubt(notes: Notes, entry: Entry) -> None:
    notes.doubts.pop(entry.data["cause"], None)


def _dispute(notes: Notes, entry: Entry) -> None:
    notes.disputes.append(entry)
    notes.skips.clear()


_STANCE_DATA: Shape = {
    "status": str,
    "after": list,
    "supersedes": MAYBE_TEXT,
    "by": MAYBE_TEXT,
    "settles": (list, NoneType),
}
_PROPOSAL_DATA: Shape = {
    **_STANCE_DATA,
    "conflicts_with": list,
    "confidence": (int, float),
    "guess": bool,
    "provenance": dict,
}


def _stance(label: str, data: Shape = _STANCE_DATA) -> EntryType:
    return EntryType(
        label,
        gist=("title",),
        is_stance=True,
        data=data,
        check=_check_stance,
        shared_data=(*data, "kind", "load_bearing", "body_is_text"),
        shared_text=("title", "body", *scope.SHARED),
    )


PROPOSED = _register(
    "item.proposed",
    # A candidate's words stay at home.
    replace(_stance("proposed", _PROPOSAL_DATA), check=_check_proposal, shared_text=()),
)
CONFIRMED = _register("item.confirmed", _stance("confirmed"))
EDITED = _register("item.edited", _stance("edited"))
REJECTED = _register("item.rejected", _stance("rejected"))
RETIRED = _register("item.retired", _stance("retired"))
SUPERSEDED = _register("item.superseded", _stance("superseded"))
EVIDENCE = _register(
    "item.evidence",
    EntryType(
        gist=("quote",),
        apply=_add_evidence,
        is_lasting=True,
        data={
            **dict.fromkeys(("speaker", "at", "client", "session", "turn", "action"), MAYBE_TEXT),
            "line": (int, NoneType),
            "verified": (bool, NoneType),
            "quote": NoneType,
        },
        shared_data=("speaker", "verified", "at", "client", "session", "line", "action"),
        # Not `source`, which a machine takes for a file of its own.
        shared_text=("quote", "path"),
    ),
)
SKIPPED = _register("item.skipped", EntryType("skipped", apply=_skip))
EXPLAINED = _register("item.explained", EntryType("reason given", ("reason",), apply=_explain))
# Not a stance: the item stays confirmed by whoever confirmed it, and keeps its guard.
PATHS_RENAMED = _register(
    "item.paths_renamed", EntryType("followed a rename", ("paths",), apply=_follow_rename)
)
# So that undo can take the file back.
FILE_WRITTEN = _register("item.shared", EntryType("shared"))
MERGED = _register("item.merged", EntryType("merged", apply=_merged, data={"into": str}))
DOUBTED = _register(
    "item.doubted", EntryType("questioned", ("summary",), apply=_doubt, data={"cause": str})
)
DOUBT_LIFTED = _register(
    "item.doubt_lifted", EntryType("no longer questioned", apply=_lift_doubt, data={"cause": str})
)
FIX_ASKED = _register("item.fix_asked", EntryType("fix asked for", ("detail",)))
DISPUTED = _register(
    "item.disputed",
    EntryType(
        "disputed",
        apply=_dispute,
        is_lasting=True,
        data={"with": str},
        shared_data=("with", "anew"),
    ),
)
# These two act on other entries, so `History` itself applies them.
FORGOTTEN = _register("item.forgotten", EntryType("forgotten", shared_data=("seen",)))
UNDONE = _register("item.undone", EntryType("undone", data={"entry": str}, shared_data=("entry",)))

CHECKPOINT_RECORDED = _register(
    journal.CHECKPOINT_RECORDED, EntryType("Checkpoint", ("summary",), needs_item=False)
)
LOOKED_BACK = _register(
    "look_back.recorded",
    EntryType("Look back", ("summary",), needs_item=False, data={"sessions": int}),
)
# Hooks read or write these, so their names are in `journal`.
_register(journal.MEMORY_INJECTED, EntryType("Was told", ("task",), needs_item=False))
_register(journal.GUARD_PASSED, EntryType("Ran a held call", ("task",), needs_item=False))
_register(
    journal.HANDOFF_CREATED,
    EntryType(
        "Handoff",
        needs_item=False,
        shared_data=("to", "items", "branch", "commit", "client"),
        shared_text=("next_action", "text"),
    ),
)
_register(journal.HANDOFF_RECEIVED, EntryType(needs_item=False, shared_data=("to", "handoff")))

STANCES = frozenset(name for name, entry_type in TYPES.items() if entry_type.is_stance)


def stance(
    type: str,
    item_id: str,
    actor: Actor,
    wording: Wording,
    status: Status,
    after: list[str],
    **more: Any,
) -> Entry:
    wording = replace(wording, guard=wording.guard and actor.is_person)
    data: dict[str, Any] = {"status": status}
    text: dict[str, Any] = {}
    for name, value in wording.to_json().items():
        spec = WORDING_FIELDS[name]
        if spec.is_always_written or getattr(wording, name) != spec.default:
            part = text if spec.is_words else data
            part[name] = value
    if scope.has_scope_line(wording.body):
        data["body_is_text"] = True
    return Entry(type, actor, data | {"after": after} | more, text, item=item_id)


def proposal(
    candidate: Candidate,
    actor: Actor,
    provenance: Provenance,
    *,
    status: Status,
    conflicts: dict[str, str] | None = None,
) -> list[Entry]:
    """A new item and its evidence. `conflicts` maps each rival's id to the reason."""
    item_id = new_id()
    entry = stance(
        PROPOSED,
        item_id,
        actor,
        candidate.wording,
        status,
        after=[],
        supersedes=candidate.supersedes,
        conflicts_with=list(conflicts or ()),
        confidence=candidate.confidence,
        guess=provenance.extractor == RULES,
        format=2,
        provenance=_known(provenance),
    )
    if conflicts and entry.text:
        entry.text["conflict"] = next(iter(conflicts.values()))
    return [entry, *(evidence(item_id, actor, source) for source in candidate.evidence)]


def evidence(item_id: str, actor: Actor, source: Evidence) -> Entry:
    data = _known(source)
    # Masked before it is cut, since half a secret is no longer recognised.
    text = {"quote": redact(data.pop("quote"))[:MAX_QUOTE], "source": data.pop("source", None)}
    return Entry(EVIDENCE, actor, data, text, item=item_id)


def dispute(item_id: str, rival_id: str, reason: str, by: Actor = MNEIA, **more: Any) -> Entry:
    data = {"with": rival_id} | more
    return Entry(DISPUTED, by, data, {"conflict": reason}, item=item_id)


def doubt(item_id: str, actor: Actor, reason: Doubt, **more: Any) -> Entry:
    text = {"summary": reason.summary, "detail": reason.detail}
    return Entry(DOUBTED, actor, {"cause": reason.cause} | more, text, item=item_id)


def _known(record: Evidence | Provenance) -> dict[str, Any]:
    values = {field.name: getattr(record, field.name) for field in fields(record)}
    return {name: value for name, value in values.items() if value is not None}
