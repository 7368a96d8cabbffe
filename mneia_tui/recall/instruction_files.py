"""What a client's instruction files already tell it. Light enough for a hook."""

from __future__ import annotations

import json
import os
import zlib

from mneia_tui import __version__, clients
from mneia_tui.base import files, home
from mneia_tui.errors import BadInputError, MneiaError
from mneia_tui.memory.db import checkout
from mneia_tui.text import words

TYPE_CHECKING = False
if TYPE_CHECKING:
    import sqlite3
    from collections.abc import Collection

    from mneia_tui.memory.binding import Binding

_MAX_FILES = 40
_MAX_BYTES = 128 * 1024
# Under the home. `forget` wipes it.
_CACHE = ("cache", "instructions")


class Loaded:
    """What a client reads without mneia."""

    __slots__ = ("ids", "titles")

    def __init__(self, db: sqlite3.Connection, binding: Binding, client: str | None) -> None:
        # Fingerprints of all that it loads whatever the task, also outside the repository.
        self.titles: set[str] = set()
        # The items that say what its files say, also those that it loads only for some paths.
        self.ids: set[str] = set()
        if record := clients.find(client):
            self.titles, always = _always_loaded(binding.root, record)
            own = [
                name
                for name in checkout.instruction_files(db, binding)
                if os.path.join(binding.root, *name.split("/")) in always
                or _is_loaded_when_needed(name, record)
            ]
            self.ids = checkout.said_in(db, binding, own) if own else set()


def _is_loaded_when_needed(name: str, client: clients.Client) -> bool:
    if client.rule_files and f"/{client.rule_files[0]}/" in f"/{name}":
        return True
    folder, _, file = name.rpartition("/")
    return bool(folder) and client.loads_nested_instructions and file in client.instruction_files


def _always_loaded(root: str, record: clients.Client) -> tuple[set[str], Collection[str]]:
    """The fingerprints, and the files. One that cannot be read gives none."""
    named = [os.path.join(root, *name.split("/")) for name in record.instruction_files]
    paths = [path for path in named if os.path.isfile(path)]
    if record.reads_first_instructions_only:
        del paths[1:]
    from_rules = _rule_files(root, *record.rule_files) if record.rule_files else []
    paths += from_rules
    if not paths:
        return set(), ()
    name = f"{zlib.crc32(os.fsencode(root)):08x}-{record.name}.json"
    key = [__version__, *paths]
    try:
        with open(home.path(*_CACHE, name), "rb") as file:
            cached = json.load(file)
        if cached["key"] == key and all(_stamp(p) == was for p, was in cached["stamps"].items()):
            return set(cached["titles"]), cached["stamps"]
    except (OSError, ValueError, TypeError, KeyError, AttributeError):
        pass
    titles, stamps = _parse(paths, from_rules, record)
    cache = json.dumps({"key": key, "stamps": stamps, "titles": sorted(titles)})
    try:  # noqa: SIM105 (a hook would pay for importing contextlib)
        files.write_atomically(os.path.join(home.folder(*_CACHE), name), cache.encode())
    except MneiaError:
        pass  # The next call parses them again.
    return titles, stamps


def _parse(
    paths: list[str], from_rules: list[str], client: clients.Client
) -> tuple[set[str], dict[str, str | None]]:
    """The fingerprints, and the stamp of each file that they depend on, also a missing one."""
    # The Markdown parser is slow to import, so only a changed file pays for it.
    from mneia_tui.text.redaction import redact
    from mneia_tui.text.statements import front_matter, statements

    titles: set[str] = set()
    stamps = {path: _stamp(path) for path in paths}
    room = _MAX_BYTES
    for path in paths:  # Grows as imports are found.
        text = _read(path, room)
        room -= len(text)
        if client.max_instruction_bytes:
            text = text.encode()[: client.max_instruction_bytes].decode(errors="ignore")
        if path in from_rules and not client.always_loads_rule(front_matter(text)):
            continue
        for statement in statements(text):
            titles.add(words.fingerprint(redact(statement.text)))
            imports = _imports(statement.written, path) if client.follows_imports else []
            for imported in imports:
                if imported not in stamps and len(paths) < _MAX_FILES:
                    stamps[imported] = _stamp(imported)
                    if os.path.isfile(imported):
                        paths.append(imported)
    return titles, stamps


def _stamp(path: str) -> str | None:
    try:
        found = os.stat(path)
    except (OSError, ValueError):
        return None
    return f"{found.st_size} {found.st_mtime_ns} {found.st_ctime_ns}"


def _rule_files(root: str, folder: str, suffix: str) -> list[str]:
    found = [
        os.path.join(parent, name)
        for parent, _, names in os.walk(os.path.join(root, *folder.split("/")))
        for name in names
        if name.endswith(suffix)
    ]
    return sorted(filter(os.path.isfile, found))[:_MAX_FILES]


def _imports(written: str, importer: str) -> list[str]:
    outside_code = " ".join(written.split("`")[::2])
    names = [word[1:] for word in outside_code.split() if word.startswith("@")][:_MAX_FILES]
    return [os.path.normpath(os.path.join(os.path.dirname(importer), name)) for name in names]


def _read(path: str, limit: int) -> str:
    try:
        return files.read_text(path, limit)
    except BadInputError:
        return ""
