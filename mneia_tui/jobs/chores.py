"""Catching up: the turns that the hooks left unread, then the project's chores."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any

from mneia_tui.base import clock
from mneia_tui.capture import backfill, failures
from mneia_tui.capture.judging import judge_new_items
from mneia_tui.errors import ExtractorError, MneiaError
from mneia_tui.jobs import background, scopes
from mneia_tui.memory import following, semantic
from mneia_tui.memory.db import backups
from mneia_tui.memory.store import Store
from mneia_tui.recall import staleness
from mneia_tui.recall.renames import follow_renames
from mneia_tui.team.membership import has_joined
from mneia_tui.text.plaintext import plural

# A chore says what it did in a sentence, or "" if there was nothing to do. One that fails stops
# no other.
Chore = Callable[[Store], str]


def run(store: Store, idle_minutes: int = 0) -> list[dict[str, Any]]:
    """Each chore's name, what it did, and its error."""
    with suppress(MneiaError, OSError):
        background.note_chores(store.binding)
    chores: dict[str, Chore] = {
        "instructions": _find_instructions,
        "sessions": partial(_read_sessions, idle_minutes=idle_minutes),
        "staleness": _check_staleness,
        "branches": scopes.ask_about_ended_branches,
        "renames": follow_renames,
        "personal": scopes.offer_as_personal,
        "sync": sync,
        "compare": judge_new_items,
        "backup": backups.keep_daily,
        "semantic": _embed,
    }
    return [_attempt(name, chore, store) for name, chore in chores.items()]


def sync(store: Store) -> str:
    if not has_joined(store):
        return ""
    from mneia_tui.team.sync import sync_unasked  # Loads the HTTP client.

    synced = sync_unasked(store)
    return synced.summary() if synced and (synced.sent or synced.received) else ""


def _find_instructions(store: Store) -> str:
    following.find_nested_instructions(store)
    return ""


def _read_sessions(store: Store, idle_minutes: int) -> str:
    # Unasked, a backfill gives a model that has just failed an hour's rest.
    is_resting = idle_minutes > 0 and any(
        failure.kind == ExtractorError.kind and failure.at > clock.days_ago(1 / 24)
        for failure in failures.standing(store.binding)
    )
    total = backfill.read_unread(store, idle_minutes)
    if not is_resting:
        total.absorb(backfill.resume(store))
    if not total.turns:
        return ""
    return f"Read {plural(total.turns, 'turn')}: {plural(len(total.new), 'new item')}."


def _check_staleness(store: Store) -> str:
    raised = staleness.check(store).raised
    return f"{plural(len(raised), 'item')} may be stale." if raised else ""


def _embed(store: Store) -> str:
    count = semantic.catch_up(store)
    return f"Indexed {plural(count, 'item')} by meaning." if count else ""


def _attempt(name: str, chore: Chore, store: Store) -> dict[str, Any]:
    try:
        return {"name": name, "did": chore(store), "error": None}
    except Exception as error:
        return {"name": name, "did": "", "error": failures.explained(error).to_json()}
