"""A project's shared entries, in the order in which the server accepted them.

A push holds its project's row until it commits and numbers its entries under that lock. Numbers
therefore become visible in order, and a reader who has seen one has seen all before it.
"""

from __future__ import annotations

import hashlib
import json
import secrets
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from itertools import accumulate
from typing import Any

import sqlalchemy as sql
from sqlalchemy import Connection

from mneia_tui.errors import BadInputError
from mneia_tui.memory.history import History
from mneia_tui.memory.journal import HANDOFF_CREATED, Entry, is_id
from mneia_tui.memory.records import masked
from mneia_tui.team import protocol
from mneia_tui.team.server.schema import Database, Grant, entries, has_member

_LOCK_PROJECT = sql.text(
    "INSERT INTO projects (key, workspace, head) VALUES (:key, :workspace, 0)"
    " ON CONFLICT (key) DO UPDATE SET head = projects.head RETURNING head"
)
_MOVE_HEAD = sql.text("UPDATE projects SET head = :head WHERE key = :key")
_MOVE_WATERMARK = sql.text(
    "INSERT INTO devices (project, member, id, watermark) VALUES (:key, :member, :id, :watermark)"
    " ON CONFLICT (project, member, id) DO UPDATE SET watermark = excluded.watermark"
)
_WATERMARK = sql.text(
    "SELECT watermark FROM devices WHERE project = :key AND member = :member AND id = :id"
)
_SPAN = "FROM entries WHERE project = :key AND seq BETWEEN :first AND :last"
_OUTLINE = sql.text(f"SELECT seq, push, size {_SPAN} ORDER BY seq")
_VISIBLE = sql.text(
    f"SELECT envelope, words {_SPAN}"
    " AND (item IS NOT NULL OR :reader IN (recipient, author)) ORDER BY seq"
)
_IDS_PER_QUERY = 1000


@dataclass(frozen=True, slots=True)
class Page:
    entries: list[dict[str, Any]]
    cursor: str
    more: bool
    # The cursor given was not one of this log's, so the page starts from the beginning.
    restarted: bool
    watermark: str
    protocol: int = protocol.VERSION


@dataclass(frozen=True, slots=True)
class Refusal:
    id: str | None
    reason: str


@dataclass(slots=True)
class Receipt:
    accepted: int = 0
    refused: list[Refusal] = field(default_factory=list)
    # Names that handoffs were addressed to, and that no token of the workspace carries.
    strangers: list[str] = field(default_factory=list)


class Log:
    def __init__(self, database: Database, grant: Grant, project: str, device: str) -> None:
        self.database = database
        self.grant = grant
        # Every query is by this key, so no request can name another workspace's project.
        self.key = hashlib.sha256(json.dumps([grant.workspace, project]).encode()).hexdigest()[:32]
        self._device = {"key": self.key, "member": grant.user, "id": device}

    def pull(self, cursor: str, limit: int) -> Page:
        """A cursor names an entry and the push that brought it, which a restore cannot reissue."""
        number, _, push = cursor.partition(".")
        seq = int(number) if number.isdecimal() and len(number) < 18 else 0
        with self.database.connection() as db:
            ahead = self._outline(db, seq, limit + 2)
            restarted = bool(cursor) and [(row.seq, row.push) for row in ahead[:1]] != [(seq, push)]
            if restarted:
                ahead, seq, cursor = self._outline(db, 0, limit + 1), 0, ""
            ahead = [row for row in ahead if row.seq > seq]
            sizes = accumulate(row.size for row in ahead[:limit])
            page = ahead[: sum(size <= protocol.MAX_BATCH_BYTES for size in sizes) or 1]
            found = self._visible(db, seq, page[-1].seq) if page else []
            cursor = f"{page[-1].seq}.{page[-1].push}" if page else cursor
            return Page(found, cursor, len(ahead) > len(page), restarted, self._watermark(db))

    def push(self, offered: Sequence[object], previous: str, watermark: str) -> Receipt:
        """Store the entries that are new and the device's watermark: all or nothing."""
        receipt = Receipt()
        parsed = self._parse(offered, receipt)
        with self.database.transaction() as db:
            names = {"key": self.key, "workspace": self.grant.workspace}
            head = db.execute(_LOCK_PROJECT, names).scalar_one()
            if self._watermark(db) not in (previous, watermark):
                raise protocol.OutOfStepError
            known = {row.id for row in self._having(db, "id", parsed, entries.c.id)}
            new = [entry for entry in parsed.values() if entry.id not in known]
            accepted, forgotten = self._judge(db, new, receipt)
            if accepted:
                push = secrets.token_hex(8)
                rows = [self._row(e, seq, push) for seq, e in enumerate(accepted, head + 1)]
                db.execute(entries.insert(), rows)
                db.execute(_MOVE_HEAD, {"key": self.key, "head": head + len(rows)})
            for item_id in forgotten:
                self._erase(db, item_id)
            db.execute(_MOVE_WATERMARK, self._device | {"watermark": watermark})
        if forgotten:
            self.database.scrub()
        receipt.accepted = len(accepted)
        named = {entry.data["to"] for entry in accepted if entry.type == HANDOFF_CREATED}
        workspace = self.grant.workspace
        receipt.strangers = sorted(n for n in named if not has_member(self.database, workspace, n))
        return receipt

    def _parse(self, offered: Sequence[object], receipt: Receipt) -> dict[str, Entry]:
        parsed: dict[str, Entry] = {}
        for fields in offered:
            try:
                entry = protocol.decode(fields, author=self.grant.user)
            except BadInputError as error:
                claimed = fields.get("id") if isinstance(fields, dict) else None
                receipt.refused.append(Refusal(claimed if is_id(claimed) else None, error.message))
                continue
            entry.text = masked(entry.text)
            parsed.setdefault(entry.id, entry)
        return parsed

    def _judge(
        self, db: Connection, new: Sequence[Entry], receipt: Receipt
    ) -> tuple[list[Entry], set[str]]:
        """Apply the clients' own trust rules. Returns what to store, and which items to erase."""
        about: dict[str, list[Entry]] = defaultdict(list)
        concerned = {item_id for entry in new for item_id in protocol.concerns(entry)}
        for row in self._having(db, "item", concerned, entries.c.item, entries.c.envelope):
            about[row.item].append(Entry.from_json(json.loads(row.envelope)))
        for entry in new:
            if entry.item:
                about[entry.item].append(entry)
        histories = {item_id: History(found) for item_id, found in about.items()}
        overruled = {entry_id for history in histories.values() for entry_id in history.overruled}
        forgotten = {item_id for item_id, history in histories.items() if history.is_forgotten}
        for entry in new:
            if entry.id in overruled:
                receipt.refused.append(Refusal(entry.id, "Only a person overrules a person."))
            if not forgotten.isdisjoint(protocol.concerns(entry)):
                entry.text = None
        return [entry for entry in new if entry.id not in overruled], forgotten

    def _erase(self, db: Connection, item_id: str) -> None:
        repeats_it = entries.c.item.is_(None) & entries.c.envelope.contains(item_id)
        worded = entries.update().where(entries.c.project == self.key, entries.c.words.is_not(None))
        for which in (entries.c.item == item_id, repeats_it):
            db.execute(worded.where(which).values(words=None))

    def _row(self, entry: Entry, seq: int, push: str) -> dict[str, Any]:
        fields = protocol.encode(entry)
        words = json.dumps(text) if (text := fields.pop("text")) else None
        envelope = json.dumps(fields)
        recipient = protocol.recipient(entry)
        return {
            **{"project": self.key, "seq": seq, "id": entry.id, "push": push, "item": entry.item},
            "author": protocol.folded(self.grant.user),
            "recipient": recipient and protocol.folded(recipient),
            **{"envelope": envelope, "words": words, "size": len(envelope) + len(words or "")},
        }

    def _outline(self, db: Connection, first: int, limit: int) -> Sequence[Any]:
        # Numbers have no gaps, so a range does the work of LIMIT whatever the planner believes.
        span = {"key": self.key, "first": first, "last": max(first, 1) + limit - 1}
        return db.execute(_OUTLINE, span).all()

    def _visible(self, db: Connection, after: int, last: int) -> list[dict[str, Any]]:
        span = {"key": self.key, "first": after + 1, "last": last}
        rows = db.execute(_VISIBLE, span | {"reader": protocol.folded(self.grant.user)}).all()
        # One parse for the page costs a fraction of two for each entry.
        pairs = ",".join(f"[{envelope},{words or 'null'}]" for envelope, words in rows)
        return [envelope | {"text": words} for envelope, words in json.loads(f"[{pairs}]")]

    def _having(
        self, db: Connection, column: str, values: Iterable[str], *wanted: sql.Column[Any]
    ) -> list[sql.Row[Any]]:
        """This project's rows with any of these ids."""
        ids, rows = list(values), list[sql.Row[Any]]()
        for start in range(0, len(ids), _IDS_PER_QUERY):
            # The project is tested here: in the query, it tempts a planner to read all of it.
            some = entries.c[column].in_(ids[start : start + _IDS_PER_QUERY])
            found = db.execute(sql.select(entries.c.project, *wanted).where(some))
            rows += [row for row in found if row.project == self.key]
        return rows

    def _watermark(self, db: Connection) -> str:
        return db.scalar(_WATERMARK, self._device) or ""
