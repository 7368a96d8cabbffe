"""Each client's home as if its user had logged in, trusted the project and turned updates off."""

import json

UP, DOWN, ENTER = "\x1b[A", "\x1b[B", "\r"
_DUMMY_KEY = "dummy-key-for-the-scripted-model"
# As a person's shell starts it. A terminal cannot be given back to a group outside the sandbox.
_AS_A_JOB = ("sh", "-mc", '"$@"; exit', "sh")


def _write(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(content if isinstance(content, str) else json.dumps(content, indent=2))


class ClaudeCode:
    prompt = ("claude", "--permission-mode", "manual", "--allowedTools", "Bash,mcp__mneia", "-p")
    transcripts = ".claude/projects/*/*.jsonl"
    # Nothing but the shell is allowed here, so mneia's tools run only if `install` allowed them.
    interactive = (*_AS_A_JOB, "claude", "--permission-mode", "manual", "--allowedTools", "Bash")
    ready = "manual mode on"
    completes_commands = False
    # In its form: the keys that pick an answer, and those that go on from the title.
    confirm, reject = ("c", ENTER), ("r", ENTER)
    submits = (ENTER, ENTER)
    questions = (("New MCP server", (UP, UP, ENTER)),)

    @staticmethod
    def set_up(home, repo, url):
        state = {
            "hasCompletedOnboarding": True,
            "theme": "dark",
            "customApiKeyResponses": {"approved": [_DUMMY_KEY[-20:]], "rejected": []},
            "projects": {str(repo): {"hasTrustDialogAccepted": True}},
        }
        _write(home / ".claude.json", state)
        (home / ".claude").mkdir(exist_ok=True)
        return {
            "ANTHROPIC_BASE_URL": url,
            "ANTHROPIC_API_KEY": _DUMMY_KEY,
            "DISABLE_TELEMETRY": "1",
            "DISABLE_AUTOUPDATER": "1",
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
        }


class Codex:
    # The only hooks in the sandbox are the test's own, and nobody is there to approve them.
    prompt = ("codex", "exec", "--dangerously-bypass-hook-trust")
    transcripts = ".codex/sessions/**/*.jsonl"
    interactive = ("codex",)
    ready = "for agents"  # Its prompt is drawn earlier, while a question may still come.
    completes_commands = True
    confirm, reject = ("2",), ("3",)
    submits = (ENTER,)
    # It drops the first keys at a question, so Enter waits until the right answer is selected.
    questions = (("\u203a 2. Trust all", (ENTER,)), ("Trust all", (DOWN,)))

    @staticmethod
    def set_up(home, repo, url):
        config = f"""\
model_provider = "scripted"
check_for_update_on_startup = false
sandbox_mode = "danger-full-access"

[analytics]
enabled = false

[features]
daemon_updates = false
plugins = false

[model_providers.scripted]
name = "scripted"
base_url = "{url}/v1"
wire_api = "responses"
env_key = "SCRIPTED_KEY"

[projects.{json.dumps(str(repo))}]
trust_level = "trusted"
"""
        _write(home / ".codex/config.toml", config)
        return {"SCRIPTED_KEY": _DUMMY_KEY}


class Gemini:
    prompt = ("gemini", "--yolo", "-p")
    transcripts = ".gemini/tmp/*/chats/*.jsonl"
    interactive = prompt[:-1]
    ready = "Type your message"
    completes_commands = True
    questions = ()

    @staticmethod
    def set_up(home, repo, url):
        settings = {
            # A fixed model spares the router's extra request.
            "model": {"name": "gemini-2.5-pro"},
            "security": {"auth": {"selectedType": "gemini-api-key"}},
            "privacy": {"usageStatisticsEnabled": False},
            "telemetry": {"enabled": False},
            "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False},
        }
        _write(home / ".gemini/settings.json", settings)
        _write(home / ".gemini/trustedFolders.json", {str(repo): "TRUST_FOLDER"})
        return {"GEMINI_API_KEY": _DUMMY_KEY, "GOOGLE_GEMINI_BASE_URL": url}


class Copilot:
    prompt = ("copilot", "--allow-all-tools", "-p")
    transcripts = ".copilot/session-state/*/events.jsonl"
    interactive = prompt[:-1]
    ready = "/ commands"
    completes_commands = True
    questions = ()

    @staticmethod
    def set_up(home, repo, url):
        _write(home / ".copilot/config.json", {"trustedFolders": [str(repo)]})
        return {
            "COPILOT_OFFLINE": "true",
            "COPILOT_MODEL": "claude-sonnet-4.5",
            "COPILOT_PROVIDER_TYPE": "anthropic",
            "COPILOT_PROVIDER_BASE_URL": url,
            "COPILOT_PROVIDER_API_KEY": _DUMMY_KEY,
        }


class OpenCode:
    # With a title, it does not ask the model for one.
    prompt = ("opencode", "run", "--title", "A task")
    transcripts = ".local/share/opencode/opencode.db"
    interactive = ("opencode",)
    ready = "Ask anything"
    completes_commands = True
    questions = ()

    @staticmethod
    def set_up(home, repo, url):
        settings = {
            "$schema": "https://opencode.ai/config.json",
            "autoupdate": False,
            "model": "anthropic/claude-sonnet-4-5",
            "provider": {"anthropic": {"options": {"baseURL": f"{url}/v1"}}},
        }
        _write(home / ".config/opencode/opencode.json", settings)
        return {
            "ANTHROPIC_API_KEY": _DUMMY_KEY,
            "OPENCODE_DISABLE_MODELS_FETCH": "1",
            # It fetches its own package for plugins, and would wait for the network.
            "npm_config_offline": "true",
        }


CLIENTS = {
    "claude-code": ClaudeCode,
    "codex": Codex,
    "gemini": Gemini,
    "copilot": Copilot,
    "opencode": OpenCode,
}
