"""Reading a settings file so that it can be saved with the same bytes, or saying what is wrong."""

from __future__ import annotations

import os
import re
import tomllib
import unicodedata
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
_LOOKALIKE = re.compile("[\\u00a0\\u200b\\u201c\\u201d]")
_NEWLINE = re.compile(r"\r\n?|\n")
_JSON_LINE = re.compile(
    r'[ \t]*+(?:\{|```json|(?:[\w.]++[ \t]*+=[ \t]*+\{[ \t]*+)?"[^"]*+"[ \t]*+:)'
)
_PLACE = re.compile(r" \(at (?:line (\d+), column \d+|end of document)\)$")
# tomllib's time and memory grow with the square of a dotted key's length.
_ENDLESS_KEY = re.compile(
    r"""(?:^[ \t\[]*+|[{,][ \t]*+)"""
    r"""(?:(?:[\w-]++|"(?:[^"\\\n]|\\.)*+"|'[^'\n]*+')[ \t]*+\.[ \t]*+){100}""",
    re.M,
)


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


def explained(error: Malformed, text: str) -> Malformed:
    """Name what a paste from a chat or a web page left on the line, which a parser cannot."""
    if error.line is None or error.fix != _CORRECT_LINE:
        return error
    line = _NEWLINE.split(text, error.line)[error.line - 1]
    if line.lstrip().startswith("```"):
        return Malformed("a Markdown fence was pasted here", error.line, "Delete both ``` lines.")
    if found := _LOOKALIKE.search(line):
        name = unicodedata.name(found[0]).lower()
        return Malformed(f"{error.reason}, and the line has a {name}", error.line, "Retype it.")
    return error


def parse_toml(text: str) -> dict[str, Any]:
    if endless := _ENDLESS_KEY.search(text):
        raise Malformed(TOO_DEEP, line_at(text, endless.start()))
    try:
        data = toml_edit.loads(text)
    except tomllib.TOMLDecodeError as error:
        raise _toml_mistake(str(error), text) from error
    except RecursionError as error:
        raise Malformed(TOO_DEEP) from error
    except ValueError as error:
        raise Malformed("it holds an oversized number") from error
    refuse_deep(data)
    return data


def _toml_mistake(message: str, text: str) -> Malformed:
    lines = text.split("\n")
    place = _PLACE.search(message)
    line = int(place[1]) if place and place[1] else line_at(text, len(text.rstrip()))
    if _JSON_LINE.match(lines[min(line, len(lines)) - 1]):
        return Malformed(
            "a JSON block was pasted here, but this file is TOML",
            line,
            "Delete the block, then run `mneia install`, which writes the entry as TOML.",
        )
    reason = _PLACE.sub("", message)
    return Malformed(reason[0].lower() + reason[1:], line)


def refuse_deep(settings: dict[str, Any]) -> None:
    if files.is_deeper_than(DEPTH_LIMIT, settings):
        raise Malformed(TOO_DEEP)
