"""OpenCode as the model, stripped of all that acts."""

from __future__ import annotations

import json
from pathlib import Path

from mneia_tui.capture.extractors.interface import Usage
from mneia_tui.capture.extractors.model.call import Reply, Request, count, json_object
from mneia_tui.capture.extractors.model.client_route import INSTRUCTIONS, ClientRoute
from mneia_tui.capture.transcripts.values import mapping, string

_AGENT = "mneia-extractor"
_VARIABLES = {
    "OPENCODE_DB": ":memory:",
    "OPENCODE_DISABLE_AUTOUPDATE": "1",
    "OPENCODE_DISABLE_CLAUDE_CODE": "1",
    "OPENCODE_DISABLE_PROJECT_CONFIG": "1",
    "OPENCODE_PERMISSION": '{"*": "deny"}',
    "OPENCODE_PURE": "1",  # No plugins.
}


class OpenCode(ClientRoute):
    def _ask_in(self, folder: Path, request: Request) -> Reply:
        prompt = f"{{file:{INSTRUCTIONS}}}"
        settings = {
            "agent": {_AGENT: {"mode": "primary", "prompt": prompt, "permission": {"*": "deny"}}},
            "mcp": {name: {"enabled": False} for name in self._servers(folder)},
            "share": "disabled",
            "snapshot": False,
        }
        # With a title, it does not ask a model for one.
        flags = ["run", "--agent", _AGENT, "--title", _AGENT, "--format", "json"]
        variables = {**_VARIABLES, "OPENCODE_CONFIG_CONTENT": json.dumps(settings)}
        done = self._run(folder, [*flags, *self._model_flags], request.data, **variables)
        events = {event.get("type"): event for event in map(json_object, done.out.split("\n"))}
        if done.code or "step_finish" not in events:
            error = mapping(mapping(events.get("error", {}).get("error")).get("data"))
            raise self._failure(done, string(error.get("message")), error.get("statusCode"))
        ending = mapping(events["step_finish"].get("part"))
        used, cost = mapping(ending.get("tokens")), ending.get("cost")
        usage = Usage(
            self._model,
            count(used.get("input"), *mapping(used.get("cache")).values()),
            count(used.get("output"), used.get("reasoning")),
            f"{cost:.6f}" if isinstance(cost, int | float) else None,
        )
        text = string(mapping(events.get("text", {}).get("part")).get("text"))
        return Reply(text, usage, cut_off=ending.get("reason") == "length")

    def _servers(self, folder: Path) -> list[str]:
        """Each is turned off by name. Ignoring the person's settings would change the provider."""
        done = self._run(folder, ["debug", "config"], "", **_VARIABLES)
        if done.code or not (settings := json_object(done.out)):
            # What it printed may hold keys.
            raise self._failure(done, done.err.strip()[-240:] or "its settings cannot be read")
        return list(mapping(settings.get("mcp")))


ROUTE = OpenCode
