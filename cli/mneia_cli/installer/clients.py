"""The table of clients. Supporting another one means one more entry in it."""

from __future__ import annotations

import os
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from mneia_cli.installer.machine import Machine
from mneia_tui.errors import UsageError

Scope = Literal["project", "user"]
SCOPES: tuple[Scope, ...] = ("project", "user")


@dataclass(frozen=True)
class Files:
    """Where one scope keeps hooks and MCP servers. A `.toml` file is TOML; the rest are JSON."""

    hooks: Path | None
    mcp: Path

    @property
    def paths(self) -> list[Path]:
        return [path for path in dict.fromkeys((self.hooks, self.mcp)) if path]


@dataclass(frozen=True)
class Event:
    name: str
    timeout: int
    """In the client's own unit."""
    matcher: str | None = None


@dataclass(frozen=True)
class Hooks:
    events: Mapping[str, Event]
    """By the name of the mneia hook that each one runs."""
    grouped: bool = True
    """Handlers sit in groups, `[{"matcher", "hooks": [handler]}]`, not straight under the event."""
    named: bool = False
    """The client shows a handler's `name` in place of its command."""
    required: Mapping[str, object] = field(default_factory=dict)
    """Top-level keys without which the client ignores the file."""
    windows_shell: Literal["bash", "powershell"] = "powershell"
    payload_is_appended: bool = False
    """The payload may come as a here-document added to the end of the command line."""
    off_switch: tuple[tuple[str, ...], bool] | None = None
    """The setting, and its value, that turns every hook off."""


@dataclass(frozen=True)
class Server:
    table: str = "mcpServers"
    workspace: str | None = None
    """What the client expands to the open folder."""
    environment: Literal["inherited", "allowlist", "minimal"] = "inherited"


@dataclass(frozen=True)
class Client:
    name: str
    title: str
    default_scope: Scope
    commands: tuple[str, ...]
    """Programs whose presence on PATH shows that the client is installed. They are never run."""
    folder: Callable[[Machine], Path]
    user_files: Callable[[Path, Machine], Files]
    project_files: Callable[[Path], Files] | None
    hooks: Hooks | None
    server: Server
    approvals: Mapping[Scope, str]
    reads_comments: bool = True
    reads_bom: bool = True
    """Both are about its JSON files."""

    def files(self, scope: Scope, root: Path | None, machine: Machine) -> Files | None:
        """The scope's files; None if the client has no such scope, or there is no repository."""
        if scope == "user":
            return self.user_files(self.folder(machine), machine)
        # In the home folder a "project" file would be the user's own.
        if root is None or self.project_files is None or root.resolve() == machine.home.resolve():
            return None
        return self.project_files(root)


def _claude_desktop_folder(machine: Machine) -> Path:
    if machine.platform == "darwin":
        return machine.home / "Library/Application Support/Claude"
    if not machine.is_windows:
        return machine.folder("XDG_CONFIG_HOME", machine.home / ".config") / "Claude"
    # The packaged app reads a private copy of the file, when there is one.
    packages = machine.folder("LOCALAPPDATA", machine.home / "AppData/Local") / "Packages"
    copies = sorted(packages.glob("Claude_*/LocalCache/Roaming/Claude/claude_desktop_config.json"))
    roaming = machine.folder("APPDATA", machine.home / "AppData/Roaming")
    return copies[0].parent if copies else roaming / "Claude"


_TABLE = (
    Client(
        name="claude-code",
        title="Claude Code",
        default_scope="project",
        commands=("claude",),
        folder=lambda machine: machine.folder("CLAUDE_CONFIG_DIR", machine.home / ".claude"),
        user_files=lambda folder, machine: Files(
            folder / "settings.json",
            machine.folder("CLAUDE_CONFIG_DIR", machine.home) / ".claude.json",
        ),
        project_files=lambda root: Files(root / ".claude/settings.json", root / ".mcp.json"),
        hooks=Hooks(
            {
                "session-start": Event("SessionStart", 10),
                "prompt": Event("UserPromptSubmit", 10),
                "stop": Event("Stop", 10),
                "pre-compact": Event("PreCompact", 10),
                "session-end": Event("SessionEnd", 5),
            },
            windows_shell="bash",
            payload_is_appended=True,  # by Cursor, which runs Claude Code's hooks too
            off_switch=(("disableAllHooks",), True),
        ),
        server=Server(),
        approvals={
            "project": "Start it in the repository's top folder, trust the folder, and approve "
            "the mneia MCP server. Both questions default to No.",
            "user": "Restart it. Hooks run in the folders that you have trusted.",
        },
        reads_comments=False,
    ),
    Client(
        name="cursor",
        title="Cursor",
        default_scope="project",
        commands=("cursor", "cursor-agent"),
        folder=lambda machine: machine.home / ".cursor",
        user_files=lambda folder, _: Files(folder / "hooks.json", folder / "mcp.json"),
        project_files=lambda root: Files(root / ".cursor/hooks.json", root / ".cursor/mcp.json"),
        hooks=Hooks(
            {
                "session-start": Event("sessionStart", 10),
                "prompt": Event("beforeSubmitPrompt", 10),
                "stop": Event("stop", 10),
                "pre-compact": Event("preCompact", 10),
                "session-end": Event("sessionEnd", 5),
            },
            grouped=False,
            required={"version": 1},
            payload_is_appended=True,
        ),
        server=Server(workspace="${workspaceFolder}", environment="minimal"),
        approvals={
            "project": "Trust the workspace, then switch mneia on in the MCP settings or run "
            "`agent mcp enable mneia`.",
            "user": "Restart it, and check that mneia is switched on in the MCP settings.",
        },
    ),
    Client(
        name="claude-desktop",
        title="Claude Desktop",
        default_scope="user",
        commands=("claude-desktop",),
        folder=_claude_desktop_folder,
        user_files=lambda folder, _: Files(None, folder / "claude_desktop_config.json"),
        project_files=None,
        hooks=None,
        server=Server(environment="minimal"),
        approvals={
            "user": "Quit it fully and start it again. It has no hooks, so ask it to use mneia "
            "and name the project.",
        },
        reads_comments=False,
        reads_bom=False,
    ),
    Client(
        name="codex",
        title="Codex",
        default_scope="user",
        commands=("codex",),
        folder=lambda machine: machine.folder("CODEX_HOME", machine.home / ".codex"),
        user_files=lambda folder, _: Files(folder / "hooks.json", folder / "config.toml"),
        project_files=lambda root: Files(root / ".codex/hooks.json", root / ".codex/config.toml"),
        hooks=Hooks(
            {
                "session-start": Event("SessionStart", 10),
                "prompt": Event("UserPromptSubmit", 10),
                "stop": Event("Stop", 10),
                "pre-compact": Event("PreCompact", 10),
                "session-end": Event("SessionEnd", 3),  # the most that Codex allows
            }
        ),
        server=Server(table="mcp_servers", environment="allowlist"),
        approvals=dict.fromkeys(
            SCOPES,
            "Start it, trust the folder, and approve each mneia hook when it asks (or in /hooks). "
            "Until then it skips them without a word.",
        ),
        reads_comments=False,
        reads_bom=False,
    ),
    Client(
        name="gemini",
        title="Gemini CLI",
        default_scope="user",
        commands=("gemini",),
        folder=lambda machine: machine.folder("GEMINI_CLI_HOME", machine.home) / ".gemini",
        user_files=lambda folder, _: Files(folder / "settings.json", folder / "settings.json"),
        project_files=lambda root: Files(
            root / ".gemini/settings.json", root / ".gemini/settings.json"
        ),
        hooks=Hooks(
            {
                "session-start": Event("SessionStart", 10_000),
                "prompt": Event("BeforeAgent", 10_000),
                "stop": Event("AfterAgent", 10_000),
                # The `auto` trigger fires before every model request.
                "pre-compact": Event("PreCompress", 10_000, matcher="manual"),
                "session-end": Event("SessionEnd", 5_000),
            },
            named=True,
            off_switch=(("hooksConfig", "enabled"), False),
        ),
        server=Server(),
        approvals={
            "project": "Start it in the repository's top folder and trust the folder. It warns "
            "once about the new hooks.",
            "user": "Restart it and trust the folder: elsewhere it starts no MCP server.",
        },
        reads_bom=False,
    ),
)

CLIENTS: Mapping[str, Client] = {client.name: client for client in _TABLE}


def client_named(name: str) -> Client:
    if name not in CLIENTS:
        raise UsageError(
            f"There is no client named {name!r}.", f"Use one of: {', '.join(CLIENTS)}."
        )
    return CLIENTS[name]


def detect_clients(machine: Machine | None = None) -> list[str]:
    """Name the clients that have a settings folder here, or a program on PATH."""
    machine = machine or Machine.current()
    return [
        client.name
        for client in _TABLE
        if os.path.isdir(client.folder(machine)) or any(map(machine.which, client.commands))
    ]
