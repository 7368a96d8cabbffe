"""Every setting, with its default and its check: what `config` changes and `doctor` judges.

A check is the code that reads the setting, so nothing passes here that would fail in use.
"""

from __future__ import annotations

import difflib
import json
import os
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

from mneia_tui.base import settings, settings_writer
from mneia_tui.base.check import Check
from mneia_tui.capture import options as capture
from mneia_tui.capture.extractors import routes
from mneia_tui.capture.extractors.model import options as extractor
from mneia_tui.errors import BadInputError, MneiaError, UsageError
from mneia_tui.recall import request
from mneia_tui.team import options as team


@dataclass(frozen=True)
class Setting:
    kind: type
    default: object
    # Given a table that holds the setting, it raises MneiaError for a bad value.
    check: Callable[[dict[str, Any]], object]


# These three load Textual or a model's library, which no other setting should wait for.
def _check_theme(table: dict[str, Any]) -> None:
    from mneia_tui.app.keyed_app import parse_theme

    parse_theme(table)


def _check_keys(table: dict[str, Any]) -> None:
    from mneia_tui.app.keys import Keymap

    Keymap(table)


def _check_semantic_model(table: dict[str, Any]) -> None:
    from mneia_tui.memory import semantic

    semantic.parse_model(table)


_EXTRACTOR, _TEAM = extractor.Options(), team.Options()
SETTINGS = {
    "brief.budget": Setting(int, request.DEFAULT_BUDGET, request.parse_settings),
    "brief.margin": Setting(float, 1.0, request.parse_settings),
    "brief.unconfirmed": Setting(bool, True, request.parse_settings),
    "capture.scripted": Setting(bool, capture.DEFAULTS["scripted"], capture.Options),
    "capture.idle_seconds": Setting(int, capture.DEFAULTS["idle_seconds"], capture.Options),
    "extractor.name": Setting(str, _EXTRACTOR.name, extractor.parse_options),
    "extractor.model": Setting(str, None, extractor.parse_options),
    "extractor.cheaper": Setting(bool, _EXTRACTOR.cheaper, extractor.parse_options),
    "extractor.url": Setting(str, None, extractor.parse_options),
    "extractor.key_variable": Setting(str, None, extractor.parse_options),
    "extractor.daily_tokens": Setting(int, _EXTRACTOR.daily_tokens, extractor.parse_options),
    "extractor.chunk_tokens": Setting(int, None, extractor.parse_options),
    "extractor.timeout": Setting(float, _EXTRACTOR.timeout, extractor.parse_options),
    "team.share_all": Setting(bool, _TEAM.share_all, team.parse_options),
    "team.share_quotes": Setting(bool, _TEAM.share_quotes, team.parse_options),
    "team.share_paths": Setting(bool, _TEAM.share_paths, team.parse_options),
    "team.ca_file": Setting(str, _TEAM.ca_file, team.parse_options),
    "semantic.model": Setting(str, None, _check_semantic_model),
    "app.theme": Setting(str, "mneia-dark", _check_theme),
}
# Each action has a setting `keys.ACTION`, whose default is in the table of actions.
_KEY = Setting(str, None, _check_keys)
_CHECKS = {name.partition(".")[0]: each.check for name, each in SETTINGS.items()}
_CHECKS["keys"] = _KEY.check
_ALIASES = {"extractor": "extractor.name", "theme": "app.theme", "budget": "brief.budget"}
_MOST_NAMED = 20


def full_name(typed: str) -> str:
    name = _ALIASES.get(typed, typed)
    if _find(name):
        return name
    near = _nearest(name)
    fix = f"Did you mean {near}?" if near else f"Use one of: {', '.join(SETTINGS)}."
    raise UsageError(f"There is no setting {name[:40]!r}.", fix)


def values() -> dict[str, Any]:
    """Each setting as it is read."""
    found = {name: setting.default for name, setting in SETTINGS.items()}
    for name, value in _saved(settings.load()):
        if setting := _find(name):
            found[name] = settings.as_number(value) if setting.kind in (int, float) else value
    # TOML has dates, and JSON does not.
    return dict(json.loads(json.dumps(found, default=str)))


def change(name: str, typed: str | None) -> None:
    """Check a value as it was typed, and save it. None goes back to the default."""
    table, _, key = name.partition(".")
    if typed is None:
        return settings_writer.change(table, key, None)
    value = _parse(name, typed)
    # A key must not clash with the other keys.
    others = settings.load().get(table) if table == "keys" else None
    _CHECKS[table]((others if isinstance(others, dict) else {}) | {key: value})
    if name == "extractor.name":
        return routes.save_choice(typed)
    return settings_writer.change(table, key, value)


def checks() -> list[Check]:
    """The doctor's lines about the settings."""
    try:
        chosen = settings.load()
    except MneiaError as error:
        return [Check.failed("settings", error)]
    faults = unknown_names()
    for table, check in _CHECKS.items():
        try:
            if not isinstance(given := chosen.get(table, {}), dict):
                raise BadInputError(f"{table} is not a table.", f"Correct it in {settings.path()}.")
            if given:
                check(given)
        except MneiaError as error:
            faults.append(Check.failed("settings", error))
    return faults or [Check("settings", "ok", settings.path() if chosen else "The defaults.")]


def unknown_names() -> list[Check]:
    """What the file holds that is no setting. No value is echoed: it may be a pasted key."""
    names = [name for name, _ in _saved(settings.load()) if not (_find(name) or name in _CHECKS)]
    warnings = []
    for name in names[:_MOST_NAMED]:
        fix = "Delete it. `mneia config` lists the settings."
        if near := _nearest(name):
            table, _, key = near.partition(".")
            fix = f"Did you mean {near}? It is written as `{key}`, under [{table}]."
        message = f"{name[:40]!r} in {settings.path()} is not a setting."
        warnings.append(Check("settings", "warn", message, fix))
    return warnings


def _find(name: str) -> Setting | None:
    return _KEY if name.startswith("keys.") else SETTINGS.get(name)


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
    kind = SETTINGS.get(name, _KEY).kind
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
