"""Waiting for what another process does."""

import time

# Only a failing test waits this long.
PATIENCE = 60


def eventually(check):
    """The first true result of `check`."""
    deadline = time.monotonic() + PATIENCE
    while not (found := check()):
        assert time.monotonic() < deadline, "It never came to pass."
        time.sleep(0.02)
    return found
