"""`import` and `export`."""

from __future__ import annotations

import sys
from dataclasses import asdict
from pathlib import Path
from typing import Annotated, Literal

import typer

from mneia_cli import listing, options, output
from mneia_cli.options import AsJson
from mneia_tui.base import files
from mneia_tui.base.git import check_inside
from mneia_tui.errors import NotFoundError, UsageError
from mneia_tui.memory.actor import at_keyboard
from mneia_tui.memory.db import shelves
from mneia_tui.memory.store import Store
from mneia_tui.text.plaintext import plural


def register(app: typer.Typer) -> None:
    app.command("import", rich_help_panel=options.EXCHANGE)(import_files)
    app.command(rich_help_panel=options.EXCHANGE)(export)


def import_files(
    paths: Annotated[list[Path] | None, typer.Argument(metavar="FILE...")] = None,
    notes: Annotated[
        bool,
        typer.Option("--claude-memory", help="Take in Claude Code's own notes on this repository."),
    ] = False,
    as_json: AsJson = False,
) -> None:
    """Take in an export, instruction files, trajectories, graphs or items. Repeats are dropped.

    Example: mneia import AGENTS.md items.jsonl
    """
    from mneia_tui.interop import instructions
    from mneia_tui.interop.importing import import_paths

    paths = paths or []
    if not (paths or notes):
        raise UsageError("There is nothing to import.", "Name a file, or give --claude-memory.")
    with Store.open() as store:
        if notes:
            if not (folder := instructions.find_notes(store.binding.root)):
                raise NotFoundError(
                    "Claude Code has no notes on this repository.",
                    "If you moved its memory folder, give that folder's path.",
                )
            paths.append(folder)
        done = import_paths(store, paths, at_keyboard(store.binding.root, "command"))
        data = listing.to_json(store.items(done.new) if as_json else ())
        waiting = shelves.count_waiting(store.db)
    if not as_json:
        for warning in (*(f"Left out {refusal}" for refusal in done.refused), *done.warnings):
            output.warn(warning)
    data |= {"warnings": done.warnings, "repeats": done.repeats, "removed": done.removed}
    data |= {"refused": [asdict(refusal) for refusal in done.refused], "pending": waiting}
    said = f"Imported {plural(len(done.new), 'item')}; {done.repeats:,} already known."
    if done.removed:
        said += f" Retired {plural(done.removed, 'item')} whose line was changed or deleted."
    queue = f"\n{plural(waiting, 'card')} to review: run `mneia`." if waiting else ""
    output.emit(as_json, data, said + queue)


def export(
    format: Annotated[
        Literal["json", "markdown", "markitect"] | None,
        typer.Option(
            help="json (the default): the whole project. markdown: the confirmed items. "
            "markitect: a memory graph."
        ),
    ] = None,
    file: Annotated[
        Path | None, typer.Option("--output", "-o", metavar="FILE", help="Write to this file.")
    ] = None,
    into: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Keep a marked Markdown block in this file current."),
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Write memory out, to standard output unless a file is named.

    Example: mneia export --format markdown --into AGENTS.md
    """
    from mneia_tui.interop.exporting import EXPORTERS, check_folder, check_replaceable
    from mneia_tui.interop.markdown import export_into

    if into and (file or format not in (None, "markdown")):
        raise UsageError("--into keeps a Markdown block in one file.", "Give --into on its own.")
    is_markdown = into or (file and file.suffix.lower() == ".md")
    chosen = format or ("markdown" if is_markdown else "json")
    if file:
        check_replaceable(file)
    elif into:
        check_folder(into)
    with Store.open() as store:
        if into:
            changed = list(map(str, export_into(store, into)))
            said = f"Updated {', '.join(changed)}." if changed else f"{into} is current."
            data = {"path": str(into), "changed": bool(changed), "files": changed}
            output.emit(as_json, data, said)
            return
        if file:
            check_inside(store.binding.root, file)
        text = EXPORTERS[chosen](store)
    if file:
        # All but Markdown can quote transcripts, which are private.
        files.write_atomically(file, text.encode(), None if chosen == "markdown" else 0o600)
        output.emit(as_json, {"path": str(file), "changed": True}, f"Wrote {file}.")
    elif as_json and chosen == "markdown":
        output.emit(True, {"text": text}, "")
    else:
        sys.stdout.buffer.write(text.encode())
        sys.stdout.buffer.flush()
