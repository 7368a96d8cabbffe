"""A choice that takes up what an earlier attempt found not to work."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import pairwise

from mneia_tui.compare import _vocabulary as known
from mneia_tui.compare._stance import Stance, is_choice
from mneia_tui.compare._words import Word


def revival(choice: Stance, dead_end: Sequence[Stance]) -> str | None:
    attempt = dead_end[0]
    words = [word for key, word in attempt.topic.items() if key not in known.TRIALS]
    if choice.claim.denied or not words:
        return None
    # What was tried comes first, unless a tool is named before the failure is.
    ends = (index for index, word in enumerate(words) if word.key in known.FAILURES)
    words = words[: next(ends, None) or None]
    tried = next((word for word in words if is_choice(word)), words[0])
    if tried.key not in choice.keys and known.SYNONYMS.get(tried.key) not in choice.topic:
        return None
    if _version(choice, tried) and _version(attempt, tried) not in ("", _version(choice, tried)):
        return None
    if _by_other_means(choice, attempt):
        return None
    told = {key for stance in dead_end for key in stance.topic}
    shared = choice.topic.keys() & told
    picked = any(p.lead in known.MEANS and tried.key in p.topic for p in choice.phrases)
    whole = all(word.key in choice.keys for word in words)
    whole = whole and (len(words) > 1 or is_choice(tried) or picked)
    if whole or len(shared) > len(choice.topic) / 2:
        return f"one takes up {tried.text}, which the other found a dead end"
    return None


def _version(stance: Stance, tool: Word) -> str:
    pairs = pairwise(stance.claim.words)
    return next((b.key for a, b in pairs if a.key == tool.key and b.sort == "value"), "")


def _by_other_means(choice: Stance, attempt: Stance) -> bool:
    """Whether the same thing is to be done with something else."""

    def has_its_own(one: Stance, other: Stance) -> bool:
        leads = known.MEANS | {"in"}
        return any(
            p.lead in leads and next(iter(p.topic)) not in other.topic for p in one.phrases[1:]
        )

    return has_its_own(choice, attempt) and has_its_own(attempt, choice)
