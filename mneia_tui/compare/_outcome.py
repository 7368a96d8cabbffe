"""What a comparison finds, whether rules or a model made it."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal, Protocol


@dataclass(frozen=True, slots=True)
class Comparison:
    relation: Literal["repeat", "conflict", "unrelated"]
    # For a conflict, a phrase for the card. Where it names both sides, the new one is first.
    reason: str = ""


class Statement(Protocol):
    """What is compared: an item, a candidate or an edit."""

    @property
    def kind(self) -> str: ...
    @property
    def title(self) -> str: ...
    @property
    def body(self) -> str: ...
