"""`doctor`."""

from __future__ import annotations

import shlex
from dataclasses import asdict
from typing import Annotated

import typer

from mneia_cli import options, output
from mneia_cli.options import AsJson
from mneia_tui.base import clock
from mneia_tui.base.check import Check
from mneia_tui.base.settings import extractor_name, uses_a_model
from mneia_tui.capture import markers, pauses
from mneia_tui.errors import NotSetUpError
from mneia_tui.lifecycle import notices
from mneia_tui.memory.binding import Binding, find_binding
from mneia_tui.review import status
from mneia_tui.review.page import BLANK, Paragraph, Span, paragraph
from mneia_tui.text.plaintext import plural

_MARKS: dict[str, Span] = {"ok": ("✓", "good"), "warn": ("!", "warn"), "fail": ("✗", "bad")}
_NAME_WIDTH = 16


def register(app: typer.Typer) -> None:
    app.command(rich_help_panel=options.SET_UP)(doctor)


def doctor(
    repair: Annotated[
        bool, typer.Option("--repair", help="Mend a damaged store, keeping the damaged file.")
    ] = False,
    as_json: AsJson = False,
) -> None:
    """Check the binding, home folder, settings, store, last capture, model, pause and clients.

    Each problem comes with its fix. Exits 1 if a check fails.

    Example: mneia doctor --repair
    """
    from mneia_cli.doctor import check_clients, check_home
    from mneia_tui import config
    from mneia_tui.memory.db import diagnosis
    from mneia_tui.memory.db.repair import repair as repair_store

    try:
        binding, unbound = find_binding(), None
        checks = [Check("binding", "ok", f"{binding.name} in {binding.root}")]
    except NotSetUpError as error:
        binding, unbound = None, error
        checks = [Check.failed("binding", error)]
    checks += [check_home(), *config.checks()]
    repaired = repair_store(binding) if repair and binding else ""
    if binding:
        checks += [diagnosis.diagnose(binding).check, _last_capture(binding)]
    checks += [_card_writer(), *_pause(binding)]
    checks += check_clients(binding)

    failed = sum(check.status == "fail" for check in checks)
    page = [paragraph(repaired or "Nothing was repaired."), BLANK] if repair else []
    page += [line for check in checks for line in _lines(check)]
    page += [BLANK, paragraph(f"{plural(failed, 'check')} failed.")] if failed else []
    data = {"ok": not failed, "checks": list(map(asdict, checks)), "repaired": repaired or None}
    output.emit(as_json, data, page)
    if unbound and as_json:
        raise unbound
    raise typer.Exit(unbound.exit_code if unbound else int(failed > 0))


def _card_writer() -> Check:
    if uses_a_model():
        return Check("model", "ok", f"extractor.name is {extractor_name()}; see `mneia status`.")
    return Check(
        "model", "warn", "It is off: cards come from your agent and plain rules.", status.TURN_ON
    )


def _pause(binding: Binding | None) -> list[Check]:
    if binding and pauses.in_force(binding):
        return [Check("pause", "warn", "Nothing is captured or told here.", "Run `mneia resume`.")]
    return []


def _last_capture(binding: Binding) -> Check:
    if not (failures := notices.standing_failures(binding)):
        return Check("capture", "ok", "No failure stands.")
    last = failures[0]
    others = f" ({len(failures) - 1:,} more before it)" if failures[1:] else ""
    retry = ""
    if any(last.transcript in marker.tried for marker in markers.every(binding)):
        retry = " Then `mneia catch-up` reads what was missed."
    elif last.transcript != notices.HOOK:
        retry = f" Then run `mneia checkpoint --transcript {shlex.quote(last.transcript)}`."
    return Check(
        "capture", "fail", f"Failed {clock.ago(last.at)}{others}: {last.message}", last.fix + retry
    )


def _lines(check: Check) -> list[Paragraph]:
    name: Span = (f" {check.name:<{_NAME_WIDTH}}", "strong")
    page = [paragraph(_MARKS[check.status], name, check.message)]
    if check.fix:
        page.append(paragraph((check.fix, "muted"), gutter=" " * (_NAME_WIDTH + 2)))
    return page
