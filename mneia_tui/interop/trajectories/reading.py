"""Importing trajectories from a file, or from every file below a folder."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from mneia_tui.base import files
from mneia_tui.errors import BadInputError
from mneia_tui.interop.source import Batch, Source
from mneia_tui.interop.trajectories.shapes import candidates_of, is_trajectory, without_repeats
from mneia_tui.memory.item import Candidate, Provenance, Refusal

MAX_FILES = 50_000

# Where a project keeps them, should the folder named be the project's own.
_ROOTS = (".agentworkforce/trajectories", ".trajectories")
_BOOKKEEPING = ("index.json", ".sync-state.json", "compaction.json")
_BOOKKEEPING_ENDINGS = (".trace.json", ".compaction.json")
_NEVER_ENTERED = (".git", "node_modules")


def recognises(source: Source) -> bool:
    return source.path.is_dir() or is_trajectory(source.json)


def parse(source: Source) -> list[Batch]:
    if not source.path.is_dir():
        return [as_batch(candidates_of(source.json, source.name))]
    candidates: list[Candidate] = []
    refused = []
    trajectories = 0
    for path in _files_below(source.path):
        name = path.relative_to(source.path).as_posix()
        try:
            document = files.parse_json(files.read_text(path), name)
        except BadInputError as error:
            # A run that is still being written must not keep hundreds of others out.
            refused.append(Refusal(name, error.message, error.fix))
            continue
        if is_trajectory(document):
            trajectories += 1
            candidates += candidates_of(document, name)
    if not trajectories and refused:
        raise BadInputError(refused[0].message, refused[0].fix)
    if not trajectories:
        raise BadInputError(
            f"{source.path} is a folder with no trajectories in it.",
            f"Name a file, or a folder such as {_ROOTS[0]}.",
        )
    return [as_batch(candidates, refused)]


def as_batch(candidates: Iterable[Candidate], refused: Sequence[Refusal] = ()) -> Batch:
    provenance = Provenance(extractor="trajectory")
    return Batch(without_repeats(candidates), provenance, ask=True, refused=refused)


def _files_below(folder: Path) -> list[Path]:
    roots = [folder / root for root in _ROOTS if (folder / root).is_dir()] or [folder]
    found = []
    for seen, path in enumerate(path for root in roots for path in _walk(root)):
        if seen >= MAX_FILES:
            raise BadInputError(
                f"{folder} holds more than {MAX_FILES:,} files.", "Name a folder inside it."
            )
        name = path.name.lower()
        is_bookkeeping = name in _BOOKKEEPING or name.endswith(_BOOKKEEPING_ENDINGS)
        if name.endswith(".json") and not is_bookkeeping and path.is_file():
            found.append(path)
    return sorted(found)


def _walk(root: Path) -> Iterator[Path]:
    for folder, folders, names in os.walk(root):
        folders[:] = [name for name in folders if name not in _NEVER_ENTERED]
        yield from (Path(folder, name) for name in names)
