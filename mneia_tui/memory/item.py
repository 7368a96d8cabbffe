"""What mneia remembers: an item, the evidence for it, and where it came from."""

from __future__ import annotations

from dataclasses import asdict, dataclass
from typing import Any, Literal, get_args

Kind = Literal["decision", "constraint", "dead_end", "open_question", "fact", "artifact_ref"]
Status = Literal["pending", "active", "rejected", "superseded", "disputed", "retired"]
Speaker = Literal["user", "assistant"]

KINDS: tuple[Kind, ...] = get_args(Kind)
STATUSES: tuple[Status, ...] = get_args(Status)

MAX_TITLE = 300
MAX_BODY = 8000
MAX_QUOTE = 2000


@dataclass(frozen=True, slots=True)
class Evidence:
    """Words that support an item. `verified` means that mneia found them in the source itself."""

    quote: str
    speaker: Speaker | None = None
    verified: bool = False
    at: str | None = None
    source: str | None = None
    line: int | None = None
    client: str | None = None
    session: str | None = None
    # The key of the transcript's turn, which a fork of the session shares.
    turn: str | None = None


@dataclass(frozen=True, slots=True)
class Provenance:
    client: str | None = None
    session: str | None = None
    branch: str | None = None
    commit: str | None = None
    extractor: str | None = None
    checkpoint: str | None = None


@dataclass(frozen=True, slots=True)
class Confirmation:
    by: str
    at: str
    via: str


@dataclass(frozen=True, slots=True)
class Candidate:
    """Something proposed for memory, by an extractor, an agent or an import."""

    kind: Kind
    title: str
    body: str = ""
    load_bearing: bool = False
    evidence: tuple[Evidence, ...] = ()
    supersedes: str | None = None
    # From 0 to 1: the queue opens on the surest candidates.
    confidence: float = 0.5
