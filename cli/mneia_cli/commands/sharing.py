"""`share`, `unshare` and `check`: memory as files in the repository."""

from __future__ import annotations

from dataclasses import asdict
from typing import TYPE_CHECKING, Annotated

import typer

from mneia_cli import options, output
from mneia_cli.options import AsJson
from mneia_tui.memory.bind import binding_root
from mneia_tui.memory.store import Store
from mneia_tui.text.plaintext import plural

if TYPE_CHECKING:
    from mneia_tui.team.sharing import Shared

_COMMIT = "Commit .mneia and .gitignore, and the team's agents are told."


def register(app: typer.Typer) -> None:
    for command in (share, unshare, check):
        app.command(rich_help_panel=options.TEAM)(command)


def share(
    ids: Annotated[
        list[str] | None,
        typer.Argument(metavar="[ID...]", help="By default, all but the personal ones."),
    ] = None,
    quotes: Annotated[
        bool, typer.Option("--quotes", help="Also write the words that each item came from.")
    ] = False,
    as_json: AsJson = False,
) -> None:
    """Write confirmed items to .mneia/memory/, one file each, for you to commit.

    Example: mneia share 4f2a
    """
    from mneia_tui.team import sharing

    with Store.open() as store:
        shared = sharing.share(store, ids or (), with_quotes=quotes)
    if shared.written:
        ending = _COMMIT
    elif shared.items:
        ending = f"{plural(len(shared.items), 'item')} already shared."
    else:
        ending = "There is nothing to share. Confirm items in `mneia review`."
    _report(shared, "Wrote", ending, as_json)


def unshare(
    ids: Annotated[list[str], typer.Argument(metavar="ID...")], as_json: AsJson = False
) -> None:
    """Delete items' shared files. What you confirmed stays in your own memory.

    Example: mneia unshare 4f2a
    """
    from mneia_tui.team import sharing

    with Store.open() as store:
        shared = sharing.unshare(store, ids)
    _report(shared, "Deleted", "Commit that to tell the team." if shared.written else "", as_json)


def check(as_json: AsJson = False) -> None:
    """Validate .mneia/memory/, for CI or a pre-commit hook. Exits 1 on a fault.

    Example: mneia check
    """
    from mneia_tui.team import sharing

    count, found = sharing.check(str(binding_root(".")))
    faults = sum(one.severity == "error" for one in found)
    lines = [f"{one.path}: {one.severity}: {one.message} {one.fix}" for one in found]
    lines.append(f"Checked {plural(count, 'shared file')}: {plural(faults, 'fault')}.")
    data = {"ok": not faults, "files": count, "diagnostics": [asdict(one) for one in found]}
    output.emit(as_json, data, "\n".join(lines))
    if faults:
        raise typer.Exit(1)


def _report(shared: Shared, verb: str, ending: str, as_json: bool) -> None:
    items = [item.to_json() | {"file": shared.paths.get(item.id)} for item in shared.items]
    data = {"items": items, "changed": shared.written, "notes": shared.notes}
    lines = [*(f"{verb} {path}" for path in shared.written), *shared.notes, ending]
    output.emit(as_json, data, "\n".join(filter(None, lines)))
