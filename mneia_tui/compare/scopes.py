"""Whether two items can ever hold at the same time and place. In doubt, they can."""

from __future__ import annotations

import re
from itertools import product
from typing import Protocol

from mneia_tui.base import clock

_WILD = re.compile(r"[*?\[\]\\]")


class Scoped(Protocol):
    @property
    def paths(self) -> tuple[str, ...]: ...
    @property
    def commands(self) -> tuple[str, ...]: ...
    @property
    def on_branch(self) -> str | None: ...
    @property
    def expires(self) -> str | None: ...


def can_meet(one: Scoped, other: Scoped) -> bool:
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
