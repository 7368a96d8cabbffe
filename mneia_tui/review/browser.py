"""Looking through the memory: a search, four filters and a cursor."""

from __future__ import annotations

from typing import Literal

from mneia_tui.memory.db import item_rows
from mneia_tui.memory.item import KINDS, STATUSES, Item, kind_label, statuses_named
from mneia_tui.memory.store import Filter, Store
from mneia_tui.text.plaintext import plural

Facet = Literal["kind", "status", "client", "confirmed_by"]

# Nobody scrolls further than this; they type another word.
_MOST_LISTED = 1000
_MOST_FOUND = 100


class Browser:
    def __init__(self, store: Store) -> None:
        self.store = store
        self.text = ""
        self.chosen: dict[Facet, str | None] = {}
        self.ids: list[str] = []
        self.cursor = 0
        self._items: dict[str, Item | None] = {}

    def item_at(self, index: int) -> Item | None:
        if index >= len(self.ids):
            return None
        item_id = self.ids[index]
        if item_id not in self._items:
            self._items[item_id] = self.store.lookup(item_id)
        return self._items[item_id]

    @property
    def item(self) -> Item | None:
        return self.item_at(self.cursor)

    @property
    def is_narrowed(self) -> bool:
        return bool(self.text.strip()) or any(self.chosen.values())

    @property
    def count(self) -> str:
        if self.text.strip() and len(self.ids) >= _MOST_FOUND:
            return f"first {_MOST_FOUND}"
        if len(self.ids) >= _MOST_LISTED:
            return f"newest {_MOST_LISTED:,}"
        return plural(len(self.ids), "item")

    def describe(self, facet: Facet) -> tuple[str, bool]:
        """What a filter is set to, and whether that is its default."""
        value = self.chosen.get(facet)
        if value is None:
            return "live" if facet == "status" else "any", True
        return kind_label(value) if facet == "kind" else value, False

    def move(self, by: int) -> None:
        self.cursor = max(min(self.cursor + by, len(self.ids) - 1), 0)

    def search(self, text: str) -> None:
        if text != self.text:
            self.text = text
            self.ids, self.cursor = self._find(), 0

    def cycle(self, facet: Facet) -> None:
        values = [None, *self._values(facet)]
        now = self.chosen.get(facet)
        self.chosen[facet] = values[(values.index(now) + 1) % len(values) if now in values else 0]
        self.ids, self.cursor = self._find(), 0

    def clear(self) -> None:
        self.text, self.chosen = "", {}
        self.reload()

    def reload(self) -> None:
        """Read the store again, staying on the same item while it is listed."""
        current = self.ids[self.cursor] if self.ids else None
        self._items.clear()
        self.ids = self._find()
        if current in self.ids:
            self.cursor = self.ids.index(current)
        self.move(0)

    def follow(self, item_id: str) -> None:
        """Show an item that has just changed, even if the filters would now hide it."""
        self.reload()
        if item_id not in self.ids and self.store.lookup(item_id):
            self.ids.insert(min(self.cursor, len(self.ids)), item_id)
        if item_id in self.ids:
            self.cursor = self.ids.index(item_id)

    def _find(self) -> list[str]:
        only = Filter(
            statuses_named(self.chosen.get("status")),
            kind=self.chosen.get("kind"),
            client=self.chosen.get("client"),
            confirmed_by=self.chosen.get("confirmed_by"),
        )
        if self.text.strip():
            return self.store.search(self.text, _MOST_FOUND, only, as_you_type=True)
        return self.store.ids(only, _MOST_LISTED)

    def _values(self, facet: Facet) -> list[str]:
        if facet == "kind":
            return list(KINDS)
        if facet == "status":
            return ["all", *STATUSES]
        found = item_rows.values_of(self.store.db, facet)
        if facet == "client":
            return found
        names = found if len(found) > 1 else []
        return list(dict.fromkeys(["person", "script", "nobody", *names]))
