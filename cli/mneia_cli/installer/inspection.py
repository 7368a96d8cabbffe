"""What a client's settings say about mneia, and what stands in its way. Nothing is run."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from fnmatch import fnmatch
from pathlib import Path

from mneia_cli.installer import entries, plain_files, shell, text
from mneia_cli.installer.document import Document
from mneia_cli.installer.shell import text_as_path
from mneia_tui import clients
from mneia_tui.base.machine import SCOPES, Files, Machine, Scope
from mneia_tui.clients import Client
from mneia_tui.errors import BadInputError
from mneia_tui.text.plaintext import one_line


@dataclass(frozen=True)
class Problem:
    message: str
    fix: str

    def to_json(self) -> dict[str, str]:
        return {"message": self.message, "fix": self.fix}


@dataclass
class Installation:
    """mneia's entries in one scope."""

    scope: Scope
    hooks_file: Path | None
    mcp_file: Path
    hooks: dict[str, str] = field(default_factory=dict)
    """The shell line for each of mneia's hooks (`session-start`, `stop`, …) that is set up."""
    mcp_argv: tuple[str, ...] | None = None
    """The command that starts the server, with the repository in place of `${workspaceFolder}`."""
    mcp_env: dict[str, str] = field(default_factory=dict, repr=False)
    mcp_is_trusted: bool = False
    lacks_command: bool = False
    lacks_mod: bool = False


@dataclass(frozen=True)
class Inspection:
    detected: bool
    installations: list[Installation]
    problems: list[Problem]
    plugin_is_on: bool

    @property
    def installed(self) -> bool:
        return bool(self.installations) or self.plugin_is_on


def inspect_client(name: str, root: Path | None, *, machine: Machine | None = None) -> Inspection:
    """Report on both scopes. A broken file is one of the problems, never an exception."""
    machine = machine or Machine.current()
    client = clients.named(name)
    installations: list[Installation] = []
    problems: list[Problem] = []
    # The client's settings, the weakest first.
    layers: list[Document] = []
    for scope in SCOPES:
        if files := client.files(machine, scope, root):
            documents, unreadable = _read(client, files.paths)
            personal, _ = _read(client, {*filter(None, [files.personal])} - {*files.paths})
            layers[:0] = [*documents.values(), *personal.values()]
            found = _installation(client, scope, files, documents, root, machine)
            problems += unreadable
            if found.hooks or found.mcp_argv is not None:
                installations.append(found)
                problems += [
                    each for document in documents.values() for each in obstacles(document)
                ]
                problems += _gaps(client, found, documents)
                problems += _missing_programs(client, found, machine)
    if machine.is_windows and installations and not any(map(_runs_on_windows, installations)):
        problems.append(_needs_own_hooks(client))
    plugin_is_on = _is_plugin_on(client, layers, root, machine)
    if plugin_is_on and not machine.which("mneia"):
        message = "The plugin runs `mneia` by name, and it is not on PATH."
        problems.append(
            Problem(message, "Run `uv tool install .` or `pipx install .` in its clone.")
        )
    if client.off_switch and (installations or plugin_is_on):
        deciding = _strongest(layers, client.off_switch[0])
        problems += _hooks_off(deciding) if deciding else ()
    return Inspection(
        client.is_on(machine), installations, list(dict.fromkeys(problems)), plugin_is_on
    )


def _strongest(layers: list[Document], route: tuple[str, ...]) -> Document | None:
    deciding = [each for each in layers if entries.value_at(each.settings, route) is not None]
    return deciding[-1] if deciding else None


def _is_plugin_on(
    client: Client, layers: list[Document], root: Path | None, machine: Machine
) -> bool:
    """Whether the client's own command has installed mneia's plugin, and it is on here."""
    folder = client.folder(machine)
    if not (client.installed_plugin and os.path.isdir(folder / client.installed_plugin)):
        return False
    if client.plugin_switch:
        deciding = _strongest(layers, client.plugin_switch)
        return bool(deciding and entries.value_at(deciding.settings, client.plugin_switch))
    is_on, here = True, f"/{(root or machine.home).as_posix().strip('/')}/"
    for document in _read(client, [folder / client.plugin_rules])[0].values():
        rules = entries.value_at(document.settings, ("mneia", "overrides"))
        for rule in map(str, rules if isinstance(rules, list) else ()):
            if fnmatch(here, rule.removeprefix("!").replace("[", "[[]")):
                is_on = not rule.startswith("!")
    return is_on


def foresee(client: Client, scope: Scope, machine: Machine) -> Iterator[Problem]:
    """What will be wrong after an install in this scope."""
    if scope == "user":
        return
    yield from _path_problems(machine)
    if machine.is_windows and client.events and not client.has_plugin:
        yield _needs_own_hooks(client)
    if client.mcp_environment == "minimal" and entries.moved_home(machine):
        yield Problem(
            f"{client.title} may not pass MNEIA_HOME to the MCP server, and a file that is "
            "committed cannot hold your path.",
            f"Use `mneia install --client {client.name} --scope user` instead.",
        )


def obstacles(document: Document) -> Iterator[Problem]:
    """The person's own choices in a file that keep mneia from running. They are never undone."""
    client, path = document.client, document.path
    if flaw := _unreadable_form(document):
        yield Problem(f"{path} {flaw[0]}, so {client.title} may ignore all of it.", flaw[1])
    yield from _hooks_off(document)
    server = entries.find_server(document.settings, client) or {}
    if server.get("enabled") is False or server.get("disabled") is True:
        yield Problem(f"{path} turns the mneia MCP server off.", f"Turn it on in {client.title}.")


def _hooks_off(document: Document) -> Iterator[Problem]:
    if document.client.off_switch:
        route, off = document.client.off_switch
        if entries.value_at(document.settings, route) is off:
            fix = f"Remove {'.'.join(route)} from it."
            yield Problem(f"{document.path} turns all hooks off.", fix)


def _unreadable_form(document: Document) -> tuple[str, str] | None:
    client = document.client
    if not (document.is_utf8 or document.is_changed):
        return "is saved as UTF-16", "Save it as UTF-8."
    if document.byte_order_mark and not (client.reads_bom or document.is_toml):
        return "starts with a byte order mark", "Save it as UTF-8 without BOM."
    if not (client.reads_comments or document.is_toml) and text.has_comments(document.text):
        return "has comments", "Take the comments out."
    return None


def _read(client: Client, paths: Iterable[Path]) -> tuple[dict[Path, Document], list[Problem]]:
    documents: dict[Path, Document] = {}
    problems: list[Problem] = []
    for path in paths:
        try:
            documents[path] = Document(path, client)
        except BadInputError as error:
            problems.append(Problem(error.message, error.fix))
    return documents, problems


def _installation(
    client: Client,
    scope: Scope,
    files: Files,
    documents: dict[Path, Document],
    root: Path | None,
    machine: Machine,
) -> Installation:
    found = Installation(scope, files.hooks or files.plugin, files.mcp)
    if program := plain_files.program_in(_plugin_in(files.plugin)):
        # The lines that do what the plugin does.
        named = replace(machine, program=tuple(map(text_as_path, program)))
        found.hooks = {hook: shell.hook_line(hook, client, scope, named) for hook in client.events}
    if client.events and files.hooks in documents:
        handlers = entries.find_handlers(documents[files.hooks].settings)
        lines = {each.event: each.line for each in handlers if each.fits(client)}
        found.hooks = {
            hook: lines[event] for hook, (event, _) in client.events.items() if event in lines
        }
        found.lacks_command = entries.lacks_command_hook(
            documents[files.hooks].settings, client, scope
        )
    if files.command and not os.path.exists(files.command):
        found.lacks_command = True
    if files.mod and found.hooks:
        named_in_mod = plain_files.program_in(_plugin_in(files.mod / plain_files.MOD_SCRIPT))
        mod = plain_files.mod_files(
            client, files.mod, ["mneia"] if scope == "project" else named_in_mod
        )
        found.lacks_mod = any(plain_files.plain(_plugin_in(path)) != mod[path] for path in mod)
    settings = documents[files.mcp].settings if files.mcp in documents else {}
    if server := entries.find_server(settings, client):
        found.mcp_argv = tuple(
            str(root) if root and word == client.mcp_workspace else text_as_path(word)
            for word in entries.server_words(server)
        )
        found.mcp_is_trusted = server.get("trust") is True
        variables = server.get("env", server.get("environment"))
        if isinstance(variables, dict):
            found.mcp_env = {name: text_as_path(str(value)) for name, value in variables.items()}
    return found


def _plugin_in(path: Path | None) -> bytes:
    try:
        return (path and text.read(path)) or b""
    except BadInputError:
        return b""


def reinstall(client: Client, scope: Scope) -> str:
    return f"Run `mneia install --client {client.name} --scope {scope}`."


def _gaps(client: Client, found: Installation, documents: dict[Path, Document]) -> list[Problem]:
    gaps: list[str] = []
    if client.events and found.hooks_file in documents:
        events = client.events.items()
        if missing := [event for hook, (event, _) in events if hook not in found.hooks]:
            gaps.append(f"{found.hooks_file} has no mneia hook for {', '.join(missing)}.")
            if found.hooks and "tool" in client.events and "tool" not in found.hooks:
                gaps[-1] += " It is due an upgrade: no file brings its items, and no guard holds."
        settings = documents[found.hooks_file].settings
        absent = [key for key in client.required_keys if found.hooks and key not in settings]
        gaps += [f'{found.hooks_file} lacks the "{key}" setting.' for key in absent]
    if client.has_plugin:
        data = _plugin_in(found.hooks_file)
        program = ["mneia"] if found.scope == "project" else plain_files.program_in(data)
        if plain_files.plain(data) != plain_files.source(client, program):
            gaps.append(
                f"{found.hooks_file} is missing, changed, or from another version of mneia."
            )
    if found.mcp_file in documents:
        if found.mcp_argv is None:
            gaps.append(f"{found.mcp_file} has no mneia MCP server.")
        elif "mcp" not in found.mcp_argv or not any(map(shell.names_mneia, found.mcp_argv)):
            gaps.append(f"The mneia entry in {found.mcp_file} does not run `mneia mcp`.")
    return [Problem(gap, reinstall(client, found.scope)) for gap in gaps]


def _missing_programs(client: Client, found: Installation, machine: Machine) -> Iterator[Problem]:
    commands = [shell.program_of(line) for line in found.hooks.values()]
    programs = [text_as_path(words[0]) for words in commands if words]
    for program in dict.fromkeys([*programs, *(found.mcp_argv or ())[:1]]):
        if program == "mneia":
            yield from _path_problems(machine)
        elif "\0" in program or not machine.which(os.path.expanduser(os.path.expandvars(program))):
            yield Problem(
                f"{client.title} is set to run '{one_line(program)}', which cannot be found.",
                reinstall(client, found.scope),
            )


def _path_problems(machine: Machine) -> Iterator[Problem]:
    found = machine.which("mneia")
    environment = machine.environ.get("VIRTUAL_ENV")
    if found is None:
        cause = "it is not on PATH, so they will do nothing"
    elif environment and Path(found).is_relative_to(environment):
        cause = "it is on PATH only while this virtual environment is active"
    else:
        return
    yield Problem(
        f"The repository's entries run `mneia` by name, and {cause}.",
        "Install it with `uv tool install .` or `pipx install .` from its clone, "
        "or use `mneia install --scope user`, which writes its full path.",
    )


def _runs_on_windows(found: Installation) -> bool:
    is_for_sh = any("/dev/null" in line and line[:4] != "git " for line in found.hooks.values())
    return not is_for_sh or str(found.hooks_file).endswith(".js")


def _needs_own_hooks(client: Client) -> Problem:
    return Problem(
        "The repository's hooks are for sh: in PowerShell they do nothing.",
        reinstall(client, "user"),
    )
