"""Cursor, the editor and its command-line agent."""

from __future__ import annotations

from mneia_tui.clients import Client, speaks

TYPE_CHECKING = False
if TYPE_CHECKING:
    from pathlib import Path
    from typing import Any

    from mneia_tui.base.machine import Machine


class Cursor(Client):
    name = "cursor"
    title = "Cursor"
    commands = ("cursor", "cursor-agent")
    mcp_name = "cursor"

    shell_variables = ("CURSOR_AGENT",)
    launch_folder_variable = "CURSOR_PROJECT_DIR"

    project_files = (".cursor/hooks.json", ".cursor/mcp.json")
    approvals = {
        "project": "Trust the workspace, then switch mneia on in the MCP settings or run "
        "`agent mcp enable mneia`.",
        "user": "Restart it, and check that mneia is switched on in the MCP settings.",
    }
    mcp_workspace = "${workspaceFolder}"
    mcp_environment = "minimal"

    events = {
        "session-start": ("sessionStart", 10),
        "prompt": ("beforeSubmitPrompt", 10),
        "tool": ("preToolUse", 10),
        "after-tool": ("postToolUse", 10),
        "subagent-start": ("subagentStart", 10),
        "stop": ("stop", 10),
        "pre-compact": ("preCompact", 10),
        "session-end": ("sessionEnd", 5),
    }
    tools = {"Read": "read", "Grep": "read", "Write": "change", "Delete": "change", "Shell": "run"}
    matchers = {"tool": "Write|Delete|Shell", "after-tool": "|".join(tools)}
    groups_handlers = False
    required_keys = {"version": 1}
    payload_is_appended = True
    shows_notices = False

    instruction_files = ("AGENTS.md", ".cursorrules")
    loads_nested_instructions = True
    rule_files = ((".cursor/rules", ".mdc"),)

    def folder(self, machine: Machine) -> Path:
        return machine.home / ".cursor"

    def sessions_folder(self, machine: Machine) -> Path:
        return machine.folder("CURSOR_DATA_DIR", self.folder(machine))

    def payload(self, fields: dict[str, Any]) -> dict[str, Any]:
        return {"agent_id": fields.get("subagent_id")} | fields

    def reply(self, hook: str, context: str, notice: str) -> dict[str, object]:
        fields: dict[str, object] = {"continue": True} if hook == "prompt" else {}
        return fields | ({"additional_context": context} if context else {})

    def refusal(self, reason: str) -> dict[str, object]:
        return {"permission": "deny", "agent_message": reason, "user_message": reason}

    def is_entry(self, record: dict[str, Any]) -> bool | None:
        if isinstance(message := record.get("message"), dict):
            return record.get("role") in ("user", "assistant") and speaks(message)
        return False if record.get("type") == "turn_ended" else None


CLIENT = Cursor()
