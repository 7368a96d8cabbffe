"""Reading the notes that Claude Code keeps for itself, which no person has reviewed.

They lie in ~/.claude/projects/NAME/memory/. Each note is a file with a `description` and a `type`
in its front matter, and MEMORY.md lists them. Earlier versions wrote plain Markdown there.
"""

from __future__ import annotations

import re
from dataclasses import replace
from pathlib import Path

from mneia_tui.base import files, git
from mneia_tui.base.machine import Machine
from mneia_tui.clients.claude_code import CLIENT
from mneia_tui.errors import BadInputError
from mneia_tui.interop import instructions
from mneia_tui.interop.instructions import Instructions
from mneia_tui.interop.source import Source
from mneia_tui.memory.instruction_files import MAX_BYTES
from mneia_tui.memory.item import IMPORT, Candidate, Evidence, Kind, Provenance, Refusal, Wording
from mneia_tui.memory.wording import clean
from mneia_tui.text.plaintext import shorten
from mneia_tui.text.redaction import redact
from mneia_tui.text.statements import front_matter, statements, title_and_body

_PROVENANCE = Provenance(client=CLIENT.name, extractor=IMPORT)
_KINDS: dict[str, Kind] = {"feedback": "constraint", "reference": "artifact_ref"}
# The note's own file holds the rest.
_BODY = 1000
_INDEX_LINE = re.compile(r"\]\([^)]*\.md\)")


def find(root: str | Path) -> Path | None:
    """This repository's folder of notes, if it has any. All its worktrees share one."""
    machine = Machine.current()
    names = [re.sub(r"[^A-Za-z0-9]", "-", str(checkout)) for checkout in git.worktrees(root)]
    # Claude Code heeds this name only in a folder that was moved.
    if machine.environ.get(CLIENT.folder_variable):
        names[:0] = filter(None, [machine.environ.get("CLAUDE_CODE_PROJECT_DIR_NAME")])
    folders = (CLIENT.folder(machine) / "projects" / name / "memory" for name in names)
    return next(filter(_notes, folders), None)


def recognises(source: Source) -> bool:
    path = source.path.absolute()
    folder = path if path.is_dir() else path.parent
    is_theirs = folder.name == "memory" and folder.parent.parent.name == "projects"
    is_whole = path == folder and (is_theirs or (folder / "MEMORY.md").is_file())
    return is_whole or (is_theirs and path.suffix == ".md")


def parse(source: Source) -> list[Instructions]:
    if not source.path.is_dir():
        return [_read(source.path, source.place)]
    notes = [_read(path, f"{source.place}/{path.name}") for path in _notes(source.path)]
    return [Instructions([], [source.place], (), _PROVENANCE), *notes]


def _notes(folder: Path) -> list[Path]:
    """Newest first, since the first few are the ones asked about."""
    notes = filter(Path.is_file, folder.glob("*.md"))
    return sorted(notes, key=lambda path: (-path.stat().st_mtime, path.name))


def _read(path: Path, place: str) -> Instructions:
    name = f"Claude Code's memory: {path.name}"
    try:
        text = redact(files.read_text(path, MAX_BYTES))
        if (keys := front_matter(text)).get("description"):
            found = [_note(text, keys, name, place)]
        else:
            lines = instructions.read(path, name, place).candidates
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
    return instructions.as_candidate(clean(wording), said, place)
