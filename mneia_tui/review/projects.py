"""The projects whose cards a review lists: usually one, and with `--all` each of the user's."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager

from mneia_tui.memory.actor import Actor
from mneia_tui.memory.db import database, item_counts, journal_rows
from mneia_tui.memory.journal import new_id
from mneia_tui.memory.store import Store
from mneia_tui.memory.verdicts import Ruling, Verdicts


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
        return sum(item_counts.waiting(verdicts.store.db) for verdicts in self.each)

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
