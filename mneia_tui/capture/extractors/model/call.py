"""One question to a model and its answer, the same on every route."""

from __future__ import annotations

import json
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Protocol

from mneia_tui.base import settings
from mneia_tui.capture.extractors.interface import Usage
from mneia_tui.capture.transcripts.values import parse
from mneia_tui.errors import ExtractorError
from mneia_tui.text.plaintext import one_line, shorten
from mneia_tui.text.redaction import redact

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
