"""One sitting at the queue: the cards, the cursor, and what has been decided.

The app and the line prompt both drive this. Every verdict is in the store before its method
returns, and the cursor has moved by then, so the next key always meets the next card.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass

from mneia_tui.errors import RefusedError
from mneia_tui.memory.actor import Actor
from mneia_tui.memory.db import item_counts, item_rows
from mneia_tui.memory.item import Wording
from mneia_tui.memory.store import Store
from mneia_tui.memory.verdicts import Choice, Ruling, Verdicts
from mneia_tui.recall.overflow import overflow_warning
from mneia_tui.review.card import Card
from mneia_tui.review.task import Task
from mneia_tui.text.plaintext import plural

_SUMMARY_ORDER = ("confirmed", "edited", "rejected", "retired", "replaced", "referred", "skipped")


@dataclass(frozen=True, slots=True)
class _Step:
    ruling: Ruling
    # What it made of each card that it settled.
    marks: dict[str, str]


class Review:
    def __init__(
        self, store: Store, actor: Actor, limit: int | None = None, task: Task | None = None
    ) -> None:
        """Only a `task`'s cards, or the best `limit`, are listed until `widen` adds the rest."""
        self.store = store
        self.verdicts = Verdicts(store, actor)
        self.limit = limit
        self.task = task
        # Whether some of the queue is held back behind one row.
        self.is_narrow = bool(limit or task)
        self.ids = task.queue(store) if task else store.queue(limit or -1)
        # None once every card has been seen.
        self.cursor: int | None = 0 if self.ids else None
        self.marks: dict[str, str] = {}
        # What the last verdict pushed out of the brief.
        self.warning = ""
        self._steps: list[_Step] = []
        self._cards: dict[str, Card | None] = {}

    def card_at(self, index: int) -> Card | None:
        """None if its item was forgotten meanwhile."""
        item_id = self.ids[index]
        if item_id not in self._cards:
            self._cards[item_id] = Card.load(self.store, item_id)
        return self._cards[item_id]

    @property
    def card(self) -> Card | None:
        return None if self.cursor is None else self.card_at(self.cursor)

    def current(self) -> Card:
        if self.card is None:
            raise RefusedError("There is no card here.", "Move to one first.")
        return self.card

    def resume_at(self, shown: Card) -> None:
        """List only a card that was shown earlier. A verdict holds only if it is still the same."""
        self.ids, self.cursor, self._cards = [shown.item.id], 0, {shown.item.id: shown}

    @property
    def remaining(self) -> int:
        return len(self.ids) - len(self.marks)

    @property
    def earlier(self) -> int:
        """How many cards wait behind the row after the last card."""
        if not self.is_narrow:
            return 0
        db = self.store.db
        return item_counts.waiting(db) - item_rows.count_in_queue(db, self.ids)

    @property
    def ending(self) -> str:
        """What to say when every listed card has been seen."""
        if not item_counts.waiting(self.store.db):
            return "All done."
        is_settled = self.task and self.is_narrow and not self.task.queue(self.store)
        return "This task is done." if is_settled else "Done for now."

    @property
    def just_rejected(self) -> bool:
        return bool(self._steps) and self._steps[-1].ruling.outcome in ("rejected", "retired")

    def move(self, by: int) -> None:
        end = len(self.ids)
        is_at_the_end = self.cursor == end - 1 or (self.cursor is None and not self.remaining)
        if by > 0 and is_at_the_end and self.earlier:
            self.widen()
            self.cursor = end
        elif self.cursor is not None:
            past_the_end = self.cursor + by >= len(self.ids) and not self.remaining
            self.cursor = None if past_the_end else min(max(self.cursor + by, 0), len(self.ids) - 1)
        elif by < 0 and self.ids:
            self.cursor = max(len(self.ids) + by, 0)
        else:
            self.advance()

    def advance(self) -> None:
        """Go to the next card without a mark, coming round to any that were passed over."""
        count, start = len(self.ids), 0 if self.cursor is None else self.cursor + 1
        following = (index % count for index in range(start, start + count))
        unmarked = (i for i in following if self.ids[i] not in self.marks and self.card_at(i))
        self.cursor = next(unmarked, None)

    def confirm(self) -> Ruling:
        if self.current().question == "conflict":
            raise RefusedError(
                "Confirming would not say which side holds.",
                "1 keeps the old, 2 takes the new, b keeps both.",
            )
        return self._decide(self.verdicts.confirm)

    def edit(self, wording: Wording) -> Ruling:
        return self._decide(lambda item_id: self.verdicts.edit(item_id, wording))

    def reject(self) -> Ruling:
        """What was once confirmed was not wrong, but no longer holds: it is retired instead."""
        item = self.current().item
        held = item.confirmed and item.id not in self.marks
        return self._decide(self.verdicts.retire if held else self.verdicts.reject)

    def skip(self) -> Ruling:
        item = self.current().item
        if item.id in self.marks or self.current().question == "decided":
            self.advance()
            return Ruling("unchanged", item)
        return self._decide(self.verdicts.skip, checked=False)

    def choose(self, choice: Choice) -> Ruling:
        return self._decide(lambda item_id: self.verdicts.choose(item_id, choice))

    def remaining_candidates(self) -> list[str]:
        """The unconfirmed cards that have no mark."""
        unmarked = self.store.items(i for i in self.ids if i not in self.marks)
        return [item.id for item in unmarked if item.is_live and not item.confirmed]

    def reject_remaining(self, only: Collection[str] | None = None) -> int:
        """As one step of undo. `only` spares the cards that came after the person was asked."""
        with self.verdicts.as_one_step():
            doomed = [i for i in self.remaining_candidates() if only is None or i in only]
            rulings = [self.verdicts.reject(item_id) for item_id in doomed]
        if rulings:
            self._note(_Step(rulings[0], {ruling.item.id: "rejected" for ruling in rulings}))
            self._cards.clear()
            self.advance()
        return len(rulings)

    def explain(self, reason: str) -> Ruling:
        """Add a reason to the rejection just made."""
        if not self.just_rejected:
            raise RefusedError("Nothing has just been rejected.", "Reject a card first.")
        last = self._steps[-1].ruling
        dismiss = self.verdicts.reject if last.outcome == "rejected" else self.verdicts.retire
        ruling = dismiss(last.item.id, reason)
        if ruling.outcome != "unchanged":
            self._note(_Step(ruling, {}))
        return ruling

    def undo(self) -> Ruling:
        """Take back the last verdict, from this sitting or an earlier one, and go to its card."""
        ruling = self.verdicts.undo()
        self.warning = ""
        self._cards.clear()
        if self._steps and self._steps[-1].ruling.item.id == ruling.item.id:
            self._steps.pop()
            self.marks = {i: mark for step in self._steps for i, mark in step.marks.items()}
        if ruling.item.id not in self.ids:
            self.ids.insert(len(self.ids) if self.cursor is None else self.cursor, ruling.item.id)
        self.cursor = self.ids.index(ruling.item.id)
        return ruling

    def refresh(self) -> int:
        """Take in what happened elsewhere, leaving the current card as and where it is.

        New cards join the end of the list. Returns how many did.
        """
        current = None if self.cursor is None else self.ids[self.cursor]
        self._cards = {current: self.card} if current else {}
        wanted = self.store.queue()
        stays = {*wanted, *self.store.unvouched(), *self.marks, current}
        self.ids = [item_id for item_id in self.ids if item_id in stays]
        self.cursor = self.ids.index(current) if current else None
        if self.task and self.is_narrow:
            wanted = self.task.queue(self.store)
        elif self.limit:
            listed = set(self.ids)
            wanted = [i for i in wanted if i not in listed][: max(self.limit - len(listed), 0)]
        return self._append(wanted)

    def forget_shown(self) -> None:
        """The current card has left the screen, so it may be read afresh."""
        self._cards.clear()

    def widen(self) -> int:
        """List more: the rest of the queue, or else what was kept without asking."""
        rest = self._append(self.store.queue()) if self.is_narrow else 0
        self.limit, self.is_narrow = None, False
        added = rest or self._append(self.store.unvouched())
        if added and self.cursor is None:
            self.advance()
        return added

    def unlisted(self) -> int:
        """How many cards `widen` would add."""
        return self.earlier or len(set(self.store.unvouched()) - set(self.ids))

    def summary(self) -> str:
        counts = Counter(self.marks.values())
        done = ", ".join(f"{counts[mark]:,} {mark}" for mark in _SUMMARY_ORDER if counts[mark])
        waiting = item_counts.waiting(self.store.db)
        rest = f"{plural(waiting, 'item')} waiting." if waiting else "Nothing waiting."
        return f"{done}. {rest}" if done else rest

    def _append(self, ids: Sequence[str]) -> int:
        listed = set(self.ids)
        new = [item_id for item_id in ids if item_id not in listed]
        self.ids += new
        return len(new)

    def _decide(self, verdict: Callable[[str], Ruling], *, checked: bool = True) -> Ruling:
        shown = self.current()
        item_id = shown.item.id
        with self.store.transaction():
            fresh = self._cards[item_id] = Card.load(self.store, item_id)
            if fresh is None or (checked and not fresh.asks_the_same_as(shown)):
                raise RefusedError(
                    "This item changed elsewhere while it was on show, so nothing was decided.",
                    "Look at it again.",
                )
            ruling = verdict(item_id)
        self.warning = overflow_warning(self.store, ruling)
        # A reworded contradiction still needs its choice, so the cursor stays.
        settled = ruling.outcome == "skipped" or not ruling.item.conflicts_with
        if not settled:
            self.marks.pop(item_id, None)
        if ruling.outcome != "unchanged":
            self._note(_Step(ruling, self._marks_of(ruling) if settled else {}))
        elif settled:
            self.marks.setdefault(item_id, "seen")
        # One that this verdict stirred up comes round later: keys typed ahead are for the next.
        if settled or shown.question != "conflict":
            self.advance()
        return ruling

    def _marks_of(self, ruling: Ruling) -> dict[str, str]:
        marks = {
            other.id: "replaced" if other.status == "superseded" else "confirmed"
            for other in ruling.others
            if other.id in self.ids and not other.conflicts_with
        }
        return marks | {ruling.item.id: ruling.outcome}

    def _note(self, step: _Step) -> None:
        self._steps.append(step)
        self.marks |= step.marks
        changed = {step.ruling.item.id, *(other.id for other in step.ruling.others)}
        self._cards = {
            item_id: card
            for item_id, card in self._cards.items()
            if card and changed.isdisjoint(item.id for item in (card.item, *card.rivals))
        }
