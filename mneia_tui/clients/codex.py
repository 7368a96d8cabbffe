"""Codex."""

from __future__ import annotations

from mneia_tui.clients import Client

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping
    from pathlib import Path
    from typing import Any

    from mneia_tui.base.machine import Machine


class Codex(Client):
    name = "codex"
    title = "Codex"
    commands = ("codex",)
    mcp_name = "codex"

    shell_variables = ("CODEX_THREAD_ID", "CODEX_SANDBOX", "CODEX_SANDBOX_NETWORK_DISABLED")
    session_variable = "CODEX_THREAD_ID"
    session_variables = (session_variable,)
    mcp_session_key = "sessionId"

    project_files = (".codex/hooks.json", ".codex/config.toml")
    own_files = ("hooks.json", "config.toml")
    installed_plugin = "plugins/cache/mneia/mneia"
    plugin_switch = ("plugins", "mneia@mneia", "enabled")
    approvals = dict.fromkeys(
        ("project", "user"),
        "Start it, trust the folder, and approve each mneia hook when it asks (or in /hooks). "
        "Until then it skips them without a word.",
    )
    reads_comments = False
    reads_bom = False
    mcp_table = "mcp_servers"
    mcp_environment = "allowlist"

    events = {
        "session-start": ("SessionStart", 10),
        "prompt": ("UserPromptSubmit", 10),
        "tool": ("PreToolUse", 10),
        "subagent-start": ("SubagentStart", 10),
        "stop": ("Stop", 10),
        "pre-compact": ("PreCompact", 10),
        "session-end": ("SessionEnd", 3),  # The most that it allows.
    }
    tools = {
        "Bash": "run",
        "apply_patch": "patch",
        # It joins a tool's namespace to its name.
        **dict.fromkeys(("spawn_agent", "collaborationspawn_agent"), "delegate"),
    }
    matchers = {"tool": "|".join(tools)}
    off_switch = (("features", "hooks"), False)

    review_command = "$mneia"
    command_file = "skills/mneia/SKILL.md"
    folder_variable = "CODEX_HOME"
    command_event = "UserPromptSubmit"

    instruction_files = ("AGENTS.override.md",)
    fallback_instructions = "AGENTS.md"
    max_instruction_bytes = 32 * 1024

    vendor = "OpenAI"
    log_in = "Run `codex login`, or export its key."
    account_variables = ("CODEX_HOME", "CODEX_OSS_", "OPENAI_", "AWS_")
    provider_words = (b"base_url", b"env_key", b"bearer_token =", b"http_headers")

    def folder(self, machine: Machine) -> Path:
        return machine.folder(self.folder_variable, machine.home / ".codex")

    def login_signs(self, environ: Mapping[str, str]) -> tuple[str, ...]:
        return self.own_path(environ, "auth.json"), "auth_mode", "account_id"

    def is_entry(self, record: dict[str, Any]) -> bool | None:
        if not isinstance(payload := record.get("payload"), dict):
            return None
        item = payload.get("item")
        if payload.get("type") == "item_completed" and isinstance(item, dict):
            calls = ("CommandExecution", "McpToolCall", "FileChange")
            return item.get("type") in ("UserMessage", "AgentMessage", *calls)
        return payload.get("type") in ("user_message", "agent_message")


CLIENT = Codex()
