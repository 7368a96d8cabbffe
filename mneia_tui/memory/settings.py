"""The person's own choices, in `settings.toml`. Nothing that a repository commits can set them."""

from __future__ import annotations

import os

from mneia_tui.errors import BadInputError
from mneia_tui.memory import files, home

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


def path() -> str:
    return home.path("settings.toml")


def load() -> dict[str, Any]:
    if not os.path.exists(path()):
        return {}
    import tomllib  # Slow to import, and most hooks find no settings.

    try:
        return tomllib.loads(files.read_text(path(), limit=files.MIB))
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise BadInputError(
            f"{path()} is not valid TOML: {error}.", "Correct that line."
        ) from error
