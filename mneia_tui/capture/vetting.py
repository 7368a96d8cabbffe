"""Verdicts that notice when new wording contradicts what is already remembered."""

from __future__ import annotations

from functools import partial

from mneia_tui.memory.actor import Actor
from mneia_tui.memory.item import Candidate, Wording
from mneia_tui.memory.store import Store
from mneia_tui.memory.verdicts import Verdicts


def vetted_verdicts(store: Store, actor: Actor) -> Verdicts:
    """What every surface decides with."""
    return Verdicts(store, actor, partial(_contradicted, store))


def _contradicted(store: Store, wording: Wording) -> dict[str, str]:
    from mneia_tui.capture.reconcile import relate  # Slow to import, and most verdicts skip it.

    relations = relate(store, Candidate(wording.kind, wording.title, wording.body))
    return {
        other: found.reason for other, found in relations.items() if found.relation == "conflict"
    }
