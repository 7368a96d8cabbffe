"""What every reader makes of its client's file: turns, without the session's private words."""

from __future__ import annotations

import re
from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import groupby
from typing import Any, Literal

from mneia_tui.text import private
from mneia_tui.text.private import Span

_WORD = re.compile(r"[^\W_]+")
_PART_OF_NAME = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|\d+")
_SENTENCE = re.compile(r"[^\s.!?](?:[^.!?\n]|[.!?](?=\S))*+")
_MARKUP = re.compile(r"(?i)(?:\\?<|&lt;)/?private[^<>\n&]{0,200}(?:>|&gt;)")
# Words that give nothing away: those that every sentence has, and those that ask for privacy.
_COMMON_WORDS = """
    a about after again all also always am an and any are as at be because been before being
    between btw but by can could did do does doesn don for from get had has have he her here him
    his how i if in into is isn it its just keep let ll may me more must my never no not now of
    off oh ok okay on one only or our out please private re record remember s save she should so
    some stays store strictly t than that the their them then there these they this those though
    to too up us use ve very was we were what when where which who why will with won would yes you
    your
"""
_COMMON = frozenset(_COMMON_WORDS.split())
# A passage of so few words is a name or a value, and each of its words is private.
_SHORT = 3
# A sentence that shares this many words with a private one retells it.
_RETOLD = 3
# A word that more private sentences than this have in common does not point to any of them.
_SENTENCES_PER_WORD = 20


class PrivateWords:
    """What a session has kept private so far. It is held in memory, and never stored."""

    def __init__(self) -> None:
        self.found = False
        self._names: set[str] = set()
        # Names in a longer passage. One that the person also uses openly is no secret.
        self._mentioned: set[str] = set()
        self._open: set[str] = set()
        # What was typed openly, and is not yet split into the words of `_open`.
        self._unsplit: list[str] = []
        # By first character: words of scripts without spaces, which are found inside longer ones.
        self._unspaced: dict[str, set[str]] = {}
        # By their first three characters: all private words, to know one that was cut short.
        self._starting: dict[str, set[str]] = {}
        self._sentences_with: dict[str, list[int]] = {}
        # For each private sentence, how many of its words another needs to count as a retelling.
        self._needed: list[int] = []

    def learn(self, passage: str) -> None:
        self.found = True
        passage = _MARKUP.sub(" ", passage)
        words = _WORD.findall(passage)
        is_short = len(words) <= _SHORT or len(_telling(passage)) == 1
        for word in words:
            if (folded := word.casefold()) in _COMMON:
                continue
            self._starting.setdefault(folded[:3], set()).add(folded)
            if is_short:
                self._names.add(folded)
                if not word.isascii() and word.lower() == word.upper():
                    self._unspaced.setdefault(word[0], set()).add(word)
            elif _looks_like_name(word) and folded not in self._open:
                self._mentioned.add(folded)
        for sentence in [] if is_short else _SENTENCE.findall(passage):
            telling = _telling(sentence)
            for word in telling:
                sentences = self._sentences_with.setdefault(word, [])
                if len(sentences) < _SENTENCES_PER_WORD:
                    sentences.append(len(self._needed))
            self._needed.append(2 if len(telling) <= _RETOLD + 1 else _RETOLD)

    def hear_openly(self, text: str) -> None:
        """Note what the person typed on the record. Few sessions need it split into words."""
        self._unsplit.append(text)
        while self.found and self._unsplit:
            words = set(_WORD.findall(self._unsplit.pop().casefold()))
            self._open |= words
            self._mentioned -= words

    def mask(self, text: str) -> str:
        """The text without private names, and without sentences that retell a private one."""
        text = private.without_tagged(text)
        if self._needed:
            text = _SENTENCE.sub(lambda s: private.MASK if self._retells(s[0]) else s[0], text)
        return self.mask_names(text)

    def mask_names(self, text: str) -> str:
        if not self.found:
            return text
        unspaced = (word for first in set(text) for word in self._unspaced.get(first, ()))
        for word in sorted(unspaced, reverse=True):
            text = text.replace(word, private.MASK)
        return _WORD.sub(lambda word: private.MASK if self._is_name(word[0]) else word[0], text)

    def mask_excerpt(self, text: str) -> str:
        """Mask a text that was cut to a length, perhaps in the middle of a name."""
        text = self.mask(text)
        ending = _WORD.findall(text[-40:])[-1:] if text[-1:].isalnum() else []
        if ending and len(ending[0]) > 2:
            start = ending[0].casefold()
            alike = (word for word in self._starting.get(start[:3], ()) if word.startswith(start))
            if any(word in self._names or word in self._mentioned for word in alike):
                return text.removesuffix(ending[0]) + private.MASK
        return text

    def _is_name(self, word: str) -> bool:
        forms = [word, word.removesuffix("s")]
        if not word.islower():
            forms += _PART_OF_NAME.findall(word)
        return any(
            form in self._names or form in self._mentioned for form in map(str.casefold, forms)
        )

    def _retells(self, sentence: str) -> bool:
        shared = Counter(
            index for word in _telling(sentence) for index in self._sentences_with.get(word, ())
        )
        return any(count >= self._needed[index] for index, count in shared.items())


def withhold(turns: Sequence[Turn]) -> tuple[list[Turn], PrivateWords]:
    """The turns that may be kept, without their private words; and those words."""
    words = PrivateWords()
    if not _has_private(turns):
        return list(turns), words
    kept: list[Turn] = []
    in_reply = ever_off_the_record = False
    for is_persons, run in groupby(turns, key=lambda turn: turn.role == "user"):
        if is_persons:
            for _, group in groupby(run, key=lambda turn: (turn.line, turn.at)):
                pieces = list(group)
                if pieces[0].form in ("message", "paste"):
                    in_reply = False
                for piece in pieces:
                    piece.about = private.MASK if in_reply and piece.about else piece.about
                in_reply |= _mask_message(pieces, words)
                ever_off_the_record |= in_reply
                kept += pieces
        # A reply or a summary puts a passage in other words, which no search would find.
        elif not in_reply:
            for turn in run:
                if turn.form == "summary" and ever_off_the_record:
                    continue
                if turn.role != "tool":
                    turn.text = words.mask(turn.text)
                else:
                    turn.text, turn.about = map(words.mask_excerpt, (turn.text, turn.about))
                    turn.changed = tuple(f for f in turn.changed if words.mask_names(f) == f)
                kept.append(turn)
    return kept, words


def _has_private(turns: Sequence[Turn]) -> bool:
    """Most sessions have nothing private, and should not pay for the search for echoes."""
    for turn in turns:
        if turn.role == "user" and private.off_the_record(turn.text):
            return True
        # Every form of the tag ends in one of these two characters.
        for text in (turn.text, turn.about):
            if (">" in text or ";" in text) and private.tagged(text):
                return True
    return False


def _mask_message(pieces: list[Turn], words: PrivateWords) -> bool:
    """Mask one message of the person's, and say whether the reply to it must be left out.

    A private part may run from what they typed into what they pasted, so the pieces are joined.
    """
    whole = "\n".join(piece.text for piece in pieces)
    passages = private.merged(private.off_the_record(whole))
    spans = private.merged(private.tagged(whole) + passages)
    for start, end in spans:
        words.learn(whole[start:end])
    offset = 0
    for piece in pieces:
        inside = list(_within(spans, offset, len(piece.text)))
        if piece.form == "paste" and any(_within(passages, offset, 0)):
            inside = [(0, len(piece.text))]
            words.learn(piece.text)
        offset += len(piece.text) + 1
        piece.text = private.masked(piece.text, inside)
        if piece.form != "paste":
            words.hear_openly(piece.text)
        piece.text = words.mask_names(piece.text)
        piece.about = words.mask(piece.about)
    return bool(passages) or all(piece.text == private.MASK for piece in pieces)


def _within(spans: list[Span], offset: int, length: int) -> Iterator[Span]:
    """The parts of merged spans that lie in a piece of their text, counted from its start."""
    first = bisect_right(spans, offset, key=lambda span: span[1])
    last = bisect_left(spans, offset + length, key=lambda span: span[0])
    for start, end in spans[first:last]:
        yield max(start - offset, 0), min(end - offset, length)


def _looks_like_name(word: str) -> bool:
    return len(word) > 2 and not (word.isalpha() and word.islower())


def _telling(sentence: str) -> set[str]:
    words = (word.casefold() for word in _WORD.findall(sentence))
    return {word.removesuffix("s") for word in words if word not in _COMMON}


Role = Literal["user", "assistant", "tool"]

Form = Literal[
    # Prose: what the person typed, or what the assistant wrote to them.
    "message",
    # The person's choice in a question dialog; `about` holds the question and its options.
    "answer",
    # What the person typed when refusing a tool call; `about` describes the call.
    "refusal",
    # Text that the person pasted: theirs to show, not theirs to have said.
    "paste",
    # The assistant's remarks between tool calls, where the client marks them as such.
    "commentary",
    # A plan that the assistant wrote, even where the client sends it back as a user message.
    "plan",
    # A compaction summary: the assistant's retelling of earlier turns.
    "summary",
    # A tool call: `about` names it, and `text` has the ends of its output if it failed.
    "tool",
]

# A file, a stretch of its text as it was, and as it became. None stands for all of its old text.
Edit = tuple[str, str | None, str]

# Where to go on reading. It is stored as JSON, and only the reader that made it looks inside.
Position = dict[str, Any]


@dataclass(slots=True)
class Turn:
    # The same in every file that holds this turn (forks, copies), and unlike any other turn's.
    key: str
    role: Role
    form: Form
    text: str
    line: int | None = None
    at: str | None = None
    branch: str | None = None
    commit: str | None = None
    about: str = ""
    failed: bool = False
    # A script wrote this prompt, or the last prompt before this turn.
    scripted: bool = False
    # For a tool call: the files that it changed.
    changed: tuple[str, ...] = ()
    # A shell call's whole line, and what the changes were. Whoever shows these has to mask them.
    command: str = field(default="", repr=False)
    edits: tuple[Edit, ...] = field(default=(), repr=False)

    @property
    def is_command(self) -> bool:
        return bool(self.command)


@dataclass(slots=True)
class Reading:
    """The live turns of a transcript from a position on, oldest first.

    A reading that starts from a position begins a little before it, so that a bare "yes" still
    follows its proposal. The caller tells old turns from new by their keys.
    """

    client: str | None
    session: str | None
    cwd: str | None
    position: Position
    turns: list[Turn] = field(default_factory=list)
    # Keys of turns that a rewind abandoned, also those given out by earlier readings.
    abandoned: set[str] = field(default_factory=set)
    # What it last ran with, as far as the file says: "provider", "credential" and "model".
    ran_with: dict[str, str] = field(default_factory=dict, compare=False)
    private: PrivateWords = field(default_factory=PrivateWords, compare=False, repr=False)

    def without_private(self, text: str) -> str:
        """Any text, such as an agent's item, without this session's private words."""
        return self.private.mask(text)
