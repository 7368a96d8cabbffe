"""One shared item as a Markdown file in `.mneia/memory/`, which people read and write too."""

from __future__ import annotations

import json
import os
import re
import stat
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from mneia_tui.base import clock, files, git
from mneia_tui.errors import BadInputError
from mneia_tui.memory import trust
from mneia_tui.memory.db.checkout import SHARED_FOLDER
from mneia_tui.memory.item import Item, Wording
from mneia_tui.memory.scope import clean, parse_kind
from mneia_tui.text.plaintext import one_line, shorten, visible
from mneia_tui.text.redaction import redact, without_home_paths

MAX_BYTES = 64 * 1024
LISTS = ("paths", "commands")
KEYS = (
    *("kind", "title", *LISTS, "on_branch", "expires", "load_bearing"),
    *("confirmed_by", "confirmed_on", "quote"),
)
BY_SCRIPT = "a script of "
_NAME_BYTES = 60
_COMMITS = 20
_SIGNER_CHARACTERS = 60
_EXAMPLE = 'Write one `key: value` to a line, and put globs in quotes: paths: ["*.py"].'


@dataclass(frozen=True, slots=True)
class SharedFile:
    wording: Wording
    # What the file claims. Nothing proves it.
    confirmed_by: str = ""
    confirmed_at: str | None = None
    unknown_keys: list[str] = field(default_factory=list)


def listing(root: str) -> tuple[list[str], list[str]]:
    """The shared files and their folders, from the root. A link is listed, so that it is named."""
    found: list[str] = []
    folders = [SHARED_FOLDER]
    if is_behind_link(root):
        return folders, []
    for folder in folders:  # Grows as folders are found.
        try:
            entries = list(os.scandir(os.path.join(root, folder)))
        except (FileNotFoundError, NotADirectoryError):
            continue
        except OSError:
            found.append(folder)
            continue
        for entry in entries:
            name = entry.name.lower()
            if name.startswith(".") or name == "readme.md":
                continue
            if entry.is_dir(follow_symlinks=False):
                folders.append(f"{folder}/{entry.name}")
            elif name.endswith(".md"):
                found.append(f"{folder}/{entry.name}")
    return sorted(found), sorted(folders)


def is_behind_link(root: str) -> bool:
    folder = Path(root, SHARED_FOLDER)
    return os.path.islink(folder) or os.path.islink(folder.parent)


def name_for(item: Item) -> str:
    """The id keeps two people's files apart, and ties a reworded file to its item."""
    return f"{SHARED_FOLDER}/{_slug(item)}.{item.short_id}.md"


def renamed_for(item: Item, path: str, old_title: str) -> str:
    """A word that was edited out of the title leaves the file's name too."""
    folder, _, name = path.rpartition("/")
    if (set(_words(old_title)) - set(_words(item.title))).isdisjoint(_words(name)[:-1]):
        return path
    return f"{folder}/{_slug(item)}.{id_in(path) or item.short_id}.md"


def _slug(item: Item) -> str:
    slug = "-".join(_words(public(item.wording).title))
    if len(slug.encode()) > _NAME_BYTES:
        slug = slug.encode()[: _NAME_BYTES + 1].decode(errors="ignore").rsplit("-", 1)[0]
    return slug or item.kind


def _words(text: str) -> list[str]:
    return re.findall(r"[^\W_]+", text.lower().replace("'", ""))


def id_in(path: str) -> str | None:
    found = re.search(r"\.([0-9a-f]{8})\.md$", path)
    return found[1] if found else None


def public(wording: Wording) -> Wording:
    """The wording as a file may hold it."""
    return replace(
        wording,
        title=_as_text(wording.title),
        body=_as_text(wording.body),
        commands=tuple(map(without_home_paths, wording.commands)),
        load_bearing=trust.is_load_bearing(wording.kind, wording.load_bearing),
        personal=False,
        guard=False,
    )


def _as_text(words: str) -> str:
    """Nothing in the file may be hidden from whoever reviews it. Tabs stay."""
    text = without_home_paths(words).replace("\r", "\n")
    return "\t".join(map(visible, text.split("\t")))


def render(item: Item, *, with_quote: bool = False) -> str:
    import yaml  # Slow to import, and the review's first frame needs none.

    wording = public(item.wording)
    values = wording.to_json()
    values["load_bearing"] &= not trust.is_load_bearing(wording.kind, False)
    head = {key: values[key] for key in KEYS if key != "title" and values.get(key)}
    if confirmed := item.confirmed:
        by = confirmed.by if confirmed.by_person else BY_SCRIPT + confirmed.by
        head |= {"confirmed_by": by, "confirmed_on": confirmed.at[:10]}
    if with_quote and item.evidence:
        head["quote"] = _as_text(item.evidence[0].quote)
    front = yaml.safe_dump(head, sort_keys=False, allow_unicode=True, width=1000)
    return f"---\n{front}---\n\n# {wording.title}\n\n{wording.body}".rstrip() + "\n"


def with_paths(text: str, paths: Sequence[str]) -> str:
    """A file's text with other paths in its front matter, and nothing else changed."""
    listed = f"paths: {json.dumps(list(paths), ensure_ascii=False)}\n"
    return re.sub(r"(?im)^paths *:.*\n(?:(?:- |[ \t\]]).*\n)*", lambda _: listed, text, count=1)


def text_of(root: str, path: str) -> str:
    whole = os.path.join(root, path)
    try:
        status = os.lstat(whole)
    except OSError as error:
        raise files.unreadable(path, error) from error
    # A committed link could put any file of this machine into a brief.
    if stat.S_ISLNK(status.st_mode) or is_behind_link(root):
        raise BadInputError("It is a symbolic link.", "Put the real thing in its place.")
    if not stat.S_ISREG(status.st_mode):
        raise BadInputError("It cannot be read as a file.", "Check its permissions, or remove it.")
    if status.st_size > MAX_BYTES:
        raise BadInputError(f"It is larger than {MAX_BYTES // 1024} KiB.", "Keep one item a file.")
    return files.decode(files.read_bytes(whole, MAX_BYTES), "It")


def committed_wordings(root: str, path: str) -> Iterator[Wording]:
    """What this branch's last commits said in the file, under any name with the same id."""
    names = f":(glob){SHARED_FOLDER}/**/*.{key}.md" if (key := id_in(path)) else f":(literal){path}"
    log = git.ask(root, "log", f"-{_COMMITS}", "--raw", "--no-abbrev", "--format=", "--", names)
    for blob in re.findall(r"(?m)^:\d+ \d+ \w+ (\w+) [^D]", log or ""):
        with suppress(BadInputError):
            yield public(parse(git.ask(root, "cat-file", "blob", blob) or "").wording)


def parse(text: str) -> SharedFile:
    if marker := re.search(r"^(?:<{7}|>{7})(?: |$)", text, re.MULTILINE):
        line = text.count("\n", 0, marker.start()) + 1
        raise BadInputError(f"Line {line} is a merge conflict's marker.", "Finish the merge.")
    head, rest = _split(text)
    title, body = head.get("title"), rest
    if not title:
        title, body = _title_and_body(rest)
    kind = parse_kind(head.get("kind", "decision"))
    is_claimed = head.get("load_bearing", "").lower() in ("true", "yes")
    scope = {key: head.get(key) for key in (*LISTS, "on_branch", "expires")}
    words = {"kind": kind, "title": title, "body": body}
    words["load_bearing"] = trust.is_load_bearing(kind, is_claimed)
    # In a brief, the name stands between brackets, which it must not close.
    signer = one_line(re.sub(r"[()\[\]]", " ", redact(head.get("confirmed_by", ""))))
    return SharedFile(
        clean(Wording.from_json(scope | words)),
        shorten(signer, _SIGNER_CHARACTERS),
        clock.normalise(head.get("confirmed_on")),
        [key for key in head if key not in KEYS],
    )


def _title_and_body(text: str) -> tuple[str, str]:
    """The title is a heading, or else the first paragraph. A comment before it is skipped."""
    text = re.sub(r"(?s)\A(?:\s*<!--.*?-->)*+", "", text).strip()
    first, _, rest = text.partition("\n")
    if heading := re.match(r"#{1,6}(?:\s+|$)", first):
        return first[heading.end() :], rest
    if first.startswith("```"):
        raise BadInputError("It starts with a Markdown fence (```).", "Remove the fence.")
    end = r"\n\s*\n|\n[=-]{3,}[ \t]*$|\n(?=[-*+]\s)"
    title, *more = re.split(end, text, maxsplit=1, flags=re.MULTILINE)
    return re.sub(r"^[-*+]\s", "", title), "".join(more)


def _split(text: str) -> tuple[dict[str, Any], str]:
    """The front matter, and what follows it."""
    from mneia_tui.base import documents  # Loads the YAML parser.

    if not re.match(r"\s*---[^\S\n]*\n", text):
        return {}, text
    _, front, *rest = re.split(r"^---[^\S\n]*$", text.lstrip(), maxsplit=2, flags=re.MULTILINE)
    if not rest:
        raise BadInputError("Its front matter has no end.", "Close it with a line of ---.")
    # As text, since a branch may be called `1.10`.
    written = documents.parse_yaml(front, "Its front matter", as_text=True) or {}
    if not isinstance(written, dict):
        raise BadInputError("Its front matter has no keys.", _EXAMPLE)
    head: dict[str, Any] = {}
    for name, value in written.items():
        key = shorten(one_line(redact(name)), 40).lower().replace("-", "_")
        if key in head:
            raise BadInputError(f'Its front matter has "{key}" twice.', "Keep one of them.")
        head[key] = _value(key, value) if key in KEYS else True
    return {key: value for key, value in head.items() if value}, rest[0]


def _value(key: str, value: Any) -> str | list[str]:
    parts = value if key in LISTS and isinstance(value, list) else [value]
    texts = [part for part in parts if part is not None]
    if not all(isinstance(text, str) for text in texts):
        wanted = "a list of texts" if key in LISTS else "text"
        raise BadInputError(f'Its "{key}" is not {wanted}.', _EXAMPLE)
    if any(text.startswith(("“", "‘")) for text in texts) and key not in ("title", "quote"):
        raise BadInputError(f'Its "{key}" is in curly quotes.', 'Use straight quotes (").')
    return texts if key in LISTS else "".join(texts)


# In `local_state`: the number of the last item that the first reading of shared files brought,
# and of the last one that the review has shown.
FIRST_READ = "shared-files-first-read"
