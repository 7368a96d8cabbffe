"""What the installer needs to know about the computer that it runs on."""

from __future__ import annotations

import os
import shutil
import sys
import sysconfig
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from mneia_tui.errors import RefusedError


@dataclass(frozen=True)
class Machine:
    platform: str
    home: Path
    environ: Mapping[str, str] = field(repr=False)
    program: tuple[str, ...]
    """The absolute command that starts this mneia."""

    @classmethod
    def current(cls) -> Machine:
        return cls(sys.platform, Path.home(), dict(os.environ), _this_program())

    @property
    def is_windows(self) -> bool:
        return self.platform == "win32"

    def folder(self, variable: str, default: Path) -> Path:
        """The folder that an environment variable names, or the default if it names none."""
        value = self.environ.get(variable)
        return Path(os.path.abspath(os.path.expanduser(value))) if value else default

    def which(self, command: str) -> str | None:
        return shutil.which(command, path=self.environ.get("PATH", os.defpath))


def _this_program() -> tuple[str, ...]:
    # Links stay unresolved: ~/.local/bin/mneia outlives the versioned folder that it points into.
    candidates = (
        sys.argv[0] if sys.argv else "",
        os.path.join(sysconfig.get_path("scripts"), "mneia"),
    )
    for candidate in candidates:
        if Path(candidate).stem == "mneia" and (found := shutil.which(os.path.abspath(candidate))):
            return (found,)
    # -P: a repository's own modules must not shadow mneia's.
    return (sys.executable, "-P", "-m", "mneia_cli")


def path_as_text(path: str) -> str:
    """Spell a path for a settings file. Clients read those as UTF-8, whatever the locale."""
    try:
        return os.fsencode(path).decode("utf-8")
    except UnicodeError as error:
        raise RefusedError(
            f"The path {path!a} is not UTF-8, so no client's settings can name it.",
            "Move it to a folder whose name is UTF-8.",
        ) from error


def text_as_path(text: str) -> str:
    return os.fsdecode(text.encode("utf-8", "replace"))
