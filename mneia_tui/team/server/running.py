"""Starting the server: checking what it was given, upgrading its database, running its workers."""

from __future__ import annotations

import os
import socket
import ssl
from collections.abc import Callable
from dataclasses import dataclass

import uvicorn
from fastapi import FastAPI

from mneia_tui.errors import BadInputError, MneiaError, UsageError
from mneia_tui.team.server.api import create_app
from mneia_tui.team.server.schema import Database

# Workers are new processes, and learn their settings from the environment.
_DATABASE, _RATE_LIMIT = "MNEIA_DATABASE", "MNEIA_RATE_LIMIT"
_LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {"line": {"format": "%(asctime)s %(levelname)s %(message)s"}},
    "handlers": {"stderr": {"class": "logging.StreamHandler", "formatter": "line"}},
    "loggers": {
        "mneia.server": {"handlers": ["stderr"], "level": "INFO"},
        "uvicorn": {"handlers": ["stderr"], "level": "WARNING"},
    },
}


@dataclass(frozen=True, slots=True)
class Options:
    database: str | None
    host: str
    port: int
    workers: int
    rate_limit: int
    certificate: str | None = None
    key: str | None = None


def serve(options: Options, announce: Callable[[str, str], None]) -> None:
    """Run until stopped. `announce` is told the address and the database, once both are good."""
    _check_tls(options)
    database = Database(options.database)
    database.upgrade()
    database.close()
    port = _free_port(options.host, options.port)
    os.environ.update({_DATABASE: options.database or "", _RATE_LIMIT: str(options.rate_limit)})
    host = f"[{options.host}]" if ":" in options.host else options.host
    announce(f"{'https' if options.certificate else 'http'}://{host}:{port}", database.label)
    uvicorn.run(
        f"{__name__}:worker",
        factory=True,
        host=options.host,
        port=port,
        workers=options.workers,
        ssl_certfile=options.certificate,
        ssl_keyfile=options.key,
        log_config=_LOGGING,
        access_log=False,
        server_header=False,
        timeout_keep_alive=30,
        timeout_graceful_shutdown=10,
    )


def worker() -> FastAPI:
    return create_app(Database(os.environ[_DATABASE]), int(os.environ[_RATE_LIMIT]))


def _check_tls(options: Options) -> None:
    if options.key and not options.certificate:
        raise UsageError("--tls-key needs --tls-cert.", "Give both.")
    try:
        if options.certificate:
            ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER).load_cert_chain(
                options.certificate, options.key
            )
    except OSError as error:
        raise BadInputError(
            f"Cannot serve with the certificate {options.certificate}: {error.strerror or error}.",
            "Give a PEM certificate to --tls-cert, and its key to --tls-key.",
        ) from error


def _free_port(host: str, port: int) -> int:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        with socket.create_server((host, port), family=family) as trial:
            return int(trial.getsockname()[1])
    except (OSError, TypeError) as error:
        raise MneiaError(
            f"Cannot listen on {host}, port {port}: {error}.", "Choose another --port or --host."
        ) from error
