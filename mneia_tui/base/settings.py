"""The person's own choices, in `settings.toml`. Nothing that a repository commits can set them."""

from __future__ import annotations

import os
import re

from mneia_tui.base import files, home
from mneia_tui.errors import BadInputError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


def path() -> str:
    return home.path("settings.toml")


def load() -> dict[str, Any]:
    return _parse(_text())


def table(name: str) -> Any:
    """One table. The parser costs a hook a fifth of its time, so it runs only if it must."""
    text = _text()
    return _parse(text).get(name, {}) if name in text else {}


def as_number(value: Any) -> Any:
    """A number that was typed as text, or saved in quotes. Any other value stays as it is."""
    if not isinstance(value, str):
        return value
    # A comma may part thousands. "1,5" is not fifteen.
    digits = re.sub(r",(?=\d{3}\b)", "", value)
    try:
        return float(digits) if "." in digits else int(digits)
    except ValueError:
        return value


def _text() -> str:
    return files.read_text(path(), limit=files.MIB) if os.path.exists(path()) else ""


def _parse(text: str) -> dict[str, Any]:
    if not text:
        return {}
    try:
        return files.parse_toml(text)
    except ValueError as error:
        raise BadInputError(
            f"{path()} is not valid TOML: {error}.",
            "Correct that line.",
        ) from error
