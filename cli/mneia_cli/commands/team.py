"""`login`, `logout`, `whoami` and `sync`."""

from __future__ import annotations

import getpass
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from mneia_cli import options, output
from mneia_cli.options import AsJson
from mneia_tui.base import files
from mneia_tui.errors import NotSetUpError
from mneia_tui.memory.actor import refuse_in_agent_shell
from mneia_tui.memory.binding import config_for, find_binding
from mneia_tui.memory.store import Store
from mneia_tui.team import membership


def register(app: typer.Typer) -> None:
    for command in (login, sync, whoami, logout):
        app.command(rich_help_panel=options.TEAM)(command)


def login(
    endpoint: Annotated[
        str | None, typer.Option(metavar="URL", help="By default, the binding's.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Join the team's server with a token, typed at the prompt or given on stdin.

    Example: mneia login < token.txt
    """
    refuse_in_agent_shell("choose a server to send the memory to")
    with _project_if_any() as store:
        address = membership.endpoint_for_login(store, endpoint)
        joined = membership.log_in(store, address, _read_token(address))
    then = (
        "What is confirmed here is shared from now on. Run `mneia sync` to start."
        if store
        else "Run `mneia sync` once in each repository that should be shared."
    )
    who = f"{joined.user} ({joined.role}) in {joined.workspace} at {joined.endpoint}"
    output.emit(as_json, joined.to_json(), f"Logged in as {who}.\n{then}")


def sync(as_json: AsJson = False) -> None:
    """Send what was confirmed here, and take in what the team confirmed.

    Example: mneia sync
    """
    from mneia_tui.team import sync as syncing  # Loads the HTTP client.

    with Store.open() as store:
        synced = syncing.sync(store)
    output.emit(as_json, asdict(synced), "\n".join([synced.summary(), *synced.warnings]))


def whoami(as_json: AsJson = False) -> None:
    """Ask the server who your token says you are.

    Example: mneia whoami
    """
    with _project_if_any() as store:
        joined = membership.login_for(store)
    data = membership.ask_server(joined.endpoint, joined.token).to_json()
    output.emit(as_json, data, "{user} ({role}) in {workspace} at {endpoint}".format(**data))


def logout(as_json: AsJson = False) -> None:
    """Delete this workspace's token and stop syncing. The memory here stays.

    Example: mneia logout
    """
    with _project_if_any() as store:
        gone = membership.log_out(store)
    lines = [f"Logged out of {one.workspace} at {one.endpoint}." for one in gone]
    data = {"logged_out": [one.to_json() for one in gone]}
    output.emit(as_json, data, "\n".join(lines) or "You were not logged in.")


@contextmanager
def _project_if_any() -> Iterator[Store | None]:
    try:
        binding = find_binding()
    except NotSetUpError:
        if any(config_for(str(folder)) for folder in (Path.cwd(), *Path.cwd().parents)):
            raise  # There is a binding, and it is damaged.
        binding = None
    if binding is None:
        yield None
    else:
        with Store(binding) as store:
            yield store


def _read_token(address: str) -> str:
    if not sys.stdin.isatty():
        return files.read_stream(sys.stdin.buffer, "The token", files.MIB)
    # Typer prints its prompt before it turns echo off, so a quick paste is shown and then lost.
    token = ""
    while not token:
        try:
            token = getpass.getpass(f"Token for {address}: ", sys.stderr)
        except EOFError as error:
            raise typer.Abort from error
    return token
