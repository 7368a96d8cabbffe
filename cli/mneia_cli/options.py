"""What several commands share: options, and the headings that they are listed under."""

from __future__ import annotations

import os
from pathlib import Path
from typing import Annotated

import typer

from mneia_tui.errors import UsageError

AsJson = Annotated[bool, typer.Option("--json", help="Print one JSON object.")]

SET_UP = "Set up"
LOOP = "Capture, review, brief"
VERDICTS = "Verdicts"
READING = "Look things up"
EXCHANGE = "Files, flows and handoffs"
TEAM = "Team"
FOR_CLIENTS = "Run by the clients"


def path_from_root(folder: str, path: str) -> str:
    """A path as typed in this folder. If only the repository's root has it, from there."""
    root = Path(folder)
    is_from_root = not os.path.lexists(path) and os.path.lexists(root / path)
    file = root / path if is_from_root else Path(path)
    file = file.parent.resolve() / file.name
    if not file.is_relative_to(root):
        raise UsageError(f"{path} is outside {root}.", "Name a file of this repository.")
    return file.relative_to(root).as_posix()
