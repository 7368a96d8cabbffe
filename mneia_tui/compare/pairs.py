"""Compare two items: by kind, then by title, then by body."""

from __future__ import annotations

import re
from dataclasses import dataclass
from functools import lru_cache
from itertools import product
from typing import Literal, Protocol

from mneia_tui.compare import vocabulary as known
from mneia_tui.compare.claims import Claim, claims_of, phrased, topic_of
from mneia_tui.compare.conflicts import disagreement, only_mentions, revival
from mneia_tui.compare.repeats import Signature, differ_in_case, signature
from mneia_tui.compare.scopes import Scoped, can_meet
from mneia_tui.text import headings


@dataclass(frozen=True, slots=True)
class Comparison:
    relation: Literal["repeat", "conflict", "unrelated"]
    # For a conflict, a phrase for the card. Where it names both sides, the new one is first.
    reason: str = ""


class Statement(Scoped, Protocol):
    """What is compared: an item, a candidate or an edit."""

    @property
    def kind(self) -> str: ...
    @property
    def title(self) -> str: ...
    @property
    def body(self) -> str: ...


_UNRELATED = Comparison("unrelated")
_REPEAT = Comparison("repeat", "the same, said again")
# Extractors often differ on which of these a choice is. A fact says what is, not what should be.
_CHOICES = frozenset(("decision", "constraint"))
# Claims are compared pairwise, so a long body is read for conflicts only this far.
_MAX_CHARACTERS = 8000
_MAX_CLAIMS = 12
_MAX_WORDS = 60
_MAX_HEADINGS = 3
# An aside in brackets, or the marks and target of a link. Read as clauses, these would cut a
# sentence into pieces that each claim too much. A denial in brackets stays.
_ASIDE = re.compile(r"[ \]]\((?!not |never )[^()]*\)|\[(?=[^][]*\]\()")


def compare(new: Statement, old: Statement) -> Comparison:
    """Say whether `new` restates `old`, contradicts it, or neither."""
    if not can_meet(new, old):
        return _UNRELATED
    kinds = {new.kind, old.kind}
    if _same(new.title, old.title):
        if _alike(new, old):
            if _asks(new) != _asks(old) and new.kind != "open_question":
                return _UNRELATED
            return _compare_bodies(new, old)
        if "dead_end" not in kinds:
            return _UNRELATED
    if "open_question" in kinds or kinds == {"dead_end"}:
        return _UNRELATED
    if new.kind == "dead_end":
        reason = _revived(old, new)
    elif old.kind == "dead_end":
        reason = _revived(new, old)
    else:
        reason = _conflict(new.title, old.title, new.kind, old.kind)
    return Comparison("conflict", reason) if reason else _UNRELATED


def may_repeat(new: Statement, old: Statement) -> bool:
    """Whether a model may merge them: no kind, denial, limit, number or name tells them apart."""
    if not _alike(new, old) or compare(new, old).relation == "conflict":
        return False
    new_text, old_text = f"{new.title}; {new.body}", f"{old.title}; {old.body}"
    if differ_in_case(new_text, old_text):
        return False
    whole = _read(new_text)
    added = (whole.marks | (whole.keys & known.LIMITS)) - _read(old_text).keys
    ours, theirs = _read(new.title), _read(old.title)
    return not added and theirs.marks <= ours.keys and _denies(ours) == _denies(theirs)


def _alike(new: Statement, old: Statement) -> bool:
    return new.kind == old.kind or {new.kind, old.kind} <= _CHOICES


def _asks(item: Statement) -> bool:
    return item.title.rstrip().endswith(("?", "？"))


def _denies(reading: _Reading) -> set[bool]:
    return {claim.denied for claim in reading.claims if not claim.winner}


def _same(new: str, old: str) -> bool:
    if new.strip() == old.strip():
        return True
    ours = _read(new).signature
    return bool(ours) and ours == _read(old).signature and not differ_in_case(new, old)


def _compare_bodies(new: Statement, old: Statement) -> Comparison:
    """Under one title, a body may give a reason. It may also hold the whole difference."""
    if _same(new.body, old.body):
        return _REPEAT
    ours, theirs = _read(new.body), _read(old.body)
    if not ours.signature:
        return _UNRELATED if theirs.keys & known.LIMITS else _REPEAT
    if not theirs.signature:
        return _REPEAT if _only_gives_a_reason(new) else _UNRELATED
    reason = _conflict(new.body, old.body)
    if reason := reason or _conflict(f"{new.title} {new.body}", f"{old.title} {old.body}"):
        return Comparison("conflict", reason)
    if set(ours.signature) <= set(theirs.signature) and not differ_in_case(new.body, old.body):
        return _REPEAT
    return _UNRELATED


def _only_gives_a_reason(item: Statement) -> bool:
    """Whether the body is English, and has no condition, place, instruction or number to add."""
    body = _read(item.body)
    adds_a_value = any("|" in key for key in body.marks - _read(item.title).keys)
    is_english = body.keys & (known.FILLER | known.GLUE | known.REASONS)
    # "In unit tests", "Not for scripts" and "Use a fake" each carry on from the title.
    opening = next(iter(phrased(item.body[:_MAX_CHARACTERS])), None)
    carries_on = opening and opening.key in known.PREPOSITIONS | known.NEGATIONS | {"use", "do"}
    return bool(is_english) and not (adds_a_value or carries_on or body.keys & known.QUALIFIERS)


def _conflict(new: str, old: str, new_kind: str = "", old_kind: str = "") -> str | None:
    here, there = _read(new), _read(old)
    if here.scope - there.scope and there.scope - here.scope:
        return None
    for ours, theirs in product(here.claims, there.claims):
        if not (reason := disagreement(ours, theirs)):
            continue
        if new_kind == "fact" and old_kind in _CHOICES and only_mentions(ours, theirs):
            continue
        if old_kind == "fact" and new_kind in _CHOICES and only_mentions(theirs, ours):
            continue
        return reason
    return None


def _revived(choice: Statement, dead_end: Statement) -> str | None:
    attempts = _read(dead_end.title).claims
    if choice.kind not in _CHOICES or not attempts:
        return None
    for claim in _read(choice.title).claims:
        if reason := revival(claim, attempts):
            return reason
    return None


@dataclass(frozen=True, slots=True)
class _Reading:
    signature: Signature
    claims: tuple[Claim, ...]
    keys: frozenset[str]
    # The keys of its numbers and names.
    marks: frozenset[str]
    # The keys of the headings that say where it holds.
    scope: frozenset[str]


@lru_cache(maxsize=4096)
def _read(text: str) -> _Reading:
    words = phrased(text[:_MAX_CHARACTERS])
    spelt_out, scope = _without_headings(_ASIDE.sub("", text[:_MAX_CHARACTERS]))
    claims = claims_of(words if spelt_out == text else phrased(spelt_out))
    return _Reading(
        signature(text, words),
        tuple(c for c in claims[:_MAX_CLAIMS] if len(c.words) <= _MAX_WORDS),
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
