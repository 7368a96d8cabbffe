"""What the offline extractor and the model routes have in common."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Protocol, runtime_checkable

from mneia_tui.capture.extractors.call import Usage
from mneia_tui.memory.item import Candidate
from mneia_tui.transcripts.turn import Turn

if TYPE_CHECKING:
    from mneia_tui.capture.actions import Action
    from mneia_tui.capture.extractors.check import Breach, Check
    from mneia_tui.memory.compare import Comparison


@dataclass(frozen=True, slots=True)
class Passage:
    """The unread part of a session. What was said, and each call that failed, is masked."""

    turns: Sequence[Turn]
    # The turns just before. They were read last time, so they only explain the new ones.
    context: Sequence[Turn] = ()
    # This session's live items by id, in case a new turn takes one back. Kept current between
    # parts. A confirmed item that is taken back is put to the person again.
    earlier: Mapping[str, Candidate] = field(default_factory=dict)
    # What the agent did, by turn. Empty unless the person agreed that a model may see it.
    actions: Mapping[str, Action] = field(default_factory=dict)
    # The confirmed rules that bear on it, and the work to hold against them. Likewise.
    check: Check | None = None


@dataclass(frozen=True, slots=True)
class Extraction:
    """What was found in the next `covered` turns of a passage.

    An extractor fills in `quote` and `turn` of each piece of evidence, the main one first. The
    checkpoint finds the quote in the transcript and takes speaker, time and line from there.
    """

    covered: int
    candidates: Sequence[Candidate] = ()
    # Ids from `Passage.earlier` that these turns took back.
    withdrawn: Sequence[str] = ()
    usage: Usage | None = None
    broken: Sequence[Breach] = ()


class Extractor(Protocol):
    @property
    def name(self) -> str: ...

    def extract(self, passage: Passage) -> Iterator[Extraction]:
        """Yield the passage's findings in order, in one part or several.

        Each part is stored before the next is asked for. After an `ExtractorError` the turns not
        yet covered stay unread, and the next checkpoint offers them again.
        """


@runtime_checkable
class Judge(Protocol):
    """An extractor that can also compare items."""

    def judge(self, pairs: Sequence[tuple[Candidate, Candidate]]) -> tuple[list[Comparison], Usage]:
        """Compare (new, old) pairs in one model call, and answer in their order."""
