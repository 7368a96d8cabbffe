"""A claim with its words sorted for the rules: what it is about, its values and its phrases."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import pairwise

from mneia_tui.compare import _cjk, _rivals
from mneia_tui.compare import _vocabulary as known
from mneia_tui.compare._claims import Claim
from mneia_tui.compare._words import Word

# Words of substance by key, in order, apart from values.
Topic = dict[str, Word]

_LEADS = known.PREPOSITIONS | known.MEANS | {"be", "choos", "adopt", "prefer", "when", "if"}


@dataclass(frozen=True, slots=True)
class Phrase:
    """The words after a preposition, "use" or "is". A claim's first phrase may have no lead."""

    lead: str
    topic: Topic


@dataclass(frozen=True, slots=True)
class Stance:
    claim: Claim
    keys: frozenset[str]
    topic: Topic
    values: tuple[Word, ...]
    phrases: tuple[Phrase, ...]

    @classmethod
    def of(cls, claim: Claim) -> Stance:
        return cls(
            claim,
            frozenset(word.key for word in claim.words),
            topic_of(claim.words),
            tuple(word for word in claim.words if word.sort == "value"),
            tuple(_phrases(claim.words)),
        )

    @property
    def verb(self) -> str:
        """The key that an instruction opens with."""
        return next((word.key for word in self.claim.words if word.key not in known.FILLER), "")

    @property
    def adds(self) -> bool:
        """Whether it asks for one more of something, which leaves the others in place."""
        return self.verb in known.ADDITIONS or not self.keys.isdisjoint(("also", "support"))

    def own(self, other: Stance) -> Topic:
        return {key: word for key, word in self.topic.items() if key not in other.topic}

    def without(self, word: Word) -> Stance:
        return Stance.of(Claim(tuple(w for w in self.claim.words if w.key != word.key)))


def topic_of(words: Iterable[Word]) -> Topic:
    return {
        known.SYNONYMS.get(word.key, word.key): word
        for word in words
        if word.sort not in ("value", "mark")
        and word.key not in known.FILLER
        and (word.key not in known.GLUE or word.text == "Go")
        and not _cjk.is_particle(word.key)
    }


def is_choice(word: Word) -> bool:
    return word.sort == "name" or _rivals.is_alternative(word.key)


def substituted(one: Stance, other: Stance) -> bool:
    """Whether a shared word has another word beside it in each: "read timeout", "idle timeout"."""
    return not _neighbours(one, other).isdisjoint(_neighbours(other, one))


def _neighbours(stance: Stance, other: Stance) -> set[tuple[str, str]]:
    found = set()
    for before, after in pairwise(stance.topic):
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
