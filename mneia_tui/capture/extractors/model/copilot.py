"""Copilot CLI as the model, stripped of all that acts."""

from __future__ import annotations

import json
import re
from pathlib import Path

from mneia_tui.base import files
from mneia_tui.capture.extractors.interface import Usage
from mneia_tui.capture.extractors.model.call import Reply, Request, count, json_object
from mneia_tui.capture.extractors.model.client_route import ClientRoute
from mneia_tui.capture.transcripts.discovery import small_text
from mneia_tui.capture.transcripts.values import Record, mapping, string
from mneia_tui.clients.copilot import CLIENT
from mneia_tui.clients.machine import Machine

_is_carried_over = re.compile(r"(?i)logged_?in|token|^model$").search


class Copilot(ClientRoute):
    def _ask_in(self, folder: Path, request: Request) -> Reply:
        # It has no way to keep no session, so it gets a home that goes with the scratch folder.
        own, scratch = CLIENT.folder(Machine.current()), folder / "home"
        scratch.mkdir()
        for name in ("config.json", "settings.json"):
            kept = {key: value for key, value in _read(own / name).items() if _is_carried_over(key)}
            kept["disableAllHooks"] = True
            files.write_atomically(scratch / name, json.dumps(kept).encode(), 0o600)
        flags = [
            *("--available-tools", "none", "--disable-builtin-mcps", "--no-custom-instructions"),
            *("--no-auto-update", "--no-remote-export", "--output-format", "json"),
            *("--usage-output-file", "usage.json", *self._model_flags),
        ]
        # Its system prompt cannot be replaced.
        prompt = f"{request.instructions}\n\nThe input:\n{request.data}"
        done = self._run(folder, flags, prompt, COPILOT_HOME=str(scratch), COPILOT_ALLOW_ALL="0")
        events = {
            e.get("type"): mapping(e.get("data")) for e in map(json_object, done.out.split("\n"))
        }
        if done.code or "assistant.message" not in events:
            error = events.get("session.error", {})
            raise self._failure(done, string(error.get("message")), error.get("statusCode"))
        models = mapping(_read(folder / "usage.json").get("modelMetrics"))
        used = [mapping(mapping(model).get("usage")) for model in models.values()]
        usage = Usage(
            next(iter(models), self._model),
            count(*(tokens.get("inputTokens") for tokens in used)),
            count(*(tokens.get("outputTokens") for tokens in used)),
        )
        return Reply(string(events["assistant.message"].get("content")), usage)


def _read(path: Path) -> Record:
    """Copilot begins its files with lines of comment."""
    return json_object(re.sub(r"(?m)^[ \t]*//.*", "", small_text(path)))


ROUTE = Copilot
