"""`config`: the person's settings."""

from __future__ import annotations

import json
from typing import Annotated

import typer

from mneia_cli import options, output
from mneia_cli.options import AsJson
from mneia_tui.base import settings
from mneia_tui.errors import UsageError
from mneia_tui.memory.actor import refuse_in_agent_shell


def register(app: typer.Typer) -> None:
    app.command(rich_help_panel=options.SET_UP)(config)


def config(
    words: Annotated[list[str] | None, typer.Argument(metavar="[NAME [VALUE]]")] = None,
    unset: Annotated[bool, typer.Option("--unset", help="Go back to the default.")] = False,
    as_json: AsJson = False,
) -> None:
    """Show your settings, or change one. They are yours, and hold for every project.

    Example: mneia config extractor.name claude-code
    """
    from mneia_tui import config as table
    from mneia_tui.capture.extractors.routes import sent

    words = list(words or ())
    if words[:1] in (["get"], ["set"], ["unset"], ["list"]):
        unset = words.pop(0) == "unset" or unset
    if len(words) > 2 - unset or (unset and not words):
        raise UsageError("Give one name, and at most one value.", "See `mneia config --help`.")
    name = table.full_name(words[0]) if words else None
    if name and (unset or len(words) == 2):
        refuse_in_agent_shell("change mneia's settings")
        table.change(name, None if unset else words[1])
    values, unknown = table.values(), table.unknown_names()
    shown = {name: values.get(name)} if name else values
    lines = [] if name else [f"# {settings.path()}"]
    lines += [f"{key} = {'(not set)' if v is None else json.dumps(v)}" for key, v in shown.items()]
    if name == "extractor.name" and words[1:] and settings.uses_a_model():
        lines.append(f"# What is sent: {sent(with_actions=values['extractor.actions'])}")
    lines += [f"# {each.message} {each.fix}" for each in unknown]
    data: dict[str, object] = {"path": settings.path(), "settings": shown}
    if unknown:
        data["warnings"] = [{"message": each.message, "fix": each.fix} for each in unknown]
    output.emit(as_json, data, "\n".join(lines))
