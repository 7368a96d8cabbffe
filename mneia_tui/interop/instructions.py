"""Reading AGENTS.md, CLAUDE.md, GEMINI.md and Cursor's rules into candidates."""

from __future__ import annotations

import hashlib
import re
import unicodedata
from pathlib import Path

from mneia_tui.base import files
from mneia_tui.capture.inputs import Refusal
from mneia_tui.errors import BadInputError
from mneia_tui.interop.source import Batch, Source
from mneia_tui.memory.item import MAX_TITLE, Candidate, Evidence, Kind, Provenance, Wording
from mneia_tui.memory.wording import clean
from mneia_tui.text import headings, words
from mneia_tui.text.plaintext import shorten
from mneia_tui.text.redaction import redact
from mneia_tui.text.statements import CODE_SPAN, Statement, front_matter, statements

MAX_BYTES = files.MIB
MAX_STATEMENTS = 2000

_SUFFIXES = (".md", ".mdc", ".markdown", ".cursorrules")
# A longer statement keeps its first sentence as the title.
_LONG = 160
_CONFIDENCE = 0.6

_SENTENCE_END = re.compile(r"(?<!e\.g)(?<!i\.e)(?<!\bvs)[.!?] (?=[A-Z`])|。")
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


def recognises(source: Source) -> bool:
    if source.path.is_dir():
        return source.path.name == "rules" and bool(_rule_files(source.path))
    return source.path.name.lower().endswith(_SUFFIXES)


def parse(source: Source) -> list[Batch]:
    if not source.path.is_dir():
        return [_parse_file(source.path, source.name)]
    return [
        _parse_file(path, f"{source.name}/{path.relative_to(source.path).as_posix()}")
        for path in _rule_files(source.path)
    ]


def _rule_files(folder: Path) -> list[Path]:
    return sorted(p for p in folder.rglob("*") if p.suffix.lower() in _SUFFIXES and p.is_file())


def _parse_file(path: Path, name: str) -> Batch:
    text = unicodedata.normalize("NFC", files.read_text(path, MAX_BYTES))
    said = [statement for statement in statements(text) if _says_something(statement)]
    if len(said) > MAX_STATEMENTS:
        raise BadInputError(
            f"{path} has {len(said):,} statements; the limit is {MAX_STATEMENTS:,}.",
            "Check that it is an instruction file, or split it.",
        )
    keys = front_matter(text)
    scope = "" if keys.get("alwaysApply") == "true" else keys.get("globs") or keys.get("paths")
    candidates, refused = [], []
    for statement in said:
        try:
            candidates.append(_candidate(statement, name, (scope or "").strip("[]\"' ")))
        except BadInputError as error:
            refused.append(Refusal(f"{name}, line {statement.line}", error.message, error.fix))
    return Batch(candidates, Provenance(extractor="import"), name, ask=True, refused=refused)


def _says_something(statement: Statement) -> bool:
    text = statement.bare
    if statement.is_own or text.endswith(":") or _POINTER.fullmatch(text) or _PREAMBLE.match(text):
        return False
    if _bans(statement):  # One word is enough under "Never use:".
        return bool(words.terms(text))
    return len(words.terms(text)) >= (2 if _kind(statement) != "fact" else 3)


def _bans(statement: Statement) -> bool:
    return any(headings.bearing(heading) == headings.BANS for heading in statement.above)


def _candidate(statement: Statement, name: str, scope: str) -> Candidate:
    title, body = _title_and_body(redact(statement.text))
    if scope:  # Cut off from its file, a rule for some files would read as one for all.
        body = f"{body}\nApplies to {scope}.".strip()
    wording = clean(Wording(_kind(statement), title, body))
    # The key makes a second import of the same line a repeat, not a second source.
    key = hashlib.sha256(f"{name}\0{wording.title}".encode(errors="replace")).hexdigest()[:32]
    evidence = Evidence(
        statement.written, verified=True, source=name, line=statement.line, turn=key
    )
    return Candidate(
        wording.kind, wording.title, wording.body, evidence=(evidence,), confidence=_CONFIDENCE
    )


def _title_and_body(text: str) -> tuple[str, str]:
    if len(text) > _LONG and (end := _SENTENCE_END.search(text, 20, MAX_TITLE)):
        return text[: end.end()], text[end.end() :]
    return (text, "") if len(text) <= MAX_TITLE else (shorten(text, _LONG), text)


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
