"""What `config` shows and changes, and what `doctor` says about the settings."""

from __future__ import annotations

import difflib
import json
import os
from collections.abc import Iterator
from typing import Any

from mneia_tui.base import settings, toml_edit
from mneia_tui.base.check import Check
from mneia_tui.base.settings import SETTINGS
from mneia_tui.capture.extractors import call as extractor
from mneia_tui.capture.extractors import routes
from mneia_tui.errors import MneiaError, UsageError

_TABLES = dict.fromkeys([*(name.partition(".")[0] for name in SETTINGS), "keys"])
_ALIASES = {"extractor": "extractor.name", "theme": "app.theme", "budget": "brief.budget"}
_MOST_NAMED = 20


def full_name(typed: str) -> str:
    name = _ALIASES.get(typed, typed)
    if _is_known(name):
        return name
    near = _nearest(name)
    fix = f"Did you mean {near}?" if near else f"Use one of: {', '.join(SETTINGS)}."
    raise UsageError(f"There is no setting {name[:40]!r}.", fix)


def values() -> dict[str, Any]:
    """Each setting as it is read."""
    found = {name: setting.default for name, setting in SETTINGS.items()}
    for name, value in _saved(settings.load()):
        if _is_known(name):
            is_number = name in SETTINGS and SETTINGS[name].limits
            found[name] = settings.as_number(value) if is_number else value
    # TOML has dates, and JSON does not.
    return dict(json.loads(json.dumps(found, default=str)))


def change(name: str, typed: str | None) -> None:
    """Check a value as it was typed, and save it. None goes back to the default."""
    table, _, key = name.partition(".")
    if typed is None:
        return toml_edit.change_setting(table, key, None)
    value = _parse(name, typed)
    # A key must not clash with the other keys.
    _check(table, (settings.table(table) if table == "keys" else {}) | {key: value})
    if name == "extractor.name":
        return routes.save_choice(typed)
    return toml_edit.change_setting(table, key, value)


def checks() -> list[Check]:
    """The doctor's lines about the settings."""
    try:
        chosen = settings.load()
    except MneiaError as error:
        return [Check.failed("settings", error)]
    faults = unknown_names()
    for table in _TABLES:
        try:
            _check(table, settings.table(table))
        except MneiaError as error:
            faults.append(Check.failed("settings", error))
    return faults or [Check("settings", "ok", settings.path() if chosen else "The defaults.")]


def unknown_names() -> list[Check]:
    """What the file holds that is no setting. No value is echoed: it may be a pasted key."""
    names = [
        name for name, _ in _saved(settings.load()) if not (_is_known(name) or name in _TABLES)
    ]
    warnings = []
    for name in names[:_MOST_NAMED]:
        fix = "Delete it. `mneia config` lists the settings."
        if near := _nearest(name):
            table, _, key = near.partition(".")
            fix = f"Did you mean {near}? It is written as `{key}`, under [{table}]."
        message = f"{name[:40]!r} in {settings.path()} is not a setting."
        warnings.append(Check("settings", "warn", message, fix))
    return warnings


def _check(name: str, table: dict[str, Any]) -> None:
    """With the code that reads the table, so that nothing passes here and fails in use."""
    for key, value in table.items():
        if f"{name}.{key}" in SETTINGS:
            settings.checked(f"{name}.{key}", value)
    if name == "extractor":
        extractor.parse_options(table)
    # The last two load Textual, which no other setting should wait for.
    elif name == "app" and table:
        from mneia_tui.app.keyed_app import parse_theme

        parse_theme(table)
    elif name == "keys" and table:
        from mneia_tui.app.keys import Keymap

        Keymap(table)


def _is_known(name: str) -> bool:
    return name in SETTINGS or name.startswith("keys.")


def _saved(chosen: dict[str, Any]) -> Iterator[tuple[str, object]]:
    for name, value in chosen.items():
        if isinstance(value, dict):
            yield from ((f"{name}.{key}", each) for key, each in value.items())
        else:
            # "brief.budget" in quotes is one key outside every table, and is not read.
            yield (f'"{name}"' if "." in name else name), value


def _nearest(name: str) -> str | None:
    """The key says more than the table, since a line often lands under the wrong heading."""
    table, _, key = name[:100].strip('"').lower().rpartition(".")
    keys = [known.partition(".")[2] for known in SETTINGS]
    close = difflib.get_close_matches(key, keys, 1, 0.7)
    meant = [known for known in SETTINGS if known.partition(".")[2] in close]
    return next(iter(difflib.get_close_matches(f"{table}.{key}", meant, 1, 0)), None)


def _parse(name: str, typed: str) -> object:
    kind = SETTINGS[name].kind if name in SETTINGS else str
    if kind is bool:
        if typed.lower() not in ("true", "false"):
            raise UsageError(f"{name} is true or false.", "Give one of those.")
        return typed.lower() == "true"
    if kind is not str:
        if isinstance(number := settings.as_number(typed), str):
            raise UsageError(f"{name} needs a number.", "Give one, such as 4000 or 1.5.")
        return number
    if typed and name == "team.ca_file":
        return os.path.abspath(os.path.expanduser(typed))  # Syncs run in other folders.
    if typed and name == "semantic.model":
        from mneia_tui.memory import semantic

        return semantic.prepare(typed)
    return typed
