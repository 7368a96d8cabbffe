"""Finding a repository's instruction files, and reading their lines as the words of items."""

from __future__ import annotations

import os
import re
import unicodedata
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from mneia_tui import clients
from mneia_tui.base import files, git
from mneia_tui.base.repository import is_inside
from mneia_tui.capture.inputs import Refusal
from mneia_tui.errors import BadInputError
from mneia_tui.memory.item import MAX_TITLE, Item, Kind, Wording
from mneia_tui.memory.wording import clean
from mneia_tui.text import headings, words
from mneia_tui.text.plaintext import plural, shorten
from mneia_tui.text.redaction import redact
from mneia_tui.text.statements import (
    CODE_SPAN,
    FOLDER_FILES,
    SENTENCE_END,
    Statement,
    front_matter,
    occasion_of,
    paths_of,
    statements,
    title_and_body,
)

MAX_BYTES = files.MIB
MAX_STATEMENTS = 2000
MAX_FILES = 200

_OCCASION_CHARACTERS = 80
_OCCASION = "For “"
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


def listing(root: str, nested: list[str]) -> tuple[list[str], list[str]]:
    """The instruction files there are, and the other paths at which one may appear.

    Only the clients' own folders are searched. `nested` is what `find_nested` last gave.
    """
    every = clients.every()
    names = [name for client in every for name in client.instruction_files]
    for folder, suffix in (client.rule_files for client in every if client.rule_files):
        names.append(folder)
        for parent, _, inside in os.walk(os.path.join(root, folder)):
            above = Path(parent).relative_to(root).as_posix()
            names += [above, *(f"{above}/{name}" for name in inside if name.endswith(suffix))]
    watched = list(dict.fromkeys([*sorted(names), *nested]))
    found = [name for name in watched if os.path.isfile(os.path.join(root, name))]
    return [name for name in found if is_inside(root, Path(root, name))][:MAX_FILES], watched


def find_nested(root: str) -> list[str]:
    """Those in subfolders, unless git ignores them. Too slow for a hook."""
    rules = filter(None, (client.rule_files for client in clients.every()))
    names = [*FOLDER_FILES, *(f"{folder}/**/*{suffix}" for folder, suffix in rules)]
    patterns = [f":(glob)*/**/{name}" for name in names]
    listed = git.ask(root, "ls-files", "-z", "-co", "--exclude-standard", "--", *patterns) or ""
    found = {name for name in listed.split("\0") if name.isprintable() and name}
    return sorted(found, key=lambda name: (name.count("/"), name))[:MAX_FILES]


def noticed(names: list[str]) -> str:
    """One line for the person."""
    names = sorted(names, key=lambda name: (name.count("/"), name))
    more = f" and {plural(len(names) - 2, 'more file')}" if names[2:] else ""
    return f"mneia follows {', '.join(names[:2])}{more}, and will not ask what is written there."


def read(path: Path, name: str) -> tuple[list[tuple[Statement, Wording]], list[Refusal]]:
    """What one file says, and the lines that no item can hold. `name` is its path from the root."""
    text = unicodedata.normalize("NFC", files.read_text(path, MAX_BYTES))
    said = [statement for statement in statements(text) if _says_something(statement)]
    if len(said) > MAX_STATEMENTS:
        raise BadInputError(
            f"{path} has {len(said):,} statements; the limit is {MAX_STATEMENTS:,}.",
            "Check that it is an instruction file, or split it.",
        )
    keys = front_matter(text)
    paths, occasion = paths_of(name, keys), redact(occasion_of(name, keys)).rstrip(".")
    # Cut off from its file, a rule for one kind of task would read as one for all.
    prefix = f"{_OCCASION}{shorten(occasion, _OCCASION_CHARACTERS)}”: " if occasion else ""
    lines, refused = [], []
    for statement in said:
        title, body = title_and_body(redact(statement.text))
        if len(prefix + title) > MAX_TITLE:
            title, body = shorten(title, MAX_TITLE - len(prefix)), title + body
        kind = _kind(statement)
        if occasion and kind == "constraint":
            kind = "decision"  # A constraint would be told whatever the task.
        try:
            lines.append((statement, clean(Wording(kind, prefix + title, body, paths=paths))))
        except BadInputError as error:
            refused.append(Refusal(f"{name}, line {statement.line}", error.message, error.fix))
    return lines, refused


def followed(root: str, name: str) -> list[Wording]:
    """A file's lines. Those that are not load-bearing are told only for a fitting task."""
    lines, _ = read(Path(root, name), name)
    return [replace(w, load_bearing=not w.title.startswith(_OCCASION)) for _, w in lines]


def place_of(root: str, item: Item) -> str:
    """Where a followed line stands now, as in "CLAUDE.md, line 12"."""
    name = item.file or ""
    with suppress(BadInputError):
        for statement, wording in read(Path(root, name), name)[0]:
            if wording.title == item.title:
                return f"{name}, line {statement.line}"
    return name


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
    if SENTENCE_END.search(text):
        return _kind(statement) != "fact"
    return headings.forbids(text) and headings.bearing(text) is None


def _bans(statement: Statement) -> bool:
    return any(headings.bearing(heading) == headings.BANS for heading in statement.above)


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
