"""Looking through the memory, and everything that is known about one item."""

from __future__ import annotations

import sqlite3
from collections.abc import Callable
from typing import Any, Literal

from mneia_tui.errors import NotFoundError
from mneia_tui.memory import entries
from mneia_tui.memory.db import item_rows, journal_rows
from mneia_tui.memory.item import KINDS, LIVE, STATUSES, Item, kind_label
from mneia_tui.memory.journal import SHORT_ID, Entry
from mneia_tui.memory.store import Filter, Store
from mneia_tui.memory.verdicts import Ruling, Verdicts
from mneia_tui.review import card, phrases
from mneia_tui.review.activity import RECENT_ENTRIES
from mneia_tui.review.page import BLANK, Paragraph, Span, paragraph
from mneia_tui.review.status import Task
from mneia_tui.text.plaintext import one_line, plural, shorten

_MOST_SESSIONS = 5


def item_page(store: Store, item: Item, *, is_folded: bool = False) -> list[Paragraph]:
    """Its words, its scope, its quote and its use. Unfolded, also where each came from."""
    page = card.wording(item.wording)
    if item.doubt:
        lead = "Broken" if item.is_broken else "May no longer hold"
        page += [BLANK, paragraph((f"{lead}: {item.doubt.summary.rstrip('.')}.", "warn"))]
    if item.reason:
        page += [BLANK, paragraph(("Reason: ", "muted"), item.reason)]
    page += _links(store, item)
    if is_folded:
        return [*page, *card.sources(item), BLANK, *_use(store, item)]
    for evidence in item.evidence:
        page += [BLANK, *card.source(item, evidence)]
        if evidence.turn and evidence.source:
            page.append(paragraph((phrases.place(evidence), "muted")))
    origin = item.provenance
    facts = {"id": item.id, "session": origin.session, "branch": origin.branch}
    facts |= {"commit": origin.commit, "read by": origin.extractor}
    page += [BLANK, *_use(store, item), BLANK, paragraph(("Where it came from", "accent"))]
    page += [
        paragraph(value, label=(f"{name:<7}", "muted")) for name, value in facts.items() if value
    ]
    return [*page, BLANK, paragraph(("History", "accent")), *_history(store, item)]


def history_json(store: Store, item: Item) -> list[dict[str, Any]]:
    return [entry.to_json() for entry in _steps(store, item)]


def _use(store: Store, item: Item) -> list[Paragraph]:
    """Its counts, and the last sessions in which it was told."""
    if not any((counts := journal_rows.uses_of(store.db, item.id)).values()):
        return [paragraph(("Never told yet", "muted"))]
    told = f"Told {plural(counts['told'], 'time')}, cited {plural(counts['cited'], 'time')}"
    broken = [f"broken {plural(counts['broken'], 'time')}"] if counts["broken"] else []
    page = [paragraph((", ".join([told, *broken, *phrases.guarded_calls(counts)]), "accent"))]
    for session, at in journal_rows.tellings_of(store.db, item.id, RECENT_ENTRIES)[:_MOST_SESSIONS]:
        name = shorten(one_line(Task.load(store, session).name), 80)
        label: Span = (f"{phrases.recent_day(at):>6}", "muted")
        page.append(paragraph(name, label=label, aside=session[:SHORT_ID]))
    return page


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


Facet = Literal["kind", "client", "confirmed_by"]
# They can be combined. All but the last are fields of `Filter`.
SWITCHES = ("guarded", "shared", "personal", "unreviewed", "unused", "gone")
# Nobody scrolls further than this; they type another word.
_MOST_FOUND = 100
_LINES_AT_ONCE = 60


class Browser:
    """The Memory table: which items are listed, in what order, and which are marked."""

    def __init__(self, store: Store) -> None:
        self.store = store
        self.text = ""
        self.switches: set[str] = set()
        self.facets: dict[Facet, str | None] = {}
        self.order = "newest"
        self.ids: list[str] = []
        self.marked: set[str] = set()
        self.cursor = 0
        self._lines: dict[str, sqlite3.Row] = {}

    def line_at(self, index: int) -> sqlite3.Row | None:
        """None if its item was forgotten meanwhile."""
        if not 0 <= index < len(self.ids):
            return None
        if self.ids[index] not in self._lines:
            near = self.ids[max(index - _LINES_AT_ONCE, 0) : index + _LINES_AT_ONCE]
            self._lines |= {line["id"]: line for line in item_rows.lines(self.store.db, near)}
        return self._lines.get(self.ids[index])

    def group_at(self, index: int) -> str:
        """When ordered by path: the heading above a row that starts a group."""

        def group(line: sqlite3.Row | None) -> str:
            return next(iter(phrases.holds_for(line)), "Everywhere") if line else ""

        own = group(self.line_at(index)) if self.order == "path" else ""
        return own if own and own != group(self.line_at(index - 1)) else ""

    @property
    def item(self) -> Item | None:
        return self.store.lookup(self.ids[self.cursor]) if self.ids else None

    @property
    def targets(self) -> list[str]:
        """What the next key is for: the marked items, or else the current one."""
        if not self.ids:
            raise NotFoundError("No item is listed.", "Esc shows everything.")
        return [i for i in self.ids if i in self.marked] or [self.ids[self.cursor]]

    @property
    def is_narrowed(self) -> bool:
        return bool(self.text.strip() or self.switches) or any(self.facets.values())

    @property
    def summary(self) -> str:
        is_cut = self.text.strip() and len(self.ids) >= _MOST_FOUND
        count = f"first {_MOST_FOUND}" if is_cut else plural(len(self.ids), "item")
        return " · ".join([count, *(kind_label(value) for value in self.facets.values() if value)])

    def move(self, by: int) -> None:
        self.cursor = max(min(self.cursor + by, len(self.ids) - 1), 0)

    def mark(self) -> None:
        self.marked ^= set(self.ids[self.cursor : self.cursor + 1])
        self.move(1)

    def mark_all(self) -> None:
        self.marked = set() if len(self.marked) == len(self.ids) else set(self.ids)

    def search(self, text: str) -> None:
        if text != self.text:
            self.text = text
            self._list_afresh()

    def switch(self, name: str | None) -> None:
        """None turns them all off."""
        self.switches = self.switches ^ {name} if name else set()
        self._list_afresh()

    def next_order(self) -> None:
        orders = list(item_rows.ORDERS)
        self.order = orders[(orders.index(self.order) + 1) % len(orders)]
        self._list_afresh()

    def cycle(self, facet: Facet) -> None:
        values = [None, *self._values(facet)]
        now = self.facets.get(facet)
        self.facets[facet] = values[(values.index(now) + 1) % len(values) if now in values else 0]
        self._list_afresh()

    def clear(self) -> None:
        self.text, self.switches, self.facets = "", set(), {}
        self.reload()

    def decide(self, verdicts: Verdicts, verdict: Callable[[str], Ruling]) -> list[Ruling]:
        """For all the targets, as one step of undo."""
        with verdicts.as_one_step():
            rulings = list(map(verdict, self.targets))
        self.follow(rulings[0].item.id)
        return rulings

    def reload(self) -> None:
        """Read the store again, staying on the same item while it is listed."""
        current, cursor = self.ids[self.cursor] if self.ids else None, self.cursor
        self._list_afresh()
        self.cursor = self.ids.index(current) if current in self.ids else cursor
        self.move(0)

    def follow(self, item_id: str) -> None:
        """Show an item that has just changed, even if the filters would now hide it."""
        was_one_of_many, self.marked = len(self.marked) > 1, set()
        self.reload()
        if not was_one_of_many and item_id not in self.ids and self.store.lookup(item_id):
            self.ids.insert(min(self.cursor, len(self.ids)), item_id)
        if item_id in self.ids:
            self.cursor = self.ids.index(item_id)

    def _list_afresh(self) -> None:
        gone = [status for status in STATUSES if status not in LIVE]
        chosen: dict[str, Any] = dict.fromkeys(self.switches - {"gone"}, True)
        chosen.update(self.facets.items())
        only = Filter(gone if "gone" in self.switches else LIVE, **chosen)
        if not self.text.strip():
            self.ids = item_rows.listed(self.store.db, only, order=self.order)
        else:
            self.ids = self.store.search(self.text, _MOST_FOUND, only, as_you_type=True)
            if self.order != "newest":
                self.ids = item_rows.in_order(self.store.db, self.ids, self.order)
        # No key may decide about what is out of sight.
        self.marked.intersection_update(self.ids)
        self.cursor, self._lines = 0, {}

    def _values(self, facet: Facet) -> list[str]:
        if facet == "kind":
            return list(KINDS)
        found = item_rows.values_of(self.store.db, facet)
        if facet == "client":
            return found
        names = found if len(found) > 1 else []
        return list(dict.fromkeys(["person", "script", "nobody", *names]))
