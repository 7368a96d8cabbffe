"""`login`, `logout`, `whoami`, `sync` and `server`."""

from __future__ import annotations

import getpass
import importlib.util
import sys
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from mneia_cli import options, output
from mneia_cli.options import AsJson
from mneia_tui.base import files
from mneia_tui.errors import NotSetUpError
from mneia_tui.memory.actor import refuse_in_agent_shell
from mneia_tui.memory.binding import config_for, find_binding
from mneia_tui.memory.store import Store
from mneia_tui.team import membership

if TYPE_CHECKING:
    from mneia_tui.team.server.schema import Database


def register(app: typer.Typer) -> None:
    for command in (login, sync, whoami, logout):
        app.command(rich_help_panel=options.TEAM)(command)
    group = typer.Typer()
    group.callback(invoke_without_command=True)(server)
    for subcommand in (run, token, tokens, revoke):
        group.command()(subcommand)
    app.add_typer(group, name="server", rich_help_panel=options.TEAM)


def login(
    endpoint: Annotated[
        str | None, typer.Option(metavar="URL", help="By default, the project's.")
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


Address = Annotated[
    str | None,
    typer.Option(
        "--database",
        metavar="URL",
        envvar="MNEIA_DATABASE",
        help="A postgresql:// address. By default, SQLite in mneia's home.",
    ),
]
_EXTRA = ("fastapi", "psycopg", "sqlalchemy", "uvicorn")


def server(context: typer.Context) -> None:
    """Run the team's server, and manage its tokens.

    Example: mneia server run
    """
    if context.invoked_subcommand is None:
        _need_extra()
        context.fail("Name one of: run, token, tokens, revoke.")


def run(
    database: Address = None,
    host: Annotated[str, typer.Option(help="The address to listen on.")] = "127.0.0.1",
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 picks a free one.")] = 8737,
    workers: Annotated[int, typer.Option(min=1, max=256, help="How many processes.")] = 1,
    rate_limit: Annotated[
        int | None, typer.Option(min=1, help="Requests a minute for each token; by default 600.")
    ] = None,
    tls_cert: Annotated[str | None, typer.Option(metavar="FILE", help="Serve HTTPS.")] = None,
    tls_key: Annotated[str | None, typer.Option(metavar="FILE", help="Its private key.")] = None,
    as_json: AsJson = False,
) -> None:
    """Serve until stopped, upgrading the database first if it is older.

    Example: mneia server run --database postgresql:///mneia --workers 2
    """
    _need_extra()
    from mneia_tui.base.addresses import is_loopback
    from mneia_tui.team.protocol import REQUESTS_PER_MINUTE
    from mneia_tui.team.server.running import Options, serve

    def announce(endpoint: str, label: str) -> None:
        data = {"endpoint": endpoint, "database": label}
        output.emit(as_json, data, f"Serving {label} at {endpoint}")
        if not (tls_cert or is_loopback(host)):
            output.warn("Clients need HTTPS: put a TLS proxy in front, or give --tls-cert.")

    rate = rate_limit or REQUESTS_PER_MINUTE
    serve(Options(database, host, port, workers, rate, tls_cert, tls_key), announce)


def token(
    workspace: Annotated[str, typer.Option(help="As in the repositories' .mneia/config.json.")],
    user: Annotated[str, typer.Option(help="The name that teammates will see.")],
    role: Annotated[
        Literal["reader", "member", "admin"], typer.Option(help="What the token may do.")
    ] = "member",
    database: Address = None,
    as_json: AsJson = False,
) -> None:
    """Issue a token. It is printed once, and only its hash is kept.

    Example: mneia server token --workspace acme --user dev
    """
    with _opened(database) as opened:
        from mneia_tui.team.server.schema import issue

        secret, grant = issue(opened, workspace, user, role)
    output.emit(as_json, {"token": secret, **asdict(grant)}, secret)
    if output.has_terminal() and not as_json:
        output.warn(f"Give it to {grant.user} for `mneia login`. Its id is {grant.id}.")


def tokens(
    workspace: Annotated[str | None, typer.Option(help="Only this workspace's.")] = None,
    database: Address = None,
    as_json: AsJson = False,
) -> None:
    """List the tokens, by id.

    Example: mneia server tokens --workspace acme
    """
    with _opened(database) as opened:
        from mneia_tui.team.server.schema import list_tokens

        grants = list_tokens(opened, workspace)
    lines = [
        f"{one.id}  {one.created_at[:10]}  {'revoked' if one.revoked_at else one.role:<7}  "
        f"{one.user} in {one.workspace}"
        for one in grants
    ]
    output.emit(as_json, {"tokens": list(map(asdict, grants))}, "\n".join(lines) or "No tokens.")


def revoke(
    token_id: Annotated[str, typer.Argument(metavar="ID", help="From `mneia server tokens`.")],
    database: Address = None,
    as_json: AsJson = False,
) -> None:
    """Revoke a token, from its next request on.

    Example: mneia server revoke 4f2a
    """
    with _opened(database) as opened:
        from mneia_tui.team.server import schema as issued

        grant = issued.revoke_token(opened, token_id)
    output.emit(as_json, asdict(grant), f"Revoked {grant.id}: {grant.user} in {grant.workspace}.")


def _need_extra() -> None:
    if missing := [name for name in _EXTRA if not importlib.util.find_spec(name)]:
        raise NotSetUpError(
            f"The server needs the `server` extra, and {missing[0]} is not installed.",
            "In mneia's source folder, install it again with the extra: `pip install '.[server]'`.",
        )


@contextmanager
def _opened(address: str | None) -> Iterator[Database]:
    _need_extra()
    from mneia_tui.team.server.schema import Database

    with closing(Database(address)) as database, database.explained():
        database.upgrade()
        yield database
