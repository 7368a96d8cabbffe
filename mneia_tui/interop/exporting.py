"""`export`: the formats that memory can be written in, and the files it may be written to."""

from __future__ import annotations

import os
import re
from collections.abc import Callable
from pathlib import Path

from mneia_tui.base import files
from mneia_tui.errors import BadInputError, UsageError
from mneia_tui.interop import archive, markdown
from mneia_tui.interop.markitect import exchange as graphs
from mneia_tui.interop.source import Source
from mneia_tui.memory.store import Store

# Each gives a file's whole text. All but markdown are one JSON object.
EXPORTERS: dict[str, Callable[[Store], str]] = {
    "json": archive.render,
    "markdown": markdown.render,
    "markitect": graphs.render,
}

# How an archive and a graph of mneia's begin, however they have been indented since.
_JSON_EXPORT = re.compile(
    rf'\s*\{{\s*(?:"format":\s*"{archive.FORMAT}"'
    r'|"schema_version":\s*"markitect\.[^"]*",\s*"id":\s*"mneia:)'
)


def check_folder(path: Path) -> None:
    """A folder that is missing is more often a typo than a wish for a new one."""
    folder = os.path.dirname(os.path.realpath(path))
    if not os.path.isdir(folder):
        raise UsageError(f"There is no folder {folder}.", "Check the path, or make the folder.")


def check_replaceable(path: Path) -> None:
    """Refuse any file but a new one, an empty one or an earlier export."""
    check_folder(path)
    if not os.path.exists(path):
        return
    if not path.is_file():
        raise UsageError(f"{path} is not a regular file.", "Name a file, or leave out -o.")
    if not _is_export_or_empty(path):
        fix = "It is unchanged. Name another file, or delete this one first."
        if path.suffix.lower() in (".md", ".mdc"):
            fix = f"Use `--into {path}` to keep its text, or name another file."
        raise UsageError(f"{path} holds something that is not a mneia export.", fix)


def _is_export_or_empty(path: Path) -> bool:
    head = Source(path, str(path.parent)).head
    if _JSON_EXPORT.match(files.decode_loosely(head)):
        return True
    try:
        return not markdown.has_other_text(files.read_text(path), path)
    except BadInputError:  # No text, or too much of it.
        return False
