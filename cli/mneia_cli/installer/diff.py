"""The difference that an edit makes, one line for each entry.

It is drawn from mneia's entries, not from the file's lines: those may hold other tools' secrets.
"""

from __future__ import annotations

import difflib
import json
from collections.abc import Iterator
from typing import Any

from mneia_cli.installer import entries
from mneia_cli.installer.entries import Settings
from mneia_tui.clients import Client
from mneia_tui.text.plaintext import one_line, visible

_HIDDEN = "…"
_SHOWN_KEYS = ("type", "name", "command", "timeout", "matcher", "env_vars", entries.HOME_VARIABLE)
_SHOWN_ARGUMENTS = ("mcp", "--project", "-P", "-m", "mneia_cli")


def describe(before: Settings, after: Settings, client: Client) -> str:
    old, new = list(_lines(before, client)), list(_lines(after, client))
    lines: list[str] = []
    matcher = difflib.SequenceMatcher(None, old, new, autojunk=False)
    for action, old_start, old_end, new_start, new_end in matcher.get_opcodes():
        if action != "equal":
            lines += [f"- {line}" for line in old[old_start:old_end]]
            lines += [f"+ {line}" for line in new[new_start:new_end]]
    return "\n".join(map(visible, lines))


def _lines(settings: Settings, client: Client) -> Iterator[str]:
    for key in client.required_keys:
        if key in settings:
            yield _line(key, settings[key])
    for handler in entries.find_handlers(settings):
        if not handler.is_custom:
            matcher = entries.value_at(handler.group or {}, ("matcher",))
            fields = {"matcher": matcher, **handler.fields} if matcher else handler.fields
            yield _line(f"hooks.{handler.event}", _masked(fields))
    if (server := entries.find_server(settings, client)) is not None:
        yield _line(f"{client.mcp_table}.{entries.SERVER_NAME}", _masked(server))


def _line(name: str, value: Any) -> str:
    return f"{one_line(name)}: {json.dumps(value, ensure_ascii=False, default=str)}"


def _masked(fields: Settings) -> Settings:
    """Hide what a person added to an entry: a token may sit in its `env` or its `args`."""
    shown: Settings = {}
    for key, value in fields.items():
        if key == "env" and isinstance(value, dict):
            shown[key] = {k: v if k == entries.HOME_VARIABLE else _HIDDEN for k, v in value.items()}
        elif key == "args" and isinstance(value, list):
            shown[key] = [
                each if each in _SHOWN_ARGUMENTS or previous == "--project" else _HIDDEN
                for previous, each in zip([None, *value], value, strict=False)
            ]
        else:
            shown[key] = value if key in _SHOWN_KEYS else _HIDDEN
    return shown
