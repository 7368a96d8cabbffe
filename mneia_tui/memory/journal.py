"""The append-only record of everything that happened. All else in the store derives from it."""

from __future__ import annotations

import os

from mneia_tui.base import clock
from mneia_tui.memory.actor import Actor

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

SHORT_ID = 8
# `Entry.origin` of whatever a sync brought.
FROM_TEAM = "team"
# `Entry.origin` of a personal item's entries that were written in another project of this user.
FROM_PERSONAL = "personal"
# `Entry.origin` of what a file in the checkout says.
FROM_FILE = "file"
# `Entry.origin` of what a file says of an item, when nothing shows whose verdicts it holds.
UNPROVEN = "unproven"

# The types that hooks need. `entry_types` describes them, and all the others.
MEMORY_INJECTED = "memory.injected"
GUARD_PASSED = "guard.passed"
FIX_TOLD = "fix.told"
CHECKPOINT_RECORDED = "checkpoint.recorded"
HANDOFF_CREATED = "handoff.created"
HANDOFF_RECEIVED = "handoff.received"


def new_id() -> str:
    return os.urandom(16).hex()


def is_id(value: object) -> bool:
    return isinstance(value, str) and len(value) == 32 and not value.strip("0123456789abcdef")


class Entry:
    """One thing that happened.

    `data` holds no words of anyone's: those go in `text`, a row of its own that can be erased or
    left at home. An entry whose text repeats items' words lists their ids in `data["items"]`.
    """

    __slots__ = (
        "action",
        "actor",
        "at",
        "data",
        "id",
        "item",
        "origin",
        "seq",
        "subject",
        "text",
        "type",
        "version",
    )

    def __init__(
        self,
        type: str,
        actor: Actor,
        data: dict[str, Any] | None = None,
        text: dict[str, Any] | None = None,
        *,
        item: str | None = None,
        version: int = 0,
        subject: str | None = None,
        action: str | None = None,
        origin: str | None = None,
        id: str | None = None,
        at: str | None = None,
        seq: int = 0,
    ) -> None:
        self.type = type
        self.actor = actor
        self.data = data or {}
        self.text = text
        # The one item that this is about, and one more than the last version its author had seen.
        self.item = item
        self.version = version
        # What else it is about: a session, a run, a handoff.
        self.subject = subject
        # Shared by the entries of one verdict, which are undone together.
        self.action = action
        # Where it came from, if it was not written here.
        self.origin = origin
        self.id = id or new_id()
        self.at = at or clock.now()
        self.seq = seq

    def to_json(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in self.__slots__} | {
            "actor": self.actor.to_json()
        }

    @classmethod
    def from_json(cls, fields: dict[str, Any]) -> Entry:
        """The reverse of `to_json`, for entries that mneia itself wrote."""
        arguments: dict[str, Any] = fields | {"actor": Actor(**fields["actor"])}
        return cls(**arguments)
