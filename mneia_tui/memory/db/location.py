"""Where a project's store lies. A hook can ask this without loading SQLite."""

from __future__ import annotations

import os

from mneia_tui.base import home

TYPE_CHECKING = False
if TYPE_CHECKING:
    from mneia_tui.memory.binding import Binding


def store_path(binding: Binding) -> str:
    return home.path("stores", f"{binding.key}.db")


def backups_folder(binding: Binding) -> str:
    return home.path("backups", binding.key)


def store_state(binding: Binding) -> str:
    """Changes at every commit."""
    parts = []
    for path in (store_path(binding), f"{store_path(binding)}-wal"):
        try:
            if (status := os.stat(path)).st_size:
                parts.append(f"{status.st_size}@{status.st_mtime_ns}")
        except OSError:
            continue
    return " ".join(parts)
