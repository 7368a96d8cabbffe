"""Carrying out a plan: every file changes, or none does."""

from __future__ import annotations

import contextlib
import os
from pathlib import Path

from mneia_cli.installer import receipts, text
from mneia_cli.installer.planning import Change, Plan
from mneia_tui.base import files
from mneia_tui.errors import MneiaError, RefusedError


def apply_plan(plan: Plan) -> None:
    """Write each file in one step. After a failure, the files already written are put back."""
    done: list[tuple[Change, int | None]] = []
    try:
        for change in plan.changes:
            _refuse_if_stale(change)
        for change in plan.changes:
            # The receipt goes first, so that an install that is killed can still be undone.
            if plan.action == "install" and change.receipt:
                receipts.save(_target(change), change.receipt)
            mode = _mode(change)
            _refuse_if_stale(change)
            _put(change, change.after, mode)
            done.append((change, mode))
    except (MneiaError, KeyboardInterrupt):
        for change, mode in reversed(done):
            with contextlib.suppress(MneiaError):
                _put(change, change.before, mode)
        raise
    if plan.action == "uninstall":
        for change in plan.changes:
            receipts.discard(_target(change))


def _target(change: Change) -> Path:
    return Path(os.path.realpath(change.path))


def _mode(change: Change) -> int | None:
    if change.before is None:
        # People go on to keep tokens in their own settings.
        return 0o600 if change.scope == "user" else None
    try:
        return change.path.stat().st_mode & 0o7777
    except OSError as error:
        raise files.unreadable(change.path, error) from error


def _refuse_if_stale(change: Change) -> None:
    if text.read(change.path) != change.before:
        raise RefusedError(
            f"{change.path} was changed by something else in the meantime.",
            "Nothing was changed. Run the command again.",
        )


def _put(change: Change, data: bytes | None, mode: int | None) -> None:
    if data is not None:
        files.write_atomically(change.path, data, mode)
        return
    try:
        _target(change).unlink()
    except OSError as error:
        raise MneiaError(
            f"Cannot remove {change.path}: {error.strerror}.",
            "Check the permissions of its folder, then try again.",
        ) from error
    for folder in change.receipt.folders if change.receipt else ():
        with contextlib.suppress(OSError):  # It holds something else by now.
            os.rmdir(folder)
