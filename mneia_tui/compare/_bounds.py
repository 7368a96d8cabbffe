"""A lower bound against an upper one: at odds only if they leave no room between them."""

from __future__ import annotations

import re
from typing import NamedTuple

from mneia_tui.compare._stance import Stance
from mneia_tui.compare._words import Word, stems

_LOWER = stems("> >= ≥ minimum above over more greater higher newer")
_UPPER = stems("< <= ≤ maximum below under less fewer lower older")


class Bound(NamedTuple):
    sign: Word
    value: Word

    def __str__(self) -> str:
        return f"{self.sign.text} {self.value.text}"


def facing(new: Stance, old: Stance) -> tuple[Bound, Bound] | None:
    """Each claim's bound, if they limit one thing from opposite sides."""
    ours, theirs = _bound(new), _bound(old)
    if not ours or not theirs or (ours.sign.key in _LOWER) == (theirs.sign.key in _LOWER):
        return None
    subjects = [s.topic.keys() - _LOWER - _UPPER - {"limit"} for s in (new, old)]
    units = {bound.value.key.partition("|")[2].strip("#") for bound in (ours, theirs)}
    same = subjects[0] and subjects[0] == subjects[1] and len(units) == 1
    return (ours, theirs) if same else None


def leave_no_room(one: Bound, other: Bound) -> bool:
    lower, upper = (one, other) if one.sign.key in _LOWER else (other, one)
    keys = lower.value.key, upper.value.key
    # 3.12 comes after 3.9, but 0.25 comes before 0.5.
    if all(re.fullmatch(r"(?:[1-9]\d*(?:\.\d+)?|\d+(?:\.\d+){2,})\|#?", key) for key in keys):
        low, high = ([*map(int, re.findall(r"\d{1,18}", key)), 0, 0][:3] for key in keys)
        return low >= high
    numbers = [re.search(r"-?\d+(?:\.\d+)?", key.replace(",", "")) for key in keys]
    return bool(numbers[0] and numbers[1] and float(numbers[0][0]) >= float(numbers[1][0]))


def _bound(stance: Stance) -> Bound | None:
    signs = [word for word in stance.claim.words if word.key in _LOWER or word.key in _UPPER]
    return Bound(signs[0], stance.values[0]) if len(signs) == len(stance.values) == 1 else None
