"""Requests to one server with one token. Redirects are never followed."""

from __future__ import annotations

import json
import os
import ssl
import time
from typing import Any, Self
from urllib.parse import urlsplit

import httpx

from mneia_tui.base.addresses import is_loopback
from mneia_tui.errors import AuthError, BadInputError, NetworkError
from mneia_tui.team import protocol
from mneia_tui.team.credentials import parse_endpoint
from mneia_tui.text.plaintext import one_line, shorten

_TIMEOUT = httpx.Timeout(60, connect=5)
_MAX_REPLY_BYTES = 2 * protocol.MAX_REQUEST_BYTES
_LONGEST_PAUSE = 60
_LATER = "Nothing is lost, and work goes on here. Run `mneia sync` when the server is back."


class Connection:
    def __init__(
        self,
        endpoint: str,
        token: str,
        ca_file: str = "",
        transport: httpx.BaseTransport | None = None,
    ) -> None:
        self.endpoint = parse_endpoint(endpoint)
        address = urlsplit(self.endpoint)
        try:
            self._client = httpx.Client(
                headers={"Authorization": f"Bearer {token}", "Content-Type": "application/json"},
                verify=_authorities(ca_file if address.scheme == "https" else None),
                # A proxy named in the environment could read a request to this machine.
                trust_env=not is_loopback(address.hostname or ""),
                follow_redirects=False,
                timeout=_TIMEOUT,
                transport=transport,
            )
        except (ImportError, ValueError, httpx.InvalidURL) as error:
            raise NetworkError("The proxy cannot be used.", "Check HTTPS_PROXY.") from error

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_exception: object) -> None:
        self._client.close()

    def ask(self, route: str, body: dict[str, Any] | None = None, **shape: type) -> dict[str, Any]:
        """GET a route, or POST `body` to it. `shape` names the types that the answer must hold."""
        response, answer = self._send(route, body)
        if response.status_code == 429:
            pause = response.headers.get("retry-after", "")
            time.sleep(min(int(pause[:6]), _LONGEST_PAUSE) if pause.isdecimal() else 1)
            response, answer = self._send(route, body)
        if response.status_code != 200:
            raise self._refusal(response.status_code, answer.get("error"))
        if not all(isinstance(answer.get(name), sort) for name, sort in shape.items()):
            raise self._not_mneia()
        return answer

    def _send(self, route: str, body: object) -> tuple[httpx.Response, dict[str, Any]]:
        method, content = ("GET", None) if body is None else ("POST", json.dumps(body))
        received = bytearray()
        try:
            with self._client.stream(
                method, f"{self.endpoint}/v1/{route}", content=content
            ) as reply:
                for chunk in reply.iter_bytes():
                    received += chunk
                    if len(received) > _MAX_REPLY_BYTES:
                        raise self._not_mneia()
        except (httpx.HTTPError, httpx.InvalidURL, UnicodeError) as error:
            untrusted = "CERTIFICATE_VERIFY_FAILED" in str(error)
            trust = "If your team has its own authority, run `mneia config team.ca_file FILE`."
            raise NetworkError(
                f"Cannot reach {self.endpoint}: {_quoted(str(error) or type(error).__name__)}.",
                trust if untrusted else _LATER,
            ) from error
        try:
            answer = json.loads(received)
        except (ValueError, RecursionError):
            answer = None
        return reply, answer if isinstance(answer, dict) else {}

    def _refusal(self, status: int, error: object) -> Exception:
        said = error if isinstance(error, dict) else {}
        message = _quoted(str(said.get("message", f"HTTP {status}")))
        if status in (401, 403):
            fix = _quoted(str(said.get("fix", "Run `mneia login` with a good token")))
            return AuthError(f"{message}.", f"{fix}.")
        if status == 409:
            return protocol.OutOfStepError()
        if status == 426:
            return protocol.UpgradeError(of_server="server" in message)
        if 300 <= status < 400:
            return NetworkError(
                f"{self.endpoint} points elsewhere, and a token is never sent after a redirect.",
                "If the server has moved, run `mneia login --endpoint` with its new address.",
            )
        if status == 413:
            return NetworkError(
                f"{self.endpoint} refused a request as too large.",
                "Have the proxy in front of the server allow bodies of 4 MiB.",
            )
        if status in (404, 405):
            return self._not_mneia()
        return NetworkError(f"{self.endpoint} answered: {message}.", _LATER)

    def _not_mneia(self) -> NetworkError:
        return NetworkError(
            f"{self.endpoint} does not answer as a mneia server does.", "Check the address."
        )


def _authorities(ca_file: str | None) -> ssl.SSLContext:
    """None where there is no TLS: loading the usual authorities takes longer than a sync."""
    if ca_file is None:
        return ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    context = httpx.create_ssl_context(trust_env=False)
    context.load_default_certs()
    try:
        if ca_file:
            context.load_verify_locations(os.path.expanduser(ca_file))
    except OSError as error:
        raise BadInputError(
            f"Cannot read {ca_file} as a certificate authority: {error.strerror}.",
            "Name a PEM file with `mneia config team.ca_file FILE`.",
        ) from error
    return context


def _quoted(text: str) -> str:
    return shorten(one_line(text), 300).rstrip(".")
