"""The two HTTP routes: OpenAI's chat completions, which most servers speak, and Anthropic's."""

from __future__ import annotations

import math
import os
import re
import time
from collections.abc import Callable
from dataclasses import dataclass
from email.utils import mktime_tz, parsedate_tz
from typing import Any

import httpx

from mneia_tui.capture.extractors.call import (
    MAX_RESPONSE_BYTES,
    OR_OFFLINE,
    TRY_LATER,
    Endpoint,
    Options,
    Reply,
    Request,
    Route,
    TimedOutError,
    TooLongError,
    Usage,
    count,
    endpoint_for,
    is_too_long,
    json_object,
    quoted,
    setting,
    without,
)
from mneia_tui.errors import ExtractorError
from mneia_tui.transcripts.source import mapping, mappings, string

_ATTEMPTS = 3
_FIRST_PAUSE = 0.5
_LONGEST_PAUSE = 60
_CONNECT_TIMEOUT = 10
# Both vendors answer 429 for these too, and waiting does not help.
_OUT_OF_CREDIT = (b"insufficient_quota", b"spend_limit", b"credit balance", b"usage limits")


class _Endpoint:
    def __init__(self, options: Options) -> None:
        self._endpoint = endpoint_for(options)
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

    def _post(
        self, request: Request, path: str, headers: dict[str, str], body: dict[str, Any]
    ) -> dict[str, Any]:
        model = {"model": self._endpoint.model} if self._endpoint.model else {}
        return _post_with_retries(
            self._endpoint, path, headers, {**model, **body}, self._timeout, request.check_consent
        )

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
        # Ollama's models think unless told not to, and use up the small room for the answer.
        self._stops_thinking = self._endpoint.url.startswith("http:")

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
                return self._post(request, path, headers, self._body(request))
            except RejectedError as error:
                about_schema = "response_format" in error.complaint or "schema" in error.complaint
                if self._limit == "max_tokens" and "max_completion_tokens" in error.complaint:
                    self._limit = "max_completion_tokens"
                elif self._takes_schema and about_schema:
                    self._takes_schema = False
                elif self._stops_thinking and re.search("reasoning|think", error.complaint):
                    self._stops_thinking = False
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
        if self._stops_thinking:
            body["reasoning_effort"] = "none"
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
        answer = self._post(request, "/messages" if url.endswith("/v1") else path, headers, body)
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


class RejectedError(ExtractorError):
    """The endpoint does not take the request as it is written."""

    complaint = ""


@dataclass(frozen=True, slots=True)
class _Response:
    status: int
    headers: httpx.Headers
    content: bytes

    @property
    def out_of_credit(self) -> bool:
        return self.status == 402 or any(sign in self.content for sign in _OUT_OF_CREDIT)

    @property
    def may_pass(self) -> bool:
        if self.out_of_credit or self.headers.get("x-should-retry") == "false":
            return False
        return self.status in (408, 409, 429) or self.status >= 500


def _post_with_retries(
    endpoint: Endpoint,
    path: str,
    headers: dict[str, str],
    body: dict[str, Any],
    timeout: float,
    check_consent: Callable[[], None],
) -> dict[str, Any]:
    attempt = 0
    while True:
        pause, attempt = _FIRST_PAUSE * 2**attempt, attempt + 1
        check_consent()
        try:
            response = _send(endpoint, path, headers, body, timeout)
        except (httpx.ReadTimeout, httpx.WriteTimeout) as error:
            raise TimedOutError(endpoint.label, timeout) from error
        except (httpx.ReadError, httpx.WriteError, httpx.RemoteProtocolError) as error:
            if attempt == _ATTEMPTS:
                raise ExtractorError(f"{endpoint.label} hung up.", TRY_LATER) from error
        # Proxy and certificate variables that httpx cannot use give the last three.
        except (httpx.HTTPError, httpx.InvalidURL, ImportError, OSError, ValueError) as error:
            check = "Start the server" if endpoint.is_local else "Check the network and the proxy"
            raise ExtractorError(
                f"Cannot reach {endpoint.url}: {quoted(str(error))}.",
                f"{check}, or correct {setting('url')}.",
            ) from error
        else:
            if response.status == 200:
                return json_object(response.content)
            asked = _retry_after(response.headers)
            if not response.may_pass or attempt == _ATTEMPTS or asked > _LONGEST_PAUSE:
                raise _explained(endpoint, response, headers)
            pause = asked or pause
        time.sleep(pause)


def _send(
    endpoint: Endpoint, path: str, headers: dict[str, str], body: dict[str, Any], timeout: float
) -> _Response:
    deadline, content = time.monotonic() + timeout, bytearray()
    with httpx.stream(
        "POST",
        endpoint.url + path,
        headers=headers,
        json=body,
        timeout=httpx.Timeout(timeout, connect=min(timeout, _CONNECT_TIMEOUT)),
        # What is meant to stay on this machine goes through no proxy.
        trust_env=not endpoint.is_local,
    ) as response:
        for part in response.iter_bytes():
            content += part
            # httpx times each read, and some servers send blank lines while they work.
            if time.monotonic() > deadline:
                raise TimedOutError(endpoint.label, timeout)
            if len(content) > MAX_RESPONSE_BYTES:
                raise ExtractorError(
                    f"{endpoint.label} sent more than {MAX_RESPONSE_BYTES >> 20} MiB.",
                    f"Check {setting('url')}.",
                )
    return _Response(response.status_code, response.headers, bytes(content))


def _retry_after(headers: httpx.Headers) -> float:
    """The seconds that the server asks for, as a number or a date; 0 if it does not say."""
    text = headers.get("retry-after", "")
    try:
        date = parsedate_tz(text)
        seconds = mktime_tz(date) - time.time() if date else float(text)
    except (ValueError, OverflowError):
        return 0
    return max(seconds, 0) if math.isfinite(seconds) else 0


def _explained(endpoint: Endpoint, response: _Response, sent: dict[str, str]) -> ExtractorError:
    error = json_object(response.content).get("error")
    complaint = string(mapping(error).get("message")) or string(error)
    complaint = complaint or response.content.decode(errors="replace")
    for name in sent.keys() & {"authorization", "x-api-key"}:
        complaint = complaint.replace(sent[name].removeprefix("Bearer "), "[key]")
    status = response.status
    message = f"{endpoint.label} answered {status}: {quoted(complaint)}."
    if response.out_of_credit:
        return ExtractorError(message, f"Add credit, or raise the account's limit. {OR_OFFLINE}")
    if status in (401, 403):
        if variable := endpoint.key_variable:
            return ExtractorError(message, f"Set {variable} to a key that may use this model.")
        return ExtractorError(message, f"Name the key's variable as {setting('key_variable')}.")
    if status == 413 or (status != 429 and is_too_long(complaint)):
        return TooLongError(message)
    if status in (408, 409, 429) or status >= 500:
        wait = math.ceil(_retry_after(response.headers))
        return ExtractorError(message, (f"It asks to wait {wait:,} s. " * bool(wait)) + TRY_LATER)
    rejected = RejectedError(message, f"Check extractor.url and {setting('model')}.")
    rejected.complaint = complaint if status in (400, 422) else ""
    return rejected
