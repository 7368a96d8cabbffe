"""One question to a model and its answer on any route, and the `[extractor]` settings."""

from __future__ import annotations

import json
from collections.abc import Callable, Mapping
from dataclasses import dataclass, fields, replace
from typing import Any, Protocol
from urllib.parse import urlsplit

from mneia_tui import clients
from mneia_tui.base import settings
from mneia_tui.base.addresses import is_loopback, is_plain_address
from mneia_tui.errors import BadInputError, ExtractorError
from mneia_tui.text.plaintext import one_line, shorten
from mneia_tui.text.redaction import redact
from mneia_tui.transcripts.source import parse

OFFLINE = "offline"
# Each session is read by the client that ran it.
OWN = "own"
CLIENTS = tuple(client.name for client in clients.every() if client.vendor)
ENDPOINTS = ("openai", "anthropic")
NAMES = (OFFLINE, OWN, *CLIENTS, *ENDPOINTS)


@dataclass(frozen=True, slots=True)
class Options:
    name: str = OFFLINE
    model: str | None = None
    url: str | None = None
    key_variable: str | None = None
    daily_tokens: int = settings.SETTINGS["extractor.daily_tokens"].default
    chunk_tokens: int | None = None
    timeout: float = settings.SETTINGS["extractor.timeout"].default
    # Use the client's cheaper model, where it has one.
    cheaper: bool = False
    # The person agreed that a model may see what the agent did. Earlier offers did not ask that.
    actions: bool = False

    def for_route(self, name: str) -> Options:
        """These options on another route. A model, an address and a key stay with their own."""
        unclaimed = self.name == OFFLINE and (self.url is None or name in ENDPOINTS)
        if name == self.name or unclaimed:
            return replace(self, name=name)
        return replace(self, name=name, model=None, url=None, key_variable=None)


def load_options() -> Options:
    return parse_options(settings.table("extractor"))


def parse_options(table: Mapping[str, Any]) -> Options:
    """A misspelt `url` would send the text elsewhere, so an unknown key is an error."""
    known = [field.name for field in fields(Options)]
    if unknown := table.keys() - known:
        raise BadInputError(
            f"extractor.{min(unknown)} in {settings.path()} is not a setting.",
            f"Use one of: {', '.join(known)}.",
        )
    if table.get("name", OFFLINE) not in NAMES:
        raise settings.refusal("extractor.name", f"one of: {', '.join(NAMES)}")
    if "url" in table and not is_plain_address(table["url"]):
        raise settings.refusal(
            "extractor.url", "an http or https address with no password or query"
        )
    return Options(**{key: settings.checked(f"extractor.{key}", v) for key, v in table.items()})


@dataclass(frozen=True, slots=True)
class Endpoint:
    label: str
    url: str
    key_variable: str | None
    model: str | None

    @property
    def is_local(self) -> bool:
        return is_loopback(urlsplit(self.url).hostname or "")


_ENDPOINTS = {
    "openai": Endpoint("OpenAI", "https://api.openai.com/v1", "OPENAI_API_KEY", "gpt-5.4-mini"),
    "anthropic": Endpoint(
        "Anthropic", "https://api.anthropic.com", "ANTHROPIC_API_KEY", "claude-haiku-5-5"
    ),
}


def endpoint_for(options: Options) -> Endpoint:
    """Where an HTTP route sends. A vendor's key goes to no other address unless it is named."""
    vendor = _ENDPOINTS[options.name]
    url = (options.url or vendor.url).rstrip("/")
    if urlsplit(url)[:2] == urlsplit(vendor.url)[:2]:
        key_variable = options.key_variable or vendor.key_variable
        return Endpoint(vendor.label, url, key_variable, options.model or vendor.model)
    return Endpoint(urlsplit(url).netloc, url, options.key_variable, options.model)


Schema = dict[str, Any]

OR_OFFLINE = "`mneia checkpoint --extractor offline` reads these turns without a model."
TRY_LATER = "Nothing is lost: the next checkpoint tries again."
MAX_RESPONSE_BYTES = 4 * 2**20
MAX_ANSWER_TOKENS = 8192


@dataclass(frozen=True, slots=True)
class Request:
    instructions: str
    data: str
    schema: Schema
    # The room for the answer, thinking included. A server counts it against its context.
    answer_tokens: int = MAX_ANSWER_TOKENS
    # Raises if the person no longer agrees. A route calls it last thing before each attempt.
    check_consent: Callable[[], None] = lambda: None

    @property
    def tokens(self) -> int:
        return estimate_tokens(self.instructions + self.data)


@dataclass(frozen=True, slots=True)
class Usage:
    """What one model call cost. Tokens that the route does not report are estimated."""

    model: str | None = None
    tokens_in: int | None = None
    tokens_out: int | None = None
    dollars: str | None = None


@dataclass(frozen=True, slots=True)
class Reply:
    text: str
    usage: Usage
    cut_off: bool = False
    refused: bool = False


class Route(Protocol):
    @property
    def label(self) -> str: ...

    @property
    def chunk_tokens(self) -> int:
        """How much of a transcript one request holds, unless the settings say."""

    def ask(self, request: Request) -> Reply: ...


class TooLongError(ExtractorError):
    """The request or its answer did not fit, and a smaller one may."""

    def __init__(self, message: str) -> None:
        super().__init__(message, f"Choose a model with a larger context. {OR_OFFLINE}")


class CutOffError(TooLongError):
    """The answer needed more room than it was given."""


class TimedOutError(ExtractorError):
    """The model may have done the work, and billed for it."""

    def __init__(self, label: str, seconds: float) -> None:
        super().__init__(
            f"{label} gave no answer within {seconds:g} s.",
            f"{TRY_LATER} If it keeps happening, raise {setting('timeout')}.",
        )


def setting(name: str) -> str:
    return f"extractor.{name} in {settings.path()}"


def estimate_tokens(text: str) -> int:
    return len(text.encode(errors="replace")) // 3 + 1


def as_data(value: object) -> str:
    """JSON in which the text can neither end its own frame nor name a file to a client.

    Claude Code and Gemini CLI attach any file that a prompt mentions as `@path`, tools or no tools.
    """
    text = json.dumps(value, ensure_ascii=False).replace("@", "\\u0040")
    return text.encode(errors="replace").decode()


def without(schema: Any, *keywords: str) -> Any:
    """A schema less the bounds that a vendor rejects. Answers are held to them all the same."""
    if not isinstance(schema, dict):
        return schema
    return {key: without(part, *keywords) for key, part in schema.items() if key not in keywords}


def with_optional(schema: Any, *names: str) -> Any:
    """A schema that does not require these fields. OpenAI's strict mode takes no such schema."""
    if not isinstance(schema, dict):
        return schema
    loosened = {key: with_optional(part, *names) for key, part in schema.items()}
    if "required" in schema:
        loosened["required"] = [name for name in schema["required"] if name not in names]
    return loosened


def quoted(complaint: str) -> str:
    """Another program's complaint, fit to show and to store."""
    return shorten(one_line(redact(complaint[:4000])), 240).rstrip(".") or "no reason given"


def is_too_long(complaint: str) -> bool:
    signs = ("context length", "context_length", "context size", "context window", "too long")
    others = ("maximum number of tokens", "max_model_len", "max_new_tokens", "is too large")
    return any(sign in complaint.lower() for sign in (*signs, *others))


def count(*figures: object) -> int | None:
    """The sum of the token counts that a route reported, or None if it reported none."""
    known = [figure for figure in figures if type(figure) is int and 0 <= figure < 10**9]
    return sum(known) if known else None


def json_object(text: str | bytes) -> dict[str, Any]:
    """The object in a JSON text, or an empty one."""
    return parse(text) or {}
