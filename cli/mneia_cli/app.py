"""The Typer application. Each module in `commands` adds its own commands to it."""

from __future__ import annotations

import importlib
import pkgutil
from typing import Annotated

import typer

import mneia_tui
from mneia_cli import commands, options, output
from mneia_cli.commands.reading import status
from mneia_cli.options import AsJson
from mneia_tui.errors import UsageError


def build() -> typer.Typer:
    app = typer.Typer(
        name="mneia",
        pretty_exceptions_enable=False,
        context_settings={"help_option_names": ["-h", "--help"]},
    )
    app.callback(invoke_without_command=True)(_root)
    for module in pkgutil.iter_modules(commands.__path__):
        importlib.import_module(f"{commands.__name__}.{module.name}").register(app)
    order: dict[object, int] = {heading: n for n, heading in enumerate(options.HEADINGS)}
    app.registered_commands.sort(key=lambda command: order.get(str(command.rich_help_panel), 0))
    return app


def run(arguments: list[str]) -> int:
    if arguments[:1] == ["--json"] and len(arguments) > 1:
        arguments = [*arguments[1:], "--json"]
    try:
        code = build()(arguments, prog_name="mneia", standalone_mode=False)
    except typer.Abort:
        return 130
    except typer.TyperException as error:
        command = getattr(getattr(error, "ctx", None), "command_path", "mneia")
        message = getattr(error, "format_message", error.__str__)()
        raise UsageError(message, f"See `{command} --help`.") from error
    return code if isinstance(code, int) else 0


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
        output.emit(as_json, {"version": mneia_tui.__version__}, f"mneia {mneia_tui.__version__}")
        raise typer.Exit
    if context.invoked_subcommand is None:
        status(as_json)
