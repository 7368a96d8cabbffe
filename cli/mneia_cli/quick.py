"""`status`, `--version` and `--help`. Typer would double their time."""

from __future__ import annotations

import mneia_tui
from mneia_cli import output

HELP = """\
Memory for coding agents: say it once.

Usage: mneia [COMMAND] [--json]

  mneia       Open the app: your cards, the memory, what agents were told
  look-back   Find what keeps happening in past sessions
  add         Record a rule or a fact:  mneia add "Use pnpm" --kind constraint
  list        List items: all, or --guarded, --shared, --unreviewed, --unused
  search      Find items by their words
  show        Show an item, where it came from and when it was told
  edit        Reword an item, or change its scope or its guard
  retire      Say that an item no longer holds
  undo        Take back the last verdict
  brief       See what an agent would be told
  pause       Stop reading and telling, until `mneia resume`
  status      Say what waits, and who reads your sessions
  doctor      Check the set-up, and say how to mend it

`mneia COMMAND --help` explains one. `mneia help` lists the rest: setting up,
settings, teams, import and export. `mneia demo` shows it all on a sample."""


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
