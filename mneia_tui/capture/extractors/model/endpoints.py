"""The two HTTP routes: OpenAI's chat completions, which most servers speak, and Anthropic's."""

from __future__ import annotations

import os
from collections.abc import Callable
from typing import Any

from mneia_tui.capture.extractors.interface import Usage
from mneia_tui.capture.extractors.model import http, vendors
from mneia_tui.capture.extractors.model.call import (
    Reply,
    Request,
    Route,
    count,
    quoted,
    setting,
    without,
)
from mneia_tui.capture.extractors.model.options import Options
from mneia_tui.capture.transcripts.values import mapping, mappings, string
from mneia_tui.errors import ExtractorError


class _Endpoint:
    def __init__(self, options: Options) -> None:
        self._endpoint = vendors.endpoint(options)
        self._timeout = options.timeout
        self.label = self._endpoint.label
        # Plain HTTP means a server of one's own. Ollama's context can be as small as 4,096
        # tokens, and it drops what does not fit without a word.
        self.chunk_tokens = 2000 if self._endpoint.url.startswith("http:") else 16_000

    def _key(self) -> str | None:
        if not (variable := self._endpoint.key_variable):
            return None
        key = os.environ.get(variable, "").strip()
        if not key or not (key.isascii() and key.isprintable()):
            raise ExtractorError(
                f"{variable} {'does not hold a key' if key else 'is not set'}.",
                f"Export {variable} with your key for {self.label}, also where your agent starts.",
            )
        return key

    def _post(self, path: str, headers: dict[str, str], body: dict[str, Any]) -> dict[str, Any]:
        model = {"model": self._endpoint.model} if self._endpoint.model else {}
        return http.post(self._endpoint, path, headers, {**model, **body}, self._timeout)

    def _not_a_reply(self, answer: dict[str, Any]) -> ExtractorError:
        complaint = string(mapping(answer.get("error")).get("message"))
        return ExtractorError(
            f"{self.label} did not answer as a model does: {quoted(complaint)}.",
            f"Check {setting('url')}.",
        )


class OpenAI(_Endpoint):
    def __init__(self, options: Options) -> None:
        super().__init__(options)
        # OpenAI has replaced `max_tokens`, and Ollama knows no other name.
        self._limit = "max_completion_tokens" if self.label == "OpenAI" else "max_tokens"
        self._takes_schema = True

    def ask(self, request: Request) -> Reply:
        answer = self._complete(request)
        if not (choices := mappings(answer.get("choices"))):
            raise self._not_a_reply(answer)
        message, ending = mapping(choices[0].get("message")), choices[0].get("finish_reason")
        used = mapping(answer.get("usage"))
        return Reply(
            string(message.get("content")),
            Usage(
                _model(answer),
                count(used.get("prompt_tokens")),
                count(used.get("completion_tokens")),
            ),
            cut_off=ending == "length",
            refused=ending == "content_filter" or bool(message.get("refusal")),
        )

    def _complete(self, request: Request) -> dict[str, Any]:
        """Compatible servers differ, and say how: ask again without what one rejects."""
        key = self._key()
        headers = {"authorization": f"Bearer {key}"} if key else {}
        path = "" if self._endpoint.url.endswith("/chat/completions") else "/chat/completions"
        while True:
            try:
                return self._post(path, headers, self._body(request))
            except http.RejectedError as error:
                about_schema = "response_format" in error.complaint or "schema" in error.complaint
                if self._limit == "max_tokens" and "max_completion_tokens" in error.complaint:
                    self._limit = "max_completion_tokens"
                elif self._takes_schema and about_schema:
                    self._takes_schema = False
                else:
                    raise

    def _body(self, request: Request) -> dict[str, Any]:
        body: dict[str, Any] = {
            "messages": [
                {"role": "system", "content": request.instructions},
                {"role": "user", "content": request.data},
            ],
            self._limit: request.answer_tokens,
        }
        if self._takes_schema:
            shape = {"name": "answer", "strict": True, "schema": request.schema}
            body["response_format"] = {"type": "json_schema", "json_schema": shape}
        return body


class Anthropic(_Endpoint):
    def ask(self, request: Request) -> Reply:
        key = self._key()
        headers = {"anthropic-version": "2023-06-01", **({"x-api-key": key} if key else {})}
        schema = without(request.schema, "maxItems", "maxLength")
        body = {
            "system": request.instructions,
            "messages": [{"role": "user", "content": request.data}],
            "max_tokens": request.answer_tokens,
            "output_config": {"format": {"type": "json_schema", "schema": schema}},
        }
        url = self._endpoint.url
        path = "" if url.endswith("/v1/messages") else "/v1/messages"
        answer = self._post("/messages" if url.endswith("/v1") else path, headers, body)
        if not isinstance(answer.get("content"), list):
            raise self._not_a_reply(answer)
        used, ending = mapping(answer.get("usage")), answer.get("stop_reason")
        cached = (used.get("cache_read_input_tokens"), used.get("cache_creation_input_tokens"))
        return Reply(
            "".join(string(block.get("text")) for block in mappings(answer["content"])),
            Usage(
                _model(answer),
                count(used.get("input_tokens"), *cached),
                count(used.get("output_tokens")),
            ),
            cut_off=ending in ("max_tokens", "model_context_window_exceeded"),
            refused=ending == "refusal",
        )


def _model(answer: dict[str, Any]) -> str | None:
    # llama-server answers with its model's path, which may hold the person's home.
    name = string(answer.get("model"))
    return (os.path.basename(name) if os.path.isabs(name) else name)[:200] or None


ROUTES: dict[str, Callable[[Options], Route]] = {"openai": OpenAI, "anthropic": Anthropic}
