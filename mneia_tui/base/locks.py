"""Locks that are files, claimed by exclusive create and handed from a hook to its child."""

from __future__ import annotations

import os
import time

STALE_SECONDS = 600
_POLL_SECONDS = 0.05


class Lock:
    """The file holds a token, and after `adopt` the id of the process that does the work."""

    __slots__ = ("path", "token")

    def __init__(self, path: str, token: str = "") -> None:
        self.path = path
        self.token = token or os.urandom(8).hex()

    def claim(self, lifetime: float = STALE_SECONDS) -> bool:
        """Take the lock if it is free, or has outlived `lifetime` or its holder.

        Deleting a stale lock would let two contenders in: the slower would delete the faster's.
        So they compete to create a file named after the stale one, and only the winner goes on.
        Should it die there, that file goes stale in turn and is competed for in the same way.
        """
        prize, first = self.path, None
        while not self._create(prize):
            if (stale := _identity_if_stale(prize, lifetime)) is None:
                return False
            prize, first = f"{self.path}.{stale}", first or stale
        if first is None:
            return True
        if _identity_if_stale(self.path, lifetime) != first:
            return False
        self._create(draft := f"{self.path}.{self.token}")
        os.replace(draft, self.path)
        return True

    def wait(self, seconds: float) -> bool:
        """Claim and adopt the lock, waiting for its holder."""
        deadline = time.monotonic() + seconds
        while not self.claim():
            if time.monotonic() > deadline:
                return False
            time.sleep(_POLL_SECONDS)
        self.adopt()
        return True

    def adopt(self) -> None:
        """Tie the lock to this process, so that a kill frees it at once."""
        if self._is_ours():
            with open(self.path, "ab") as file:
                file.write(b" %d\n" % os.getpid())

    def release(self) -> None:
        if self._is_ours():
            os.unlink(self.path)

    def _create(self, path: str) -> bool:
        try:
            with open(path, "xb") as file:
                file.write(self.token.encode())
        except FileExistsError:
            return False
        return True

    def _is_ours(self) -> bool:
        try:
            with open(self.path, "rb") as file:
                return file.read().startswith(self.token.encode())
        except FileNotFoundError:
            return False


def _identity_if_stale(path: str, lifetime: float) -> str | None:
    try:
        with open(path, "rb") as file:
            holder = file.read(64).partition(b" ")[2].strip()
            status = os.fstat(file.fileno())
    except FileNotFoundError:
        return None
    # A lock from the future is stale too: the clock was put back.
    expired = abs(time.time() - status.st_mtime) > lifetime
    if expired or (holder.isdigit() and _has_ended(int(holder))):
        return f"{status.st_ino}-{status.st_mtime_ns}"
    return None


def _has_ended(process: int) -> bool:
    if os.name == "nt":
        return False  # There a signal cannot ask without also interrupting.
    try:
        os.kill(process, 0)
    except (OSError, OverflowError) as error:
        return not isinstance(error, PermissionError)
    return False
