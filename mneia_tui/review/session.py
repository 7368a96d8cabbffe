"""One sitting at the queue: the cards, the cursor, and what has been decided.

The app and the line prompt both drive this. Every verdict is in the store before its method
returns, and the cursor has moved by then, so the next key always meets the next card.
"""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace

from mneia_tui.base import clock
from mneia_tui.errors import RefusedError
from mneia_tui.memory.actor import Actor
from mneia_tui.memory.db import database, item_rows, journal_rows, shelves
from mneia_tui.memory.item import Item, Wording
from mneia_tui.memory.journal import new_id
from mneia_tui.memory.store import Store
from mneia_tui.memory.verdicts import Choice, Ruling, Verdicts
from mneia_tui.review import card, phrases
from mneia_tui.review.card import Card
from mneia_tui.review.follow_up import follow_up
from mneia_tui.review.status import Task
from mneia_tui.team import sharing


class Projects:
    def __init__(self, stores: Sequence[Store], actor: Actor) -> None:
        self.each = [Verdicts(store, actor) for store in stores]
        # By item. One that is not here is the first project's.
        self._owners: dict[str, Verdicts] = {}

    def of(self, item_id: str) -> Verdicts:
        return self._owners.get(item_id, self.each[0])

    def adopt(self, item_id: str, owner: Verdicts) -> None:
        self._owners.setdefault(item_id, owner)

    def gather(self, ids_in: Callable[[Store], list[str]]) -> list[str]:
        """One project after another."""
        if len(self.each) == 1:
            return ids_in(self.each[0].store)
        # An export can bring one item into two projects. It is listed for the first.
        return [
            item_id
            for verdicts in self.each
            for item_id in ids_in(verdicts.store)
            if self._owners.setdefault(item_id, verdicts) is verdicts
        ]

    def waiting(self) -> int:
        return sum(shelves.count_waiting(verdicts.store.db) for verdicts in self.each)

    def outside_changes(self) -> list[int]:
        """Changes whenever another process writes to one of the stores."""
        return [database.outside_changes(verdicts.store.db) for verdicts in self.each]

    @contextmanager
    def as_one_step(self, item_ids: Iterable[str]) -> Iterator[None]:
        """The verdicts have one id in all the stores, by which `undo` finds them."""
        action, owners = new_id(), set(map(self.of, item_ids))
        with ExitStack() as stack:
            for verdicts in filter(owners.__contains__, self.each):
                stack.enter_context(verdicts.as_one_step(action))
            yield

    def undo(self, given: Sequence[str]) -> Ruling:
        """Take back the last verdict of all. `given` orders those that the clock cannot."""
        places: dict[str | None, int] = {action: place for place, action in enumerate(given)}
        last = {v: done[-1] for v in self.each if (done := journal_rows.last_verdict(v.store.db))}
        if not last:
            return self.each[0].undo()  # It says that there is nothing to undo.
        latest = max(last.values(), key=lambda entry: (entry.at, places.get(entry.action, -1)))
        owners = [verdicts for verdicts, entry in last.items() if entry.action == latest.action]
        rulings = [verdicts.undo() for verdicts in owners]
        self.adopt(rulings[0].item.id, owners[0])
        return rulings[0]


Verdict = Callable[[Verdicts, Item], Ruling]


@dataclass(frozen=True, slots=True)
class _Step:
    ruling: Ruling
    # What it made of each card that it settled.
    marks: dict[str, str]
    # The cards that it added to the list.
    made: tuple[str, ...] = ()


class Review:
    def __init__(
        self,
        store: Store,
        actor: Actor,
        limit: int | None = None,
        task: Task | None = None,
        others: Sequence[Store] = (),
    ) -> None:
        """Only a `task`'s cards, or the best `limit`, are listed until `widen` adds the rest.

        The queues of the `others` follow that of `store`.
        """
        self.projects = Projects([store, *others], actor)
        self.limit = limit
        self.task = task
        # Whether some of the queue is held back behind one row.
        self.is_narrow = bool(limit or task)
        self.ids = self.projects.gather(task.queue if task else lambda s: s.queue(limit or -1))
        # What shared files have brought. It asks for nothing, so it is not in the queue.
        self._news: list[str] = []
        # A line to open with, if this is the person's first look at a repository's shared files.
        self.introduction = ""
        # None once every card has been seen.
        self.cursor: int | None = 0 if self.ids else None
        # What became of each card.
        self.marks: dict[str, str] = {}
        # The cards that the next verdict is for, as they were when the person picked them.
        self.selected: dict[str, Card] = {}
        # The item that an edit has just made equal to another, and that other.
        self.twins: tuple[Card, ...] = ()
        self.filter_text = ""
        # What the last verdict pushed out of the brief, or left behind in a shared file.
        self.warning = ""
        self._began = clock.now()
        self._steps: list[_Step] = []
        self._cards: dict[str, Card | None] = {}
        self._scopes: list[Wording] = []
        # While a filter is on: the list without it, and the words of each card that it may find.
        self._unfiltered: list[str] = []
        self._words: dict[str, str] = {}

    @property
    def verdicts(self) -> Verdicts:
        """Those of the current card's project, or with no card the last one's."""
        index = -1 if self.cursor is None else self.cursor
        return self.projects.of(self.ids[index] if self.ids else "")

    @property
    def store(self) -> Store:
        return self.verdicts.store

    def card_at(self, index: int) -> Card | None:
        """None if its item was forgotten meanwhile."""
        item_id = self.ids[index]
        if item_id not in self._cards:
            self._cards[item_id] = self._load(item_id)
        return self._cards[item_id]

    def project_at(self, index: int) -> str:
        """Its project's name, if the list holds several projects."""
        is_mixed = len(self.projects.each) > 1
        return self.projects.of(self.ids[index]).store.binding.project if is_mixed else ""

    @property
    def card(self) -> Card | None:
        return None if self.cursor is None else self.card_at(self.cursor)

    def current(self) -> Card:
        if self.card is None:
            raise RefusedError("There is no card here.", "Move to one first.")
        return self.card

    @property
    def mode(self) -> str:
        """Which rows of the table of actions apply."""
        if self.selected:
            return "selection"
        return self.card.question if self.card else "done"

    @property
    def remaining(self) -> int:
        return len(self.ids) - len(self.marks.keys() & self.ids)

    @property
    def earlier(self) -> int:
        """How many cards wait behind the row after the last card."""
        if not self.is_narrow or self.filter_text:
            return 0
        return self.projects.waiting() - item_rows.count_in_queue(self.store.db, self.ids)

    @property
    def ending(self) -> str:
        """What to say when every listed card has been seen."""
        if not self.projects.waiting():
            return "All done."
        is_settled = self.task and self.is_narrow and not self.task.queue(self.store)
        return "This task is done." if is_settled else "Done for now."

    def summary(self) -> str:
        return phrases.summary(self.marks.values(), self.projects.waiting())

    # The list and the cursor

    def list_news(self) -> None:
        """Add what is new from the team since the person last looked."""
        self.introduction = sharing.introduction(self.projects.each[0].store)
        self._news = self.projects.gather(lambda s: sharing.new_from_team(s, is_looking=True))
        if self._append(self._news) and self.cursor is None:
            self.advance()

    def resume_at(self, shown: Card) -> None:
        """List only a card that was shown earlier. A verdict holds only if it is still the same."""
        if self.twins and self.twins[0].item.id != shown.item.id:
            self.twins = ()
        self.ids, self.cursor, self._cards = [shown.item.id], 0, {shown.item.id: shown}

    def move(self, by: int) -> None:
        self.twins, end = (), len(self.ids)
        is_at_the_end = self.cursor == end - 1 or (self.cursor is None and not self.remaining)
        if by > 0 and is_at_the_end and self.earlier:
            self.widen()
            self.cursor = end
        elif self.cursor is not None:
            past_the_end = self.cursor + by >= end and not self.remaining
            self.cursor = None if past_the_end else min(max(self.cursor + by, 0), end - 1)
        elif by < 0 and self.ids:
            self.cursor = max(end + by, 0)
        else:
            self.advance()

    def advance(self) -> None:
        """Go to the next card without a mark, coming round to any that were passed over."""
        count, start = len(self.ids), 0 if self.cursor is None else self.cursor + 1
        following = (index % count for index in range(start, start + count))
        unmarked = (i for i in following if self.ids[i] not in self.marks and self.card_at(i))
        self.cursor = next(unmarked, None)

    def go_to(self, item_id: str) -> None:
        """Move to an item's card. If it is not listed, it goes before the current one."""
        if item_id not in self.ids:
            self.ids.insert(len(self.ids) if self.cursor is None else self.cursor, item_id)
        self.cursor = self.ids.index(item_id)

    def refresh(self) -> int:
        """Take in what happened elsewhere, leaving the current card as and where it is.

        New cards join the end of the list. Returns how many did.
        """
        current = None if self.cursor is None else self.ids[self.cursor]
        self._cards = {current: self.card} if current else {}
        wanted, unvouched = map(self.projects.gather, (Store.queue, Store.unvouched))
        stays = {*wanted, *unvouched, *self._news, *self.marks, *self.selected, current}
        self.ids = [item_id for item_id in self.ids if item_id in stays]
        self.cursor = self.ids.index(current) if current else None
        if self.task and not self.task.prompt:  # Its first reading may have come since.
            self.task = Task.load(self.projects.each[0].store, self.task.session)
        if self.filter_text:
            return 0
        if self.task and self.is_narrow:
            wanted = self.task.queue(self.store)
        elif self.limit:
            listed = set(self.ids)
            wanted = [i for i in wanted if i not in listed][: max(self.limit - len(listed), 0)]
        return self._append(wanted)

    def drop_withdrawn(self) -> Item | None:
        """Unlist the current card if a reading has taken it back, and leave none current."""
        if self.cursor is None or self.selected or (item_id := self.ids[self.cursor]) in self.marks:
            return None
        item = self.store.lookup(item_id)
        if not item or item.status != "retired" or item.confirmed or item.changed_at < self._began:
            return None
        self.ids.remove(item_id)
        self.cursor, self.twins = None, ()
        return item

    def forget_shown(self) -> None:
        """The current card has left the screen, so it may be read afresh."""
        self._cards.clear()

    def widen(self) -> int:
        """List more: the rest of the queue, or else what was kept without asking."""
        self.filter("")
        rest = self._append(self.projects.gather(Store.queue)) if self.is_narrow else 0
        self.limit, self.is_narrow = None, False
        added = rest or self._append(self.projects.gather(Store.unvouched))
        if added and self.cursor is None:
            self.advance()
        return added

    def unlisted(self) -> int:
        """How many cards `widen` would add."""
        return self.earlier or len(set(self.projects.gather(Store.unvouched)) - set(self.ids))

    def filter(self, text: str) -> None:
        """List only the cards that hold all of these words, the earlier ones among them."""
        text = text.strip()
        if text == self.filter_text:
            return
        if not self.filter_text:
            self._unfiltered, self._words = self.ids, self._searchable()
        self.filter_text, self.selected, self.twins = text, {}, ()
        current = None if self.cursor is None else self.ids[self.cursor]
        # What was decided or made under the filter stays in the list.
        touched = [*self.marks, *(made for step in self._steps for made in step.made)]
        found = list(self._words if text else dict.fromkeys([*self._unfiltered, *touched]))
        for word in text.casefold().split():
            found = [item_id for item_id in found if word in self._words[item_id]]
        self.ids, self.cursor = found, None
        if not text and current in found:
            self.cursor = found.index(current)
        else:
            self.advance()
        if not text:
            self.refresh()

    def select(self) -> None:
        """Add the current card to the selection or take it out, and move to the next."""
        card = self.current()
        if not self.selected.pop(card.item.id, None):
            self.selected[card.item.id] = card
        self.twins, self.cursor = (), min((self.cursor or 0) + 1, len(self.ids) - 1)

    # Verdicts. These three are for the selection, if there is one.

    def confirm(self) -> Ruling:
        if any(card.question == "conflict" for card in self._targets()):
            raise RefusedError(
                "Confirming would not say which side holds.",
                "On a conflict's own card, 1 keeps the old, 2 takes the new, b keeps both.",
            )
        return self._decide(lambda verdicts, item: verdicts.confirm(item.id))

    def reject(self) -> Ruling:
        """What was once confirmed was not wrong, but no longer holds: it is retired instead."""

        def dismiss(verdicts: Verdicts, item: Item) -> Ruling:
            held = item.confirmed and item.id not in self.marks
            return verdicts.retire(item.id) if held else verdicts.reject(item.id)

        return self._decide(dismiss)

    def skip(self) -> Ruling:
        def skip_undecided(verdicts: Verdicts, item: Item) -> Ruling:
            if item.id in self.marks or Card(item).question in ("shared", "decided"):
                return Ruling("unchanged", item)
            return verdicts.skip(item.id)

        return self._decide(skip_undecided, checked=False)

    def share(self) -> Ruling:
        cards = self._targets()
        owner = self.owner_of(cards)
        self._check(cards)
        rulings = sharing.confirm_and_share(owner, [card.item.id for card in cards])
        new = {card.item.id: "confirmed" for card in cards if card.question == "candidate"}
        if rulings[0].outcome != "unchanged":
            self._note(_Step(rulings[0], new))
        self.warning = self._follow_up(
            [replace(r, outcome="confirmed") for r in rulings if r.item.id in new]
        )
        self._cards.clear()
        if new:
            self.advance()
        return rulings[0]

    def owner_of(self, cards: Sequence[Card]) -> Verdicts:
        owner, *more = {self.projects.of(card.item.id) for card in cards}
        if more:
            raise RefusedError("These cards belong to different projects.", "Mark one project's.")
        return owner

    def settle_breach(self, *, fix: bool) -> Ruling:
        return self._decide(lambda verdicts, item: verdicts.settle_breach(item.id, fix=fix))

    def choose(self, choice: Choice) -> Ruling:
        return self._decide(lambda verdicts, item: verdicts.choose(item.id, choice))

    def edit(self, wording: Wording) -> Ruling:
        from mneia_tui.memory import related  # Slow to import, and most sittings edit nothing.

        store, before = self.store, self.current().item
        ruling = self._decide(lambda verdicts, item: verdicts.edit(item.id, wording))
        if ruling.item.title != before.title and (twin := related.equal_to(store, ruling.item)):
            self.projects.adopt(twin.id, self.projects.of(before.id))
            self.twins = tuple(filter(None, map(self._load, (before.id, twin.id))))
            return replace(ruling, same_as=twin)
        return ruling

    def change(self, verdict: Verdict, cards: Sequence[Card] = ()) -> Ruling:
        """Do something to the first of the cards, or the current one, that decides nothing."""
        cards = cards or [self.current()]
        verdicts = self.projects.of(cards[0].item.id)
        with verdicts.as_one_step():
            self._check(cards)
            ruling = verdict(verdicts, cards[0].item)
        gone = {item.id: "merged" for item in ruling.others if item.merged_into}
        made = tuple(item.id for item in ruling.others if ruling.outcome == "split")
        self._note(_Step(ruling, gone, made))
        self.warning = self._follow_up([ruling])
        for item_id in made:
            self.projects.adopt(item_id, verdicts)
            self.ids.insert((self.cursor or 0) + 1, item_id)
        if self.cursor is not None and self.ids[self.cursor] in gone:
            self.advance()
        return ruling

    def amend(self, wording: Wording) -> Ruling:
        return self.change(lambda verdicts, item: verdicts.amend(item.id, wording))

    def next_scope(self) -> Wording | None:
        """The current card, a step wider. The steps come round, so none of them is lost."""
        item = self.current().item
        if wider := self.current().wider:
            return wider
        if item.wording not in self._scopes:
            self._scopes = card.scope_choices(self.store, item)
        following = self._scopes[(self._scopes.index(item.wording) + 1) % len(self._scopes)]
        return None if following == item.wording else following

    def add(self, make: Callable[[Verdicts], Ruling]) -> Ruling:
        """List an item that `make` records. If it still needs a verdict, go to its card."""
        verdicts, current = self.verdicts, self.card
        ruling = make(verdicts)
        item = ruling.item
        is_settled = bool(item.confirmed) and not item.conflicts_with
        self.projects.adopt(item.id, verdicts)
        made = () if item.id in self.ids else (item.id,)
        self._note(_Step(ruling, {item.id: "added"} if is_settled else {}, made))
        self.warning = self._follow_up([ruling])
        self.go_to(item.id)
        if is_settled and current and current.item.id != item.id:
            self.go_to(current.item.id)
        elif is_settled:
            self.advance()
        return ruling

    def remaining_candidates(self) -> list[str]:
        """The unconfirmed cards that have no mark."""
        cards = filter(None, (self._load(i) for i in self.ids if i not in self.marks))
        return [card.item.id for card in cards if card.item.is_live and not card.item.confirmed]

    def reject_remaining(self, only: Collection[str] | None = None) -> int:
        """As one step of undo. `only` spares the cards that came after the person was asked."""
        with self.projects.as_one_step(self.ids):
            doomed = [i for i in self.remaining_candidates() if only is None or i in only]
            rulings = [self.projects.of(item_id).reject(item_id) for item_id in doomed]
        if rulings:
            self._note(_Step(rulings[0], {ruling.item.id: "rejected" for ruling in rulings}))
            self._cards.clear()
            self.advance()
        return len(rulings)

    @property
    def just_rejected(self) -> bool:
        return bool(self._steps) and self._steps[-1].ruling.outcome in ("rejected", "retired")

    def explain(self, reason: str) -> Ruling:
        """Add a reason to the rejection just made, for each card that it turned down."""
        if not self.just_rejected:
            raise RefusedError("Nothing has just been rejected.", "Reject a card first.")
        last = self._steps[-1]
        dismissed = {last.ruling.item.id: last.ruling.outcome} | last.marks
        rulings = []
        with self.projects.as_one_step(dismissed):
            for item_id, mark in dismissed.items():
                if dismiss := {"rejected": Verdicts.reject, "retired": Verdicts.retire}.get(mark):
                    rulings.append(dismiss(self.projects.of(item_id), item_id, reason))
        if rulings[0].outcome != "unchanged":
            self._note(_Step(rulings[0], {}))
        return rulings[0]

    def undo(self) -> Ruling:
        """Take back the last verdict, from this sitting or an earlier one, and go to its card."""
        ruling = self.projects.undo([step.ruling.action for step in self._steps])
        self.warning, self.selected, self.twins = self._follow_up([ruling]), {}, ()
        self._cards.clear()
        self.go_to(ruling.item.id)
        if self._steps and self._steps[-1].ruling.action == ruling.action:
            step = self._steps.pop()
            self.marks = {i: mark for step in self._steps for i, mark in step.marks.items()}
            # What the step made is gone, and the card that followed it takes its place.
            self.ids = [item_id for item_id in self.ids if item_id not in step.made]
            if ruling.item.id in step.made:
                self.cursor = (self.cursor or 0) - 1
                self.advance()
        return ruling

    def _load(self, item_id: str) -> Card | None:
        return Card.load(self.projects.of(item_id).store, item_id)

    def _searchable(self) -> dict[str, str]:
        words = dict.fromkeys([*self.ids, *self.projects.gather(Store.queue)], "")
        for verdicts in self.projects.each:
            project = verdicts.store.binding.project if len(self.projects.each) > 1 else ""
            for item_id, text in item_rows.words_of(verdicts.store.db, list(words)):
                words[item_id] = f"{project} {text}".casefold()
        return words

    def _append(self, ids: Sequence[str]) -> int:
        listed = set(self.ids)
        new = [item_id for item_id in ids if item_id not in listed]
        self.ids += new
        return len(new)

    def _targets(self) -> list[Card]:
        return list(self.selected.values()) or [self.current()]

    def _check(self, cards: Sequence[Card]) -> None:
        for shown in cards:
            fresh = self._cards[shown.item.id] = self._load(shown.item.id)
            if fresh is None or not fresh.asks_the_same_as(shown):
                self.selected.pop(shown.item.id, None)
                self.twins = ()
                raise RefusedError(
                    "This item changed elsewhere while it was on show, so nothing was decided.",
                    "Look at it again.",
                )

    def _decide(self, verdict: Verdict, *, checked: bool = True) -> Ruling:
        cards, was_selection = self._targets(), bool(self.selected)
        with self.projects.as_one_step(card.item.id for card in cards):
            self._check(cards if checked else ())
            rulings = [verdict(self.projects.of(card.item.id), card.item) for card in cards]
        marks: dict[str, str] = {}
        for ruling in rulings:
            item = ruling.item
            # A reworded contradiction still needs its choice, so the cursor stays.
            if ruling.outcome != "skipped" and item.conflicts_with:
                self.marks.pop(item.id, None)
            elif ruling.outcome == "unchanged":
                self.marks.setdefault(item.id, "seen")
            else:
                marks |= self._marks_of(ruling)
        first = next((r for r in rulings if r.outcome != "unchanged"), rulings[0])
        self._note(_Step(first, marks))
        self.warning = self._follow_up([first, *(r for r in rulings if r is not first)])
        if was_selection:
            self._cards.clear()
            self.cursor = None
        # One that this verdict stirred up comes round later: keys typed ahead are for the next.
        if was_selection or first.item.id in self.marks or cards[0].question != "conflict":
            self.advance()
        return first

    def _follow_up(self, rulings: Sequence[Ruling]) -> str:
        """Bring the shared files up to the verdicts. Returns the first thing to warn of."""
        by_store: dict[Store, list[Ruling]] = {}
        for ruling in rulings:
            by_store.setdefault(self.projects.of(ruling.item.id).store, []).append(ruling)
        notes = [note for store, its in by_store.items() for note in follow_up(store, its)]
        return notes[0] if notes else ""

    def _marks_of(self, ruling: Ruling) -> dict[str, str]:
        by_status = {"superseded": "replaced", "rejected": "rejected", "retired": "retired"}
        marks = {
            other.id: by_status.get(other.status, "confirmed")
            for other in ruling.others
            if other.id in self.ids and not other.conflicts_with
        }
        return marks | {ruling.item.id: ruling.outcome}

    def _note(self, step: _Step) -> None:
        self.warning, self.selected, self.twins = "", {}, ()
        if step.ruling.action:
            self._steps.append(step)
        self.marks |= step.marks
        changed = {step.ruling.item.id, *(other.id for other in step.ruling.others)}
        self._cards = {
            item_id: card
            for item_id, card in self._cards.items()
            if card and changed.isdisjoint(item.id for item in (card.item, *card.rivals))
        }
