"""What a checkout's own files say, without running git. Light enough for a hook."""

from __future__ import annotations

import os

from mneia_tui.errors import BadInputError

TRUNKS = ("main", "master", "trunk", "develop", "dev")


def own_git_folder(folder: str) -> str:
    """`.git`, or the folder that it points to in a linked worktree or a submodule."""
    path = os.path.join(folder, ".git")
    target = _first_line(path).removeprefix("gitdir:").strip()
    return os.path.normpath(os.path.join(folder, target)) if target else path


def git_folder(root: str) -> str | None:
    """Where git keeps the HEAD and the index of the checkout around `root`."""
    while not os.path.exists(os.path.join(root, ".git")):
        if root == (root := os.path.dirname(root)):
            return None
    return own_git_folder(root)


def common_git_folder(root: str) -> str | None:
    """The one that all worktrees of the repository share."""
    folder = git_folder(root)
    if folder and os.path.basename(os.path.dirname(folder)) == "worktrees":
        return os.path.dirname(os.path.dirname(folder))
    return folder


def branch_of(root: str) -> str | None:
    """The branch that is checked out, or that a rebase or a bisection is working on."""
    folder = git_folder(root)
    for file in ("HEAD", "rebase-merge/head-name", "rebase-apply/head-name") if folder else ():
        _, is_named, name = _first_line(f"{folder}/{file}").partition("refs/heads/")
        # With reftable, HEAD is a placeholder.
        if is_named and name != ".invalid":
            return name
    started_on = _first_line(f"{folder}/BISECT_START") if folder else ""
    return started_on if started_on.strip("0123456789abcdef") else None


def commit_of(root: str) -> str | None:
    """The commit that is checked out, if a file of its own names it."""
    if not (folder := git_folder(root)):
        return None
    head = _first_line(f"{folder}/HEAD")
    if head.startswith("ref: refs/heads/"):
        head = _first_line(f"{common_git_folder(root)}/{head.removeprefix('ref: ')}")
    return head if len(head) >= 40 and not head.strip("0123456789abcdef") else None


def _first_line(path: str) -> str:
    try:
        with open(path, "rb") as file:
            return os.fsdecode(file.readline(4096)).strip()
    except (OSError, ValueError):
        return ""


def check_inside(root: str | os.PathLike[str], path: str | os.PathLike[str]) -> None:
    """Refuse a repository's path that a link leads astray. Anyone can commit a link.

    A path that does not start in the repository is the person's own choice, and passes.
    """
    if (name := _from_root(os.path.abspath(path), root)) is None:
        return
    real = os.path.realpath(path)
    target = _from_root(real, root)
    if target != name and not may_lead_to(root, name, real):
        where = "is outside the repository" if target is None else "git does not track"
        raise BadInputError(
            f"{name} leads through a symbolic link to {real}, which {where}.",
            "mneia does not follow such a link. Put a real file or folder in its place.",
        )


def may_lead_to(root: str | os.PathLike[str], name: str, path: str) -> bool:
    """Whether the repository's file `name` may bring in `path`, by a link or an import.

    Ignored files hold secrets, so only another ignored file may point to one.
    """
    target = _from_root(os.path.realpath(path), root)
    if target is None or ".git" in target.lower().split("/"):
        return False
    from mneia_tui.base import git

    return not git.ignores(root, target) or git.ignores(root, name)


def _from_root(path: str, root: str | os.PathLike[str]) -> str | None:
    """The path may reach the root through a link."""
    top, above = os.path.realpath(root), [path]
    if not os.path.join(path, "").startswith(os.path.join(top, "")):
        while above[-1] != (parent := os.path.dirname(above[-1])):
            above.append(parent)
        top = next((folder for folder in reversed(above) if os.path.realpath(folder) == top), "")
    return path[len(top) :].replace(os.sep, "/").strip("/") if top else None


def is_inside(root: str | os.PathLike[str], path: str | os.PathLike[str]) -> bool:
    try:
        check_inside(root, path)
    except BadInputError:
        return False
    return True
