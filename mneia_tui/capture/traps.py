"""Traps without a model: the same failure, mended in the same way, in three sessions."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from itertools import takewhile

from mneia_tui.base import clock
from mneia_tui.capture.actions import Action, does_the_same
from mneia_tui.capture.outline import Line, Outline, evidence_of
from mneia_tui.memory.db import item_rows
from mneia_tui.memory.item import Candidate, Item, sessions_of
from mneia_tui.memory.store import Store
from mneia_tui.text.plaintext import shorten
from mneia_tui.transcripts import calls

_SESSIONS = 3
_PART_LENGTH = 80
_SCOPE_WORDS = 3
# From here on, a command only trims its output.
_TRIMMING = re.compile(r"\s+(?:\d?>|\|(?!\|)).*")


def traps_in(outline: Outline) -> Iterator[Candidate]:
    groups: dict[object, list[tuple[Line, Action, str]]] = {}
    for line in outline.lines:
        if (action := line.action) and action.gist and (remedy := _remedy(action)):
            # What was done differently is the same whichever test was being run.
            is_retry = remedy == _bare(action.remedy[-1])
            change = _words(remedy) ^ _words(action.failed) if is_retry else _words(remedy)
            failure = _without_details(action.gist)
            groups.setdefault((failure, change), []).append((line, action, remedy))
    for group in groups.values():
        evidence = evidence_of([line for line, _, _ in group], {})
        if len(sessions_of(evidence)) < _SESSIONS:
            continue
        _, last, remedy = group[-1]
        failed, error, remedy = (
            shorten(part, _PART_LENGTH) for part in (_bare(last.failed), last.gist, remedy)
        )
        starts = [_start(action.failed) for _, action, _ in group]
        alike = takewhile(lambda words: len(set(words)) == 1, zip(*starts, strict=False))
        common = [words[0] for words in alike]
        yield Candidate(
            "dead_end",
            f"`{failed}` fails with “{error}”. What works: `{remedy}`",
            evidence=evidence,
            commands=(" ".join(common or starts[-1]),),
            is_card=True,
        )


def _remedy(action: Action) -> str:
    """The last command that differs from the failed one. With none, an edit was what mended it."""
    differing = (ran for ran in reversed(action.remedy) if _words(ran) != _words(action.failed))
    return _bare(next(differing, ""))


def _bare(command: str) -> str:
    return _TRIMMING.sub("", command)


def _words(command: str) -> frozenset[str]:
    """Without the files that it names."""
    return frozenset(word for word in _bare(command).split() if not re.search(r"/|\.\w+$", word))


def _start(command: str) -> list[str]:
    program, *rest = next(iter(calls.doing(command)), command.split())
    plain = takewhile(lambda word: re.fullmatch(r"\w[\w:-]*", word), rest)
    return [program, *plain][:_SCOPE_WORDS]


def came_back(store: Store, actions: Iterable[Action]) -> list[str]:
    """The confirmed items whose own failure is among these actions, after their confirmation."""
    if not (failures := [action for action in actions if action.gist]):
        return []
    return [
        trap.id
        for trap in store.items(item_rows.confirmed_traps(store.db))
        if any(_is_its_failure(trap, action) for action in failures)
    ]


def _is_its_failure(trap: Item, action: Action) -> bool:
    if not trap.confirmed or (clock.normalise(action.turn.at) or "") <= trap.confirmed.at:
        return False
    known = (source.quote.partition("\n") for source in trap.evidence if source.action == "failed")
    return any(
        _without_details(action.gist) in _without_details(error)
        and (failed == action.failed or does_the_same(action.failed, failed))
        for failed, _, error in known
    )


def _without_details(error: str) -> str:
    return re.sub(r"\S*/\S*|\d+", "", error)
