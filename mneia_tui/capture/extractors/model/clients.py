"""The person's own Claude Code, Codex or Gemini CLI as the model, stripped of all that acts."""

from __future__ import annotations

import json
import os
import re
import shutil
import subprocess
import tomllib
from abc import ABC, abstractmethod
from collections.abc import Callable
from pathlib import Path

from mneia_tui.base import files
from mneia_tui.capture.extractors.interface import Usage
from mneia_tui.capture.extractors.model import child, gemini_history, vendors
from mneia_tui.capture.extractors.model.call import (
    OR_OFFLINE,
    TRY_LATER,
    Reply,
    Request,
    Route,
    TimedOutError,
    TooLongError,
    count,
    is_too_long,
    json_object,
    quoted,
    without,
)
from mneia_tui.capture.extractors.model.options import Options
from mneia_tui.capture.transcripts.values import mapping, string
from mneia_tui.errors import ExtractorError

_INSTRUCTIONS = "instructions.md"
_LOGGED_OUT = re.compile(
    r"\b401\b|logged in|log ?in\b|sign in|authenticat|auth method|unauthorized|(api.|_)key", re.I
)
_BUSY = re.compile(r"\b(429|5\d\d)\b|rate.limit|usage limit|hit your|quota|overloaded", re.I)


class _Client(ABC):
    chunk_tokens = 16_000

    def __init__(self, options: Options) -> None:
        self._client = vendors.CLIENTS[options.name]
        self._model = options.model
        self._timeout = options.timeout
        self.label = self._client.label

    def ask(self, request: Request) -> Reply:
        try:
            with child.scratch_folder() as folder:
                (folder / _INSTRUCTIONS).write_text(request.instructions, encoding="utf-8")
                return self._ask_in(folder, request)
        except subprocess.TimeoutExpired as error:
            raise TimedOutError(self.label, self._timeout) from error
        except OSError as error:
            raise ExtractorError(
                f"Cannot run {self.label}: {error.strerror}.",
                f"Check that `{self._client.program} --version` works. {OR_OFFLINE}",
            ) from error

    @abstractmethod
    def _ask_in(self, folder: Path, request: Request) -> Reply: ...

    def _run(self, folder: Path, flags: list[str], stdin: str, **variables: str) -> child.Finished:
        if not (program := shutil.which(self._client.program)):
            raise ExtractorError(
                f"{self.label} is not installed: `{self._client.program}` is not on the PATH.",
                f"Install it, or choose another extractor. {OR_OFFLINE}",
            )
        command = [os.path.abspath(program), *flags]
        return child.run(command, folder, stdin, variables, self._timeout)

    @property
    def _model_flags(self) -> list[str]:
        return ["--model", self._model] if self._model else []

    def _failure(self, done: child.Finished, complaint: str, status: object = "") -> ExtractorError:
        complaint = complaint or done.err.strip()[-240:] or done.out.strip()[-240:]
        message = f"{self.label} failed: {quoted(complaint or f'exit code {done.code}')}."
        if _BUSY.search(f"{status} {complaint}"):
            return ExtractorError(message, TRY_LATER)
        if _LOGGED_OUT.search(f"{status} {complaint}"):
            return ExtractorError(message, self._client.log_in)
        if is_too_long(complaint):
            return TooLongError(message)
        return ExtractorError(
            message, f"Check that `{self._client.program}` works and is up to date. {OR_OFFLINE}"
        )


class ClaudeCode(_Client):
    def _ask_in(self, folder: Path, request: Request) -> Reply:
        flags = [
            *("-p", "--safe-mode", "--strict-mcp-config", "--no-session-persistence"),
            *("--tools", "", "--system-prompt-file", _INSTRUCTIONS, *self._model_flags),
            *("--output-format", "json", "--json-schema", json.dumps(request.schema)),
        ]
        # Left alone, it retries even a bad key for minutes.
        done = self._run(folder, flags, request.data, CLAUDE_CODE_MAX_RETRIES="2")
        result = json_object(done.out.strip().rpartition("\n")[2]) or json_object(done.out)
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
            next(iter(mapping(result.get("modelUsage"))), self._model),
            count(used.get("input_tokens"), *cached),
            count(used.get("output_tokens")),
            f"{cost:.6f}" if isinstance(cost, int | float) else None,
        )
        answer = result.get("structured_output")
        text = json.dumps(answer) if answer else string(result.get("result"))
        return Reply(text, usage, cut_off=ending == "max_tokens", refused=ending == "refusal")


class Codex(_Client):
    _FEATURES = frozenset(
        (
            *("apps", "browser_use", "computer_use", "goals", "hooks", "image_generation"),
            *("memories", "multi_agent", "plugins", "shell_snapshot", "shell_tool", "sleep_tool"),
            *("tool_suggest", "unbounded_connection_retries", "unified_exec", "view_image"),
        )
    )
    _OVERRIDES = (
        *("agents.enabled=false", 'approval_policy="never"', "notify=[]"),
        *("project_doc_max_bytes=0", "skills.include_instructions=false", 'web_search="disabled"'),
    )

    def _ask_in(self, folder: Path, request: Request) -> Reply:
        (folder / "schema.json").write_text(json.dumps(without(request.schema, "maxLength")))
        instructions = json.dumps(str(folder / _INSTRUCTIONS), ensure_ascii=False)
        overrides = [*self._OVERRIDES, f"model_instructions_file={instructions}", *self._servers()]
        flags = [
            *("exec", "--ephemeral", "--skip-git-repo-check", "--sandbox", "read-only", "--json"),
            *("--output-schema", "schema.json", *self._model_flags),
            *(part for feature in self._features(folder) for part in ("--disable", feature)),
            *(part for override in overrides for part in ("-c", override)),
        ]
        done = self._run(folder, [*flags, "-"], request.data)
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
        return Reply(text, Usage(self._model, *tokens))

    def _features(self, folder: Path) -> list[str]:
        """Those to turn off that this version has: naming another is fatal."""
        done = self._run(folder, ["features", "list"], "")
        if done.code:
            raise self._failure(done, "")
        listed = {line.partition(" ")[0] for line in done.out.splitlines()}
        return sorted(self._FEATURES & listed | {"hooks", "shell_tool"})

    def _servers(self) -> list[str]:
        """Turn off each MCP server by name. Ignoring the whole file would change the provider."""
        path = Path(os.environ.get("CODEX_HOME") or Path.home() / ".codex", "config.toml")
        try:
            config = tomllib.loads(files.read_text(path)) if path.exists() else {}
        except (ValueError, RecursionError) as error:
            raise ExtractorError(f"{path} is not valid TOML: {error}.", "Correct it.") from error
        names = mapping(config.get("mcp_servers"))
        off = ",".join(f"{json.dumps(n, ensure_ascii=False)}={{enabled=false}}" for n in names)
        return [f"mcp_servers={{{off}}}"] if off else []


_GEMINI_SETTINGS = {
    "context": {"includeDirectoryTree": False, "memoryBoundaryMarkers": []},
    "experimental": {"enableAgents": False},
    "general": {"maxAttempts": 2},
    "hooksConfig": {"enabled": False},
    "skills": {"enabled": False},
    "tools": {"core": []},
}
_GEMINI_POLICY = '[[rule]]\ntoolName = "*"\ndecision = "deny"\npriority = 999\n'


class Gemini(_Client):
    def ask(self, request: Request) -> Reply:
        try:
            return super().ask(request)
        finally:
            gemini_history.erase_extractions()

    def _ask_in(self, folder: Path, request: Request) -> Reply:
        (folder / ".gemini").mkdir()
        (folder / ".gemini/settings.json").write_text(json.dumps(_GEMINI_SETTINGS))
        (folder / "policy.toml").write_text(_GEMINI_POLICY)
        flags = [
            *("--output-format", "json", "--extensions", "none", "--policy", "policy.toml"),
            *("--allowed-mcp-server-names", "none", *self._model_flags),
            *("--prompt", "That was the input. Answer with the JSON alone."),
        ]
        done = self._run(
            folder,
            flags,
            request.data,
            # Under --skip-trust the folder's settings are ignored, and hooks fire.
            GEMINI_CLI_TRUST_WORKSPACE="true",
            GEMINI_SYSTEM_MD=str(folder / _INSTRUCTIONS),
            NO_BROWSER="true",
            # Its error reports hold the whole prompt.
            TMPDIR=str(folder),
        )
        result = _last_block(done.out) or _last_block(done.err)
        if done.code or "response" not in result:
            error = mapping(result.get("error"))
            raise self._failure(done, string(error.get("message")), error.get("code"))
        models = mapping(mapping(result.get("stats")).get("models"))
        used = [mapping(mapping(model).get("tokens")) for model in models.values()]
        usage = Usage(
            next(reversed(models), self._model),
            count(*(tokens.get("prompt") for tokens in used)),
            count(*(tokens.get(part) for tokens in used for part in ("candidates", "thoughts"))),
        )
        return Reply(string(result["response"]), usage)


def _last_block(output: str) -> dict[str, object]:
    """Gemini's indented JSON, from among the notices that it prints around it."""
    lines = f"\n{output}\n".replace("\r\n", "\n")
    start = lines.rfind("\n{\n")
    return json_object(lines[start : lines.find("\n}\n", start) + 2]) or json_object(output)


ROUTES: dict[str, Callable[[Options], Route]] = {
    "claude-code": ClaudeCode,
    "codex": Codex,
    "gemini": Gemini,
}
