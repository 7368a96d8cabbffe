"""Compare two items by rule, without a model."""

from __future__ import annotations

from dataclasses import dataclass
from functools import lru_cache

from mneia_tui.compare._claims import claims_of, phrased
from mneia_tui.compare._conflicts import disagreement
from mneia_tui.compare._dead_ends import revival
from mneia_tui.compare._outcome import Comparison, Statement
from mneia_tui.compare._restatement import Signature, signature
from mneia_tui.compare._stance import Stance, topic_of
from mneia_tui.text import headings

_UNRELATED = Comparison("unrelated")
_REPEAT = Comparison("repeat", "the same, said again")
# Extractors often differ on which of these a choice is. A fact says what is, not what should be.
_CHOICES = frozenset(("decision", "constraint"))
# Claims are compared pairwise, so a long body is read for conflicts only this far.
_MAX_CHARACTERS = 8000
_MAX_CLAIMS = 12
_MAX_WORDS = 60
_MAX_HEADINGS = 3
# Under one title, a body with one of these says less than the title alone.
_LIMITS = frozenset(("except", "unless", "only", "until"))


@dataclass(frozen=True, slots=True)
class _Reading:
    signature: Signature
    stances: tuple[Stance, ...]
    keys: frozenset[str]
    # The keys of its numbers and names.
    marks: frozenset[str]
    # The keys of the headings that say where it holds.
    scope: frozenset[str]


@lru_cache(maxsize=4096)
def _read(text: str) -> _Reading:
    words = phrased(text[:_MAX_CHARACTERS])
    spelt_out, scope = _without_headings(text[:_MAX_CHARACTERS])
    claims = claims_of(words if spelt_out == text else phrased(spelt_out))
    return _Reading(
        signature(text, words),
        tuple(Stance.of(c) for c in claims[:_MAX_CLAIMS] if len(c.words) <= _MAX_WORDS),
        frozenset(word.key for word in words),
        frozenset(word.key for word in words if word.sort in ("name", "value")),
        frozenset(topic_of(phrased(scope))),
    )


def _without_headings(text: str) -> tuple[str, str]:
    """A title such as "Python files: Never: Use tabs" as a plain sentence, and its scope."""
    *labels, rest = text.split(": ", _MAX_HEADINGS)
    effects = [headings.bearing(label) for label in labels]
    if not labels or not all(effects):
        return text, ""
    rest, scope = rest.rstrip("."), ""
    for label, effect in zip(labels, effects, strict=True):
        if effect == headings.SCOPES:
            scope += f" in {label}"
        else:
            rest = f"not {rest}"
    return rest + scope, scope


def compare(new: Statement, old: Statement) -> Comparison:
    """Say whether `new` restates `old`, contradicts it, or neither."""
    kinds = {new.kind, old.kind}
    if _alike(new, old) and _same(new.title, old.title):
        asks = [item.title.rstrip().endswith(("?", "？")) for item in (new, old)]
        agree = asks[0] == asks[1] or new.kind == "open_question"
        return _compare_bodies(new, old) if agree else _UNRELATED
    if "dead_end" not in kinds and _same(new.title, old.title):
        return _UNRELATED
    if "open_question" in kinds or kinds == {"dead_end"}:
        return _UNRELATED
    if "dead_end" in kinds:
        reason = _revived(*((old, new) if new.kind == "dead_end" else (new, old)))
    else:
        reason = _conflict(new.title, old.title)
    return Comparison("conflict", reason) if reason else _UNRELATED


def may_repeat(new: Statement, old: Statement) -> bool:
    """Whether a model may call `new` a repeat: no kind, denial, number or name tells them apart."""
    if not _alike(new, old) or compare(new, old).relation == "conflict":
        return False
    ours, theirs = _read(new.title), _read(old.title)
    added = _read(f"{new.title}; {new.body}").marks - _read(f"{old.title}; {old.body}").keys
    return not added and theirs.marks <= ours.keys and _denies(ours) == _denies(theirs)


def _alike(new: Statement, old: Statement) -> bool:
    return new.kind == old.kind or {new.kind, old.kind} <= _CHOICES


def _denies(reading: _Reading) -> set[bool]:
    return {stance.claim.denied for stance in reading.stances if not stance.claim.winner}


def _same(new: str, old: str) -> bool:
    ours = _read(new).signature
    return new.strip() == old.strip() or (bool(ours) and ours == _read(old).signature)


def _compare_bodies(new: Statement, old: Statement) -> Comparison:
    """Under one title, a body may give a reason. It may also hold the whole difference."""
    if _same(new.body, old.body):
        return _REPEAT
    ours, theirs = _read(new.body), _read(old.body)
    if not ours.signature or not theirs.signature:
        adds_a_value = any("|" in key for key in ours.marks - _read(old.title).keys)
        return _UNRELATED if adds_a_value or (ours.keys | theirs.keys) & _LIMITS else _REPEAT
    reason = _conflict(new.body, old.body)
    if reason := reason or _conflict(f"{new.title} {new.body}", f"{old.title} {old.body}"):
        return Comparison("conflict", reason)
    return _REPEAT if set(ours.signature) <= set(theirs.signature) else _UNRELATED


def _conflict(new: str, old: str) -> str | None:
    here, there = _read(new).scope, _read(old).scope
    if here - there and there - here:
        return None
    for ours in _read(new).stances:
        for theirs in _read(old).stances:
            if reason := disagreement(ours, theirs):
                return reason
    return None


def _revived(choice: Statement, dead_end: Statement) -> str | None:
    attempts = _read(dead_end.title).stances
    if choice.kind not in _CHOICES or not attempts:
        return None
    for stance in _read(choice.title).stances:
        if reason := revival(stance, attempts):
            return reason
    return None
