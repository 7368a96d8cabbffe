"""Following the checkout's files: reading those that changed, and weighing what they say.

A `Source` only lists and reads. What it reads becomes items with `Item.source` (the column
`source`) set to its name, which lists, search, the brief and comparisons find like any others.
They are in this checkout only while its file says so. They are never synced, put in the project's
JSON export or checked for staleness. A verdict makes one this person's own, and it then stays.
"""

from __future__ import annotations

import hashlib
import json
import os
import sqlite3
import time
import zlib
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

from mneia_tui import clients
from mneia_tui.base import files, git
from mneia_tui.errors import BadInputError, StoreError
from mneia_tui.memory import disputes, entries, instruction_files, shared_file
from mneia_tui.memory.actor import FILE, MNEIA, Actor
from mneia_tui.memory.binding import Binding
from mneia_tui.memory.db import checkout
from mneia_tui.memory.entries import stance
from mneia_tui.memory.history import History
from mneia_tui.memory.item import INSTRUCTIONS, SHARED, Doubt, Item, Wording
from mneia_tui.memory.journal import FROM_FILE, SHORT_ID, UNPROVEN, Entry
from mneia_tui.memory.records import Records
from mneia_tui.memory.shared_file import FIRST_READ, committed_wordings, public
from mneia_tui.memory.transfer import CHECKOUT, duplicate_of, take
from mneia_tui.text import words
from mneia_tui.text.plaintext import one_line, visible

# A file that changed so lately may change again within the same tick of the disk's clock.
_TICK_NS = 20_000_000
# How long one transaction reads files. Other writers wait for it.
_BATCH_SECONDS = 5.0
# In `local_state`: the instruction files in subfolders, which a hook has no time to look for.
_NESTED = "nested-instruction-files"
_DELETED = "its shared file was deleted"


@dataclass(frozen=True, slots=True)
class Said:
    """One thing that a file says. The wording has been through `memory.wording.clean`."""

    wording: Wording
    # Who the file says confirmed it, and when.
    by: str = ""
    at: str | None = None
    # The short id of the item that it was written from. Rewording the file keeps it.
    key: str | None = None
    # The clients that load an instruction file's line, and whether for every file and task.
    loaded_by: str = ""
    is_general: bool = False
    # mneia exported it, so it is no item. It only shows what those clients know.
    is_own: bool = False


# Reads one file. It raises `BadInputError` for a broken one.
Reader = partial[list[Said]]


@dataclass(frozen=True, slots=True)
class Source:
    name: str
    # The files with their readers, and other paths whose change means listing again, such as
    # folders. All are from the root. A hook calls it when one has changed.
    listing: Callable[[Records], tuple[dict[str, Reader], Sequence[str]]]
    # Whether a card asks when a file contradicts what was confirmed before it was read.
    raises_cards: bool = True


def _read_shared(root: str, path: str) -> list[Said]:
    file = shared_file.parse(shared_file.text_of(root, path))
    key = shared_file.id_in(path) or _digest(path)[:SHORT_ID]
    return [Said(file.wording, file.confirmed_by, file.confirmed_at, key)]


def _list_shared(store: Records) -> tuple[dict[str, Reader], list[str]]:
    root = store.binding.root
    paths, others = shared_file.listing(root)
    return {path: partial(_read_shared, root, path) for path in paths}, others


def _list_instructions(store: Records) -> tuple[dict[str, Reader], list[str]]:
    root = store.binding.root
    found, others = instruction_files.listing(root, store.local(_NESTED) or [])
    return {path: partial(_read_lines, root, path, file) for path, file in found.items()}, others


def _read_lines(root: str, path: str, file: instruction_files.File) -> list[Said]:
    lines, _ = instruction_files.read(Path(root, path), path, file)
    text = files.read_text(Path(root, path)).encode() + b"\n"
    # The last line that each client reads, since some cut a long file.
    last_lines = {
        client.name: text[: client.max_instruction_bytes].count(b"\n")
        for client in map(clients.named, file.loaded_by)
    }
    return [
        Said(
            # A line that is not load-bearing is told only for a fitting task.
            replace(wording, load_bearing=not file.occasion),
            by=one_line(path),
            loaded_by=" ".join(name for name, last in last_lines.items() if line.line <= last),
            is_general=file.is_general,
            is_own=line.is_own,
        )
        for line, wording in lines
    ]


def find_nested_instructions(store: Records) -> None:
    """Follow the instruction files in subfolders too. Too slow for a hook."""
    known = store.local(_NESTED) or []
    found = instruction_files.find_nested(store.binding.root)
    if not set(found) <= set(known):
        # Those that are missing here may be on another branch.
        store.set_local(_NESTED, list(dict.fromkeys(found + known))[: instruction_files.MAX_FILES])
    if not set(found) <= set(checkout.instruction_files(store.db, store.binding)):
        read_changed(store.db, store.binding)


# Of two files in the same words, that of the earlier source is shown.
SOURCES = (
    Source(SHARED, _list_shared),
    Source(INSTRUCTIONS, _list_instructions, raises_cards=False),
)


def read_changed(db: sqlite3.Connection, binding: Binding, *, ask_git: bool = False) -> None:
    while not read_for(_BATCH_SECONDS, db, binding, ask_git=ask_git):
        continue


def read_for(
    seconds: float, db: sqlite3.Connection, binding: Binding, *, ask_git: bool = False
) -> bool:
    """False if files are left, which whoever next opens the store reads."""
    try:
        return _read_for(seconds, Records(binding, db), ask_git)
    except StoreError:
        return True  # Busy or read-only: what was read last serves meanwhile.


def _read_for(seconds: float, store: Records, ask_git: bool) -> bool:
    db, binding = store.db, store.binding
    lately = time.time_ns() - _TICK_NS
    sources: dict[str, Source] = {}
    readers: dict[str, Reader] = {}
    others = list(checkout.FIRST_SIGNS)
    for source in SOURCES:
        listed, more = source.listing(store)
        for path in sorted(listed.keys() - readers.keys()):
            sources[path], readers[path] = source, listed[path]
        others += more
    watched = list(dict.fromkeys([*sources, *others]))
    encoded = [os.fsencode(path) for path in watched]
    found = checkout.stamps(binding.root, encoded)
    now = time.time_ns()
    stamps = {
        path: checkout.STALE if lately < stamp[0] <= now else _stamp(stamp, readers.get(path))
        for path, stamp in zip(watched, found, strict=True)
    }
    with store.transaction():
        before = checkout.files(db, binding)
        _forget_twins(store, before)
        known = {row["path"]: row["stamp"] for row in before}
        for path in known.keys() - sources.keys():
            checkout.replace_file(db, binding, path, [])
        due = [p for p in sources if stamps[p] == checkout.STALE or known.get(p) != stamps[p]]
        deadline = time.monotonic() + seconds
        while due and time.monotonic() < deadline:
            source = sources[path := due.pop(0)]
            common = {"source": source.name, "precedence": SOURCES.index(source)}
            rows = list(_rows(store, source, path, readers[path])) or [{}]
            rows = [row | common | {"stamp": stamps[path]} for row in rows]
            checkout.replace_file(db, binding, path, rows)
        gone = checkout.gone(db, binding)
        gone |= _own_among(store, [row for row in before if row["path"] not in sources])
        is_sure = not due and checkout.STALE not in stamps.values()
        checkout.settle(db, binding, encoded, hash(tuple(found)) if is_sure else checkout.STALE)
        checkout.set_gone(db, binding, gone)
        if not due and any(source.name == SHARED for source in sources.values()):
            note_first_reading(store)
    checkout.attach(db, binding)
    if gone and ask_git:
        for item_id, path in gone.items():
            _ask_if_deleted(store, item_id, path)
        with store.transaction():
            checkout.set_gone(db, binding, {})
    return not due


def _stamp(status: tuple[int, ...], reader: Reader | None) -> int:
    """An unchanged file is read again if another changed its scope, or who loads it."""
    described = reader.args[2:] if reader else ()
    return hash((*status, zlib.crc32(ascii(described).encode())) if described else status)


def _rows(store: Records, source: Source, path: str, read: Reader) -> Iterator[dict[str, object]]:
    name = one_line(path)
    try:
        statements = read()
    except BadInputError as error:
        # With its key it is still its item's file, so `share` writes no second one.
        yield {"fault": visible(f"{name}: {error}"), "key": shared_file.id_in(path)}
        return
    seen: Counter[str] = Counter()
    for said in statements:
        bare = replace(said.wording, title=words.without_headings(said.wording.title))
        known: dict[str, object] = {
            "fingerprint": words.fingerprint(bare.title),
            "loaded_by": said.loaded_by,
            "is_general": said.is_general,
        }
        if said.is_own:
            yield known
            continue
        wording = said.wording.to_json()
        version = _digest([path, wording, said.by])
        key = said.key or version[:SHORT_ID]
        proposal = _proposal(said, source, name, key, _id_for(store, key, version))
        twin = take_from_file(store, proposal, key, raises_cards=source.raises_cards)
        if source.name == SHARED:
            _stop_asking_if_deleted(store, twin or proposal.item or "")
        # Two files say the same under any headings. One file may say it twice, for two things.
        same = _digest(bare.to_json())
        seen[same] += 1
        yield known | {
            "item": proposal.item,
            "twin": twin,
            "key": key,
            "words": f"{same}{seen[same]}",
        }


def _id_for(store: Records, key: str, version: str) -> str:
    """The whole team cites one short id, unless an item of this person's has that one."""
    alike = key + version[SHORT_ID:]
    related = checkout.related_to(store.db, key)
    if alike in related:
        return alike
    is_taken = any(item.short_id == key and not item.source for item in store.items(related))
    return version if is_taken or version in related else alike


def _proposal(said: Said, source: Source, path: str, key: str, item_id: str) -> Entry:
    entry = entries.stance(
        entries.PROPOSED,
        item_id,
        Actor(said.by, FILE),
        said.wording,
        "active",
        after=[],
        conflicts_with=[],
        confidence=1.0,
        guess=False,
        provenance={"extractor": source.name},
    )
    entry.text = {**(entry.text or {}), "file": path}
    entry.origin, entry.subject, entry.version = FROM_FILE, f"file:{key}", 1
    entry.at = min(said.at or entry.at, entry.at)
    return entry


def _forget_twins(store: Records, rows: Sequence[dict[str, Any]]) -> None:
    """A file must not bring back the words of a forgotten item that it repeated."""
    for row in rows:
        is_due = row["twin"] and row["stamp"] == checkout.STALE
        if not (is_due and store.history(row["twin"]).is_forgotten):
            continue
        if not store.history(row["item"]).is_forgotten:
            forgetting = Entry(entries.FORGOTTEN, Actor("", FILE), item=row["item"])
            forgetting.origin = FROM_FILE
            store.record(forgetting)
            store.erase_texts(row["item"])


def _own_among(store: Records, rows: Sequence[dict[str, Any]]) -> dict[str, str]:
    """The items of this person's that these files said or were written from, with the paths."""
    paths = {
        item_id: row["path"]
        for row in rows
        if row["source"] == SHARED and row["key"]
        for item_id in (row["twin"] or row["item"], *store.ids_starting(row["key"]))
    }
    return {i.id: paths[i.id] for i in store.items(filter(None, paths)) if not i.source}


def _ask_if_deleted(store: Records, item_id: str, path: str) -> None:
    """A deleted file cannot retire what this person confirmed, so a card asks, once."""
    root, item = store.binding.root, store.lookup(item_id)
    if not (item and item.status == "active" and item.confirmed):
        return
    if os.path.lexists(os.path.join(root, path)):
        return
    if checkout.shared_paths(store.db, store.binding, item_id):
        return  # It was renamed.
    # A branch that never had the file did not delete it, and nor did a sparse checkout.
    last = git.ask(root, "log", "-1", "--format=%H", "--", f":(literal){path}")
    if not last or git.ask(root, "cat-file", "-e", f"HEAD:./{path}") is not None:
        return
    if all(e.data.get("deleted_in") != last for e in store.history(item_id).standing):
        doubt = Doubt("challenged", _DELETED, path)
        store.record(entries.doubt(item_id, MNEIA, doubt, deleted_in=last))


def _stop_asking_if_deleted(store: Records, item_id: str) -> None:
    """The file is back, as after a visit to another branch."""
    past = store.history(item_id)
    if (item := past.item()) and item.doubt and item.doubt.summary == _DELETED:
        asked = [entry for entry in past.standing if "deleted_in" in entry.data][-1]
        store.record(Entry(entries.UNDONE, MNEIA, {"entry": asked.id}, item=item_id))


def _digest(value: object) -> str:
    return hashlib.sha256(json.dumps(value).encode()).hexdigest()[:32]


def note_first_reading(store: Records) -> None:
    """What a repository already shares is not news: a new teammate gets no card for each file."""
    if store.local(FIRST_READ) is None:
        found = checkout.shared_after(store.db, store.binding, 0)
        store.set_local(FIRST_READ, max(found.values(), default=0))


def take_from_file(store: Records, proposal: Entry, key: str, *, raises_cards: bool) -> str | None:
    """Weigh what a file says. Returns the id of the item that stands for it here, if one does.

    Safe to repeat. `key` is the short id of the item that the file was written from.
    """
    said = History([proposal]).item()
    assert said is not None
    known = store.history(said.id)
    if known.entries and not ((item := known.item()) and item.source):
        return None  # It was decided about here, or forgotten.
    own: list[Item] = []
    for item_id in (related := checkout.related_to(store.db, key)):
        past = store.history(item_id)
        if past.is_forgotten:
            return item_id
        if (item := past.item()) is None or item.source:
            continue
        if _is_written_from(store, said, past):
            if not any(head.origin == UNPROVEN for head in past.heads):
                return item_id
            _withdraw_claim(store, item, past)
        own.append(item)
        if item.superseded_by and item.superseded_by not in related:
            related.append(item.superseded_by)
    if twin := duplicate_of(store, said, ()):
        return twin
    if not known.entries:
        take(store, [proposal], CHECKOUT)
    if raises_cards:
        disputes.with_file(store, said.id, own)
    return None


def _withdraw_claim(store: Records, claim: Item, past: History) -> None:
    """An unconfirmed import must not stand for a shared file, which is told as the team's."""
    if claim.is_live:
        gone = stance(entries.RETIRED, claim.id, MNEIA, claim.wording, "retired", past.head_ids)
        gone.origin = UNPROVEN  # So that it gives way to the item's true history, with the claim.
        store.record(gone)


def _is_written_from(store: Records, said: Item, past: History) -> bool:
    """Whether the file has the item's words, or earlier ones because it is behind.

    If a commit had later words, the file is not behind: somebody put the earlier ones back.
    """
    ours, theirs = list(map(public, past.wordings())), public(said.wording)
    if theirs not in ours:
        return False
    item = past.item()
    if not (item and item.is_live) or public(item.wording) == theirs:
        return True
    later = ours[len(ours) - ours[::-1].index(theirs) :]
    return not any(old in later for old in committed_wordings(store.binding.root, said.file or ""))
