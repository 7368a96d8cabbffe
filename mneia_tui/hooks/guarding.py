"""A call that a guard catches: it is held, put to the person, or let through and counted."""

from __future__ import annotations

import zlib

from mneia_tui.hooks import telling
from mneia_tui.hooks.event import held_claims
from mneia_tui.memory import journal
from mneia_tui.memory.actor import Actor
from mneia_tui.memory.db import shelves
from mneia_tui.recall import brief as briefs
from mneia_tui.recall.request import Request
from mneia_tui.text.plaintext import one_line, shorten

TYPE_CHECKING = False
if TYPE_CHECKING:
    import sqlite3
    from collections.abc import Sequence

    from mneia_tui.hooks.event import Event, Reply
    from mneia_tui.memory.binding import Binding

# What an agent may reword when it makes the same call again.
_ASIDES = ("description", "timeout", "instruction", "justification")


def answer(
    db: sqlite3.Connection,
    binding: Binding,
    event: Event,
    reply: Reply,
    guards: Sequence[str],
    task: str,
) -> None:
    """Only a repeat shows that the agent has read the item, since one answer may hold many calls.

    So each new call is held, until the agent makes a held one again. That spends the guard.
    """

    def compose(occasion: str, ids: Sequence[str]) -> briefs.Brief:
        most, chosen = event.client.max_context_bytes, dict.fromkeys(ids, 1.0)
        request = Request(task, max_bytes=most, occasion=occasion, chosen=chosen)
        return briefs.compose(db, binding, request)

    can_ask = event.client.can_ask
    asking = compose("ask" if can_ask else "refusal", shelves.asking_among(db, guards))
    if asking.ids:
        reply.holds = True
        if can_ask:
            reply.question = f"mneia: your guard asks first. {_title(asking)}"
        else:
            reply.notices.append(f"Your guard stopped this call: {_title(asking)}")
        telling.deliver(db, binding, event, reply, asking, **{"asked" if can_ask else "held": True})
        return

    claims, call = held_claims(binding, event.client.name, event.session), _fingerprint(event)
    known = claims.ids()
    if repeated := [item_id for item_id in guards if f"{call}:{item_id}" in known]:
        if claims.claim([*repeated, call]) and call not in known:
            actor, data = Actor(event.client.name, "hook"), {"items": repeated}
            entry = journal.Entry(journal.GUARD_PASSED, actor, data, {"task": task})
            telling.record(db, binding, event, reply, entry)
        known.update(repeated)
    holding = compose("guard", [item_id for item_id in guards if item_id not in known])
    # Guards that found no room count too, so that the second try always goes through.
    in_force = [*holding.ids, *(entry.row["id"] for entry in holding.left_out)]
    # A call is held only once it is written down that its repeat will not be.
    if holding.ids and claims.claim(f"{call}:{item_id}" for item_id in in_force):
        event.told(binding).claim(holding.ids)
        reply.holds = True
        # A client shows the person only the first line of the reason, as a hook's error.
        reply.notices.append(f"Your guard held this call once: {_title(holding)}")
        telling.deliver(db, binding, event, reply, holding, held=True)


def _title(composed: briefs.Brief) -> str:
    return shorten(one_line(composed.lines[0].ranked.row["title"]), 200)


def _fingerprint(event: Event) -> str:
    given = sorted(pair for pair in event.fields["tool_input"].items() if pair[0] not in _ASIDES)
    return f"{zlib.crc32(ascii(given).encode()):08x}"
