"""Reading a settings file so that it can be saved with the same bytes, or saying what is wrong."""

from __future__ import annotations

import os
import re
from pathlib import Path
from typing import Any

from mneia_tui.base import files, toml_edit
from mneia_tui.errors import BadInputError
from mneia_tui.text.plaintext import one_line

JSON_LIMIT = 32 * files.MIB  # ~/.claude.json grows with every project.
TOML_LIMIT = files.MIB  # tomllib reads about a hundredth as fast as json.
DEPTH_LIMIT = 100
TOO_DEEP = f"it is nested more than {DEPTH_LIMIT} levels deep"
BY_HAND = "Make the change by hand, as docs/clients/ describes."
_CORRECT_LINE = "Correct that line."
_NEWLINE = re.compile(r"\r\n?|\n")


class Malformed(Exception):
    """Text that cannot be edited safely. Whoever knows the file's name reports it."""

    def __init__(self, reason: str, line: int | None = None, fix: str | None = None) -> None:
        super().__init__(reason)
        self.reason = reason
        self.line = line
        self.fix = fix or (_CORRECT_LINE if line else "Correct the file.")

    def in_file(self, path: Path) -> BadInputError:
        place = f"{path}, line {self.line}" if self.line else str(path)
        return BadInputError(f"{place}: {one_line(self.reason)}.", self.fix)


def read(path: Path) -> bytes | None:
    """A file's bytes, or None where there is no file."""
    try:
        size = os.stat(path).st_size
    except FileNotFoundError:
        return None
    except OSError as error:
        raise files.unreadable(path, error) from error
    if not path.is_file():
        raise BadInputError(f"{path} is not an ordinary file.", "Move it out of the way.")
    limit = TOML_LIMIT if path.suffix == ".toml" else JSON_LIMIT
    if size > limit:
        raise BadInputError(
            f"{path} is larger than the limit of {limit // files.MIB} MiB.", BY_HAND
        )
    return files.read_bytes(path, limit)


def line_at(text: str, offset: int) -> int:
    return len(_NEWLINE.findall(text, 0, offset)) + 1


def parse_toml(text: str) -> dict[str, Any]:
    try:
        data = toml_edit.loads(text)
    except ValueError as error:
        raise Malformed(f"it is not valid TOML: {error}", fix=_CORRECT_LINE) from error
    refuse_deep(data)
    return data


def refuse_deep(settings: dict[str, Any]) -> None:
    if files.is_deeper_than(DEPTH_LIMIT, settings):
        raise Malformed(TOO_DEEP)
