"""What a handoff says: memory as it stood, and at pickup what has changed since."""

from __future__ import annotations

import re
import sqlite3
from collections.abc import Sequence
from itertools import chain, zip_longest

from mneia_tui.base import clock, git
from mneia_tui.memory import journal
from mneia_tui.memory.history import History
from mneia_tui.memory.item import Item, kind_label
from mneia_tui.memory.store import Store
from mneia_tui.recall import layout, ranking, tokens
from mneia_tui.recall.request import Request
from mneia_tui.text.plaintext import plural, shorten

OPEN, CLOSE = "<mneia-handoff>\n", "</mneia-handoff>"

_LIVE = "shelf IS NOT NULL AND shelf != 'replaced'"
# Each heading, with the items under it. `:recent` is the start of the last month.
_SECTIONS = {
    "## Constraints\n": f"kind = 'constraint' AND {_LIVE}",
    "## Recent decisions\n": f"kind = 'decision' AND {_LIVE} AND (changed > :recent OR bears)",
    "## Open questions\n": f"kind = 'open_question' AND {_LIVE}",
    "## Do not try again\n": f"(kind = 'dead_end' AND {_LIVE})"
    " OR (shelf = 'replaced' AND changed > :recent AND kind IN ('decision', 'constraint'))",
    "## Also bears on the next action\n": f"kind IN ('fact', 'artifact_ref') AND {_LIVE} AND bears",
}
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
    sections, total = {}, 0
    for heading, test in _SECTIONS.items():
        sections[heading], count = _rows(db, test, bearing, request, room)
        total += count
    fixed = "".join(heading for heading, rows in sections.items() if rows)
    room -= tokens.estimate(fixed + layout.omission(total, brief=False), request.margin)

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
    return text + layout.omission(total - len(chosen), brief=False), list(chosen)


def changes(store: Store, handoff: journal.Entry, held_ids: Sequence[str]) -> str:
    """What happened to memory and to the checkout after a handoff was made."""
    query = """SELECT id FROM items WHERE (changed > ?1
            OR id IN (SELECT item FROM journal WHERE seq > ?2 AND item IS NOT NULL))
        AND (shelf IS NOT NULL OR vouched IS NOT NULL OR instr(?3, id) OR status = 'rejected')
        ORDER BY instr(?3, id) > 0 DESC, vouched IS NULL, n DESC"""
    held = " ".join(map(str, held_ids))
    moment = (clock.to_seconds(handoff.at), handoff.seq, held)
    ids = [row[0] for row in store.db.execute(query, moment)]
    lines: list[str] = []
    request = Request()
    for seen, item_id in enumerate(ids):
        if len(lines) == _MAX_CHANGES:
            lines.append(f"Up to {plural(len(ids) - seen, 'more item')} changed.\n")
            break
        entries = journal.about_item(store.db, item_id)
        earlier = [e for e in entries if e.seq <= handoff.seq and e.at <= handoff.at]
        now = store.get(item_id)
        if what := _change(History(earlier).item(), now, item_id in held):
            is_untold = now.guess or request.confirmed_only
            if what.startswith("new") and is_untold and not now.confirmed:
                continue
            if what.startswith("new") and _is_held_back(store, now):
                continue
            title = layout.inert(now.title)
            lines.append(f"- [{now.short_id}] ({what}) {kind_label(now.kind)}: {title}\n")
    lines += _checkout_changes(store.binding.root, handoff.data)
    heading = f"## Since then (handed off {clock.ago(handoff.at)})\n"
    return heading + ("".join(lines) or "Nothing has changed.\n")


def _rows(
    db: sqlite3.Connection, test: str, bearing: Sequence[int], request: Request, room: int
) -> tuple[list[sqlite3.Row], int]:
    vouched = "vouched IS NOT NULL" if request.confirmed_only else "1"
    trusted = f"{vouched} AND NOT {ranking.HELD_BACK}"
    numbers = ", ".join(map(str, bearing))
    query = (
        f"SELECT *, n IN ({numbers}) AS bears, count(*) OVER () AS total FROM items"
        f" WHERE ({test}) AND {trusted} ORDER BY vouched IS NULL, bears DESC,"
        " iif(shelf = 'rule', n, -changed), n DESC LIMIT :most"
    )
    recent = clock.seconds() - ranking.REPLACED_DAYS * clock.DAY
    rows = db.execute(query, {"recent": recent, "most": max(room // 10, 1)}).fetchall()
    return rows, rows[0]["total"] if rows else 0


def _title_line(row: sqlite3.Row) -> str:
    line = layout.title_line(row)
    return line.replace("] ", "] (replaced) ", 1) if row["shelf"] == "replaced" else line


def _change(before: Item | None, now: Item, was_handed_off: bool) -> str:
    if not now.is_live:
        mattered = was_handed_off or (before and before.is_live and before.confirmed)
        return f"{now.status}: no longer holds" if mattered else ""
    trust = "unconfirmed"
    if now.confirmed:
        trust = "confirmed" if now.confirmed.by_person else "confirmed by a script"
    if before is None or not before.is_live:
        return f"new, {trust}"
    found = {
        "reworded": before.wording != now.wording,
        trust: not before.confirmed and now.confirmed,
        "disputed": before.status != now.status == "disputed",
        "may be stale": not before.doubt and now.doubt and now.doubt.cause != "challenged",
    }
    return ", ".join(name for name, holds in found.items() if holds)


def _is_held_back(store: Store, item: Item) -> bool:
    query = f"SELECT {ranking.HELD_BACK} FROM items WHERE id = ?"
    return bool(store.db.execute(query, (item.id,)).fetchone()[0])


def _checkout_changes(root: str, then: dict[str, object]) -> list[str]:
    lines = []
    if then.get("branch") and (branch := git.branch(root)) and branch != then["branch"]:
        lines.append(f"This checkout is on another branch, {layout.inert(shorten(branch, 80))}.\n")
    commit = then.get("commit")
    if isinstance(commit, str) and re.fullmatch(r"[0-9a-f]{7,64}", commit):
        counts = git.ask(root, "rev-list", "--left-right", "--count", f"{commit}...HEAD", "--")
        lacking, new = map(int, counts.split()) if counts else (1, 0)
        lines += [f"{plural(new, 'new commit')} since {commit[:7]}.\n"] if new else []
        lines += [f"This checkout does not hold commit {commit[:7]}.\n"] if lacking else []
    return lines
