"""What has been going on: each session as a timeline, the week in a few lines, and failures."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from itertools import chain
from typing import Literal

from mneia_tui.base import clock
from mneia_tui.capture import failures
from mneia_tui.memory import journal
from mneia_tui.memory.db import item_rows, journal_rows, shelves
from mneia_tui.memory.entries import (
    CHECKPOINT_RECORDED,
    CONFIRMED,
    EDITED,
    LOOKED_BACK,
    TYPES,
    gist,
    of,
)
from mneia_tui.memory.item import Item
from mneia_tui.memory.journal import SHORT_ID, Entry
from mneia_tui.memory.store import Store
from mneia_tui.recall import brief, handoff
from mneia_tui.review import phrases
from mneia_tui.review.page import BLANK, Paragraph, Span, paragraph
from mneia_tui.review.status import Task, week, week_line
from mneia_tui.text.plaintext import one_line, plural, shorten

# Of each type. Older ones are still in `mneia log`.
RECENT_ENTRIES = 2000
_TOLD_LINE = re.compile(r"(?m)^- \[(\w+)\] ?(.*)")
# By a checkpoint's key: what a timeline calls it.
_READ: dict[str, Span] = {
    "cited": ("cited", "good"),
    "tripped": ("came back", "warn"),
    "broken": ("broke", "bad"),
    "merged": ("seen again", "muted"),
    "items": ("new", "accent"),
}
_OCCASIONS: dict[str, tuple[Span, str]] = {
    "": (("told", "plain"), "the brief"),
    "subagent": (("told", "plain"), "a subagent's brief"),
    "prompt": (("told", "plain"), "for the prompt"),
    "tool": (("told", "plain"), "for the call"),
    "changes": (("told", "plain"), "what you had changed"),
    "withdrawn": (("told", "plain"), "what no longer holds"),
    "fix": (("told", "plain"), "to fix what it broke"),
    "guard": (("held", "warn"), "the call"),
    "refusal": (("held", "warn"), "the call"),
    "ask": (("asked you", "warn"), "about the call"),
}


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
        for entry in journal_rows.of_type(store.db, name, RECENT_ENTRIES)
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


def happening_page(
    store: Store, happening: Happening, words: str = "", *, is_folded: bool = True
) -> list[Paragraph]:
    if failure := happening.failure:
        return [
            paragraph(("CAPTURE FAILED", "bad"), aside=clock.ago(failure.at)),
            paragraph((failure.message, "strong")),
            paragraph(failure.fix),
            BLANK,
            paragraph((phrases.short_path(failure.transcript), "muted")),
            paragraph(("Its turns are still unread, and are captured once this works.", "muted")),
        ]
    if happening.sort == "handoff":
        return [
            paragraph((happening.headline, "strong")),
            *_handed_off(store, happening.entries[0]),
        ]
    return timeline(store, happening.entries, words, is_folded=is_folded)


@dataclass(frozen=True, slots=True)
class _Event:
    at: str
    label: Span
    text: str
    # What it was about: each item's short id, and its words.
    items: tuple[tuple[str, str], ...] = ()
    # A whole brief, which is shown as a count until it is unfolded.
    whole: str = ""

    def matching(self, words: list[str]) -> _Event | None:
        """With only the items that have all the words, unless its own text has them."""
        if _has_all(f"{self.label[0]} {self.text}", words):
            return self
        if not _has_all(" ".join(chain.from_iterable(self.items)), words):
            return None  # As nearly always, and far quicker than asking item by item.
        items = tuple(item for item in self.items if _has_all(" ".join(item), words))
        return replace(self, items=items, whole="") if items else None


def _has_all(text: str, words: list[str]) -> bool:
    text = text.casefold()
    return all(map(text.__contains__, words))


def timeline(
    store: Store, entries: Sequence[Entry], words: str = "", *, is_folded: bool = True
) -> list[Paragraph]:
    """With `words`, only what has them."""
    page = []
    for event in _found(store, entries, words):
        name, tone = event.label
        time = f"{datetime.fromisoformat(event.at).astimezone():%H:%M}"
        page.append(paragraph((f"{name} ", tone), event.text, label=(time, "faint")))
        if not event.whole:
            page += [paragraph(text, label=(f"{'·':>7}", "muted")) for _, text in event.items]
        elif not is_folded:
            page.append(paragraph((event.whole, "muted"), gutter="      │ "))
    return page


def is_about(store: Store, happening: Happening, words: str) -> bool:
    wanted = words.casefold().split()
    return _has_all(happening.headline, wanted) or bool(_found(store, happening.entries, words))


def _found(store: Store, entries: Sequence[Entry], words: str) -> list[_Event]:
    events = sorted((e for entry in entries for e in _events(store, entry)), key=lambda e: e.at)
    return list(filter(None, (event.matching(words.casefold().split()) for event in events)))


def _events(store: Store, entry: Entry) -> Iterator[_Event]:
    data, said = entry.data, one_line(gist(entry))
    if entry.type == journal.MEMORY_INJECTED:
        occasion = data.get("request", {}).get("occasion", "")
        label, why = _OCCASIONS.get(occasion, _OCCASIONS[""])
        label = ("you saw", "muted") if entry.actor.is_person else label
        text = brief.text_of(entry)
        items = tuple(_TOLD_LINE.findall(text))
        if occasion in ("", "subagent"):
            why += f": {plural(len(data.get('items', ())), 'item')}"
        why += f": {shorten(said, 160)}" if said else ""
        yield _Event(entry.at, label, why, items, text if occasion in ("", "subagent") else "")
    elif entry.type == CHECKPOINT_RECORDED:
        if prompt := (entry.text or {}).get("prompt"):
            yield _Event(data.get("began") or entry.at, ("prompt", "strong"), prompt)
        rows = shelves.rows_of(store.db, [i for key in _READ for i in data.get(key, ())])
        at = data.get("ended") or entry.at
        for key, label in _READ.items():
            if named := [(i[:SHORT_ID], rows[i]["title"]) for i in data.get(key, ()) if i in rows]:
                yield _Event(at, label, "", tuple(named))
        if said:
            yield _Event(at, ("summary", "muted"), said)
    else:
        yield _Event(entry.at, (of(entry).label.lower(), "warn"), said)


def week_page(store: Store) -> list[Paragraph]:
    """Only what mneia saw. It cannot know what would have happened without it."""
    since = clock.days_ago(7)
    read = journal_rows.of_type(store.db, CHECKPOINT_RECORDED, RECENT_ENTRIES, since)
    read = [entry for entry in read if (entry.data.get("ended") or entry.at) >= since]
    sessions = {entry.subject for entry in read if entry.data["turns"]}
    told = journal_rows.of_type(store.db, journal.MEMORY_INJECTED, RECENT_ENTRIES, since)
    # Of a session that was not read, nobody knows how it went.
    warned = {i for e in told if e.subject and e.subject in sessions for i in e.data["items"]}
    tripped = _gathered(read, "tripped")
    quiet = [i for i in item_rows.confirmed_traps(store.db) if i in warned and i not in tripped]
    repeated = [
        i.id for i in store.items(_gathered(read, "merged")) if _was_repeated(store, i, since)
    ]
    page = [paragraph((line, "muted"))] if (line := week_line(week(store))) else []
    return [
        *page,
        *_named(store, ("You said again", "warn"), repeated),
        *_named(store, ("Rules broken", "bad"), _gathered(read, "broken")),
        *_named(store, ("Traps that came back", "warn"), tripped),
        *_named(store, ("Traps not seen again", "good"), quiet),
    ]


def _named(store: Store, label: Span, ids: Sequence[str]) -> list[Paragraph]:
    if not (rows := list(shelves.rows_of(store.db, ids).values())):
        return []
    more = f" and {len(rows) - 1:,} more" if rows[1:] else ""
    title = shorten(one_line(rows[0]["title"]), 52 - len(more))
    return [paragraph(title, (more, "muted"), label=(f"{label[0]:<20}", label[1]))]


def _was_repeated(store: Store, item: Item, since: str) -> bool:
    """Whether the person said it lately, and after they had first confirmed it."""
    verdicts = (e for e in store.history(item.id).standing if e.type in (CONFIRMED, EDITED))
    first = next((entry.at for entry in verdicts if entry.data["status"] == "active"), "~")
    said = (source.at or "" for source in item.evidence if source.speaker == "user" and source.turn)
    return any(at > max(first, since) for at in said)


def _happening(entries: list[Entry]) -> Happening:
    last = entries[-1]
    if last.type == journal.HANDOFF_CREATED:
        return Happening("handoff", last.at, brief.next_action(last) or "Erased", (last,))
    if last.type == LOOKED_BACK:
        headline = f"Looked back over {plural(last.data['sessions'], 'session')}"
        return Happening("checkpoint", last.at, headline, (last,))
    client = next(filter(None, (entry.data.get("client") for entry in entries)), None)
    told = {
        i for e in entries if e.type == journal.MEMORY_INJECTED for i in e.data.get("items", ())
    }
    counts = {
        "told": told,
        "cited": _gathered(entries, "cited"),
        "new": _gathered(entries, "items"),
    }
    figures = ", ".join(f"{len(ids):,} {name}" for name, ids in counts.items() if ids)
    headline = f"{phrases.client_name(client or last.actor.name)} · {figures or 'nothing new'}"
    if last.subject:
        task = Task.from_entries(last.subject.removeprefix("session:"), entries)
        return Happening("session", task.at, headline, tuple(entries), task=task)
    is_brief = last.type == journal.MEMORY_INJECTED
    return Happening("brief" if is_brief else "checkpoint", last.at, headline, tuple(entries))


def span(task: Task) -> str:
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


def _gathered(entries: Sequence[Entry], key: str) -> list[str]:
    checkpoints = (entry for entry in entries if entry.type == CHECKPOINT_RECORDED)
    return list(dict.fromkeys(i for entry in checkpoints for i in entry.data.get(key, ())))
