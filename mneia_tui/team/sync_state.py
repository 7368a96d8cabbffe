"""What this machine knows of a server: how far it has read, and which of its entries are there."""

from __future__ import annotations

import json
from collections.abc import Iterable
from dataclasses import asdict, dataclass

from mneia_tui.memory.journal import new_id
from mneia_tui.memory.store import Store
from mneia_tui.team.credentials import Login

_PROGRESS = "team-progress"


@dataclass(slots=True)
class Progress:
    # The server, workspace and user that the rest is true of.
    peer: list[str]
    device: str
    cursor: str = ""
    # A watermark of the server's and a later one, with nothing to send in between.
    quiet: tuple[str, str] = ("", "")


class SyncState:
    def __init__(self, store: Store, login: Login) -> None:
        self.store = store
        peer = [login.endpoint, login.workspace, login.user]
        saved = store.local(_PROGRESS)
        if saved and saved["peer"] == peer:
            self.progress = Progress(**saved)
        else:
            self.progress = Progress(peer, new_id())
            self.start_over()

    def save(self) -> None:
        self.store.set_local(_PROGRESS, asdict(self.progress))

    def start_over(self) -> None:
        """For another server, or one restored from a backup: it may lack anything."""
        with self.store.transaction():
            self.store.db.execute("UPDATE sent_entries SET held = 0 WHERE held")
            self.progress.cursor, self.progress.quiet = "", ("", "")
            self.save()

    def note_sent(self, ids: Iterable[str]) -> None:
        """Before they are sent: if the reply is lost, they must still count as shared."""
        with self.store.transaction():
            rows = [(entry_id,) for entry_id in ids]
            self.store.db.executemany("INSERT OR IGNORE INTO sent_entries VALUES (?, 0)", rows)

    def note_held(self, ids: Iterable[str]) -> None:
        """Only a pull says so. Its cursor then lies past them, and will tell of a restore."""
        rows = [(entry_id,) for entry_id in ids]
        self.store.db.executemany("REPLACE INTO sent_entries VALUES (?, 1)", rows)


def sent(store: Store, ids: Iterable[str]) -> dict[str, bool]:
    """Those of the entries that have left this machine, and whether the server holds each."""
    query = "SELECT id, held FROM sent_entries WHERE id IN (SELECT value FROM json_each(?))"
    return {row[0]: bool(row[1]) for row in store.db.execute(query, (json.dumps(list(ids)),))}
