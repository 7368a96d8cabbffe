"""`init` and `demo`."""

from __future__ import annotations

import shlex
from contextlib import suppress
from pathlib import Path
from typing import Annotated, Literal

import typer

from mneia_cli import options, output
from mneia_cli.options import AsJson
from mneia_tui.errors import StoreError, UsageError
from mneia_tui.memory import actor
from mneia_tui.memory.binding import Binding, config_for, read_binding


def register(app: typer.Typer) -> None:
    app.command(rich_help_panel=options.SET_UP)(demo)
    app.command(rich_help_panel=options.SET_UP)(init)


def init(
    workspace: Annotated[str | None, typer.Option(help="By default, the remote's owner.")] = None,
    project: Annotated[str | None, typer.Option(help="By default, the folder's name.")] = None,
    endpoint: Annotated[str | None, typer.Option(help="The team's server, if any.")] = None,
    here: Annotated[
        bool, typer.Option("--here", help="Give this subfolder a project of its own.")
    ] = False,
    same_project: Annotated[
        bool, typer.Option("--same-project", help="A copied project file belongs here.")
    ] = False,
    new_project: Annotated[
        bool,
        typer.Option("--new-project", help="Replace the project file, and start with no memory."),
    ] = False,
    as_json: AsJson = False,
) -> None:
    """Give this repository a memory, in a file that is meant to be committed.

    Example: mneia init --workspace acme --project shop
    """
    from mneia_tui.memory.bind import bind, binding_root

    answer = _answer(same_project, new_project)
    root = str(Path.cwd() if here else binding_root("."))
    config = None if new_project else config_for(root)
    old = read_binding(config, root) if config else None
    binding = bind(".", workspace, project, endpoint, here=here, answer=answer)
    lines = [
        f"{binding.root} has the memory {binding.name}. Commit .mneia/config.json.",
        *_remarks(old, binding),
        *_follow_instructions(binding),
        "Next: `mneia install` connects your agents; `mneia checkpoint` reads the last session.",
    ]
    output.emit(as_json, binding.to_json(), "\n".join(lines))
    if as_json and old and old.name != binding.name:
        output.warn("\n".join(_remarks(old, binding)))


def _answer(same_project: bool, new_project: bool) -> Literal["same", "new"] | None:
    if same_project and new_project:
        raise UsageError("A project is the same or new, not both.", "Give one of the two flags.")
    if same_project or new_project:
        actor.refuse_in_agent_shell("say which memory a repository uses")
    if same_project:
        return "same"
    return "new" if new_project else None


def _follow_instructions(binding: Binding) -> list[str]:
    from mneia_tui.memory import instruction_files
    from mneia_tui.memory.following import find_nested_instructions
    from mneia_tui.memory.store import Store

    if not (noticed := instruction_files.noticed(binding.root)):
        return []
    with suppress(StoreError), Store(binding) as store:  # The next catch-up tries again.
        find_nested_instructions(store)
    return [noticed]


def _remarks(old: Binding | None, new: Binding) -> list[str]:
    """What a person may not have expected."""
    remarks = []
    if old and old.name != new.name:
        undo = shlex.join(["mneia", "init", "--workspace", old.workspace, "--project", old.project])
        remarks.append(
            f"This renamed {old.name}, and its memory is the same. To undo that, run `{undo}`."
        )
    if Path(new.root).resolve() != Path.cwd().resolve():
        remarks.append(
            f"{Path.cwd().name} is a part of that project. "
            "For a project of its own, run `mneia init --here` in it."
        )
    return remarks


def demo(as_json: AsJson = False) -> None:
    """Try the whole loop on a sample session, in a throwaway home.

    Example: mneia demo
    """
    from mneia_cli.demo import run_demo

    raise typer.Exit(run_demo(as_json))
