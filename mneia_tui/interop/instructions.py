"""Importing instruction files and Claude Code's own notes. A candidate goes when its line does."""

from __future__ import annotations

import hashlib
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from mneia_tui.base import files, git
from mneia_tui.base.machine import Machine
from mneia_tui.capture.direct import Imported, import_candidates
from mneia_tui.capture.pipeline import Pipeline, is_withdrawable
from mneia_tui.clients.claude_code import CLIENT
from mneia_tui.errors import BadInputError
from mneia_tui.interop.source import Source
from mneia_tui.memory import instruction_files, trust
from mneia_tui.memory.actor import MNEIA
from mneia_tui.memory.db import item_rows
from mneia_tui.memory.instruction_files import MAX_BYTES
from mneia_tui.memory.item import (
    IMPORT,
    Candidate,
    Evidence,
    Item,
    Kind,
    Provenance,
    Refusal,
    Wording,
)
from mneia_tui.memory.scope import clean
from mneia_tui.memory.store import Store
from mneia_tui.text.plaintext import shorten
from mneia_tui.text.redaction import redact
from mneia_tui.text.statements import Statement, front_matter, statements, title_and_body

# One import asks about its first rules only. The rest are kept unconfirmed.
MAX_CARDS = 5

_SUFFIXES = (".md", ".mdc", ".markdown", ".cursorrules")
_IMPORTED = Provenance(extractor=IMPORT)

_BULLET = re.compile(r"(?m)^[ \t]*(?:[-*+•]|\d{1,3}[.)])[ \t\xa0]+\S")


@dataclass(frozen=True, slots=True)
class Instructions:
    """What some files say now. Storing it also takes back what they no longer say."""

    candidates: Sequence[Candidate]
    # The `Source.place` of each file and folder that was read.
    places: Sequence[str]
    refused: Sequence[Refusal] = ()
    provenance: Provenance = _IMPORTED

    @classmethod
    def joined(cls, parts: Sequence[Instructions]) -> Instructions:
        return cls(
            [candidate for part in parts for candidate in part.candidates],
            [place for part in parts for place in part.places],
            [refusal for part in parts for refusal in part.refused],
            parts[0].provenance,
        )

    def store_in(self, store: Store) -> Imported:
        gone = self._gone(store)
        Pipeline(store, MNEIA).withdraw(gone, "its file no longer says it")
        asked = [c for c in self.candidates if trust.is_worth_asking(c)][:MAX_CARDS]
        done = import_candidates(store, self.candidates, self.provenance, ask=asked)
        done.refused[:0] = self.refused
        done.removed = len(gone)
        return done

    def _gone(self, store: Store) -> list[Item]:
        """Unconfirmed items that rest on nothing but lines which were deleted or changed."""
        keys = {candidate.evidence[0].turn for candidate in self.candidates}
        places = tuple(map(_key_of, self.places))

        def is_gone(source: Evidence) -> bool:
            key = source.turn or ""
            if "/" not in key:  # An earlier mneia did not put the file into the key.
                key = _key_of(source.source or "")
            return key.startswith(places) and key not in keys

        imported = store.items(item_rows.imported_lines(store.db))
        return [i for i in imported if is_withdrawable(i) and all(map(is_gone, i.evidence))]


def recognises(source: Source) -> bool:
    if source.path.is_dir():
        # A client's own folder counts also when it is empty: its last rule may have been deleted.
        is_a_clients = source.path.absolute().parent.name in (".claude", ".cursor")
        return source.path.name == "rules" and (is_a_clients or bool(_rule_files(source.path)))
    if source.path.suffix.lower() in (".txt", ""):
        head = files.decode_loosely(source.head).lstrip("\ufeff \t\r\n")
        if not head.startswith(("[", "{")) and _BULLET.search(head):
            return True
    return source.path.name.lower().endswith(_SUFFIXES)


def parse(source: Source) -> list[Instructions]:
    if not source.path.is_dir():
        return [read(source.path, source.name, source.place)]
    parts = [Instructions([], [source.place])]
    for path in _rule_files(source.path):
        inner = path.relative_to(source.path).as_posix()
        parts.append(read(path, f"{source.name}/{inner}", f"{source.place}/{inner}"))
    return parts


def _rule_files(folder: Path) -> list[Path]:
    return sorted(p for p in folder.rglob("*") if p.suffix.lower() in _SUFFIXES and p.is_file())


def read(path: Path, name: str, place: str) -> Instructions:
    """One file. `name` is for people, and `place` tells it from any other file of that name."""
    lines, refused = instruction_files.read(path, name)
    candidates = [
        as_candidate(wording, _evidence(said, name), place)
        for said, wording in lines
        if not said.is_own
    ]
    return Instructions(candidates, [place], refused)


def _evidence(statement: Statement, name: str) -> Evidence:
    return Evidence(statement.written, verified=True, source=name, line=statement.line)


def as_candidate(wording: Wording, evidence: Evidence, place: str) -> Candidate:
    # The key makes a second import of the same line a repeat, not a second source.
    said = "\0".join((wording.title, wording.body, *wording.paths))
    keyed = replace(evidence, turn=f"{_key_of(place)}{_digest(said)}")
    return wording.as_candidate(evidence=(keyed,), confidence=0.5)


def _key_of(place: str) -> str:
    """A key that names no path, and that starts with the key of each folder around it."""
    return "".join(f"{_digest(part)[:8]}/" for part in place.split("/"))


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()[:32]


_PROVENANCE = Provenance(client=CLIENT.name, extractor=IMPORT)
_KINDS: dict[str, Kind] = {"feedback": "constraint", "reference": "artifact_ref"}
# The note's own file holds the rest.
_BODY = 1000
_INDEX_LINE = re.compile(r"\]\([^)]*\.md\)")


def find_notes(root: str | Path) -> Path | None:
    """This repository's folder of notes, if it has any. All its worktrees share one."""
    machine = Machine.current()
    names = [re.sub(r"[^A-Za-z0-9]", "-", str(checkout)) for checkout in git.worktrees(root)]
    # Claude Code heeds this name only in a folder that was moved.
    if machine.environ.get(CLIENT.folder_variable):
        names[:0] = filter(None, [machine.environ.get("CLAUDE_CODE_PROJECT_DIR_NAME")])
    folders = (CLIENT.folder(machine) / "projects" / name / "memory" for name in names)
    return next(filter(_notes, folders), None)


def recognises_notes(source: Source) -> bool:
    path = source.path.absolute()
    folder = path if path.is_dir() else path.parent
    is_theirs = folder.name == "memory" and folder.parent.parent.name == "projects"
    is_whole = path == folder and (is_theirs or (folder / "MEMORY.md").is_file())
    return is_whole or (is_theirs and path.suffix == ".md")


def parse_notes(source: Source) -> list[Instructions]:
    if not source.path.is_dir():
        return [_read_note(source.path, source.place)]
    notes = [_read_note(path, f"{source.place}/{path.name}") for path in _notes(source.path)]
    return [Instructions([], [source.place], (), _PROVENANCE), *notes]


def _notes(folder: Path) -> list[Path]:
    """Newest first, since the first few are the ones asked about."""
    notes = filter(Path.is_file, folder.glob("*.md"))
    return sorted(notes, key=lambda path: (-path.stat().st_mtime, path.name))


def _read_note(path: Path, place: str) -> Instructions:
    name = f"Claude Code's memory: {path.name}"
    try:
        text = redact(files.read_text(path, MAX_BYTES))
        if (keys := front_matter(text)).get("description"):
            found = [_note(text, keys, name, place)]
        else:
            lines = read(path, name, place).candidates
            found = [c for c in lines if c.kind != "fact" and not _INDEX_LINE.search(c.title)]
    except BadInputError as error:
        return Instructions([], [], [Refusal(name, error.message, error.fix)], _PROVENANCE)
    credited = [
        replace(c, evidence=(replace(c.evidence[0], speaker="assistant", client=CLIENT.name),))
        for c in found
    ]
    return Instructions(credited, [place], (), _PROVENANCE)


def _note(text: str, keys: dict[str, str], name: str, place: str) -> Candidate:
    title, rest = title_and_body(keys["description"])
    body = " ".join([rest, *(statement.text for statement in statements(text))]).strip()
    # Some versions nest the type under `metadata`.
    sort = keys.get("type") or "".join(re.findall(r"\btype: (\w+)", keys.get("metadata", "")))
    wording = Wording(_KINDS.get(sort, "fact"), title, shorten(body, _BODY))
    said = Evidence(
        keys["description"], verified=True, source=name, session=keys.get("originSessionId")
    )
    # A note about the person is not for their team.
    wording = replace(wording, personal=sort == "user")
    return as_candidate(clean(wording), said, place)
