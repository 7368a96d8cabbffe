"""Changing one setting, and leaving the rest of the person's file as they wrote it."""

from __future__ import annotations

import os
import re
import tomllib
from contextlib import suppress
from typing import Any

import tomli_w

from mneia_tui.base import files, home, settings
from mneia_tui.errors import RefusedError


def change(table: str, key: str, value: Any) -> None:
    """Set `key` in `[table]`, or remove it if `value` is None."""
    data = settings.load()
    old = data.get(table, {})
    saved = files.read_bytes(settings.path()) if os.path.exists(settings.path()) else b""
    text = files.decode(saved, settings.path())
    if isinstance(old, dict):
        wanted = {name: v for name, v in (old | {key: value}).items() if v is not None}
        spliced = _splice(text, table, key, value)
        with suppress(tomllib.TOMLDecodeError):
            if {table: {}} | tomllib.loads(spliced) == data | {table: wanted}:
                home.folder()
                spliced = spliced.replace("\n", "\r\n") if b"\r\n" in saved else spliced
                return files.write_atomically(settings.path(), spliced.encode())
    raise RefusedError(
        f"`{table}` is written in {settings.path()} in a form that mneia does not rewrite.",
        f"Change `{key}` there by hand.",
    )


def _splice(text: str, table: str, key: str, value: Any) -> str:
    lines = text.rstrip("\n").split("\n") if text.strip() else []
    assignment = [] if value is None else [tomli_w.dumps({key: value}).rstrip("\n")]
    header = re.compile(rf"\s*\[\s*{re.escape(table)}\s*\]")
    start = next((i + 1 for i, line in enumerate(lines) if header.match(line)), None)
    if start is None:
        lines += [*([""] if lines else []), f"[{table}]", *assignment] if assignment else []
        return "\n".join([*lines, ""])
    end = next((i for i in range(start, len(lines)) if lines[i].lstrip()[:1] == "["), len(lines))
    own = re.compile(rf"""\s*["']?{re.escape(key)}["']?\s*=""")
    at = next((i for i in range(start, end) if own.match(lines[i])), None)
    lines[slice(start, start) if at is None else slice(at, at + 1)] = assignment
    return "\n".join([*lines, ""])
