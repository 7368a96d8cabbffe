"""Putting candidates' nearest items to a model, for someone who has consented to one."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import islice
from typing import Protocol, runtime_checkable

from mneia_tui.capture import spending
from mneia_tui.capture.extractors.interface import Usage
from mneia_tui.capture.reconcile import Relations, shortlist
from mneia_tui.compare import Comparison
from mneia_tui.errors import ExtractorError
from mneia_tui.memory.item import Candidate
from mneia_tui.memory.store import Store

_NEAREST = 3


@runtime_checkable
class Judge(Protocol):
    def judge(self, pairs: Sequence[tuple[Candidate, Candidate]]) -> tuple[list[Comparison], Usage]:
        """Compare (new, old) pairs in one model call, and answer in their order."""


def judge_shortlists(
    store: Store, judge: Judge, route: str, candidates: Sequence[Candidate]
) -> list[Relations]:
    """One call for all the candidates. If it fails, the offline comparison is left to decide."""
    verdicts: list[Relations] = [{} for _ in candidates]
    pairs = [
        (number, item_id, old)
        for number, candidate in enumerate(candidates)
        for item_id, old in islice(shortlist(store, candidate).items(), _NEAREST)
    ]
    if not pairs:
        return verdicts
    try:
        answers, usage = judge.judge([(candidates[number], old) for number, _, old in pairs])
    except ExtractorError:
        return verdicts
    spending.record(store, route, usage)
    for (number, item_id, _), answer in zip(pairs, answers, strict=True):
        verdicts[number][item_id] = answer
    return verdicts
