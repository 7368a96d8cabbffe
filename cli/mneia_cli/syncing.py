"""Telling the team, without making anyone wait for the network."""

from __future__ import annotations

from contextlib import suppress

from mneia_tui.memory.store import Store
from mneia_tui.review.status import team_state


def sync_soon(store: Store) -> None:
    """Start a detached sync, if this project has joined a team."""
    if team_state(store):
        from mneia_cli.hooks import background

        with suppress(OSError):
            background.start(store.binding.root, "sync", "--unasked")
