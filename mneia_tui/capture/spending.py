"""What model calls cost, as the journal has it."""

from __future__ import annotations

from dataclasses import asdict

from mneia_tui.base import clock
from mneia_tui.capture.extractors.interface import Usage
from mneia_tui.memory import journal
from mneia_tui.memory.actor import Actor
from mneia_tui.memory.db import journal_rows
from mneia_tui.memory.store import Store

MODEL_USED = "model.used"


def record(store: Store, route: str, usage: Usage | None) -> None:
    if usage:
        store.record(journal.Entry(MODEL_USED, Actor(route, "capture"), asdict(usage)))


def tokens_today(store: Store) -> int:
    """Since midnight UTC, in this project."""
    calls = journal_rows.of_type(store.db, MODEL_USED, since=clock.now()[:10])
    return sum(call.data[name] or 0 for call in calls for name in ("tokens_in", "tokens_out"))


def last_models(store: Store) -> dict[str, dict[str, str]]:
    """By route: the model that answered last."""
    calls = reversed(journal_rows.of_type(store.db, MODEL_USED, 20))
    return {call.actor.name: {"model": call.data["model"]} for call in calls if call.data["model"]}
