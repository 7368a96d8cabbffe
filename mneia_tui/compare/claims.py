"""A title as claims: each a row of words that it either asserts or denies."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise

from mneia_tui.compare import vocabulary as known
from mneia_tui.compare.tokens import LATE_NOT, Word, is_particle, key_of, words_of

_INSTEAD = Word("instead", "instead of")
_NOT = Word("not", "not")
# Phrases with a one-word meaning, or none.
_PHRASES = {
    tuple(map(key_of, phrase.split())): word
    for word, phrases in (
        (_INSTEAD, "instead of,rather than,in place of,as opposed to"),
        (_NOT, "no longer,not ever,never ever,no more,refrain from,under no circumstances"),
        (Word("maximum", "at most"), "at most,no more than,not more than,up to,not exceed"),
        (Word("minimum", "at least"), "at least,no less than,no fewer than"),
        (Word("except", "except"), "apart from,other than"),
        (Word("because", "because"), "so that,due to,to avoid,to prevent,in order to"),
        (Word("favor-of", "in favor of"), "in favor of,in favour of"),
        (Word("disable", "turn off"), "turn off,switch off"),
        (Word("enable", "turn on"), "turn on,switch on"),
        (Word("remove", "remove"), "get rid of,do away with,rip out,phase out"),
        (Word("reject", "decide against"), "decide against,rule out,move away from,give up on"),
        (Word("timeout", "time out"), "time out"),
        (Word("expire", "live for"), "live for,valid for"),
        (Word("manual", "by hand"), "by hand"),
        (Word("lazy", "on demand"), "on demand"),
        (Word("use", "use"), "standardise on,standardize on,rely on,power by,back by"),
        (Word("use", "use"), "go with,stick with,stick to,settle on,opt for"),
        (Word("must", "must"), "make sure to,make sure,be sure to,have to,need to,remember to"),
        (Word("must", "must"), "decide to,decide on,agree to,want to,going to,not forget to"),
        (Word("must", "must"), "from now on,going forward,at all times,in this repo"),
        (Word("must", "must"), "in this project,as a rule"),
        (Word("only", "only for"), "just for"),
    )
    for phrase in phrases.split(",")
}
_OPENERS = frozenset(phrase[0] for phrase in _PHRASES)


# Words of substance by key, in order, apart from values.
Topic = dict[str, Word]

_LEADS = known.PREPOSITIONS | known.MEANS | {"be", "choose", "adopt", "prefer", "when", "if"}


@dataclass(frozen=True, slots=True)
class Phrase:
    """The words after a preposition, "use" or "is". A claim's first phrase may have no lead."""

    lead: str
    topic: Topic


@dataclass(frozen=True)
class Claim:
    words: tuple[Word, ...]
    denied: bool = False
    # For the losing side of "A instead of B": the words of the winning side.
    winner: tuple[Word, ...] = ()
    # The words of "except …" or "unless …".
    exception: tuple[Word, ...] = ()
    # The words of "without …".
    lacking: tuple[Word, ...] = ()

    @cached_property
    def keys(self) -> frozenset[str]:
        return frozenset(word.key for word in self.words)

    @cached_property
    def topic(self) -> Topic:
        return topic_of(self.words)

    @cached_property
    def values(self) -> tuple[Word, ...]:
        return tuple(word for word in self.words if word.sort == "value")

    @cached_property
    def tools(self) -> tuple[tuple[str, Word], ...]:
        """The part of its topic that has known alternatives."""
        return tuple((k, word) for k, word in self.topic.items() if known.is_alternative(word.key))

    @cached_property
    def phrases(self) -> tuple[Phrase, ...]:
        return tuple(_phrases(self.words))

    @property
    def verb(self) -> str:
        """The key that an instruction opens with."""
        return next((word.key for word in self.words if word.key not in known.FILLER), "")

    @property
    def first_key(self) -> str:
        """Its first word of substance: the action of an instruction, or else the subject."""
        return next(iter(self.topic), "")

    @property
    def adds(self) -> bool:
        """Whether it asks for one more of something, which leaves the others in place."""
        return self.verb in known.ADDITIONS or not self.keys.isdisjoint(("also", "support"))

    def own(self, other: Claim) -> Topic:
        return {key: word for key, word in self.topic.items() if key not in other.topic}

    def without(self, word: Word) -> Claim:
        return Claim(tuple(w for w in self.words if w.key != word.key))


def phrased(text: str) -> list[Word]:
    words, result, index = words_of(text), [], 0
    while index < len(words):
        word, length = words[index], 1
        if word.key in _OPENERS:
            for size in (3, 2):
                if found := _PHRASES.get(tuple(w.key for w in words[index : index + size])):
                    word, length = found, size
                    break
        result.append(word)
        index += length
    return result


def claims_of(words: list[Word]) -> list[Claim]:
    return [claim for clause in _clauses(words) for claim in _read(clause) if claim.words]


def _clauses(words: list[Word]) -> Iterator[list[Word]]:
    """Cut at each new statement, and leave out reasons: they assert nothing to obey."""
    clause: list[Word] = []
    explaining = False
    for index, word in enumerate(words):
        following = [w.key for w in words[index + 1 : index + 3]]
        if word.sort == "mark" and word.quoted:
            continue  # Punctuation in code ends no clause.
        if word.key in (",", "and") and _lacks_a_verb(following):
            clause.append(_INSTEAD)
        elif word.key in (";", "but") or (word.key in (",", "and", ":") and _opens(following)):
            yield clause
            clause, explaining = [], False
        elif word.key in known.REASONS:
            explaining = True
        elif not explaining and word.sort != "mark":
            clause.append(word)
        elif not explaining and word.key == "," and following[:1] == ["not"]:
            clause.append(_INSTEAD)
    yield clause


def _lacks_a_verb(keys: list[str]) -> bool:
    """As in "deploy from tags and never from branches"."""
    return len(keys) == 2 and keys[0] == "never" and keys[1] in known.PREPOSITIONS


def _opens(keys: list[str]) -> bool:
    return bool(keys) and (keys[0] in known.CLAUSE_OPENERS or keys[1:] == ["not"])


def _read(clause: list[Word]) -> Iterator[Claim]:
    exception: tuple[Word, ...] = ()
    if (cut := _find(clause, known.EXCEPTIONS)) is not None:
        clause, exception = clause[:cut], tuple(clause[cut:])
    winner, loser = _sides(clause)
    lacking: list[Word] = []
    if cut := _find(winner, {"without"}):
        winner, lacking = winner[:cut], winner[cut + 1 :]
    claim = replace(_polarised(winner), exception=exception)
    if lacking and claim.denied:  # "Never merge without review" forbids less than merging.
        claim = replace(claim, exception=(*exception, *lacking))
    elif lacking:
        yield Claim((*claim.words, *lacking), denied=True, lacking=tuple(lacking))
        claim = replace(claim, lacking=tuple(lacking))
    yield claim
    if loser and not claim.denied:
        yield Claim(
            tuple(w for w in loser if w.key not in ("not", "never")),
            denied=True,
            winner=claim.words,
        )


def _sides(clause: list[Word]) -> tuple[list[Word], list[Word]]:
    """Split a choice into what was chosen and what was passed over."""
    keys = [word.key for word in clause]
    if "instead" in keys[1:-1]:
        cut = keys.index("instead", 1)
        return clause[:cut], clause[cut + 1 :]
    if "over" in keys and _find(clause[: keys.index("over")], known.CHOICES) is not None:
        cut = keys.index("over")
        return clause[:cut], clause[cut + 1 :]
    if "favor-of" in keys:
        cut = keys.index("favor-of")
        return clause[cut + 1 :], [w for w in clause[:cut] if w.key not in known.REFUSALS]
    if "replace" in keys:
        start = keys.index("replace")
        if (joint := _find(clause, {"with", "by"}, start)) is not None:
            return clause[joint + 1 :], clause[:start] + clause[start + 1 : joint]
        return clause[:start], clause[start + 1 :]
    verb = _find(clause, known.MOVES)
    if verb is not None and (origin := _find(clause, {"from", "off"}, verb)):
        subject = clause[:verb] + clause[verb + 1 : origin]
        if end := _find(clause, {"to", "onto"}, origin):
            return subject + clause[end:], clause[origin + 1 : end]
    return [word for word in clause if word.key != "instead"], []


def _polarised(clause: list[Word]) -> Claim:
    kept: list[Word] = []
    denied = False
    for index, word in enumerate(clause):
        if word.key in known.NEGATIONS or word.key == LATE_NOT:
            # A negation inside a condition denies the condition, not the rule.
            if not _is_in_condition(kept):
                denied = True if word.key in ("nor", "neither") else not denied
                continue
        elif _refuses(clause, index):
            denied = not denied
            continue
        elif word.key == "enable" or (word.key == "on" and _is_predicate(clause, index)):
            continue
        kept.append(word)
    return Claim(tuple(kept), denied)


def _is_in_condition(before: list[Word]) -> bool:
    keys = {word.key for word in before}
    if keys & {"if", "when"}:
        return True
    # In "ensure that nothing is logged" there is no subject yet for "that" to qualify.
    return bool(keys & {"that", "which", "with", "until"} and topic_of(before[:2]))


def _refuses(clause: list[Word], index: int) -> bool:
    key = clause[index].key
    if key == "disable" or (key in known.PASSIVE_REFUSALS and _is_predicate(clause, index)):
        return True
    if key == "out" and _find(clause[:index], {"keep", "stay", "leave"}) is not None:
        return True
    leading = all(w.key in known.FILLER or w.key in known.NEGATIONS for w in clause[:index])
    return key in known.REFUSALS and leading


def _is_predicate(clause: list[Word], index: int) -> bool:
    before = {word.key for word in clause[max(0, index - 2) : index]}
    return index > 0 and (index == len(clause) - 1 or bool(before & {"be", "stay", "turn"}))


def _find(words: list[Word], keys: frozenset[str] | set[str], start: int = 0) -> int | None:
    return next((i for i in range(start, len(words)) if words[i].key in keys), None)


def topic_of(words: Iterable[Word]) -> Topic:
    return {known.SYNONYMS.get(w.key, w.key): w for w in words if _has_substance(w)}


def _has_substance(word: Word) -> bool:
    if word.sort in ("value", "mark"):
        return False
    # The type `Any` and the language Go only look like grammar.
    if word.quoted or word.text == "Go" or (word.text, word.sort) == ("Any", "name"):
        return True
    return not (word.key in known.FILLER or word.key in known.GLUE or is_particle(word.key))


def is_choice(word: Word) -> bool:
    return word.sort == "name" or known.is_alternative(word.key)


def substituted(one: Claim, other: Claim) -> bool:
    """Whether a shared word has another word beside it in each: "read timeout", "idle timeout"."""
    return not _neighbours(one, other).isdisjoint(_neighbours(other, one))


def _neighbours(claim: Claim, other: Claim) -> set[tuple[str, str]]:
    found = set()
    for before, after in pairwise(claim.topic):
        if before not in other.topic and after in other.topic:
            found.add(("before", after))
        elif before in other.topic and after not in other.topic:
            found.add(("after", before))
    return found


def _phrases(words: tuple[Word, ...]) -> Iterator[Phrase]:
    lead, start = "", 0
    for index, word in enumerate([*words, Word("of", "")]):
        if word.key in _LEADS:
            if topic := topic_of(words[start:index]):
                yield Phrase(lead, topic)
            lead, start = word.key, index + 1
