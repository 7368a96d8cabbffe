"""What a client and a server agree on: which entries travel, in what shape, within what limits."""

from __future__ import annotations

import json
import re
import unicodedata
from typing import Any, Literal

from mneia_tui.base.files import MIB
from mneia_tui.errors import BadInputError, MneiaError
from mneia_tui.memory import entries, journal, transfer
from mneia_tui.memory.journal import HANDOFF_CREATED, HANDOFF_RECEIVED, Entry

Role = Literal["reader", "member", "admin"]

# Each request and each page names it. Version 1 sent an item's scope inside its body.
VERSION = 2
MAX_ENTRIES = 1000
MAX_ENTRY_BYTES = MIB // 4
MAX_BATCH_BYTES = 3 * MIB
MAX_REQUEST_BYTES = 4 * MIB
MAX_NAME = 100
REQUESTS_PER_MINUTE = 600

TYPES = tuple(name for name, shape in entries.TYPES.items() if shape.shared_data is not None)
_CHANNEL = re.compile(r"[a-z_-]{1,32}")


class OutOfStepError(MneiaError):
    """A push did not start where the server's watermark stands."""

    kind = "out_of_step"

    def __init__(self) -> None:
        super().__init__("The server has another watermark for this device.", "Sync again.")


class UpgradeError(MneiaError):
    """The client and the server speak different versions."""

    kind = "upgrade"

    def __init__(self, *, of_server: bool) -> None:
        older = "on the server" if of_server else "on your machine"
        # A client of version 1 shows only the message.
        super().__init__(
            f"Upgrade mneia {older}: it is too old to sync with the other side.",
            "Nothing is lost. What was confirmed meanwhile is sent afterwards.",
        )


def encode(entry: Entry) -> dict[str, Any]:
    """Only the keys that the entry's type lists as shared. Any other stays at home."""
    entry_type = entries.of(entry)
    data_keys, text_keys = entry_type.shared_data or (), entry_type.shared_text
    text = {key: value for key, value in (entry.text or {}).items() if key in text_keys}
    return {
        **{"id": entry.id, "type": entry.type, "at": entry.at, "actor": entry.actor.to_json()},
        **{"item": entry.item, "version": entry.version},
        "data": {key: value for key, value in entry.data.items() if key in data_keys},
        "text": text or None,
    }


def decode(fields: object, author: str | None = None) -> Entry:
    """Read an entry that came over the network. The server gives the `author`."""
    entry = transfer.parse_entry(fields)
    _expect(entry.type in TYPES, "is of a type that is not shared")
    entry = Entry.from_json(encode(entry))
    entry.actor.name = author or entry.actor.name
    _expect(
        _is_name(entry.actor.name) and bool(_CHANNEL.fullmatch(entry.actor.via)), "has no author"
    )
    if entry.type in (HANDOFF_CREATED, HANDOFF_RECEIVED):
        _check_handoff(entry)
    elif entry.type in entries.STANCES:
        _expect(entry.data["status"] != "pending" or not entry.text, "holds a candidate's words")
    elif entry.type == entries.DISPUTED:
        _expect(journal.is_id(entry.data["with"]), "names no rival")
    _expect(size(encode(entry)) <= MAX_ENTRY_BYTES, f"is over {MAX_ENTRY_BYTES // 1024} KiB")
    return entry


def size(fields: dict[str, Any]) -> int:
    return len(json.dumps(fields))


def concerns(entry: Entry) -> list[str]:
    """The items whose words an entry may hold."""
    return [entry.item] if entry.item else list(entry.data.get("items", ()))


def recipient(entry: Entry) -> str | None:
    """The one person, besides its author, who may read an entry about a handoff."""
    return None if entry.item else entry.data["to"]


def folded(name: str) -> str:
    return unicodedata.normalize("NFC", name.strip().removeprefix("@")).casefold()


def same_name(one: str, other: str) -> bool:
    return folded(one) == folded(other)


def _check_handoff(entry: Entry) -> None:
    data = entry.data
    handoff, items = data.get("handoff", entry.id), data.get("items", [])
    words = [*(entry.text or {}).values(), *map(data.get, ("branch", "commit", "client"))]
    _expect(entry.item is None and _is_name(data.get("to")), "names nobody")
    _expect(isinstance(items, list) and all(map(journal.is_id, [handoff, *items])), "has a bad id")
    _expect(all(isinstance(part, str | None) for part in words), "has malformed text")
    entry.subject = f"handoff:{handoff}"


def _is_name(value: object) -> bool:
    return isinstance(value, str) and 0 < len(value) <= MAX_NAME and value.isprintable()


def _expect(holds: bool, otherwise: str) -> None:
    if not holds:
        raise BadInputError(f"An entry {otherwise}.", "Upgrade mneia here and on the server.")
