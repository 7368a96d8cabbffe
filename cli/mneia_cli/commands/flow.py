"""`flow check`, `flow run`, `flow inject` and `flow replay`."""

from __future__ import annotations

from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from mneia_cli import options, output
from mneia_cli.options import AsJson
from mneia_tui.errors import MneiaError
from mneia_tui.memory import journal
from mneia_tui.memory.journal import SHORT_ID, Entry
from mneia_tui.memory.store import Store
from mneia_tui.review.page import Paragraph, paragraph
from mneia_tui.text.plaintext import plural

if TYPE_CHECKING:
    from mneia_tui.flows import RunHistory

FlowFile = Annotated[Path, typer.Argument(metavar="FILE", help="The flow, in YAML or JSON.")]
RunId = Annotated[str, typer.Option("--run", metavar="ID", help="A name for this run.")]


def register(app: typer.Typer) -> None:
    flow = typer.Typer(
        help="Give the steps of a workflow their memory.\n\n"
        "Example: mneia flow run release.yaml --run 42"
    )
    for command in (check, run, inject, replay):
        flow.command()(command)
    app.add_typer(flow, name="flow", rich_help_panel=options.EXCHANGE)


def check(file: FlowFile, as_json: AsJson = False) -> None:
    """Check a flow, naming the step and key of each error.

    Example: mneia flow check release.yaml
    """
    from mneia_tui.flows import FlowError, load_flow
    from mneia_tui.flows.runner import beyond_the_runner

    try:
        flow = load_flow(file)
    except FlowError as error:
        if as_json:
            output.emit(True, {"valid": False, "problems": list(map(asdict, error.problems))}, "")
        raise
    asking = sum(step.memory is not None for step in flow.steps)
    text = f"{file} is valid: {plural(len(flow.steps), 'step')}, {asking:,} with memory."
    if obstacle := beyond_the_runner(flow):
        text += f"\nIt is for another engine and `flow inject`: {obstacle}."
    compiled = {"spec": flow.to_json(), "spec_hash": flow.digest(), "runnable": obstacle is None}
    output.emit(as_json, {"valid": True, "problems": []} | compiled, text)


def run(file: FlowFile, run_id: RunId, as_json: AsJson = False) -> None:
    """Run a flow's commands, each with its pack in RELAYFLOW_MEMORY. Run it again to resume.

    Example: mneia flow run release.yaml --run 42
    """
    from mneia_tui.flows import load_flow, run_flow

    def show(entry: Entry) -> None:
        if not as_json and (lines := _lines(entry)):
            output.show(lines)

    flow = load_flow(file)
    with Store.open() as store:
        history = run_flow(store, flow, run_id, on_entry=show)
    output.emit(as_json, history.to_json(), _summary(history))
    if history.outcome != "success":
        raise _failure(history.entries[-2])


def inject(
    file: FlowFile,
    step: Annotated[str, typer.Argument(help="The step's id.")],
    run_id: RunId,
    as_json: AsJson = False,
) -> None:
    """Print a step's pack as JSON, for another engine. A run and step always get the same one.

    Example: mneia flow inject release.yaml notes --run 42
    """
    from mneia_tui.flows import Run, load_flow
    from mneia_tui.flows.run import as_json_text, memory_of

    flow = load_flow(file)
    memory_of(flow.step(step))  # A mistaken step must not start a run.
    with Store.open() as store:
        started = Run(store, flow, run_id)
        entry = started.history.envelope(started.inject(step))
    data = {"run_id": run_id, "entries": [entry], "budget_total": started.history.total.to_json()}
    output.emit(as_json, data, as_json_text(entry["payload"]["pack"]))


def replay(
    run_id: Annotated[str, typer.Argument(metavar="ID", help="The run's name.")],
    as_json: AsJson = False,
) -> None:
    """Print a run from the journal: what each step was given, and what it did.

    Example: mneia flow replay 42
    """
    from mneia_tui import flows

    with Store.open() as store:
        history = flows.replay(store, run_id)
    page = [line for entry in history.entries for line in _lines(entry, with_pack=True)]
    output.emit(as_json, history.to_json(), [*page, paragraph(_summary(history))])


def _lines(entry: Entry, *, with_pack: bool = False) -> list[Paragraph]:
    from mneia_tui.flows import history
    from mneia_tui.recall import brief

    data = entry.data
    if entry.type == history.ATTEMPT_STARTED:
        again = f" · attempt {data['attempt']}" if data["attempt"] > 1 else ""
        return [paragraph((data["step_id"], "accent"), (again, "muted"))]
    if entry.type == history.ATTEMPT_INTERRUPTED:
        return [paragraph((f"Attempt {data['attempt']} of {data['step_id']} was cut off.", "warn"))]
    if entry.type == journal.MEMORY_INJECTED:
        size = f"{plural(len(data['items']), 'item')}, {plural(data['tokens'], 'token')}"
        head = paragraph((f"  memory: {size} · pack {entry.id[:SHORT_ID]}", "muted"))
        return [head, *_quoted(brief.text_of(entry) if with_pack else "")]
    return _ending(data, entry.text) if entry.type == history.STEP_COMPLETED else []


def _ending(data: dict[str, Any], text: dict[str, Any] | None) -> list[Paragraph]:
    if text is None:
        text = {"stdout": "This output was erased with a forgotten item.", "stderr": ""}
    cited = "".join(f" [{item_id[:SHORT_ID]}]" for item_id in data["cited"])
    reason = data["completionReason"]
    verdict = "done" if reason == "success" else f"failed: {text.get('error') or reason}"
    last = paragraph(
        (f"  {verdict}", "good" if reason == "success" else "bad"),
        (cited and f" · cited{cited}", "muted"),
    )
    return [*_quoted(text["stdout"]), *_quoted(text["stderr"]), last]


def _quoted(text: str) -> list[Paragraph]:
    return [paragraph(text.rstrip(), gutter="  │ ")] if text.strip() else []


def _summary(history: RunHistory) -> str:
    ending = {None: "is unfinished", "success": "succeeded"}.get(history.outcome, "failed")
    total = history.total
    spend = f"{total.tokens_in:,} tokens in, {total.tokens_out:,} out, ${total.dollars}"
    return f"Run {history.id} {ending}. Spent: {spend}."


def _failure(completion: Entry) -> MneiaError:
    data = completion.data
    error = (completion.text or {}).get("error") or data["completionReason"]
    lesson = data["lesson"] and f"It is kept as dead end {data['lesson'][:SHORT_ID]}. "
    return MneiaError(
        f"Step {data['step_id']} failed: {error.rstrip('.')}.",
        f"{lesson or ''}The same command tries the step again, with the same pack; "
        "a new --run asks memory afresh.",
    )
