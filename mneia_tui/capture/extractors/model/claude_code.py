"""Claude Code as the model, stripped of all that acts."""

from __future__ import annotations

import json
from pathlib import Path

from mneia_tui.capture.extractors.interface import Usage
from mneia_tui.capture.extractors.model.call import (
    Reply,
    Request,
    count,
    json_object,
    with_optional,
)
from mneia_tui.capture.extractors.model.client_route import INSTRUCTIONS, ClientRoute
from mneia_tui.capture.transcripts.values import mapping, string


class ClaudeCode(ClientRoute):
    def _ask_in(self, folder: Path, request: Request) -> Reply:
        # It checks the answer itself, and would pay for another over a missing empty scope.
        schema = with_optional(request.schema, "paths", "commands", "personal")
        flags = [
            *("-p", "--safe-mode", "--strict-mcp-config", "--no-session-persistence"),
            *("--tools", "", "--system-prompt-file", INSTRUCTIONS, *self._model_flags),
            *("--output-format", "json", "--json-schema", json.dumps(schema)),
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


ROUTE = ClaudeCode
