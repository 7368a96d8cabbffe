"""What follows a verdict on every surface: the shared files, and a warning of a full brief."""

from __future__ import annotations

from collections.abc import Sequence

from mneia_tui.errors import MneiaError
from mneia_tui.memory.store import Store
from mneia_tui.memory.verdicts import Ruling
from mneia_tui.recall.brief import compose
from mneia_tui.recall.request import Request
from mneia_tui.team import sharing
from mneia_tui.text.plaintext import one_line, shorten

# Each costs two briefs.
_MOST_WEIGHED = 20


def follow_up(store: Store, rulings: Sequence[Ruling]) -> list[str]:
    """Bring the shared files up to the verdicts. Returns what to warn of."""
    notes = [overflow_warning(store, ruling) for ruling in rulings[-_MOST_WEIGHED:]]
    return [note for note in (*notes, *sharing.after_verdicts(store, rulings)) if note]


def overflow_warning(store: Store, ruling: Ruling) -> str:
    """What a verdict cost a session's first brief, in a sentence; "" if nothing."""
    item = ruling.item
    if ruling.outcome not in ("confirmed", "edited") or item.kind != "constraint":
        return ""
    try:
        with_it = Request(confirmed_only=True)
    except MneiaError:
        return ""  # Faulty settings are the brief's to report, and must not spoil a verdict.
    waits_for_a_file = item.paths and not item.commands
    if waits_for_a_file or item.on_branch not in (None, with_it.branch):
        return ""
    now = compose(store.db, store.binding, with_it)
    if not now.left_out:
        return ""
    without_it = Request(confirmed_only=True, exclude={item.id})
    kept = {line.id for line in now.lines}
    before = [line.id for line in compose(store.db, store.binding, without_it).lines]
    lost = store.items(item_id for item_id in (item.id, *before) if item_id not in kept)
    fallen = [other for other in lost if other.confirmed and other.is_live]
    if not fallen:
        return ""
    more = f" and {len(fallen) - 1:,} more" if len(fallen) > 1 else ""
    return (
        f"The brief is full: “{shorten(one_line(fallen[0].title), 60)}” [{fallen[0].short_id}]"
        f"{more} fell out. Retire something, or raise the budget: `mneia config brief.budget N`."
    )
