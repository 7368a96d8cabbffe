"""The ways in which two claims can be at odds. Each rule gives its reason, or None."""

from __future__ import annotations

from itertools import pairwise

from mneia_tui.compare import _vocabulary as known
from mneia_tui.compare._bounds import facing, leave_no_room
from mneia_tui.compare._stance import Stance, Topic, is_choice, substituted, topic_of
from mneia_tui.compare._swaps import changed_value, rivals, swapped
from mneia_tui.compare._words import Word, stem

_OPPOSED = "one affirms what the other denies"
_NARROWED = "one limits what the other says in general"
_ONLY = frozenset(("only", "restrict"))


def disagreement(new: Stance, old: Stance) -> str | None:
    if (new.topic.keys().isdisjoint(old.topic) and not rivals(new, old)) or _apart(new, old):
        return None
    if new.claim.denied != old.claim.denied:
        return _negation(*((new, old) if new.claim.denied else (old, new)))
    if new.claim.winner or old.claim.winner:
        return None
    if new.claim.denied:
        limits = new.keys & old.keys & {"exceed", "more", "longer", "over"}
        return (changed_value(new, old) if limits else None) or _scope(new, old)
    if bounds := facing(new, old):
        return f"{bounds[0]} against {bounds[1]}" if leave_no_room(*bounds) else None
    return changed_value(new, old) or _scope(new, old) or swapped(new, old)


def _apart(new: Stance, old: Stance) -> bool:
    """Whether each speaks of a setting, or a numbered thing, of its own."""
    return any(
        ours and theirs and ours.isdisjoint(theirs)
        for ours, theirs in (
            (new.keys & known.SETTINGS, old.keys & known.SETTINGS),
            (_labels(new), _labels(old)),
            (_file_types(new), _file_types(old)) if new.values and old.values else (None, None),
        )
    )


def _labels(stance: Stance) -> frozenset[str]:
    pairs = pairwise(stance.claim.words)
    return frozenset(b.key for a, b in pairs if a.key in known.LABELS and b.sort == "value")


def _file_types(stance: Stance) -> frozenset[str]:
    """With a number, "in Python files" says where it holds, and is no choice of Python."""
    rows = ([*phrase.topic] for phrase in stance.phrases if phrase.lead in ("in", "for"))
    return frozenset(row[-2] for row in rows if len(row) > 1 and row[-1] == stem("files"))


def _negation(denial: Stance, assertion: Stance) -> str | None:
    if denial.values and assertion.keys.isdisjoint(value.key for value in denial.values):
        return None
    if denial.claim.winner:
        return _passed_over(denial, assertion)
    if assertion.claim.lacking and not denial.claim.lacking:
        return None
    denied, asserted = set(denial.topic), set(assertion.topic)
    missing = denied - asserted
    if denial.claim.lacking:
        has_it = topic_of(denial.claim.lacking).keys() <= asserted
        return _OPPOSED if has_it and len(missing) <= 1 < len(denied - missing) else None
    if excepted := topic_of(denial.claim.exception).keys() - known.EXCEPTIONS:
        waived = topic_of(assertion.claim.lacking).keys() & excepted
        return _OPPOSED if waived and not missing else None
    named = any(map(is_choice, denial.topic.values()))
    if denial.verb in known.LIGHT_VERBS and (len(denied) > 2 or named):
        missing.discard(denial.verb)
    if not missing:
        # One bare word is a topic, unless it names a thing: "No npm", not "Do not log".
        specific = len(denied) > 1 or len(asserted) < 4 or named
        return _OPPOSED if specific and denied else None
    if _excepts(denial, assertion):
        return _NARROWED
    # A narrower denial carves an exception out of a general rule.
    names_a_thing = assertion.verb not in asserted or "use" in assertion.keys
    if asserted <= denied and (len(asserted) > 1 or names_a_thing):
        return _NARROWED if _only_says_where(denial, missing) else None
    close = len(denied & asserted) >= 3 * len(missing) and len(asserted - denied) != len(missing)
    differs = rivals(denial, assertion) or substituted(denial, assertion)
    return _OPPOSED if close and not differs else None


def _passed_over(loser: Stance, assertion: Stance) -> str | None:
    context = topic_of(loser.claim.winner).keys()
    dropped = [key for key in loser.topic if key not in context]
    chosen = context - loser.topic.keys()
    if not dropped or dropped[0] not in assertion.topic:
        return None
    rest = assertion.topic.keys() - dropped[:1]
    about = (context | loser.topic.keys()) - {dropped[0]}
    if (chosen and chosen <= rest) or (len(about) > 1 and rest and not rest & about):
        return None
    return f"one chooses {loser.topic[dropped[0]].text}, the other passes it over"


def _only_says_where(stance: Stance, extra: set[str]) -> bool:
    inside = {
        key
        for phrase in stance.phrases
        if phrase.lead in known.PREPOSITIONS | {"when", "if"}
        for key in phrase.topic
    }
    return extra <= inside


def _quantified(stance: Stance, words: frozenset[str]) -> tuple[str, Topic] | None:
    """The phrase that "all" or "only" governs, and the preposition that leads it."""
    row = stance.claim.words
    start = next((index for index, word in enumerate(row) if word.key in words), None)
    if start is None:
        return None
    lead = row[start - 1].key if start and row[start - 1].key in known.PREPOSITIONS else ""
    governed: list[Word] = []
    for word in row[start + 1 :]:
        if word.key in known.PREPOSITIONS - {"of"} and not governed:
            lead = word.key
        elif word.key in known.PREPOSITIONS - {"of"} or word.key in known.PREDICATE_OPENERS:
            break
        else:
            governed.append(word)
    return lead, topic_of(governed)


def _excepts(narrow: Stance, wide: Stance) -> bool:
    """Whether one claim is about some of what the other says holds for all."""
    if not (quantified := _quantified(wide, known.UNIVERSALS)):
        return False
    lead, everything = quantified
    rest = wide.topic.keys() - everything.keys()
    if not everything:
        return bool(rest) and rest <= narrow.topic.keys()
    same_things = [*everything][-1] in narrow.topic
    place = {key for phrase in narrow.phrases if phrase.lead == lead != "" for key in phrase.topic}
    same_place = bool(place) and narrow.topic.keys() - _ONLY <= rest | place
    return bool(rest) and rest <= narrow.topic.keys() and (same_things or same_place)


def _scope(new: Stance, old: Stance) -> str | None:
    limited = [bool(stance.claim.exception) or bool(stance.keys & _ONLY) for stance in (new, old)]
    if _someone_else(new, old) or _someone_else(old, new):
        return "one keeps it to some, the other gives it to others"
    if limited[0] == limited[1]:
        return None
    narrow, wide = (new, old) if limited[0] else (old, new)
    shared = narrow.topic.keys() & wide.topic.keys()
    missing = len(wide.topic) - len(shared)
    if "and" in wide.keys and missing and len(shared) == len(narrow.topic) > 1:
        return _NARROWED
    if len(narrow.topic) == len(shared) and not narrow.claim.exception:
        return None
    if narrow.claim.exception or wide.keys & known.UNIVERSALS:
        return _NARROWED if missing <= len(shared) / 2 or _excepts(narrow, wide) else None
    return _NARROWED if len(shared) > 1 and not missing else None


def _someone_else(narrow: Stance, other: Stance) -> bool:
    """Whether one says that only A does a thing, and the other that B does it."""
    ours, theirs = narrow.own(other), other.own(narrow)
    if not (governed := _quantified(narrow, _ONLY)) or not (0 < len(ours) < 3 > len(theirs) > 0):
        return False
    places = [
        [*stance.topic].index(next(iter(own))) for stance, own in ((narrow, ours), (other, theirs))
    ]
    named = [*governed[1]][: len(ours)] == [*ours]
    return named and places[0] == places[1] and len(narrow.topic) - len(ours) > 1
