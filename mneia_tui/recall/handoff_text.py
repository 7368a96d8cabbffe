"""What a handoff says: memory as it stood, and at pickup what has changed since."""

from __future__ import annotations

import re
import sqlite3
from collections.abc import Sequence
from itertools import chain, zip_longest

from mneia_tui.base import clock, git
from mneia_tui.memory import journal
from mneia_tui.memory.db import journal_rows, shelves
from mneia_tui.memory.history import History
from mneia_tui.memory.item import Item, kind_label
from mneia_tui.memory.store import Store
from mneia_tui.recall import layout, ranking, tokens
from mneia_tui.recall.request import Request
from mneia_tui.text.plaintext import plural, shorten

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
    room -= tokens.estimate(fixed + layout.omission(total, terse=False), request.margin)

    chosen: dict[str, str] = {}

    def add(row: sqlite3.Row, line: str, keeping: int = 0) -> None:
        nonlocal room
        if (cost := tokens.estimate(line, request.margin)) <= room - keeping:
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
    trust = _CONFIRMED[now.confirmed.role] if now.confirmed else "unconfirmed"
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
