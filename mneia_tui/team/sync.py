"""One sync: take what the team has, look for disputes, and send what is due.

Every step can be repeated. A page commits together with its cursor here, and a batch together with
its watermark on the server, so a sync that stops anywhere is simply run again.
"""

from __future__ import annotations

import os
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass, field
from typing import Any

from mneia_tui.base import home
from mneia_tui.errors import MneiaError, StoreBusyError
from mneia_tui.memory import erasure
from mneia_tui.memory.store import Filter, Store
from mneia_tui.team import disputes, incoming, membership, protocol
from mneia_tui.team.batches import batches
from mneia_tui.team.connection import Connection
from mneia_tui.team.credentials import Login
from mneia_tui.team.options import Options, load_options
from mneia_tui.team.outgoing import Outgoing
from mneia_tui.team.sync_state import SyncState
from mneia_tui.text.plaintext import one_line, plural

# A round that sends is followed by another, to see what was sent meanwhile. More are for a restore.
_MAX_ROUNDS = 6
_WAIT_SECONDS = 300


@dataclass(slots=True)
class Synced:
    """Counted in journal entries, but for `disputed`: the items that now wait for a choice."""

    sent: int = 0
    received: int = 0
    disputed: int = 0
    warnings: list[str] = field(default_factory=list)

    def summary(self) -> str:
        moved = f"Sent {plural(self.sent, 'change')}, received {self.received:,}."
        choice = (
            f" {plural(self.disputed, 'item')} in dispute: run `mneia`." if self.disputed else ""
        )
        return (moved if self.sent or self.received else "Up to date.") + choice


def sync(store: Store) -> Synced:
    """Sync now, at the person's word. The project joins, if it had not."""
    with _turn(store, "running", _WAIT_SECONDS):
        return _noted(store)


def sync_unasked(store: Store) -> Synced | None:
    """Sync a project that has joined. None if it has not, or if another sync is about to start."""
    if membership.is_logged_out(store):
        membership.leave(store)
    if not membership.has_joined(store):
        return None
    with (
        suppress(_TakenError),
        _turn(store, "next", 0) as place_in_line,
        _turn(store, "running", _WAIT_SECONDS),
    ):
        place_in_line.close()
        return _noted(store) if membership.has_joined(store) else None
    return None


class Exchange:
    def __init__(self, store: Store, server: Connection, login: Login, options: Options) -> None:
        self.store = store
        self.server = server
        self.login = login
        self.state = SyncState(store, login)
        self.outgoing = Outgoing(store, options, login.user)
        self.synced = Synced()

    def run(self) -> Synced:
        for _ in range(_MAX_ROUNDS):
            try:
                watermark = self._pull()
            finally:
                # Also offline: a verdict given here may have left a dispute with one side.
                disputes.lift_moot(self.store)
                with suppress(StoreBusyError):
                    erasure.scrub_if_due(self.store)
            disputes.raise_new(self.store)
            with suppress(protocol.OutOfStepError):
                if self.login.role == "reader" or not self._push(watermark):
                    break
        self.synced.disputed = len(self.store.ids(Filter(statuses=("disputed",))))
        return self.synced

    def _pull(self) -> str:
        """Returns the server's watermark for this device."""
        progress = self.state.progress
        shape = {"entries": list, "cursor": str, "more": bool, "restarted": bool, "watermark": str}
        while True:
            page = self._ask("pull", {"cursor": progress.cursor}, shape)
            entries = [protocol.decode(fields) for fields in page["entries"]]
            moved = page["restarted"] or page["cursor"] != progress.cursor
            if moved:
                with self.store.transaction():
                    if page["restarted"]:
                        self.state.start_over()
                    new = incoming.take(self.store, self.state, entries, self.login.user)
                    progress.cursor = page["cursor"]
                    self.state.save()
                self.synced.received += new
            if not (page["more"] and moved):
                return str(page["watermark"])

    def _push(self, watermark: str) -> bool:
        """Returns whether anything was sent."""
        progress, sent_any = self.state.progress, False
        start = progress.quiet[1] if progress.quiet[0] == watermark else watermark
        for batch in batches(self.outgoing, start):
            if not batch.entries:
                progress.quiet = (watermark, batch.watermark)
                self.state.save()
                break
            self.state.note_sent(fields["id"] for fields in batch.entries)
            body = {"previous": watermark, "watermark": batch.watermark, "entries": batch.entries}
            shape = {"accepted": int, "refused": list, "strangers": list}
            self._read_receipt(self._ask("push", body, shape))
            watermark, sent_any = batch.watermark, True
        return sent_any

    def _read_receipt(self, receipt: dict[str, Any]) -> None:
        self.synced.sent += receipt["accepted"]
        said = [f"The server refused a change. {one['reason']}" for one in receipt["refused"]]
        said += [
            f"Nobody in {self.login.workspace} is called {name}: the handoff waits for them."
            for name in receipt["strangers"]
        ]
        self.synced.warnings += dict.fromkeys(map(one_line, said))

    def _ask(self, route: str, body: dict[str, Any], shape: dict[str, type]) -> dict[str, Any]:
        binding = self.store.binding
        place = {"workspace": binding.workspace, "project": binding.id}
        return self.server.ask(
            route, place | {"device": self.state.progress.device} | body, **shape
        )


def _noted(store: Store) -> Synced:
    try:
        login, options = membership.login_for(store), load_options()
        if not membership.has_joined(store):
            membership.join(store, login)
        with Connection(login.endpoint, login.token, options.ca_file) as server:
            synced = Exchange(store, server, login, options).run()
    except MneiaError as error:
        with suppress(MneiaError):
            membership.note_outcome(store, error)
        raise
    membership.note_outcome(store, None, synced.warnings)
    return synced


class _TakenError(StoreBusyError):
    pass


@contextmanager
def _turn(store: Store, name: str, wait: float) -> Iterator[sqlite3.Connection]:
    """An empty SQLite file, as a lock that every system has and that dies with its process."""
    path = os.path.join(home.folder("locks"), f"{store.binding.key}.sync-{name}")
    with closing(sqlite3.connect(path, timeout=wait, isolation_level=None)) as lock:
        try:
            lock.execute("PRAGMA journal_mode = OFF")
            lock.execute("BEGIN IMMEDIATE")
        except sqlite3.OperationalError as error:
            raise _TakenError("Another sync is still running.", "Try again later.") from error
        yield lock
