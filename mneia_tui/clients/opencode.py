"""OpenCode. It has plugins in place of hooks, and opencode.js is one that calls mneia's."""

from __future__ import annotations

from mneia_tui.clients import Client

TYPE_CHECKING = False
if TYPE_CHECKING:
    from pathlib import Path
    from typing import Any

    from mneia_tui.base.machine import Machine


class OpenCode(Client):
    name = "opencode"
    title = "OpenCode"
    commands = ("opencode",)
    mcp_name = "opencode"

    shell_variables = ("OPENCODE",)
    session_variables = ("OPENCODE_PID",)

    project_files = (".opencode/plugins/mneia.js", "opencode.json")
    own_files = ("plugins/mneia.js", "opencode.json")
    own_folder = ".config/opencode"
    approvals = dict.fromkeys(("project", "user"), "Restart it.")
    has_plugin = True
    # It adds this key itself otherwise, and an uninstall would leave that behind.
    required_keys = {"$schema": "https://opencode.ai/config.json"}
    mcp_table = "mcp"
    mcp_command_is_list = True

    events = {
        "session-start": ("chat.message", 10_000),
        "prompt": ("chat.message", 10_000),
        "tool": ("tool.execute.before", 10_000),
        "after-tool": ("tool.execute.after", 10_000),
        "subagent-start": ("chat.message", 10_000),
        "stop": ("session.idle", 10_000),
        "pre-compact": ("session.compacted", 10_000),
        "session-end": ("dispose", 5_000),
    }
    tools = {
        **dict.fromkeys(("read", "grep"), "read"),
        "glob": "list",
        **dict.fromkeys(("edit", "write"), "change"),
        "apply_patch": "patch",
        "bash": "run",
        "task": "delegate",
    }
    matchers = {
        "tool": "edit|write|apply_patch|bash|task",
        "after-tool": "read|grep|glob|edit|write|apply_patch|bash",
    }
    max_context_bytes = None
    brief_goes_with_prompt = True  # A plugin can add to a prompt, and to nothing before it.

    review_command = "/mneia"
    command_file = "commands/mneia.md"

    instruction_files = ("AGENTS.md",)
    fallback_instructions = "CLAUDE.md"

    vendor = "OpenCode Zen"
    log_in = "Run `opencode auth login`."
    account_variables = (
        *("OPENCODE_CONFIG", "XDG_CONFIG_HOME", "XDG_DATA_HOME"),
        *("ANTHROPIC_", "OPENAI_", "AWS_", "AZURE_", "GOOGLE_"),
    )
    provider_files = (
        "opencode.json",
        "opencode.jsonc",
        ".opencode/opencode.json",
        ".opencode/opencode.jsonc",
    )
    provider_keys = ("provider", "model")

    def folder(self, machine: Machine) -> Path:
        return machine.folder("XDG_CONFIG_HOME", machine.home / ".config") / "opencode"

    def transcript(self, session: str) -> str:
        from mneia_tui.clients import opencode_index

        return opencode_index.path(session)

    def update_transcript(self, session: str) -> None:
        from mneia_tui.clients import opencode_index

        opencode_index.update(session)

    def reply(self, hook: str, context: str, notice: str) -> dict[str, object]:
        return {key: text for key, text in (("context", context), ("notice", notice)) if text}

    def refusal(self, reason: str) -> dict[str, object]:
        return {"decision": "block", "reason": reason}

    def is_entry(self, record: dict[str, Any]) -> bool | None:
        return "part" in record


CLIENT = OpenCode()
