"""`markitect validate`, `markitect plan` and `markitect lifecycle`."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from mneia_cli import options, output
from mneia_cli.options import AsJson
from mneia_tui.errors import BadInputError
from mneia_tui.memory.store import Store
from mneia_tui.review.page import Paragraph, Tone, paragraph
from mneia_tui.text.plaintext import one_line, plural, shorten

if TYPE_CHECKING:
    from mneia_tui.interop.markitect import Diagnostic

ProfileFile = Annotated[Path, typer.Option(metavar="FILE", help="A memory profile.")]
GraphFile = Annotated[
    Path | None, typer.Option(metavar="FILE", help="A graph; by default, this project's memory.")
]

_TONES: dict[str, Tone] = {"error": "bad", "warning": "warn", "info": "muted"}
_MOST_LINES = 200


def register(app: typer.Typer) -> None:
    markitect = typer.Typer(
        help="Validate and plan with Markitect's memory contracts.\n\n"
        "Example: mneia markitect validate profile.yaml"
    )
    for command in (validate, plan, lifecycle):
        markitect.command()(command)
    app.add_typer(markitect, name="markitect", rich_help_panel=options.EXCHANGE)


def validate(
    file: Annotated[Path, typer.Argument(help="A profile, graph or selection, in YAML or JSON.")],
    as_json: AsJson = False,
) -> None:
    """Check a document against its contract. Errors exit 1; warnings do not.

    Example: mneia markitect validate profile.yaml
    """
    from mneia_tui.interop.markitect import validate_file

    diagnostics = validate_file(file)
    errors = sum(found.severity == "error" for found in diagnostics)
    data = {"valid": not errors, "diagnostics": [found.to_json() for found in diagnostics]}
    verdict = [] if errors else [paragraph(f"{file} is valid.")]
    output.emit(as_json, data, [*_listed(diagnostics), *verdict])
    if errors:
        raise BadInputError(f"{file} has {plural(errors, 'error')}.", "Correct it and try again.")


def plan(
    task: Annotated[list[str], typer.Argument(help="What is about to be done.")],
    profile: ProfileFile,
    graph: GraphFile = None,
    as_json: AsJson = False,
) -> None:
    """Select what a task should be given, under a profile. --json has the package request.

    Example: mneia markitect plan "add refunds" --profile profile.yaml --json
    """
    from mneia_tui.interop import markitect

    rules = markitect.Profile.load(profile)
    with Store.open() as store:
        if graph:
            nodes = markitect.Graph.load(graph)
        else:
            nodes = markitect.Graph(markitect.project_graph(store))
        planned = markitect.plan_activation(" ".join(task), rules, nodes)
        markitect.record_plan(store, planned)
    request = planned.package_request
    lines = [
        paragraph(
            (f"{item['id']}  ", "muted"), shorten(one_line(item["text"]), 80), aside=item["reason"]
        )
        for item in request["items"]
    ]
    summary = (
        f"Selected {plural(len(lines), 'node')}, {plural(request['tokens'], 'token')}; "
        f"{request['omitted']:,} left out, {request['denied']:,} denied by policy."
    )
    page = [*_capped(lines), *_listed(planned.diagnostics), paragraph(summary)]
    output.emit(as_json, planned.to_json(), page)


def lifecycle(profile: ProfileFile, graph: GraphFile = None, as_json: AsJson = False) -> None:
    """Plan what a profile does to ageing memory. Nothing is carried out; reviews are queued.

    Example: mneia markitect lifecycle --profile profile.yaml
    """
    from mneia_tui.interop import markitect

    rules = markitect.Profile.load(profile)
    if graph:
        actions = markitect.plan_lifecycle(rules, markitect.Graph.load(graph))
    else:
        with Store.open() as store:
            nodes = markitect.Graph(markitect.project_graph(store))
            actions = markitect.queue_reviews(store, rules, markitect.plan_lifecycle(rules, nodes))
    lines = [
        paragraph(
            (f"{action.action:<17}", "accent"),
            (f"{action.node_id}  ", "muted"),
            f"to {action.to_phase}: " if action.to_phase else "",
            action.reason,
            aside=f"review {action.review or 'needed'}" if action.requires_review else "",
        )
        for action in actions
    ]
    summary = f"{plural(len(actions), 'action')} planned; none was carried out."
    if waiting := {action.node_id for action in actions if action.review == "waiting"}:
        summary += f"\n{plural(len(waiting), 'card')} to review: run `mneia`."
    data = {"dry_run": True, "actions": [action.to_json() for action in actions]}
    output.emit(as_json, data, [*_capped(lines), paragraph(summary)])


def _listed(diagnostics: Sequence[Diagnostic]) -> list[Paragraph]:
    return _capped(
        [paragraph((f"{d.severity}: ", _TONES[d.severity]), d.message) for d in diagnostics]
    )


def _capped(lines: list[Paragraph]) -> list[Paragraph]:
    more = len(lines) - _MOST_LINES
    rest = [paragraph((f"… and {more:,} more, which --json lists.", "muted"))] if more > 0 else []
    return [*lines[:_MOST_LINES], *rest]
