"""What a client's instruction files already tell it. Light enough for a hook.

The lines that mneia follows are items, but a client loads more than those: the files that they
import, and the block that mneia exported. So its files are also read here, the way it reads them.
"""

from __future__ import annotations

import json
import os
import zlib

from mneia_tui import __version__, clients
from mneia_tui.base import files, home, repository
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
    """What an agent knows without mneia: its client's files, and the titles that a caller names."""

    __slots__ = ("_caseless", "ids", "titles")

    def __init__(
        self,
        db: sqlite3.Connection,
        binding: Binding,
        client: str | None,
        known_titles: Collection[str] = (),
    ) -> None:
        # Fingerprints of all that it loads whatever the task, also outside the repository.
        self.titles = set(known_titles)
        # The items that say what its files say, also those that it loads only for some paths.
        self.ids: set[str] = set()
        if record := clients.find(client):
            titles, always = _always_loaded(binding.root, record)
            self.titles.update(titles)
            own = [
                name
                for name in checkout.instruction_files(db, binding)
                if os.path.join(binding.root, *name.split("/")) in always
                or _is_loaded_when_needed(name, record)
            ]
            self.ids = checkout.said_in(db, binding, own) if own else set()
        self._caseless = {title.casefold() for title in self.titles}

    def says(self, row: sqlite3.Row) -> bool:
        """Whether it holds all that the brief would say of an item."""
        if not (self.ids or self.titles):
            return False
        # A file cannot know that its line was replaced or is in doubt.
        if row["shelf"] == "replaced" or row["doubt"] or row["status"] == "disputed":
            return False
        if row["id"] in self.ids:
            return True
        if row["shelf"] == "instruction":
            return False
        title, body = row["title"], row["body"]
        if not body:
            return self._has(title)
        return (self._has(title) and self._has(body)) or self._has(f"{title} {body}")

    def _has(self, text: str) -> bool:
        # A fingerprint is slow to make, and a brief asks about hundreds of texts.
        is_alike = words.caseless_fingerprint(text) in self._caseless
        return is_alike and words.fingerprint(text) in self.titles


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
    titles, stamps = _parse(root, paths, from_rules, record)
    cache = json.dumps({"key": key, "stamps": stamps, "titles": sorted(titles)})
    try:  # noqa: SIM105 (a hook would pay for importing contextlib)
        files.write_atomically(os.path.join(home.folder(*_CACHE), name), cache.encode())
    except MneiaError:
        pass  # The next call parses them again.
    return titles, stamps


def _parse(
    root: str, paths: list[str], from_rules: list[str], client: clients.Client
) -> tuple[set[str], dict[str, str | None]]:
    """The fingerprints, and the stamp of each file that they depend on, also a missing one."""
    # The Markdown parser is slow to import, so only a changed file pays for it.
    from mneia_tui.text.redaction import redact
    from mneia_tui.text.statements import front_matter, statements

    titles: set[str] = set()
    stamps = {path: _stamp(path) for path in paths}
    room = _MAX_BYTES
    for path in paths:  # Grows as imports are found.
        text = _read(path, room) if repository.is_inside(root, path) else ""
        room -= len(text)
        if client.max_instruction_bytes:
            text = text.encode()[: client.max_instruction_bytes].decode(errors="ignore")
        if path in from_rules and not client.always_loads_rule(front_matter(text)):
            continue
        for statement in statements(text):
            titles.add(words.fingerprint(redact(statement.text)))
            imports = _imports(statement.written, path) if client.follows_imports else []
            for imported in imports:
                is_new = imported not in stamps and len(paths) < _MAX_FILES
                if is_new and repository.may_lead_to(root, path, imported):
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
