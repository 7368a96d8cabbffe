"""Looking through the memory, and everything that is known about one item."""

from __future__ import annotations

from typing import Any, Literal

from mneia_tui.memory import entries
from mneia_tui.memory.db import item_rows, journal_rows
from mneia_tui.memory.item import KINDS, STATUSES, Item, kind_label, statuses_named
from mneia_tui.memory.journal import Entry
from mneia_tui.memory.store import Filter, Store
from mneia_tui.review import card, phrases
from mneia_tui.review.page import BLANK, Paragraph, paragraph
from mneia_tui.text.plaintext import plural


def item_page(store: Store, item: Item) -> list[Paragraph]:
    page = [card.heading(item, item.short_id), *card.wording(item.wording)]
    if item.doubt:
        lead = "Broken" if item.is_broken else "May no longer hold"
        page += [BLANK, paragraph((f"{lead}: {item.doubt.summary.rstrip('.')}.", "warn"))]
    if any((counts := journal_rows.uses_of(store.db, item.id)).values()):
        page += [BLANK, paragraph((_uses(counts), "muted"))]
    page += _links(store, item)
    for evidence in item.evidence:
        page += [BLANK, *card.source(item, evidence)]
        if evidence.turn and evidence.source:
            page.append(paragraph((phrases.place(evidence), "muted")))
    facts = (
        ("client", item.provenance.client),
        ("session", item.provenance.session),
        ("branch", item.provenance.branch),
        ("commit", item.provenance.commit),
        ("extractor", item.provenance.extractor),
    )
    page += [BLANK, paragraph(("Provenance", "accent"))]
    page += [paragraph((f"{name:<10}", "muted"), value or "unknown") for name, value in facts]
    return [*page, BLANK, paragraph(("History", "accent")), *_history(store, item)]


def history_json(store: Store, item: Item) -> list[dict[str, Any]]:
    return [entry.to_json() for entry in _steps(store, item)]


def _uses(counts: dict[str, int]) -> str:
    told = f"Told {plural(counts['told'], 'time')}, cited {plural(counts['cited'], 'time')}"
    broken = [f"broken {plural(counts['broken'], 'time')}"] if counts["broken"] else []
    return ", ".join([told, *broken, *phrases.guarded_calls(counts)])


def _steps(store: Store, item: Item) -> list[Entry]:
    return [entry for entry in store.history(item.id).entries if entry.type != entries.EVIDENCE]


def _links(store: Store, item: Item) -> list[Paragraph]:
    replaces = "Replaced " if item.confirmed else "Would replace "
    links = [(replaces, item.supersedes), ("Replaced by ", item.superseded_by)]
    links += [("Contradicts ", other) for other in item.conflicts_with if other != item.supersedes]
    page = [
        paragraph((f"{label}[{other.short_id}] ", "muted"), other.title)
        for label, other_id in links
        if other_id and (other := store.lookup(other_id))
    ]
    return [BLANK, *page] if page else []


def _history(store: Store, item: Item) -> list[Paragraph]:
    steps = _steps(store, item)
    undone = {entry.data["entry"] for entry in steps if entry.type == entries.UNDONE}
    reworded = len({_words(entry) for entry in steps if entry.type in entries.STANCES}) > 1
    page = []
    for entry in steps:
        verb = entries.of(entry).label or entry.type.removeprefix("item.").replace("_", " ")
        when = f"{entry.at[:16].replace('T', ' ')} UTC  "
        who = f" by {entry.actor.name} ({entry.actor.via})"
        note = " · undone" if entry.id in undone else ""
        page.append(paragraph((when, "muted"), verb + who, (note, "warn")))
        said = "" if entries.of(entry).is_stance else entries.gist(entry)
        if reworded and entry.type in (entries.PROPOSED, entries.EDITED):
            said = _words(entry)
        if said:
            page.append(paragraph(said, gutter=f"  {card.QUOTE}"))
    return page


def _words(stance: Entry) -> str:
    text = stance.text or {}
    kind = kind_label(stance.data["kind"])
    return f"{kind}: {text.get('title', '')}\n{text.get('body', '')}".strip()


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
