"""Handing work over: a next action, frozen together with the memory that goes with it.

A team may be sent `handoff.created`, so it holds confirmed items alone. Where unreviewed ones
belong in the handoff too, the fuller text is a second entry, which stays on this machine.
"""

from __future__ import annotations

import re
import sqlite3
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain, zip_longest

from mneia_tui.base import clock, git
from mneia_tui.errors import BadInputError, NotFoundError, UsageError, refuse_several
from mneia_tui.memory import actor as actors
from mneia_tui.memory import journal
from mneia_tui.memory.actor import Actor
from mneia_tui.memory.db import journal_rows, shelves
from mneia_tui.memory.history import History
from mneia_tui.memory.item import Item, kind_label
from mneia_tui.memory.journal import HANDOFF_CREATED, HANDOFF_RECEIVED, SHORT_ID, Entry, new_id
from mneia_tui.memory.store import Store
from mneia_tui.recall import brief, layout, ranking
from mneia_tui.recall.request import Request
from mneia_tui.text.plaintext import one_line, plural, shorten
from mneia_tui.text.redaction import redact

OPEN, CLOSE = "<mneia-handoff>\n", "</mneia-handoff>"

_HEADINGS = {
    "constraints": "## Constraints\n",
    "decisions": "## Recent decisions\n",
    "questions": "## Open questions\n",
    "dead_ends": "## Do not try again\n",
    "others": "## Also bears on the next action\n",
}
_CONFIRMED = {"person": "confirmed", "script": "confirmed by a script", "file": "in a shared file"}
_MAX_CHANGES = 20


def framed(*parts: str) -> str:
    return OPEN + "".join(parts) + CLOSE


def unframed(text: str) -> str:
    """The lines inside the frame, made inert again: they may have come from another machine."""
    lines = text.removeprefix(OPEN).removesuffix(CLOSE).splitlines()
    return "".join(f"{'  ' * line.startswith('  ')}{layout.inert(line)}\n" for line in lines)


def memory(db: sqlite3.Connection, request: Request, room: int) -> tuple[str, list[str]]:
    """The sections that fit in `room` tokens, and the ids of their items."""
    bearing = [entry.row["n"] for entry in ranking.rank(db, request) if entry.relevance >= 0.3]
    recent = clock.seconds() - ranking.REPLACED_DAYS * clock.DAY
    sections = {
        heading: shelves.handoff_section(
            db,
            section,
            bearing=bearing,
            recent=recent,
            limit=max(room // 10, 1),
            branch=request.branch,
            confirmed_only=request.confirmed_only,
        )
        for section, heading in _HEADINGS.items()
    }
    total = sum(rows[0]["total"] for rows in sections.values() if rows)
    fixed = "".join(heading for heading, rows in sections.items() if rows)
    room -= layout.estimate_tokens(fixed + layout.omission(total, terse=False), request.margin)

    chosen: dict[str, str] = {}

    def add(row: sqlite3.Row, line: str, keeping: int = 0) -> None:
        nonlocal room
        if (cost := layout.estimate_tokens(line, request.margin)) <= room - keeping:
            room -= cost
            chosen[row["id"]] = chosen.get(row["id"], "") + line

    # Confirmed constraints go first but leave a third, which the sections then take in turns.
    third = room // 3
    in_turns = [row for row in chain(*zip_longest(*sections.values())) if row]
    for row in in_turns:
        if row["shelf"] == "rule":
            add(row, _title_line(row), keeping=third)
    for row in in_turns:
        if row["id"] not in chosen:
            add(row, _title_line(row))
    for row in in_turns:
        if row["id"] in chosen:
            add(row, layout.body_line(row))

    text = ""
    for heading, rows in sections.items():
        if lines := "".join(chosen.get(row["id"], "") for row in rows):
            text += heading + lines
    return text + layout.omission(total - len(chosen), terse=False), list(chosen)


def changes(store: Store, handoff: journal.Entry, held_ids: Sequence[str]) -> str:
    """What happened to memory and to the checkout after a handoff was made."""
    branch = git.branch(store.binding.root)
    ids = shelves.changed_since(store.db, handoff, held_ids, branch)
    confirmed_only = Request().confirmed_only
    lines: list[str] = []
    for seen, item_id in enumerate(ids):
        if len(lines) == _MAX_CHANGES:
            lines.append(f"Up to {plural(len(ids) - seen, 'more item')} changed.\n")
            break
        entries = journal_rows.about_item(store.db, item_id)
        earlier = [e for e in entries if e.seq <= handoff.seq]
        if handoff.origin:  # It may have arrived here after what happened since.
            earlier = [e for e in earlier if e.at <= handoff.at]
        now = store.get(item_id)
        what = _change(History(earlier).item(), now, item_id in held_ids)
        if what.startswith("new"):
            is_untold = not now.confirmed and (now.guess or confirmed_only)
            if is_untold or shelves.is_held_back(store.db, item_id):
                continue
        if what:
            title = layout.inert(now.title)
            lines.append(f"- [{now.short_id}] ({what}) {kind_label(now.kind)}: {title}\n")
    lines += _checkout_changes(store.binding.root, branch, handoff.data)
    heading = f"## Since then (handed off {clock.ago(handoff.at)})\n"
    return heading + ("".join(lines) or "Nothing has changed.\n")


def _title_line(row: sqlite3.Row) -> str:
    line = layout.title_line(row)
    if row["on_branch"]:  # It may be picked up on another.
        line = f"{line.rstrip()} (on the branch {layout.inert(row['on_branch'])})\n"
    return line.replace("] ", "] (replaced) ", 1) if row["shelf"] == "replaced" else line


def _change(before: Item | None, now: Item, was_handed_off: bool) -> str:
    if not now.is_live:
        mattered = was_handed_off or (before and before.is_live and before.confirmed)
        return f"{now.status}: no longer holds" if mattered else ""
    if now.expires and now.expires < clock.today():
        return "expired: no longer holds"
    trust = _CONFIRMED[now.confirmed.role] if now.confirmed else "unreviewed"
    if before is None or not before.is_live:
        return f"new, {trust}"
    found = {
        "reworded": before.wording != now.wording,
        trust: not before.confirmed and now.confirmed,
        "disputed": before.status != now.status == "disputed",
        "may be stale": not before.doubt and now.doubt and now.doubt.cause != "challenged",
    }
    return ", ".join(name for name, holds in found.items() if holds)


def _checkout_changes(root: str, branch: str | None, then: dict[str, object]) -> list[str]:
    lines = []
    if then.get("branch") and branch and branch != then["branch"]:
        lines.append(f"This checkout is on another branch, {layout.inert(shorten(branch, 80))}.\n")
    commit = then.get("commit")
    if isinstance(commit, str) and re.fullmatch(r"[0-9a-f]{7,64}", commit):
        counts = git.ask(root, "rev-list", "--left-right", "--count", f"{commit}...HEAD", "--")
        lacking, new = map(int, counts.split()) if counts else (1, 0)
        lines += [f"{plural(new, 'new commit')} since {commit[:7]}.\n"] if new else []
        lines += [f"This checkout does not hold commit {commit[:7]}.\n"] if lacking else []
    return lines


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
    text = framed(
        unframed(text_of(store, created)),
        changes(store, created, frozen.data.get("items") or ()),
    )
    data = {"handoff": created.id, "client": client, "session": session}
    store.record(Entry(HANDOFF_RECEIVED, actor, data, subject=f"handoff:{created.id}"))
    return Handoff(created.id, text, created.data.get("to"))


def text_of(store: Store, created: Entry) -> str:
    """A handoff as it was frozen."""
    return str((_fullest(store, created).text or {}).get("text") or framed(_ERASED))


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
        f"{brief.parties(created)}, {created.at[:16].replace('T', ' ')} UTC"
        f"{f', on {shorten(place, 100)}' if place else ''}."
    )
    return (
        f"{layout.inert(about)} A person confirmed each item unless it is marked.\n"
        f"## Next action\n> {layout.inert(next_action)}\n"
    )


def _freeze(store: Store, head: str, request: Request) -> tuple[str, list[str]]:
    room = request.budget - layout.estimate_tokens(framed(head), request.margin)
    sections, ids = memory(store.db, request, room)
    return framed(head, sections), ids


def _named(store: Store, handoff_id: str) -> Entry:
    prefix = handoff_id.strip().strip("[]").lower()
    found = journal_rows.with_prefix(store.db, HANDOFF_CREATED, prefix)
    refuse_several(prefix, [entry.id for entry in found], "handoffs' ")
    if not found:
        raise NotFoundError(f"No handoff has the id {handoff_id[:40]!r}.", _hint(store))
    return found[0]


def _next_for(store: Store, names: tuple[str | None, ...]) -> Entry:
    ours = {"", *(name.casefold() for name in names if name)}
    waiting = brief.waiting_handoffs(store.db)
    meant = [entry for entry in waiting if str(entry.data.get("to") or "").casefold() in ours]
    # One that was made on this machine is this person's to pass on, whoever it names.
    if offered := meant or [entry for entry in waiting if entry.origin is None]:
        return offered[0]
    raise NotFoundError("No handoff is waiting for you.", _hint(store))


def _hint(store: Store) -> str:
    if not (last := journal_rows.of_type(store.db, HANDOFF_CREATED, 1)):
        return 'Make one with `mneia handoff "what to do next"`.'
    made = f"{brief.parties(last[0])}, {clock.ago(last[0].at)}"
    return f"The last one ({made}) can be read with `mneia pickup {last[0].id[:SHORT_ID]}`."
