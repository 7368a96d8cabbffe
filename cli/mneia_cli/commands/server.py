"""`server`: running the team's server, and managing its tokens."""

from __future__ import annotations

import importlib.util
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import asdict
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from mneia_cli import options, output
from mneia_cli.options import AsJson
from mneia_tui.errors import NotSetUpError

if TYPE_CHECKING:
    from mneia_tui.team.server.schema import Database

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


def register(app: typer.Typer) -> None:
    group = typer.Typer()
    group.callback(invoke_without_command=True)(server)
    for command in (run, token, tokens, revoke):
        group.command()(command)
    app.add_typer(group, name="server", rich_help_panel=options.TEAM)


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
    workspace: Annotated[str, typer.Option(help="As in the repositories' bindings.")],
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
        from mneia_tui.team.server.tokens import issue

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
        from mneia_tui.team.server.tokens import listed

        grants = listed(opened, workspace)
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
        from mneia_tui.team.server import tokens as issued

        grant = issued.revoke(opened, token_id)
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
