"""Claude Code."""

from __future__ import annotations

import os

from mneia_tui.clients import Client, speaks

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping
    from pathlib import Path
    from typing import Any

    from mneia_tui.base.machine import Machine

# A prompt's first call finds the prompt, and the answer before it, within this much of the end.
_TAIL_BYTES = 512 * 1024


class ClaudeCode(Client):
    name = "claude-code"
    title = "Claude Code"
    commands = ("claude",)
    mcp_name = "claude-code"

    shell_variables = ("CLAUDECODE",)
    session_variable = "CLAUDE_CODE_SESSION_ID"
    launch_folder_variable = "CLAUDE_PROJECT_DIR"
    session_variables = (
        "CLAUDECODE",
        "CLAUDE_CODE_ENTRYPOINT",
        session_variable,
        launch_folder_variable,
    )

    project_files = (".claude/settings.json", ".mcp.json")
    installed_plugin = "plugins/cache/mneia/mneia"
    plugin_switch = ("enabledPlugins", "mneia@mneia")
    approvals = {
        "project": "Start it in the repository's top folder, trust the folder, and approve "
        "the mneia MCP server. Both questions default to No.",
        "user": "Restart it. Hooks run in the folders that you have trusted.",
    }
    reads_comments = False

    events = {
        "session-start": ("SessionStart", 10),
        "prompt": ("UserPromptSubmit", 10),
        "tool": ("PreToolUse", 10),
        "subagent-start": ("SubagentStart", 10),
        "stop": ("Stop", 10),
        "pre-compact": ("PreCompact", 10),
        "session-end": ("SessionEnd", 5),
    }
    tools = {
        **dict.fromkeys(("Read", "Grep"), "read"),
        "Glob": "list",
        **dict.fromkeys(("Edit", "MultiEdit", "Write", "NotebookEdit"), "change"),
        "Bash": "run",
        "PowerShell": "powershell",
        **dict.fromkeys(("Agent", "Task"), "delegate"),
    }
    matchers = {"tool": "|".join(tools)}
    windows_shell = "either"  # Git Bash, or PowerShell where that is missing.
    off_switch = (("disableAllHooks",), True)
    also_run_by = {"cursor_version": "cursor", "COPILOT_PROJECT_DIR": "copilot"}
    payload_is_appended = True  # By Cursor.

    review_command = "/mneia"
    command_file = "commands/mneia.md"
    folder_variable = "CLAUDE_CONFIG_DIR"
    command_event = "UserPromptExpansion"
    command_matcher = "mneia"
    mod_folder = "skills/mneia-review"
    notifies = True
    can_ask = True
    local_file = ".claude/settings.local.json"

    instruction_files = ("CLAUDE.md", ".claude/CLAUDE.md", "CLAUDE.local.md")
    loads_nested_instructions = True
    follows_imports = True
    rule_files = ((".claude/rules", ".md"),)
    fallback_instructions = "AGENTS.md"

    vendor = "Anthropic"
    log_in = "Run `claude` and type /login."
    account_variables = (
        *("ANTHROPIC_", "CLAUDE_CODE_USE_", "CLAUDE_CODE_SKIP_", "CLAUDE_CODE_OAUTH_"),
        *("CLAUDE_CODE_CLIENT_", "CLAUDE_CONFIG_DIR", "AWS_", "CLOUD_ML_", "VERTEX_", "GOOGLE_"),
    )
    provider_files = (".claude/settings.json", local_file)
    provider_keys = ("env", "Helper", "Refresh", "Export", "forceLogin")
    withheld_variables = ("CLAUDE_CODE_OAUTH_TOKEN",)
    process_variable = "CLAUDE_PID"

    def folder(self, machine: Machine) -> Path:
        return machine.folder(self.folder_variable, machine.home / ".claude")

    def user_files(self, machine: Machine) -> tuple[Path, Path]:
        servers = machine.folder(self.folder_variable, machine.home) / ".claude.json"
        return self.folder(machine) / "settings.json", servers

    def login_signs(self, environ: Mapping[str, str]) -> tuple[str, ...]:
        folder = os.path.expanduser(environ.get(self.folder_variable) or "~")
        return (
            os.path.join(folder, ".claude.json"),
            "oauthAccount.accountUuid",
            "oauthAccount.organizationUuid",
        )

    def was_rewound(self, transcript: str, prompt: str) -> bool | None:
        """No event tells of a rewind. The next prompt just does not follow the last answer."""
        import json

        try:
            with open(transcript, "rb") as file:
                file.seek(max(os.fstat(file.fileno()).st_size - _TAIL_BYTES, 0))
                tail = file.read()
            if (at := tail.find(f'"promptId":"{prompt}"'.encode())) < 0:
                return None
            lines = tail[: tail.index(b"\n", at)].split(b"\n")
            parent = json.loads(lines.pop()).get("parentUuid")
            for record in map(json.loads, reversed(lines[1:])):
                if record.get("type") == "assistant":
                    return bool(record.get("uuid") != parent)
                if record.get("uuid") == parent:
                    parent = record.get("parentUuid")
        except (OSError, ValueError, AttributeError, RecursionError):
            return None
        return False

    def is_entry(self, record: dict[str, Any]) -> bool | None:
        if not isinstance(message := record.get("message"), dict):
            return False if record.get("sessionId") or record.get("uuid") else None
        if record.get("isMeta") or record.get("isSidechain") or record.get("isCompactSummary"):
            return False
        return record.get("type") in ("user", "assistant") and speaks(message)


CLIENT = ClaudeCode()
