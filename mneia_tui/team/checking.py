"""What `mneia check` finds in the shared files. It needs no home or store, and writes nothing."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from difflib import get_close_matches
from functools import cache
from itertools import zip_longest
from pathlib import Path
from typing import Literal

from mneia_tui.base import clock, git
from mneia_tui.errors import BadInputError
from mneia_tui.memory import shared_file
from mneia_tui.memory.compare import compare
from mneia_tui.memory.item import Wording
from mneia_tui.recall.renames import Renames
from mneia_tui.text import globs, words
from mneia_tui.text.redaction import redact

# Words that say which way a rule goes, and not what it is about.
_DIRECTIONS = {"always", "never", "not", "don", "must"}
# With more files than this on one subject, they are a list of cases and not a quarrel.
_MOST_ALIKE = 8


@dataclass(frozen=True, slots=True)
class Diagnostic:
    path: str
    code: Literal["broken", "secret", "contradiction", "scope", "same_id", "unknown_key"]
    message: str
    fix: str
    severity: Literal["error", "warning"] = "error"


def check(root: str) -> tuple[int, list[Diagnostic]]:
    """The number of files, and what is wrong with them."""
    paths, _ = shared_file.listing(root)
    found: list[Diagnostic] = []
    holding: dict[str, Wording] = {}
    for path in paths:
        try:
            text = shared_file.text_of(root, path)
            found += _secrets(path, text)
            file = shared_file.parse(text)
        except BadInputError as error:
            found.append(Diagnostic(path, "broken", error.message, error.fix))
            continue
        found += [_unknown_key(path, key) for key in file.unknown_keys]
        if (file.wording.expires or "~") >= clock.today():
            holding[path] = file.wording
    found += [*_same_ids(paths), *_contradictions(holding), *_empty_scopes(root, holding)]
    return len(paths), sorted(found, key=lambda diagnostic: diagnostic.path)


def _secrets(path: str, text: str) -> Iterator[Diagnostic]:
    if (masked := redact(text)) != text:
        pairs = enumerate(zip_longest(text.split("\n"), masked.split("\n")), 1)
        line = next(number for number, (ours, safe) in pairs if ours != safe)
        fix = "Remove it. If it was ever pushed, revoke it too."
        yield Diagnostic(path, "secret", f"Line {line} holds a secret.", fix)


def _unknown_key(path: str, key: str) -> Diagnostic:
    fix = f"The keys are: {', '.join(shared_file.KEYS)}."
    if key in ("guard", "personal"):
        fix = "Each person sets that for themselves."
    elif near := get_close_matches(key, shared_file.KEYS, 1):
        fix = f'Did you mean "{near[0]}"?'
    return Diagnostic(path, "unknown_key", f'The key "{key}" is ignored.', fix, "warning")


def _same_ids(paths: list[str]) -> Iterator[Diagnostic]:
    """A copied file, or one item that was shared under two titles on two branches."""
    firsts: dict[str, str] = {}
    for path in paths:
        if (key := shared_file.id_in(path)) and (first := firsts.setdefault(key, path)) != path:
            fix = "If they are one item, delete one file. If not, take the id out of one name."
            yield Diagnostic(path, "same_id", f"Its name has the id of {first}.", fix, "warning")


def _contradictions(holding: dict[str, Wording]) -> Iterator[Diagnostic]:
    """Plain ones only: the same scope, and the same words but for a denial or one rival word."""
    alike: defaultdict[object, list[str]] = defaultdict(list)
    for path, wording in holding.items():
        scope = (frozenset(wording.paths), frozenset(wording.commands), wording.on_branch)
        subject = frozenset(words.subject_terms(wording.title)) - _DIRECTIONS
        alike[scope, subject, "whole"].append(path)
        for term in subject if len(subject) > 1 else ():
            alike[scope, subject - {term}, "but one"].append(path)
    pairs = {
        (one, other)
        for group in alike.values()
        if len(group) <= _MOST_ALIKE
        for at, one in enumerate(group)
        for other in group[:at]
    }
    for one, other in sorted(pairs):
        if (there := compare(holding[one], holding[other])).relation == "conflict":
            message = f"It contradicts {other}: {there.reason}."
            fix = "Delete or reword one of the two, or give each its own scope."
            yield Diagnostic(one, "contradiction", message, fix)


def _empty_scopes(root: str, holding: dict[str, Wording]) -> Iterator[Diagnostic]:
    scoped = {path: wording for path, wording in holding.items() if wording.paths}
    if not scoped:
        return
    names, branch, renames = _files_of(root), git.branch(root), Renames(root)
    # Their files belong to another repository, and may not be checked out.
    submodules = re.findall(
        r"(?:^|\0)160000 [^\t]+\t([^\0]+)", git.ask(root, "ls-files", "-sz") or ""
    )

    @cache
    def matches_something(glob: str) -> bool:
        if glob.lstrip("/").startswith(tuple(f"{folder}/" for folder in submodules)):
            return True
        literal = max(re.split(r"\[.*\]|[*?\\/]", glob), key=len)
        if any(globs.matches([glob], name) for name in names if literal in name):
            return True
        # A rule about `dist/**` or `.env` is about files that a fresh clone does not have.
        example = re.sub(r"\*+", "x", glob.lstrip("/"))
        return git.ask(root, "check-ignore", "--no-index", "--", example) is not None

    for path, wording in scoped.items():
        wanted = [glob for glob in wording.paths if not glob.startswith("!")]
        dead = [glob for glob in wanted if not matches_something(glob)]
        if dead and wording.on_branch in (None, branch):
            message = f"No file matches {', '.join(dead)}."
            fix = "Correct its paths, or delete it."
            if list(renames.followed(dead)) != dead:
                fix = "Its files were renamed. `mneia share` mends that."
            yield Diagnostic(path, "scope", message, fix, "error" if dead == wanted else "warning")


def _files_of(root: str) -> list[str]:
    listing = git.ask(root, "ls-files", "-z", "--cached", "--others", "--exclude-standard")
    if listing is None:
        return [path.relative_to(root).as_posix() for path in Path(root).rglob("*")]
    deleted = git.ask(root, "ls-files", "-z", "--deleted") or ""
    listing += "\0" + (git.ask(root, "ls-files", "-z", "--recurse-submodules") or "")
    return list(set(listing.split("\0")) - set(deleted.split("\0")))
