"""GitHub Copilot CLI. Given Claude Code's names for events, it sends Claude Code's payloads."""

from __future__ import annotations

import os

from mneia_tui.clients import Client

TYPE_CHECKING = False
if TYPE_CHECKING:
    from pathlib import Path
    from typing import Any

    from mneia_tui.base.machine import Machine


class Copilot(Client):
    name = "copilot"
    title = "Copilot CLI"
    commands = ("copilot",)
    mcp_name = "copilot"

    shell_variables = ("COPILOT_CLI",)
    session_variable = "COPILOT_AGENT_SESSION_ID"
    launch_folder_variable = "COPILOT_PROJECT_DIR"
    session_variables = (session_variable, launch_folder_variable, "COPILOT_LOADER_PID")

    project_files = (".github/hooks/mneia.json", ".github/mcp.json")
    own_files = ("hooks/mneia.json", "mcp-config.json")
    own_folder = ".copilot"
    folder_variable = "COPILOT_HOME"
    approvals = {"project": "Start it and trust the folder.", "user": "Restart it."}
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
        **dict.fromkeys(("Edit", "Write"), "change"),
        "apply_patch": "patch",
        "Bash": "run",
        "Agent": "delegate",
    }
    matchers = {"tool": "|".join(tools)}
    required_keys = {"version": 1}
    off_switch = (("disableAllHooks",), True)
    starts_beside_prompt = True
    can_ask = True
    context_loss_signs = (b'"session.compaction_complete"', b'"session.snapshot_rewind"')

    review_command = "/mneia"
    command_file = "skills/mneia/SKILL.md"

    instruction_files = (".github/copilot-instructions.md", "AGENTS.md", "CLAUDE.md", "GEMINI.md")
    follows_imports = True
    rule_files = ((".claude/rules", ".md"), (".github/instructions", ".instructions.md"))

    vendor = "GitHub"
    log_in = "Run `copilot login`."
    account_variables = (
        "COPILOT_PROVIDER_",
        "COPILOT_HOME",
        "COPILOT_MODEL",
        "COPILOT_OFFLINE",
        "COPILOT_GH_HOST",
        "GH_HOST",
    )
    withheld_variables = (
        "COPILOT_PROVIDER_",
        "COPILOT_OFFLINE",
        "COPILOT_GITHUB_TOKEN",
        "GH_TOKEN",
        "GITHUB_TOKEN",
    )

    def folder(self, machine: Machine) -> Path:
        return machine.folder(self.folder_variable, machine.home / self.own_folder)

    def payload(self, fields: dict[str, Any]) -> dict[str, Any]:
        session = fields.get("parent_agent_id") or fields.get("session_id")
        fields = fields | {"session_id": session}
        prompt = str(fields.get("prompt"))
        if prompt.startswith('The user explicitly invoked the "/mneia" '):
            words = prompt.partition("\nARGUMENTS: ")[2].rpartition("\n</skill-context>")[0]
            fields["prompt"] = f"{self.review_command} {words}"
        if isinstance(patch := fields.get("tool_input"), str):
            fields |= {"tool_name": "apply_patch", "tool_input": {"command": patch}}
        return fields

    def transcript(self, session: str) -> str:
        return self.own_path(os.environ, "session-state", session, "events.jsonl")

    def reply(self, hook: str, context: str, notice: str) -> dict[str, object]:
        return {"additionalContext": context} if context else {}

    def progress(self, notice: str) -> dict[str, object]:
        return {"type": "progress", "message": notice}

    def is_entry(self, record: dict[str, Any]) -> bool | None:
        if not isinstance(data := record.get("data"), dict):
            return None
        if record.get("agentId"):
            return False
        if record.get("type") in ("user.message", "assistant.message"):
            return bool(data.get("content")) and not data.get("source")
        return record.get("type") == "tool.execution_start"


CLIENT = Copilot()
