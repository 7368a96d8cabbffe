"""What an install writes outside settings: a plugin, the review's command, a line for git."""

from __future__ import annotations

import os
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import tomli_w

from mneia_cli.installer import plugin, text
from mneia_tui.base import git
from mneia_tui.base.machine import Files
from mneia_tui.clients import Client
from mneia_tui.errors import BadInputError
from mneia_tui.lifecycle.command import EXPANSION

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
        before, after = text.read(files.plugin), plugin.source(client, program)
        if before and not plugin.is_ours(before):
            raise BadInputError(f"{files.plugin} is not mneia's plugin.", "Give it another name.")
        if plugin.plain(before or b"") != after:
            yield Edit(files.plugin, before, after, f"+ {_PLUGIN}")
    if files.command and text.read(files.command) is None:
        yield Edit(files.command, None, command_text(files.command), f"+ {client.review_command}")
    for path, before, after in _mod(client, files, program):
        if plugin.plain(before or b"") != after:
            yield Edit(path, before, after, f"+ {_MOD}")
    if exclude := _exclude_file(files):
        before, lines = text.read(exclude), _exclusion(client)
        if lines not in (before or b""):
            yield Edit(exclude, before, (before or b"") + lines, f"+ {client.local_file}")


def removed(client: Client, files: Files) -> Iterator[Edit]:
    if files.plugin and (before := text.read(files.plugin)) and plugin.is_ours(before):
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
    wanted = plugin.mod_files(client, files.mod, program)
    found = [(path, text.read(path), after) for path, after in wanted.items()]
    is_ours = plugin.is_ours(text.read(files.mod / plugin.MOD_SCRIPT) or b"")
    if is_ours or all(not before or plugin.plain(before) == after for _, before, after in found):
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
