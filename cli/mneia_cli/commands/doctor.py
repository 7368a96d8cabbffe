"""`doctor`: the home folder, the store, the settings, and whether each client reaches mneia."""

from __future__ import annotations

import errno
import json
import os
import shlex
import shutil
import subprocess
import tempfile
import threading
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from mneia_cli import options, output
from mneia_cli.hooks import EXTRACTING, PROBE
from mneia_cli.installer import Inspection, Installation, inspect_client, shell
from mneia_cli.installer.inspection import reinstall
from mneia_cli.options import AsJson
from mneia_tui.base import clock, files, home
from mneia_tui.base.check import Check
from mneia_tui.base.settings import extractor_name, uses_a_model
from mneia_tui.capture import markers, pauses
from mneia_tui.clients import Client, every
from mneia_tui.errors import MneiaError, NotSetUpError
from mneia_tui.hooks import notices
from mneia_tui.memory.binding import Binding, find_binding
from mneia_tui.review import status
from mneia_tui.review.page import BLANK, Paragraph, Span, paragraph
from mneia_tui.text.plaintext import one_line, plural, shorten

_PATIENCE_SECONDS = 30
_GREETING = {
    "jsonrpc": "2.0",
    "id": 1,
    "method": "initialize",
    "params": {
        "protocolVersion": "2025-06-18",
        "capabilities": {},
        "clientInfo": {"name": "mneia-doctor", "version": "1"},
    },
}
_LOW_BYTES = 50 * files.MIB
_PROBE_BYTES = 64 * 1024
_FOLDERS = ("", "stores", "sessions", "spool", "failures", "backups", "projects")


def check_home() -> Check:
    try:
        folder = home.folder()
        for name in _FOLDERS:
            if os.path.isdir(folder := home.path(name)):
                # Permission bits say nothing of a read-only mount or a quota.
                with tempfile.TemporaryFile(dir=folder) as probe:
                    probe.write(bytes(_PROBE_BYTES))
                    probe.flush()
        free = shutil.disk_usage(home.path()).free
    except MneiaError as error:
        return Check.failed("home", error)
    except OSError as error:
        if error.errno in (errno.ENOSPC, errno.EDQUOT):
            return Check("home", "fail", f"The disk of {home.path()} is full.", "Free some space.")
        fix = "Make it writable, or point MNEIA_HOME at a folder that is."
        return Check("home", "fail", f"Cannot write in {folder}: {error.strerror}.", fix)
    if free < _LOW_BYTES:
        message = f"The disk of {home.path()} has only {free / files.MIB:.0f} MiB free."
        return Check("home", "warn", message, "Free some space.")
    return Check("home", "ok", home.path())


def check_clients(binding: Binding | None) -> list[Check]:
    with ThreadPoolExecutor() as pool:
        reports = pool.map(lambda client: list(_check(client, binding)), every())
        checks = [check for report in reports for check in report]
    return checks or [Check("clients", "warn", "No client was found.", "Run `mneia install`.")]


def _check(client: Client, binding: Binding | None) -> Iterator[Check]:
    root = Path(binding.root) if binding else None
    found = inspect_client(client.name, root)
    faults = [Check(client.name, "fail", each.message, each.fix) for each in found.problems]
    for installation in () if faults else found.installations:
        faults += _try(client, installation, root)
    if found.plugin_is_on and not found.installations and not faults:
        faults += _try_plugin(client, root)
    if faults:
        yield from faults
    elif found.installed:
        yield _working(client, found, binding)
    elif found.detected:
        fix = f"Run `mneia install --client {client.name}`."
        yield Check(client.name, "warn", f"{client.title} is here, but not connected.", fix)
    for each in () if found.plugin_is_on else found.installations:
        if each.lacks_command:
            message = f"`{client.review_command}` is missing from this installation."
            yield Check(client.name, "warn", message, reinstall(client, each.scope))
        elif each.lacks_mod:
            message = "The mod that opens the app is missing, changed, or from another version."
            yield Check(client.name, "warn", message, reinstall(client, each.scope))


def _working(client: Client, found: Inspection, binding: Binding | None) -> Check:
    if not client.events:
        return Check(client.name, "ok", "The MCP server answers.")
    works = f"{'The plugin is on. ' if found.plugin_is_on else ''}Hooks and MCP server answer"
    note = ""
    if client.needs_trust_in and not any(each.mcp_is_trusted for each in found.installations):
        note = (
            f" `{client.needs_trust_in}` cannot ask before a call, so it offers no mneia tool: "
            'give it --yolo, or add "trust": true to the server that `install` writes.'
        )
    if binding and not any(marker.client == client.name for marker in markers.every(binding)):
        scope = found.installations[0].scope if found.installations else "user"
        message = f"{works}, but {client.title} has not run a hook here yet.{note}"
        return Check(client.name, "warn", message, client.approvals[scope])
    return Check(client.name, "ok", f"{works}.{note}")


def _try_plugin(client: Client, root: Path | None) -> Iterator[Check]:
    """The plugin starts mneia by name and through git."""
    line = shell.in_any_shell(f"mneia hook session-start --client {client.name}")
    fix = "Install mneia again: `uv tool install .` or `pipx install .` in its clone."
    if fault := _hook_fault("session-start", line, root):
        yield Check(client.name, "fail", f"The plugin's hook {fault}", fix)
    if fault := _server_fault(("mneia", "mcp"), {}, root):
        yield Check(client.name, "fail", f"The plugin's MCP server {fault}", fix)


def _try(client: Client, found: Installation, root: Path | None) -> Iterator[Check]:
    fix = reinstall(client, found.scope)
    if found.scope == "project" and not _is_as_installed(found):
        message = "The repository's entries were changed by hand, so they were not run."
        yield Check(client.name, "warn", message, f"Read them, or restore them. {fix}")
        return
    for hook, line in found.hooks.items():
        if found.scope == "project":  # The repository's own text is never handed to a shell.
            line = shell.in_any_shell(f"mneia hook {hook} --client {client.name}")
        if fault := _hook_fault(hook, line, root):
            yield Check(client.name, "fail", f"The {hook} hook {fault}", fix)
            break
    variables = found.mcp_env if found.scope == "user" else {}
    if found.mcp_argv and (fault := _server_fault(found.mcp_argv, variables, root)):
        yield Check(client.name, "fail", f"The MCP server {fault}", fix)


def _is_as_installed(found: Installation) -> bool:
    """Anyone can commit a command. The doctor runs only the ones that mneia itself would write."""
    is_ours = (found.mcp_argv or ())[:2] in ((), ("mneia", "mcp"))
    return is_ours and all(map(shell.is_by_name, found.hooks.values()))


def _hook_fault(hook: str, line: str, root: Path | None) -> str:
    in_powershell = os.name == "nt" and not (line.startswith("{") and shutil.which("sh"))
    command = ["powershell", "-NoProfile", "-Command"] if in_powershell else ["sh", "-c"]
    return _fault([*command, line], {PROBE: "1"}, root, {}, f'"hook": "{hook}"')


def _server_fault(argv: Sequence[str], variables: Mapping[str, str], root: Path | None) -> str:
    program = os.path.expanduser(os.path.expandvars(argv[0]))
    return _fault([program, *argv[1:]], variables, root, _GREETING, '"serverInfo"')


def _fault(
    command: list[str], variables: Mapping[str, str], root: Path | None, message: object, sign: str
) -> str:
    """What goes wrong when a command is sent a line; "" if its first line holds the sign."""
    environment = {**os.environ, EXTRACTING: "", **variables}
    with tempfile.TemporaryFile() as errors:
        try:
            process = subprocess.Popen(
                command,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=errors,
                cwd=root,
                env=environment,
                bufsize=0,
            )
        except (OSError, ValueError) as error:
            return f"does not start: {getattr(error, 'strerror', error)}."
        answer = _first_line(process, json.dumps(message).encode() + b"\n")
        errors.seek(0)
        complaint = errors.read(64 * 1024).decode(errors="replace").strip().rpartition("\n")[2]
    if answer is None:
        return f"gave no answer in {_PATIENCE_SECONDS} seconds."
    if sign in answer:
        return ""
    said = shorten(one_line(answer or complaint), 200)
    return f"does not answer as mneia does. It said: {said}" if said else "ends without an answer."


def _first_line(process: subprocess.Popen[bytes], message: bytes) -> str | None:
    lines: list[bytes] = []
    assert process.stdin and process.stdout  # noqa: PT018
    reader = threading.Thread(
        target=lambda out: lines.append(out.readline(64 * 1024)), args=[process.stdout], daemon=True
    )
    reader.start()
    with suppress(OSError):
        process.stdin.write(message)
    reader.join(_PATIENCE_SECONDS)
    answer = lines[0].decode(errors="replace") if lines else None
    process.stdin.close()
    process.kill()
    process.wait()
    return answer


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
    """Check the project, home folder, settings, store, last capture, model, pause and clients.

    Each problem comes with its fix. Exits 1 if a check fails.

    Example: mneia doctor --repair
    """
    from mneia_tui import config
    from mneia_tui.memory.repair import diagnose
    from mneia_tui.memory.repair import repair as repair_store

    try:
        binding, unbound = find_binding(), None
        checks = [Check("binding", "ok", f"{binding.name} in {binding.root}")]
    except NotSetUpError as error:
        binding, unbound = None, error
        checks = [Check.failed("binding", error)]
    checks += [check_home(), *config.checks()]
    repaired = repair_store(binding) if repair and binding else ""
    if binding:
        checks += [diagnose(binding).check, _last_capture(binding)]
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
    label = "project" if check.name == "binding" else check.name
    name: Span = (f" {label:<{_NAME_WIDTH}}", "strong")
    page = [paragraph(_MARKS[check.status], name, check.message)]
    if check.fix:
        page.append(paragraph((check.fix, "muted"), gutter=" " * (_NAME_WIDTH + 2)))
    return page
