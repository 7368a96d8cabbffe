"""Reading the journal from a watermark on, and cutting what is to be sent into requests."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from mneia_tui.memory import journal
from mneia_tui.team import protocol
from mneia_tui.team.outgoing import Outgoing

_ROWS_PER_READ = 5000
_OURS = f"""SELECT seq, id, item FROM journal NOT INDEXED
    WHERE seq > ? AND seq <= ? AND origin IS NOT ? AND type IN {protocol.TYPES!r}
    ORDER BY seq LIMIT {_ROWS_PER_READ}"""


@dataclass(slots=True)
class Batch:
    entries: list[dict[str, Any]] = field(default_factory=list)
    size: int = 0
    # Where to resume once the server has this batch.
    watermark: str = ""


def batches(outgoing: Outgoing, watermark: str) -> Iterator[Batch]:
    """The last batch may be empty, and then only says how far there was nothing to send."""
    db = outgoing.store.db
    done, end = _position(outgoing, watermark), journal.last_seq(db)
    batch, seen = Batch(), set[str]()
    while rows := db.execute(_OURS, (done, end, protocol.ORIGIN)).fetchall():
        for seq, entry_id, item_id in rows:
            if item_id is None:
                due = outgoing.about_handoff(entry_id)
            else:
                due = [] if item_id in seen else outgoing.about_item(item_id)
                seen.add(item_id)
            for fields in due:
                size = protocol.size(fields)
                is_full = len(batch.entries) == protocol.MAX_ENTRIES
                if is_full or batch.size + size > protocol.MAX_BATCH_BYTES:
                    batch.watermark = _watermark(outgoing, done)
                    yield batch
                    batch = Batch()
                batch.entries.append(fields)
                batch.size += size
            done = seq
    batch.watermark = _watermark(outgoing, end)
    yield batch


def _watermark(outgoing: Outgoing, seq: int) -> str:
    """Names the entry and the consent too, so that it lapses when either is no longer the same."""
    row = outgoing.store.db.execute("SELECT id FROM journal WHERE seq = ?", (seq,)).fetchone()
    consent = f"{outgoing.options.share_quotes:d}{outgoing.options.share_paths:d}"
    return f"{seq}.{row[0] if row else ''}.{consent}"


def _position(outgoing: Outgoing, watermark: str) -> int:
    number = watermark.partition(".")[0]
    seq = int(number) if number.isdecimal() and len(number) < 18 else 0
    return seq if watermark == _watermark(outgoing, seq) else 0
