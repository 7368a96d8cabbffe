"""The shapes of the entries that create an item or take a stance on it."""

from __future__ import annotations

from dataclasses import fields, replace
from typing import Any

from mneia_tui.memory import entry_types, scope
from mneia_tui.memory.actor import MNEIA, Actor
from mneia_tui.memory.item import (
    MAX_QUOTE,
    RULES,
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
        entry_types.PROPOSED,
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
    return Entry(entry_types.EVIDENCE, actor, data, text, item=item_id)


def dispute(item_id: str, rival_id: str, reason: str, by: Actor = MNEIA, **more: Any) -> Entry:
    data = {"with": rival_id} | more
    return Entry(entry_types.DISPUTED, by, data, {"conflict": reason}, item=item_id)


def doubt(item_id: str, actor: Actor, reason: Doubt, **more: Any) -> Entry:
    text = {"summary": reason.summary, "detail": reason.detail}
    return Entry(entry_types.DOUBTED, actor, {"cause": reason.cause} | more, text, item=item_id)


def _known(record: Evidence | Provenance) -> dict[str, Any]:
    values = {field.name: getattr(record, field.name) for field in fields(record)}
    return {name: value for name, value in values.items() if value is not None}
