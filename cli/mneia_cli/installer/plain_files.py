"""What an install writes outside settings: a plugin, the review's command, a line for git."""

from __future__ import annotations

import json
import os
import re
from collections.abc import Iterator, Sequence
from importlib import resources
from pathlib import Path
from typing import NamedTuple

import tomli_w

from mneia_cli.installer import text
from mneia_tui import clients
from mneia_tui.base import files, git
from mneia_tui.base.machine import Files
from mneia_tui.clients import Client
from mneia_tui.errors import BadInputError
from mneia_tui.hooks.stop import EXPANSION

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


def is_our_plugin(data: bytes) -> bool:
    return _MARK in plain(data)[:200]


def program_in(data: bytes) -> tuple[str, ...]:
    found = _PROGRAM.search(plain(data).decode()) if is_our_plugin(data) else None
    return tuple(map(json.loads, _WORD.findall(found[1]))) if found else ()


def plain(data: bytes) -> bytes:
    """Without what git or an editor may have changed: the encoding, and the ends of lines."""
    lines = files.decode_loosely(data).lstrip("\ufeff").strip().splitlines()
    return "".join(f"{line.rstrip()}\n" for line in lines).encode(errors="replace")


_DESCRIPTION = "Review the cards from this task"
_PLUGIN = "a plugin that runs `mneia hook`"
_MOD = "part of a mod that opens the review"


class Edit(NamedTuple):
    path: Path
    before: bytes | None
    after: bytes | None
    diff: str


def added(client: Client, files: Files, program: Sequence[str]) -> Iterator[Edit]:
    """A command of the person's own that has the same name is left alone."""
    if files.plugin:
        before, after = text.read(files.plugin), source(client, program)
        if before and not is_our_plugin(before):
            raise BadInputError(f"{files.plugin} is not mneia's plugin.", "Give it another name.")
        if plain(before or b"") != after:
            yield Edit(files.plugin, before, after, f"+ {_PLUGIN}")
    if files.command and text.read(files.command) is None:
        yield Edit(files.command, None, command_text(files.command), f"+ {client.review_command}")
    for path, before, after in _mod(client, files, program):
        if plain(before or b"") != after:
            yield Edit(path, before, after, f"+ {_MOD}")
    if exclude := _exclude_file(files):
        before, lines = text.read(exclude), _exclusion(client)
        if lines not in (before or b""):
            yield Edit(exclude, before, (before or b"") + lines, f"+ {client.local_file}")


def removed(client: Client, files: Files) -> Iterator[Edit]:
    if files.plugin and (before := text.read(files.plugin)) and is_our_plugin(before):
        yield Edit(files.plugin, before, None, f"- {_PLUGIN}")
    before = text.read(files.command) if files.command else None
    if files.command and before and before.replace(b"\r", b"") == command_text(files.command):
        yield Edit(files.command, before, None, f"- {client.review_command}")
    for path, before, _ in _mod(client, files, []):
        if before is not None:
            yield Edit(path, before, None, f"- {_MOD}")
    if exclude := _exclude_file(files):
        before, lines = text.read(exclude), _exclusion(client)
        if before and lines in before and not _is_in_another_worktree(client, files.mcp.parent):
            yield Edit(exclude, before, before.replace(lines, b""), f"- {client.local_file}")


def command_text(path: Path) -> bytes:
    if path.suffix == ".toml":
        return tomli_w.dumps({"description": _DESCRIPTION, "prompt": EXPANSION}).encode()
    head = f"name: mneia\ndescription: {_DESCRIPTION}\ndisable-model-invocation: true"
    return f"---\n{head}\n---\n{EXPANSION}\n".encode()


def _mod(
    client: Client, files: Files, program: Sequence[str]
) -> list[tuple[Path, bytes | None, bytes]]:
    """Each file, as it is and as it should be. None of them, if the folder has another's mod."""
    if files.mod is None:
        return []
    wanted = mod_files(client, files.mod, program)
    found = [(path, text.read(path), after) for path, after in wanted.items()]
    is_ours = is_our_plugin(text.read(files.mod / MOD_SCRIPT) or b"")
    if is_ours or all(not before or plain(before) == after for _, before, after in found):
        return found
    return []


def _is_in_another_worktree(client: Client, root: Path) -> bool:
    """All worktrees share git's list."""
    return any(os.path.exists(other / client.local_file) for other in git.worktrees(root)[1:])


def _exclusion(client: Client) -> bytes:
    return f"\n# Added by `mneia install`.\n/{client.local_file}\n".encode()


def _exclude_file(files: Files) -> Path | None:
    """Git's own list for this clone. Committed, the local file would hide a teammate's line."""
    if files.personal in (None, files.hooks):
        return None
    root = files.mcp.parent
    found = git.ask(str(root), "rev-parse", "--git-path", "info/exclude")
    return root / found if found else None
