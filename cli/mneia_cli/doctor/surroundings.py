"""What every project depends on: the home folder, its disk, and the person's settings."""

from __future__ import annotations

import errno
import os
import shutil
import tempfile
from collections.abc import Callable, Iterator
from typing import Any

from mneia_tui.base import files, home, settings
from mneia_tui.base.check import Check
from mneia_tui.capture.options import Options as CaptureOptions
from mneia_tui.errors import BadInputError, MneiaError

_LOW_BYTES = 50 * files.MIB
_PROBE_BYTES = 64 * 1024
_FOLDERS = ("", "stores", "sessions", "spool", "failures", "backups", "projects")


def check_home() -> Check:
    try:
        folder = home.folder()
        for name in _FOLDERS:
            if os.path.isdir(folder := home.path(name)):
                # Permission bits say nothing of a read-only mount or a quota.
                with tempfile.TemporaryFile(dir=folder) as probe:
                    probe.write(bytes(_PROBE_BYTES))
                    probe.flush()
        free = shutil.disk_usage(home.path()).free
    except MneiaError as error:
        return Check.failed("home", error)
    except OSError as error:
        if error.errno in (errno.ENOSPC, errno.EDQUOT):
            return Check("home", "fail", f"The disk of {home.path()} is full.", "Free some space.")
        fix = "Make it writable, or point MNEIA_HOME at a folder that is."
        return Check("home", "fail", f"Cannot write in {folder}: {error.strerror}.", fix)
    if free < _LOW_BYTES:
        message = f"The disk of {home.path()} has only {free / files.MIB:.0f} MiB free."
        return Check("home", "warn", message, "Free some space.")
    return Check("home", "ok", home.path())


def check_settings() -> Iterator[Check]:
    try:
        chosen = settings.load()
    except MneiaError as error:
        yield Check.failed("settings", error)
        return
    faults = []
    for name, judge in _JUDGES.items():
        try:
            if not isinstance(chosen.get(name, {}), dict):
                raise BadInputError(f"{name} is not a table.", f"Correct it in {settings.path()}.")
            if name in chosen:
                judge(chosen[name])
        except MneiaError as error:
            faults.append(Check.failed("settings", error))
    yield from faults or [Check("settings", "ok", settings.path() if chosen else "The defaults.")]


def _brief(table: dict[str, Any]) -> object:
    from mneia_tui.recall.request import parse_settings

    return parse_settings(table)


def _extractor(table: dict[str, Any]) -> object:
    from mneia_tui.capture.extractors.model.options import parse_options

    return parse_options(table)


def _keys(table: dict[str, Any]) -> object:
    from mneia_tui.app.keys import Keymap

    return Keymap(table)


def _app(table: dict[str, Any]) -> object:
    from mneia_tui.app.keyed_app import parse_theme

    return parse_theme(table)


def _team(table: dict[str, Any]) -> object:
    from mneia_tui.team.options import parse_options

    return parse_options(table)


# Each part of mneia judges its own table.
_JUDGES: dict[str, Callable[[dict[str, Any]], object]] = {
    "brief": _brief,
    "capture": CaptureOptions,
    "extractor": _extractor,
    "keys": _keys,
    "app": _app,
    "team": _team,
}
