"""What a client's instruction files already tell it. Light enough for a hook.

Only files that are loaded whatever the task count: when in doubt, the brief says it again.
"""

from __future__ import annotations

import os

from mneia_tui.base import files
from mneia_tui.errors import BadInputError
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


def known_titles(root: str, client: str | None) -> set[str]:
    """Fingerprints for `Request.known_titles`. A file that cannot be read gives none."""
    from_rules = _rule_files(root, client or "")
    named = [os.path.join(root, name) for name in _FILES.get(client or "", ())]
    paths = [path for path in named if os.path.isfile(path)][: 1 if client == "codex" else None]
    paths += from_rules
    if not paths:
        return set()
    from mneia_tui.text.statements import front_matter, statements

    known: set[str] = set()
    room = _MAX_BYTES
    for path in paths:  # Grows as imports are found.
        text = _read(path, room)
        room -= len(text)
        if client == "codex":
            text = text.encode()[:_CODEX_BYTES].decode(errors="ignore")
        if path in from_rules and not _always_applies(front_matter(text), client):
            continue
        for statement in statements(text):
            known.add(words.fingerprint(statement.text))
            if client in _FOLLOWS_IMPORTS and "@" in statement.written:
                imported = [p for p in _imports(statement.written, path) if p not in paths]
                paths += imported[: max(_MAX_FILES - len(paths), 0)]
    return known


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
    paths = (os.path.normpath(os.path.join(os.path.dirname(importer), name)) for name in names)
    return [path for path in paths if os.path.isfile(path)]


def _read(path: str, limit: int) -> str:
    try:
        return files.read_text(path, limit)
    except BadInputError:
        return ""
