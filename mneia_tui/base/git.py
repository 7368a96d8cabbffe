"""Questions put to git. Outside a repository, or without git, the answer is None."""

from __future__ import annotations

import os
import re
import subprocess
from pathlib import Path

from mneia_tui.base import repository

_TIMEOUT_SECONDS = 20
_MOST_CHANGED = 20


def ask(folder: str | Path, *arguments: str) -> str | None:
    try:
        done = subprocess.run(
            ["git", "--no-optional-locks", "-C", str(folder), *arguments],
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=_TIMEOUT_SECONDS,
            check=True,
        )
    except (OSError, ValueError, subprocess.SubprocessError):
        return None
    return os.fsdecode(done.stdout).rstrip("\r\n")


def top_level(folder: str | Path) -> Path | None:
    top = ask(folder, "rev-parse", "--show-toplevel")
    return Path(top) if top else None


def branch(folder: str | Path) -> str | None:
    return repository.branch_of(os.path.abspath(folder)) or ask(
        folder, "symbolic-ref", "-q", "--short", "HEAD"
    )


def commit(folder: str | Path) -> str | None:
    quickly = repository.commit_of(os.path.abspath(folder))
    return quickly or ask(folder, "rev-parse", "--quiet", "--verify", "HEAD")


def origins(folder: str | Path) -> list[str]:
    """What a clone or a fork would have too: an old commit, the last one, and the remotes."""
    commits = (ask(folder, "rev-list", "--first-parent", "-1000", "HEAD", "--") or "").split()
    return [*commits[-1:], *commits[:1], *remotes(folder)]


def remotes(folder: str | Path) -> list[str]:
    listing = ask(folder, "config", "--local", "--get-regexp", r"^remote\..*\.url$") or ""
    return [address(line.partition(" ")[2]) for line in listing.splitlines()]


def address(url: str) -> str:
    """One spelling for a remote's SSH and HTTPS forms, with no password in it."""
    return re.sub(r"^(?:\w+://)?(?:.*@)?|/*(?:\.git)?/*$", "", url.strip()).replace(":", "/")


def ignores(folder: str | Path | os.PathLike[str], name: str) -> bool:
    return ask(os.fspath(folder), "check-ignore", "--", name) is not None


def tracks(folder: str | Path, name: str | Path) -> bool:
    return bool(ask(folder, "ls-files", "--", f":(literal){name}"))


def has_any(folder: str | Path, names: list[str]) -> bool:
    """Whether one of the names is the id of a commit here. A partial clone fetches nothing."""
    ids = [name for name in names if re.fullmatch(r"[0-9a-f]{40,64}", name)]
    flags = ("--missing=allow-any", "--ignore-missing", "--no-walk")
    return bool(ids and ask(folder, "rev-list", *flags, *ids, "--"))


def worktrees(root: str | Path) -> list[Path]:
    """`root`, and the same folder in each other worktree of its repository."""
    prefix = ask(root, "rev-parse", "--show-prefix") or ""
    listing = ask(root, "worktree", "list", "--porcelain") or ""
    tops = [line[9:] for line in listing.split("\n") if line.startswith("worktree ")]
    return list(dict.fromkeys([Path(root), *(Path(top, prefix) for top in tops)]))


def changed_files(folder: str | Path) -> list[str]:
    """The first few tracked files with uncommitted changes: what is being worked on."""
    listing = ask(folder, "diff", "--name-only", "-z", "HEAD") or ""
    return [name for name in listing.split("\0") if name][:_MOST_CHANGED]
