"""Writing a run to the journal. The local runner and other engines both come through here.

Each method is one transaction that first reads what other processes wrote, so a kill at any
moment leaves a run that can be resumed.
"""

from __future__ import annotations

import json
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any, Protocol

from mneia_tui import clients
from mneia_tui.base import clock
from mneia_tui.capture.pipeline import Pipeline
from mneia_tui.errors import RefusedError, UsageError
from mneia_tui.flows import history
from mneia_tui.flows.history import SUCCESS, RunHistory, StepState
from mneia_tui.flows.spec import Cost, Flow, MemoryRequest, Step
from mneia_tui.memory.actor import Actor
from mneia_tui.memory.db import item_rows
from mneia_tui.memory.item import MAX_TITLE, Candidate, Evidence, Item, Provenance
from mneia_tui.memory.journal import MEMORY_INJECTED, SHORT_ID, Entry
from mneia_tui.memory.store import Store
from mneia_tui.recall.brief import Brief, compose
from mneia_tui.recall.request import Request
from mneia_tui.text.plaintext import one_line, shorten, without_colour
from mneia_tui.text.redaction import redact, without_home_paths

# A pack travels in one environment variable, which Linux holds to 128 KiB.
MAX_PACK_TOKENS = 12_000


@dataclass(frozen=True, slots=True)
class Pack:
    # Any JSON value.
    content: Any
    cost: Cost
    # The brief whose words it repeats, so that forgetting one of those items erases the pack.
    brief: Brief | None = None


class Provider(Protocol):
    @property
    def name(self) -> str: ...

    def provide(self, run_id: str, step: Step, request: MemoryRequest) -> Pack:
        """May be called again for a step, if a crash came before its pack was journaled."""


class Recall:
    """What the project's memory holds on the query, packed to fit.

    A script cannot weigh a doubtful note, so `script` is given confirmed items only. `agent` is
    also given unconfirmed ones, marked, except those that another agent recorded.
    """

    name = "mneia"

    def __init__(self, store: Store) -> None:
        self._store = store

    def provide(self, run_id: str, step: Step, request: MemoryRequest) -> Pack:
        limit = request.budget.max_tokens_in
        for_script = request.scope == "script"
        asked = Request(
            request.query,
            # A brief's budget is at least one token, and no line fits in that.
            min(Request().budget if limit is None else max(limit, 1), MAX_PACK_TOKENS),
            relevant_only=True,
            confirmed_only=for_script,
            exclude=() if for_script else self._notes_of_others(step.agent),
        )
        brief = compose(self._store.db, self._store.binding, asked)
        content = {"text": brief.text, "citations": [line.id for line in brief.lines]}
        return Pack(content, Cost(tokens_in=brief.tokens), brief)

    def _notes_of_others(self, agent: str) -> set[str]:
        program = agent.rpartition("/")[2]
        # A step names a program, and an item the client that recorded it.
        client = next((each.name for each in clients.every() if program in each.commands), program)
        return item_rows.unconfirmed_of_other_clients(self._store.db, client)


_QUOTED_LINES = 8
_LINE_LENGTH = 240
# Tools often sign off with advice or a count, after the line that names the cause.
_CAUSE = re.compile(r"(?i)(?:error|exception|fatal|panic|failed)(?:\[\w+\])?:")


@dataclass(frozen=True, slots=True)
class Failure:
    run_id: str
    flow: Flow
    step: Step
    error: str
    # With its secrets masked.
    output: str


def propose(store: Store, actor: Actor, failure: Failure, given: Sequence[Item]) -> str | None:
    """The id of the dead end that the failure made or repeats; None if it was turned down."""
    step, flow = failure.step, failure.flow
    lines = _own_lines(failure.output, given)
    error = _tidy(failure.error) or "no error was given"
    cause = next(filter(_CAUSE.search, reversed(lines)), lines[-1] if lines else error)
    where = f"Step {step.id} of {flow.name}" if flow.name else f"Step {step.id}"
    ran = f"\nCommand: {shorten(_tidy(step.command), 400)}" if step.command else ""
    session = f"run:{failure.run_id}"
    quote = "\n".join(lines[-_QUOTED_LINES:]) or error
    source = f"run {failure.run_id}, step {step.id}"
    candidate = Candidate(
        "dead_end",
        shorten(redact(f"{where} failed: {cause}"), MAX_TITLE),
        f"Outcome: {shorten(error, 400)}{ran}",
        evidence=(Evidence(quote, verified=True, at=clock.now(), source=source, session=session),),
    )
    provenance = Provenance(session=session, extractor="flow")
    pipeline = Pipeline(store, actor)
    item_id = pipeline.take(candidate, provenance)
    return None if pipeline.captured.gone else item_id


def _own_lines(output: str, given: Sequence[Item]) -> list[str]:
    """The last lines, less those that repeat a pack: memory must not feed on itself."""
    texts = (one_line(text)[:60] for item in given for text in (item.title, item.body) if text)
    echoes = {"mneia-brief>", *(item.short_id for item in given), *texts}
    lines = (_tidy(without_colour(line)) for line in output.splitlines()[-200:])
    own = (line for line in lines if line and not any(echo in line for echo in echoes))
    return [shorten(line, _LINE_LENGTH) for line in own]


def _tidy(text: str) -> str:
    return one_line(without_home_paths(redact(text)))


# How much of the end of each output stream is journaled, in characters.
KEPT_OUTPUT = 8000

_ACTOR = Actor("flow", "script")


@dataclass(frozen=True, slots=True)
class Outcome:
    """How an attempt ended."""

    # "success", or else "worker_error", "timeout", "verification_failed" or "budget_exceeded".
    reason: str = SUCCESS
    # What went wrong, in a phrase.
    error: str = ""
    exit_code: int | None = None
    stdout: str = ""
    stderr: str = ""
    # Of the execution alone: the pack was charged when it was injected.
    cost: Cost = field(default_factory=Cost)


class PackRefusedError(RefusedError):
    """The step has no pack. Nothing was charged, and its attempt has ended."""


class Run:
    """A run of a flow, which is started if its id is new."""

    def __init__(
        self, store: Store, flow: Flow, run_id: str, provider: Provider | None = None
    ) -> None:
        self.store = store
        self.flow = flow
        self.provider = provider or Recall(store)
        self.history = RunHistory(store, run_id)
        with self._writing():
            if not self.history.entries:
                self._record(history.RUN_STARTED, {"spec_hash": flow.digest()}, {"flow": flow.name})
            elif self.history.entries[0].data["spec_hash"] != flow.digest():
                raise RefusedError(
                    f"The flow has changed since run {run_id} started.",
                    "Start a new run with another --run, or put the flow back as it was.",
                )

    def begin(self, step_id: str) -> int:
        """Start an attempt, and return its number. One that is still open counts as interrupted."""
        with self._writing():
            state = self._state(step_id)
            if state.succeeded:
                raise RefusedError(f"Step {step_id} has already succeeded.", "Start a new run.")
            if state.is_running:
                self._record(history.ATTEMPT_INTERRUPTED, self._step_and_attempt(step_id))
            attempt = state.attempts + 1
            self._record(history.ATTEMPT_STARTED, {"step_id": step_id, "attempt": attempt})
        return attempt

    def inject(self, step_id: str) -> Entry:
        """The step's `memory.injected` entry. Only the first call asks the provider and charges."""
        step = self.flow.step(step_id)
        request, state = memory_of(step), self._state(step_id)
        with self._writing():
            if not (state.injection or state.is_running):
                self.begin(step_id)
        while not state.injection:
            # Outside any transaction: a slow provider must not hold the store.
            pack = self._provide(step, request)
            with self._writing():
                if not state.injection:
                    self._append_pack(step_id, request, pack)
        if state.injection.text is None:
            raise RefusedError(
                f"The pack of step {step_id} held an item that has been forgotten, and was erased.",
                "A step never gets a second pack. Start a new run with another --run.",
            )
        return state.injection

    def complete(self, step_id: str, outcome: Outcome) -> None:
        """End the step's attempt. A last failure ends the run, and so does a last success."""
        self._complete(self.flow.step(step_id), outcome, was_executed=True)

    def _complete(self, step: Step, outcome: Outcome, *, was_executed: bool) -> None:
        # Masked before it is cut, since half a secret is no longer recognised.
        stdout, stderr = redact(outcome.stdout), redact(outcome.stderr)
        with self._writing():
            state = self._running(step.id)
            if fault := self._fault(outcome.cost):
                raise RefusedError(f"Step {step.id} cannot be charged: {fault}.", "Correct it.")
            given = self.history.injected_items
            items = self.store.items(given)
            # Output may repeat a pack, and so the words of an item forgotten while the step ran.
            is_erased = len(items) < len(given)
            has_failed = outcome.reason != SUCCESS and state.failures + 1 >= step.max_iterations
            lesson = None
            if has_failed and was_executed:
                output = stderr if stderr.strip() else stdout
                if is_erased:
                    output = ""
                failure = Failure(self.history.id, self.flow, step, outcome.error, output)
                lesson = propose(self.store, _ACTOR, failure, items)
            data = self._step_and_attempt(step.id) | {
                "completionReason": outcome.reason,
                "exit_code": outcome.exit_code,
                "budget": outcome.cost.to_json(),
                "cited": _cited(state.injection, f"{stdout}\n{stderr}"),
                "lesson": lesson,
                "items": [*given, lesson] if lesson else given,
            }
            kept = {"stdout": stdout[-KEPT_OUTPUT:], "stderr": stderr[-KEPT_OUTPUT:]}
            text = None if is_erased else {"error": outcome.error} | kept
            self._record(history.STEP_COMPLETED, data, text)
            if has_failed or (outcome.reason == SUCCESS and self._is_last(step)):
                ending = {
                    "completionReason": "step_failed" if has_failed else SUCCESS,
                    "budget_total": (self.history.total + outcome.cost).to_json(),
                }
                self._record(history.RUN_COMPLETED, ending)

    def _is_last(self, step: Step) -> bool:
        return all(s is step or self.history.steps[s.id].succeeded for s in self.flow.steps)

    def _provide(self, step: Step, request: MemoryRequest) -> Pack:
        try:
            pack = self.provider.provide(self.history.id, step, request)
            json.dumps(pack.content, allow_nan=False)
        except Exception as error:  # Any fault of a provider's is an outcome of the attempt.
            raise self._refuse(step, "worker_error", f"the provider failed: {error}") from error
        if fault := self._fault(pack.cost) or request.budget.overrun(pack.cost):
            raise self._refuse(step, "budget_exceeded", f"its pack was refused: {fault}")
        return pack

    def _refuse(self, step: Step, reason: str, error: str) -> PackRefusedError:
        self._complete(step, Outcome(reason, error), was_executed=False)
        return PackRefusedError(
            f"Step {step.id} did not start, because {redact(error).rstrip('.')}.",
            "Nothing was charged. Correct that and try again.",
        )

    def _append_pack(self, step_id: str, request: MemoryRequest, pack: Pack) -> None:
        self._running(step_id)
        if not self.provider.name.strip():
            raise RefusedError("The provider has no name.", "Give it one: the journal records it.")
        if fault := self._fault(pack.cost):
            raise RefusedError(f"Step {step_id} cannot be charged: {fault}.", "Start a new run.")
        entry = pack.brief.to_entry(_ACTOR) if pack.brief else _as_brief(pack, request)
        if len(self.store.items(entry.data["items"])) < len(entry.data["items"]):
            return  # One was forgotten since the pack was made, so it is made again.
        data = self._step_and_attempt(step_id) | {
            "provider": self.provider.name,
            "scope": request.scope,
            "limits": request.budget.to_json(),
            "cost": pack.cost.to_json(),
        }
        text = {"task": request.query, "pack": pack.content}
        self._record(MEMORY_INJECTED, entry.data | data, (entry.text or {}) | text)

    def _fault(self, cost: Cost) -> str | None:
        if not cost.is_well_formed:
            return f"its cost is malformed, {cost.to_json()}"
        if not (self.history.total + cost).is_well_formed:
            return "the run's count of tokens would overflow"
        return None

    def _state(self, step_id: str) -> StepState:
        return self.history.steps[self.flow.step(step_id).id]

    def _running(self, step_id: str) -> StepState:
        if not (state := self._state(step_id)).is_running:
            raise RefusedError(f"Step {step_id} has no attempt under way.", "Begin one first.")
        return state

    def _step_and_attempt(self, step_id: str) -> dict[str, Any]:
        return {"step_id": step_id, "attempt": self._state(step_id).attempts}

    def _record(self, type: str, data: dict[str, Any], text: dict[str, Any] | None = None) -> None:
        data = data | {"start": self.history.start}
        self.store.record(Entry(type, _ACTOR, data, text, subject=self.history.subject))

    @contextmanager
    def _writing(self) -> Iterator[None]:
        # The history is read before any write and after the commit, so never what may roll back.
        with self.store.transaction():
            self.history.catch_up()
            yield
        if not self.store.db.in_transaction:
            self.history.catch_up()


def memory_of(step: Step) -> MemoryRequest:
    if step.memory is None:
        raise UsageError(
            f"Step {step.id} declares no memory.", "Give it `memory:` with scope, query and budget."
        )
    return step.memory


def as_json_text(content: Any) -> str:
    """A pack as a step is handed it."""
    return json.dumps(content, ensure_ascii=False, separators=(",", ":"))


def _as_brief(pack: Pack, request: MemoryRequest) -> Entry:
    """Another provider's pack, in the shape that everything which reads a brief expects."""
    tokens, limit = pack.cost.tokens_in, request.budget.max_tokens_in
    data = {"items": [], "tokens": tokens, "budget": limit or tokens, "omitted": 0}
    return Entry(MEMORY_INJECTED, _ACTOR, data, {"text": as_json_text(pack.content)})


def _cited(injection: Entry | None, output: str) -> list[str]:
    """The pack's items whose ids the step wrote. Printing the whole pack cites nothing."""
    if injection is None or injection.text is None:
        return []
    for echo in (as_json_text(injection.text["pack"]), injection.text["text"]):
        output = output.replace(echo, "")
    return [item_id for item_id in injection.data["items"] if item_id[:SHORT_ID] in output]
