"""A checked flow. Both dialects are read into these, and written back in the kernel's."""

from __future__ import annotations

import hashlib
import json
from collections.abc import Mapping
from dataclasses import dataclass, field
from graphlib import TopologicalSorter
from heapq import heappop, heappush
from typing import Any, Literal, get_args

from mneia_tui.errors import NotFoundError
from mneia_tui.flows.spend import Budget

VERSION = "0.1.0"

Scope = Literal["script", "agent"]
StepType = Literal["deterministic", "llm", "agent"]
SCOPES: tuple[Scope, ...] = get_args(Scope)
STEP_TYPES: tuple[StepType, ...] = get_args(StepType)

# What Relayflows' compiler fills in.
_RETRY = {"initial_backoff_ms": 100, "max_backoff_ms": 60000, "multiplier": 2, "jitter_percent": 20}


@dataclass(frozen=True, slots=True)
class MemoryRequest:
    scope: Scope
    query: str
    budget: Budget

    def to_json(self) -> dict[str, Any]:
        return {"scope": self.scope, "query": self.query, "budget": self.budget.to_json()}


@dataclass(frozen=True, slots=True)
class Step:
    id: str
    type: StepType
    command: str | None = None
    depends_on: tuple[str, ...] = ()
    memory: MemoryRequest | None = None
    max_iterations: int = 1
    timeout_ms: int | None = None
    verification: Mapping[str, Any] = field(default_factory=dict)
    # Keys that only other engines act on, such as `prompt`.
    others: Mapping[str, Any] = field(default_factory=dict)

    @property
    def agent(self) -> str:
        """Whose context the `agent` scope means."""
        names = (self.others.get("agent"), self.others.get("cli"))
        return next((name for name in names if isinstance(name, str)), self.id)

    def to_json(self) -> dict[str, Any]:
        compiled = {
            "id": self.id,
            "type": self.type,
            "command": self.command,
            "depends_on": list(self.depends_on),
            "memory": self.memory and self.memory.to_json(),
            "max_iterations": self.max_iterations,
            "timeout_ms": self.timeout_ms,
            "verification": dict(self.verification),
            "retry": dict(_RETRY),
            "recovery_mode": "reset" if self.type == "agent" else None,
        }
        return {k: v for k, v in compiled.items() if v is not None} | dict(self.others)


@dataclass(frozen=True, slots=True)
class Flow:
    name: str | None
    steps: tuple[Step, ...]
    others: Mapping[str, Any] = field(default_factory=dict)

    def step(self, step_id: str) -> Step:
        for step in self.steps:
            if step.id == step_id:
                return step
        ids = ", ".join(step.id for step in self.steps[:20])
        raise NotFoundError(f"The flow has no step {step_id[:60]!r}.", f"Its steps are: {ids}.")

    def in_order(self) -> list[Step]:
        """Each step after those that it depends on, and otherwise as written."""
        place = {step.id: number for number, step in enumerate(self.steps)}
        sorter = TopologicalSorter({step.id: step.depends_on for step in self.steps})
        sorter.prepare()
        ready: list[int] = []
        ordered = []
        while sorter.is_active():
            for step_id in sorter.get_ready():
                heappush(ready, place[step_id])
            ordered.append(self.steps[heappop(ready)])
            sorter.done(ordered[-1].id)
        return ordered

    def to_json(self) -> dict[str, Any]:
        named = {"name": self.name} if self.name else {}
        steps = [step.to_json() for step in self.steps]
        return {"version": VERSION, **named, **self.others, "steps": steps}

    def digest(self) -> str:
        """Comments, layout and the order of keys do not change it."""
        text = json.dumps(self.to_json(), sort_keys=True, separators=(",", ":"), ensure_ascii=False)
        return hashlib.sha256(text.encode(errors="surrogatepass")).hexdigest()
