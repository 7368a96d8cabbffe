"""What mneia remembers: an item, the evidence for it, and where it came from."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import KW_ONLY, asdict, dataclass, fields
from typing import Any, Literal, get_args

from mneia_tui.memory.actor import FILE, PERSON_CHANNELS
from mneia_tui.memory.journal import SHORT_ID

Kind = Literal["decision", "constraint", "dead_end", "open_question", "fact", "artifact_ref"]
Status = Literal["pending", "active", "rejected", "superseded", "disputed", "retired"]
Speaker = Literal["user", "assistant"]

KINDS: tuple[Kind, ...] = get_args(Kind)
# As people type them.
KIND_NAMES = ", ".join(KINDS).replace("artifact_ref", "reference")
STATUSES: tuple[Status, ...] = get_args(Status)
LIVE: tuple[Status, ...] = ("pending", "active", "disputed")

# Values of `Provenance.extractor`. The last two are also those of `Item.source`.
RULES = "offline"
AGENT = "agent"
IMPORT = "import"
OFFER = "offer"  # mneia's offer to make a rule personal
SHARED = "shared"  # a file in `.mneia/memory/`
INSTRUCTIONS = "instructions"  # a line of AGENTS.md or its like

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
    # For what was done and not said: the quote is a command with its error, a command, or files.
    action: Literal["failed", "worked", "changed"] | None = None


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

    @property
    def role(self) -> Literal["person", "file", "script"]:
        if self.via == FILE:
            return "file"
        return "person" if self.by_person else "script"


@dataclass(frozen=True, slots=True)
class Worded:
    """What a wording, a candidate and an item have in common.

    Declare a new field here, with a default and a type that `_JSON_TYPES` lists. The journal,
    replay, JSON and exports follow from that.
    """

    kind: Kind
    title: str
    body: str = ""
    load_bearing: bool = False
    _: KW_ONLY
    # Globs from the repository's root, as in .gitignore. With none, it holds for every file.
    paths: tuple[str, ...] = ()
    # The first words of commands, such as `gh pr create`.
    commands: tuple[str, ...] = ()
    on_branch: str | None = None
    # The last day on which it holds, as 2027-01-31.
    expires: str | None = None
    # It holds in all of this user's projects, and is never shared.
    personal: bool = False
    # Matching commands and file changes are held until the agent has read it. A person sets it.
    guard: bool = False
    # The guard puts each of those calls to the person instead.
    ask: bool = False

    def __post_init__(self) -> None:
        if self.ask and not self.guard:  # Whatever takes a guard off takes this off too.
            object.__setattr__(self, "ask", False)

    @property
    def can_be_guarded(self) -> bool:
        return bool(self.paths or self.commands)

    @property
    def wording(self) -> Wording:
        return Wording(**self.wording_fields())

    def wording_fields(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in WORDING_FIELDS}


@dataclass(frozen=True, slots=True)
class Candidate(Worded):
    """Something proposed for memory, by an extractor, an agent or an import."""

    evidence: tuple[Evidence, ...] = ()
    supersedes: str | None = None
    # From 0 to 1: the queue opens on the surest candidates.
    confidence: float = 0.5
    # A model's choice between a card and a note. With None, `trust.is_worth_asking` chooses.
    is_card: bool | None = None


@dataclass(frozen=True, slots=True)
class Wording(Worded):
    """What a person can edit."""

    @classmethod
    def from_json(cls, values: Mapping[str, Any]) -> Wording:
        """Other keys are ignored, and a missing or null field has its default."""
        known: dict[str, Any] = {}
        for name in WORDING_FIELDS:
            if (value := values.get(name)) is not None:
                known[name] = tuple(value) if isinstance(value, list) else value
        return cls(**known)

    def to_json(self) -> dict[str, Any]:
        values = self.wording_fields().items()
        return {name: list(value) if isinstance(value, tuple) else value for name, value in values}

    def as_candidate(self, **more: Any) -> Candidate:
        return Candidate(**self.wording_fields(), **more)


@dataclass(frozen=True, slots=True)
class WordingField:
    json_type: type
    # Someone's words are masked, can be erased, and stay at home until they are confirmed.
    is_words: bool
    # The first four fields are in every entry, and the others only where they are set.
    is_always_written: bool
    default: object

    def accepts(self, value: object) -> bool:
        if isinstance(value, list) and not all(isinstance(part, str) for part in value):
            return False
        return isinstance(value, self.json_type)


# By annotation: the type in JSON, and whether it holds someone's words.
_JSON_TYPES: dict[object, tuple[type, bool]] = {
    "Kind": (str, False),
    "bool": (bool, False),
    "str": (str, True),
    "str | None": (str, True),
    "tuple[str, ...]": (list, True),
}
WORDING_FIELDS = {
    field.name: WordingField(*_JSON_TYPES[field.type], not field.kw_only, field.default)
    for field in fields(Wording)
}


@dataclass(frozen=True, slots=True)
class Doubt:
    """Why a confirmed item is put to a person again."""

    cause: Literal["stale", "aged", "challenged", "branch", "broken"]
    summary: str
    # What changed, as lines of a diff where there is one; or each place that broke it.
    detail: str = ""


@dataclass(frozen=True, slots=True)
class Side:
    """One of the versions that people gave an item without seeing each other's."""

    wording: Wording
    status: Status
    by: str
    at: str


@dataclass(frozen=True, slots=True, kw_only=True)
class Item(Worded):
    id: str
    status: Status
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
    # Its status rests on a person's verdict or on a shared file, so only a person may change it.
    decided_by_person: bool = False
    # Its last verdict was given on a teammate's machine.
    from_team: bool = False
    skipped_at: tuple[str, ...] = ()
    # A guess of rules that have since been dropped. It can be searched for, and is not asked.
    set_aside: bool = False
    # While it is only what a file in the checkout says: the kind of file, and its path.
    source: str | None = None
    file: str | None = None
    # Who an imported file says confirmed it. Nothing proves that, so it is unconfirmed.
    claimed_by: str | None = None
    # It was retired because that item says the same.
    merged_into: str | None = None
    # A rule that the person had to say again after it was confirmed.
    said_again: bool = False
    # Its paths before git renamed their files. It holds for these too: a rename can be taken back.
    former_paths: tuple[str, ...] = ()

    @property
    def short_id(self) -> str:
        return self.id[:SHORT_ID]

    @property
    def is_live(self) -> bool:
        return self.status in LIVE

    @property
    def is_note(self) -> bool:
        """Kept without asking, and told only when its files or commands come up."""
        is_unasked = self.status == "active" and not (self.confirmed or self.claimed_by)
        return is_unasked and bool(self.paths or self.commands)

    @property
    def is_broken(self) -> bool:
        return self.doubt is not None and self.doubt.cause == "broken"

    @property
    def times_seen(self) -> int:
        return len(sessions_of(self.evidence))

    @property
    def is_in_every_project(self) -> bool:
        """A personal candidate stays in its own project until someone decides about it."""
        return self.personal and (self.confirmed is not None or self.decided_by_person)

    @property
    def state(self) -> str:
        """As people are told it. `status` has more distinctions, for programs."""
        if not self.is_live:
            return "gone"
        return "waiting" if self.needs_review else "confirmed" if self.confirmed else "unreviewed"

    @property
    def flag(self) -> str:
        """Why it waits, if that is more than being new."""
        if self.conflicts_with or self.status == "disputed":
            return "conflict"
        if self.doubt:
            return "broken" if self.is_broken else "in doubt"
        return "said again" if self.said_again else ""

    def as_candidate(self) -> Candidate:
        return self.wording.as_candidate(evidence=self.evidence, confidence=self.confidence)

    def to_json(self) -> dict[str, Any]:
        return {
            "id": self.id,
            **self.wording.to_json(),
            "status": self.status,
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
            "from_file": self.file,
            "created_at": self.created_at,
            "changed_at": self.changed_at,
        }


def sessions_of(evidence: Iterable[Evidence]) -> set[str]:
    """The sessions that hold these words. A chat export has only its file for a name."""
    return {
        source.session or source.source or ""
        for source in evidence
        if source.turn or source.session
    }


def statuses_named(name: str | None) -> tuple[str, ...]:
    """For a filter: one status, "all", or by default the live ones."""
    if name == "all":
        return ()
    return (name,) if name else LIVE


def kind_label(kind: str) -> str:
    return "reference" if kind == "artifact_ref" else kind.replace("_", " ")


@dataclass(frozen=True, slots=True)
class Refusal:
    """An input that was left out, while the others were kept."""

    # "item 3" or "line 3", with its title where it has one.
    place: str
    message: str
    fix: str

    def __str__(self) -> str:
        return f"{self.place}: {self.message} {self.fix}"
