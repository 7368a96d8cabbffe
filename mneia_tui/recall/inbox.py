"""The handoffs that nobody has picked up. Light enough for a hook."""

from __future__ import annotations

from mneia_tui.base import clock
from mneia_tui.memory import journal
from mneia_tui.memory.db import journal_rows
from mneia_tui.text.plaintext import one_line, shorten

TYPE_CHECKING = False
if TYPE_CHECKING:
    import sqlite3

WAITS_DAYS = 14
_MOST = 20


def waiting(db: sqlite3.Connection) -> list[journal.Entry]:
    """Newest first."""
    return journal_rows.waiting_handoffs(db, clock.days_ago(WAITS_DAYS), clock.now(), _MOST)


def notice(db: sqlite3.Connection) -> str:
    """One line for the brief, or "" if nothing waits."""
    if not (handoffs := waiting(db)):
        return ""
    newest, short_id = handoffs[0], handoffs[0].id[: journal.SHORT_ID]
    more = f" ({len(handoffs) - 1} more wait)" if len(handoffs) > 1 else ""
    return (
        f"Handoff {short_id} {parties(newest)} is waiting{more}: "
        f"“{shorten(next_action(newest), 80)}”. "
        f"To take it up, use mneia_handoff_receive or `mneia pickup {short_id}`."
    )


def parties(handoff: journal.Entry) -> str:
    to = f" for {shorten(str(handoff.data['to']), 40)}" if handoff.data.get("to") else ""
    return one_line(f"from {shorten(handoff.actor.name, 40)}{to}")


def next_action(handoff: journal.Entry) -> str:
    return one_line(str((handoff.text or {}).get("next_action", "")))
