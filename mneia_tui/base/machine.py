"""The computer that mneia runs on."""

from __future__ import annotations

import os
import shutil
import sys
import sysconfig
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

Scope = Literal["project", "user"]
SCOPES: tuple[Scope, ...] = ("project", "user")


@dataclass(frozen=True)
class Files:
    """Where one scope keeps hooks and MCP servers. A `.toml` file is TOML; the rest are JSON."""

    hooks: Path | None
    mcp: Path
    # For the status line and allowed tools, which are never committed.
    personal: Path | None = None
    command: Path | None = None
    # In place of a file of hooks.
    plugin: Path | None = None
    # A folder of mneia's own.
    mod: Path | None = None

    @property
    def paths(self) -> list[Path]:
        return [path for path in dict.fromkeys((self.hooks, self.mcp)) if path]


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
