"""The check: tie newly confirmed items, judge the ties, and raise or lift doubts."""

from __future__ import annotations

import time
from dataclasses import dataclass, replace

from mneia_tui.base import clock
from mneia_tui.memory import entries, entry_types
from mneia_tui.memory.actor import MNEIA
from mneia_tui.memory.db import item_rows, journal_rows
from mneia_tui.memory.history import History
from mneia_tui.memory.item import Doubt, Item, kind_label
from mneia_tui.memory.journal import Entry
from mneia_tui.memory.store import Store
from mneia_tui.recall.staleness import code
from mneia_tui.recall.staleness.cache import Cache, Watch, load_uncommitted, save_uncommitted
from mneia_tui.recall.staleness.changes import Change, judge
from mneia_tui.recall.staleness.names import is_symbol, names_in
from mneia_tui.recall.staleness.repository import Repository, Uncommitted
from mneia_tui.recall.staleness.ties import Moment, Tie, tie_in, tie_now, tie_then

AGES_AFTER_DAYS = {"fact": 90, "open_question": 30}

# An item confirmed within this many seconds of its making was confirmed at its own commit.
_AT_ONCE = 0.25
_MAX_AGED_AT_ONCE = 500
_MAX_READ_AT_ONCE = 10_000
_LATEST_ENTRIES = 100


@dataclass(frozen=True, slots=True)
class Checked:
    # The ids of the items that were put in doubt.
    raised: list[str]
    is_finished: bool


def check(store: Store, seconds: float = 60.0) -> Checked:
    """What is not done within `seconds` is left for the next check."""
    return _Check(store, time.monotonic() + seconds).run()


def tie_uncommitted(store: Store) -> None:
    """Tie what was just confirmed to the files that differ from their commit.

    The rest can wait for a check, since git remembers it.
    """
    repository, tree = Repository(store.binding.root), Uncommitted(store.binding.root)
    for entry in journal_rows.latest(store.db, _LATEST_ENTRIES):
        is_verdict = entry.action and entry.origin is None
        if not (entry.item and is_verdict and entry.at > clock.days_ago(1)):
            continue
        names = names_in(item_rows.words_in_force(store.db, entry.item))
        at = clock.to_seconds(entry.at) or 0
        ties = [
            replace(tie, branch=repository.branch, commit=repository.head, at=at)
            for name in names
            if (tie := tie_in(tree, name, names)) and not repository.touched_after(tie.path, at)
        ]
        save_uncommitted(store.binding, entry.id, ties)


class _Check:
    def __init__(self, store: Store, deadline: float) -> None:
        self.store = store
        self.deadline = deadline
        self.repository = Repository(store.binding.root)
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
        self._tie(touched)
        self._judge()
        raised = self._commit(last_seq) if self.has_changes else []
        return Checked(raised, is_finished=self._has_time())

    def _touched_after(self, seq: int) -> list[str]:
        if not seq:
            return item_rows.in_force(self.store.db)
        ignoring = (entry_types.PROPOSED, entry_types.EVIDENCE)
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

    def _tie(self, touched: list[str]) -> None:
        cache = self.cache
        cache.due = list(dict.fromkeys([*cache.due, *touched]))
        if not (cache.due and self.repository.is_usable):
            return
        named: dict[str, list[str]] = {}
        batch, cache.due = cache.due[-_MAX_READ_AT_ONCE:], cache.due[:-_MAX_READ_AT_ONCE]
        for item_id in reversed(batch):
            self.has_changes = True
            if names := names_in(item_rows.words_in_force(self.store.db, item_id)):
                named[item_id] = names
            elif item_id in cache.watches:
                cache.earlier[item_id] = cache.watches.pop(item_id)
        self._look_for([name for names in named.values() for name in names])
        for number, (item_id, names) in enumerate(named.items()):
            if number and not self._has_time():
                cache.due.append(item_id)
            else:
                self._watch(item_id, names)

    def _watch(self, item_id: str, names: list[str]) -> None:
        past = self.store.history(item_id)
        if not (past.heads and (item := past.item())):
            return
        confirmation = past.heads[-1]
        last, earlier = self.cache.watches.get(item_id), self.cache.earlier.get(item_id)
        if last and last.confirmation == confirmation.id:
            return
        if earlier and earlier.confirmation == confirmation.id:
            watch = replace(earlier, judged="")
        else:
            then = self._moment(item, confirmation)
            # "Still true" was said of what the card showed, whether or not that was committed.
            shown = last.shown if last else {}
            names = [name for name in names if shown.get(name, "") is not None]
            kept = load_uncommitted(self.store.binding, confirmation.id)
            found = {
                name: kept.get(name) or self._first_tie(name, names, then, last) for name in names
            }
            ties = [tie for tie in found.values() if tie]
            loose = [name for name, tie in found.items() if tie is None]
            watch = Watch(confirmation.id, then.branch, ties, loose)
        self.cache.watches[item_id] = watch
        if last:
            self.cache.earlier[item_id] = last

    def _first_tie(
        self, name: str, names: list[str], then: Moment, last: Watch | None
    ) -> Tie | None:
        """To the text that a card showed, if the disk may differ from it; else as it was then."""
        old = next((tie for tie in last.ties if tie.name == name), None) if last else None
        sketch = last.shown.get(name) if last else None
        if old and sketch is not None:
            is_on_disk = then.branch == old.branch
            if not is_on_disk or self.repository.touched_after(old.path, then.at):
                commit = self.repository.tips.get(old.branch or "") or old.commit
                return replace(old, sketch=sketch, commit=commit, is_committed=False, at=then.at)
        return tie_then(self.repository, name, names, then)

    def _moment(self, item: Item, confirmation: Entry) -> Moment:
        at, made = (clock.to_seconds(stamp) or 0 for stamp in (confirmation.at, item.created_at))
        is_at_once = abs(at - made) < _AT_ONCE
        # Whatever the clock said, it happened after the entry before it, and before now.
        before = journal_rows.time_before(self.store.db, confirmation.seq, clock.now())
        if confirmation.origin is None:
            at = max(at, clock.to_seconds(before) or 0)
        if at > clock.seconds() + clock.MINUTE:
            at = clock.to_seconds(before) or clock.seconds()
        own, repository = item.provenance, self.repository
        was_here = confirmation.origin is None
        if is_at_once and own.commit and repository.is_known(own.commit):
            return Moment(at, own.branch, [own.commit], was_here)
        commits = repository.commits_at(at)
        if not commits and own.commit and repository.is_known(own.commit):
            commits = [own.commit]
        return Moment(at, repository.branch_at(at), commits, was_here)

    def _judge(self) -> None:
        watches = self.cache.watches
        if not (watches and self.repository.is_usable):
            return
        # Only where a tied file or the state of the checkout differs from the last time.
        due = {
            item_id: watch
            for item_id, watch in watches.items()
            if watch.judged != self._stamps(watch) + self._position(watch)
        }
        self._look_for([name for watch in due.values() for name in watch.loose])
        for number, (item_id, watch) in enumerate(due.items()):
            if number and not self._has_time():
                break
            self.has_changes = True
            self._tie_loose_names(watch)
            # Taken first, so that a file saved meanwhile is judged again.
            stamps = self._stamps(watch)
            self._judge_item(item_id, watch)
            watch.judged = stamps + self._position(watch)

    def _tie_loose_names(self, watch: Watch) -> None:
        repository = self.repository
        is_merged = repository.is_on_trunk and watch.branch not in repository.tips
        if watch.branch != repository.branch and not is_merged:
            return  # Here the name may be what the item's own branch has removed.
        names = [*watch.loose, *(tie.name for tie in watch.ties)]
        for name in list(watch.loose):
            if tie := tie_now(repository, name, names, clock.seconds()):
                watch.ties.append(tie)
                watch.loose.remove(name)

    def _judge_item(self, item_id: str, watch: Watch) -> None:
        verdicts = [(tie, judge(self.repository, tie)) for tie in watch.ties]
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
        repository = self.repository
        tip = repository.tips.get(tie.branch or "") if tie.branch != repository.branch else None
        text = tie.text_in(repository.tree(tip) if tip else repository.disk)
        return None if text is None else code.sketch(text)

    def _stamps(self, watch: Watch) -> str:
        return " ".join(self.repository.stamp(tie.path) for tie in watch.ties)

    def _position(self, watch: Watch) -> str:
        """The branch, and those commits that the ties depend on."""
        repository = self.repository
        away = [tie.branch or "" for tie in watch.ties if tie.branch != repository.branch]
        is_settled = all(tie.is_committed and not tie.path.endswith("/") for tie in watch.ties)
        follows_head = watch.loose or watch.shown or away or not is_settled
        tips = [repository.tips.get(branch) for branch in away]
        return f" {repository.branch} {repository.head if follows_head else ''} {tips}"

    def _look_for(self, names: list[str]) -> None:
        self.repository.disk.look_for(name.removesuffix("()") for name in names if is_symbol(name))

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
        return sorted({e.item for e in news if e.item and e.type == entry_types.DOUBTED})


def _lift(item_id: str, cause: str) -> Entry:
    return Entry(entry_types.DOUBT_LIFTED, MNEIA, {"cause": cause}, item=item_id)


def _standing_doubt(past: History, cause: str) -> Entry | None:
    since = max((head.version for head in past.heads), default=0)
    said = [
        entry
        for entry in past.standing
        if entry.type in (entry_types.DOUBTED, entry_types.DOUBT_LIFTED)
        and entry.version >= since
        and entry.data["cause"] == cause
    ]
    return said[-1] if said and said[-1].type == entry_types.DOUBTED else None


def _doubt(changes: list[Change]) -> Doubt:
    first, *others = changes
    also = "".join(f"Also, {change.summary}.\n" for change in others)
    return Doubt("stale", first.summary, also + first.detail)
