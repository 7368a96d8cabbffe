"""Taking in entries that were written elsewhere: on a teammate's machine, or into an export."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

from mneia_tui.base import clock
from mneia_tui.errors import BadInputError
from mneia_tui.memory import erasure, history, journal
from mneia_tui.memory.db import projection
from mneia_tui.memory.item import KINDS, MAX_BODY, MAX_TITLE, STATUSES
from mneia_tui.memory.journal import Entry
from mneia_tui.memory.store import Store, masked

_MAYBE_TEXT = (str, type(None))
_Shape = dict[str, Any]

_ENVELOPE: _Shape = {
    **dict.fromkeys(("id", "type", "at"), str),
    **dict.fromkeys(("item", "subject", "action", "origin"), _MAYBE_TEXT),
    **{"actor": dict, "data": dict, "text": (dict, type(None)), "version": int},
}
_STANCE: _Shape = {
    **{"status": str, "kind": str, "load_bearing": bool, "after": list},
    **{"supersedes": _MAYBE_TEXT, "by": _MAYBE_TEXT, "settles": (list, type(None))},
}
_DATA: dict[str, _Shape] = {
    **dict.fromkeys(history.STANCES, _STANCE),
    history.PROPOSED: _STANCE
    | {"conflicts_with": list, "confidence": (int, float), "guess": bool, "provenance": dict},
    history.EVIDENCE: dict.fromkeys(("speaker", "at", "client", "session", "turn"), _MAYBE_TEXT)
    | {"line": (int, type(None)), "verified": (bool, type(None)), "quote": type(None)},
    history.DOUBTED: {"cause": str},
    history.DOUBT_LIFTED: {"cause": str},
    history.DISPUTED: {"with": str},
    history.UNDONE: {"entry": str},
    history.FORGOTTEN: {},
}


def parse_entry(fields: object) -> Entry:
    """Read `Entry.to_json()` from an untrusted place, refusing what `History` could not read."""
    envelope = _check(fields, _ENVELOPE, "entry")
    _check(envelope["actor"], {"name": str, "via": str}, "actor")
    known = {name: envelope.get(name) for name in _ENVELOPE}
    entry = Entry.from_json(known | {"actor": {k: envelope["actor"][k] for k in ("name", "via")}})
    _expect(is_id(entry.id) and (entry.item is None or is_id(entry.item)), "id")
    _expect(clock.normalise(entry.at) == entry.at, "time")
    _expect(0 <= entry.version < 2**53, "version")
    _check(entry.data, _DATA.get(entry.type, {}), entry.type)
    _expect(entry.item is not None or entry.type not in _DATA, "item")
    for name in ("after", "settles", "conflicts_with", "seen") if entry.item else ():
        links = entry.data.get(name, [])
        _expect(isinstance(links, list) and all(map(is_id, links)), "links")
    if entry.item:
        texts = (entry.text or {}).items()
        _expect(all(isinstance(v, str) or (k, v) == ("source", None) for k, v in texts), "text")
    if entry.type in history.STANCES:
        _check_stance(entry)
    return entry


def absorb(store: Store, entries: Iterable[Entry]) -> int:
    """Add the entries that are new here, keeping their ids and versions. Returns how many."""
    added = 0
    touched: dict[str, None] = {}
    with store.transaction():
        for entry in entries:
            entry.text = masked(entry.text)
            if journal.append(store.db, entry):
                added += 1
                touched.update({entry.item: None} if entry.item else {})
        for item_id in touched:
            item_history = store.history(item_id)
            projection.update(store.db, item_id, item_history)
            if item_history.is_forgotten:
                erasure.erase_texts(store, item_id)
    erasure.scrub_if_due(store)
    return added


def _check_stance(entry: Entry) -> None:
    data = entry.data
    _expect(data["kind"] in KINDS and data["status"] in STATUSES, "kind or status")
    if entry.type == history.PROPOSED:
        _expect(0 <= data["confidence"] <= 1, "confidence")
        _expect(all(isinstance(v, _MAYBE_TEXT) for v in data["provenance"].values()), "provenance")
    if entry.text is not None:
        text = _check(entry.text, {"title": str, "body": str}, "text")
        _expect(0 < len(text["title"]) <= MAX_TITLE and len(text["body"]) <= MAX_BODY, "length")


def _check(value: object, shape: _Shape, name: str) -> dict[str, Any]:
    if not isinstance(value, dict):
        raise _malformed(name)
    for key, expected in shape.items():
        _expect(isinstance(value.get(key), expected), f"{name}.{key}")
    return value


def is_id(value: object) -> bool:
    return isinstance(value, str) and len(value) == 32 and not value.strip("0123456789abcdef")


def _expect(holds: bool, what: str) -> None:
    if not holds:
        raise _malformed(what)


def _malformed(what: str) -> BadInputError:
    return BadInputError(
        f"A journal entry has a malformed {what}.",
        "Take a fresh copy from the mneia that wrote it.",
    )
