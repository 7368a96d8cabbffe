"""Gemini CLI."""

from __future__ import annotations

import os

from mneia_tui.clients import Client, speaks

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping
    from pathlib import Path
    from typing import Any

    from mneia_tui.base.machine import Machine


class Gemini(Client):
    name = "gemini"
    title = "Gemini CLI"
    commands = ("gemini",)
    mcp_name = "gemini"

    shell_variables = ("GEMINI_CLI",)
    session_variables = ("GEMINI_CWD", "GEMINI_PROJECT_DIR", "GEMINI_SESSION_ID")

    project_files = (".gemini/settings.json", ".gemini/settings.json")
    own_files = ("settings.json", "settings.json")
    folder_signs = ("settings.json", "projects.json", "tmp")  # Antigravity has the same folder.
    installed_plugin = "extensions/mneia"
    plugin_rules = "extensions/extension-enablement.json"
    needs_trust_in = "gemini -p"
    approvals = {
        "project": "Start it in the repository's top folder and trust the folder. It warns "
        "once about the new hooks.",
        "user": "Restart it and trust the folder: elsewhere it starts no MCP server.",
    }
    reads_bom = False

    events = {
        "session-start": ("SessionStart", 10_000),
        "prompt": ("BeforeAgent", 10_000),
        "tool": ("BeforeTool", 10_000),
        "after-tool": ("AfterTool", 10_000),
        "stop": ("AfterAgent", 10_000),
        "pre-compact": ("PreCompress", 10_000),
        "session-end": ("SessionEnd", 5_000),
    }
    false_compaction_trigger = "auto"  # It comes before every model request.
    tools = {
        **dict.fromkeys(("read_file", "grep_search", "list_directory"), "read"),
        "glob": "list",
        **dict.fromkeys(("replace", "write_file"), "change"),
        "run_shell_command": "run",
    }
    matchers = {
        "tool": "replace|write_file|run_shell_command",
        "after-tool": "|".join(tools),
        "pre-compact": "manual",
    }
    names_handlers = True
    can_ask = False  # It can, but `gemini -p` then waits for an answer for ever.
    off_switch = (("hooksConfig", "enabled"), False)
    max_context_bytes = None
    # It loses a start's context at a clear, a rewind or a resume, and after `-p` loses the
    # person's prompt with it.
    brief_goes_with_prompt = True
    context_loss_signs = (b'"<state_snapshot>', b'"$rewindTo"')

    review_command = "/mneia"
    command_file = "commands/mneia.toml"
    prompt_refusal = "deny"

    instruction_files = ("GEMINI.md",)
    loads_nested_instructions = True
    follows_imports = True

    vendor = "Google"
    log_in = "Run `gemini`, which says what accounts and keys it takes."
    account_variables = (
        "GOOGLE_",
        "GEMINI_CLI_HOME",
        "GEMINI_MODEL",
        "GEMINI_API_",
        "CODE_ASSIST_",
    )
    provider_files = (".gemini/settings.json",)
    provider_keys = ("security", "model")

    def folder(self, machine: Machine) -> Path:
        return machine.folder("GEMINI_CLI_HOME", machine.home) / ".gemini"

    def own_path(self, environ: Mapping[str, str], *parts: str) -> str:
        above = os.path.expanduser(environ.get("GEMINI_CLI_HOME") or "~")
        return os.path.join(above, ".gemini", *parts)

    def login_signs(self, environ: Mapping[str, str]) -> tuple[str, ...]:
        return self.own_path(environ, "google_accounts.json"), "active"

    def refusal(self, reason: str) -> dict[str, object]:
        return {"decision": "deny", "reason": reason}

    def is_entry(self, record: dict[str, Any]) -> bool | None:
        kind = record.get("type")
        if kind in ("user", "gemini") and "id" in record:
            asides = ("<session_context>", "<state_snapshot>")
            return bool(record.get("toolCalls")) or speaks(record, asides)
        signs = ("sessionId", "$set", "$patch", "$rewindTo")
        return False if kind == "info" or any(map(record.get, signs)) else None


CLIENT = Gemini()
