"""The formats that memory is written in, among them a whole project as one JSON file."""

from __future__ import annotations

import json
import os
import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from mneia_tui.base import clock, files
from mneia_tui.capture.direct import Imported
from mneia_tui.errors import BadInputError, UsageError
from mneia_tui.interop import markdown
from mneia_tui.interop.markitect import exchange as graphs
from mneia_tui.interop.source import Source
from mneia_tui.memory import personal, transfer
from mneia_tui.memory.actor import Actor
from mneia_tui.memory.db import checkout, journal_rows
from mneia_tui.memory.db.database import Transaction
from mneia_tui.memory.entries import CHECKPOINT_RECORDED
from mneia_tui.memory.item import Item
from mneia_tui.memory.journal import HANDOFF_CREATED, MEMORY_INJECTED, SHORT_ID, Entry
from mneia_tui.memory.records import ALL_ITEMS
from mneia_tui.memory.store import Store
from mneia_tui.team import merging

FORMAT = "mneia-export"
VERSION = 1
MAX_BYTES = 512 * files.MIB

_AFRESH = "Nothing was imported. Export it again."
_MAYBE_TEXT = (str, type(None))
# What is read back from entries that concern no item: from their data, and from their text.
_SHAPES: dict[str, tuple[dict[str, Any], dict[str, Any]]] = {
    MEMORY_INJECTED: (
        {"items": list, "tokens": int, "budget": int, "omitted": int, "client": _MAYBE_TEXT},
        {"text": str, "task": _MAYBE_TEXT},
    ),
    CHECKPOINT_RECORDED: (
        {"items": list, "trigger": str, "turns": int, "extractor": _MAYBE_TEXT}
        | {"client": _MAYBE_TEXT},
        {"summary": _MAYBE_TEXT},
    ),
    HANDOFF_CREATED: ({"items": list, "to": _MAYBE_TEXT}, {"text": str}),
}


@dataclass(frozen=True, slots=True)
class Archive:
    entries: list[Entry]
    importer: Actor | None = None

    def store_in(self, store: Store) -> Imported:
        return merging.merge(store, self.entries, transfer.EXPORT, self.importer)


def render_archive(store: Store) -> str:
    """One item or entry to a line, so that two exports can be compared with diff."""
    with Transaction(store.db, write=False):
        items = (store.get(item_id) for item_id in reversed(store.ids(ALL_ITEMS)))
        own = (item for item in items if not (item.personal or item.source))
        item_lines = ",\n".join(json.dumps(_public(item).to_json()) for item in own)
        entries = list(personal.without_personal(store.db, journal_rows.after(store.db, 0)))
        in_files = checkout.only_in_files(store.db)
        lines = checkout.instruction_lines(store.db) if in_files else set()
        entries = [entry for entry in entries if entry.item not in in_files]
    for entry in entries:
        _drop_lines(entry, lines)
    entry_lines = ",\n".join(json.dumps(entry.to_json()) for entry in entries)
    project = {"workspace": store.binding.workspace, "project": store.binding.project}
    head = json.dumps({"format": FORMAT, "version": VERSION} | project)[:-1]
    return f'{head},\n"items": [\n{item_lines}\n],\n"journal": [\n{entry_lines}\n]}}\n'


def _drop_lines(entry: Entry, lines: set[str]) -> None:
    """A brief or a dispute can repeat an instruction file, which may be the person's own."""
    data, text = entry.data, entry.text or {}
    if not lines.isdisjoint([data.get("with"), *data.get("conflicts_with", ())]):
        text.pop("conflict", None)
    if "text" in text and (told := lines.intersection(data.get("items", ()))):
        ids = "|".join(item_id[:SHORT_ID] for item_id in told)
        text["text"] = re.sub(rf"(?m)^- \[(?:{ids})\] .*\n(?:  > .*\n)?", "", text["text"])


def recognises_archive(source: Source) -> bool:
    # The head is enough for mneia's own file, even one that is cut short or too large for others.
    return _is_named_in_head(source) or _is_export(source.json)


def parse_archive(source: Source) -> list[Archive]:
    name = str(source.path)
    if _is_named_in_head(source):
        document = files.parse_json(files.read_text(source.path, MAX_BYTES), name)
    else:
        document = source.json
    if not (_is_export(document) and isinstance(document.get("journal"), list)):
        raise BadInputError(f'{name} is an export without its "journal".', _AFRESH)
    if document.get("version") != VERSION:
        raise BadInputError(
            f"{name} is not an export of version {VERSION}, which this mneia reads.",
            "Nothing was imported. Upgrade mneia.",
        )
    entries = []
    for number, fields in enumerate(document["journal"], 1):
        if isinstance(fields, dict):  # Programs that save JSON again respell its times.
            fields["at"] = clock.normalise(fields.get("at")) or ""
        try:
            entries.append(_checked(transfer.parse_entry(fields)))
        except BadInputError as error:
            raise BadInputError(f"{name}, entry {number}: {error.message}", _AFRESH) from error
    return [Archive(entries, source.importer)]


def _public(item: Item) -> Item:
    """A team's item is disputed if this person made it personal while a teammate changed it."""
    return replace(item, sides=tuple(side for side in item.sides if not side.wording.personal))


def _is_named_in_head(source: Source) -> bool:
    start = files.decode_loosely(source.head)
    return "".join(start.split()).startswith(f'{{"format":"{FORMAT}"')


def _is_export(document: object) -> bool:
    return isinstance(document, dict) and document.get("format") == FORMAT


def _checked(entry: Entry) -> Entry:
    data, text = _SHAPES.get(entry.type, ({}, {}))
    if not (
        all(isinstance(entry.data.get(key), kind) for key, kind in data.items())
        and (entry.text is None or all(isinstance(entry.text.get(k), t) for k, t in text.items()))
    ):
        raise BadInputError(f"A journal entry has a malformed {entry.type[:40]}.", _AFRESH)
    return entry


# Each gives a file's whole text. All but markdown are one JSON object.
EXPORTERS: dict[str, Callable[[Store], str]] = {
    "json": render_archive,
    "markdown": markdown.render,
    "markitect": graphs.render,
}

# How an archive and a graph of mneia's begin, however they have been indented since.
_JSON_EXPORT = re.compile(
    rf'\s*\{{\s*(?:"format":\s*"{FORMAT}"'
    r'|"schema_version":\s*"markitect\.[^"]*",\s*"id":\s*"mneia:)'
)


def check_folder(path: Path) -> None:
    """A folder that is missing is more often a typo than a wish for a new one."""
    folder = os.path.dirname(os.path.realpath(path))
    if not os.path.isdir(folder):
        raise UsageError(f"There is no folder {folder}.", "Check the path, or make the folder.")


def check_replaceable(path: Path) -> None:
    """Refuse any file but a new one, an empty one or an earlier export."""
    check_folder(path)
    if not os.path.exists(path):
        return
    if not path.is_file():
        raise UsageError(f"{path} is not a regular file.", "Name a file, or leave out -o.")
    if not _is_export_or_empty(path):
        fix = "It is unchanged. Name another file, or delete this one first."
        if path.suffix.lower() in (".md", ".mdc"):
            fix = f"Use `--into {path}` to keep its text, or name another file."
        raise UsageError(f"{path} holds something that is not a mneia export.", fix)


def _is_export_or_empty(path: Path) -> bool:
    head = Source(path, str(path.parent)).head
    if _JSON_EXPORT.match(files.decode_loosely(head)):
        return True
    try:
        return not markdown.has_other_text(files.read_text(path), path)
    except BadInputError:  # No text, or too much of it.
        return False
