"""mneia's entries in a client's parsed settings: finding, adding, removing and showing them."""

from __future__ import annotations

import difflib
import json
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from mneia_cli.installer import shell
from mneia_cli.installer.shell import path_as_text
from mneia_cli.installer.text import BY_HAND, Malformed
from mneia_tui.base.machine import Machine, Scope
from mneia_tui.clients import Client
from mneia_tui.hooks import stop
from mneia_tui.text.plaintext import one_line, visible

Settings = dict[str, Any]

SERVER_NAME = "mneia"
HOME_VARIABLE = "MNEIA_HOME"
HOOK_LIMIT = 1000
# These read, or add items that stay unconfirmed.
_ALLOWED_TOOLS = tuple(
    f"mcp__mneia__mneia_{name}" for name in ("assert", "checkpoint", "rehydrate", "search")
)
_ALLOW = ("permissions", "allow")
_COMMAND_TOOL = "mneia_command"
# The hook lasts as long as the person's review.
_COMMAND_SECONDS = 3600
_STATUS_REFRESH_SECONDS = 5
_WRITTEN_KEYS = ("command", "args", "env_vars")
_REMOTE_KEYS = ("url", "httpUrl", "serverUrl")
_HIDDEN = "…"
_SHOWN_KEYS = ("type", "name", "command", "timeout", "matcher", "env_vars", HOME_VARIABLE)
_SHOWN_ARGUMENTS = ("mcp", "--project", "-P", "-m", "mneia_cli")


@dataclass(frozen=True)
class Handler:
    """A hook handler that runs mneia."""

    event: str
    fields: Settings
    group: Settings | None

    @property
    def line(self) -> str:
        return str(self.fields["command"])

    @property
    def is_custom(self) -> bool:
        """Its line does more than start mneia, so it is its author's and is never touched."""
        return shell.program_of(self.line) is None

    def fits(self, client: Client) -> bool:
        """It is nested as this client expects, and not pasted from another's settings."""
        return bool(self.group) == client.groups_handlers


def _handlers(settings: Settings) -> Iterator[Handler]:
    events = settings.get("hooks")
    for event, entries in events.items() if isinstance(events, dict) else ():
        for entry in _objects(entries):
            group = entry if "hooks" in entry else None
            for fields in _objects(entry["hooks"]) if group else [entry]:
                yield Handler(event, fields, group)


def find_handlers(settings: Settings) -> Iterator[Handler]:
    for handler in _handlers(settings):
        if isinstance(handler.fields.get("command"), str) and shell.runs_mneia_hook(handler.line):
            yield handler


def _command_handlers(settings: Settings) -> list[Handler]:
    return [each for each in _handlers(settings) if each.fields.get("tool") == _COMMAND_TOOL]


def find_server(settings: Settings, client: Client) -> Settings | None:
    """The entry named mneia, unless it is a remote server's, which is someone else's."""
    servers = settings.get(client.mcp_table)
    entry = servers.get(SERVER_NAME) if isinstance(servers, dict) else None
    is_local = isinstance(entry, dict) and not any(key in entry for key in _REMOTE_KEYS)
    return entry if is_local else None


def server_words(entry: Settings) -> list[str]:
    program, arguments = entry.get("command", ""), entry.get("args")
    words = program if isinstance(program, list) else [program]
    words = [*words, *(arguments if isinstance(arguments, list) else ())]
    return [str(word) for word in words]


def has_own_server(settings: Settings, client: Client) -> bool:
    """The entry named mneia starts this program, and not another that goes by the name."""
    return any(map(shell.names_mneia, server_words(find_server(settings, client) or {})))


def displaced_server(settings: Settings, client: Client) -> Settings | None:
    """What an install overwrites in another program's entry, and an uninstall puts back."""
    entry = find_server(settings, client)
    if entry is None or has_own_server(settings, client):
        return None
    return {key: entry[key] for key in _WRITTEN_KEYS if key in entry}


def refuse_crowded(settings: Settings) -> None:
    """Editing a list takes time that grows faster than its length."""
    events = settings.get("hooks")
    lists = events.values() if isinstance(events, dict) else ()
    entries = [entry for each in lists if isinstance(each, list) for entry in each]
    groups = [entry["hooks"] for entry in _objects(entries) if isinstance(entry.get("hooks"), list)]
    if max(len(entries), sum(map(len, groups))) > HOOK_LIMIT:
        raise Malformed(f"it is over the limit of {HOOK_LIMIT:,} hooks", fix=BY_HAND)


def has_mneia(settings: Settings, client: Client) -> bool:
    has_hooks = any(not handler.is_custom for handler in find_handlers(settings))
    return has_hooks or has_own_server(settings, client) or _status_arguments(settings) is not None


def add_hooks(settings: Settings, client: Client, scope: Scope, machine: Machine) -> None:
    events = _child(settings, "hooks", dict)
    for hook, (event, timeout) in client.events.items():
        fields: Settings = {"name": f"mneia-{hook}"} if client.names_handlers else {}
        if client.groups_handlers:
            fields["type"] = "command"
        fields |= {"command": shell.hook_line(hook, client, scope, machine), "timeout": timeout}
        matcher = {"matcher": client.matchers[hook]} if hook in client.matchers else {}
        if not client.groups_handlers:
            fields |= matcher
        entries = _child(events, event, list)
        found = [each for each in find_handlers(settings) if each.event == event]
        usable = [each for each in found if each.fits(client)]
        keep = next((each for each in usable if each.is_custom), usable[0] if usable else None)
        for handler in found:
            if handler is not keep and not handler.is_custom:
                _drop(handler, entries)
        if keep is None:
            # Last, because Codex remembers its approvals of other hooks by their position.
            entries.append({**matcher, "hooks": [fields]} if client.groups_handlers else fields)
        elif not keep.is_custom:
            _update(keep, fields, matcher)


def _update(handler: Handler, fields: Settings, matcher: dict[str, str]) -> None:
    chosen = handler.fields.get("timeout")
    handler.fields.update(fields)
    if isinstance(chosen, int | float) and chosen > fields["timeout"]:
        handler.fields["timeout"] = chosen
    if handler.group and len(handler.group["hooks"]) == 1:
        handler.group.update(matcher)


def _drop(handler: Handler, entries: list[Any]) -> None:
    if handler.group:
        siblings = handler.group["hooks"]
        siblings[:] = [each for each in siblings if each is not handler.fields]
        if siblings:
            return
    entries[:] = [each for each in entries if each is not (handler.group or handler.fields)]


def remove_hooks(settings: Settings, keep_empty: Collection[tuple[str, ...]]) -> None:
    for handler in _command_handlers(settings):
        _drop(handler, settings["hooks"][handler.event])
        _prune(settings, ("hooks", handler.event), keep_empty)
    for handler in list(find_handlers(settings)):
        if not handler.is_custom:
            _drop(handler, settings["hooks"][handler.event])
            _prune(settings, ("hooks", handler.event), keep_empty)


def lacks_command_hook(settings: Settings, client: Client, scope: Scope) -> bool:
    # Unmatched, a committed hook would fail at each prompt of a teammate without mneia.
    is_possible = client.command_event and (scope == "user" or client.command_matcher)
    return bool(is_possible) and not _command_handlers(settings)


def add_command_hook(settings: Settings, client: Client, scope: Scope) -> None:
    """Hand the review's command to the MCP server, which alone can show a form."""
    matcher = {"matcher": client.command_matcher} if client.command_matcher else {}
    prompt = f"{client.review_command} ${{command_args}}" if matcher else "${prompt}"
    given = {"client": client.name, "session": "${session_id}", "prompt": prompt}
    for handler in _command_handlers(settings):
        handler.fields["input"] = given
    if not lacks_command_hook(settings, client, scope):
        return
    fields = {
        "type": "mcp_tool",
        "server": SERVER_NAME,
        "tool": _COMMAND_TOOL,
        "input": given,
        "timeout": _COMMAND_SECONDS,
    }
    _child(settings["hooks"], client.command_event, list).append({**matcher, "hooks": [fields]})


def allowed_tools(settings: Settings) -> list[str]:
    rules = value_at(settings, _ALLOW)
    return [tool for tool in _ALLOWED_TOOLS if isinstance(rules, list) and tool in rules]


def allow_tools(settings: Settings) -> None:
    rules = _child(_child(settings, _ALLOW[0], dict), _ALLOW[1], list)
    rules += [tool for tool in _ALLOWED_TOOLS if tool not in rules]


def disallow_tools(
    settings: Settings, keep: Collection[str], keep_empty: Collection[tuple[str, ...]]
) -> None:
    if ours := [tool for tool in allowed_tools(settings) if tool not in keep]:
        rules = value_at(settings, _ALLOW)
        rules[:] = [rule for rule in rules if rule not in ours]
        _prune(settings, _ALLOW, keep_empty)


def _status_arguments(settings: Settings) -> list[str] | None:
    return shell.status_arguments(value_at(settings, ("statusLine", "command")))


def add_status_line(settings: Settings, hidden: Any, scope: Scope, machine: Machine) -> None:
    """`hidden` is the person's status line in a file that this one overrides."""
    if "statusLine" not in settings:
        # Their own command is not run more often than they chose.
        looks = hidden if isinstance(hidden, dict) else {"refreshInterval": _STATUS_REFRESH_SECONDS}
        line = shell.status_line(None, scope, machine)
        settings["statusLine"] = {"type": "command", **looks, "command": line}
        return
    own = value_at(settings, ("statusLine", "command"))
    if (arguments := _status_arguments(settings)) is not None:
        own = arguments[1] if "--after" in arguments else None
    elif not isinstance(own, str) or "mneia statusline" in own:
        return
    settings["statusLine"]["command"] = shell.status_line(own, scope, machine)


def remove_status_line(settings: Settings) -> None:
    arguments = _status_arguments(settings)
    if arguments and "--after" in arguments:
        settings["statusLine"]["command"] = arguments[1]
    elif arguments is not None:
        del settings["statusLine"]


def program_for(scope: Scope, machine: Machine) -> list[str]:
    return ["mneia"] if scope == "project" else [*map(path_as_text, machine.program)]


def add_server(settings: Settings, client: Client, scope: Scope, machine: Machine) -> None:
    servers = _child(settings, client.mcp_table, dict)
    entry = _child(servers, SERVER_NAME, dict)
    if find_server(settings, client) is None:
        raise Malformed(
            "a remote MCP server already has the name mneia", fix="Rename it, then try again."
        )
    project = _chosen_project(entry) or client.mcp_workspace
    words = [*program_for(scope, machine), "mcp", *(["--project", project] if project else [])]
    if client.mcp_command_is_list:
        entry |= {"type": "local", "command": words}
    else:
        entry |= {"command": words[0], "args": words[1:]}
    if client.mcp_environment == "allowlist":
        names = _child(entry, "env_vars", list)
        names += [name for name in (HOME_VARIABLE, *stop.VARIABLES) if name not in names]
    elif client.mcp_environment == "minimal" and scope == "user" and (home := moved_home(machine)):
        _child(entry, "env", dict)[HOME_VARIABLE] = path_as_text(str(home))


def moved_home(machine: Machine) -> Path | None:
    """mneia's home, if a server that inherits no variables would look for it elsewhere."""
    default = machine.home / ".mneia"
    home = machine.folder(HOME_VARIABLE, default)
    return home if home != default else None


def _chosen_project(entry: Settings) -> str | None:
    if "--project" in (arguments := server_words(entry))[:-1]:
        return arguments[arguments.index("--project") + 1]
    return None


def remove_server(
    settings: Settings,
    client: Client,
    keep_empty: Collection[tuple[str, ...]],
    displaced: Settings | None,
) -> None:
    if not has_own_server(settings, client):
        return
    servers = settings[client.mcp_table]
    if displaced is None:
        del servers[SERVER_NAME]
        _prune(settings, (client.mcp_table,), keep_empty)
    else:
        kept = {k: v for k, v in servers[SERVER_NAME].items() if k not in _WRITTEN_KEYS}
        servers[SERVER_NAME] = displaced | kept


def empty_containers(settings: Settings, client: Client) -> Iterator[tuple[str, ...]]:
    """The empty objects and lists that an install may fill, and an uninstall must not remove."""
    yield from ((key,) for key in ("hooks", client.mcp_table) if settings.get(key) == {})
    yield from (route for route in (_ALLOW[:1], _ALLOW) if value_at(settings, route) in ({}, []))
    events = settings.get("hooks")
    if isinstance(events, dict):
        yield from (("hooks", event) for event, entries in events.items() if entries == [])


def value_at(settings: Settings, route: tuple[str, ...]) -> Any:
    value: Any = settings
    for key in route:
        value = value.get(key) if isinstance(value, dict) else None
    return value


def _prune(settings: Settings, route: tuple[str, ...], keep: Collection[tuple[str, ...]]) -> None:
    while route and route not in keep and not value_at(settings, route):
        del value_at(settings, route[:-1])[route[-1]]
        route = route[:-1]


def _objects(value: Any) -> list[Settings]:
    return [each for each in value if isinstance(each, dict)] if isinstance(value, list) else []


def _child(parent: Settings, key: str, kind: type) -> Any:
    child = parent.setdefault(key, kind())
    if not isinstance(child, kind):
        expected = "a list, in [ ]" if kind is list else "a table of names, in { }"
        raise Malformed(f'"{key}" should be {expected}', fix="Correct or delete that setting.")
    return child


def diff(before: Settings, after: Settings, client: Client) -> str:
    """Drawn from mneia's entries, not from the file's lines: those may hold others' secrets."""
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
    for handler in find_handlers(settings):
        if not handler.is_custom:
            matcher = value_at(handler.group or {}, ("matcher",))
            fields = {"matcher": matcher, **handler.fields} if matcher else handler.fields
            yield _line(f"hooks.{handler.event}", _masked(fields))
    for handler in _command_handlers(settings):
        yield _line(f"hooks.{handler.event}", {"type": "mcp_tool", "tool": _COMMAND_TOOL})
    if tools := allowed_tools(settings):
        yield _line(".".join(_ALLOW), tools)
    if _status_arguments(settings) is not None:
        yield "statusLine: mneia statusline, after any status line of your own"
    if (server := find_server(settings, client)) is not None:
        yield _line(f"{client.mcp_table}.{SERVER_NAME}", _masked(server))


def _line(name: str, value: Any) -> str:
    return f"{one_line(name)}: {json.dumps(value, ensure_ascii=False, default=str)}"


def _masked(fields: Settings) -> Settings:
    """Hide what a person added to an entry: a token may sit in its `env` or its `args`."""
    shown: Settings = {}
    for key, value in fields.items():
        if key == "env" and isinstance(value, dict):
            shown[key] = {k: v if k == HOME_VARIABLE else _HIDDEN for k, v in value.items()}
        elif key in ("args", "command") and isinstance(value, list):
            # The program and the project are no secrets.
            shown[key] = [
                each
                if each in _SHOWN_ARGUMENTS or previous in ("command", "--project")
                else _HIDDEN
                for previous, each in zip([key, *value], value, strict=False)
            ]
        else:
            shown[key] = value if key in _SHOWN_KEYS else _HIDDEN
    return shown
