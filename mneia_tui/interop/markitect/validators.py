"""Choosing who validates a document: Markitect's own validator where there is one, or mneia's."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, Protocol

from mneia_tui.base import documents, files
from mneia_tui.errors import BadInputError
from mneia_tui.interop.markitect import vocabulary
from mneia_tui.interop.markitect.validation import Diagnostic, LocalValidator

MAX_BYTES = 256 * files.MIB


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
        vocabulary.PROFILE: validator.validate_memory_profile,
        vocabulary.GRAPH: validator.validate_memory_graph,
        vocabulary.SELECTION: validator.validate_memory_selection,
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
    if diagnostics or document["schema_version"] != vocabulary.SELECTION:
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
