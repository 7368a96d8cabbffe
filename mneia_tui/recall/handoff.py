"""Handing work over: a next action, frozen together with the memory that goes with it.

A team may be sent `handoff.created`, so it holds confirmed items alone. Where unconfirmed ones
belong in the handoff too, the fuller text is a second entry, which stays on this machine.
"""

from __future__ import annotations

from dataclasses import dataclass

from mneia_tui.base import clock, git
from mneia_tui.errors import BadInputError, NotFoundError, UsageError, refuse_several
from mneia_tui.memory import actor as actors
from mneia_tui.memory.actor import Actor
from mneia_tui.memory.db import journal_rows
from mneia_tui.memory.journal import HANDOFF_CREATED, HANDOFF_RECEIVED, SHORT_ID, Entry, new_id
from mneia_tui.memory.store import Store
from mneia_tui.recall import handoff_text, inbox, layout, tokens
from mneia_tui.recall.request import Request
from mneia_tui.text.plaintext import one_line, shorten
from mneia_tui.text.redaction import redact

HANDOFF_SUPPLEMENTED = "handoff.supplemented"
MAX_NEXT_ACTION = 2000
MAX_NAME = 100

_ERASED = "This handoff held an item that has been forgotten, so its text was erased.\n"


@dataclass(frozen=True, slots=True)
class Handoff:
    id: str
    text: str
    to: str | None

    def to_json(self) -> dict[str, str | None]:
        return {"id": self.id, "text": self.text, "to": self.to}


def create(
    store: Store,
    actor: Actor,
    next_action: str,
    *,
    to: str | None = None,
    client: str | None = None,
    session: str | None = None,
) -> Handoff:
    """Freeze a handoff. `to` names a person or a client; without it, anyone may take it."""
    next_action = _checked(next_action, "next action", MAX_NEXT_ACTION)
    if not next_action:
        raise UsageError("The next action is empty.", "Say what should be done next.")
    to = _checked(to or "", "name", MAX_NAME) or None
    root, handoff_id = store.binding.root, new_id()
    branch = git.branch(root)
    subject = f"handoff:{handoff_id}"
    data = {"to": to, "branch": branch, "commit": git.commit(root)}
    data |= {"client": client, "session": session}
    with store.transaction():
        created = Entry(HANDOFF_CREATED, actor, data, subject=subject, id=handoff_id)
        head = _head(store, created, next_action)
        for_team = Request(next_action, branch=branch, confirmed_only=True)
        shared, shared_ids = _freeze(store, head, for_team)
        whole, ids = _freeze(store, head, Request(next_action, branch=branch))
        created.data["items"] = shared_ids
        created.text = {"next_action": next_action, "text": shared}
        store.record(created)
        if whole != shared:
            store.record(
                Entry(HANDOFF_SUPPLEMENTED, actor, {"items": ids}, {"text": whole}, subject=subject)
            )
    return Handoff(handoff_id, whole, to)


def pick_up(
    store: Store,
    actor: Actor,
    handoff_id: str | None = None,
    *,
    client: str | None = None,
    session: str | None = None,
) -> Handoff:
    """The frozen text, then what has changed since. By default, the newest one waiting here."""
    names = (actor.name, client, actors.user_name(store.binding.root))
    created = _next_for(store, names) if handoff_id is None else _named(store, handoff_id)
    frozen = _fullest(store, created)
    text = handoff_text.framed(
        handoff_text.unframed(text_of(store, created)),
        handoff_text.changes(store, created, frozen.data.get("items") or ()),
    )
    data = {"handoff": created.id, "client": client, "session": session}
    store.record(Entry(HANDOFF_RECEIVED, actor, data, subject=f"handoff:{created.id}"))
    return Handoff(created.id, text, created.data.get("to"))


def text_of(store: Store, created: Entry) -> str:
    """A handoff as it was frozen."""
    return str((_fullest(store, created).text or {}).get("text") or handoff_text.framed(_ERASED))


def _fullest(store: Store, created: Entry) -> Entry:
    related = journal_rows.about_subject(store.db, f"handoff:{created.id}")
    return next((e for e in related if e.type == HANDOFF_SUPPLEMENTED and e.text), created)


def _checked(text: str, what: str, limit: int) -> str:
    if len(text) > limit:
        raise BadInputError(
            f"The {what} has {len(text):,} characters; the limit is {limit:,}.", "Shorten it."
        )
    return one_line(redact(text))


def _head(store: Store, created: Entry, next_action: str) -> str:
    place = "@".join(filter(None, (created.data["branch"], (created.data["commit"] or "")[:7])))
    about = (
        f"Handoff {created.id[:SHORT_ID]} in {store.binding.name_for_agents}, "
        f"{inbox.parties(created)}, {created.at[:16].replace('T', ' ')} UTC"
        f"{f', on {shorten(place, 100)}' if place else ''}."
    )
    return (
        f"{layout.inert(about)} A person confirmed each item unless it is marked.\n"
        f"## Next action\n> {layout.inert(next_action)}\n"
    )


def _freeze(store: Store, head: str, request: Request) -> tuple[str, list[str]]:
    room = request.budget - tokens.estimate(handoff_text.framed(head), request.margin)
    sections, ids = handoff_text.memory(store.db, request, room)
    return handoff_text.framed(head, sections), ids


def _named(store: Store, handoff_id: str) -> Entry:
    prefix = handoff_id.strip().strip("[]").lower()
    found = journal_rows.with_prefix(store.db, HANDOFF_CREATED, prefix)
    refuse_several(prefix, [entry.id for entry in found], "handoffs' ")
    if not found:
        raise NotFoundError(f"No handoff has the id {handoff_id[:40]!r}.", _hint(store))
    return found[0]


def _next_for(store: Store, names: tuple[str | None, ...]) -> Entry:
    ours = {"", *(name.casefold() for name in names if name)}
    waiting = inbox.waiting(store.db)
    meant = [entry for entry in waiting if str(entry.data.get("to") or "").casefold() in ours]
    # One that was made on this machine is this person's to pass on, whoever it names.
    if offered := meant or [entry for entry in waiting if entry.origin is None]:
        return offered[0]
    raise NotFoundError("No handoff is waiting for you.", _hint(store))


def _hint(store: Store) -> str:
    if not (last := journal_rows.of_type(store.db, HANDOFF_CREATED, 1)):
        return 'Make one with `mneia handoff "what to do next"`.'
    made = f"{inbox.parties(last[0])}, {clock.ago(last[0].at)}"
    return f"The last one ({made}) can be read with `mneia pickup {last[0].id[:SHORT_ID]}`."
