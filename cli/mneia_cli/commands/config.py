"""`config`: the person's settings."""

from __future__ import annotations

import json
import os
from dataclasses import asdict
from typing import Annotated, Any

import typer

from mneia_cli import options, output
from mneia_cli.options import AsJson
from mneia_tui.base import settings
from mneia_tui.capture import options as capture_options
from mneia_tui.errors import UsageError

_ALIASES = {"extractor": "extractor.name", "theme": "app.theme", "budget": "brief.budget"}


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
    words = list(words or ())
    if words[:1] in (["get"], ["set"], ["unset"], ["list"]):
        unset = words.pop(0) == "unset" or unset
    if len(words) > 2 - unset or (unset and not words):
        raise UsageError("Give one name, and at most one value.", "See `mneia config --help`.")
    name = _ALIASES.get(words[0], words[0]) if words else None
    if name and name not in (known := _defaults()) and not name.startswith("keys."):
        raise UsageError(f"There is no setting {name[:40]!r}.", f"Use one of: {', '.join(known)}.")
    if name and (unset or len(words) == 2):
        _change(name, None if unset else words[1])
    values = _current()
    shown = {name: values.get(name)} if name else values
    lines = [] if name else [f"# {settings.path()}"]
    lines += [f"{key} = {'(not set)' if v is None else json.dumps(v)}" for key, v in shown.items()]
    output.emit(as_json, {"path": settings.path(), "settings": shown}, "\n".join(lines))


def _defaults() -> dict[str, Any]:
    from mneia_tui.capture.extractors.model.options import Options
    from mneia_tui.recall.request import DEFAULT_BUDGET
    from mneia_tui.team.options import Options as TeamOptions

    return {
        "brief.budget": DEFAULT_BUDGET,
        "brief.margin": 1.0,
        "brief.unconfirmed": True,
        **{f"capture.{key}": value for key, value in capture_options.DEFAULTS.items()},
        **{f"extractor.{key}": value for key, value in asdict(Options()).items()},
        **{f"team.{key}": value for key, value in asdict(TeamOptions()).items()},
        "semantic.model": None,
        "app.theme": "textual-dark",
    }


def _current() -> dict[str, Any]:
    tables = {name: table for name, table in settings.load().items() if isinstance(table, dict)}
    chosen = {f"{name}.{key}": v for name, table in tables.items() for key, v in table.items()}
    # TOML has dates, and JSON does not.
    printable: dict[str, Any] = json.loads(json.dumps(chosen, default=str))
    return _defaults() | printable


def _change(name: str, typed: str | None) -> None:
    from mneia_tui.base import settings_writer

    table, _, key = name.partition(".")
    value: Any = typed
    is_number = isinstance(_defaults().get(name), int | float) or key == "chunk_tokens"
    if typed is not None and isinstance(_defaults().get(name), bool):
        if typed.lower() not in ("true", "false"):
            raise UsageError(f"{name} is true or false.", "Give one of those.")
        value = typed.lower() == "true"
    elif typed is not None and is_number:
        try:
            value = float(typed) if "." in typed else int(typed.replace(",", ""))
        except ValueError as error:
            raise UsageError(f"{name} needs a number.", "Give one, such as 4000.") from error
    elif typed and name == "team.ca_file":
        value = os.path.abspath(os.path.expanduser(typed))  # Syncs run in other folders.
    if typed and name == "semantic.model":
        from mneia_tui.memory import semantic

        value = semantic.prepare(typed)
    if value is not None:
        _check(table, {key: value})
    if name == "extractor.name" and typed:
        from mneia_tui.capture.extractors.routes import save_choice

        save_choice(typed)
    else:
        settings_writer.change(table, key, value)


def _check(table: str, change: dict[str, Any]) -> None:
    """Each part of mneia judges its own table."""
    if table == "extractor":
        from mneia_tui.capture.extractors.model.options import parse_options

        parse_options(change)
    elif table == "brief":
        from mneia_tui.recall.request import parse_settings

        parse_settings(change)
    elif table == "capture":
        capture_options.Options(change)
    elif table == "keys":
        from mneia_tui.app.keys import Keymap

        saved = settings.load().get("keys", {})
        Keymap(saved | change if isinstance(saved, dict) else saved)
    elif table == "app":
        from mneia_tui.app.keyed_app import parse_theme

        parse_theme(change)
