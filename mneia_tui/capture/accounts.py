"""Noting the provider and login that a session runs with. Light enough for a hook.

A note lets a later process read the session on the same account, or know that it cannot. It holds
addresses and folders as they are, and of everything else only a checksum.
"""

from __future__ import annotations

import json
import os
import re
import zlib

from mneia_tui.base import files, git
from mneia_tui.errors import BadInputError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping
    from typing import Any

    from mneia_tui.clients import Client

    Note = dict[str, Any]

CHECKSUM = "#"
_KEY_WORDS = ("KEY", "TOKEN", "SECRET")
_PLAIN_ENDINGS = (
    *("_URL", "_HOST", "_PORT", "_DIR", "_HOME", "_FILE", "_CONFIG", "_CREDENTIALS", "_PROFILE"),
    *("_REGION", "_LOCATION", "_PROJECT", "_PROJECT_ID", "_RESOURCE", "_MODEL", "_TYPE", "_API"),
)
# A part of an address that is this long may be a token.
_TOKEN_LENGTH = 24
# Between a client and its hook.
_MOST_SHELLS = 4
_STRING_COMMENT_OR_LAST_COMMA = r'(?s)("(?:[^"\\]|\\.)*+")|//[^\n]*|/\*.*?\*/|,(?=\s*[]}])'


def note(client: Client, folder: str, *, in_hook: bool = False) -> Note:
    """Of a session that runs in `folder` with this process's variables."""
    withheld = _withheld(client) if in_hook else {}
    environ = {**os.environ, **(withheld or {})}
    return {
        "folder": folder,
        "variables": {
            name: value if _is_plain(name, value) else checksum(value)
            for name, value in environ.items()
            if value and is_noted(client, name)
        },
        "sees_withheld": withheld is not None,
        "settings": settings_checksum(client, folder, environ),
        "login": login_checksum(client, environ),
        "by_hook": in_hook,
    }


def is_noted(client: Client, name: str) -> bool:
    """A provider can name any variable as its key, so every likely one is noted."""
    return name.startswith(client.account_variables) or any(word in name for word in _KEY_WORDS)


def checksum(value: object) -> str:
    return f"{CHECKSUM}{zlib.crc32(json.dumps(value, sort_keys=True).encode()):08x}"


def _is_plain(name: str, value: str) -> bool:
    if value.lower() in ("0", "1", "true", "false"):
        return True
    if not name.endswith(_PLAIN_ENDINGS) or value.startswith((CHECKSUM, "{")):
        return False
    if "://" not in value:
        return True
    path = value.split("/")[3:]
    return not ("@" in value or "?" in value or any(len(p) >= _TOKEN_LENGTH for p in path))


def _withheld(client: Client) -> dict[str, str] | None:
    """What the client was started with and keeps from its hooks. None if that cannot be seen."""
    if not client.withheld_variables:
        return {}
    named = os.environ.get(client.process_variable, "")
    process = named if named.isdecimal() else str(os.getppid())
    try:
        for _ in range(_MOST_SHELLS):
            parent, program, pairs = _describe(process)
            if process == named or os.path.basename(program).startswith(client.commands):
                found = (pair.partition("=") for pair in pairs)
                return {
                    n: value for n, _, value in found if n.startswith(client.withheld_variables)
                }
            process = parent
    except (OSError, ValueError):
        return None
    return None


def _describe(process: str) -> tuple[str, str, list[str]]:
    """A process's parent, its program and its variables."""
    if os.path.isdir("/proc/self"):
        status, command, variables = (
            os.fsdecode(_read(f"/proc/{process}/{name}")) for name in ("stat", "cmdline", "environ")
        )
        return (
            status.rpartition(")")[2].split()[1],
            command.partition("\0")[0],
            variables.split("\0"),
        )
    import subprocess

    asking = ["ps", "eww", "-o", "ppid=", "-o", "command=", "-p", process]
    parent, program, *words = os.fsdecode(
        subprocess.run(asking, capture_output=True).stdout
    ).split()
    return parent, program, words


def _read(path: str) -> bytes:
    with open(path, "rb") as file:
        return file.read()


def project_settings(client: Client, folder: str) -> dict[str, dict[str, Any]]:
    """By file, the weakest first: what the repository's settings say about the provider."""
    places = [folder]
    while not os.path.exists(os.path.join(top := places[0], ".git")):
        if top == os.path.dirname(top):
            places = [folder]
            break
        places.insert(0, os.path.dirname(top))
    # A worktree may take settings from its main checkout.
    if (shared := git.common_git_folder(folder)) and shared.endswith(f"{os.sep}.git"):
        places.insert(0, os.path.dirname(shared))
    paths = [os.path.join(place, name) for place in places for name in client.provider_files]
    found = {path: _provider_part(client, path) for path in dict.fromkeys(paths)}
    return {path: part for path, part in found.items() if part}


def own_settings(client: Client, environ: Mapping[str, str]) -> dict[str, Any]:
    return _provider_part(client, client.own_path(environ, client.own_files[0]))


def settings_checksum(client: Client, folder: str, environ: Mapping[str, str]) -> str:
    """The same in each worktree whose settings are the same."""
    parts = [own_settings(client, environ), *project_settings(client, folder).values()]
    return checksum([*dict.fromkeys(map(checksum, parts)), *_provider_lines(client, environ)])


def _provider_lines(client: Client, environ: Mapping[str, str]) -> list[str]:
    """Of settings in TOML, which a hook has no time to parse."""
    folder = client.own_path(environ)
    if not (client.provider_words and os.path.isdir(folder)):
        return []
    paths = sorted(f"{folder}/{name}" for name in os.listdir(folder) if name.endswith(".toml"))
    lines = (line for path in filter(os.path.isfile, paths) for line in _read(path).splitlines())
    return [repr(line.strip()) for line in lines if any(w in line for w in client.provider_words)]


def _provider_part(client: Client, path: str) -> dict[str, Any]:
    if not client.provider_keys or path.endswith(".js"):
        return {}
    found = read_settings(path).items()
    return {key: v for key, v in found if v and any(word in key for word in client.provider_keys)}


def read_settings(path: str) -> dict[str, Any]:
    """A client's JSON, which may have comments. What the client would ignore reads as empty."""
    try:
        text = files.read_text(path) if os.path.isfile(path) else "{}"
        try:
            settings = json.loads(text)
        except ValueError:
            for _ in range(2):  # Taking out a comment can leave a comma last.
                text = re.sub(_STRING_COMMENT_OR_LAST_COMMA, lambda found: found[1] or "", text)
            settings = json.loads(text)
    except (BadInputError, ValueError, RecursionError):
        return {}
    return settings if isinstance(settings, dict) else {}


def login_checksum(client: Client, environ: Mapping[str, str]) -> str:
    """The file can have megabytes, so its keys are searched for and it is not parsed."""
    path, *keys = client.login_signs(environ) or ("",)
    try:
        data = files.read_bytes(path)
    except BadInputError:
        data = b""
    values = []
    for key in keys:
        at = 0
        for part in key.split("."):
            at = data.find(f'"{part}"'.encode(), at) if at >= 0 else at
        values.append(data[at : at + 200].split(b'"')[3:4] if at >= 0 else [])
    return checksum(repr(values))
