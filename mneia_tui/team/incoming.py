"""Taking a page of the team's entries into the store."""

from __future__ import annotations

import json
from collections.abc import Sequence

from mneia_tui.memory import actor, history, transfer
from mneia_tui.memory.journal import Entry
from mneia_tui.memory.store import Store
from mneia_tui.recall.inbox import HANDOFF_CREATED
from mneia_tui.team import disputes, protocol
from mneia_tui.team.sync_state import SyncState


def take(store: Store, state: SyncState, entries: Sequence[Entry], user: str) -> int:
    """Inside the caller's transaction. Returns how many were new here."""
    query = "SELECT id, origin FROM journal WHERE id IN (SELECT value FROM json_each(?))"
    known = dict(store.db.execute(query, (json.dumps([entry.id for entry in entries]),)))
    state.note_held(entry_id for entry_id, origin in known.items() if origin != protocol.ORIGIN)
    new = [entry for entry in entries if entry.id not in known]
    for entry in new:
        entry.origin = protocol.ORIGIN
        if entry.type == HANDOFF_CREATED:
            _deliver(store, entry, user)
    # A dispute's reason does not travel: it is worked out from the two items, once they are here.
    raised = [entry for entry in new if entry.type == history.DISPUTED]
    transfer.absorb(store, (entry for entry in new if entry.type != history.DISPUTED))
    for entry in raised:
        entry.text = disputes.reason_for(store, entry)
    transfer.absorb(store, raised)
    return len(new)


def _deliver(store: Store, handoff: Entry, user: str) -> None:
    if any(store.history(item_id).is_forgotten for item_id in protocol.concerns(handoff)):
        handoff.text = None
    if protocol.same_name(handoff.data["to"], user):
        # `pickup` knows the person by git's name for them, which need not be their token's.
        handoff.data["to"] = actor.user_name(store.binding.root)
