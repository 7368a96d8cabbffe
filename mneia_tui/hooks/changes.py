"""Telling a running session what a person has changed since its brief, or wants fixed.

There is mostly nothing to say. Whatever only an answer needs is imported once there is one.
"""

from __future__ import annotations

from mneia_tui.base import clock
from mneia_tui.capture import markers
from mneia_tui.hooks.event import BRIEF, HEARD, as_of, heard_at
from mneia_tui.memory import journal
from mneia_tui.memory.db import journal_rows, shelves

TYPE_CHECKING = False
if TYPE_CHECKING:
    import sqlite3
    from collections.abc import Collection, Sequence

    from mneia_tui.hooks.event import Event, Reply
    from mneia_tui.memory.binding import Binding

# With these limits, all that one hook says stays within a client's cap.
_MOST_TITLES, _MOST_IDS, _MOST_FIXES = 8, 60, 2
# How many entries may pass with no verdict among them before that is noted.
_UNNOTED_ENTRIES = 100
# A request to fix a broken rule lapses if no session takes it within this time.
_FIX_DAYS = 7


def catch_up(db: sqlite3.Connection, binding: Binding, event: Event, reply: Reply) -> set[str]:
    """Tell a context the verdicts that it has not heard of. Returns all that it has been told."""
    context = event.told(binding)
    if BRIEF not in (told := context.ids()):
        return told
    last, heard = journal_rows.last_seq(db), heard_at(told)
    if changed := journal_rows.decided_after(db, heard[-1] if heard else last):
        # Of the hooks of parallel calls, one wins this claim.
        if context.claim([f"{HEARD}{max(changed.values())}"]):
            news = [i for i, seq in changed.items() if as_of(i, seq) not in told]
            _tell(db, binding, event, reply, news, told)
            return context.ids()
    elif not heard or last - heard[-1] > _UNNOTED_ENTRIES:
        context.claim([f"{HEARD}{last}"])
    return told


def _tell(
    db: sqlite3.Connection,
    binding: Binding,
    event: Event,
    reply: Reply,
    changed: Sequence[str],
    told: Collection[str],
) -> None:
    """An item that was never told still waits for its files, and a merged one still holds."""
    from mneia_tui.hooks import telling
    from mneia_tui.recall import brief, layout
    from mneia_tui.recall.request import Request
    from mneia_tui.text.plaintext import shorten

    rows = shelves.rows_of(db, changed)
    gone: dict[str, str] = {}
    current = []
    for item_id in changed:
        row = rows.get(item_id)
        if row and row["shelf"] not in (None, "replaced", "instruction"):
            if item_id in told or (row["vouched"] and (row["commands"] or not row["paths"])):
                current.append(item_id)
        elif item_id in told and not (row and row["status"] == "retired" and row["replaced_by"]):
            gone[item_id] = shorten(row["title"], 120) if row else ""
    most, chosen = event.client.max_context_bytes, dict.fromkeys(current, 1.0)
    request = Request(max_bytes=most, client=event.client.name, occasion="changes", chosen=chosen)
    composed = brief.compose(db, binding, request)
    in_force = {*composed.ids, *(ranked.row["id"] for ranked in composed.left_out)}
    gone |= {i: shorten(rows[i]["title"], 120) for i in current if i in told and i not in in_force}
    if gone:
        named = [(i[: journal.SHORT_ID], layout.inert(title)) for i, title in gone.items()]
        lines = [f"- [{short_id}] {title}".rstrip() for short_id, title in named[:_MOST_TITLES]]
        if more := [f"[{short_id}]" for short_id, _ in named[_MOST_TITLES:_MOST_IDS]]:
            lines.append(f"- {' '.join(more)}{', and more' * (len(named) > _MOST_IDS)}")
        telling.say(db, binding, event, reply, "withdrawn", lines, withdrawn=list(gone))
    event.told(binding).claim(composed.ids)
    telling.deliver(db, binding, event, reply, composed)


def tell_fixes(db: sqlite3.Connection, binding: Binding, event: Event, reply: Reply) -> None:
    """Each is told once: to the session that broke the rule, or to the one that follows it."""
    if not (fixes := journal_rows.untold_fixes(db, clock.days_ago(_FIX_DAYS))):
        return
    from mneia_tui.hooks import telling
    from mneia_tui.memory.actor import Actor
    from mneia_tui.memory.db import local_state
    from mneia_tui.recall import layout

    rules = shelves.rows_of(db, [fix.item or "" for fix in fixes])
    ours = [
        fix
        for fix in fixes
        if fix.item in rules
        and rules[fix.item]["shelf"] in ("rule", "confirmed")
        and _is_for(db, fix, binding, event)
    ][:_MOST_FIXES]
    lines = []
    for fix in ours:
        lines.append(layout.title_line(rules[fix.item or ""], with_scope=False).rstrip())
        said = "\n".join(str((fix.text or {}).get(key, "")) for key in ("detail", "summary"))
        lines += [f"  > {layout.inert(line)}" for line in said.splitlines() if line]
        actor, subject = Actor(event.client.name, "hook"), journal_rows.FIXED + fix.id
        done = journal.Entry(journal.FIX_TOLD, actor, subject=subject)
        local_state.append_or_spool(db, binding, done)
    if ours:
        telling.say(db, binding, event, reply, "fix", lines, items=[fix.item for fix in ours])


def _is_for(db: sqlite3.Connection, fix: journal.Entry, binding: Binding, event: Event) -> bool:
    if fix.data["session"] == event.session:
        return True
    # Another session may be busy with other work, or in a worktree that lacks the change.
    if (fix.text or {}).get("path") != binding.root:
        return False
    its = markers.load(binding, fix.data["client"] or "", fix.data["session"] or "")
    own = journal_rows.about_subject(db, f"session:{event.session}")
    return all(entry.seq > fix.seq for entry in own[:1]) or its is None or its.ended
