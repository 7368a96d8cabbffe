"""Failures that happen where nobody is looking, in words that can be shown later."""

from __future__ import annotations

import os

from mneia_tui.capture import failures, markers
from mneia_tui.errors import MneiaError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from mneia_tui.memory.binding import Binding


def explained(error: Exception) -> MneiaError:
    import sqlite3

    from mneia_tui.memory import database

    if isinstance(error, MneiaError):
        return error
    if isinstance(error, sqlite3.Error):
        return database.explain(error)
    if isinstance(error, OSError):
        where = f"{error.filename}: " if error.filename else ""
        return MneiaError(f"{where}{error.strerror or error}.", "Run `mneia doctor`.")
    return MneiaError(
        f"mneia met a fault of its own ({type(error).__name__}: {str(error)[:200]}).",
        "Run `mneia doctor`, and report it if it comes back.",
    )


def worth_showing(binding: Binding) -> list[failures.Failure]:
    """Newest first. A transcript that is gone, or not begun yet, is nothing to act on."""
    return [
        failure
        for failure in failures.standing(binding)
        if not os.path.isabs(failure.transcript) or markers.has_begun(failure.transcript)
    ]
