"""Changing one setting, and leaving the rest of the person's file as they wrote it."""

from __future__ import annotations

import os
import tomllib
from contextlib import suppress
from typing import Any

from mneia_tui.base import files, home, settings, toml_edit
from mneia_tui.errors import RefusedError


def change(table: str, key: str, value: Any) -> None:
    """Set `key` in `[table]`, or remove it if `value` is None."""
    data = settings.load()
    old = data.get(table, {})
    saved = files.read_bytes(settings.path()) if os.path.exists(settings.path()) else b""
    text = files.decode(saved, settings.path())
    if isinstance(old, dict):
        wanted = {name: v for name, v in (old | {key: value}).items() if v is not None}
        spliced = toml_edit.set_table(text, (table,), wanted)
        with suppress(tomllib.TOMLDecodeError):
            if {table: {}} | tomllib.loads(spliced) == data | {table: wanted}:
                home.folder()
                spliced = spliced.replace("\n", "\r\n") if b"\r\n" in saved else spliced
                return files.write_atomically(settings.path(), spliced.encode())
    raise RefusedError(
        f"`{table}` is written in {settings.path()} in a form that mneia does not rewrite.",
        f"Change `{key}` there by hand.",
    )
