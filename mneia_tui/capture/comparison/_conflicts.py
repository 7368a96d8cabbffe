"""The ways in which two claims can be at odds. Each rule gives its reason, or None."""

from __future__ import annotations

from dataclasses import dataclass

from mneia_tui.capture.comparison import _cjk
from mneia_tui.capture.comparison import _vocabulary as known
from mneia_tui.capture.comparison._claims import Claim
from mneia_tui.capture.comparison._words import Word

OPPOSED = "one says to do it, the other not to"


@dataclass(frozen=True, slots=True)
class Stance:
    """A claim, with its words sorted for the rules below."""

    claim: Claim
    keys: frozenset[str]
    # Its words of substance by key, in order, apart from values.
    topic: dict[str, Word]
    values: tuple[Word, ...]
    # What the choice was about, for the losing side of "A instead of B".
    context: frozenset[str]

    @classmethod
    def of(cls, claim: Claim) -> Stance:
        return cls(
            claim,
            frozenset(word.key for word in claim.words),
            topic_of(claim.words),
            _values(claim.words),
            frozenset(topic_of(claim.winner)),
        )


def topic_of(words: tuple[Word, ...]) -> dict[str, Word]:
    return {
        known.SYNONYMS.get(word.key, word.key): word
        for word in words
        if word.sort not in ("value", "mark")
        and word.key not in known.FILLER
        and (word.key not in known.GLUE or word.text == "Go")
        and not _cjk.is_particle(word.key)
    }


def _values(words: tuple[Word, ...]) -> tuple[Word, ...]:
    return tuple(word for word in words if word.sort == "value")


def disagreement(new: Stance, old: Stance) -> str | None:
    if new.topic.keys().isdisjoint(old.topic) and not _rivals(new, old):
        return None
    if _apart(new, old):
        return None
    if new.claim.denied != old.claim.denied:
        return _negation(*((new, old) if new.claim.denied else (old, new)))
    if new.claim.winner or old.claim.winner:
        return None
    if new.claim.denied:
        return _scope(new, old)
    return _changed_value(new, old) or _scope(new, old) or _swap(new, old)


def _apart(new: Stance, old: Stance) -> bool:
    """Whether each speaks of a setting, or a numbered thing, of its own."""
    for ours, theirs in (
        (new.keys & known.SETTINGS, old.keys & known.SETTINGS),
        (_labels(new), _labels(old)),
    ):
        if ours and theirs and ours.isdisjoint(theirs):
            return True
    return False


def _labels(stance: Stance) -> frozenset[str]:
    words = stance.claim.words
    pairs = zip(words, words[1:], strict=False)
    return frozenset(b.key for a, b in pairs if a.key in known.LABELS and b.sort == "value")


def _negation(denial: Stance, assertion: Stance) -> str | None:
    if denial.values and not {v.key for v in denial.values} & {v.key for v in assertion.values}:
        return None
    denied, asserted = set(denial.topic), set(assertion.topic)
    missing = denied - asserted
    if denial.claim.winner:
        return _passed_over(denial, assertion)
    if excepted := topic_of(denial.claim.exception).keys() - known.EXCEPTIONS:
        return None if excepted & asserted or missing else OPPOSED
    if not missing:
        # One bare word is a topic, unless it names a thing: "No npm", not "Do not log".
        specific = len(denied) > 1 or len(asserted) < 4 or _is_choice(*denial.topic.values())
        return OPPOSED if specific else None
    # A narrower denial carves an exception out of a general rule.
    if asserted <= denied and (len(asserted) > 1 or not _is_verb(assertion)):
        return OPPOSED if _adds_only_scope(denial, missing) else None
    shared = denied & asserted
    if len(shared) >= 3 * len(missing) and not _rivals(denial, assertion):
        return None if len(asserted - denied) == len(missing) else OPPOSED
    return None


def _passed_over(loser: Stance, assertion: Stance) -> str | None:
    dropped = [key for key in loser.topic if key not in loser.context]
    chosen = loser.context - loser.topic.keys()
    if not dropped or dropped[0] not in assertion.topic:
        return None
    rest = assertion.topic.keys() - dropped[:1]
    about = (loser.context | loser.topic.keys()) - {dropped[0]}
    if chosen and chosen <= rest and not assertion.keys & {"instead"}:
        return None
    if len(about) > 1 and rest and not rest & about:
        return None
    return f"one chooses {loser.topic[dropped[0]].text}, the other passes it over"


def _is_verb(stance: Stance) -> bool:
    return stance.claim.words[0] in stance.topic.values()


def _adds_only_scope(stance: Stance, extra: set[str]) -> bool:
    """Whether the extra words only say where, in a rule that otherwise has none of its own."""
    in_scope = False
    for word in stance.claim.words:
        in_scope = in_scope or word.key in known.PREPOSITIONS or word.key in ("when", "if")
        if known.SYNONYMS.get(word.key, word.key) in extra and not in_scope:
            return False
    return True


def _changed_value(new: Stance, old: Stance) -> str | None:
    ours = [v for v in new.values if v.key not in {w.key for w in old.values}]
    theirs = [v for v in old.values if v.key not in {w.key for w in new.values}]
    if not _same_subject(new, old) or new.keys & old.keys & known.ADDITIONS - {"support"}:
        return None
    for a in ours:
        for b in theirs:
            dimensions = {a.key.partition("|")[2], b.key.partition("|")[2]}
            if len(dimensions - {"", "#"}) < 2:
                return f"{a.text} against {b.text}"
    return None


def _same_subject(new: Stance, old: Stance) -> bool:
    shared = new.topic.keys() & old.topic.keys()
    ours, theirs = len(new.topic) - len(shared), len(old.topic) - len(shared)
    if ours and theirs:
        return not _substituted(new, old) and len(shared) >= max(2, ours, theirs)
    return bool(shared) and 2 * len(shared) >= ours + theirs


def _substituted(new: Stance, old: Stance) -> bool:
    """Whether a shared word has another word beside it in each: "read timeout", "idle timeout"."""
    ours, theirs = _neighbours(new, old), _neighbours(old, new)
    return not ours.isdisjoint(theirs)


def _neighbours(stance: Stance, other: Stance) -> set[tuple[str, str]]:
    found = set()
    keys = list(stance.topic)
    for before, after in zip(keys, keys[1:], strict=False):
        if before not in other.topic and after in other.topic:
            found.add(("before", after))
        elif before in other.topic and after not in other.topic:
            found.add(("after", before))
    return found


def _scope(new: Stance, old: Stance) -> str | None:
    for narrow, wide in ((new, old), (old, new)):
        if not (narrow.claim.exception or "only" in narrow.keys):
            continue
        if wide.claim.exception or "only" in wide.keys:
            continue
        shared = narrow.topic.keys() & wide.topic.keys()
        missing = len(wide.topic) - len(shared)
        universal = bool(wide.keys & known.UNIVERSALS) or bool(narrow.claim.exception)
        narrowed = len(narrow.topic) > len(shared) or bool(narrow.claim.exception)
        if narrowed and (missing <= len(shared) / 2 if universal else not missing and shared):
            return "one limits what the other says in general"
    return None


def _swap(new: Stance, old: Stance) -> str | None:
    shared = new.topic.keys() & old.topic.keys()
    ours = [word for key, word in new.topic.items() if key not in shared]
    theirs = [word for key, word in old.topic.items() if key not in shared]
    if not ours or not theirs or (new.keys | old.keys) & known.ADDITIONS:
        return None
    if pair := _rivals(new, old):
        rest = (len(ours) - 1, len(theirs) - 1)
        if min(rest) == 0 and (shared or max(rest) == 0) and max(rest) <= len(shared) + 1:
            return f"{pair[0].text} against {pair[1].text}"
        if len(shared) >= max(2, *rest) and not _substituted_beside(new, old, pair):
            return f"{pair[0].text} against {pair[1].text}"
    if shared and max(len(ours), len(theirs)) <= 2 and _fills_slot(new, ours):
        if _fills_slot(old, theirs) and (_is_choice(ours[-1]) or _is_choice(theirs[-1])):
            return f"{_shown(ours)} against {_shown(theirs)}"
    return None


def _substituted_beside(new: Stance, old: Stance, pair: tuple[Word, Word]) -> bool:
    def without(stance: Stance, word: Word) -> Stance:
        return Stance.of(Claim(tuple(w for w in stance.claim.words if w.key != word.key)))

    return _substituted(without(new, pair[0]), without(old, pair[1]))


def _rivals(new: Stance, old: Stance) -> tuple[Word, Word] | None:
    for a in new.topic.keys() & known.RIVAL_GROUPS.keys() - old.topic.keys():
        for b in old.topic.keys() & known.RIVAL_GROUPS.keys() - new.topic.keys():
            if known.RIVAL_GROUPS[a] & known.RIVAL_GROUPS[b]:
                return new.topic[a], old.topic[b]
    return None


def _fills_slot(stance: Stance, words: list[Word]) -> bool:
    """Whether the words answer "with what?" or "where?", to which there is one answer."""
    row = [word for word in stance.claim.words if word.key not in ("a", "an", "the")]
    index = row.index(words[0])
    if row[index : index + len(words)] != words:
        return False
    before = row[index - 1].key if index else ""
    after = row[index + len(words)].key if index + len(words) < len(row) else ""
    leads = ("use", "be", "with", "in", "on", "to", "as", "via", "through", "by", "at", "choos")
    return before in leads or (not before and after in ("for", "as"))


def _is_choice(word: Word) -> bool:
    return word.sort == "name" or word.key in known.RIVAL_GROUPS


def _shown(words: list[Word]) -> str:
    return " ".join(word.text for word in words)


def revival(choice: Stance, dead_end: dict[str, Word]) -> str | None:
    """A choice that takes up what a dead end dropped."""
    if choice.claim.denied or not dead_end:
        return None
    tried = next((w for w in dead_end.values() if _is_choice(w)), next(iter(dead_end.values())))
    shared = choice.topic.keys() & dead_end.keys()
    if known.SYNONYMS.get(tried.key, tried.key) not in shared:
        return None
    if len(shared) > len(choice.topic) / 2 or len(shared) == len(dead_end):
        return f"one takes up {tried.text}, which the other found a dead end"
    return None
