"""What the check remembers between runs. It is a cache: `forget` wipes it, and it is made again."""

from __future__ import annotations

import json
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from mneia_tui.base import files, home
from mneia_tui.memory.binding import Binding
from mneia_tui.recall.staleness.ties import Tie


@dataclass(slots=True)
class Watch:
    """One confirmed item's ties."""

    # The journal entry of the confirmation that they date from.
    confirmation: str
    branch: str | None
    ties: list[Tie] = field(default_factory=list)
    # Names that stand for nothing in the repository, so far.
    loose: list[str] = field(default_factory=list)
    # The changes that the item's card shows: each name's sketch now, or None if it is gone.
    shown: dict[str, str | None] = field(default_factory=dict)
    # How the checkout looked when the ties were last judged.
    judged: str = ""


@dataclass(slots=True)
class Cache:
    # How far the journal has been read, and when ages were last looked at.
    seq: int = 0
    aged_at: float = 0.0
    # Items whose entries are newer than their watch.
    due: list[str] = field(default_factory=list)
    watches: dict[str, Watch] = field(default_factory=dict)
    # Each item's watch before the present one, which an undo goes back to.
    earlier: dict[str, Watch] = field(default_factory=dict)

    @classmethod
    def load(cls, binding: Binding) -> Cache:
        try:
            with open(_path(binding), "rb") as file:
                cache = cls(**json.load(file))
            for table in (cache.watches, cache.earlier):
                for item_id, fields in list(table.items()):
                    table[item_id] = _watch(fields)
        except (OSError, ValueError, TypeError, KeyError, AttributeError):
            return cls()
        return cache

    def save(self, binding: Binding) -> None:
        home.folder("cache", binding.key)
        files.write_atomically(_path(binding), json.dumps(self, default=_fields).encode())


def save_uncommitted(binding: Binding, confirmation: str, ties: list[Tie]) -> None:
    """Ties that were made ahead of a check. They lie apart, since one may be running."""
    if ties and not load_uncommitted(binding, confirmation):
        path = Path(home.folder("cache", binding.key, "uncommitted"), confirmation)
        files.write_atomically(path, json.dumps(ties, default=_fields).encode())


def load_uncommitted(binding: Binding, confirmation: str) -> dict[str, Tie]:
    path = Path(home.path("cache", binding.key, "uncommitted", confirmation))
    try:
        return {fields["name"]: Tie(**fields) for fields in json.loads(path.read_bytes())}
    except (OSError, ValueError, TypeError, KeyError):
        return {}


def _path(binding: Binding) -> str:
    return home.path("cache", binding.key, "ties.json")


def _watch(fields: Any) -> Watch:
    return Watch(**fields | {"ties": [Tie(**tie) for tie in fields["ties"]]})


def _fields(record: Any) -> dict[str, Any]:
    return {name: getattr(record, name) for name in record.__slots__}
