"""Step memory: a step of a workflow asks for a pack, and the journal records what it was given."""

from mneia_tui.flows.history import RunHistory, replay
from mneia_tui.flows.run import Outcome, Pack, Provider, Recall, Run
from mneia_tui.flows.runner import run_flow
from mneia_tui.flows.spec import (
    Budget,
    Cost,
    Flow,
    FlowError,
    MemoryRequest,
    Problem,
    Step,
    load_flow,
    parse_flow,
)

__all__ = [
    "Budget",
    "Cost",
    "Flow",
    "FlowError",
    "MemoryRequest",
    "Outcome",
    "Pack",
    "Problem",
    "Provider",
    "Recall",
    "Run",
    "RunHistory",
    "Step",
    "load_flow",
    "parse_flow",
    "replay",
    "run_flow",
]
