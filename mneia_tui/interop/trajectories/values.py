"""Reading another program's JSON, where any field may be missing or of another type."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import Any

from mneia_tui.base import clock
from mneia_tui.text.home_paths import without_home_paths
from mneia_tui.text.redaction import redact

_LONGEST = 50_000
_COLOUR = re.compile(r"\x1b\[[0-9;?]*[A-Za-z]")
_YEAR_3000_MS = 32_503_680_000_000


def text(value: object) -> str:
    """Fit to store: secrets are masked before anything is cut, and home folders are gone."""
    if not isinstance(value, str):
        return ""
    return without_home_paths(redact(_COLOUR.sub("", value[:_LONGEST]))).strip()


def numbered(value: object) -> Iterator[tuple[int, Any]]:
    return enumerate(value if isinstance(value, list) else ())


def stamp(value: object) -> str | None:
    """A time given in ISO 8601 or in epoch milliseconds."""
    if isinstance(value, int | float) and 0 < value < _YEAR_3000_MS:
        return clock.to_stamp(value / 1000)
    return clock.normalise(value)
