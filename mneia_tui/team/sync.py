"""One sync: take what the team has, look for disputes, and send what is due.

Every step can be repeated. A page commits together with its cursor here, and a batch together with
its watermark on the server, so a sync that stops anywhere is simply run again.
"""

from __future__ import annotations

from contextlib import suppress
from dataclasses import asdict, dataclass, field
from typing import Any

from mneia_tui.base import clock, locks, settings
from mneia_tui.errors import MneiaError, StoreBusyError
from mneia_tui.memory import actor, disputes, transfer
from mneia_tui.memory.db import sharing
from mneia_tui.memory.entry_types import FORGOTTEN
from mneia_tui.memory.journal import FROM_TEAM, HANDOFF_CREATED, SHORT_ID, Entry, new_id
from mneia_tui.memory.store import Filter, Store
from mneia_tui.team import membership, merging, protocol
from mneia_tui.team.connection import Connection
from mneia_tui.team.credentials import Login
from mneia_tui.team.outgoing import Outgoing
from mneia_tui.text.plaintext import one_line, plural, shorten

# A round that sends is followed by another, to see what was sent meanwhile. More are for a restore.
_MAX_ROUNDS = 6
_WAIT_SECONDS = 300
_PROGRESS = "team-progress"
_READER_IS_TOLD_DAYS = 7


@dataclass(slots=True)
class Progress:
    # The server, workspace and user that the rest is true of.
    peer: list[str]
    device: str
    cursor: str = ""
    # A watermark of the server's and a later one, with nothing to send in between.
    quiet: tuple[str, str] = ("", "")


@dataclass(slots=True)
class Synced:
    """Counted in journal entries, but for `disputed`: the items that now wait for a choice."""

    sent: int = 0
    received: int = 0
    disputed: int = 0
    warnings: list[str] = field(default_factory=list)

    def summary(self) -> str:
        moved = f"Sent {plural(self.sent, 'change')}, received {self.received:,}."
        said = moved if self.sent or self.received else "Up to date."
        if self.disputed:
            said += f" {plural(self.disputed, 'item')} in dispute: run `mneia`."
        return said


def sync(store: Store) -> Synced:
    """Sync now, at the person's word. The project joins, if it had not."""
    running = locks.named(f"{store.binding.key}.sync-running")
    if not locks.take(running, _WAIT_SECONDS):
        raise StoreBusyError("Another sync is still running.", "Try again later.")
    try:
        return _sync_and_note_outcome(store)
    finally:
        running.release()


def sync_unasked(store: Store) -> Synced | None:
    """Sync a project that has joined. None if it has not, or if another sync is about to start."""
    if membership.is_logged_out(store):
        membership.leave(store)
    if not membership.has_joined(store):
        return None
    # A running sync may miss the latest verdict, so one more waits for it. One is enough.
    waiting = locks.named(f"{store.binding.key}.sync-waiting")
    running = locks.named(f"{store.binding.key}.sync-running")
    try:
        if not (locks.take(waiting) and locks.take(running, _WAIT_SECONDS)):
            return None
        waiting.release()
        return _sync_and_note_outcome(store) if membership.has_joined(store) else None
    finally:
        waiting.release()
        running.release()


class Exchange:
    def __init__(
        self, store: Store, server: Connection, login: Login, options: dict[str, Any]
    ) -> None:
        self.store = store
        self.server = server
        self.login = login
        self.outgoing = Outgoing(store, options, login.user)
        self.synced = Synced()
        peer = [login.endpoint, login.workspace, login.user]
        saved = store.local(_PROGRESS)
        if saved and saved["peer"] == peer:
            self.progress = Progress(**saved)
        else:
            self.progress = Progress(peer, new_id())
            self._start_over()

    def run(self) -> Synced:
        for _ in range(_MAX_ROUNDS):
            try:
                watermark = self._pull()
            finally:
                # Also offline: a verdict given here may have left a dispute with one side.
                disputes.lift_moot(self.store)
                with suppress(StoreBusyError):
                    self.store.scrub_if_due()
            disputes.raise_new(self.store)
            with suppress(protocol.OutOfStepError):
                if self.login.role == "reader" or not self._push(watermark):
                    break
        self.synced.disputed = len(self.store.ids(Filter(statuses=("disputed",))))
        if self.login.role == "reader":
            self._tell_reader()
        return self.synced

    def _tell_reader(self) -> None:
        since, ids = clock.days_ago(_READER_IS_TOLD_DAYS), []
        for item_id in sharing.team_items_decided_here(self.store.db, since):
            past = self.store.history(item_id)
            forgettings = (entry for entry in past.entries if entry.type == FORGOTTEN)
            deciding = forgettings if past.is_forgotten else past.heads
            if any(entry.origin is None for entry in deciding):
                ids.append(item_id[:SHORT_ID])
        if ids:
            self.synced.warnings.append(
                f"Your token can only read, so your change to {plural(len(ids), 'team item')} "
                f"holds for you alone ({shorten(', '.join(ids), 60)}). "
                "Ask a member to make it for everyone."
            )

    def _pull(self) -> str:
        """Returns the server's watermark for this device."""
        progress = self.progress
        shape = {"entries": list, "cursor": str, "more": bool, "restarted": bool, "watermark": str}
        while True:
            page = self._ask("pull", {"cursor": progress.cursor}, shape)
            if page.get("protocol") != protocol.VERSION:
                raise protocol.UpgradeError(of_server=True)
            entries = [protocol.decode(fields) for fields in page["entries"]]
            moved = page["restarted"] or page["cursor"] != progress.cursor
            if moved:
                with self.store.transaction():
                    if page["restarted"]:
                        self._start_over()
                    new = self._receive(entries)
                    progress.cursor = page["cursor"]
                    self._save()
                self.synced.received += new
            if not (page["more"] and moved):
                return str(page["watermark"])

    def _receive(self, entries: list[Entry]) -> int:
        """Returns how many were new here."""
        known = sharing.origins(self.store.db, (entry.id for entry in entries))
        # Only a pull shows that the server holds ours: from then on the cursor reveals a restore.
        sharing.note_held(self.store.db, (i for i, origin in known.items() if origin != FROM_TEAM))
        new = [entry for entry in entries if entry.id not in known]
        for handoff in (entry for entry in new if entry.type == HANDOFF_CREATED):
            if protocol.same_name(handoff.data["to"], self.login.user):
                # `pickup` knows the person by git's name for them, which need not be their token's.
                handoff.data["to"] = actor.user_name(self.store.binding.root)
        merging.merge(self.store, new, transfer.SERVER)
        return len(new)

    def _push(self, watermark: str) -> bool:
        """Returns whether anything was sent."""
        progress, sent_any = self.progress, False
        start = progress.quiet[1] if progress.quiet[0] == watermark else watermark
        for batch in self.outgoing.batches(start):
            if not batch.entries:
                progress.quiet = (watermark, batch.watermark)
                self._save()
                break
            with self.store.transaction():  # First: if the reply is lost, they still are shared.
                sharing.note_sent(self.store.db, (fields["id"] for fields in batch.entries))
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

    def _start_over(self) -> None:
        """For another server, or one restored from a backup: it may lack anything."""
        with self.store.transaction():
            sharing.note_none_held(self.store.db)
            self.progress.cursor, self.progress.quiet = "", ("", "")
            self._save()

    def _save(self) -> None:
        self.store.set_local(_PROGRESS, asdict(self.progress))

    def _ask(self, route: str, body: dict[str, Any], shape: dict[str, type]) -> dict[str, Any]:
        binding = self.store.binding
        place = {
            "workspace": binding.workspace,
            "project": binding.id,
            "protocol": protocol.VERSION,
        }
        return self.server.ask(route, place | {"device": self.progress.device} | body, **shape)


def _sync_and_note_outcome(store: Store) -> Synced:
    try:
        login, options = membership.login_for(store), settings.chosen("team")
        if not membership.has_joined(store):
            membership.join(store, login)
        with Connection(login.endpoint, login.token, options["ca_file"]) as server:
            synced = Exchange(store, server, login, options).run()
    except MneiaError as error:
        with suppress(MneiaError):
            membership.note_outcome(store, error)
        raise
    membership.note_outcome(store, None, synced.warnings)
    return synced
