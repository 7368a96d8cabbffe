"""The personal store, in the home, and whether a project's store is behind it.

Whoever opens a project's store copies the new entries into it, so that personal items are
found in the project's own `items` table, with `personal = 1`.
Light enough for a hook.
"""

from __future__ import annotations

import os

from mneia_tui.memory.binding import Binding, store_path

TYPE_CHECKING = False
if TYPE_CHECKING:
    import sqlite3

# In a project's `local_state`: the id of the personal store's last entry that was copied.
COPIED_THROUGH = "personal-copied-through"


class _PersonalBinding(Binding):
    @property
    def key(self) -> str:
        return "_personal"  # No project's key has an underscore, so no repository can name it.


BINDING = _PersonalBinding("", "personal", "personal", "personal")


def is_behind(db: sqlite3.Connection, binding: Binding) -> bool:
    """With no personal store, this costs one look at the disk."""
    if binding is BINDING or not os.path.exists(path := store_path(BINDING)):
        return False
    try:
        # Through `db`, since importing `sqlite3` would slow every hook.
        personal = type(db)(path, timeout=0.2)
        try:
            last = personal.execute("SELECT id FROM journal ORDER BY seq DESC LIMIT 1").fetchone()
        finally:
            personal.close()
    except db.Error:
        return False  # The project's copy serves meanwhile.
    if db.execute("PRAGMA query_only").fetchone()[0]:
        return False
    query = "SELECT 1 FROM local_state WHERE key = ? AND value = json_quote(?)"
    return bool(last) and not db.execute(query, (COPIED_THROUGH, last[0])).fetchone()


def ever_personal(db: sqlite3.Connection) -> set[str]:
    """The items that are personal, or once were."""
    query = "SELECT item FROM journal WHERE item IS NOT NULL AND json_extract(data, '$.personal')"
    return {row[0] for row in db.execute(query)}
