"""What leaves the machine, and what is taken out of it first.

An item's entries name one another, so a teammate needs the whole chain up to the last verdict. An
entry whose words nobody vouched for travels without them.
"""

from __future__ import annotations

import os
import re
from copy import copy
from functools import cached_property
from typing import Any

from mneia_tui.memory import actor, history, journal, trust
from mneia_tui.memory.actor import Actor
from mneia_tui.memory.history import History
from mneia_tui.memory.item import LIVE
from mneia_tui.memory.journal import Entry
from mneia_tui.memory.store import Store
from mneia_tui.recall import handoff_text, layout
from mneia_tui.recall.inbox import HANDOFF_CREATED
from mneia_tui.team import protocol, sync_state
from mneia_tui.team.options import Options

# A handoff to one of these is from one of the person's agents to another.
_CLIENTS = frozenset({"claude-code", "cursor", "claude-desktop", "codex", "gemini"})
_PROVENANCE = ("client", "branch", "commit", "extractor")


class Outgoing:
    def __init__(self, store: Store, options: Options, user: str) -> None:
        self.store = store
        self.options = options
        self.user = user

    def about_item(self, item_id: str) -> list[dict[str, Any]]:
        """This machine's entries about an item that the team should have, and may lack."""
        past = self.store.history(item_id)
        sent = sync_state.sent(self.store, (entry.id for entry in past.entries))
        due = [entry for entry in self._travelling(past, sent) if not sent.get(entry.id)]
        vouched = {_words(entry) for entry in past.standing if _vouches(entry)}
        return [self._encode(self._stripped(entry, past, vouched)) for entry in due]

    def about_handoff(self, entry_id: str) -> list[dict[str, Any]]:
        (entry,) = journal.select(self.store.db, "WHERE id = ?", entry_id)
        if not self._is_own(entry) or sync_state.sent(self.store, [entry.id]).get(entry.id):
            return []
        if entry.type == HANDOFF_CREATED:
            to = entry.data.get("to")
            if not (to and entry.text) or to.casefold() in _CLIENTS:
                return []
            return [self._encode(entry if self._still_holds(entry) else _next_action_only(entry))]
        # Its sender hears that it was picked up. Reading one's own handoff tells nobody anything.
        clauses = "WHERE id = ? AND origin = ?"
        created = journal.select(self.store.db, clauses, entry.data["handoff"], protocol.ORIGIN)
        entry.data["to"] = created and created[0].actor.name
        return [self._encode(entry)] if created else []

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
            if entry.type in history.STANCES:
                return entry.version <= last_verdict
            if entry.type == history.EVIDENCE:
                consent = self.options.share_quotes or self.options.share_paths
                return consent and is_shared and bool(verdicts or _came_from_team(past))
            if entry.type == history.DISPUTED:
                stands = rivals and is_shared and entry.id in standing
                return stands and self._team_will_have(entry.data["with"])
            return entry.type == history.FORGOTTEN

        going = {entry.id for entry in own if entry.id in sent or travels(entry)}
        there = going | {entry.id for entry in past.entries if entry.origin == protocol.ORIGIN}
        going |= {e.id for e in own if e.type == history.UNDONE and e.data["entry"] in there}
        return [entry for entry in own if entry.id in going]

    def _team_will_have(self, item_id: str) -> bool:
        past = self.store.history(item_id)
        sent = sync_state.sent(self.store, (entry.id for entry in past.entries))
        return _came_from_team(past) or bool(self._travelling(past, sent, rivals=False))

    def _still_holds(self, handoff: Entry) -> bool:
        """Whether the team has, or will have, all the wordings that were frozen into it."""
        undone = "SELECT 1 FROM journal WHERE item = ? AND type = ? AND seq > ?"
        return all(
            self._team_will_have(item_id)
            and not self.store.db.execute(undone, (item_id, history.UNDONE, handoff.seq)).fetchone()
            for item_id in protocol.concerns(handoff)
        )

    def _is_own(self, entry: Entry) -> bool:
        """The server signs it with this person's name, so an import of another's is not sent."""
        if entry.origin in (None, protocol.ORIGIN):
            return entry.origin is None
        return entry.type == history.PROPOSED or entry.actor.name == self._local_name

    def _stripped(self, entry: Entry, past: History, vouched: set[tuple[str, str]]) -> Entry:
        out, options = copy(entry), self.options
        may_speak = _is_verdict(entry) and entry in past.standing and _words(entry) in vouched
        if entry.type in history.STANCES and not may_speak:
            out.text = None
        if entry.type == history.PROPOSED:
            kept = (*_PROVENANCE, "session") if options.share_paths else _PROVENANCE
            provenance = {k: v for k, v in entry.data["provenance"].items() if k in kept}
            out.data = entry.data | {"provenance": provenance, "conflicts_with": []}
        if entry.type == history.EVIDENCE:
            text = entry.text or {}
            quote = text.get("quote") if options.share_quotes else None
            path = text.get("source") if options.share_paths else None
            out.text = {key: value for key, value in (("quote", quote), ("path", path)) if value}
            if not options.share_paths:
                out.data = {k: v for k, v in entry.data.items() if k not in ("session", "line")}
        return out

    def _encode(self, entry: Entry) -> dict[str, Any]:
        fields = protocol.encode(entry) | {"actor": Actor(self.user, entry.actor.via).to_json()}
        if fields["text"] and not self.options.share_paths:
            fields["text"] = {key: self._unplaced(text) for key, text in fields["text"].items()}
        return fields

    def _unplaced(self, text: str) -> str:
        """Paths in the checkout become relative, and those in the home folder start with `~`."""
        for pattern, replacement in self._places:
            text = pattern.sub(replacement, text)
        return text

    @cached_property
    def _places(self) -> list[tuple[re.Pattern[str], str]]:
        start, separator = r"(?<![\w.~-])", re.escape(os.sep)
        root, home = self.store.binding.root, os.path.expanduser("~")
        places = [(re.compile(rf"{start}{re.escape(root)}{separator}(?=[\w.])"), "")]
        for folder in dict.fromkeys((os.path.realpath(home), home.rstrip(os.sep))):
            if folder != os.path.dirname(folder):
                places.append((re.compile(rf"{start}{re.escape(folder)}(?![\w-]|\.\w)"), "~"))
        return places

    @cached_property
    def _local_name(self) -> str:
        return actor.user_name(self.store.binding.root)


def _vouches(entry: Entry) -> bool:
    return entry.type in (history.CONFIRMED, history.EDITED) and entry.data["status"] == "active"


def _is_verdict(entry: Entry) -> bool:
    return _vouches(entry) or (entry.type in history.STANCES and entry.data["status"] not in LIVE)


def _words(stance: Entry) -> tuple[str, str]:
    text = stance.text or {}
    return text.get("title", ""), text.get("body", "")


def _came_from_team(past: History) -> bool:
    return any(entry.origin == protocol.ORIGIN for entry in past.entries)


def _next_action_only(handoff: Entry) -> Entry:
    action = (handoff.text or {})["next_action"]
    text = handoff_text.framed(f"## Next action\n> {layout.inert(action)}\n")
    handoff.data["items"], handoff.text = [], {"next_action": action, "text": text}
    return handoff
