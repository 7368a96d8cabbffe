"""Binding a repository: the config file, and the ignore rules for what git may see."""

from __future__ import annotations

import json
import os
import re
from pathlib import Path
from typing import Literal

from mneia_tui.base import files, git, home
from mneia_tui.base.addresses import is_plain_address
from mneia_tui.errors import RefusedError, UsageError
from mneia_tui.memory.binding import (
    CONFIG,
    Binding,
    check_belongs,
    config_for,
    read_binding,
    remember,
)
from mneia_tui.memory.journal import new_id

# Later rules win, so these override any earlier spelling without rewriting the person's lines.
_IGNORE_RULES = (
    "# mneia: commit the binding and the shared items, and nothing else",
    "!/.mneia/",
    "/.mneia/*",
    "!/.mneia/config.json",
    "!/.mneia/memory/",
    "!/.mneia/memory/**/*.md",
)


def repository_root(folder: str | Path) -> Path:
    return git.top_level(folder) or Path(folder).resolve()


def binding_root(folder: str | Path) -> Path:
    """The nearest folder of the repository that has a binding, or else the repository's top."""
    top, start = repository_root(folder), Path(folder).resolve()
    inside = (each for each in (start, *start.parents) if each.is_relative_to(top))
    return next((each for each in inside if config_for(str(each))), top)


def bind(
    folder: str | Path,
    workspace: str | None = None,
    project: str | None = None,
    endpoint: str | None = None,
    *,
    here: bool = False,
    answer: Literal["same", "new"] | None = None,
) -> Binding:
    """Bind the repository around `folder`. Binding again keeps the id, and so the memory.

    `here` binds the folder itself. `answer` says whose project a copied binding is.
    """
    root = Path(folder).resolve() if here else binding_root(folder)
    if (root / ".mneia").resolve() == Path(home.path()).resolve():
        raise RefusedError(f"{root} holds mneia's own home.", "Run `mneia init` in a repository.")
    _check(workspace, project, endpoint)
    for name in (CONFIG, ".gitignore"):
        git.check_inside(root, root / name)
    config = None if answer == "new" else config_for(str(root))
    if config:
        old = read_binding(config, str(root))
        if answer != "same":
            check_belongs(old)
    else:
        if answer != "new":
            _refuse_if_bound_in_git(root)
        old = Binding(str(root), _owner(root) or "local", root.name or "project", new_id())
    binding = Binding(
        str(root),
        workspace or old.workspace,
        project or old.project,
        old.id,
        endpoint or old.endpoint,
    )
    home.folder()
    remember(binding, ask_git=True)
    if config is None or binding.to_json() != old.to_json():
        others = json.loads(files.read_text(config)) if config else {}
        text = json.dumps(others | binding.to_json(), indent=2, ensure_ascii=False) + "\n"
        files.write_atomically(root / CONFIG, text.encode())
    if _is_ignored(root, "config.json"):
        fix_ignore_rules(root)
    return binding


def _refuse_if_bound_in_git(root: Path) -> None:
    """A sparse checkout or an old branch lacks the file, and a new one would split the memory."""
    name = Path(CONFIG).as_posix()
    commit = git.ask(root, "log", "--all", "-1", "--diff-filter=AM", "--format=%h", "--", name)
    if not commit:
        return
    is_sparse = (git.ask(root, "ls-files", "-t", "--", name) or "").startswith("S")
    restore = "sparse-checkout add .mneia" if is_sparse else f"checkout {commit} -- {name}"
    raise RefusedError(
        f"This repository has a memory already, but {name} is not in this checkout.",
        f"Run `git {restore}`. For a new, empty memory, run `mneia init --new-project`.",
    )


def _check(workspace: str | None, project: str | None, endpoint: str | None) -> None:
    for flag, name in (("--workspace", workspace), ("--project", project)):
        if name is not None and not (name.strip() and name.isprintable()):
            raise UsageError(f"{flag} needs a name.", "Give one line of text, or leave it out.")
    if endpoint is not None and not is_plain_address(endpoint):
        raise UsageError(
            "--endpoint needs an http(s) address with no password, token or query in it.",
            "That file is committed: give the bare address, and the token to `mneia login`.",
        )


def _owner(root: Path) -> str | None:
    remote = git.ask(root, "remote", "get-url", "origin") or ""
    hosted = re.fullmatch(r"(?:\w+://[^/]+/|[^/]+:)(?:.*/)?([\w.-]+)/[^/]+/?", remote)
    return hosted[1] if hosted else None


def _is_ignored(root: Path, name: str) -> bool:
    return git.ask(root, "check-ignore", "--no-index", f".mneia/{name}") is not None


def fix_ignore_rules(root: Path) -> None:
    if git.top_level(root) is None:
        return
    lets_in = not (_is_ignored(root, "config.json") or _is_ignored(root, "memory/item.md"))
    if lets_in and _is_ignored(root, "other") and _is_ignored(root, "other.json"):
        return
    git.check_inside(root, path := root / ".gitignore")
    old = files.read_bytes(path) if os.path.exists(path) else b""
    if b"\0" in old:
        # PowerShell's `>` writes UTF-16, which git cannot read.
        old = files.decode(old, str(path)).encode()
    newline = b"\r\n" if b"\r\n" in old else b"\n"
    rules = newline.join(rule.encode() for rule in _IGNORE_RULES) + newline
    if not old.endswith(rules):
        gap = newline if old and not old.endswith(newline * 2) else b""
        if old and not old.endswith(b"\n"):
            gap += newline
        files.write_atomically(path, old + gap + rules)
