"""Noticing when a confirmed item may no longer be true. It runs git, so no hook calls it."""

from __future__ import annotations

import json
import os
import re
import time
from dataclasses import asdict, dataclass, field, replace
from typing import Any

from mneia_tui.base import clock, files, home
from mneia_tui.memory import entries
from mneia_tui.memory.actor import MNEIA
from mneia_tui.memory.binding import Binding
from mneia_tui.memory.db import checkout, item_rows, journal_rows
from mneia_tui.memory.history import History
from mneia_tui.memory.item import Doubt, kind_label
from mneia_tui.memory.journal import Entry
from mneia_tui.memory.store import Store
from mneia_tui.recall.ties import Change, Checkout, Tie
from mneia_tui.text import code

AGES_AFTER_DAYS = {"fact": 90, "open_question": 30}
_MAX_AGED_AT_ONCE = 500
_MAX_READ_AT_ONCE = 10_000


@dataclass(frozen=True, slots=True)
class Checked:
    # The ids of the items that were put in doubt.
    raised: list[str]
    is_finished: bool


def check(store: Store, seconds: float = 60.0) -> Checked:
    """What is not done within `seconds` is left for the next check."""
    return _Check(store, time.monotonic() + seconds).run()


@dataclass(slots=True)
class Watch:
    """One confirmed item's ties."""

    # The journal entry of the confirmation that they date from.
    confirmation: str
    ties: list[Tie]
    # The changes that the item's card shows: each name's sketch now, or None if it is gone.
    shown: dict[str, str | None] = field(default_factory=dict)
    # How the checkout looked when the ties were last judged.
    judged: str = ""


@dataclass(slots=True)
class Cache:
    """What the check remembers between runs. `forget` wipes it, and it is made again."""

    # How far the journal has been read, and when ages were last looked at.
    seq: int = 0
    aged_at: float = 0.0
    # Items whose entries are newer than their watch.
    due: list[str] = field(default_factory=list)
    watches: dict[str, Watch] = field(default_factory=dict)

    @classmethod
    def load(cls, binding: Binding) -> Cache:
        def known(sort: Any, fields: dict[str, Any]) -> Any:
            return sort(**{name: fields[name] for name in sort.__slots__})

        try:
            with open(home.path("cache", binding.key, "ties.json"), "rb") as file:
                saved = json.load(file)
            for item_id, watch in saved["watches"].items():
                watch["ties"] = [known(Tie, tie) for tie in watch["ties"]]
                saved["watches"][item_id] = known(Watch, watch)
            cache: Cache = known(cls, saved)
        except (OSError, ValueError, TypeError, KeyError, AttributeError):
            return cls()
        return cache

    def save(self, binding: Binding) -> None:
        path = f"{home.folder('cache', binding.key)}/ties.json"
        files.write_atomically(path, json.dumps(asdict(self)).encode())


class _Check:
    def __init__(self, store: Store, deadline: float) -> None:
        self.store = store
        self.deadline = deadline
        self.checkout = Checkout(store.binding.root)
        self.cache = Cache.load(store.binding)
        # The doubts to raise and to lift, and whether the cache must be saved.
        self.news: list[Entry] = []
        self.has_changes = False

    def run(self) -> Checked:
        last_seq = journal_rows.last_seq(self.store.db)
        if self.cache.seq > last_seq:  # The store was restored from a backup.
            self.cache = Cache()
        touched = self._touched_after(self.cache.seq)
        self._age(is_due=bool(touched))
        self.cache.due = list(dict.fromkeys([*self.cache.due, *touched]))
        has_work = self.cache.due or self.cache.watches
        if has_work and (self.checkout.branch or self.checkout.head):
            self._tie()
            self._judge()
        raised = self._commit(last_seq) if self.has_changes else []
        return Checked(raised, is_finished=self._has_time())

    def _touched_after(self, seq: int) -> list[str]:
        if not seq:
            return item_rows.in_force(self.store.db)
        ignoring = (entries.PROPOSED, entries.EVIDENCE)
        return journal_rows.items_touched_after(self.store.db, seq, ignoring=ignoring)

    def _age(self, *, is_due: bool) -> None:
        now = clock.seconds()
        if not is_due and abs(now - self.cache.aged_at) < clock.HOUR:
            return
        self.has_changes, self.cache.aged_at = True, now
        for kind, days in AGES_AFTER_DAYS.items():
            doubt = Doubt("aged", f"this {kind_label(kind)} was confirmed over {days} days ago")
            before = now - days * clock.DAY
            aged = item_rows.undoubted_since(self.store.db, kind, before, _MAX_AGED_AT_ONCE)
            self.news += [entries.doubt(item_id, MNEIA, doubt) for item_id in aged]
            # These were found old while the clock was ahead.
            for item_id in item_rows.aged_though_newer(self.store.db, kind, before):
                standing = _standing_doubt(self.store.history(item_id), "aged")
                if standing and not standing.origin:
                    self.news.append(_lift(item_id, "aged"))

    def _tie(self) -> None:
        cache = self.cache
        named: dict[str, list[str]] = {}
        batch, cache.due = cache.due[-_MAX_READ_AT_ONCE:], cache.due[:-_MAX_READ_AT_ONCE]
        for item_id in reversed(batch):
            self.has_changes = True
            if names := code.names_in(item_rows.words_in_force(self.store.db, item_id)):
                named[item_id] = names
            else:
                cache.watches.pop(item_id, None)
        self.checkout.disk.look_for(name for names in named.values() for name in names)
        for number, (item_id, names) in enumerate(named.items()):
            if number and not self._has_time():
                cache.due.append(item_id)
            elif heads := self.store.history(item_id).heads:
                last = cache.watches.get(item_id)
                if not (last and last.confirmation == heads[-1].id):
                    cache.watches[item_id] = self._watch(heads[-1], names, last)

    def _watch(self, confirmation: Entry, names: list[str], last: Watch | None) -> Watch:
        """A confirmation that does not say where it was given is tied to the code as it is now."""
        here = self.checkout
        branch, commit, at = here.branch, None, clock.seconds()
        given_at = confirmation.data.get("checkout") if confirmation.origin is None else None
        if isinstance(given_at, dict) and re.fullmatch("[0-9a-f]+", str(given_at.get("commit"))):
            branch, commit = given_at.get("branch"), given_at["commit"]
            # A time in the future is a wrong clock's. Then only the commit can be trusted.
            at = then if (then := clock.to_seconds(confirmation.at) or 0) <= at + 1 else 0
        # "Still true" was said of what the card showed, whether or not that was committed.
        shown = last.shown if last else {}
        ties = [
            replace(tie, sketch=sketch, at=at)
            for tie in (last.ties if last else ())
            if tie.name in names and (sketch := shown.get(tie.name)) is not None
        ]
        ties += filter(
            None, (here.tie(n, names, branch, commit, at) for n in names if n not in shown)
        )
        return Watch(confirmation.id, ties)

    def _judge(self) -> None:
        """Only where a tied file or the checkout differs from the last time."""
        has_begun = False
        for item_id, watch in self.cache.watches.items():
            # Taken first, so that a file saved meanwhile is judged again.
            paths = [os.fsencode(tie.path) for tie in watch.ties]
            stamps = str(checkout.stamps(self.checkout.root, paths))
            if watch.judged == stamps + self._position(watch):
                continue
            if has_begun and not self._has_time():
                break
            self._judge_item(item_id, watch)
            watch.judged = stamps + self._position(watch)
            self.has_changes = has_begun = True

    def _judge_item(self, item_id: str, watch: Watch) -> None:
        verdicts = [(tie, self.checkout.judge(tie)) for tie in watch.ties]
        changes = [(tie, found) for tie, found in verdicts if isinstance(found, Change)]
        standing = _standing_doubt(self.store.history(item_id), "stale") if verdicts else None
        if changes:
            watch.shown = {tie.name: self._sketch_now(tie) for tie, _ in changes}
            doubt = _doubt([change for _, change in changes])
            # A teammate's checkout may word it otherwise, and the two must not take turns.
            said = standing and (standing.text or {}).get("summary")
            if not standing or (not standing.origin and said != doubt.summary):
                self.news.append(entries.doubt(item_id, MNEIA, doubt))
        elif standing and not standing.origin:
            doubted = [found for tie, found in verdicts if tie.name in watch.shown]
            if "unknown" not in (doubted or [found for _, found in verdicts]):
                watch.shown = {}
                self.news.append(_lift(item_id, "stale"))

    def _sketch_now(self, tie: Tie) -> str | None:
        text = tie.text_in(self.checkout.disk)
        return None if text is None else code.sketch(text)

    def _position(self, watch: Watch) -> str:
        here = self.checkout
        away = [tie.branch in here.branches for tie in watch.ties if tie.branch != here.branch]
        has_folder = any(tie.path.endswith("/") for tie in watch.ties)
        return f" {here.branch} {away} {here.head if watch.shown or has_folder else ''}"

    def _has_time(self) -> bool:
        return time.monotonic() < self.deadline

    def _commit(self, last_seq: int) -> list[str]:
        """Returns the ids of the items that were put in doubt."""
        cache = self.cache
        with self.store.transaction():
            # What was decided, doubted or forgotten meanwhile is left to the next check.
            moved = set(self._touched_after(last_seq)) if last_seq else set()
            for item_id in moved & cache.watches.keys():
                cache.watches[item_id].judged = ""
            news = [entry for entry in self.news if entry.item not in moved]
            if any(self.store.history(item_id).is_forgotten for item_id in moved):
                return []
            self.store.record(*news)
            cache.seq = last_seq if moved else journal_rows.last_seq(self.store.db)
            cache.save(self.store.binding)
        return sorted({e.item for e in news if e.item and e.type == entries.DOUBTED})


def _lift(item_id: str, cause: str) -> Entry:
    return Entry(entries.DOUBT_LIFTED, MNEIA, {"cause": cause}, item=item_id)


def _standing_doubt(past: History, cause: str) -> Entry | None:
    since = max((head.version for head in past.heads), default=0)
    said = [
        entry
        for entry in past.standing
        if entry.type in (entries.DOUBTED, entries.DOUBT_LIFTED)
        and entry.version >= since
        and entry.data["cause"] == cause
    ]
    return said[-1] if said and said[-1].type == entries.DOUBTED else None


def _doubt(changes: list[Change]) -> Doubt:
    first, *others = changes
    also = "".join(f"Also, {change.summary}.\n" for change in others)
    return Doubt("stale", first.summary, also + first.detail)
