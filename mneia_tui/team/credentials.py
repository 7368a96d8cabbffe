"""The person's tokens, each tied to the address and the workspace that it was given for."""

from __future__ import annotations

import json
import os
from dataclasses import asdict, dataclass, field
from urllib.parse import urlsplit

from mneia_tui.base import files, home
from mneia_tui.base.addresses import is_loopback, is_plain_address
from mneia_tui.errors import AuthError, BadInputError, UsageError


@dataclass(frozen=True, slots=True)
class Login:
    endpoint: str
    workspace: str
    user: str
    role: str
    token: str = field(repr=False)

    def to_json(self) -> dict[str, str]:
        """Without the token."""
        return {name: getattr(self, name) for name in ("endpoint", "workspace", "user", "role")}


def parse_endpoint(address: str) -> str:
    """The one spelling of a server's address, if a token may be sent there at all."""
    if not is_plain_address(address := address.strip()):
        raise UsageError(
            "The server's address must be an http(s) address with no password or query in it.",
            "Give one such as https://mneia.example.com.",
        )
    parts = urlsplit(address)
    host, port = parts.hostname or "", parts.port
    if parts.scheme == "http" and not is_loopback(host):
        raise UsageError(
            f"Plain HTTP would show the token to the network on its way to {host}.",
            "Use the server's https:// address.",
        )
    usual = port in (None, 443 if parts.scheme == "https" else 80)
    place = (f"[{host}]" if ":" in host else host) + ("" if usual else f":{port}")
    return f"{parts.scheme}://{place}{parts.path.rstrip('/')}"


def parse_token(text: str) -> str:
    token = text.strip()
    if not (token and token.isascii() and token.isprintable() and " " not in token):
        raise AuthError(
            "That is not a token." if token else "No token was given.",
            "Give the one word that `mneia server token` printed, at the prompt or on stdin.",
        )
    return token


def path() -> str:
    return home.path("credentials")


def logins() -> list[Login]:
    if not os.path.exists(path()):
        return []
    try:
        saved = files.parse_json(files.read_text(path(), limit=files.MIB), path())["logins"]
        return [Login(**{name: str(value) for name, value in one.items()}) for one in saved]
    except (BadInputError, KeyError, TypeError, AttributeError) as error:
        raise AuthError(f"{path()} cannot be read.", "Delete it, and run `mneia login`.") from error


def find(endpoint: str, workspace: str) -> Login | None:
    return next((one for one in logins() if _key(one) == (endpoint, workspace)), None)


def save(login: Login) -> None:
    _write([*_others(login), login])


def remove(login: Login) -> None:
    _write(_others(login))


def _key(login: Login) -> tuple[str, str]:
    return login.endpoint, login.workspace


def _others(login: Login) -> list[Login]:
    return [other for other in logins() if _key(other) != _key(login)]


def _write(kept: list[Login]) -> None:
    home.folder()
    text = json.dumps({"logins": [asdict(login) for login in kept]}, indent=2) + "\n"
    files.write_atomically(path(), text.encode(), mode=0o600)
