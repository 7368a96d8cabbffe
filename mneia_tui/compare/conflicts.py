"""The ways in which two claims can be at odds. Each rule gives its reason, or None."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import pairwise

from mneia_tui.compare import vocabulary as known
from mneia_tui.compare.choices import changed_value, facing_bounds, leave_no_room, rivals, swapped
from mneia_tui.compare.claims import Claim, Topic, is_choice, substituted, topic_of
from mneia_tui.compare.tokens import Word

_OPPOSED = "one affirms what the other denies"
_NARROWED = "one limits what the other says in general"
_ONLY = frozenset(("only", "restrict"))
# These lead a place or an occasion. Others lead a way of doing it, or what it is done to.
_PLACE = frozenset(("in", "on", "at", "under", "inside", "within"))
_WHERE = _PLACE | {"for", "of", "when", "if"}


def disagreement(new: Claim, old: Claim) -> str | None:
    if (new.topic.keys().isdisjoint(old.topic) and not rivals(new, old)) or _apart(new, old):
        return None
    if new.denied != old.denied:
        return _negation(new, old) if new.denied else _negation(old, new)
    if new.winner or old.winner:
        return None
    if new.denied:
        limits = new.keys & old.keys & {"exceed", "more", "longer", "over"}
        return (changed_value(new, old) if limits else None) or _scope(new, old)
    if bounds := facing_bounds(new, old):
        return f"{bounds[0]} against {bounds[1]}" if leave_no_room(*bounds) else None
    return changed_value(new, old) or _scope(new, old) or swapped(new, old)


def only_mentions(fact: Claim, rule: Claim) -> bool:
    """Whether a fact names what a rule bans, without saying that it is done."""
    if fact.denied or not rule.denied or rule.winner:
        return False
    action = next((w.key for w in rule.words if w.key == "use" or w.key not in known.FILLER), "")
    return action not in fact.keys or len(fact.own(rule)) > len(rule.topic)


def _apart(new: Claim, old: Claim) -> bool:
    """Whether each speaks of a setting, or a numbered thing, of its own."""
    scopes = [(new.keys & known.SETTINGS, old.keys & known.SETTINGS), (_labels(new), _labels(old))]
    if new.values and old.values:
        scopes.append((_file_types(new), _file_types(old)))
    return any(ours and theirs and ours.isdisjoint(theirs) for ours, theirs in scopes)


def _labels(claim: Claim) -> frozenset[str]:
    pairs = pairwise(claim.words)
    return frozenset(b.key for a, b in pairs if a.key in known.LABELS and b.sort == "value")


def _file_types(claim: Claim) -> frozenset[str]:
    """With a number, "in Python files" says where it holds, and is no choice of Python."""
    rows = ([*phrase.topic] for phrase in claim.phrases if phrase.lead in ("in", "for"))
    return frozenset(row[-2] for row in rows if len(row) > 1 and row[-1] == "file")


def _negation(denial: Claim, assertion: Claim) -> str | None:
    if denial.values and assertion.keys.isdisjoint(value.key for value in denial.values):
        return None
    if denial.winner:
        return _passed_over(denial, assertion)
    if assertion.lacking and not denial.lacking:
        return None
    if denial.lacking or denial.exception:
        return _conditional_ban(denial, assertion)
    denied, asserted = set(denial.topic), set(assertion.topic)
    missing = denied - asserted
    named = any(map(is_choice, denial.topic.values()))
    if denial.verb in known.LIGHT_VERBS and (len(denied) > 2 or named):
        missing.discard(denial.verb)
    if not missing:
        return _OPPOSED if denied and _is_about(assertion, denial.topic) else None
    if _object_of(denial) in missing:
        return None  # "No enums in TypeScript" bans enums, and not TypeScript.
    # "Do not concatenate translated strings" bans another action than "Translate all strings".
    same_action = denial.first_key in asserted or denial.keys & {"be", "need", "have"}
    if same_action and _excepts(denial, assertion):
        return _NARROWED
    # A narrower denial carves an exception out of a general rule.
    names_a_thing = assertion.verb not in asserted or "use" in assertion.keys
    if asserted <= denied and (len(asserted) > 1 or names_a_thing):
        return _NARROWED if _only_says_where(denial, denied - asserted) else None
    if any(denial.topic[key].sort == "name" for key in missing):
        return None  # "Never run `git push --force`" leaves `git push` alone.
    close = len(denied & asserted) >= 3 * len(missing) and len(asserted - denied) != len(missing)
    differs = rivals(denial, assertion) or substituted(denial, assertion)
    return _OPPOSED if close and not differs else None


def _is_about(claim: Claim, subject: Topic) -> bool:
    """Whether a claim that has all the words of a subject has them by more than chance."""
    places = [index for index, key in enumerate(claim.topic) if key in subject]
    is_half = 2 * len(places) >= len(claim.topic)
    together = len(places) > 1 and places[-1] - places[0] < len(places)
    is_its_action = places == [0] and len(claim.topic) < 4
    named = any(
        is_choice(word) and is_choice(claim.topic[key])
        for key, word in subject.items()
        if key in claim.topic
    )
    return is_half or together or is_its_action or named or _uses(claim, next(iter(subject)))


def _uses(claim: Claim, key: str) -> bool:
    """Whether the word is all that follows "use", up to a preposition."""
    return any(phrase.lead == "use" and [*phrase.topic] == [key] for phrase in claim.phrases)


def _conditional_ban(denial: Claim, assertion: Claim) -> str | None:
    """A ban with "unless" or "without" is broken only by a claim that sets the condition aside."""
    missing = denial.own(assertion)
    if denial.lacking:
        has_it = topic_of(denial.lacking).keys() <= assertion.topic.keys()
        return _OPPOSED if has_it and len(missing) <= 1 < len(denial.topic) - len(missing) else None
    if missing:
        return None
    if topic_of(assertion.lacking).keys() & topic_of(denial.exception).keys():
        return _OPPOSED
    # "Always run it" against "Never run it unless asked".
    insists = "always" in assertion.keys and not (assertion.exception or assertion.own(denial))
    return _OPPOSED if insists and denial.exception[0].key in known.EXCEPTIONS else None


def _object_of(claim: Claim) -> str:
    """The key that ends the first phrase: "body" in "log request bodies in tests"."""
    return [*claim.phrases[0].topic][-1] if claim.phrases else ""


def _passed_over(loser: Claim, assertion: Claim) -> str | None:
    """Whether a claim takes up the losing side of "A instead of B", and for the same job."""
    context = topic_of(loser.winner).keys()
    dropped = [key for key in loser.topic if key not in context]
    if not dropped or dropped[0] not in assertion.topic:
        return None
    thing = loser.topic[dropped[0]]
    said = context | loser.topic.keys()
    if not is_choice(thing) or thing.key in known.SORTS:
        if _object_of(loser) not in assertion.topic.keys() | context:
            return None  # To pass over "global state" says nothing of "global options".
        is_most = 2 * len(said & assertion.topic.keys()) > len(assertion.topic)
        if not (is_most or _uses(assertion, dropped[0])):
            return None  # A common word turns up in many rules.
    chosen = context - loser.topic.keys()
    if 2 * len(chosen & assertion.topic.keys()) > len(chosen):
        return None  # Both choose the same.
    its_words = {dropped[0], *(key for p in loser.phrases[:1] for key in p.topic)} - context
    job, other_job = said - its_words, assertion.topic.keys() - its_words
    if len(job) > 1 and other_job and job.isdisjoint(other_job):
        return None
    return f"one chooses {thing.text}, the other passes it over"


def _only_says_where(claim: Claim, extra: set[str]) -> bool:
    """Whether the extra words are whole phrases of place. Half of one names another place."""
    places = (phrase.topic.keys() for phrase in claim.phrases if phrase.lead in _WHERE)
    return extra <= {key for place in places if place <= extra for key in place}


def _quantified(claim: Claim, words: frozenset[str]) -> tuple[str, Topic] | None:
    """The phrase that "all" or "only" governs, and the preposition that leads it."""
    row = claim.words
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


def _excepts(narrow: Claim, wide: Claim) -> bool:
    """Whether one claim is about some of what the other says holds for all."""
    if not (quantified := _quantified(wide, known.UNIVERSALS)):
        return False
    lead, everything = quantified
    rest = wide.topic.keys() - everything.keys()
    if not everything:
        return bool(rest) and rest <= narrow.topic.keys() and len(narrow.topic) <= 3 * len(rest)
    same_things = [*everything][-1] in narrow.topic
    place = {key for phrase in narrow.phrases if phrase.lead == lead != "" for key in phrase.topic}
    same_place = bool(place) and lead in _PLACE and narrow.topic.keys() - _ONLY <= rest | place
    return bool(rest) and rest <= narrow.topic.keys() and (same_things or same_place)


def _scope(new: Claim, old: Claim) -> str | None:
    limited = [bool(claim.exception) or bool(claim.keys & _ONLY) for claim in (new, old)]
    if _someone_else(new, old) or _someone_else(old, new):
        return "one keeps it to some, the other gives it to others"
    if limited[0] == limited[1]:
        return None
    narrow, wide = (new, old) if limited[0] else (old, new)
    shared = narrow.topic.keys() & wide.topic.keys()
    missing = len(wide.topic) - len(shared)
    if "and" in wide.keys and missing and len(shared) == len(narrow.topic) > 1:
        return _NARROWED
    if len(narrow.topic) == len(shared) and not narrow.exception:
        return None
    if wide.first_key not in shared and narrow.first_key not in shared:
        return None  # They ask for different things to be done.
    if 2 * len(shared) < len(narrow.topic) and not _excepts(narrow, wide):
        return None
    if narrow.exception or wide.keys & known.UNIVERSALS:
        return _NARROWED if missing <= len(shared) / 2 or _excepts(narrow, wide) else None
    return _NARROWED if len(shared) > 1 and not missing else None


def _someone_else(narrow: Claim, other: Claim) -> bool:
    """Whether one says that only A does a thing, and the other that B does it."""
    if narrow.keys & {"if", "when"}:
        return False
    ours, theirs = narrow.own(other), other.own(narrow)
    if not (governed := _quantified(narrow, _ONLY)) or not (0 < len(ours) < 3 > len(theirs) > 0):
        return False
    places = [
        [*claim.topic].index(next(iter(own))) for claim, own in ((narrow, ours), (other, theirs))
    ]
    named = [*governed[1]][: len(ours)] == [*ours]
    return named and places[0] == places[1] and len(narrow.topic) - len(ours) > 1


def revival(choice: Claim, dead_end: Sequence[Claim]) -> str | None:
    """Whether a choice takes up what an earlier attempt found not to work."""
    attempt = dead_end[0]
    words = [word for key, word in attempt.topic.items() if key not in known.TRIALS]
    if choice.denied or not words:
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
    told = {key for claim in dead_end for key in claim.topic}
    shared = choice.topic.keys() & told
    picked = any(p.lead in known.MEANS and tried.key in p.topic for p in choice.phrases)
    whole = all(word.key in choice.keys for word in words)
    whole = whole and (len(words) > 1 or is_choice(tried) or picked)
    if whole or 3 * len(shared) >= 2 * len(choice.topic):
        return f"one takes up {tried.text}, which the other found a dead end"
    return None


def _version(claim: Claim, tool: Word) -> str:
    pairs = pairwise(claim.words)
    return next((b.key for a, b in pairs if a.key == tool.key and b.sort == "value"), "")


def _by_other_means(choice: Claim, attempt: Claim) -> bool:
    """Whether the same thing is to be done with something else."""

    def has_its_own(one: Claim, other: Claim) -> bool:
        leads = known.MEANS | {"in"}
        return any(
            p.lead in leads and next(iter(p.topic)) not in other.topic for p in one.phrases[1:]
        )

    return has_its_own(choice, attempt) and has_its_own(attempt, choice)
