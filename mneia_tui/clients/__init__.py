"""What mneia knows about each agent client: one record a client, in the module of its name.

A hook loads the one record that it needs, so a record imports next to nothing. A client whose
sessions can be read has a module of the same name in `transcripts/`, and one that can
write the cards has one in `capture/extractors/`.
"""

from __future__ import annotations

import os

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping
    from pathlib import Path
    from typing import Any

    from mneia_tui.base.machine import Files, Machine, Scope

NAMES = ("claude-code", "cursor", "claude-desktop", "codex", "gemini", "copilot", "opencode")


class Client:
    """The defaults. Each record is a subclass that states what differs."""

    name: str
    title: str
    # The programs that start it, the usual one first.
    commands: tuple[str, ...]
    # How its name for itself begins, when it greets an MCP server.
    mcp_name: str

    # Variables that it sets: in its agent's shell, and for its hooks and MCP servers.
    shell_variables: tuple[str, ...] = ()
    session_variable = ""
    launch_folder_variable = ""
    # All that tie a process to the session that started it. An extraction does not inherit them.
    session_variables: tuple[str, ...] = ()
    # The key under which it names the session in each MCP call.
    mcp_session_key = ""

    # Its settings. A pair of files is for hooks and for MCP servers; `.toml` is TOML, else JSON.
    project_files: tuple[str, str] | None = None
    # The same pair in the person's own folder.
    own_files: tuple[str, str] = ("hooks.json", "mcp.json")
    # The first file of a pair is a plugin that calls the hooks: the `.js` file beside its record.
    has_plugin = False
    # Another program shares its folder, so one of these must be in it.
    folder_signs: tuple[str, ...] = ("",)
    # Where in its folder it keeps mneia's plugin, and the setting that turns the plugin on.
    installed_plugin = ""
    plugin_switch: tuple[str, ...] = ()
    # The file that turns a plugin on and off by folder, where no setting does.
    plugin_rules = ""
    # The command that runs it for a script, if it then offers only a trusted server's tools.
    needs_trust_in = ""
    # By scope: what the person must still do after an install.
    approvals: Mapping[str, str]
    reads_comments = True
    reads_bom = True
    mcp_table = "mcpServers"
    # A server's `command` is a list that holds its arguments too.
    mcp_command_is_list = False
    # What it expands to the open folder in a server's arguments.
    mcp_workspace: str | None = None
    # Which variables a server gets: "inherited", "allowlist" or "minimal".
    mcp_environment = "inherited"

    # By mneia's name for a hook: the client's name for the event, and a time-out in its own unit.
    events: Mapping[str, tuple[str, int]] = {}
    matchers: Mapping[str, str] = {}
    # What each tool that mneia watches does: "read" (or search), "list" (by a glob), "change",
    # "patch", "run", "powershell" or "delegate". A client that drops what is said before a call
    # has "after-tool".
    tools: Mapping[str, str] = {}
    # Handlers sit in groups, `[{"matcher", "hooks": [handler]}]`, not straight under the event.
    groups_handlers = True
    # It shows a handler's `name` in place of its command.
    names_handlers = False
    # Top-level keys that it needs in the file of hooks or, with a plugin, in the other file.
    required_keys: Mapping[str, object] = {}
    windows_shell = "powershell"
    # The payload may come as a here-document added to the end of the command line.
    payload_is_appended = False
    # The setting, and its value, that turns every hook off.
    off_switch: tuple[tuple[str, ...], bool] | None = None

    # Other clients that run this one's hooks, each by a payload's field or a variable of its own.
    also_run_by: Mapping[str, str] = {}
    # It cuts a hook's context that is longer.
    max_context_bytes: int | None = 10_000
    shows_notices = True
    # A hook can have it put a call to the person.
    can_ask = False
    # What it is told at a session's start gets lost, so the brief waits for the prompt.
    brief_goes_with_prompt = False
    # It runs the first prompt's hook while that of the session's start is still at work.
    starts_beside_prompt = False
    # The `trigger` of a compaction event after which nothing is compacted.
    false_compaction_trigger: str | None = None
    # What its transcript gains when it drops history and sends no start event.
    context_loss_signs: tuple[bytes, ...] = ()

    # What the person types to open the review, and the file in its folder that offers the word.
    review_command = ""
    command_file = ""
    # That folder's place in the home, if not as in a repository, and the variable that moves it.
    own_folder = ""
    folder_variable = ""
    # The event at which it can hand the command to an MCP tool, which can show a form. With no
    # matcher, the tool gets every prompt. With no such event, the prompt hook answers the command.
    command_event = ""
    command_matcher = ""
    # Where in its folder it loads a mod that answers the command: the `.js` file beside its record.
    mod_folder = ""
    # The `decision` that keeps a prompt from the model.
    prompt_refusal = "block"
    # It passes a hook's `terminalSequence` to the terminal.
    notifies = False
    # The repository's uncommitted settings, if it takes a status line and allowed tools.
    local_file = ""

    has_transcripts = True

    # The instruction files that it always loads, in the repository's top folder.
    instruction_files: tuple[str, ...] = ()
    # It loads this one only if none of those is there.
    fallback_instructions = ""
    # It loads those of a subfolder when it comes to work there.
    loads_nested_instructions = False
    max_instruction_bytes: int | None = None
    # It loads a file that its instructions name as `@path`.
    follows_imports = False
    # Each folder of its rules, with their suffix.
    rule_files: tuple[tuple[str, str], ...] = ()

    # Set for a client that can write the cards: who gets the text, and how to log in.
    vendor = ""
    log_in = ""
    # What decides where its requests go and who pays: how such variables' names begin, the
    # repository's settings files (the weakest first), and a word in such keys of those files.
    account_variables: tuple[str, ...] = ()
    provider_files: tuple[str, ...] = ()
    provider_keys: tuple[str, ...] = ()
    # The same for settings in TOML: a word in each such line.
    provider_words: tuple[bytes, ...] = ()
    # Those of the variables that it keeps from its hooks, and the one that names its process.
    withheld_variables: tuple[str, ...] = ()
    process_variable = ""

    @property
    def module(self) -> str:
        return self.name.replace("-", "_")

    @property
    def project_folder(self) -> str:
        return self.project_files[0].partition("/")[0] if self.project_files else ""

    def folder(self, machine: Machine) -> Path:
        """Where it keeps the person's settings and, as a rule, their sessions."""
        raise NotImplementedError

    def user_files(self, machine: Machine) -> tuple[Path | None, Path]:
        hooks, mcp = self.own_files
        return self.folder(machine) / hooks, self.folder(machine) / mcp

    def is_on(self, machine: Machine) -> bool:
        """Whether the client has a folder here, or a program on PATH. Nothing is run."""
        signs = (os.path.join(self.folder(machine), name) for name in self.folder_signs)
        return any(map(os.path.exists, signs)) or any(map(machine.which, self.commands))

    def files(self, machine: Machine, scope: Scope, root: Path | None) -> Files | None:
        """The scope's files; None if the client has no such scope, or there is no repository."""
        from mneia_tui.base.machine import Files  # Too slow to import for a hook.

        if scope == "user":
            hooks, mcp = self.user_files(machine)
            folder, personal = self.folder(machine), hooks
        # In the home folder a "project" file would be the user's own.
        elif root is None or self.project_files is None or root.resolve() == machine.home.resolve():
            return None
        else:
            hooks, mcp = (root / name for name in self.project_files)
            folder, personal = root / self.project_folder, root / self.local_file
        command = folder / self.command_file if self.command_file else None
        if self.has_plugin:
            return Files(None, mcp, command=command, plugin=hooks)
        mod = folder / self.mod_folder if self.mod_folder else None
        return Files(hooks, mcp, personal if self.local_file else None, command, mod=mod)

    def own_path(self, environ: Mapping[str, str], *parts: str) -> str:
        """A path in its folder, for a hook."""
        usual = f"~/{self.own_folder or self.project_folder}"
        return os.path.join(os.path.expanduser(environ.get(self.folder_variable) or usual), *parts)

    def login_signs(self, environ: Mapping[str, str]) -> tuple[str, ...]:
        """The file that says who is logged in, then the keys in it that do. None is a secret."""
        return ()

    def payload(self, fields: dict[str, Any]) -> dict[str, Any]:
        """What it sent a hook, in the terms that most clients use."""
        return fields

    def transcript(self, session: str) -> str:
        """A session's file, for the events that do not name it."""
        return ""

    def update_transcript(self, session: str) -> None:
        """Called before a session is read, for a client that keeps no file of it."""

    def was_rewound(self, transcript: str, prompt: str) -> bool | None:
        """Whether the prompt with this id came after a rewind. None until it is in the file."""
        return False

    def progress(self, notice: str) -> dict[str, object] | None:
        """A line that a hook prints before its reply, if only that is shown to the person."""
        return None

    def reply(self, hook: str, context: str, notice: str) -> dict[str, object]:
        """What a hook prints. One unknown key can make a client drop it all."""
        fields: dict[str, object] = {}
        if context:
            event = self.events[hook][0]
            fields["hookSpecificOutput"] = {"hookEventName": event, "additionalContext": context}
        if notice:
            fields["systemMessage"] = notice
        return fields

    def refusal(self, reason: str) -> dict[str, object]:
        """What a hook prints to hold a tool call."""
        decision = {"permissionDecision": "deny", "permissionDecisionReason": reason}
        return {"hookSpecificOutput": {"hookEventName": self.events["tool"][0], **decision}}

    def question(self, question: str, context: str) -> dict[str, object]:
        """What a hook prints to put a tool call to the person, if the client `can_ask`."""
        decision = {"permissionDecision": "ask", "permissionDecisionReason": question}
        event = {"hookEventName": self.events["tool"][0], "additionalContext": context}
        return {"hookSpecificOutput": event | decision}

    def is_entry(self, record: dict[str, Any]) -> bool | None:
        """Whether a transcript's line is a prompt, an answer or a call. None if it is foreign."""
        return None


def named(name: str) -> Client:
    """The record of one of NAMES."""
    module = __import__(f"{__name__}.{name.replace('-', '_')}", fromlist=["CLIENT"])
    client: Client = module.CLIENT
    return client


def find(name: str | None) -> Client | None:
    return named(name) if name in NAMES else None


def every() -> list[Client]:
    return [named(name) for name in NAMES]


def on(machine: Machine) -> list[Client]:
    return [client for client in every() if client.is_on(machine)]


def titles(some: list[Client]) -> str:
    """As in "Codex, Cursor or OpenCode"."""
    *others, last = (client.title for client in some)
    return f"{', '.join(others)} or {last}" if others else last


def with_transcripts() -> list[Client]:
    return [client for client in every() if client.has_transcripts]


def speaks(message: dict[str, Any], asides: tuple[str, ...] = ()) -> bool:
    """Whether a message holds words or a call, not only thoughts, asides or a call's result."""
    content = message.get("content")
    for part in content if isinstance(content, list) else [{"text": content}]:
        if isinstance(part, dict):
            text = part.get("text")
            has_words = isinstance(text, str) and text and not text.startswith(asides)
            if has_words or part.get("type") == "tool_use":
                return True
    return False
