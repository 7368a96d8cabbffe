"""Whether a path is among an item's globs, which are written as in .gitignore."""

from __future__ import annotations

import re

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

_NOT_LITERAL = r"\[.*\]|/?\*\*/?|[*?\\]"


def matches(globs: Sequence[str], path: str) -> bool:
    """`path` is from the repository's root, with `/` between folders. The last matching glob wins.

    A glob also matches the path that it spells, since `app/[id]/page.tsx` is a file's real name.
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


def _matches(glob: str, path: str) -> bool:
    if not (spelled := glob.strip("/")):
        return False
    if f"{path}/".startswith(f"{spelled}/"):
        return True
    if spelled.endswith("/**") and f"{path}/".startswith(spelled[:-2]):
        return path != spelled[:-3]
    # pathspec takes longer to import than a whole hook may, so the plain misses are found first.
    literals = re.split(_NOT_LITERAL, spelled)
    if "/" in glob.rstrip("/") and not path.startswith(literals[0]):
        return False
    if f"{literals[-1]}/" not in f"{path}/" or not all(part in path for part in literals):
        return False

    from pathspec import GitIgnoreSpec

    try:
        return GitIgnoreSpec.from_lines([glob]).match_file(path)
    except (ValueError, re.error):
        return False  # Git too takes a malformed pattern to match nothing.
