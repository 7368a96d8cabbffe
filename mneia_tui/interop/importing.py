"""`import`: telling what each file is, reading them all, and only then storing them."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

from mneia_tui.base.git import check_inside
from mneia_tui.capture import inputs
from mneia_tui.capture.direct import Imported
from mneia_tui.errors import BadInputError
from mneia_tui.interop import ai_hist, exporting, instructions, trajectories
from mneia_tui.interop.instructions import Instructions
from mneia_tui.interop.markitect import exchange as graphs
from mneia_tui.interop.source import Batch, Parsed, Source
from mneia_tui.memory.actor import Actor
from mneia_tui.memory.item import IMPORT, Provenance
from mneia_tui.memory.store import Store

# The first that recognises a file reads it. What none recognises is read as input items.
IMPORTERS = (
    (instructions.recognises_notes, instructions.parse_notes),
    (instructions.recognises, instructions.parse),
    (exporting.recognises_archive, exporting.parse_archive),
    (trajectories.recognises, trajectories.parse),
    (ai_hist.recognises, ai_hist.parse),
    (graphs.recognises, graphs.parse),
)


def import_paths(store: Store, paths: Sequence[Path], importer: Actor | None = None) -> Imported:
    """If any file cannot be read, nothing is stored. With no `importer`, it is a script."""
    root = store.binding.root
    parsed = [part for path in paths for part in parse(Source(path, root, importer))]
    # Instruction files are stored as one, so that they share one allowance of cards.
    lines = [part for part in parsed if isinstance(part, Instructions)]
    parsed = [part for part in parsed if not isinstance(part, Instructions)]
    for provenance in dict.fromkeys(part.provenance for part in lines):
        parsed.append(Instructions.joined([p for p in lines if p.provenance == provenance]))
    total = Imported()
    for part in parsed:
        done = part.store_in(store)
        total.new += done.new
        total.repeats += done.repeats
        total.removed += done.removed
        total.refused += done.refused
        total.warnings += done.warnings
    return total


def parse(source: Source) -> Sequence[Parsed]:
    for path in (source.path, *source.path.rglob("*")):
        check_inside(source.root, path)
    for recognises, read in IMPORTERS:
        if recognises(source):
            return read(source)
    try:
        if source.json is None:
            items = inputs.parse_text(source.text, str(source.path))
        else:
            items = inputs.parse_document(source.json)
    except BadInputError as error:
        if str(source.path) in error.message:
            raise
        raise BadInputError(f"{source.path}: {error.message}", error.fix) from error
    provenance = Provenance(extractor=IMPORT)
    return [
        Batch(
            items.candidates,
            provenance,
            source.name,
            refused=items.refused,
            warnings=items.warnings,
        )
    ]
