"""A failed step leaves a candidate dead end, for a person to turn into a lesson."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass

from mneia_tui.base import clock
from mneia_tui.capture.pipeline import Pipeline
from mneia_tui.flows.spec import Flow, Step
from mneia_tui.memory.actor import Actor
from mneia_tui.memory.item import MAX_TITLE, Candidate, Evidence, Item, Provenance
from mneia_tui.memory.store import Store
from mneia_tui.text.home_paths import without_home_paths
from mneia_tui.text.plaintext import one_line, shorten, without_colour
from mneia_tui.text.redaction import redact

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
