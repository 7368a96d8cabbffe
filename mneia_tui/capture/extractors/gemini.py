"""Gemini CLI as the model, stripped of all that acts."""

from __future__ import annotations

import json
import os
import shutil
from contextlib import suppress
from pathlib import Path

from mneia_tui.base import files
from mneia_tui.capture.accounts import own_settings
from mneia_tui.capture.extractors.call import Reply, Request, Usage, count, json_object
from mneia_tui.capture.extractors.client_route import INSTRUCTIONS, ClientRoute, host_of, merged
from mneia_tui.clients.gemini import CLIENT
from mneia_tui.errors import MneiaError
from mneia_tui.transcripts.discovery import SCRATCH_PREFIX
from mneia_tui.transcripts.source import Record, mapping, string

_SETTINGS = {
    "context": {"includeDirectoryTree": False, "memoryBoundaryMarkers": []},
    "experimental": {"enableAgents": False},
    "general": {"maxAttempts": 2},
    "hooksConfig": {"enabled": False},
    "skills": {"enabled": False},
    "tools": {"core": []},
}
_PAYERS = {"gemini-api-key": "your Gemini API key", "vertex-ai": "your Google Vertex AI account"}
_POLICY = '[[rule]]\ntoolName = "*"\ndecision = "deny"\npriority = 999\n'


class Gemini(ClientRoute):
    cheaper_model = "flash"

    @property
    def payer(self) -> str:
        if address := self._account.variables.get("GOOGLE_GEMINI_BASE_URL"):
            return f"your account at {host_of(address)}"
        login = mapping(mapping(self._settings.get("security")).get("auth")).get("selectedType")
        return _PAYERS.get(string(login), "your Google login's licence")

    @property
    def configured_model(self) -> str:
        named = mapping(self._settings.get("model")).get("name")
        return self._account.variables.get("GEMINI_MODEL") or string(named)

    @property
    def _settings(self) -> Record:
        return merged(own_settings(CLIENT, self._account.variables), self._account.merged_settings)

    def check_account(self) -> None:
        lacking = self._account.lacking
        self._account.require(name for name in lacking if name.startswith(CLIENT.account_variables))
        if "auth" in mapping(self._account.merged_settings.get("security")):
            self._account.require_proven_settings()

    def ask(self, request: Request) -> Reply:
        try:
            return super().ask(request)
        finally:
            _erase_extractions(Path(CLIENT.own_path(self._account.variables)))

    def _ask_in(self, folder: Path, request: Request) -> Reply:
        (folder / ".gemini").mkdir()
        project = self._account.merged_settings
        settings = _SETTINGS | {
            "security": {"auth": mapping(mapping(project.get("security")).get("auth"))},
            "model": {key: v for key, v in mapping(project.get("model")).items() if key == "name"},
        }
        (folder / ".gemini/settings.json").write_text(json.dumps(settings))
        (folder / "policy.toml").write_text(_POLICY)
        flags = [
            *("--output-format", "json", "--extensions", "none", "--policy", "policy.toml"),
            *("--allowed-mcp-server-names", "none", *self._model_flags),
            *("--prompt", "That was the input. Answer with the JSON alone."),
        ]
        done = self._run(
            folder,
            flags,
            request,
            # Under --skip-trust the folder's settings are ignored, and hooks fire.
            GEMINI_CLI_TRUST_WORKSPACE="true",
            GEMINI_SYSTEM_MD=str(folder / INSTRUCTIONS),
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
            next(reversed(models), self.model),
            count(*(tokens.get("prompt") for tokens in used)),
            count(*(tokens.get(part) for tokens in used for part in ("candidates", "thoughts"))),
        )
        return Reply(string(result["response"]), usage)


def _last_block(output: str) -> dict[str, object]:
    """Gemini's indented JSON, from among the notices that it prints around it."""
    lines = f"\n{output}\n".replace("\r\n", "\n")
    start = lines.rfind("\n{\n")
    return json_object(lines[start : lines.find("\n}\n", start) + 2]) or json_object(output)


def _erase_extractions(root: Path) -> None:
    """Gemini saves every session and registers every folder. Remove those of past extractions."""
    for marker in list(root.glob(f"*/{SCRATCH_PREFIX}*/.project_root")):
        with suppress(OSError, ValueError):
            if _is_finished(marker.read_text(encoding="utf-8").strip()):
                shutil.rmtree(marker.parent)
    # Gemini's own lock. If it is held, the next extraction tidies up.
    lock = root / "projects.json.lock"
    with suppress(OSError, MneiaError):
        lock.mkdir()
        try:
            _unregister(root / "projects.json")
        finally:
            lock.rmdir()


def _unregister(registry: Path) -> None:
    content = json_object(registry.read_bytes())
    projects = mapping(content.get("projects"))
    kept = {folder: name for folder, name in projects.items() if not _is_finished(folder)}
    if kept != projects:
        files.write_atomically(
            registry, json.dumps({**content, "projects": kept}, indent=2).encode()
        )


def _is_finished(folder: str) -> bool:
    return os.path.basename(folder).startswith(SCRATCH_PREFIX) and not os.path.exists(folder)


ROUTE = Gemini
