"""Costs and their limits. Dollars are decimal text, added and compared without rounding."""

from __future__ import annotations

import decimal
import re
from dataclasses import asdict, dataclass
from decimal import Decimal
from typing import Any, TypeGuard

# The largest integer that every JSON reader holds exactly.
MAX_TOKENS = 2**53 - 1

_DOLLARS = re.compile(r"[0-9]+(?:\.[0-9]+)?")
# The default context rounds at 28 digits.
_EXACT = decimal.Context(decimal.MAX_PREC, Emin=decimal.MIN_EMIN, Emax=decimal.MAX_EMAX)


def is_tokens(value: object) -> TypeGuard[int]:
    return type(value) is int and 0 <= value <= MAX_TOKENS


def is_dollars(value: object) -> TypeGuard[str]:
    return isinstance(value, str) and _DOLLARS.fullmatch(value) is not None


@dataclass(frozen=True, slots=True)
class Cost:
    tokens_in: int = 0
    tokens_out: int = 0
    dollars: str = "0"

    @property
    def is_well_formed(self) -> bool:
        return is_tokens(self.tokens_in) and is_tokens(self.tokens_out) and is_dollars(self.dollars)

    def __add__(self, other: Cost) -> Cost:
        dollars = _EXACT.normalize(_EXACT.add(Decimal(self.dollars), Decimal(other.dollars)))
        return Cost(
            self.tokens_in + other.tokens_in, self.tokens_out + other.tokens_out, f"{dollars:f}"
        )

    def to_json(self) -> dict[str, Any]:
        return asdict(self)


@dataclass(frozen=True, slots=True)
class Budget:
    """Inclusive limits. None is no limit."""

    max_tokens_in: int | None = None
    max_tokens_out: int | None = None
    max_dollars: str | None = None

    def overrun(self, cost: Cost) -> str | None:
        """The first limit that a well-formed cost is over, in words."""
        for spent, limit, unit in (
            (cost.tokens_in, self.max_tokens_in, "tokens in"),
            (cost.tokens_out, self.max_tokens_out, "tokens out"),
            (cost.dollars, self.max_dollars, "dollars"),
        ):
            if limit is not None and Decimal(spent) > Decimal(limit):
                return f"it costs {spent} {unit}, and the limit is {limit}"
        return None

    def to_json(self) -> dict[str, Any]:
        return {name: limit for name, limit in asdict(self).items() if limit is not None}
