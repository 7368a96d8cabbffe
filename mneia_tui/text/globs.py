"""Whether a path is among an item's globs, which are written as in .gitignore."""

from __future__ import annotations

import re
from fnmatch import fnmatchcase

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

_SPECIAL = frozenset("?[\\")


def matches(globs: Sequence[str], path: str) -> bool:
    """`path` is from the repository's root, with `/` between folders. The last matching glob wins.

    Brackets are a class, and also match themselves: `app/[id]/` is a folder's real name.
    """
    for glob in reversed(globs):
        if _matches(glob.strip().removeprefix("!"), path):
            return not glob.startswith("!")
    return False


def reaches(globs: Sequence[str], paths: Sequence[str]) -> bool:
    """Whether a path matches, or is the folder of a glob: a search there finds its files."""
    # A hook asks this of every item, and nearly always the paths lack each glob's first letters.
    joined = "\n".join(paths)
    for glob in globs:
        start = glob.lstrip("/*").partition("*")[0].rstrip("/")
        if start in joined or "?" in start or "[" in start or "\\" in start:
            break
    else:
        return False
    folders = {glob.partition("*")[0].strip("/") for glob in globs}
    return any(path in folders or matches(globs, path) for path in paths)


def keys(glob: str) -> set[str]:
    """What to index a glob under: each path that it reaches has one of these among `path_keys`."""
    names = glob.strip().strip("/").split("/")
    is_plain = [_SPECIAL.isdisjoint(name) and "*" not in name for name in names]
    start = names[: is_plain.index(False)] if False in is_plain else names
    plain = start or [name for name, yes in zip(names, is_plain, strict=True) if yes]
    # `src/pay*` also reaches the folder `src/pay`, whatever else it asks for.
    folder = glob.partition("*")[0].strip("/").rpartition("/")[2]
    ending = re.search(r"\.\w+$", names[-1])
    found = {plain[-1] if plain else ending[0] if ending else ""}
    return found | {name for name in (folder, names[-1]) if name and "*" not in name}


def path_keys(paths: Sequence[str]) -> set[str]:
    names = {name for path in paths for name in path.split("/")}
    return {"", *names, *(f".{name.rpartition('.')[2]}" for name in names)} if paths else set()


def _matches(glob: str, path: str) -> bool:
    if not (spelled := glob.strip("/")):
        return False
    if f"{path}/".startswith(f"{spelled}/"):
        return True
    if glob.endswith("/**") and path.startswith(spelled[:-2]):
        return True
    # Name by name. pathspec makes one regex of a glob, in which each `*` multiplies the time.
    names = path.split("/")[: -1 if glob.endswith("/") else None]
    parts = spelled.split("/") if "/" in glob.rstrip("/") else ["**", spelled]
    if parts[-1] == "**":
        parts[-1] = "*"
    # How many of the names the parts so far can stand for.
    counts = [0]
    for part in parts:
        if part == "**":
            counts = list(range(counts[0], len(names)))
        else:
            counts = [at + 1 for at in counts if at < len(names) and _is_named(names[at], part)]
        if not counts:
            return False
    return True


def _is_named(name: str, part: str) -> bool:
    if not _SPECIAL.isdisjoint(part):
        as_class = re.sub(r"\\([*?\[])|\\(.)|\[\^", _as_fnmatch, part)
        return fnmatchcase(name, as_class) or fnmatchcase(name, part.replace("[", "[[]"))
    if "*" not in part:
        return name == part
    # fnmatch compiles each pattern, and a hook may ask about hundreds: plain misses come first.
    return all(piece in name for piece in part.split("*")) and fnmatchcase(name, part)


def _as_fnmatch(found: re.Match[str]) -> str:
    """fnmatch knows no backslash, and writes `[^a]` as `[!a]`."""
    return f"[{found[1]}]" if found[1] else found[2] or "[!"
