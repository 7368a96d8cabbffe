"""What mneia remembers: an item, the evidence for it, and where it came from."""

from __future__ import annotations

from dataclasses import asdict, dataclass
from typing import Any, Literal, get_args

from mneia_tui.memory.actor import PERSON_CHANNELS
from mneia_tui.memory.journal import SHORT_ID

Kind = Literal["decision", "constraint", "dead_end", "open_question", "fact", "artifact_ref"]
Status = Literal["pending", "active", "rejected", "superseded", "disputed", "retired"]
Speaker = Literal["user", "assistant"]

KINDS: tuple[Kind, ...] = get_args(Kind)
STATUSES: tuple[Status, ...] = get_args(Status)
LIVE: tuple[Status, ...] = ("pending", "active", "disputed")

# `Provenance.extractor` of the rules' items, and of those that an agent recorded.
RULES, AGENT = "offline", "agent"
# The rules say by their confidence who stated something in so many words.
STATED_BY_PERSON, STATED_BY_ASSISTANT = 0.9, 0.7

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
    # The teammate whose session it was, if it came by sync.
    shared_by: str | None = None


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

    @property
    def by_person(self) -> bool:
        return self.via in PERSON_CHANNELS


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


@dataclass(frozen=True, slots=True)
class Wording:
    """What a person can edit."""

    kind: Kind
    title: str
    body: str = ""
    load_bearing: bool = False


@dataclass(frozen=True, slots=True)
class Doubt:
    """Why a confirmed item is put to a person again."""

    cause: Literal["stale", "aged", "challenged"]
    summary: str
    # What changed, as lines of a diff where there is one.
    detail: str = ""


@dataclass(frozen=True, slots=True)
class Side:
    """One of the versions that people gave an item without seeing each other's."""

    wording: Wording
    status: Status
    by: str
    at: str


@dataclass(frozen=True, slots=True)
class Item:
    id: str
    kind: Kind
    title: str
    body: str
    status: Status
    load_bearing: bool
    confirmed: Confirmation | None
    provenance: Provenance
    created_at: str
    changed_at: str
    needs_review: bool = False
    evidence: tuple[Evidence, ...] = ()
    conflicts_with: tuple[str, ...] = ()
    conflict_reason: str = ""
    supersedes: str | None = None
    superseded_by: str | None = None
    doubt: Doubt | None = None
    sides: tuple[Side, ...] = ()
    # Why it was rejected or retired, if someone said.
    reason: str = ""
    confidence: float = 0.5
    # Found by the rules, and not in the person's plain words. No agent is told it unconfirmed.
    guess: bool = False
    # Its status rests on a person's verdict, which only a person may change.
    decided_by_person: bool = False
    # Its last verdict was given on a teammate's machine.
    from_team: bool = False
    skipped_at: tuple[str, ...] = ()
    # A guess of rules that have since been dropped. It can be searched for, and is not asked.
    set_aside: bool = False

    @property
    def short_id(self) -> str:
        return self.id[:SHORT_ID]

    @property
    def wording(self) -> Wording:
        return Wording(self.kind, self.title, self.body, self.load_bearing)

    @property
    def is_live(self) -> bool:
        return self.status in LIVE

    def as_candidate(self) -> Candidate:
        return Candidate(
            self.kind,
            self.title,
            self.body,
            self.load_bearing,
            self.evidence,
            None,
            self.confidence,
        )

    def to_json(self) -> dict[str, Any]:
        return {
            "id": self.id,
            "kind": self.kind,
            "title": self.title,
            "body": self.body,
            "status": self.status,
            "load_bearing": self.load_bearing,
            "needs_review": self.needs_review,
            "confirmed": self.confirmed and asdict(self.confirmed),
            "conflicts_with": list(self.conflicts_with),
            "supersedes": self.supersedes,
            "superseded_by": self.superseded_by,
            "doubt": self.doubt and asdict(self.doubt),
            "sides": [asdict(side) for side in self.sides],
            "reason": self.reason or None,
            "evidence": [asdict(evidence) for evidence in self.evidence],
            "provenance": asdict(self.provenance),
            "created_at": self.created_at,
            "changed_at": self.changed_at,
        }


def kind_label(kind: str) -> str:
    return "reference" if kind == "artifact_ref" else kind.replace("_", " ")
