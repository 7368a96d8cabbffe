"""What git says about a checkout. Outside a repository, or without git, the answer is None.

Light enough for a hook, as long as the answer is in a file and `ask` is not needed.
"""

from __future__ import annotations

import os
import re

from mneia_tui.errors import BadInputError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from pathlib import Path

_TIMEOUT_SECONDS = 20
_MOST_CHANGED = 20


def ask(folder: str | Path, *arguments: str, given: str = "", empty: int = 0) -> str | None:
    """None if git fails. `empty` is an exit code that only says that nothing was found."""
    import subprocess

    try:
        done = subprocess.run(
            ["git", "--no-optional-locks", "-C", str(folder), *arguments],
            input=os.fsencode(given),
            capture_output=True,
            timeout=_TIMEOUT_SECONDS,
        )
    except (OSError, ValueError, subprocess.SubprocessError):
        return None
    return os.fsdecode(done.stdout).rstrip("\r\n") if done.returncode in (0, empty) else None


def top_level(folder: str | Path) -> Path | None:
    from pathlib import Path

    top = ask(folder, "rev-parse", "--show-toplevel")
    return Path(top) if top else None


def branch(folder: str | Path) -> str | None:
    return branch_of(os.path.abspath(folder)) or ask(
        folder, "symbolic-ref", "-q", "--short", "HEAD"
    )


def commit(folder: str | Path) -> str | None:
    quickly = commit_of(os.path.abspath(folder))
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


def ignored_among(folder: str | Path, names: list[str]) -> set[str]:
    """With those in `.git` or behind a link. If git cannot say, all of them."""
    root = os.path.realpath(folder)
    wholes = {name: os.path.normpath(os.path.join(root, name)) for name in names}
    plain = {
        name
        for name, whole in wholes.items()
        if os.path.realpath(whole) == whole and ".git" not in name.lower().split("/")
    }
    asking = ("check-ignore", "--no-index", "--stdin", "-z")
    found = ask(root, *asking, given="\0".join(plain), empty=1) if plain else None
    return set(names) - (set() if found is None else plain - set(found.split("\0")))


def tracks(folder: str | Path, name: str | Path) -> bool:
    return bool(ask(folder, "ls-files", "--", f":(literal){name}"))


def has_any(folder: str | Path, names: list[str]) -> bool:
    """Whether one of the names is the id of a commit here. A partial clone fetches nothing."""
    ids = [name for name in names if re.fullmatch(r"[0-9a-f]{40,64}", name)]
    flags = ("--missing=allow-any", "--ignore-missing", "--no-walk")
    return bool(ids and ask(folder, "rev-list", *flags, *ids, "--"))


def worktrees(root: str | Path) -> list[Path]:
    """`root`, and the same folder in each other worktree of its repository."""
    from pathlib import Path

    prefix = ask(root, "rev-parse", "--show-prefix") or ""
    listing = ask(root, "worktree", "list", "--porcelain") or ""
    tops = [line[9:] for line in listing.split("\n") if line.startswith("worktree ")]
    return list(dict.fromkeys([Path(root), *(Path(top, prefix) for top in tops)]))


def changed_files(folder: str | Path) -> list[str]:
    """The first few tracked files with uncommitted changes: what is being worked on."""
    listing = ask(folder, "diff", "--name-only", "-z", "HEAD") or ""
    return [name for name in listing.split("\0") if name][:_MOST_CHANGED]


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

    return not ignores(root, target) or ignores(root, name)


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
