"""The names that Markitect and phase-memory define."""

from __future__ import annotations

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
