"""Checking an item's words and its scope before they are stored; widening and comparing scopes."""

from __future__ import annotations

import json
import os
import re
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import replace
from datetime import date
from itertools import product
from typing import Any

from mneia_tui.base import clock
from mneia_tui.errors import BadInputError
from mneia_tui.memory.item import (
    KIND_NAMES,
    KINDS,
    MAX_BODY,
    MAX_TITLE,
    WORDING_FIELDS,
    Candidate,
    Kind,
    Worded,
    Wording,
)
from mneia_tui.text.plaintext import one_line, shorten
from mneia_tui.text.redaction import storable

# The part of a scope that a team gets.
SHARED = ("paths", "commands", "on_branch", "expires")
MAX_PARTS = 50
MAX_LENGTH = 300

_FROM_ROOT = "Write it from the repository's root, such as src/billing/**."
_OUTSIDE = re.compile(r"~/|[A-Za-z]:/|//|(?:.*/)?\.\.(?:/|$)")
_BRACES = re.compile(r"\{([^{}]*,[^{}]*)\}")
_WILD = re.compile(r"[*?\[\]\\]")
_LINE_START = "mneia-scope: "
_LINE = re.compile(rf"(?m)^{_LINE_START}(\{{.*\}})$")


def clean_scope(wording: Wording) -> Wording:
    """Put a scope into its one spelling, or say what is wrong with it."""
    _check_limits(wording.wording_fields())
    paths = [_path(one) for glob in _lines(wording.paths) for one in _without_braces(glob)]
    if paths and all(path.startswith("!") for path in paths):
        raise BadInputError(
            "Every path starts with !, so no file would match.", "Put ** before them."
        )
    branch = _line(wording.on_branch or "").removeprefix("refs/heads/")
    if re.search(r"[ *?\[~^:\\]", branch):
        raise BadInputError(f"{_shown(branch)} is not a branch's name.", "Give one whole name.")
    commands = _lines(wording.commands)
    for part in (*paths, *commands, branch):
        if part.startswith(("“", "‘")):
            raise BadInputError(f"{_shown(part)} is in curly quotes.", 'Use straight quotes (").')
    cleaned = replace(
        wording,
        paths=tuple(dict.fromkeys(paths)),
        commands=tuple(dict.fromkeys(commands)),
        on_branch=branch or None,
        expires=_line(wording.expires or "") or None,
    )
    check(cleaned.wording_fields())
    return cleaned


def check(fields: Mapping[str, Any]) -> None:
    """What any stored scope must be like, wherever it was written."""
    _check_limits(fields)
    if (day := fields.get("expires")) is None:
        return
    with suppress(ValueError):
        if date.fromisoformat(day).isoformat() == day:
            return
    raise BadInputError(
        f"{_shown(day)} is not a date.", "Give the last day on which it holds, as 2027-01-31."
    )


def proposed(candidate: Candidate, fields: Mapping[str, Any]) -> Candidate:
    """With the scope that a model or another tool gave it. A malformed part is left out."""
    wording = candidate.wording
    for name in SHARED:
        given = fields.get(name) or []
        is_list = WORDING_FIELDS[name].json_type is list
        for part in given[:MAX_PARTS] if is_list and isinstance(given, list) else [given]:
            if isinstance(part, str):
                value = [*getattr(wording, name), part] if is_list else part
                with suppress(BadInputError):
                    wording = clean_scope(Wording.from_json(wording.to_json() | {name: value}))
    return replace(candidate, **wording.wording_fields())


def is_stated(wording: Worded) -> bool:
    return wording.personal or any(getattr(wording, name) for name in SHARED)


def widened(wording: Wording, other: Worded) -> Wording:
    """The wording, with a scope that also takes in the other's."""
    paths = commands = tuple[str, ...]()
    if (wording.paths or wording.commands) and (other.paths or other.commands):
        paths = tuple(dict.fromkeys(wording.paths + other.paths))
        commands = tuple(dict.fromkeys(wording.commands + other.commands))
    if max(len(paths), len(commands)) > MAX_PARTS:
        paths = commands = ()
    return replace(
        wording,
        paths=paths,
        commands=commands,
        on_branch=wording.on_branch if wording.on_branch == other.on_branch else None,
        expires=wording.expires and other.expires and max(wording.expires, other.expires),
        personal=wording.personal or other.personal,
        guard=wording.guard and bool(paths or commands),
    )


def has_scope_line(body: str) -> bool:
    return _LINE_START in body


def out_of_body(wording: Wording) -> Wording:
    """Format 2 sent a scope to the team as a body's last line. A malformed one stays text."""
    if _LINE_START not in wording.body:
        return wording
    lines = list(_LINE.finditer(wording.body))
    found = lines[-1] if lines else None
    with suppress(ValueError, RecursionError, BadInputError):
        scope = json.loads(found[1]) if found else {}
        if found and all(k in SHARED and WORDING_FIELDS[k].accepts(v) for k, v in scope.items()):
            check(scope)
            body = wording.body[: found.start()].rstrip() + wording.body[found.end() :]
            return Wording.from_json(wording.to_json() | scope | {"body": body.strip()})
    return wording


def _check_limits(fields: Mapping[str, Any]) -> None:
    for name in SHARED:
        value = fields.get(name) or ()
        is_list = WORDING_FIELDS[name].json_type is list
        if is_list and isinstance(value, str):
            raise BadInputError(f'Its "{name}" is text.', f"Give a list: [{_shown(value)}].")
        parts = [value] if isinstance(value, str) else value
        if len(parts) > MAX_PARTS:
            raise BadInputError(
                f"It has {len(parts):,} {name}; the limit is {MAX_PARTS}.",
                "Give fewer, wider ones.",
            )
        if (longest := max(map(len, parts), default=0)) > MAX_LENGTH:
            raise BadInputError(
                f'Its "{name}" has a text of {longest:,} characters; the limit is {MAX_LENGTH}.',
                "Shorten it.",
            )


def _path(glob: str) -> str:
    # Before these characters a backslash is an escape. Elsewhere it is Windows' separator.
    glob = re.sub(r"\\(?![\[\]?!# ])", "/", glob)
    negation, path = ("!", glob[1:]) if glob.startswith("!") else ("", glob)
    if _OUTSIDE.match(path) or _is_of_this_machine(path):
        raise BadInputError(f"{_shown(path)} is not a path inside the repository.", _FROM_ROOT)
    path = re.sub(r"^(?:\.(?:/+|$))+", "", path)
    return negation + (path if path.strip("/") else "**")


def _is_of_this_machine(path: str) -> bool:
    """A leading / is the repository's root, unless the path starts where the person is."""
    if not path.startswith("/"):
        return False
    places = (os.path.expanduser("~"), os.getcwd())
    return any(path.split("/")[:3] == place.split("/")[:3] for place in places)


def _without_braces(glob: str) -> list[str]:
    """`*.{ts,tsx}` is two globs. In .gitignore's syntax it would match nothing."""
    globs = [glob]
    while len(globs) <= MAX_PARTS and (one := next(filter(_BRACES.search, globs), None)):
        before, options, after = _BRACES.split(one, maxsplit=1)
        at = globs.index(one)
        globs[at : at + 1] = [before + option.strip() + after for option in options.split(",")]
    return globs


def _line(text: str) -> str:
    return one_line(storable(text))


def _lines(texts: Iterable[str]) -> list[str]:
    return list(filter(None, map(_line, texts)))


def _shown(text: str) -> str:
    return f'"{shorten(_line(text[:1000]), 60)}"'


def can_meet(one: Worded, other: Worded) -> bool:
    """Whether two items can ever hold at the same time and place. In doubt, they can."""
    if one.on_branch and other.on_branch and one.on_branch != other.on_branch:
        return False
    last_days = {one.expires, other.expires}
    if len(last_days) > 1 and min(filter(None, last_days)) < clock.days_ago(1)[:10]:
        return False  # One has ended, in every time zone.
    # A command may touch any file, and rules for `npm` and for `pnpm` may well be at odds.
    if one.commands or other.commands:
        return True
    ours, theirs = ([p for p in side.paths if not p.startswith("!")] for side in (one, other))
    return not (ours and theirs) or any(_globs_meet(*pair) for pair in product(ours, theirs))


def _globs_meet(one: str, other: str) -> bool:
    ours, theirs = _start(one), _start(other)
    if not (ours.startswith(theirs) or theirs.startswith(ours)):
        return False
    ours, theirs = _ending(one), _ending(other)
    return not (ours and theirs) or ours == theirs


def _start(glob: str) -> str:
    """What every matching path starts with. With no slash, a glob matches at any depth."""
    if "/" not in glob.rstrip("/"):
        return ""
    fixed, *wild = _WILD.split(glob.lstrip("/").casefold(), maxsplit=1)
    return fixed if wild else fixed.rstrip("/") + "/"


def _ending(glob: str) -> str:
    """The type in `*.py`. A plain name has none: `chart.js` may be a folder."""
    found = re.search(r"\*[^/]*(\.[a-z0-9]+)$", glob.casefold())
    return found[1] if found else ""


# A longer text is too far past its limit to be worth the time that masking takes.
MAX_READ = 200_000


def parse_kind(name: str) -> Kind:
    """Read a kind however it was typed: `dead_end`, `dead-end` or `Dead End`."""
    spelled = "_".join(name[:100].lower().replace("-", " ").split())
    for kind in KINDS:
        if kind == spelled or (kind, spelled) == ("artifact_ref", "reference"):
            return kind
    raise BadInputError(f"{name[:40]!r} is not a kind.", f"Use one of: {KIND_NAMES}.")


def clean(wording: Wording) -> Wording:
    """Mask secrets, put the title on one line, check the scope, and hold all to their limits."""
    title, body = wording.title, wording.body
    if max(len(title), len(body)) <= MAX_READ:
        title = " ".join(storable(title).split())
        body = storable(body).replace("\r\n", "\n").strip()
    if not title:
        raise BadInputError("The title is empty.", "Say in one sentence what should be remembered.")
    if len(title) > MAX_TITLE:
        raise BadInputError(
            f"The title has {len(title):,} characters; the limit is {MAX_TITLE}.",
            "Move the detail into the body.",
        )
    if len(body) > MAX_BODY:
        raise BadInputError(
            f"The body has {len(body):,} characters; the limit is {MAX_BODY:,}.",
            "Shorten it, or name the file that holds the rest.",
        )
    return clean_scope(replace(wording, title=title, body=body))
