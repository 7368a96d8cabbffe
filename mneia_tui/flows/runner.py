"""The local runner: a flow's shell commands, one at a time, in dependency order."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress

from mneia_tui.errors import RefusedError
from mneia_tui.flows.history import RunHistory, payload
from mneia_tui.flows.providers import Provider
from mneia_tui.flows.run import PackRefusedError, Run, as_json_text
from mneia_tui.flows.shell import Shell
from mneia_tui.flows.spec import Flow, Step
from mneia_tui.memory.journal import Entry
from mneia_tui.memory.store import Store

# Keys that change nothing about what a run does, but for the pause between attempts.
_HARMLESS = ("description", "retry", "cli", "agents")


def run_flow(
    store: Store,
    flow: Flow,
    run_id: str,
    provider: Provider | None = None,
    on_entry: Callable[[Entry], None] = lambda entry: None,
) -> RunHistory:
    """Start or resume a run, and go on until a step has failed or all have succeeded.

    `on_entry` is told of each new entry once it is committed.
    """
    if obstacle := beyond_the_runner(flow):
        raise RefusedError(
            f"`flow run` runs plain shell commands, and {obstacle}.",
            "Run the flow in its own engine, and fetch each pack with `mneia flow inject`.",
        )
    shell = Shell(store.binding, RunHistory(store, run_id).id)
    with shell.held():
        run = Run(store, flow, run_id, provider)
        told = len(run.history.entries)

        def tell() -> None:
            nonlocal told
            for entry in run.history.entries[told:]:
                on_entry(entry)
            told = len(run.history.entries)

        for step in flow.in_order():
            while not run.history.steps[step.id].succeeded:
                _attempt(run, step, shell, tell)
                tell()
                if run.history.outcome:
                    return run.history
    return run.history


def beyond_the_runner(flow: Flow) -> str | None:
    """The first thing that the flow asks for and the local runner would have to ignore."""
    for step in flow.steps:
        if step.type != "deterministic":
            return f"step {step.id} is an {step.type} step"
        checks = (f"a {kind} check" for kind in step.verification if kind != "output_contains")
        for wish in (*checks, *(f"`{key}`" for key in step.others if key not in _HARMLESS)):
            return f"step {step.id} has {wish}"
    return next((f"the flow has `{key}`" for key in flow.others if key not in _HARMLESS), None)


def _attempt(run: Run, step: Step, shell: Shell, tell: Callable[[], None]) -> None:
    if run.history.steps[step.id].injection:
        run.inject(step.id)  # An erased pack is refused before another attempt is opened.
    run.begin(step.id)
    with suppress(PackRefusedError):  # The refusal is journaled as the attempt's end.
        memory = as_json_text(payload(run.inject(step.id))["pack"]) if step.memory else None
        tell()
        run.complete(step.id, shell.run(step, memory))
