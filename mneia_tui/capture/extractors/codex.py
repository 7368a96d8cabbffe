"""Codex as the model, stripped of all that acts."""

from __future__ import annotations

import json
import tomllib
from contextlib import suppress
from functools import cached_property
from pathlib import Path

from mneia_tui.base import files
from mneia_tui.capture.accounts import read_settings
from mneia_tui.capture.extractors.call import Reply, Request, Usage, count, json_object, without
from mneia_tui.capture.extractors.client_route import INSTRUCTIONS, ClientRoute, host_of, merged
from mneia_tui.clients.codex import CLIENT
from mneia_tui.errors import ExtractorError
from mneia_tui.transcripts.source import Record, mapping, string

_OPENAI = "openai"
_BUILT_IN = (_OPENAI, "ollama", "lmstudio", "amazon-bedrock")


class Codex(ClientRoute):
    cheaper_model = "gpt-6-luna"
    _FEATURES = frozenset(
        (
            *("apps", "browser_use", "computer_use", "fast_mode"),
            *("goals", "hooks", "image_generation"),
            *("memories", "multi_agent", "plugins", "shell_snapshot", "shell_tool", "sleep_tool"),
            *("tool_suggest", "unbounded_connection_retries", "unified_exec", "view_image"),
        )
    )
    _OVERRIDES = (
        *("agents.enabled=false", 'approval_policy="never"', "notify=[]"),
        *("project_doc_max_bytes=0", "skills.include_instructions=false", 'web_search="disabled"'),
        # A session's extra effort and faster tier would cost more, and read no better.
        *('model_reasoning_effort="low"', 'service_tier="default"'),
    )

    @property
    def payer(self) -> str:
        if address := self._definition(self._config).get("base_url"):
            return f"your account at {host_of(address)}"
        if self._provider != _OPENAI:
            return f"its provider {self._provider}"
        has_key = self._login.get("OPENAI_API_KEY") or self._key_variable in self._account.variables
        return "your OpenAI API key" if has_key else "your ChatGPT login's plan"

    @property
    def configured_model(self) -> str:
        return string(self._config.get("model"))

    @property
    def has_cheaper(self) -> bool:
        return self._provider == _OPENAI and not self._definition(self._config)

    @property
    def model(self) -> str | None:
        """The usual model belongs to the usual provider."""
        is_usual = self._provider == self._config.get("model_provider", _OPENAI)
        return super().model or (None if is_usual else self._account.ran_with.get("model"))

    def check_account(self) -> None:
        provider = self._definition(self._config)
        if not provider and self._provider not in _BUILT_IN:
            raise self._account.refusal(f"its provider {self._provider} is in none of its settings")
        named = [provider.get("env_key"), *mapping(provider.get("env_http_headers")).values()]
        if self._provider == "amazon-bedrock":
            named += [name for name in self._account.lacking if name.startswith("AWS_")]
        self._account.require(map(string, [*named, self._key_variable, "OPENAI_BASE_URL"]))

    @cached_property
    def _login(self) -> Record:
        return read_settings(CLIENT.own_path(self._account.variables, "auth.json"))

    @property
    def _key_variable(self) -> str | None:
        """`codex exec` prefers it to a login. A person's own sessions do not."""
        return None if self._login else "CODEX_API_KEY"

    @property
    def _provider(self) -> str:
        usual = string(self._configs[None].get("model_provider")) or _OPENAI
        return self._account.ran_with.get("provider", usual)

    def _definition(self, config: Record) -> Record:
        if self._provider == _OPENAI and (address := config.get("openai_base_url")):
            return {"base_url": address}
        return mapping(mapping(config.get("model_providers")).get(self._provider))

    @cached_property
    def _configs(self) -> dict[str | None, Record]:
        """Its settings without a profile, and with each."""
        folder = Path(CLIENT.own_path(self._account.variables))
        base = _read(folder / "config.toml")
        configs: dict[str | None, Record] = {None: base}
        for path in sorted(folder.glob("*.config.toml")) if self._account.ran_with else ():
            with suppress(ExtractorError):  # No session can have run with it.
                configs[path.name.removesuffix(".config.toml")] = merged(base, _read(path))
        return configs

    @cached_property
    def _profile(self) -> str | None:
        """A transcript names its provider and model, but not the profile that they came from."""
        configs, model = self._configs, self._account.ran_with.get("model")
        fitting = [
            n for n in configs if configs[n].get("model_provider", _OPENAI) == self._provider
        ]
        fitting = [name for name in fitting if configs[name].get("model") == model] or fitting
        if any(
            self._definition(configs[n]) != self._definition(configs[fitting[0]]) for n in fitting
        ):
            raise self._account.refusal(
                f"its profiles differ on what the provider {self._provider} is"
            )
        return fitting[0] if fitting else None

    @property
    def _config(self) -> Record:
        return self._configs[self._profile]

    def _ask_in(self, folder: Path, request: Request) -> Reply:
        (folder / "schema.json").write_text(json.dumps(without(request.schema, "maxLength")))
        instructions = json.dumps(str(folder / INSTRUCTIONS), ensure_ascii=False)
        overrides = [*self._OVERRIDES, f"model_instructions_file={instructions}", *self._servers()]
        if self._account.ran_with:
            overrides.append(f"model_provider={json.dumps(self._provider)}")
        flags = [
            *("exec", "--ephemeral", "--skip-git-repo-check", "--sandbox", "read-only", "--json"),
            *("--output-schema", "schema.json", *self._model_flags),
            *(["--profile", self._profile] if self._profile else []),
            *(part for feature in self._features(folder) for part in ("--disable", feature)),
            *(part for override in overrides for part in ("-c", override)),
        ]
        key = self._account.variables.get(self._key_variable or "")
        done = self._run(folder, [*flags, "-"], request, CODEX_API_KEY=key)
        text, complaint, used = "", "", None
        for event in map(json_object, done.out.split("\n")):
            item = mapping(event.get("item"))
            if item.get("type") == "agent_message":
                text = string(item.get("text"))
            elif event.get("type") == "turn.completed":
                used = mapping(event.get("usage"))
            elif event.get("type") in ("error", "turn.failed"):
                complaint = string((mapping(event.get("error")) or event).get("message"))
        if done.code or used is None:
            raise self._failure(done, complaint)
        tokens = (count(used.get("input_tokens")), count(used.get("output_tokens")))
        return Reply(text, Usage(self.model or self.configured_model or None, *tokens))

    def _features(self, folder: Path) -> list[str]:
        """Those to turn off that this version has: naming another is fatal."""
        done = self._run(folder, ["features", "list"])
        if done.code:
            raise self._failure(done, "")
        listed = {line.partition(" ")[0] for line in done.out.splitlines()}
        return sorted(self._FEATURES & listed | {"hooks", "shell_tool"})

    def _servers(self) -> list[str]:
        """Turn off each MCP server by name. Ignoring the whole file would change the provider."""
        names = mapping(self._config.get("mcp_servers"))
        off = ",".join(f"{json.dumps(n, ensure_ascii=False)}={{enabled=false}}" for n in names)
        return [f"mcp_servers={{{off}}}"] if off else []


def _read(path: Path) -> Record:
    try:
        return tomllib.loads(files.read_text(path)) if path.exists() else {}
    except (ValueError, RecursionError) as error:
        raise ExtractorError(f"{path} is not valid TOML: {error}.", "Correct it.") from error


ROUTE = Codex
