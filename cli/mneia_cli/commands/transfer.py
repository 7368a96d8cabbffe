"""`import`."""

from __future__ import annotations

from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from mneia_cli import listing, options, output
from mneia_cli.options import AsJson
from mneia_tui.memory import files
from mneia_tui.memory.item import Provenance
from mneia_tui.memory.plaintext import plural
from mneia_tui.memory.store import Store


def register(app: typer.Typer) -> None:
    app.command("import", rich_help_panel=options.EXCHANGE)(import_files)


def import_files(
    paths: Annotated[list[Path], typer.Argument(metavar="FILE...")], as_json: AsJson = False
) -> None:
    """Take in items from files. They are kept as unconfirmed, and exact repeats are dropped.

    Example: mneia import items.jsonl
    """
    from mneia_tui.capture.direct import import_candidates
    from mneia_tui.capture.inputs import parse_text

    with Store.open() as store:
        parsed = {path: parse_text(files.read_text(path), str(path)) for path in paths}
        new, repeats, refused = [], 0, []
        for path, inputs in parsed.items():
            provenance = Provenance(extractor="import")
            done = import_candidates(store, inputs.candidates, provenance, source=path.name)
            new += done.new
            repeats += done.repeats
            refused += inputs.refused + done.refused
        for refusal in () if as_json else refused:
            output.warn(f"Left out {refusal}")
        data = listing.to_json(store.items(new) if as_json else ())
    data |= {"repeats": repeats, "refused": [asdict(refusal) for refusal in refused]}
    output.emit(as_json, data, f"Imported {plural(len(new), 'item')}; {repeats:,} already known.")
