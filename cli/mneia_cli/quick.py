"""`status` and `--version`, which scripts and prompts run often. Typer would double their time."""

from __future__ import annotations

import mneia_tui
from mneia_cli import output


def version(as_json: bool) -> None:
    output.emit(as_json, {"version": mneia_tui.__version__}, f"mneia {mneia_tui.__version__}")


def status(as_json: bool) -> None:
    from mneia_tui.hooks import in_passing
    from mneia_tui.memory.store import Store
    from mneia_tui.review import status as overview

    with Store.open() as store:
        in_passing.check_staleness(store)
        state = overview.status(store)
    output.emit(as_json, state, overview.status_page(state))
