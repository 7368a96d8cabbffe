"""Reading AGENTS.md, CLAUDE.md, GEMINI.md and Cursor's rules into candidates."""

from __future__ import annotations

import hashlib
import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from mneia_tui.base import files
from mneia_tui.capture.direct import Imported, import_candidates
from mneia_tui.capture.inputs import Refusal
from mneia_tui.capture.pipeline import Pipeline, is_withdrawable
from mneia_tui.errors import BadInputError
from mneia_tui.interop.source import Source
from mneia_tui.memory import trust
from mneia_tui.memory.actor import MNEIA
from mneia_tui.memory.db import item_rows
from mneia_tui.memory.item import (
    IMPORT,
    MAX_TITLE,
    Candidate,
    Evidence,
    Item,
    Kind,
    Provenance,
    Wording,
)
from mneia_tui.memory.store import Store
from mneia_tui.memory.wording import clean
from mneia_tui.text import headings, words
from mneia_tui.text.plaintext import shorten
from mneia_tui.text.redaction import redact
from mneia_tui.text.statements import (
    CODE_SPAN,
    Statement,
    front_matter,
    occasion_of,
    paths_of,
    statements,
)

MAX_BYTES = files.MIB
MAX_STATEMENTS = 2000
# One import asks about its firmest rules only. The rest are kept unconfirmed.
MAX_CARDS = 5

_SUFFIXES = (".md", ".mdc", ".markdown", ".cursorrules")
# A longer statement keeps its first sentence as the title.
_LONG = 160
_OCCASION = 80
_IMPORTED = Provenance(extractor=IMPORT)

_SENTENCE_END = re.compile(r"(?<!e\.g)(?<!i\.e)(?<!\bvs)[.!?] (?=[A-Z`])|。")
_BULLET = re.compile(r"(?m)^[ \t]*(?:[-*+•]|\d{1,3}[.)])[ \t\xa0]+\S")
_FIRM = re.compile(r"(?i)\b(?:never|always|must|do not|don['’]t)\b")
_POINTER = re.compile(r"@\S+(?: @\S+)* ?|!?\[[^\]]*\]\(\S*\)\.?|\[!\[.*|<[^>]*>|https?://\S+")
_PREAMBLE = re.compile(
    r"(?i)this (?:file|document) (?:provides|contains|gives|describes)\b|you are a"
)
_KINDS: tuple[tuple[Kind, re.Pattern[str]], ...] = (
    ("open_question", re.compile(r"(?i)^(?:open question|tbd|undecided)\b|[?？]$")),
    ("dead_end", re.compile(r"(?i)\b(?:we tried|was tried|did(?: not|n't) work|we abandoned)\b")),
    (
        "constraint",
        re.compile(
            r"(?i)\b(?:must|never|always|should(?:n't)?|shall|do not|don['’]t|avoid|required|"
            r"forbidden|not allowed|make sure)\b|必须|不要|禁止|不得|必ず|ないで|"
            r"(?:^|[,:] )(?:no|only|use|prefer|keep|run|write|add|follow|ensure|put|name|update|"
            r"check|ask|include|place|treat|store|return|call|pass|import|wrap|validate)\b(?!:)"
        ),
    ),
    ("decision", re.compile(r"(?i)\b(?:we (?:use|chose|decided|picked|prefer)|instead of)\b")),
)
_KINDS_BY_HEADING: tuple[tuple[Kind, re.Pattern[str]], ...] = (
    ("dead_end", re.compile(r"(?i)\b(?:dead ends?|tried)\b")),
    ("open_question", re.compile(r"(?i)\bopen questions?\b")),
    ("decision", re.compile(r"(?i)\bdecisions?\b")),
    ("constraint", re.compile(r"(?i)\b(?:rules|constraints|conventions|guidelines|style)\b")),
)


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
        weighty = [c for c in self.candidates if trust.is_worth_asking(c)]
        asked = sorted(weighty, key=lambda candidate: -candidate.confidence)[:MAX_CARDS]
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
        return source.path.name == "rules" and bool(_rule_files(source.path))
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
    text = unicodedata.normalize("NFC", files.read_text(path, MAX_BYTES))
    said = [statement for statement in statements(text) if _says_something(statement)]
    if len(said) > MAX_STATEMENTS:
        raise BadInputError(
            f"{path} has {len(said):,} statements; the limit is {MAX_STATEMENTS:,}.",
            "Check that it is an instruction file, or split it.",
        )
    keys = front_matter(text)
    paths, occasion = paths_of(name, keys), occasion_of(name, keys)
    # Cut off from its file, a rule for one kind of task would read as one for all.
    prefix = f"For “{shorten(occasion.rstrip('.'), _OCCASION)}”: " if occasion else ""
    candidates, refused = [], []
    for statement in said:
        title, body = title_and_body(redact(statement.text), redact(prefix))
        evidence = Evidence(statement.written, verified=True, source=name, line=statement.line)
        try:
            wording = Wording(_kind(statement), title, body, paths=paths)
            candidates.append(as_candidate(wording, evidence, place))
        except BadInputError as error:
            refused.append(Refusal(f"{name}, line {statement.line}", error.message, error.fix))
    return Instructions(candidates, [place], refused)


def as_candidate(wording: Wording, evidence: Evidence, place: str) -> Candidate:
    wording = clean(wording)
    # The key makes a second import of the same line a repeat, not a second source.
    said = "\0".join((wording.title, wording.body, *wording.paths))
    keyed = replace(evidence, turn=f"{_key_of(place)}{_digest(said)}")
    is_firm = wording.kind == "dead_end" or _FIRM.search(wording.title)
    return wording.as_candidate(evidence=(keyed,), confidence=0.6 if is_firm else 0.5)


def _key_of(place: str) -> str:
    """A key that names no path, and that starts with the key of each folder around it."""
    return "".join(f"{_digest(part)[:8]}/" for part in place.split("/"))


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()[:32]


def _says_something(statement: Statement) -> bool:
    text = statement.bare
    if statement.is_own or _POINTER.fullmatch(text) or _PREAMBLE.match(text):
        return False
    if text.endswith(":") and not _is_rule_and_lead_in(statement):
        return False
    if _bans(statement):  # One word is enough under "Never use:".
        return bool(words.terms(text))
    return len(words.terms(text)) >= (2 if _kind(statement) != "fact" else 3)


def _is_rule_and_lead_in(statement: Statement) -> bool:
    """As in "Never commit secrets:", or "Keep it small. For example:"."""
    text = statement.bare
    if _SENTENCE_END.search(text):
        return _kind(statement) != "fact"
    return headings.forbids(text) and headings.bearing(text) is None


def _bans(statement: Statement) -> bool:
    return any(headings.bearing(heading) == headings.BANS for heading in statement.above)


def title_and_body(text: str, prefix: str = "") -> tuple[str, str]:
    if text.endswith(":"):  # What it leads into is read apart.
        ends = [end.end() for end in _SENTENCE_END.finditer(text)]
        text = text[: max(ends, default=-1)].rstrip()
    room = MAX_TITLE - len(prefix)
    if len(text) > _LONG and (end := _SENTENCE_END.search(text, 20, room)):
        return prefix + text[: end.end()], text[end.end() :]
    return (prefix + text, "") if len(text) <= room else (prefix + shorten(text, _LONG), text)


def _kind(statement: Statement) -> Kind:
    prose = re.sub(CODE_SPAN, "code", statement.bare)
    by_heading = [kind for kind, cue in _KINDS_BY_HEADING if cue.search(statement.heading)]
    by_wording = [kind for kind, cue in _KINDS if cue.search(prose)]
    # A heading such as "Dead ends" says more than the wording; one such as "Style" says less.
    telling: list[Kind] = [kind for kind in by_heading if kind != "constraint"]
    if _bans(statement):
        telling.append("constraint")
    kinds: list[Kind] = [*telling, *by_wording, *by_heading, "fact"]
    return kinds[0]
