"""What every project depends on: the home folder and its disk."""

from __future__ import annotations

import errno
import os
import shutil
import tempfile

from mneia_tui.base import files, home
from mneia_tui.base.check import Check
from mneia_tui.errors import MneiaError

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
