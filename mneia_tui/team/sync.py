"""One sync: take what the team has, look for disputes, and send what is due.

Every step can be repeated. A page commits together with its cursor here, and a batch together with
its watermark on the server, so a sync that stops anywhere is simply run again.
"""

from __future__ import annotations

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from copy import copy
from dataclasses import asdict, dataclass, field
from functools import cached_property
from typing import Any

from mneia_tui import clients
from mneia_tui.base import clock, locks, settings
from mneia_tui.errors import MneiaError, StoreBusyError
from mneia_tui.memory import actor, disputes, entries, transfer, trust
from mneia_tui.memory.actor import Actor
from mneia_tui.memory.db import journal_rows, sharing
from mneia_tui.memory.entries import FORGOTTEN
from mneia_tui.memory.history import History
from mneia_tui.memory.item import LIVE, WORDING_FIELDS
from mneia_tui.memory.journal import (
    FROM_PERSONAL,
    FROM_TEAM,
    HANDOFF_CREATED,
    SHORT_ID,
    Entry,
    new_id,
)
from mneia_tui.memory.store import Filter, Store
from mneia_tui.recall import layout
from mneia_tui.recall.handoff import framed
from mneia_tui.team import membership, merging, protocol
from mneia_tui.team.connection import Connection
from mneia_tui.team.credentials import Login
from mneia_tui.text.plaintext import one_line, plural, shorten
from mneia_tui.text.redaction import without_home_paths

_PROVENANCE = ("client", "branch", "commit", "extractor")


@dataclass(slots=True)
class Batch:
    entries: list[dict[str, Any]] = field(default_factory=list)
    size: int = 0
    # Where to resume once the server has this batch.
    watermark: str = ""


class Outgoing:
    def __init__(self, store: Store, options: dict[str, Any], user: str) -> None:
        self.store = store
        self.options = options
        self.user = user

    def batches(self, watermark: str) -> Iterator[Batch]:
        """The last batch may be empty, and then only says how far there was nothing to send."""
        db = self.store.db
        done, end = self._position(watermark), journal_rows.last_seq(db)
        batch, seen = Batch(), set[str]()
        for seq, entry_id, item_id in sharing.not_from_team(db, protocol.TYPES, done, end):
            if item_id is None:
                due = self._about_handoff(entry_id)
            else:
                due = [] if item_id in seen else self._about_item(item_id)
                seen.add(item_id)
            for fields in due:
                size = protocol.size(fields)
                is_full = len(batch.entries) == protocol.MAX_ENTRIES
                if is_full or batch.size + size > protocol.MAX_BATCH_BYTES:
                    batch.watermark = self._watermark(done)
                    yield batch
                    batch = Batch()
                batch.entries.append(fields)
                batch.size += size
            done = seq
        batch.watermark = self._watermark(end)
        yield batch

    def _watermark(self, seq: int) -> str:
        """Names the entry and the consent too, so that it lapses when either changes."""
        consent = f"{self.options['share_quotes']:d}{self.options['share_paths']:d}"
        return f"{seq}.{sharing.id_at(self.store.db, seq)}.{consent}"

    def _position(self, watermark: str) -> int:
        number = watermark.partition(".")[0]
        seq = int(number) if number.isdecimal() and len(number) < 18 else 0
        return seq if watermark == self._watermark(seq) else 0

    def _about_item(self, item_id: str) -> list[dict[str, Any]]:
        """This machine's entries about an item that the team should have, and may lack."""
        past = self.store.history(item_id)
        sent = sharing.sent(self.store.db, (entry.id for entry in past.entries))
        due = [entry for entry in self._travelling(past, sent) if not sent.get(entry.id)]
        vouched = [_words(entry) for entry in past.standing if _vouches(entry)]
        return [self._encode(self._stripped(entry, past, vouched)) for entry in due]

    def _about_handoff(self, entry_id: str) -> list[dict[str, Any]]:
        db = self.store.db
        entry = sharing.entry(db, entry_id)
        if not (entry and self._is_own(entry)) or sharing.sent(db, [entry_id]).get(entry_id):
            return []
        if entry.type == HANDOFF_CREATED:
            to = entry.data.get("to")
            # A handoff to a client is from one of the person's agents to another.
            if not (to and entry.text) or to.casefold() in clients.NAMES:
                return []
            return [self._encode(entry if self._still_holds(entry) else _next_action_only(entry))]
        # Its sender hears that it was picked up. Reading one's own handoff tells nobody anything.
        created = sharing.entry(db, entry.data["handoff"])
        if not created or created.origin != FROM_TEAM:
            return []
        entry.data["to"] = created.actor.name
        return [self._encode(entry)]

    def _travelling(self, past: History, sent: dict[str, bool], rivals: bool = True) -> list[Entry]:
        item = past.item()
        is_shared = item is not None and trust.place(item).shared
        if not (is_shared or sent or _came_from_team(past)):
            return []
        own = [entry for entry in past.entries if self._is_own(entry)]
        standing = set() if past.is_forgotten else {entry.id for entry in past.standing}
        verdicts = [e.version for e in own if e.id in standing and _is_verdict(e)]
        last_verdict = max(verdicts, default=0)

        def travels(entry: Entry) -> bool:
            if entry.type in entries.STANCES:
                return entry.version <= last_verdict
            if entry.type == entries.EVIDENCE:
                consent = self.options["share_quotes"] or self.options["share_paths"]
                return consent and is_shared and bool(verdicts or _came_from_team(past))
            if entry.type == entries.DISPUTED:
                stands = rivals and is_shared and entry.id in standing
                return stands and self._team_will_have(entry.data["with"])
            if entry.type in (entries.FORGOTTEN, entries.UNDONE):
                return entry.type == entries.FORGOTTEN  # An undo follows its entry, below.
            return is_shared and entry.id in standing and entry.type in protocol.TYPES

        going = {entry.id for entry in own if entry.id in sent or travels(entry)}
        there = going | {entry.id for entry in past.entries if entry.origin == FROM_TEAM}
        for entry in own:
            if entry.type == entries.UNDONE and entry.data["entry"] in there:
                there.add(entry.id)
        return [entry for entry in own if entry.id in there]

    def _team_will_have(self, item_id: str) -> bool:
        past = self.store.history(item_id)
        sent = sharing.sent(self.store.db, (entry.id for entry in past.entries))
        return _came_from_team(past) or bool(self._travelling(past, sent, rivals=False))

    def _still_holds(self, handoff: Entry) -> bool:
        """Whether the team has, or will have, all the wordings that were frozen into it."""
        return all(
            self._team_will_have(item_id)
            and not sharing.was_undone_after(self.store.db, item_id, handoff.seq)
            for item_id in protocol.concerns(handoff)
        )

    def _is_own(self, entry: Entry) -> bool:
        """The server signs it with this person's name, so an import of another's is not sent."""
        if entry.origin == FROM_PERSONAL:
            return entry.type != entries.EVIDENCE  # Its quotes are another project's.
        if entry.origin in (None, FROM_TEAM):
            return entry.origin is None
        return entry.type == entries.PROPOSED or entry.actor.name == self._local_name

    def _stripped(self, entry: Entry, past: History, vouched: list[dict[str, Any]]) -> Entry:
        out, options = copy(entry), self.options
        may_speak = _is_verdict(entry) and entry in past.standing and _words(entry) in vouched
        if entry.type in entries.STANCES and not may_speak:
            out.text = None
        if entry.type == entries.PROPOSED:
            kept = (*_PROVENANCE, "session") if options["share_paths"] else _PROVENANCE
            provenance = {k: v for k, v in entry.data["provenance"].items() if k in kept}
            out.data = entry.data | {"provenance": provenance, "conflicts_with": []}
        if entry.type == entries.EVIDENCE:
            text = entry.text or {}
            quote = text.get("quote") if options["share_quotes"] else None
            path = text.get("source") if options["share_paths"] else None
            out.text = {key: value for key, value in (("quote", quote), ("path", path)) if value}
            if not options["share_paths"]:
                out.data = {k: v for k, v in entry.data.items() if k not in ("session", "line")}
        return out

    def _encode(self, entry: Entry) -> dict[str, Any]:
        fields = protocol.encode(entry) | {"actor": Actor(self.user, entry.actor.via).to_json()}
        text: dict[str, Any] = fields["text"] or {}
        if not self.options["share_paths"]:
            for key in text.keys() - {"paths", "commands"}:
                text[key] = self._without_local_paths(text[key])
            if "commands" in text:
                text["commands"] = list(map(self._without_local_paths, text["commands"]))
        return fields

    def _without_local_paths(self, text: str) -> str:
        """Paths in the checkout become relative, and those in the home folder start with `~`."""
        root = re.escape(os.path.join(self.store.binding.root, ""))
        return without_home_paths(re.sub(rf"(?<![\w.~-]){root}(?=[\w.])", "", text))

    @cached_property
    def _local_name(self) -> str:
        return actor.user_name(self.store.binding.root)


def _vouches(entry: Entry) -> bool:
    return (
        entry.type in (entries.CONFIRMED, entries.EDITED)
        and not entry.data.get("personal")
        and entry.data["status"] == "active"
    )


def _is_verdict(entry: Entry) -> bool:
    """One that the team should hear of."""
    if entry.data.get("personal"):
        return False
    return _vouches(entry) or (entry.type in entries.STANCES and entry.data["status"] not in LIVE)


def _words(stance: Entry) -> dict[str, Any]:
    return {name: part for name, part in (stance.text or {}).items() if name in WORDING_FIELDS}


def _came_from_team(past: History) -> bool:
    return any(entry.origin == FROM_TEAM for entry in past.entries)


def _next_action_only(handoff: Entry) -> Entry:
    action = (handoff.text or {})["next_action"]
    text = framed(f"## Next action\n> {layout.inert(action)}\n")
    handoff.data["items"], handoff.text = [], {"next_action": action, "text": text}
    return handoff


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
