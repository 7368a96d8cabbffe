"""Printing results and errors, for a person or as JSON."""

from __future__ import annotations

import io
import json
import os
import sqlite3
import sys
from collections.abc import Callable, Iterable, Mapping
from typing import Any

from mneia_tui.errors import MneiaError
from mneia_tui.memory.db import database
from mneia_tui.review.page import Paragraph, Tone, as_text
from mneia_tui.text.plaintext import visible

_SGR: dict[Tone, str] = {
    "strong": "1",
    "muted": "2",
    "accent": "1;36",
    "good": "32",
    "warn": "33",
    "bad": "1;31",
    "mark": "1;4",
    "quoted": "1;4",
}


def has_terminal() -> bool:
    """Whether there is someone to ask."""
    return os.isatty(0) and os.isatty(1)


def has_screen() -> bool:
    return has_terminal() and os.environ.get("TERM") != "dumb"


def is_completing() -> bool:
    return "_MNEIA_COMPLETE" in os.environ


def say(text: str) -> None:
    print(visible(text), flush=True)


def warn(text: str) -> None:
    print(visible(text), file=sys.stderr, flush=True)


def show(page: Iterable[Paragraph]) -> None:
    if os.isatty(1) and not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb":
        page = map(_coloured, page)
    print(as_text(page), flush=True)


def emit(as_json: bool, data: Mapping[str, Any], text: str | Iterable[Paragraph]) -> None:
    """A command's result: `data` under --json, and otherwise `text`."""
    if as_json:
        print(json.dumps(data), flush=True)
    elif isinstance(text, str):
        say(text)
    else:
        show(text)


def guarded(run: Callable[[], int], *, as_json: bool) -> int:
    """Run a command, turning each failure that the world can cause into a message and a code."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            # A pipe on Windows would get a code page that has no arrows, let alone Chinese.
            is_legacy = sys.platform == "win32" and not stream.isatty()
            stream.reconfigure(encoding="utf-8" if is_legacy else None, errors="replace")
    try:
        return run()
    except KeyboardInterrupt:
        return 130
    except BrokenPipeError:
        # The reader, such as `head`, has all that it wanted.
        os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
        return 0
    except MneiaError as error:
        failure = error
    except sqlite3.Error as error:
        failure = database.explain(error)
    except OSError as error:
        where = f"{error.filename}: " if error.filename else ""
        failure = MneiaError(
            f"{where}{error.strerror or error}.", "Check the path, its permissions and free space."
        )
    if as_json:
        print(json.dumps({"error": failure.to_json()}), file=sys.stderr)
    else:
        warn(f"mneia: {failure.message}\n{failure.fix}")
    return failure.exit_code


def _coloured(part: Paragraph) -> Paragraph:
    spans = tuple(
        (f"\x1b[{_SGR[tone]}m{text}\x1b[0m" if tone in _SGR else text, tone)
        for text, tone in part.spans
    )
    return Paragraph(spans, part.gutter, part.aside, part.label)
