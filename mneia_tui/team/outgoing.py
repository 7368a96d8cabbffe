"""What leaves the machine, and what is taken out of it first.

An item's entries name one another, so a teammate needs the whole chain up to the last verdict. An
entry whose words nobody vouched for travels without them.
"""

from __future__ import annotations

import os
import re
from collections.abc import Iterator
from copy import copy
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from mneia_tui import clients
from mneia_tui.memory import actor, entry_types, trust
from mneia_tui.memory.actor import Actor
from mneia_tui.memory.db import journal_rows, sharing
from mneia_tui.memory.history import History
from mneia_tui.memory.item import LIVE, WORDING_FIELDS
from mneia_tui.memory.journal import FROM_PERSONAL, FROM_TEAM, HANDOFF_CREATED, Entry
from mneia_tui.memory.store import Store
from mneia_tui.recall import handoff_text, layout
from mneia_tui.team import protocol
from mneia_tui.text.home_paths import without_home_paths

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
            if entry.type in entry_types.STANCES:
                return entry.version <= last_verdict
            if entry.type == entry_types.EVIDENCE:
                consent = self.options["share_quotes"] or self.options["share_paths"]
                return consent and is_shared and bool(verdicts or _came_from_team(past))
            if entry.type == entry_types.DISPUTED:
                stands = rivals and is_shared and entry.id in standing
                return stands and self._team_will_have(entry.data["with"])
            if entry.type in (entry_types.FORGOTTEN, entry_types.UNDONE):
                return entry.type == entry_types.FORGOTTEN  # An undo follows its entry, below.
            return is_shared and entry.id in standing and entry.type in protocol.TYPES

        going = {entry.id for entry in own if entry.id in sent or travels(entry)}
        there = going | {entry.id for entry in past.entries if entry.origin == FROM_TEAM}
        for entry in own:
            if entry.type == entry_types.UNDONE and entry.data["entry"] in there:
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
            return entry.type != entry_types.EVIDENCE  # Its quotes are another project's.
        if entry.origin in (None, FROM_TEAM):
            return entry.origin is None
        return entry.type == entry_types.PROPOSED or entry.actor.name == self._local_name

    def _stripped(self, entry: Entry, past: History, vouched: list[dict[str, Any]]) -> Entry:
        out, options = copy(entry), self.options
        may_speak = _is_verdict(entry) and entry in past.standing and _words(entry) in vouched
        if entry.type in entry_types.STANCES and not may_speak:
            out.text = None
        if entry.type == entry_types.PROPOSED:
            kept = (*_PROVENANCE, "session") if options["share_paths"] else _PROVENANCE
            provenance = {k: v for k, v in entry.data["provenance"].items() if k in kept}
            out.data = entry.data | {"provenance": provenance, "conflicts_with": []}
        if entry.type == entry_types.EVIDENCE:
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
        entry.type in (entry_types.CONFIRMED, entry_types.EDITED)
        and not entry.data.get("personal")
        and entry.data["status"] == "active"
    )


def _is_verdict(entry: Entry) -> bool:
    """One that the team should hear of."""
    if entry.data.get("personal"):
        return False
    return _vouches(entry) or (
        entry.type in entry_types.STANCES and entry.data["status"] not in LIVE
    )


def _words(stance: Entry) -> dict[str, Any]:
    return {name: part for name, part in (stance.text or {}).items() if name in WORDING_FIELDS}


def _came_from_team(past: History) -> bool:
    return any(entry.origin == FROM_TEAM for entry in past.entries)


def _next_action_only(handoff: Entry) -> Entry:
    action = (handoff.text or {})["next_action"]
    text = handoff_text.framed(f"## Next action\n> {layout.inert(action)}\n")
    handoff.data["items"], handoff.text = [], {"next_action": action, "text": text}
    return handoff
