"""What a client's instruction files already tell it. Light enough for a hook.

Only files that are loaded whatever the task count: when in doubt, the brief says it again.
"""

from __future__ import annotations

import json
import os
import zlib

from mneia_tui import __version__
from mneia_tui.base import files, home
from mneia_tui.errors import BadInputError, MneiaError
from mneia_tui.text import words

_FILES = {
    "claude-code": ("CLAUDE.md", os.path.join(".claude", "CLAUDE.md"), "CLAUDE.local.md"),
    "codex": ("AGENTS.override.md", "AGENTS.md"),
    "cursor": ("AGENTS.md", ".cursorrules"),
    "gemini": ("GEMINI.md",),
}
_RULES = {"claude-code": (".claude", ".md"), "cursor": (".cursor", ".mdc")}
_FOLLOWS_IMPORTS = ("claude-code", "gemini")
_MAX_FILES = 40
_MAX_BYTES = 128 * 1024
# Codex reads no further than this.
_CODEX_BYTES = 32 * 1024
# Under the home. `forget` wipes it.
_CACHE = ("cache", "instructions")


def known_titles(root: str, client: str | None) -> set[str]:
    """Fingerprints for `Request.known_titles`. A file that cannot be read gives none."""
    from_rules = _rule_files(root, client or "")
    named = [os.path.join(root, name) for name in _FILES.get(client or "", ())]
    paths = [path for path in named if os.path.isfile(path)][: 1 if client == "codex" else None]
    paths += from_rules
    if not paths:
        return set()
    name = f"{zlib.crc32(os.fsencode(root)):08x}-{client}.json"
    key = [__version__, *paths]
    try:
        with open(home.path(*_CACHE, name), "rb") as file:
            cached = json.load(file)
        if cached["key"] == key and all(_stamp(p) == was for p, was in cached["stamps"].items()):
            return set(cached["titles"])
    except (OSError, ValueError, TypeError, KeyError, AttributeError):
        pass
    titles, stamps = _parse(paths, from_rules, client)
    cache = json.dumps({"key": key, "stamps": stamps, "titles": sorted(titles)})
    try:  # noqa: SIM105 (a hook would pay for importing contextlib)
        files.write_atomically(os.path.join(home.folder(*_CACHE), name), cache.encode())
    except MneiaError:
        pass  # The next call parses them again.
    return titles


def _parse(
    paths: list[str], from_rules: list[str], client: str | None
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
        if client == "codex":
            text = text.encode()[:_CODEX_BYTES].decode(errors="ignore")
        if path in from_rules and not _always_applies(front_matter(text), client):
            continue
        for statement in statements(text):
            titles.add(words.fingerprint(redact(statement.text)))
            imports = _imports(statement.written, path) if client in _FOLLOWS_IMPORTS else []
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


def _rule_files(root: str, client: str) -> list[str]:
    if client not in _RULES:
        return []
    folder, suffix = _RULES[client]
    found = [
        os.path.join(parent, name)
        for parent, _, names in os.walk(os.path.join(root, folder, "rules"))
        for name in names
        if name.endswith(suffix)
    ]
    return sorted(filter(os.path.isfile, found))[:_MAX_FILES]


def _always_applies(keys: dict[str, str], client: str | None) -> bool:
    return keys.get("alwaysApply") == "true" if client == "cursor" else "paths" not in keys


def _imports(written: str, importer: str) -> list[str]:
    outside_code = " ".join(written.split("`")[::2])
    names = [word[1:] for word in outside_code.split() if word.startswith("@")][:_MAX_FILES]
    return [os.path.normpath(os.path.join(os.path.dirname(importer), name)) for name in names]


def _read(path: str, limit: int) -> str:
    try:
        return files.read_text(path, limit)
    except BadInputError:
        return ""
