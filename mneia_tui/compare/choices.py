"""Two claims that give different answers to one question: a value, a bound or a tool."""

from __future__ import annotations

import re
from itertools import product
from typing import NamedTuple

from mneia_tui.compare import vocabulary as known
from mneia_tui.compare.claims import Claim, Phrase, Topic, is_choice, substituted
from mneia_tui.compare.tokens import Word, keys_of

_PLACES = frozenset(("in", "at", "on", "under", "inside", "as", "to", "onto", "into"))
_PICKS = known.MEANS | {"be", "choose", "adopt", "prefer", ""}
_LOWER = keys_of("> >= ≥ minimum above over more greater higher newer")
_UPPER = keys_of("< <= ≤ maximum below under less fewer lower older")


def changed_value(new: Claim, old: Claim) -> str | None:
    if not _same_subject(new, old) or new.verb == old.verb in ("add", "support", "test"):
        return None
    ours = [value for value in new.values if value.key not in old.keys]
    theirs = [value for value in old.values if value.key not in new.keys]
    for a, b in product(ours, theirs):
        dimensions = {a.key.partition("|")[2], b.key.partition("|")[2]}
        # A bare number may be in the other's unit, unless that is how often something happens.
        one_is_bare = len(dimensions - {"", "#"}) < 2 and "ms-apart" not in dimensions
        if len(dimensions) == 1 or one_is_bare:
            return f"{a.text} against {b.text}"
    return None


def _same_subject(new: Claim, old: Claim) -> bool:
    shared = len(new.topic.keys() & old.topic.keys())
    ours, theirs = len(new.topic) - shared, len(old.topic) - shared
    if ours and theirs:
        return not substituted(new, old) and shared >= max(2, ours, theirs)
    return shared > 0 and 2 * shared >= ours + theirs


def swapped(new: Claim, old: Claim) -> str | None:
    if pair := _opposites(new, old):
        return f"{pair[0].text} against {pair[1].text}"
    if new.adds or old.adds:
        return None
    if (pair := rivals(new, old)) and _same_job(new, old, pair):
        return f"{pair[0].text} against {pair[1].text}"
    for ours, theirs in product(new.phrases, old.phrases):
        if _same_slot(new, ours, old, theirs):
            return f"{_shown(ours.topic, old)} against {_shown(theirs.topic, new)}"
    return "the same things, in each other's place" if _reversed(new, old) else None


def rivals(new: Claim, old: Claim) -> tuple[Word, Word] | None:
    """Two tools for one job, each named by only one of the claims."""
    for (our_key, ours), (their_key, theirs) in product(new.tools, old.tools):
        shared = our_key in old.topic or their_key in new.topic
        if not shared and known.are_alternatives(ours.key, theirs.key):
            return ours, theirs
    return None


def _opposites(new: Claim, old: Claim) -> tuple[Word, Word] | None:
    ours = [word for word in new.words if word.key not in old.keys]
    theirs = [word for word in old.words if word.key not in new.keys]
    for pair in product(ours, theirs):
        if known.are_opposites(*pair) and _same_job(new, old, pair):
            return pair
    return None


def _same_job(new: Claim, old: Claim, pair: tuple[Word, Word]) -> bool:
    """Whether the claims, less these two words, are about the same thing."""
    if _sorts(new, pair[0]) or _sorts(old, pair[1]):
        return False
    new, old = new.without(pair[0]), old.without(pair[1])
    shared = len(new.topic.keys() & old.topic.keys())
    fewer, more = sorted((len(new.topic) - shared, len(old.topic) - shared))
    if not shared:
        return new.topic.keys() | old.topic.keys() <= known.CATEGORIES
    if not fewer:
        return more <= shared + 1
    return shared >= max(2, more) and (not substituted(new, old) or _only_elaborate(new, old))


def _only_elaborate(new: Claim, old: Claim) -> bool:
    """Whether the words that differ only say where, after an opening that agrees."""
    ours, theirs = new.phrases[0].topic, old.phrases[0].topic
    agreed = ours.keys() == theirs.keys() and len(ours) > 1
    return agreed and all(p.lead == "in" for p in (*new.phrases[1:], *old.phrases[1:]))


def _sorts(claim: Claim, word: Word) -> bool:
    """Whether the word picks the subject, as in "public endpoints need …"."""
    opening = list(claim.phrases[0].topic.values()) if claim.phrases else []
    return word.key in known.SORTS and opening[:1] == [word] and not claim.phrases[0].lead


def _same_slot(new: Claim, ours: Phrase, old: Claim, theirs: Phrase) -> bool:
    """Whether two phrases answer one "with what?" or "where?", to which there is one answer."""
    a = [word for key, word in ours.topic.items() if key not in old.topic]
    b = [word for key, word in theirs.topic.items() if key not in new.topic]
    if not (0 < len(a) <= 3 and 0 < len(b) <= 3):
        return False
    if known.are_different_aspects({word.key for word in a}, {word.key for word in b}):
        return False
    frames = (new.topic.keys() - ours.topic.keys(), old.topic.keys() - theirs.topic.keys())
    shared = new.topic.keys() & old.topic.keys()
    spare = sorted(len(frame - shared) for frame in frames)
    if not frames[0] & frames[1] or spare[0] or spare[1] > 1:
        return False
    named = [[word for word in words if is_choice(word)] for words in (a, b)]
    if all(any(known.is_alternative(word.key) for word in words) for words in named):
        return False  # Both are known, and were they for one job they would be rivals.
    if any(word.key in known.SETTINGS for word in (*a, *b)):
        return False
    leads = {ours.lead, theirs.lead}
    if leads == {"use"} and shared & known.WHOLES and ours is not new.phrases[0]:
        return False
    if all(named) and len(a) < 3 > len(b):
        # "Use A for calls" and "Use B to mock calls" are two jobs.
        if ("to" in new.keys) != ("to" in old.keys) and spare[1] and leads == {"use"}:
            return False
        alike = len(leads) == 1 or not spare[1] or "use" in leads
        return alike and _names_compete(new, ours, old, theirs)
    if leads <= known.MEANS and (len(leads) == 1 or any(named)):
        return not spare[1] and (any(named) or len(frames[0]) > 1)
    placed = not (new.keys & old.keys).isdisjoint(known.PLACING)
    if leads <= _PLACES and len(leads) == 1 and placed:
        return not spare[1]
    if leads == {"be"}:
        return not spare[1] and [*new.phrases[0].topic][-1] in known.ATTRIBUTES
    return False


def _names_compete(new: Claim, ours: Phrase, old: Claim, theirs: Phrase) -> bool:
    for claim, phrase in ((new, ours), (old, theirs)):
        # A name that opens a claim is its subject, except in "Black is our formatter".
        if not phrase.lead and (len(phrase.topic) > 1 or not claim.keys & {"be", "for", "as"}):
            return False
    leads = {ours.lead, theirs.lead}
    if len(leads) == 1:
        return leads <= (_PICKS | _PLACES) - {""}
    # "As" gives a form, "at" a time and "in" a place, so they do not compete.
    return leads <= (_PICKS | _PLACES) - {"as", "at"}


def _reversed(new: Claim, old: Claim) -> bool:
    """Whether two parties changed places around a verb: "A calls B", and "B calls A"."""
    ours, theirs = list(new.topic), list(old.topic)
    if new.keys != old.keys or ours == theirs or new.keys & {"and", "or", "be"}:
        return False
    return any(
        new.topic[ours[verb]].text.endswith("s")
        and theirs == [*ours[verb + 1 :], ours[verb], *ours[:verb]]
        for verb in range(1, len(ours) - 1)
    )


def _shown(topic: Topic, other: Claim) -> str:
    return " ".join(word.text for key, word in topic.items() if key not in other.topic)


class Bound(NamedTuple):
    sign: Word
    value: Word

    def __str__(self) -> str:
        return f"{self.sign.text} {self.value.text}"


def facing_bounds(new: Claim, old: Claim) -> tuple[Bound, Bound] | None:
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


def _bound(claim: Claim) -> Bound | None:
    signs = [word for word in claim.words if word.key in _LOWER or word.key in _UPPER]
    return Bound(signs[0], claim.values[0]) if len(signs) == len(claim.values) == 1 else None
