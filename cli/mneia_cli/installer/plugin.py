"""JavaScript that a client runs: a plugin in place of hooks, or a mod that opens the review."""

from __future__ import annotations

import json
import re
from collections.abc import Sequence
from importlib import resources
from pathlib import Path

from mneia_tui import clients
from mneia_tui.base import files
from mneia_tui.clients import Client

MOD_SCRIPT = "mneia.js"
MOD_FILES = (".claude-plugin/plugin.json", "hooks/hooks.json", MOD_SCRIPT)
MOD_HOOKS = {"modules": [f"../{MOD_SCRIPT}"]}
_MOD_MANIFEST = {"name": "mneia", "description": "Opens mneia's review at /mneia."}
_MARK = b"// Written by `mneia install`"
_PROGRAM = re.compile(r"^const PROGRAM = (\[.*\])$", re.MULTILINE)
_WORD = re.compile(r'"(?:[^"\\\x00-\x1f]|\\["\\/bfnrt]|\\u[0-9a-f]{4})*+"')


def source(client: Client, program: Sequence[str]) -> bytes:
    hooks: dict[str, dict[str, object]] = {}
    for hook, (_, timeout) in client.events.items():
        hooks[hook] = {"timeout": timeout}
        if hook in client.matchers:
            hooks[hook]["tools"] = client.matchers[hook].split("|")
    template = (resources.files(clients) / f"{client.module}.js").read_text(encoding="utf-8")
    filled = template.replace("HOOKS = {}", f"HOOKS = {json.dumps(hooks)}")
    return filled.replace("PROGRAM = []", f"PROGRAM = {json.dumps(program)}").encode()


def mod_files(client: Client, folder: Path, program: Sequence[str]) -> dict[Path, bytes]:
    texts = [f"{json.dumps(value)}\n".encode() for value in (_MOD_MANIFEST, MOD_HOOKS)]
    return dict(
        zip(map(folder.joinpath, MOD_FILES), [*texts, source(client, program)], strict=True)
    )


def is_ours(data: bytes) -> bool:
    return _MARK in plain(data)[:200]


def program_in(data: bytes) -> tuple[str, ...]:
    found = _PROGRAM.search(plain(data).decode()) if is_ours(data) else None
    return tuple(map(json.loads, _WORD.findall(found[1]))) if found else ()


def plain(data: bytes) -> bytes:
    """Without what git or an editor may have changed: the encoding, and the ends of lines."""
    lines = files.decode_loosely(data).lstrip("\ufeff").strip().splitlines()
    return "".join(f"{line.rstrip()}\n" for line in lines).encode(errors="replace")
