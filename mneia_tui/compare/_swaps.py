"""Two claims that give different answers to one question."""

from __future__ import annotations

from itertools import product

from mneia_tui.compare import _vocabulary as known
from mneia_tui.compare._rivals import (
    are_alternatives,
    are_different_aspects,
    are_opposites,
    is_alternative,
)
from mneia_tui.compare._stance import Phrase, Stance, Topic, is_choice, substituted
from mneia_tui.compare._words import Word

_PLACES = frozenset(("in", "at", "on", "under", "insid", "as", "to", "onto", "into"))
_PICKS = known.MEANS | {"be", "choos", "adopt", "prefer", ""}


def changed_value(new: Stance, old: Stance) -> str | None:
    if not _same_subject(new, old) or new.verb == old.verb in ("add", "support", "test"):
        return None
    ours = [value for value in new.values if value.key not in old.keys]
    theirs = [value for value in old.values if value.key not in new.keys]
    for a, b in product(ours, theirs):
        dimensions = {a.key.partition("|")[2], b.key.partition("|")[2]}
        if len(dimensions) == 1 or (
            len(dimensions - {"", "#"}) < 2 and "ms-apart" not in dimensions
        ):
            return f"{a.text} against {b.text}"
    return None


def _same_subject(new: Stance, old: Stance) -> bool:
    shared = len(new.topic.keys() & old.topic.keys())
    ours, theirs = len(new.topic) - shared, len(old.topic) - shared
    if ours and theirs:
        return not substituted(new, old) and shared >= max(2, ours, theirs)
    return shared > 0 and 2 * shared >= ours + theirs


def swapped(new: Stance, old: Stance) -> str | None:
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


def rivals(new: Stance, old: Stance) -> tuple[Word, Word] | None:
    for ours, theirs in product(new.own(old).values(), old.own(new).values()):
        if are_alternatives(ours.key, theirs.key):
            return ours, theirs
    return None


def _opposites(new: Stance, old: Stance) -> tuple[Word, Word] | None:
    ours = [word for word in new.claim.words if word.key not in old.keys]
    theirs = [word for word in old.claim.words if word.key not in new.keys]
    for pair in product(ours, theirs):
        if are_opposites(pair[0].key, pair[1].key) and _same_job(new, old, pair):
            return pair
    return None


def _same_job(new: Stance, old: Stance, pair: tuple[Word, Word]) -> bool:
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


def _only_elaborate(new: Stance, old: Stance) -> bool:
    """Whether the words that differ only say where, after an opening that agrees."""
    ours, theirs = new.phrases[0].topic, old.phrases[0].topic
    agreed = ours.keys() == theirs.keys() and len(ours) > 1
    return agreed and all(p.lead == "in" for p in (*new.phrases[1:], *old.phrases[1:]))


def _sorts(stance: Stance, word: Word) -> bool:
    """Whether the word picks the subject, as in "public endpoints need …"."""
    opening = list(stance.phrases[0].topic.values()) if stance.phrases else []
    return word.key in known.SORTS and opening[:1] == [word] and not stance.phrases[0].lead


def _same_slot(new: Stance, ours: Phrase, old: Stance, theirs: Phrase) -> bool:
    """Whether two phrases answer one "with what?" or "where?", to which there is one answer."""
    a = [word for key, word in ours.topic.items() if key not in old.topic]
    b = [word for key, word in theirs.topic.items() if key not in new.topic]
    if not (0 < len(a) <= 3 and 0 < len(b) <= 3):
        return False
    if are_different_aspects({word.key for word in a}, {word.key for word in b}):
        return False
    frames = (new.topic.keys() - ours.topic.keys(), old.topic.keys() - theirs.topic.keys())
    shared = new.topic.keys() & old.topic.keys()
    spare = sorted(len(frame - shared) for frame in frames)
    if not frames[0] & frames[1] or spare[0] or spare[1] > 1:
        return False
    named = [[word for word in words if is_choice(word)] for words in (a, b)]
    if all(any(is_alternative(word.key) for word in words) for words in named):
        return False  # Both are known, and were they for one job they would be rivals.
    if any(word.key in known.SETTINGS for word in (*a, *b)):
        return False
    leads = {ours.lead, theirs.lead}
    if leads == {"use"} and shared & known.WHOLES and ours is not new.phrases[0]:
        return False
    if all(named) and len(a) < 3 > len(b):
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


def _names_compete(new: Stance, ours: Phrase, old: Stance, theirs: Phrase) -> bool:
    for stance, phrase in ((new, ours), (old, theirs)):
        # A name that opens a claim is its subject, except in "Black is our formatter".
        if not phrase.lead and (len(phrase.topic) > 1 or not stance.keys & {"be", "for", "as"}):
            return False
    leads = {ours.lead, theirs.lead}
    if len(leads) == 1:
        return leads <= (_PICKS | _PLACES) - {""}
    # "As" gives a form, "at" a time and "in" a place, so they do not compete.
    return leads <= (_PICKS | _PLACES) - {"as", "at"}


def _reversed(new: Stance, old: Stance) -> bool:
    """Whether two parties changed places around a verb: "A calls B", and "B calls A"."""
    ours, theirs = list(new.topic), list(old.topic)
    if new.keys != old.keys or ours == theirs or new.keys & {"and", "or", "be"}:
        return False
    return any(
        new.topic[ours[verb]].text.endswith("s")
        and theirs == [*ours[verb + 1 :], ours[verb], *ours[:verb]]
        for verb in range(1, len(ours) - 1)
    )


def _shown(topic: Topic, other: Stance) -> str:
    return " ".join(word.text for key, word in topic.items() if key not in other.topic)
