"""`install` and `uninstall`."""

from __future__ import annotations

from contextlib import nullcontext
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from mneia_cli import options, output
from mneia_cli.options import AsJson
from mneia_tui.base import git
from mneia_tui.clients import NAMES, named
from mneia_tui.errors import NotSetUpError
from mneia_tui.memory.actor import agent_shell, refuse_in_agent_shell
from mneia_tui.memory.binding import find_binding
from mneia_tui.memory.store import Store
from mneia_tui.review.page import BLANK, Paragraph, paragraph
from mneia_tui.text.plaintext import plural

if TYPE_CHECKING:
    from mneia_cli.installer import Plan

Clients = Annotated[
    list[str] | None,
    typer.Option(
        "--client",
        metavar="NAME",
        help=f"{', '.join(NAMES[:-1])} or {NAMES[-1]}. Repeat it for more.",
    ),
]
ScopeOption = Annotated[
    Literal["project", "user"] | None,
    typer.Option(help="The repository's settings, or your own."),
]
DryRun = Annotated[bool, typer.Option("--dry-run", help="Show the changes and write nothing.")]


def register(app: typer.Typer) -> None:
    app.command(rich_help_panel=options.SET_UP)(install)
    app.command(rich_help_panel=options.SET_UP)(uninstall)


def install(
    clients: Clients = None,
    scope: ScopeOption = None,
    dry_run: DryRun = False,
    as_json: AsJson = False,
) -> None:
    """Add mneia's hooks and MCP server to your agent clients: by default, all that are found.

    They go into your own settings, and so work in every repository. `--scope project` writes
    them into this repository, for the team.

    Example: mneia install --client codex --dry-run
    """
    from mneia_cli.installer import Problem, plan_install

    root, unbound = _repository()
    plan = plan_install(root, clients or (), scope)
    if unbound:
        plan.warnings.append(Problem(unbound.message, unbound.fix))
    _carry_out(plan, dry_run, as_json)
    if output.has_terminal() and not (dry_run or as_json or agent_shell()):
        _offer_model(is_bound=unbound is None)


def uninstall(
    clients: Clients = None,
    scope: ScopeOption = None,
    dry_run: DryRun = False,
    as_json: AsJson = False,
) -> None:
    """Take mneia out of your own client settings, and this repository's. The memory stays.

    Other repositories that have it in their files are named.

    Example: mneia uninstall --client cursor --scope project
    """
    from mneia_cli.installer import plan_uninstall

    if not dry_run:
        refuse_in_agent_shell("disconnect mneia")
    _carry_out(plan_uninstall(_repository()[0], clients or (), scope), dry_run, as_json)


def _offer_model(*, is_bound: bool) -> None:
    from mneia_tui.capture import backfill
    from mneia_tui.hooks import background
    from mneia_tui.review import consent

    with Store.open() if is_bound else nullcontext() as store:
        sessions = backfill.recent_sessions(store) if store else []
        question = consent.open_question(store.binding.root if store else None, sessions)
        if question is None:
            return
        key = ""
        while key in ("", "l"):
            if key:
                question.switch_cheaper()
            output.show([BLANK, paragraph((question.heading, "strong")), *question.page("l")])
            output.say("m agrees; any other key declines.")
            key = typer.getchar() or "n"
        if key != "m":
            output.say(consent.decline())
            return
        output.say(question.accept(store))
        if store and sessions:
            background.start(store.binding.root, "catch-up")
            output.say("Past sessions are being read. `mneia` shows their cards as they come.")


def _repository() -> tuple[Path | None, NotSetUpError | None]:
    """The top folder, and why its hooks would stay silent."""
    top = git.top_level(".")
    try:
        bound = Path(find_binding().root)
    except NotSetUpError as error:
        return top, error
    return top or bound, None


def _carry_out(plan: Plan, dry_run: bool, as_json: bool) -> None:
    from mneia_cli.installer import apply_plan

    if plan.changes and not as_json:
        output.show(_changes(plan))
        if output.has_terminal() and not dry_run and not _agrees(plan):
            output.say("Nothing was changed.")
            raise typer.Exit(1)
    if not dry_run:
        apply_plan(plan)
    data = {
        "files": [change.to_json() for change in plan.changes],
        "dry_run": dry_run,
        "approvals": plan.approvals,
        "warnings": [warning.to_json() for warning in plan.warnings],
    }
    output.emit(as_json, data, _outcome(plan, dry_run))


def _agrees(plan: Plan) -> bool:
    """The changes may have filled the screen, so their gist stands beside the question."""
    if len(titles := [named(name).title for name in plan.changed_clients]) > 1:
        output.say(f"This is for {', '.join(titles)}. To choose among them, use --client NAME.")
    return typer.confirm(f"Change {plural(len(plan.changes), 'file')}?", default=True)


def _changes(plan: Plan) -> list[Paragraph]:
    page: list[Paragraph] = []
    for change in plan.changes:
        title = named(change.client).title
        page.append(paragraph((f"{title}: ", "accent"), f"{change.action} {change.path}"))
        page += [
            paragraph((line, "good" if line.startswith("+") else "bad"), gutter="  ")
            for line in change.diff.splitlines()
        ]
        page.append(BLANK)
    return page


def _outcome(plan: Plan, dry_run: bool) -> list[Paragraph]:
    files = plural(len(plan.changes), "file")
    if plan.changes:
        summary = f"Would change {files}. Nothing was written." if dry_run else f"Changed {files}."
    elif plan.action == "uninstall":
        summary = "Nothing to remove."
    else:
        summary = "Already installed." if plan.scopes else "Nothing was installed."
    page = [paragraph((summary, "strong"))]
    if plan.approvals and not dry_run:
        page += [BLANK, paragraph("Left for you to do, once in each client:")]
        page += [
            paragraph((f"{named(name).title}: ", "accent"), step, gutter="  ")
            for name, step in plan.approvals.items()
            if name in plan.changed_clients or not plan.changes
        ]
    for warning in plan.warnings:
        page += [BLANK, paragraph((warning.message, "warn")), paragraph(warning.fix)]
    return page
