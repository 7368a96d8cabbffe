"""A checked flow and its costs. Both dialects are read in; the kernel's is written back."""

from __future__ import annotations

import decimal
import hashlib
import json
import re
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from decimal import Decimal
from graphlib import TopologicalSorter
from heapq import heappop, heappush
from typing import Any, Literal, TypeGuard, get_args

from mneia_tui.errors import NotFoundError

VERSION = "0.1.0"

Scope = Literal["script", "agent"]
StepType = Literal["deterministic", "llm", "agent"]
SCOPES: tuple[Scope, ...] = get_args(Scope)
STEP_TYPES: tuple[StepType, ...] = get_args(StepType)

# What Relayflows' compiler fills in.
_RETRY = {"initial_backoff_ms": 100, "max_backoff_ms": 60000, "multiplier": 2, "jitter_percent": 20}

# The largest integer that every JSON reader holds exactly.
MAX_TOKENS = 2**53 - 1

_DOLLARS = re.compile(r"[0-9]+(?:\.[0-9]+)?")
# The default context rounds at 28 digits.
_EXACT = decimal.Context(decimal.MAX_PREC, Emin=decimal.MIN_EMIN, Emax=decimal.MAX_EMAX)


def is_tokens(value: object) -> TypeGuard[int]:
    return type(value) is int and 0 <= value <= MAX_TOKENS


def is_dollars(value: object) -> TypeGuard[str]:
    return isinstance(value, str) and _DOLLARS.fullmatch(value) is not None


@dataclass(frozen=True, slots=True)
class Cost:
    """Dollars are decimal text, added and compared without rounding."""

    tokens_in: int = 0
    tokens_out: int = 0
    dollars: str = "0"

    @property
    def is_well_formed(self) -> bool:
        return is_tokens(self.tokens_in) and is_tokens(self.tokens_out) and is_dollars(self.dollars)

    def __add__(self, other: Cost) -> Cost:
        dollars = _EXACT.normalize(_EXACT.add(Decimal(self.dollars), Decimal(other.dollars)))
        return Cost(
            self.tokens_in + other.tokens_in, self.tokens_out + other.tokens_out, f"{dollars:f}"
        )

    def to_json(self) -> dict[str, Any]:
        return asdict(self)


@dataclass(frozen=True, slots=True)
class Budget:
    """Inclusive limits. None is no limit."""

    max_tokens_in: int | None = None
    max_tokens_out: int | None = None
    max_dollars: str | None = None

    def overrun(self, cost: Cost) -> str | None:
        """The first limit that a well-formed cost is over, in words."""
        for spent, limit, unit in (
            (cost.tokens_in, self.max_tokens_in, "tokens in"),
            (cost.tokens_out, self.max_tokens_out, "tokens out"),
            (cost.dollars, self.max_dollars, "dollars"),
        ):
            if limit is not None and Decimal(spent) > Decimal(limit):
                return f"it costs {spent} {unit}, and the limit is {limit}"
        return None

    def to_json(self) -> dict[str, Any]:
        return {name: limit for name, limit in asdict(self).items() if limit is not None}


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
