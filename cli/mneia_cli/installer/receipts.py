"""What an uninstall cannot tell from a file: whether it, or an empty part of it, was there before.

A receipt is no copy of the file: other entries, and their secrets, are never stored.
"""

from __future__ import annotations

import contextlib
import hashlib
import json
import os
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from mneia_tui.base import files, home

_FOLDER = "installs"


@dataclass
class Receipt:
    created: bool
    folders: list[str] = field(default_factory=list)
    """The folders made for the file, innermost first."""
    added_keys: list[str] = field(default_factory=list)
    empty: dict[tuple[str, ...], str] = field(default_factory=dict)
    """The source of each part that was empty. The route `()` is the whole file."""
    displaced: dict[str, Any] | None = None
    """The command of another program that had the server name mneia."""
    had_hooks: bool = False


def _name(target: Path) -> str:
    return hashlib.sha256(os.fsencode(target)).hexdigest()[:32] + ".json"


def load(target: Path) -> Receipt | None:
    """None for entries that came with a clone or were typed by hand, and for a damaged receipt."""
    try:
        saved = json.loads(Path(home.path(_FOLDER, _name(target))).read_bytes())
        return Receipt(
            bool(saved["created"]),
            [str(folder) for folder in saved["folders"]],
            [str(key) for key in saved["added_keys"]],
            {tuple(route): str(source) for route, source in saved["empty"]},
            None if saved["displaced"] is None else dict(saved["displaced"]),
            bool(saved["had_hooks"]),
        )
    except (OSError, ValueError, KeyError, TypeError):
        return None


def save(target: Path, receipt: Receipt) -> None:
    saved = {**vars(receipt), "file": str(target), "empty": list(receipt.empty.items())}
    path = os.path.join(home.folder(_FOLDER), _name(target))
    files.write_atomically(path, json.dumps(saved, default=str).encode(), 0o600)


def discard(target: Path) -> None:
    with contextlib.suppress(OSError):
        os.unlink(home.path(_FOLDER, _name(target)))
        os.rmdir(home.path(_FOLDER))
