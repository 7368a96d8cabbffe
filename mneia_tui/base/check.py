"""One line of the doctor's report."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal

from mneia_tui.errors import MneiaError

Status = Literal["ok", "warn", "fail"]


@dataclass(frozen=True, slots=True)
class Check:
    name: str
    status: Status
    message: str
    fix: str | None = None

    @classmethod
    def failed(cls, name: str, error: MneiaError) -> Check:
        return cls(name, "fail", error.message, error.fix)
