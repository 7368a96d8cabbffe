"""The person's own folder: stores, settings and credentials."""

from __future__ import annotations

import os

from mneia_tui.errors import StoreError


def path(*parts: str) -> str:
    root = os.environ.get("MNEIA_HOME") or os.path.join("~", ".mneia")
    return os.path.join(os.path.abspath(os.path.expanduser(root)), *parts)


def folder(*parts: str) -> str:
    """Return a folder of the home, making it (and the home, private) when missing."""
    target = path(*parts)
    if not os.path.isdir(target):
        try:
            os.makedirs(path(), mode=0o700, exist_ok=True)
            os.makedirs(target, mode=0o700, exist_ok=True)
        except OSError as error:
            raise StoreError(
                f"Cannot create {target}: {error.strerror}.",
                "Make that folder writable, or point MNEIA_HOME at one that is.",
            ) from error
    return target
