"""Everything that is known about an item: its evidence, its history, what it replaced."""

from __future__ import annotations

from typing import Any

from mneia_tui.memory import entry_types
from mneia_tui.memory.db import uses
from mneia_tui.memory.item import Item, kind_label
from mneia_tui.memory.journal import Entry
from mneia_tui.memory.store import Store
from mneia_tui.review import card_page, phrases
from mneia_tui.review.page import BLANK, Paragraph, paragraph
from mneia_tui.text.plaintext import plural


def item_page(store: Store, item: Item) -> list[Paragraph]:
    page = [card_page.heading(item, item.short_id), *card_page.wording(item.wording)]
    if item.doubt:
        page += [BLANK, paragraph((f"May no longer hold: {item.doubt.summary}.", "warn"))]
    if (counts := uses.of_item(store.db, item.id))["told"] or counts["cited"]:
        page += [BLANK, paragraph((_uses(counts), "muted"))]
    page += _links(store, item)
    for evidence in item.evidence:
        page += [BLANK, *card_page.source(item, evidence)]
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
    return told + (f", held {plural(counts['held'], 'call')}" if counts["held"] else "")


def _steps(store: Store, item: Item) -> list[Entry]:
    return [entry for entry in store.history(item.id).entries if entry.type != entry_types.EVIDENCE]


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
    undone = {entry.data["entry"] for entry in steps if entry.type == entry_types.UNDONE}
    reworded = len({_words(entry) for entry in steps if entry.type in entry_types.STANCES}) > 1
    page = []
    for entry in steps:
        verb = entry_types.of(entry).label or entry.type.removeprefix("item.").replace("_", " ")
        when = f"{entry.at[:16].replace('T', ' ')} UTC  "
        who = f" by {entry.actor.name} ({entry.actor.via})"
        note = " · undone" if entry.id in undone else ""
        page.append(paragraph((when, "muted"), verb + who, (note, "warn")))
        said = "" if entry_types.of(entry).is_stance else entry_types.gist(entry)
        if reworded and entry.type in (entry_types.PROPOSED, entry_types.EDITED):
            said = _words(entry)
        if said:
            page.append(paragraph(said, gutter=f"  {card_page.QUOTE}"))
    return page


def _words(stance: Entry) -> str:
    text = stance.text or {}
    kind = kind_label(stance.data["kind"])
    return f"{kind}: {text.get('title', '')}\n{text.get('body', '')}".strip()
