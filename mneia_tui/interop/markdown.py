"""The confirmed items as Markdown, alone or as a marked block in someone else's file."""

from __future__ import annotations

import json
import re
import zlib
from collections.abc import Callable, Sequence
from pathlib import Path

from mneia_tui.base import clock, files
from mneia_tui.base.git import check_inside
from mneia_tui.errors import BadInputError
from mneia_tui.interop.source import Source
from mneia_tui.memory.db import item_rows
from mneia_tui.memory.instruction_files import paths_of
from mneia_tui.memory.item import Confirmation, Item, Wording
from mneia_tui.memory.scope import can_meet
from mneia_tui.memory.shared_file import BY_SCRIPT
from mneia_tui.memory.store import Store
from mneia_tui.text.plaintext import one_line
from mneia_tui.text.statements import (
    BLOCK_BEGIN,
    BLOCK_END,
    CODE_SPAN,
    block_marks,
    front_matter,
)

_HEADINGS = {
    "constraint": "Constraints",
    "decision": "Decisions",
    "dead_end": "Dead ends: do not try again",
    "open_question": "Open questions",
    "fact": "Facts",
    "artifact_ref": "References",
}
_OPENING = f"{BLOCK_BEGIN} (written by `mneia export`; edits inside are overwritten) -->"
# Markup, and `@path`, which makes Claude Code and Gemini CLI load that file.
_SPECIAL = re.compile(
    rf"({CODE_SPAN})(?!`)|([\\`*<\[~|]|&(?=#?\w+;)|(?<!\w)@|(?<![^\W_])_|_(?![^\W_])|^[#>+=(-])"
)


def render(store: Store) -> str:
    return _block(store, _in_force(store))


def export_into(store: Store, path: Path) -> list[Path]:
    """Keep the confirmed items in an instruction file. Returns the files that changed.

    A rule file has one scope, so each other scope gets a rule file beside it.
    """
    check_inside(store.binding.root, path)
    name = Source(path, store.binding.root).name
    old = files.read_text(path) if path.exists() else ""
    own = Wording("fact", "", paths=paths_of(name, front_matter(old)))
    items = [item for item in _in_force(store) if can_meet(item, own)]
    write_keys = _RULE_FORMATS.get((*name.split("/")[:2], path.suffix))
    if own.paths or not write_keys:
        return [path] if keep_block(path, _block(store, items, own.paths)) else []

    by_paths: dict[tuple[str, ...], list[Item]] = {(): []}
    for item in items:
        # These formats have no word for a command, or for "but not these files".
        fits = not (item.commands or any(g.startswith("!") or "," in g for g in item.paths))
        by_paths.setdefault(item.paths if fits else (), []).append(item)
    wanted = {_rule_file(path, paths): paths for paths in by_paths}
    earlier = rf"{re.escape(path.stem)}-[a-z0-9-]*[0-9a-f]{{8}}{path.suffix}"
    spare = [f for f in path.parent.iterdir() if f not in wanted and re.fullmatch(earlier, f.name)]
    for file in (*wanted, *spare):
        check_inside(store.binding.root, file)
    changed = [
        file
        for file, paths in wanted.items()
        if keep_block(file, _block(store, by_paths[paths], paths), write_keys(paths))
    ]
    return changed + [file for file in sorted(spare) if _drop_block(file)]


def _in_force(store: Store) -> list[Item]:
    items = store.items(item_rows.for_export(store.db))
    return [item for item in items if (item.expires or "~") >= clock.today()]


def _block(store: Store, items: Sequence[Item], file_paths: tuple[str, ...] = ()) -> str:
    parts = [_OPENING, f"## Memory of {_as_text(store.binding.name_for_agents)}"]
    for kind, heading in _HEADINGS.items():
        if lines := [_bullet(item, file_paths) for item in items if item.kind == kind]:
            parts += [f"### {heading}", "\n".join(lines)]
    return "\n\n".join([*parts, BLOCK_END]) + "\n"


def _cursor_keys(paths: Sequence[str]) -> str:
    if not paths:
        return "---\nalwaysApply: true\n---\n"
    return f"---\nglobs: {','.join(map(_from_root, paths))}\nalwaysApply: false\n---\n"


def _claude_keys(paths: Sequence[str]) -> str:
    listed = "".join(f"  - {json.dumps(_from_root(glob), ensure_ascii=False)}\n" for glob in paths)
    return f"---\npaths:\n{listed}---\n" if paths else ""


_RULE_FORMATS: dict[tuple[str, ...], Callable[[Sequence[str]], str]] = {
    (".cursor", "rules", ".mdc"): _cursor_keys,
    (".claude", "rules", ".md"): _claude_keys,
}


def _from_root(glob: str) -> str:
    """Spell out what .gitignore's syntax implies: any depth, and all that a folder holds."""
    depth = "" if "/" in glob.rstrip("/") or glob.startswith("**") else "**/"
    return depth + glob.lstrip("/") + ("**" if glob.endswith("/") else "")


def _rule_file(main: Path, paths: Sequence[str]) -> Path:
    if not paths:
        return main
    words = re.findall(r"[a-z0-9]{1,20}", paths[0].lower())[:3]
    digest = f"{zlib.crc32(json.dumps(paths).encode()):08x}"
    return main.with_stem("-".join([main.stem, *words, digest]))


def _drop_block(path: Path) -> bool:
    """Take mneia's block out of a rule file. With nothing else in it, the file goes too."""
    text = files.read_text(path)
    if not (span := _find_block(text, path)):
        return False
    lines = text.split("\n")
    del lines[span]
    if re.sub(r"(?s)\A---\n.*?\n---", "", "\n".join(lines)).strip():
        return keep_block(path, f"{_OPENING}\n{BLOCK_END}\n")
    path.unlink()
    return True


def keep_block(path: Path, block: str, start: str = "") -> bool:
    """Put `block` in the place of the file's own, or at its end. False if it was current.

    The text outside the block stays as it is. A new file begins with `start`.
    """
    old = files.read_bytes(path) if path.exists() else b""
    text = files.decode(old or start.encode(), str(path))
    exact = files.decode_as_saved(old or start.encode(), str(path))
    lines = re.findall(r"[^\r\n]*(?:\r\n|\r|\n)|[^\r\n]+", exact)
    newline = files.newline_of(exact)
    block = block.replace("\n", newline)
    if span := _find_block(text, path):
        mark = "\ufeff" * (span.start == 0 and lines[0].startswith("\ufeff"))
        lines[span] = [mark, block]
    else:
        missing = 2 - (len(text) - len(text.rstrip("\n"))) if text else 0
        lines += [newline * missing, block]
    new = "".join(lines).encode()
    if not _find_block(files.decode(new, str(path)), path):
        raise BadInputError(f"{path} ends inside a code block.", "Close it, then try again.")
    if new != old:
        files.write_atomically(path, new)
    return new != old


def has_other_text(text: str, path: Path) -> bool:
    """Whether a file's text has more in it than mneia's block."""
    lines = text.split("\n")
    del lines[_find_block(text, path) or slice(0)]
    return any(map(str.strip, lines))


def _find_block(text: str, path: Path) -> slice | None:
    marks = block_marks(text) if "<!-- mneia:" in text else []
    if marks and [begins for _, begins in marks] != [True, False]:
        places = ", ".join(str(number) for number, _ in marks[:6])
        raise BadInputError(
            f"{path} does not have one mneia:begin followed by one mneia:end (line {places}).",
            "It is unchanged. Remove the stray marks, then try again.",
        )
    return slice(marks[0][0] - 1, marks[1][0]) if marks else None


def _bullet(item: Item, file_paths: tuple[str, ...]) -> str:
    marks = {
        "shared file": item.confirmed and item.confirmed.role == "file",
        "confirmed by a script": item.confirmed and _is_by_script(item.confirmed),
        "disputed": item.status == "disputed",
        "may be stale": item.doubt and item.doubt.cause in ("stale", "aged"),
    }
    marked = ", ".join(mark for mark, holds in marks.items() if holds)
    line = f"- [{item.short_id}] {f'({marked}) ' if marked else ''}{_as_text(item.title)}"
    notes = filter(None, (_scope_in_words(item, file_paths), item.body))
    return "\n".join([line, *(f"  > {_as_text(note)}" for note in notes)])


def _is_by_script(confirmed: Confirmation) -> bool:
    """Also where a shared file says so."""
    return confirmed.role == "script" or confirmed.by.startswith(BY_SCRIPT)


def _scope_in_words(item: Item, file_paths: tuple[str, ...]) -> str:
    """All of the scope that the file itself does not have."""

    def listed(parts: Sequence[str]) -> str:
        return ", ".join(f"`{part}`" for part in parts)

    places = []
    if item.paths and (item.commands or item.paths != file_paths):
        places.append(f"for {listed(item.paths)}")
    if item.commands:
        places.append(f"when running {listed(item.commands)}")
    limits = [" or ".join(places)] if places else []
    if item.on_branch:
        limits.append(f"on the branch `{item.on_branch}`")
    if item.expires:
        limits.append(f"through {item.expires}")
    return f"Holds only {', '.join(limits)}." if limits else ""


def _as_text(words: str) -> str:
    text = _SPECIAL.sub(lambda found: found[1] or f"\\{found[2]}", one_line(words))
    return re.sub(r"^(\d+)(?=[.)](?: |$))", r"\1\\", text)  # It would open a numbered list.
