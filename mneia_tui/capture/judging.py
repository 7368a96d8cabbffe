"""Having a model compare the items that no reading brought: added, synced, or an agent's own."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from mneia_tui.base import git, settings
from mneia_tui.capture import markers, outcome, pauses
from mneia_tui.capture.extractors import client_route
from mneia_tui.capture.extractors.call import NAMES, OFFLINE
from mneia_tui.capture.extractors.interface import Extractor, Judge
from mneia_tui.capture.extractors.routes import choose_extractor
from mneia_tui.capture.pipeline import Pipeline, is_withdrawable
from mneia_tui.memory import disputes, related
from mneia_tui.memory.actor import MNEIA
from mneia_tui.memory.compare import Comparison
from mneia_tui.memory.db import journal_rows
from mneia_tui.memory.entries import EDITED, PROPOSED
from mneia_tui.memory.item import Candidate, Item
from mneia_tui.memory.store import Store
from mneia_tui.text.plaintext import plural
from mneia_tui.transcripts.reader import read_tail
from mneia_tui.transcripts.turn import Reading

# In `local_state`: the seq up to which the journal's new words have been compared.
_JUDGED_TO = "judged-to"
_NEAREST = 3
# One request holds this many items with their nearest. Of a large import, the last count.
_AT_ONCE, _MOST = 12, 60


def nearest(
    store: Store, candidate: Candidate, own_id: str = ""
) -> Iterator[tuple[str, Candidate]]:
    """The few items that a model compares it with."""
    near = related.shortlist(store, candidate)
    items = (item for item in store.items(near) if item.id != own_id and may_be_sent(store, item))
    # The look back finds the notes that say the same, all in one call.
    wanted = (
        i for i in items if candidate.is_card is not False or i.confirmed or i.decided_by_person
    )
    return islice(((item.id, near[item.id]) for item in wanted), _NEAREST)


def may_be_sent(store: Store, item: Item) -> bool:
    """Files that git does not track stay here."""
    return not item.file or git.tracks(store.binding.root, item.file)


def judge_new_items(store: Store) -> str:
    """A chore. A failure leaves the items for the next time."""
    if not settings.uses_a_model() or pauses.in_force(store.binding):
        return ""
    until = journal_rows.last_seq(store.db)
    ids = journal_rows.items_with(store.db, (PROPOSED, EDITED), store.local(_JUDGED_TO) or 0)
    new = [item for item in store.items(ids[-_MOST:]) if _needs_judging(item)]
    judge = reader_for(store) if new else None
    raised = 0
    for start in range(0, len(new), _AT_ONCE):
        if not isinstance(judge, Judge):
            return ""
        batch = new[start : start + _AT_ONCE]
        pairs = [
            (item, *near) for item in batch for near in nearest(store, item.as_candidate(), item.id)
        ]
        if pairs:
            answers, usage = judge.judge([(item.as_candidate(), old) for item, _, old in pairs])
            outcome.record_usage(store, judge.name, usage)
            for (item, other_id, _), answer in zip(pairs, answers, strict=True):
                raised += _apply(store, item, other_id, answer)
    store.set_local(_JUDGED_TO, until)
    return f"The model found {plural(raised, 'contradiction')}." if raised else ""


def reader_for(store: Store) -> Extractor:
    """For words that are no one session's: the reader of the session that ran here last."""
    seen = [m for m in markers.every(store.binding) if m.account and m.reads]
    last = max(seen, key=lambda marker: marker.reads[-1], default=None)
    reading = (
        Reading(last.client, last.session, None, {}) if last else Reading(None, None, None, {})
    )
    if last and markers.has_begun(last.transcript):
        reading = read_tail(Path(last.transcript))
    return choose_extractor(
        client=reading.client,
        account_for=lambda client: client_route.for_session(
            client, store.binding, reading, "", None
        ),
        spent_today=lambda: outcome.tokens_today(store),
        is_paused=lambda: bool(pauses.in_force(store.binding)),
    )


def _needs_judging(item: Item) -> bool:
    """A model's own finds were compared as it read."""
    is_a_models = item.provenance.extractor in set(NAMES) - {OFFLINE} and not item.from_team
    return item.is_live and not (item.source or is_a_models)


def _apply(store: Store, asked: Item, other_id: str, answer: Comparison) -> bool:
    with store.transaction():
        item, other = store.lookup(asked.id), store.lookup(other_id)
        if not (
            item and other and item.is_live and other.is_live and item.wording == asked.wording
        ):
            return False
        if answer.relation == "repeat" and is_withdrawable(item) and other.confirmed:
            Pipeline(store, MNEIA).withdraw([item], f"it says the same as {other.short_id}")
        if answer.relation != "conflict":
            return False
        entries = disputes.between(store, item, {other.id: answer.reason})
        store.record(*entries)
        return bool(entries)
