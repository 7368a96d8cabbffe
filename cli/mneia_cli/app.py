"""The Typer application. Each module in `commands` adds its own commands to it."""

from __future__ import annotations

import importlib
from typing import Annotated, Any

import typer

from mneia_cli import quick
from mneia_cli.options import AsJson
from mneia_tui.errors import UsageError

_HELP = ["-h", "--help"]
# Which module of `commands` holds which. Typer is slow to build a command, so a run builds only
# its own module's.
MODULES = {
    "capture": ("checkpoint", "review", "pause", "resume", "catch-up", "look-back"),
    "brief": ("brief", "handoff", "pickup"),
    "setup": ("demo", "init"),
    "install": ("install", "uninstall"),
    "doctor": ("doctor",),
    "config": ("config",),
    "verdicts": ("confirm", "reject", "edit", "undo", "add", "merge", "split", "retire", "forget"),
    "reading": ("list", "search", "show", "log", "status"),
    "transfer": ("import", "export"),
    "flow": ("flow",),
    "markitect": ("markitect",),
    "sharing": ("share", "unshare", "check"),
    "team": ("login", "sync", "whoami", "logout", "server"),
    "for_clients": ("hook", "statusline", "mcp"),
}


def build(command: str | None = None) -> typer.Typer:
    """The application, with at least `command`. Any other word gets all the commands."""
    app = typer.Typer(
        name="mneia",
        pretty_exceptions_enable=False,
        context_settings={"help_option_names": _HELP},
    )
    app.callback(invoke_without_command=True)(_root)
    for module in [name for name, held in MODULES.items() if command in held] or MODULES:
        importlib.import_module(f"mneia_cli.commands.{module}").register(app)
    return app


def run(arguments: list[str]) -> int:
    if arguments[:1] == ["--json"] and len(arguments) > 1:
        arguments = [*arguments[1:], "--json"]
    root = typer.main.get_command(build(arguments[0] if arguments else None))
    _hide_the_type_of_flags(root)
    try:
        code = root(arguments, prog_name="mneia", standalone_mode=False)
    except typer.Abort:
        return 130
    except typer.TyperException as error:
        command = getattr(getattr(error, "ctx", None), "command_path", "mneia")
        message = getattr(error, "format_message", error.__str__)()
        raise UsageError(message, f"See `{command} --help`.") from error
    return code if isinstance(code, int) else 0


def _hide_the_type_of_flags(command: Any) -> None:
    """Typer's help puts `<bool>` beside a flag, as if it took a value."""
    context = typer.Context(command, help_option_names=_HELP)
    for option in command.get_params(context):
        if getattr(option, "is_flag", False):
            option.metavar = ""
    for subcommand in getattr(command, "commands", {}).values():
        _hide_the_type_of_flags(subcommand)


def _root(
    context: typer.Context,
    version: Annotated[bool, typer.Option("--version", help="Print the version.")] = False,
    as_json: AsJson = False,
) -> None:
    """Memory for coding agents that a person has vouched for.

    With no command, opens the app; without a terminal, prints the status.

    Example: mneia demo
    """
    if version:
        quick.version(as_json)
        raise typer.Exit
    if context.invoked_subcommand is None:
        quick.status(as_json)
