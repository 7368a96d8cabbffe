"""Asking for a brief from inside a checkout. It runs git, which a hook has no time for."""

from __future__ import annotations

from mneia_tui.base import git
from mneia_tui.recall.request import Request


def request_in_checkout(root: str, task: str = "", budget: int | None = None) -> Request:
    """A request that also names the branch and the files being worked on."""
    return Request(task, budget, branch=git.branch(root), files=git.changed_files(root))
