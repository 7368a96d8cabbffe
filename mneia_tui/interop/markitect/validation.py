"""Validating a document: by mneia's own checks, or by Markitect's validator where there is one.

Keys that mneia does not know are let through, since Markitect owns the syntax.
"""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, Literal, Protocol

from mneia_tui.base import documents, files
from mneia_tui.errors import BadInputError
from mneia_tui.text.plaintext import plural, shorten

PROFILE = "markitect.memory.profile.v1"
GRAPH = "markitect.memory.graph.v1"
SELECTION = "markitect.memory.selection.v1"
PACKAGE_REQUEST = "phase_memory.markitect.package_request.v1"
PACKAGE_RESPONSE = "phase_memory.markitect.package_response.v1"

# The kinds are Markitect's. Which memory kind each node kind counts under is mneia's reading.
_NODE_KINDS = {
    "reasoning": "question claim assumption evidence decision alternative outcome risk follow_up",
    "conversation": "turn plan tool_call observation edit validation interruption activation task"
    " topic episode",
    "knowledge": "document entity artifact concept capability contract policy preference"
    " source_fact finding constraint memory",
    "package": "profile context_package",
}
MEMORY_KINDS = frozenset(_NODE_KINDS)
MEMORY_KIND_OF = {kind: group for group, kinds in _NODE_KINDS.items() for kind in kinds.split()}
NODE_KINDS = frozenset(MEMORY_KIND_OF)

EDGE_KINDS = frozenset(
    (
        *("supports", "contradicts", "depends_on", "derived_from", "led_to", "affects"),
        *("references", "relates_to", "supersedes", "belongs_to", "mentions", "activates"),
        "governs",
    )
)
EVENT_KINDS = frozenset(
    (
        *("recorded", "updated", "activated", "deactivated", "refreshed", "compacted"),
        *("forgotten", "branched", "merged", "policy_decision"),
    )
)

PHASES = ("ephemeral", "fluid", "stabilized", "rigid")
REVIEWED_PHASES = ("stabilized", "rigid")


Document = dict[str, Any]
Severity = Literal["error", "warning", "info"]

_SHOWN = 10
MAX_BYTES = 256 * files.MIB


@dataclass(frozen=True, slots=True)
class Diagnostic:
    severity: Severity
    code: str
    message: str
    # The document, node, edge or event at fault.
    id: str | None = None

    def to_json(self) -> dict[str, Any]:
        return asdict(self)


def require_valid(diagnostics: Sequence[Diagnostic], name: str) -> None:
    if errors := [d for d in diagnostics if d.severity == "error"]:
        listed = "".join(f"\n  {error.message}" for error in errors[:_SHOWN])
        raise BadInputError(
            f"{name} has {plural(len(errors), 'error')}:{listed}",
            "Correct it. `mneia markitect validate` lists every error.",
        )


def _is_id(value: object) -> bool:
    return isinstance(value, str) and bool(value.strip())


_Rule = tuple[Callable[[Any], bool], str]
_TEXT: _Rule = (lambda v: isinstance(v, str), "text")
_FLAG: _Rule = (lambda v: isinstance(v, bool), "true or false")
_COUNT: _Rule = (lambda v: type(v) is int and v >= 0, "a whole number, 0 or more")
_DAYS: _Rule = (lambda v: type(v) in (int, float) and 0 <= v < 1e9, "a number of days")
_MAPPING: _Rule = (lambda v: isinstance(v, dict), "a mapping")
_NAMES: _Rule = (lambda v: isinstance(v, list) and all(map(_is_id, v)), "a list of names")
_PHASE: _Rule = (PHASES.__contains__, f"one of {', '.join(PHASES)}")
_MAPPINGS: _Rule = (
    lambda v: isinstance(v, list) and all(isinstance(member, dict) for member in v),
    "a list of mappings",
)
_MEMBERS: _Rule = (lambda v: isinstance(v, list), "a list")

_BUDGET = dict.fromkeys(("max_items", "max_tokens", "reserve_tokens"), _COUNT)
_PROFILE_PARTS: dict[str, dict[str, _Rule]] = {
    "activation": _BUDGET,
    "compaction": {"node_ids": _NAMES},
    "metadata": {"phase_transitions": _MAPPINGS},
    "policy": {
        "required_labels": _NAMES,
        "denied_labels": _NAMES,
        "trust_zone": _TEXT,
        "secrets_allowed": _FLAG,
    },
    "stores": {},
    "limits": {},
    "retention": {},
}
_PER_KIND = {
    "limits": {"max_nodes": _COUNT, "max_items": _COUNT},
    "retention": {"stale_after_days": _DAYS, "delete_after_days": _DAYS},
}
_TRANSITION = {
    **{"kind": _TEXT, "node_kind": _TEXT, "reason": _TEXT},
    **{"from_phase": _PHASE, "to_phase": _PHASE, "min_age_days": _DAYS},
}
_GRAPH = {"namespace": _MAPPING, "nodes": _MEMBERS, "edges": _MEMBERS, "events": _MEMBERS}
_NODE = {
    **{"text": _TEXT, "phase": _PHASE, "source_spans": _MAPPINGS},
    **dict.fromkeys(("metadata", "policy", "namespace", "freshness"), _MAPPING),
}
_NODE_POLICY = {"labels": _NAMES, "trust_zone": _TEXT, "secret": _FLAG}
_SELECTION = {
    **{"id": _TEXT, "profile": _TEXT, "budget": _MAPPING},
    **{"node_ids": _NAMES, "event_ids": _NAMES},
}


class LocalValidator:
    def validate_memory_profile(self, profile: object) -> list[Diagnostic]:
        check = _Check(profile, PROFILE)
        top, fields = check.top, check.fields
        parts = check.values(top, fields, dict.fromkeys(_PROFILE_PARTS, _MAPPING))
        kinds = check.values(top, fields, {"memory_kinds": _NAMES}).get("memory_kinds", ())
        for kind in kinds:
            check.kind(top, kind, MEMORY_KINDS, strays=NODE_KINDS)
            if "stores" in parts and kind not in parts["stores"]:
                check.report(top, "missing_store", f"names no store for {kind!r}", "warning")
        for name, part in parts.items():
            found = check.values(top, part, _PROFILE_PARTS[name], f"{name}.")
            for n, transition in enumerate(found.get("phase_transitions", ())):
                prefix = f"metadata.phase_transitions[{n}]."
                check.values(top, transition, _TRANSITION, prefix)
                if transition.get("to_phase") is None:
                    check.report(top, "missing_field", f"has no {prefix}to_phase")
            if name in _PER_KIND:
                rules = check.values(top, part, dict.fromkeys(part, _MAPPING), f"{name}.")
                for kind, rule in rules.items():
                    check.values(top, rule, _PER_KIND[name], f"{name}.{kind}.")
        return check.diagnostics

    def validate_memory_graph(self, graph: object) -> list[Diagnostic]:
        check = _Check(graph, GRAPH)
        parts = check.values(check.top, check.fields, _GRAPH)
        nodes: set[str] = set()
        for owner, node in check.members("node", parts.get("nodes", ()), nodes):
            check.kind(owner, node.get("kind"), NODE_KINDS, MEMORY_KINDS)
            if policy := check.values(owner, node, _NODE).get("policy"):
                check.values(owner, policy, _NODE_POLICY, "policy.")
        for owner, edge in check.members("edge", parts.get("edges", ()), set()):
            check.kind(owner, edge.get("kind"), EDGE_KINDS)
            for end in ("source", "target"):
                check.link(owner, end, edge.get(end), nodes)
        for owner, event in check.members("event", parts.get("events", ()), set()):
            check.kind(owner, event.get("kind"), EVENT_KINDS)
            updates = check.values(owner, event, {"node_updates": _MAPPINGS})
            for update in updates.get("node_updates", ()):
                # A log of events may well name a node that has since been removed.
                check.link(owner, "node", update.get("node_id"), nodes, "warning")
        return check.diagnostics

    def validate_memory_selection(
        self, selection: object, graph: Document | None = None
    ) -> list[Diagnostic]:
        """With a valid `graph`, the selected ids are looked up in it."""
        check = _Check(selection, SELECTION, needs_id=False)
        top, fields = check.top, check.fields
        found = check.values(top, fields, _SELECTION)
        check.values(top, found.get("budget", {}), _BUDGET, "budget.")
        if fields and not _is_id(fields.get("graph")):
            check.report(top, "missing_field", "names no graph")
        if not graph:
            return check.diagnostics
        for part in ("node", "event"):
            known = {member["id"] for member in graph.get(f"{part}s") or ()}
            for member_id in found.get(f"{part}_ids", ()):
                check.link(("selection", member_id), part, member_id, known)
        return check.diagnostics


class Validator(Protocol):
    def validate_memory_profile(self, profile: object, /) -> list[Diagnostic]: ...
    def validate_memory_graph(self, graph: object, /) -> list[Diagnostic]: ...
    def validate_memory_selection(self, selection: object, /) -> list[Diagnostic]: ...


class OptionalValidator:
    """Asks a delegate, and the local validator where that is absent, lacks the method or fails.

    The delegate answers with a list of diagnostics, or with something that has `diagnostics` or
    `valid`. Mappings and objects are read alike.
    """

    def __init__(self, delegate: object = None) -> None:
        self._delegate = delegate

    def validate_memory_profile(self, profile: object) -> list[Diagnostic]:
        return self._ask("validate_memory_profile", profile)

    def validate_memory_graph(self, graph: object) -> list[Diagnostic]:
        return self._ask("validate_memory_graph", graph)

    def validate_memory_selection(self, selection: object) -> list[Diagnostic]:
        return self._ask("validate_memory_selection", selection)

    def _ask(self, method: str, document: object) -> list[Diagnostic]:
        notes = []
        if delegated := getattr(self._delegate, method, None):
            try:
                return _as_diagnostics(delegated(document))
            except Exception as error:  # Whatever broke another's code, ours can still answer.
                message = f"{method} failed, so the local validator was used: {error}"
                notes.append(Diagnostic("warning", "delegate_failed", message))
        return [*getattr(LocalValidator(), method)(document), *notes]


def validate(document: object, validator: Validator | None = None) -> list[Diagnostic]:
    """Validate a profile, a graph or a selection, as its `schema_version` says."""
    validator = validator or LocalValidator()
    checks = {
        PROFILE: validator.validate_memory_profile,
        GRAPH: validator.validate_memory_graph,
        SELECTION: validator.validate_memory_selection,
    }
    schema, own_id = _part(document, "schema_version"), _part(document, "id")
    if isinstance(schema, str) and schema in checks:
        return checks[schema](document)
    has = f"the schema_version {schema[:100]!r}" if isinstance(schema, str) else "no schema_version"
    message = f"The document has {has}; it must be one of {', '.join(checks)}."
    return [Diagnostic("error", "unknown_schema", message, own_id if type(own_id) is str else None)]


def validate_file(path: Path) -> list[Diagnostic]:
    """A selection is also checked against its graph, if that names a file beside it."""
    document = documents.load(path, MAX_BYTES)
    diagnostics = validate(document)
    if diagnostics or document["schema_version"] != SELECTION:
        return diagnostics
    local = LocalValidator()
    try:
        graph_path = path.parent / document["graph"]
        graph = documents.load(graph_path, MAX_BYTES) if graph_path.is_file() else None
    except (BadInputError, OSError, ValueError):
        graph = None
    if graph is None or any(d.severity == "error" for d in local.validate_memory_graph(graph)):
        message = (
            f"{document['graph'][:200]} is no valid graph file, so the ids were not looked up."
        )
        return [Diagnostic("info", "graph_not_read", message, document.get("id"))]
    return local.validate_memory_selection(document, graph)


def _as_diagnostics(answer: Any) -> list[Diagnostic]:
    is_list = isinstance(answer, Iterable) and not isinstance(answer, Mapping | str)
    listed = answer if is_list else _part(answer, "diagnostics") or ()
    diagnostics = [_as_diagnostic(found) for found in listed]
    is_refused = answer is False or _part(answer, "valid") is False
    if is_refused and not any(d.severity == "error" for d in diagnostics):
        diagnostics.append(Diagnostic("error", "delegate", "The delegate found it invalid."))
    return diagnostics


def _as_diagnostic(found: Any) -> Diagnostic:
    severity, about = _part(found, "severity"), _part(found, "id")
    return Diagnostic(
        severity if severity in ("warning", "info") else "error",
        str(_part(found, "code") or "delegate"),
        str(_part(found, "message") or found),
        None if about is None else str(about),
    )


def _part(value: object, name: str) -> Any:
    return value.get(name) if isinstance(value, Mapping) else getattr(value, name, None)


# What a diagnostic is about: "node" and its id, say, or "node 3" and None.
_Owner = tuple[str, str | None]


class _Check:
    def __init__(self, document: object, schema: str, *, needs_id: bool = True) -> None:
        self.diagnostics: list[Diagnostic] = []
        self.fields: Document = document if isinstance(document, dict) else {}
        own_id = self.fields.get("id")
        self.top: _Owner = (schema.split(".")[2], own_id if _is_id(own_id) else None)
        if (declared := self.fields.get("schema_version")) != schema:
            message = f"has the schema_version {_quoted(declared)}, not {schema}"
            self.report(self.top, "unknown_schema", message)
        if needs_id and self.top[1] is None:
            self.report(self.top, "missing_id", "has no id, as text")

    def report(self, owner: _Owner, code: str, fault: str, severity: Severity = "error") -> None:
        sort, owner_id = owner
        named = f" {shorten(owner_id, 100)}" if owner_id and sort != "selection" else ""
        message = f"{sort.capitalize()}{named} {fault}."
        self.diagnostics.append(Diagnostic(severity, code, message, owner_id))

    def values(
        self, owner: _Owner, fields: Document, rules: Mapping[str, _Rule], prefix: str = ""
    ) -> Document:
        """The values that are given and keep their rule."""
        kept = {}
        for key, (holds, wanted) in rules.items():
            if (value := fields.get(key)) is None:
                continue
            if holds(value):
                kept[key] = value
            else:
                self.report(owner, "invalid_value", f"needs {prefix}{key} to be {wanted}")
        return kept

    def members(
        self, sort: str, members: Sequence[object], ids: set[str]
    ) -> Iterator[tuple[_Owner, Document]]:
        """Each member that is a mapping. Their ids are added to `ids`."""
        for number, member in enumerate(members, 1):
            if not isinstance(member, dict):
                self.report((f"{sort} {number}", None), "invalid_value", "is not a mapping")
            elif not _is_id(member.get("id")):
                self.report((f"{sort} {number}", None), "missing_id", "has no id, as text")
                yield (f"{sort} {number}", None), member
            else:
                if member["id"] in ids:
                    self.report((sort, member["id"]), "duplicate_id", "is defined twice")
                ids.add(member["id"])
                yield (sort, member["id"]), member

    def kind(
        self, owner: _Owner, kind: object, known: Collection[str], strays: Collection[str] = ()
    ) -> None:
        """`strays` are outside Markitect's vocabulary, but in phase-memory's own examples."""
        if not isinstance(kind, str):
            self.report(owner, "missing_field", "has no kind")
        elif kind not in known:
            severity: Severity = "warning" if kind in strays else "error"
            self.report(owner, "unknown_kind", f"has the unknown kind {_quoted(kind)}", severity)

    def link(
        self, owner: _Owner, role: str, to: object, known: set[str], severity: Severity = "error"
    ) -> None:
        if not (isinstance(to, str) and to in known):
            fault = f"names the {role} {_quoted(to)}, which is not in the graph"
            self.report(owner, "dangling_reference", fault, severity)


def _quoted(value: object) -> str:
    return "(none)" if value is None else shorten(repr(value), 100)
