"""What a comparison finds, whether rules or a model made it."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, Protocol, runtime_checkable

from mneia_tui.capture.extractors.interface import Usage
from mneia_tui.memory.item import Candidate


@dataclass(frozen=True, slots=True)
class Comparison:
    relation: Literal["repeat", "conflict", "unrelated"]
    # For a conflict, a phrase for the card. Where it names both sides, the new one is first.
    reason: str = ""


@runtime_checkable
class Judge(Protocol):
    def judge(self, pairs: Sequence[tuple[Candidate, Candidate]]) -> tuple[list[Comparison], Usage]:
        """Compare (new, old) pairs in one model call, and answer in their order."""
