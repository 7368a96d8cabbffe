"""Claude Code as the model, stripped of all that acts."""

from __future__ import annotations

import json
import os
from functools import cached_property
from pathlib import Path

from mneia_tui.capture.accounts import own_settings, read_settings
from mneia_tui.capture.extractors.call import (
    Reply,
    Request,
    Usage,
    count,
    json_object,
    with_optional,
)
from mneia_tui.capture.extractors.client_route import INSTRUCTIONS, ClientRoute, host_of
from mneia_tui.clients.claude_code import CLIENT
from mneia_tui.transcripts.source import Record, mapping, mappings, string, texts

_CREDENTIALS = {
    "login": "a login",
    "key": "an API key",
    "token": "a token",
    "cloud": "a cloud account",
}
_KEY, _TOKEN = "ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN"
_CLOUDS = {
    "BEDROCK": "Amazon Bedrock",
    "VERTEX": "Google Vertex AI",
    "FOUNDRY": "Microsoft Foundry",
}
# A session's extra effort and faster tier would cost more, and read no better.
_PLAIN_EFFORT = {
    "CLAUDE_CODE_EFFORT_LEVEL": "medium",
    "MAX_THINKING_TOKENS": "",
    "ANTHROPIC_BEDROCK_SERVICE_TIER": "",
}


class ClaudeCode(ClientRoute):
    cheaper_model = "haiku"

    @property
    def payer(self) -> str:
        if cloud := self._cloud:
            return f"your {cloud} account"
        if self._gateway:
            return f"your account at {self._gateway}"
        if self._credential == "login" and "primaryApiKey" not in self._state:
            return "your Claude login's plan"
        return "your Anthropic API key"

    @property
    def configured_model(self) -> str:
        files = [CLIENT.own_path(self._account.variables, "settings.json")]
        if self._runs_in_project:
            files += [os.path.join(self._account.folder, name) for name in CLIENT.provider_files]
        named = [string(read_settings(file).get("model")) for file in reversed(files)]
        return next(filter(None, [self._variables.get("ANTHROPIC_MODEL"), *named]), "")

    def check_account(self) -> None:
        account = self._account
        prefixes = CLIENT.account_variables if self._cloud else ("ANTHROPIC_", "CLAUDE_CODE_OAUTH_")
        needed = {name for name in account.lacking if name.startswith(prefixes)}
        account.require(needed - {_KEY} if self._had_no_use_for_key else needed)
        if self._runs_in_project:
            account.require_proven_settings()
        # No hook may have seen the session, so what its transcript says is checked too.
        provider, credential = map(account.ran_with.get, ("provider", "credential"))
        if provider and (provider == "anthropic") == bool(self._cloud or self._gateway):
            raise account.refusal("it ran with another provider than is set here")
        # A login through the Console is a key too, which may lie in the system's keychain.
        is_console = (credential, self._credential) == ("key", "login") and self._is_console_login
        if credential in _CREDENTIALS and credential != self._credential and not is_console:
            raise account.refusal(
                f"it was paid for with {_CREDENTIALS[credential]}, which is not set here"
            )

    @cached_property
    def _state(self) -> Record:
        return read_settings(CLIENT.login_signs(self._account.variables)[0])

    @cached_property
    def _settings(self) -> list[Record]:
        return [own_settings(CLIENT, self._account.variables), *self._account.settings.values()]

    @cached_property
    def _variables(self) -> dict[str, str]:
        """As Claude Code will have them: its settings go before the process's own."""
        variables = dict(self._account.variables)
        for settings in self._settings:
            variables |= {name: str(v) for name, v in mapping(settings.get("env")).items()}
        return variables

    @property
    def _runs_in_project(self) -> bool:
        """Only there does it load the project's provider, and find a helper by its path."""
        return any(
            settings.keys() - {"env"}
            or any(name.startswith(CLIENT.account_variables) for name in mapping(settings["env"]))
            for settings in self._account.settings.values()
        )

    @property
    def _cloud(self) -> str | None:
        for flag, name in _CLOUDS.items():
            if self._variables.get(f"CLAUDE_CODE_USE_{flag}", "").lower() not in ("", "0", "false"):
                return name
        return None

    @property
    def _gateway(self) -> str:
        host = host_of(self._variables.get("ANTHROPIC_BASE_URL", ""))
        return "" if host == "api.anthropic.com" else host

    @property
    def _is_console_login(self) -> bool:
        billing = string(mapping(self._state.get("oauthAccount")).get("billingType"))
        return "primaryApiKey" in self._state or (bool(billing) and "subscription" not in billing)

    @property
    def _had_no_use_for_key(self) -> bool:
        """A session asks before it uses an exported key, but `claude -p` takes it unasked."""
        rejected = texts(mapping(self._state.get("customApiKeyResponses")).get("rejected"))
        is_declined = self._variables.get(_KEY, "").strip()[-20:] in rejected
        return is_declined or self._account.ran_with.get("credential") == "login"

    @property
    def _credential(self) -> str:
        """In the transcript's own terms."""
        if self._cloud:
            return "cloud"
        if self._variables.get(_TOKEN):
            return "token"
        if self._variables.get(_KEY) and not self._had_no_use_for_key:
            return "key"
        return "token" if any("apiKeyHelper" in each for each in self._settings) else "login"

    def _ask_in(self, folder: Path, request: Request) -> Reply:
        # It checks the answer itself, and would pay for another over a missing empty scope.
        schema = with_optional(request.schema, "paths", "commands", "personal")
        overridden = _PLAIN_EFFORT | ({_KEY: ""} if self._had_no_use_for_key else {})
        settings = {"fastMode": False, "effortLevel": "medium", "env": overridden}
        flags = [
            *("-p", "--safe-mode", "--strict-mcp-config", "--no-session-persistence"),
            *("--tools", "", "--system-prompt-file", str(folder / INSTRUCTIONS)),
            *("--settings", json.dumps(settings), *self._model_flags),
            *("--output-format", "json", "--json-schema", json.dumps(schema)),
        ]
        done = self._run(
            folder,
            flags,
            request,
            cwd=self._account.folder if self._runs_in_project else None,
            # Left alone, it retries even a bad key for minutes.
            CLAUDE_CODE_MAX_RETRIES="2",
            # In a repository it would add the last commits and the changed files' names.
            CLAUDE_CODE_DISABLE_GIT_INSTRUCTIONS="1",
            **dict.fromkeys(overridden),
        )
        result = _result(done.out.strip().rpartition("\n")[2]) or _result(done.out)
        ending = result.get("stop_reason")
        # The model did answer in these cases, and the answer was paid for.
        unusable = ending in ("max_tokens", "refusal") or "structured" in string(
            result.get("subtype")
        )
        if not unusable and (done.code or result.get("is_error") or not result):
            raise self._failure(done, string(result.get("result")), result.get("api_error_status"))
        used, cost = mapping(result.get("usage")), result.get("total_cost_usd")
        cached = (used.get("cache_read_input_tokens"), used.get("cache_creation_input_tokens"))
        usage = Usage(
            next(iter(mapping(result.get("modelUsage"))), self.model),
            count(used.get("input_tokens"), *cached),
            count(used.get("output_tokens")),
            f"{cost:.6f}" if isinstance(cost, int | float) else None,
        )
        answer = result.get("structured_output")
        text = json.dumps(answer) if answer else string(result.get("result"))
        return Reply(text, usage, cut_off=ending == "max_tokens", refused=ending == "refusal")


def _result(printed: str) -> Record:
    """With `verbose` in its settings it prints a list of messages, which ends in the result."""
    value = json_object(f'{{"printed": {printed}}}').get("printed")
    results = [each for each in mappings(value) if each.get("type") == "result"]
    return results[-1] if results else mapping(value)


ROUTE = ClaudeCode
