"""Claude Desktop, which has MCP servers but no hooks and no transcripts."""

from __future__ import annotations

from mneia_tui.clients import Client

TYPE_CHECKING = False
if TYPE_CHECKING:
    from pathlib import Path

    from mneia_tui.base.machine import Machine


class ClaudeDesktop(Client):
    name = "claude-desktop"
    title = "Claude Desktop"
    commands = ("claude-desktop",)
    mcp_name = "claude-ai"

    approvals = {
        "user": "Quit it fully before you install: while it runs, it can write its old settings "
        "back. If it was running, quit it and install again. It has no hooks, so ask it to use "
        "mneia and name the project.",
    }
    reads_comments = False
    reads_bom = False
    mcp_environment = "minimal"
    has_transcripts = False

    def folder(self, machine: Machine) -> Path:
        if machine.platform == "darwin":
            return machine.home / "Library/Application Support/Claude"
        if not machine.is_windows:
            return machine.folder("XDG_CONFIG_HOME", machine.home / ".config") / "Claude"
        # The packaged app reads a private copy of the file, when there is one.
        packages = machine.folder("LOCALAPPDATA", machine.home / "AppData/Local") / "Packages"
        copies = packages.glob("Claude_*/LocalCache/Roaming/Claude/claude_desktop_config.json")
        if copy := min(copies, default=None):
            return copy.parent
        return machine.folder("APPDATA", machine.home / "AppData/Roaming") / "Claude"

    def user_files(self, machine: Machine) -> tuple[None, Path]:
        return None, self.folder(machine) / "claude_desktop_config.json"


CLIENT = ClaudeDesktop()
