"""A repository's instruction files: which there are, who loads them, and their lines as items."""

from __future__ import annotations

import os
import posixpath
import re
import unicodedata
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from mneia_tui import clients
from mneia_tui.base import files, git
from mneia_tui.base.git import is_inside, may_lead_to
from mneia_tui.errors import BadInputError
from mneia_tui.memory.item import MAX_TITLE, Item, Kind, Refusal, Wording
from mneia_tui.memory.scope import clean
from mneia_tui.text.plaintext import plural, shorten
from mneia_tui.text.redaction import redact
from mneia_tui.text.statements import (
    CODE_SPAN,
    Statement,
    front_matter,
    statements,
    title_and_body,
)

MAX_BYTES = files.MIB
MAX_STATEMENTS = 2000
MAX_FILES = 200
_IMPORT_HOPS = 4

# These hold for the folder that they stand in.
_FOLDER_FILES = (
    "AGENTS.md",
    "AGENTS.override.md",
    "CLAUDE.md",
    "CLAUDE.local.md",
    "GEMINI.md",
    ".cursorrules",
)
_CLIENT_FOLDERS = (".claude", ".cursor", ".github")
# One glob of a list. A comma inside braces parts nothing.
_GLOB = re.compile(r"""(?:\{[^{}]{0,200}\}|[^,"'])+""")
_IMPORT = re.compile(r"(?<!\S)@(\S{1,300}\.(?:md|mdc|markdown|txt))(?![\w/])")
# A line that is only imports, a link, a badge or a tag.
_POINTER = re.compile(r"@\S+(?: @\S+)* ?|!?\[[^\]]*\]\(\S*\)\.?|\[!\[.*|<[^>]*>|https?://\S+")
_FIRM = re.compile(r"(?i)\b(?:never|always|must|do not|don['’]t)\b")


@dataclass(slots=True)
class File:
    # The files that it holds for. With none, it holds for all.
    paths: tuple[str, ...] = ()
    # The kind of task that it is for, if it is not for every task.
    occasion: str = ""
    # The clients that load it themselves, always or when its files or its task come up.
    loaded_by: list[str] = field(default_factory=list)

    @classmethod
    def described(cls, name: str, text: str) -> File:
        keys = front_matter(text)
        return cls(paths_of(name, keys), occasion_of(name, keys))

    @property
    def is_general(self) -> bool:
        return not (self.paths or self.occasion)


def listing(root: str, nested: list[str]) -> tuple[dict[str, File], list[str]]:
    """The instruction files by their paths, and all paths at which one may appear.

    Only the clients' own folders are searched. `nested` is what `find_nested` last gave.
    """
    every = clients.every()
    names = [n for c in every for n in (*c.instruction_files, c.fallback_instructions) if n]
    for folder, suffix in {rules for client in every for rules in client.rule_files}:
        names.append(folder)
        for parent, _, inside in os.walk(os.path.join(root, folder)):
            above = Path(parent).relative_to(root).as_posix()
            names += [above, *(f"{above}/{name}" for name in inside if name.endswith(suffix))]
    watched = list(dict.fromkeys([*sorted(names), *nested]))
    present = [name for name in watched if _is_file(root, name)][:MAX_FILES]
    found = {name: File.described(name, _text_or_nothing(root, name)) for name in present}
    for name, file in found.items():
        file.loaded_by = [client.name for client in every if _loads(client, name, found)]
    return found, watched + _follow_imports(root, found)


def _is_file(root: str, name: str) -> bool:
    return os.path.isfile(os.path.join(root, name)) and is_inside(root, Path(root, name))


def _loads(client: clients.Client, name: str, found: Mapping[str, File]) -> bool:
    if name == client.fallback_instructions:
        return found.keys().isdisjoint(client.instruction_files)
    is_rule = any(f"/{folder}/" in f"/{name}" for folder, _ in client.rule_files)
    own_name = posixpath.basename(name) if client.loads_nested_instructions else name
    return is_rule or not {name, own_name}.isdisjoint(client.instruction_files)


def _follow_imports(root: str, found: dict[str, File]) -> list[str]:
    """Add the files that others name as `@path`. Returns their paths, also of missing ones."""
    following = {client.name for client in clients.every() if client.follows_imports}
    named: list[str] = []
    importers = list(found)
    for _ in range(_IMPORT_HOPS):
        # What is imported for every file and for some holds for every file.
        importers.sort(key=lambda name: not found[name].is_general)
        pairs = [(name, other) for name in importers for other in _imports(root, name)][:MAX_FILES]
        named += [other for _, other in pairs]
        pairs = [
            (name, other)
            for name, other in pairs
            if _is_file(root, other) and may_lead_to(root, name, os.path.join(root, other))
        ]
        for name, other in pairs:
            importer = found[name]
            file = found.setdefault(other, File(importer.paths, importer.occasion))
            if importer.is_general or not file.is_general:
                loaders = following.intersection(importer.loaded_by)
                file.loaded_by = sorted(loaders.union(file.loaded_by))
        importers = list(dict.fromkeys(other for _, other in pairs))
    return named


def _imports(root: str, name: str) -> Iterator[str]:
    text = _text_or_nothing(root, name)
    for statement in statements(text) if "@" in text else ():
        for written in _IMPORT.findall(re.sub(CODE_SPAN, "", statement.written)):
            path = os.path.normpath(os.path.join(root, os.path.dirname(name), written))
            if Path(path).is_relative_to(root) and path.isprintable():
                yield Path(path).relative_to(root).as_posix()


def _text_or_nothing(root: str, name: str) -> str:
    try:
        return files.read_text(Path(root, name), MAX_BYTES)
    except BadInputError:
        return ""  # `read` reports it.


def find_nested(root: str) -> list[str]:
    """Those in subfolders, unless git ignores them. Too slow for a hook."""
    rules = {rules for client in clients.every() for rules in client.rule_files}
    names = [*_FOLDER_FILES, *(f"{folder}/**/*{suffix}" for folder, suffix in rules)]
    patterns = [f":(glob)*/**/{name}" for name in names]
    listed = git.ask(root, "ls-files", "-z", "-co", "--exclude-standard", "--", *patterns) or ""
    found = {name for name in listed.split("\0") if name.isprintable() and name}
    return sorted(found, key=lambda name: (name.count("/"), name))[:MAX_FILES]


def noticed(root: str) -> str:
    """One line for the person, or "" if there are no such files."""
    names = sorted(listing(root, find_nested(root))[0], key=lambda name: (name.count("/"), name))
    more = f" and {plural(len(names) - 2, 'more file')}" if names[2:] else ""
    said = f"mneia follows {', '.join(names[:2])}{more}, and will not ask what is written there."
    return said if names else ""


def read(
    path: Path, name: str, file: File | None = None
) -> tuple[list[tuple[Statement, Wording]], list[Refusal]]:
    """What one file says, and the lines that no item can hold. `name` is its path from the root."""
    text = unicodedata.normalize("NFC", files.read_text(path, MAX_BYTES))
    said = [
        s for s in statements(text) if re.search(r"\w", s.text) and not _POINTER.fullmatch(s.text)
    ]
    if len(said) > MAX_STATEMENTS:
        raise BadInputError(
            f"{path} has {len(said):,} statements; the limit is {MAX_STATEMENTS:,}.",
            "Check that it is an instruction file, or split it.",
        )
    file = file or File.described(name, text)
    lines, refused = [], []
    for statement in said:
        try:
            lines.append((statement, clean(_wording(statement, file))))
        except BadInputError as error:
            refused.append(Refusal(f"{name}, line {statement.line}", error.message, error.fix))
    return lines, refused


def _wording(statement: Statement, file: File) -> Wording:
    if statement.is_own:
        return Wording("fact", shorten(redact(statement.text), MAX_TITLE))
    title, body = title_and_body(redact(statement.text))
    # Cut off from its file, a rule for one kind of task would read as one for all.
    above = f"For “{shorten(file.occasion.rstrip('.'), 80)}”: " if file.occasion else ""
    above = redact(above + statement.above)
    if len(above + title) > MAX_TITLE:
        body = above + redact(statement.text)
        above = above if len(above) <= MAX_TITLE // 2 else f"…{above[-MAX_TITLE // 2 :]}"
        title = shorten(title, MAX_TITLE - len(above))
    # A constraint is told whatever the task.
    kind: Kind = "constraint" if _FIRM.search(above + title) and not file.occasion else "fact"
    return Wording(kind, above + title, body, paths=file.paths)


def place_of(root: str, item: Item) -> str:
    """Where a followed line stands now, as in "CLAUDE.md, line 12"."""
    name = item.file or ""
    with suppress(BadInputError):
        for statement, wording in read(Path(root, name), name)[0]:
            if wording.title == item.title:
                return f"{name}, line {statement.line}"
    return name


def paths_of(name: str, keys: Mapping[str, str]) -> tuple[str, ...]:
    """The files that an instruction file is for, by its place and its front matter.

    `name` is its path from the repository's root. With no paths, it is for every file.
    """
    *folders, file = name.split("/")
    if own := [folders.index(folder) for folder in _CLIENT_FOLDERS if folder in folders]:
        del folders[min(own) :]
    elif file not in _FOLDER_FILES:
        folders = []
    base = re.sub(r"[\[\]?]", r"\\\g<0>", "/".join(folders))
    listed = keys.get("globs") or keys.get("paths") or keys.get("applyTo") or ""
    if listed.startswith("[") and listed.endswith("]"):
        listed = listed[1:-1]
    globs = [glob.strip() for glob in _GLOB.findall(listed) if glob.strip() not in ("", "null")]
    if _is_always_applied(keys) or not globs or {"*", "**", "**/*"} & set(globs):
        return (f"{base}/**",) if base else ()
    return tuple(_under(base, glob) for glob in globs)


def occasion_of(name: str, keys: Mapping[str, str]) -> str:
    """What a Cursor rule is for, if it is loaded only when the task calls for it."""
    is_rule = "alwaysApply" in keys or (name.endswith(".mdc") and "description" in keys)
    if not is_rule or _is_always_applied(keys) or keys.get("globs", "").strip("[] "):
        return ""
    return keys.get("description") or posixpath.splitext(posixpath.basename(name))[0]


def _is_always_applied(keys: Mapping[str, str]) -> bool:
    return keys.get("alwaysApply", "").lower() == "true"


def _under(base: str, glob: str) -> str:
    if not base:
        return glob
    negation, glob = "!" * glob.startswith("!"), glob.removeprefix("!")
    depth = "" if "/" in glob.rstrip("/") else "**/"
    return f"{negation}{base}/{depth}{glob.removeprefix('./').lstrip('/')}"
