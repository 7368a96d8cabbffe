"""Noticing when confirming a constraint pushes something out of the brief."""

from __future__ import annotations

from itertools import accumulate, chain

from mneia_tui.errors import MneiaError
from mneia_tui.memory.db import item_counts, shelves
from mneia_tui.memory.store import Store
from mneia_tui.memory.verdicts import Ruling
from mneia_tui.recall import inbox, layout, ranking, tokens
from mneia_tui.recall.brief import compose
from mneia_tui.recall.request import Request, branch_of
from mneia_tui.text.plaintext import one_line, shorten

# In tokens, with its body.
_USUAL_LINE = 40


def overflow_warning(store: Store, ruling: Ruling) -> str:
    """What a verdict cost a session's first brief, in a sentence; "" if nothing."""
    item = ruling.item
    if ruling.outcome not in ("confirmed", "edited") or item.kind != "constraint":
        return ""
    try:
        with_it = Request(confirmed_only=True)
    except MneiaError:
        return ""  # Faulty settings are the brief's to report, and must not spoil a verdict.
    if _surely_fits(store, with_it):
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


def _surely_fits(store: Store, request: Request) -> bool:
    """Whether every confirmed item has room in full, even in the largest frame."""
    most = request.budget // _USUAL_LINE
    if item_counts.confirmed(store.db) > most:
        return False  # So many hardly ever fit, and counting them would cost more than it saves.
    frame = (
        layout.OPEN,
        layout.introduction(store.binding.name),
        inbox.notice(store.db),
        *layout.HEADINGS.values(),
        layout.omission(request.budget, brief=False),
        layout.ASK,
        layout.CLOSE,
    )
    branch = branch_of(store.binding.root)
    limits = {"rule": most, "confirmed": most, "replaced": ranking.MAX_REPLACED + 1}
    rows = (
        row
        for shelf, limit in limits.items()
        for row in shelves.top_of(store.db, shelf, limit, branch)
    )
    lines = (line for row in rows for line in (layout.title_line(row), layout.body_line(row)))
    costs = accumulate(tokens.estimate(part, request.margin) for part in chain(frame, lines))
    return all(cost < request.budget for cost in costs)
