"""A flow and its costs: read in either dialect by one set of rules, and written in the kernel's.

People write the authoring dialect (`maxTokensIn`); Relayflows compiles it to the kernel dialect
(`max_tokens_in`).
"""

from __future__ import annotations

import decimal
import hashlib
import json
import os
import re
from collections import Counter
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import asdict, dataclass, field
from decimal import Decimal
from difflib import get_close_matches
from graphlib import CycleError, TopologicalSorter
from heapq import heappop, heappush
from typing import Any, Literal, TypeGuard, get_args

from mneia_tui.base import documents, files
from mneia_tui.errors import BadInputError, NotFoundError
from mneia_tui.text.plaintext import one_line, plural, shorten, visible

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


Dialect = Literal["authoring", "kernel"]

MAX_BYTES = files.MIB
MAX_STEPS = 1000
_MAX_PROBLEMS_SHOWN = 20

_AUTHORING = {
    "depends_on": "dependsOn",
    "max_iterations": "maxIterations",
    "timeout_ms": "timeoutMs",
    "recovery_mode": "recoveryMode",
    "max_tokens_in": "maxTokensIn",
    "max_tokens_out": "maxTokensOut",
    "max_dollars": "maxDollars",
}
_KERNEL = {authoring: kernel for kernel, authoring in _AUTHORING.items()}


@dataclass(frozen=True, slots=True)
class _Rule:
    holds: Callable[[Any], bool]
    wanted: str


def _is_text(value: object) -> bool:
    # Neither a NUL nor half of a surrogate pair can be passed to a command.
    return (
        isinstance(value, str) and bool(value.strip()) and not re.search("[\0\ud800-\udfff]", value)
    )


def is_name(value: object) -> bool:
    if not (isinstance(value, str) and value.strip() and len(value) <= 200):
        return False
    return "\n" not in value and visible(value) == value


_TEXT = _Rule(_is_text, "text that is not blank")
_NAME = _Rule(is_name, "one line of text, up to 200 characters")
_MAPPING = _Rule(lambda value: isinstance(value, dict), "a mapping")
_TOKENS = _Rule(is_tokens, f"a whole number from 0 to {MAX_TOKENS}")
_POSITIVE = _Rule(lambda value: is_tokens(value) and value > 0, "a whole number above 0")

_BUDGET = {
    "max_tokens_in": _TOKENS,
    "max_tokens_out": _TOKENS,
    "max_dollars": _Rule(is_dollars, 'digits in quotes, such as "0.25"'),
}
_MEMORY = {
    "scope": _Rule(SCOPES.__contains__, " or ".join(SCOPES)),
    "query": _TEXT,
    "budget": _Rule(_MAPPING.holds, "a mapping; {} sets no limit"),
}
_STEP = {
    "id": _NAME,
    "type": _Rule(STEP_TYPES.__contains__, f"one of {', '.join(STEP_TYPES)}"),
    "command": _Rule(_is_text, "a shell command, as text"),
    "depends_on": _Rule(
        lambda value: isinstance(value, list) and all(map(is_name, value)), "a list of step ids"
    ),
    "memory": _Rule(_MAPPING.holds, "a mapping with scope, query and budget"),
    "max_iterations": _POSITIVE,
    "timeout_ms": _POSITIVE,
    "verification": _MAPPING,
}
_FLOW = {
    "version": _Rule(lambda value: value == VERSION, f'"{VERSION}"'),
    "name": _NAME,
    "steps": _Rule(
        lambda value: isinstance(value, list) and 0 < len(value) <= MAX_STEPS,
        f"a list of 1 to {MAX_STEPS:,} steps",
    ),
}
# Keys that other engines give a deterministic step. On `llm` and `agent` steps they may add any.
_OTHER_ENGINES = ("description", "retry", "input", "output", "requirements", "cwd")


@dataclass(frozen=True, slots=True)
class Problem:
    # The step's id, or `#3` for a third step that has none. None: the flow as a whole.
    step: str | None
    key: str
    message: str

    def __str__(self) -> str:
        return f"{f'step {self.step}: ' if self.step else ''}{self.key} {self.message}"


class FlowError(BadInputError):
    """A flow breaks the rules. It holds every problem, not only the first."""

    def __init__(self, name: str, problems: Sequence[Problem]) -> None:
        listed = "".join(f"\n  {problem}" for problem in problems[:_MAX_PROBLEMS_SHOWN])
        super().__init__(
            f"{name} has {plural(len(problems), 'problem')}:{listed}",
            "Correct the file, then run `mneia flow check` on it.",
        )
        self.problems = tuple(problems)


def load_flow(path: str | os.PathLike[str]) -> Flow:
    document = documents.load(path, MAX_BYTES)
    is_json = os.fspath(path).lower().endswith(".json")
    return parse_flow(document, _dialect_of(document, is_json=is_json), name=str(path))


def parse_flow(document: object, dialect: Dialect = "authoring", *, name: str = "The flow") -> Flow:
    reader = _Reader(dialect)
    flow = reader.flow(document)
    if reader.problems:
        raise FlowError(name, reader.problems)
    return flow


def _dialect_of(document: object, *, is_json: bool) -> Dialect:
    """In YAML, a budget in snake_case is a slip unless the steps are compiled too."""

    def inside(value: object, key: str) -> Any:
        return value.get(key) if isinstance(value, dict) else None

    steps = inside(document, "steps")
    steps = [step for step in steps if isinstance(step, dict)] if isinstance(steps, list) else []
    budgets = (inside(step.get("memory"), "budget") for step in steps)
    of_steps = {key for step in steps for key in step}
    of_all = of_steps | {key for budget in budgets if isinstance(budget, dict) for key in budget}
    is_compiled = _AUTHORING.keys() & (of_all if is_json else of_steps)
    return "kernel" if is_compiled and not _KERNEL.keys() & of_all else "authoring"


class _Reader:
    def __init__(self, dialect: Dialect) -> None:
        self.problems: list[Problem] = []
        self._dialect = dialect
        self._step: str | None = None

    def flow(self, document: object) -> Flow:
        if not isinstance(document, dict):
            self._report("the flow", "must be a mapping with a list of steps")
            return Flow(None, ())
        found, others = self._read(document, _FLOW, required=("steps",), others=None)
        steps = [self._read_step(n, step) for n, step in enumerate(found.get("steps", ()), 1)]
        self._check_links(steps)
        return Flow(found.get("name"), tuple(steps), others)

    def _read_step(self, number: int, fields: object) -> Step:
        step_id = self._step = f"#{number}"
        if not isinstance(fields, dict):
            self._report("the step", "must be a mapping with an id and a type")
            return Step(step_id, "deterministic")
        if is_name(fields.get("id")):
            step_id = self._step = fields["id"]
        is_command = fields.get("type") == "deterministic"
        required = ("id", "type", "command") if is_command else ("id", "type")
        found, others = self._read(fields, _STEP, required, _OTHER_ENGINES if is_command else None)
        return Step(
            step_id,
            found.get("type", "deterministic"),
            found.get("command"),
            tuple(found.get("depends_on", ())),
            self._memory(found["memory"]) if "memory" in found else None,
            found.get("max_iterations", 1),
            found.get("timeout_ms"),
            self._verification(found.get("verification", {})),
            others,
        )

    def _memory(self, fields: dict[str, Any]) -> MemoryRequest:
        found, _ = self._read(fields, _MEMORY, required=_MEMORY, prefix="memory.")
        limits, _ = self._read(found.get("budget", {}), _BUDGET, prefix="memory.budget.")
        return MemoryRequest(found.get("scope", "script"), found.get("query", ""), Budget(**limits))

    def _verification(self, fields: dict[str, Any]) -> dict[str, Any]:
        if self._dialect == "authoring" and isinstance(kind := fields.get("type"), str):
            value = fields.get("value", fields.get("schema"))
            fields = {} if kind == "exit_code" else {kind: value}
        if not isinstance(fields.get("output_contains", ""), str):
            self._report("verification", "must give the output to look for, as text")
        return fields

    def _read(
        self,
        fields: dict[str, Any],
        rules: Mapping[str, _Rule],
        required: Collection[str] = (),
        others: Collection[str] | None = (),
        prefix: str = "",
    ) -> tuple[dict[str, Any], dict[str, Any]]:
        """The values that keep their rule, and those of `others` (None: any), by kernel key."""
        spellings = [self._spelled(key) for key in rules]
        found, passed_on = {}, {}
        for written, value in fields.items():
            key = _KERNEL.get(written, written)
            place = prefix + shorten(one_line(str(written)), 60)
            if key in rules and written != self._spelled(key):
                self._report(place, f"is {self._spelled(key)} in the {self._dialect} dialect")
            elif key in rules and rules[key].holds(value):
                found[key] = value
            elif key in rules:
                self._report(place, f"must be {rules[key].wanted}")
            elif near := get_close_matches(str(written)[:60], spellings, 1, 0.8):
                self._report(place, f"is not a known key; did you mean {near[0]}?")
            elif others is None or key in others:
                passed_on[key] = value
            else:
                self._report(place, f"is not a known key; use {', '.join(spellings)}")
        for key in required:
            if key not in fields:
                self._report(prefix + key, f"is missing; it is {rules[key].wanted}")
        return found, passed_on

    def _check_links(self, steps: Sequence[Step]) -> None:
        key = self._spelled("depends_on")
        uses = Counter(step.id for step in steps)
        self.problems += [Problem(i, "id", "is used twice") for i, n in uses.items() if n > 1]
        self.problems += [
            Problem(step.id, key, f"names {other}, which is not a step")
            for step in steps
            for other in step.depends_on
            if other not in uses
        ]
        try:
            TopologicalSorter({step.id: step.depends_on for step in steps}).prepare()
        except CycleError as error:
            circle = error.args[1][::-1]
            message = shorten(f"leads in a circle: {' → '.join(circle)}", 300)
            self.problems.append(Problem(circle[0], key, message))

    def _spelled(self, key: str) -> str:
        return _AUTHORING.get(key, key) if self._dialect == "authoring" else key

    def _report(self, key: str, message: str) -> None:
        self.problems.append(Problem(self._step, key, message))
