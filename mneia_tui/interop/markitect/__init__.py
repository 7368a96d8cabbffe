"""Markitect's memory contracts. Markitect owns their syntax and packages; mneia plans from them."""

from mneia_tui.interop.markitect.documents import Graph, Profile
from mneia_tui.interop.markitect.exchange import candidates_of, project_graph
from mneia_tui.interop.markitect.planning import (
    Action,
    Compiler,
    Plan,
    hand_off,
    plan_activation,
    plan_lifecycle,
    queue_reviews,
    record_plan,
)
from mneia_tui.interop.markitect.validation import (
    Diagnostic,
    LocalValidator,
    OptionalValidator,
    validate,
    validate_file,
)

__all__ = [
    "Action",
    "Compiler",
    "Diagnostic",
    "Graph",
    "LocalValidator",
    "OptionalValidator",
    "Plan",
    "Profile",
    "candidates_of",
    "hand_off",
    "plan_activation",
    "plan_lifecycle",
    "project_graph",
    "queue_reviews",
    "record_plan",
    "validate",
    "validate_file",
]
