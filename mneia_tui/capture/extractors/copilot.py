"""Copilot CLI as the model, stripped of all that acts."""

from __future__ import annotations

import json
import os
import re
from dataclasses import replace
from pathlib import Path

from mneia_tui.base import files
from mneia_tui.capture.accounts import read_settings
from mneia_tui.capture.extractors.call import Reply, Request, Usage, count, json_object
from mneia_tui.capture.extractors.client_route import ClientRoute, host_of
from mneia_tui.clients.copilot import CLIENT
from mneia_tui.transcripts.source import mapping, string

_is_carried_over = re.compile(r"(?i)logged_?in|token|^model$").search


class Copilot(ClientRoute):
    cheaper_model = "claude-haiku-4.5"

    @property
    def payer(self) -> str:
        return f"your account at {self._gateway}" if self._gateway else "your GitHub Copilot plan"

    @property
    def configured_model(self) -> str:
        variables = self._account.variables
        settings = read_settings(CLIENT.own_path(variables, "settings.json"))
        return variables.get("COPILOT_MODEL") or string(settings.get("model"))

    @property
    def has_cheaper(self) -> bool:
        return not self._gateway

    @property
    def _gateway(self) -> str:
        return host_of(self._account.variables.get("COPILOT_PROVIDER_BASE_URL", ""))

    def check_account(self) -> None:
        if self._account.is_incomplete and CLIENT.launch_folder_variable in os.environ:
            raise self._account.refusal(
                "it does not tell its hooks which provider it uses", "Run `mneia` in a terminal."
            )
        needed = "COPILOT_PROVIDER_" if self._gateway else CLIENT.withheld_variables
        self._account.require(name for name in self._account.lacking if name.startswith(needed))

    def _ask_in(self, folder: Path, request: Request) -> Reply:
        # It has no way to keep no session, so it gets a home that goes with the scratch folder.
        own, scratch = Path(CLIENT.own_path(self._account.variables)), folder / "home"
        scratch.mkdir()
        for name in ("config.json", "settings.json"):
            kept = {
                key: value
                for key, value in read_settings(str(own / name)).items()
                if _is_carried_over(key)
            }
            kept["disableAllHooks"] = True
            files.write_atomically(scratch / name, json.dumps(kept).encode(), 0o600)
        flags = [
            *("--available-tools", "none", "--disable-builtin-mcps", "--no-custom-instructions"),
            *("--no-auto-update", "--no-remote-export", "--output-format", "json"),
            *("--usage-output-file", "usage.json", *self._model_flags),
        ]
        # Its system prompt cannot be replaced.
        prompt = replace(request, data=f"{request.instructions}\n\nThe input:\n{request.data}")
        done = self._run(folder, flags, prompt, COPILOT_HOME=str(scratch), COPILOT_ALLOW_ALL="0")
        events = {
            e.get("type"): mapping(e.get("data")) for e in map(json_object, done.out.split("\n"))
        }
        if done.code or "assistant.message" not in events:
            error = events.get("session.error", {})
            raise self._failure(done, string(error.get("message")), error.get("statusCode"))
        models = mapping(read_settings(str(folder / "usage.json")).get("modelMetrics"))
        used = [mapping(mapping(model).get("usage")) for model in models.values()]
        usage = Usage(
            next(iter(models), self.model),
            count(*(tokens.get("inputTokens") for tokens in used)),
            count(*(tokens.get("outputTokens") for tokens in used)),
        )
        return Reply(string(events["assistant.message"].get("content")), usage)


ROUTE = Copilot
