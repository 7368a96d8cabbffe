"""One JSON request to a model's endpoint, with the retries that its vendor asks for."""

from __future__ import annotations

import math
import time
from dataclasses import dataclass
from email.utils import mktime_tz, parsedate_tz
from typing import Any

import httpx

from mneia_tui.capture.extractors.model.call import (
    MAX_RESPONSE_BYTES,
    OR_OFFLINE,
    TRY_LATER,
    TimedOutError,
    TooLongError,
    is_too_long,
    json_object,
    quoted,
    setting,
)
from mneia_tui.capture.extractors.model.vendors import Endpoint
from mneia_tui.capture.transcripts.values import mapping, string
from mneia_tui.errors import ExtractorError

_ATTEMPTS = 3
_FIRST_PAUSE = 0.5
_LONGEST_PAUSE = 60
_CONNECT_TIMEOUT = 10
# Both vendors answer 429 for these too, and waiting does not help.
_OUT_OF_CREDIT = (b"insufficient_quota", b"spend_limit", b"credit balance", b"usage limits")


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


def post(
    endpoint: Endpoint, path: str, headers: dict[str, str], body: dict[str, Any], timeout: float
) -> dict[str, Any]:
    attempt = 0
    while True:
        pause, attempt = _FIRST_PAUSE * 2**attempt, attempt + 1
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
