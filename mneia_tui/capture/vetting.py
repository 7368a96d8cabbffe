"""A released name for `Verdicts`, which notices contradictions by itself."""

from __future__ import annotations

from mneia_tui.memory.actor import Actor
from mneia_tui.memory.store import Store
from mneia_tui.memory.verdicts import Verdicts


def vetted_verdicts(store: Store, actor: Actor) -> Verdicts:
    return Verdicts(store, actor)
