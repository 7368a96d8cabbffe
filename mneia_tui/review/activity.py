"""What has been going on: sessions, what each was told and what it settled, and failures."""

from __future__ import annotations

from dataclasses import dataclass
from datetime import datetime
from typing import Literal

from mneia_tui.base import clock
from mneia_tui.capture import failures
from mneia_tui.memory import journal
from mneia_tui.memory.db import journal_rows
from mneia_tui.memory.entries import CHECKPOINT_RECORDED, TYPES, gist, of
from mneia_tui.memory.journal import SHORT_ID, Entry
from mneia_tui.memory.store import Store
from mneia_tui.recall import brief, handoff
from mneia_tui.review import phrases
from mneia_tui.review.page import BLANK, Paragraph, paragraph
from mneia_tui.review.status import Task
from mneia_tui.text.plaintext import plural

_RECENT_ENTRIES = 1000


@dataclass(frozen=True, slots=True)
class Happening:
    """A session with its briefs and checkpoints, one of those alone, a handoff or a failure."""

    sort: Literal["session", "brief", "checkpoint", "handoff", "failure"]
    at: str
    headline: str
    entries: tuple[Entry, ...] = ()
    failure: failures.Failure | None = None
    task: Task | None = None


def happenings(store: Store) -> list[Happening]:
    """Failures, then the rest with the newest first."""
    entries = [
        entry
        for name, entry_type in TYPES.items()
        if entry_type.label and not entry_type.needs_item
        for entry in journal_rows.of_type(store.db, name, _RECENT_ENTRIES)
    ]
    groups: dict[str, list[Entry]] = {}
    for entry in sorted(entries, key=lambda entry: entry.seq, reverse=True):
        groups.setdefault(entry.subject or entry.id, []).insert(0, entry)
    failed = [
        Happening("failure", failure.at, failure.message, failure=failure)
        for failure in failures.standing(store.binding)
    ]
    return failed + sorted(map(_happening, groups.values()), key=lambda h: h.at, reverse=True)


def name_of(store: Store, happening: Happening) -> str:
    """Its first prompt. Without one, the first thing that it settled tells it from the next."""
    if happening.task and happening.task.prompt:
        return happening.task.prompt
    first = store.items(_gathered(happening.entries, "items")[:1])
    return " · ".join([happening.headline, *(item.title for item in first)])


def happening_page(store: Store, happening: Happening) -> list[Paragraph]:
    if failure := happening.failure:
        return [
            paragraph(("CAPTURE FAILED", "bad"), aside=clock.ago(failure.at)),
            paragraph((failure.message, "strong")),
            paragraph(failure.fix),
            BLANK,
            paragraph((phrases.short_path(failure.transcript), "muted")),
            paragraph(("Its turns are still unread, and are captured once this works.", "muted")),
        ]
    entries = happening.entries
    page = [paragraph((happening.headline, "strong"), aside=clock.ago(happening.at))]
    if happening.sort == "handoff":
        return page + _handed_off(store, entries[0])
    if task := happening.task:
        if task.prompt:
            page = [paragraph((task.prompt, "strong")), paragraph(happening.headline)]
        page.append(paragraph((f"{_span(task)} · session {task.session}", "muted")))
    for label, key in (
        ("Cited by the agent", "cited"),
        ("Settled", "items"),
        ("Repeated", "merged"),
        ("Broke", "broken"),
    ):
        page += _listed(store, label, _gathered(entries, key))
    for entry in entries:
        page += [BLANK, *_DETAILS.get(entry.type, _summary)(entry)]
    return page


def _happening(entries: list[Entry]) -> Happening:
    last = entries[-1]
    if last.type == journal.HANDOFF_CREATED:
        return Happening("handoff", last.at, brief.next_action(last) or "Erased", (last,))
    client = next(filter(None, (entry.data.get("client") for entry in entries)), None)
    told = {i for e in entries if e.type == brief.MEMORY_INJECTED for i in e.data.get("items", ())}
    counts = {
        "told": told,
        "cited": _gathered(entries, "cited"),
        "new": _gathered(entries, "items"),
    }
    figures = ", ".join(f"{len(ids):,} {name}" for name, ids in counts.items() if ids)
    headline = f"{phrases.client_name(client) or last.actor.name} · {figures or 'nothing new'}"
    if last.subject:
        task = Task.from_entries(last.subject.removeprefix("session:"), entries)
        return Happening("session", task.at, headline, tuple(entries), task=task)
    is_brief = last.type == brief.MEMORY_INJECTED
    return Happening("brief" if is_brief else "checkpoint", last.at, headline, tuple(entries))


def _span(task: Task) -> str:
    """In local time: "5 Jan 2026, 09:00 to 09:40"."""
    began, ended = (datetime.fromisoformat(at).astimezone() for at in (task.began, task.at))
    first, last = (f"{moment.day} {moment:%b %Y, %H:%M}" for moment in (began, ended))
    if first == last:
        return first
    return f"{first} to {ended:%H:%M}" if began.date() == ended.date() else f"{first} to {last}"


def _handed_off(store: Store, created: Entry) -> list[Paragraph]:
    pickups = [
        paragraph((f"Picked up by {entry.actor.name} · {clock.ago(entry.at)}", "muted"))
        for entry in journal_rows.about_subject(store.db, f"handoff:{created.id}")
        if entry.type == journal.HANDOFF_RECEIVED
    ]
    state = pickups or [paragraph((f"Not picked up: mneia pickup {created.id[:SHORT_ID]}", "warn"))]
    return [*state, BLANK, paragraph(handoff.text_of(store, created), gutter="│ ")]


def _gathered(entries: list[Entry] | tuple[Entry, ...], key: str) -> list[str]:
    checkpoints = (entry for entry in entries if entry.type == CHECKPOINT_RECORDED)
    return list(dict.fromkeys(i for entry in checkpoints for i in entry.data.get(key, ())))


def _listed(store: Store, label: str, ids: list[str]) -> list[Paragraph]:
    lines = [
        paragraph(
            (f"[{item.short_id}] ", "muted"),
            item.title,
            (f" · {item.flag or 'confirmed'}", "muted"),
        )
        for item in store.items(ids[:50])
    ]
    return [BLANK, paragraph((label, "accent")), *lines] if lines else []


def _heading(entry: Entry, *facts: str) -> Paragraph:
    details = "".join(f" · {fact}" for fact in (clock.ago(entry.at), *facts))
    return paragraph((of(entry).label, "accent"), (details, "muted"))


def _summary(entry: Entry, *facts: str) -> list[Paragraph]:
    heading, words = _heading(entry, *facts), gist(entry)
    return [heading, paragraph(words)] if words else [heading]


def _told(pack: Entry) -> list[Paragraph]:
    cost = f"{pack.data.get('tokens', 0):,} of {pack.data.get('budget', 0):,} tokens"
    page = [_heading(pack, cost, f"pack {pack.id[:SHORT_ID]}")]
    if task := gist(pack):
        occasion = pack.data.get("request", {}).get("occasion")
        label = "For the call: " if occasion in ("tool", "ask") else "For the task: "
        label = "Held the call: " if pack.data.get("held") else label
        page.append(paragraph((label, "muted"), task))
    return [*page, paragraph(brief.text_of(pack) or "Nothing bore on it.", gutter="│ ")]


def _checkpoint(entry: Entry) -> list[Paragraph]:
    data = entry.data
    turns = [plural(data["turns"], "turn")] if data["turns"] else []
    return _summary(entry, data["trigger"].replace("_", " "), data["extractor"], *turns)


# The types that say more than their label and their gist.
_DETAILS = {journal.MEMORY_INJECTED: _told, CHECKPOINT_RECORDED: _checkpoint}
