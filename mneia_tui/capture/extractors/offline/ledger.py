"""A session's findings so far: drops what is said twice, and what a later turn takes back."""

from __future__ import annotations

from collections import deque
from collections.abc import Mapping
from dataclasses import dataclass

from mneia_tui.capture.extractors.offline.exchange import Exchange
from mneia_tui.capture.extractors.offline.finding import PLAIN, Finding
from mneia_tui.capture.extractors.offline.prose import Sentence
from mneia_tui.capture.extractors.offline.titles import FILLER
from mneia_tui.capture.extractors.offline.words import Topic, cue, negated, share, topic
from mneia_tui.memory.item import Candidate

# People take back what they said lately. The bound keeps a long session's cost linear.
_RECENT = 100

_TAKES_BACK = cue(r"""\b(?:(?:is|are|was|were|works?|worked|working) (?:actually |just |all )?(?:fine|ok|okay)
    |(?:was|were) (?:wrong|mistaken|a red herring|my (?:mistake|fault|bad))|false alarm|i misread
    |(?:isn't|is not|wasn't|was not|not) (?:actually |really )?(?:broken|the (?:real |root )?
    (?:cause|problem|issue|culprit))|(?:ignore|forget|disregard) what i said|take (?:that|it) back
    |never ?mind|scratch that|my (?:mistake|bad))\b""")
_ALL_OF_IT = cue(r"""^(?:(?:scratch|ignore|forget|disregard) (?:that|what i (?:just )?said)
    |i take (?:that|it) back|never ?mind(?: that)?)(?:$|[.,!:;]| [—–-])""")
_CLEARS = cue(r"\b(?:fine|ok|okay)\b")
_COMPLAINS = cue(r"(?i)\b(?:broken|fail|bug|crash|wrong|flak|hang|leak|slow|(?:n't|not) work)")
_RETRACTION_WORDS = topic("wrong mistake mistaken ignore forget said mind scratch work bad take")


@dataclass(slots=True)
class _Entry:
    candidate: Candidate
    words: Topic
    # The item's id, if an earlier checkpoint stored it.
    stored: str | None = None
    standing: bool = True


class Ledger:
    def __init__(self, earlier: Mapping[str, Candidate]) -> None:
        self._entries = [_Entry(item, topic(item.title), key) for key, item in earlier.items()]
        self._recent = deque(self._entries, maxlen=_RECENT)
        self._titles = {entry.candidate.title.casefold(): entry for entry in self._entries}

    @property
    def candidates(self) -> list[Candidate]:
        return [e.candidate for e in self._entries if e.standing and e.stored is None]

    @property
    def withdrawn(self) -> list[str]:
        return [e.stored for e in self._entries if not e.standing and e.stored is not None]

    def add(self, finding: Finding) -> None:
        entry = _Entry(finding.candidate(), topic(finding.title))
        same = self._titles.get(finding.title.casefold())
        if same and same.standing and same.stored is None:
            return
        if finding.score < PLAIN and any(_repeats(entry, old) for old in self._standing()):
            return
        if finding.kind in ("decision", "constraint"):
            for old in self._standing():
                if old.candidate.kind == "open_question" and _answers(entry, old):
                    old.standing = False
        self._entries.append(entry)
        self._recent.append(entry)
        self._titles[finding.title.casefold()] = entry

    def hear(self, exchange: Exchange, sentence: Sentence, last_prompt: str | None) -> None:
        """Withdraw whatever this sentence takes back."""
        if sentence.asks or not _TAKES_BACK.search(sentence.low):
            return
        by_person = sentence.turn is exchange.prompt
        wholly = by_person and _ALL_OF_IT.match(sentence.low.removeprefix("actually").lstrip(", "))
        about = topic(FILLER.sub("", sentence.text)) - _RETRACTION_WORDS
        for old in self._standing():
            turns = [evidence.turn for evidence in old.candidate.evidence]
            if (wholly and last_prompt in turns) or _contradicted(old, sentence, about, by_person):
                old.standing = False

    def _standing(self) -> list[_Entry]:
        return [entry for entry in self._recent if entry.standing]


def may_take_back(text: str) -> bool:
    return bool(_TAKES_BACK.search(text[:600].lower().replace("’", "'")))


def _contradicted(old: _Entry, sentence: Sentence, about: Topic, by_person: bool) -> bool:
    item = old.candidate
    if not by_person and (item.kind != "fact" or item.evidence[0].speaker == "user"):
        return False
    shared = len(about & old.words)
    if _CLEARS.search(sentence.low):
        # "X is fine" undoes a complaint about X, but a rule about X is for the person to settle.
        subject = topic(sentence.text[: _CLEARS.split(sentence.low)[0].__len__()])
        complains = _COMPLAINS.search(f"{item.title} {item.body}") or item.kind == "dead_end"
        return bool(complains) and share(subject - _RETRACTION_WORDS, old.words) > 0.5
    return shared >= 2 or (shared == 1 and len(about) <= 2)


def _repeats(new: _Entry, old: _Entry) -> bool:
    if new.words.isdisjoint(old.words) or old.candidate.kind == "open_question":
        return False
    if negated(new.candidate.title) != negated(old.candidate.title):
        return False
    other_number = any(word.isdigit() for word in new.words - old.words)
    return share(new.words, old.words) >= 0.7 and not other_number


def _answers(new: _Entry, question: _Entry) -> bool:
    return len(new.words & question.words) >= 2 and share(question.words, new.words) >= 0.5
