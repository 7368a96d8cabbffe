"""Starting a job that outlives its caller. Light enough for a hook."""

from __future__ import annotations

import os
import sys

from mneia_tui.base import clock, home
from mneia_tui.capture import markers

TYPE_CHECKING = False
if TYPE_CHECKING:
    from mneia_tui.memory.binding import Binding
    from mneia_tui.memory.store import Store

# How long the chores rest when nobody asked for them.
_REST_SECONDS = 5 * clock.MINUTE


def start(root: str, *job: str) -> None:
    """Run a job of `__main__.py` in a session of its own, holding none of the caller's pipes."""
    # -P: a repository's own modules must not shadow mneia's.
    command = [sys.executable, "-P", "-m", "mneia_tui.hooks", root, *job]
    try:
        # `subprocess` takes longer to import than the rest of a hook takes to run.
        nowhere = [(os.POSIX_SPAWN_OPEN, fd, os.devnull, os.O_RDWR, 0) for fd in range(3)]
        os.posix_spawn(sys.executable, command, os.environ, file_actions=nowhere, setsid=True)
    except (AttributeError, NotImplementedError):
        import subprocess

        hidden = ("CREATE_NO_WINDOW", "CREATE_NEW_PROCESS_GROUP")
        subprocess.Popen(
            command,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            start_new_session=True,
            creationflags=sum(getattr(subprocess, flag, 0) for flag in hidden),
        )


def sync_soon(store: Store) -> None:
    """Tell the team, if this project has joined one, without waiting for the network."""
    if store.local("team"):
        try:
            start(store.binding.root, "sync")
        except OSError:
            return  # The next chores sync too.


def chores_are_due(binding: Binding) -> bool:
    try:
        return abs(clock.seconds() - os.stat(_stamp(binding)).st_mtime) > _REST_SECONDS
    except OSError:
        return True


def note_chores(binding: Binding) -> None:
    home.folder("sessions", binding.key)
    with open(_stamp(binding), "wb"):
        os.utime(_stamp(binding), (clock.seconds(),) * 2)


def _stamp(binding: Binding) -> str:
    return os.path.join(markers.folder(binding), "chores")
