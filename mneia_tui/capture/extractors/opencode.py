"""OpenCode as the model, stripped of all that acts."""

from __future__ import annotations

import json
import re
from dataclasses import replace
from functools import cached_property, reduce
from pathlib import Path

from mneia_tui.base.machine import Machine
from mneia_tui.capture.accounts import read_settings
from mneia_tui.capture.extractors.call import Reply, Request, Usage, count, json_object
from mneia_tui.capture.extractors.client_route import INSTRUCTIONS, ClientRoute, host_of, merged
from mneia_tui.clients.opencode import CLIENT
from mneia_tui.transcripts.source import Record, mapping, string, texts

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
    @property
    def payer(self) -> str:
        if address := mapping(self._definition.get("options")).get("baseURL"):
            return f"your account at {host_of(address)}"
        return f"your account with {self._provider or 'the provider of each session'}"

    @property
    def configured_model(self) -> str:
        return string(self._settings.get("model"))

    @property
    def model(self) -> str | None:
        """In OpenCode the choice of a model is the choice of its provider."""
        ran_with = self._account.ran_with
        is_known = "provider" in ran_with and "model" in ran_with
        return super().model or ("{provider}/{model}".format_map(ran_with) if is_known else None)

    def check_account(self) -> None:
        if "provider" in self._account.merged_settings or not self._account.ran_with:
            self._account.require_proven_settings()
        named = re.findall(r"\{env:(\w+)\}", json.dumps(self._definition))
        vendor = "AWS" if "bedrock" in self._provider else re.split(r"\W", self._provider)[0]
        prefixes = (f"{vendor.upper()}_", "OPENCODE_CONFIG")
        usual = [name for name in self._account.lacking if name.startswith(prefixes)]
        self._account.require([*named, *texts(self._definition.get("env")), *usual])

    @cached_property
    def _given(self) -> Record:
        """The project's provider settings, and those in the variable that mneia's own replace."""
        content = json_object(self._account.variables.get("OPENCODE_CONFIG_CONTENT", ""))
        kept = {key: v for key, v in content.items() if "provider" in key or key == "model"}
        return merged(self._account.merged_settings, kept)

    @cached_property
    def _settings(self) -> Record:
        folder = CLIENT.folder(replace(Machine.current(), environ=self._account.variables))
        own = [read_settings(str(folder / name)) for name in ("opencode.json", "opencode.jsonc")]
        return reduce(merged, [*own, self._given])

    @property
    def _provider(self) -> str:
        return (self.model or self.configured_model).partition("/")[0]

    @property
    def _definition(self) -> Record:
        return mapping(mapping(self._settings.get("provider")).get(self._provider))

    def _ask_in(self, folder: Path, request: Request) -> Reply:
        prompt = f"{{file:{INSTRUCTIONS}}}"
        settings = {
            **self._given,
            "agent": {_AGENT: {"mode": "primary", "prompt": prompt, "permission": {"*": "deny"}}},
            "mcp": {name: {"enabled": False} for name in self._servers(folder)},
            "share": "disabled",
            "snapshot": False,
        }
        # With a title, it does not ask a model for one.
        flags = ["run", "--agent", _AGENT, "--title", _AGENT, "--format", "json"]
        variables = {**_VARIABLES, "OPENCODE_CONFIG_CONTENT": json.dumps(settings)}
        done = self._run(folder, [*flags, *self._model_flags], request, **variables)
        events = {event.get("type"): event for event in map(json_object, done.out.split("\n"))}
        if done.code or "step_finish" not in events:
            error = mapping(mapping(events.get("error", {}).get("error")).get("data"))
            raise self._failure(done, string(error.get("message")), error.get("statusCode"))
        ending = mapping(events["step_finish"].get("part"))
        used, cost = mapping(ending.get("tokens")), ending.get("cost")
        usage = Usage(
            self.model,
            count(used.get("input"), *mapping(used.get("cache")).values()),
            count(used.get("output"), used.get("reasoning")),
            f"{cost:.6f}" if isinstance(cost, int | float) else None,
        )
        text = string(mapping(events.get("text", {}).get("part")).get("text"))
        return Reply(text, usage, cut_off=ending.get("reason") == "length")

    def _servers(self, folder: Path) -> list[str]:
        """Each is turned off by name. Ignoring the person's settings would change the provider."""
        done = self._run(folder, ["debug", "config"], None, **_VARIABLES)
        if done.code or not (settings := json_object(done.out)):
            # What it printed may hold keys.
            raise self._failure(done, done.err.strip()[-240:] or "its settings cannot be read")
        return list(mapping(settings.get("mcp")))


ROUTE = OpenCode
