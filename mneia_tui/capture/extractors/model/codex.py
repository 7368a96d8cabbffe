"""Codex as the model, stripped of all that acts."""

from __future__ import annotations

import json
import tomllib
from pathlib import Path

from mneia_tui.base import files
from mneia_tui.capture.extractors.interface import Usage
from mneia_tui.capture.extractors.model.call import Reply, Request, count, json_object, without
from mneia_tui.capture.extractors.model.client_route import INSTRUCTIONS, ClientRoute
from mneia_tui.capture.transcripts.values import mapping, string
from mneia_tui.clients.codex import CLIENT
from mneia_tui.clients.machine import Machine
from mneia_tui.errors import ExtractorError


class Codex(ClientRoute):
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
        instructions = json.dumps(str(folder / INSTRUCTIONS), ensure_ascii=False)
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
        path = CLIENT.user_files(Machine.current())[1]
        try:
            config = tomllib.loads(files.read_text(path)) if path.exists() else {}
        except (ValueError, RecursionError) as error:
            raise ExtractorError(f"{path} is not valid TOML: {error}.", "Correct it.") from error
        names = mapping(config.get("mcp_servers"))
        off = ",".join(f"{json.dumps(n, ensure_ascii=False)}={{enabled=false}}" for n in names)
        return [f"mcp_servers={{{off}}}"] if off else []


ROUTE = Codex
