"""Mend slips of the finger without a dictionary: the reply shows what a word was meant to be."""

from __future__ import annotations

import re
from collections.abc import Iterator
from itertools import pairwise

from mneia_tui.capture.extractors.offline.cue import Cue
from mneia_tui.capture.extractors.offline.words import topic

_CONTRACTIONS = """
aren't can't couldn't didn't doesn't don't hasn't haven't isn't shouldn't that's there's wasn't
weren't we've what's won't wouldn't
"""
_HASTY = {word.replace("'", ""): word for word in _CONTRACTIONS.split()}
_HASTY |= {"gonna": "going to", "wanna": "want to", "nvm": "never mind"}
# Part of a path, a flag or a name in code is not a word.
_WORD = Cue(r"(?<![^ (])[A-Za-z][a-z]{2,19}(?=[,.:;!?)]?(?: |$))")
_ANY_WORD = Cue(r"[a-z]+")
# From this length, two real words are seldom one slip apart.
_DISTINCTIVE = 7


def written_out(text: str) -> str:
    """With the apostrophes that a quick typist leaves out."""
    if _HASTY.keys().isdisjoint(text.lower().replace(",", " ").split()):
        return text
    return _WORD.pattern.sub(lambda word: _like(word[0], _HASTY.get(word[0].lower())), text)


def mended(text: str, reply: str) -> str:
    """Respell each word that the reply lacks, where the reply has it one slip away."""
    heard = _ANY_WORD.pattern.findall(reply.lower())
    known, pairs = set(heard), set(pairwise(heard))

    def mend(word: re.Match[str]) -> str:
        typed = word[0].lower()
        if typed in known or not topic(typed):
            return word[0]
        before = text[: word.start()].lower().split()[-1:]
        after = text[word.end() :].lower().split()[:1]
        for meant in filter(known.__contains__, _one_slip_from(typed)):
            in_place = not pairs.isdisjoint([(*before, meant), (meant, *after)])
            swapped = len(typed) == len(meant)
            if in_place or (swapped and len(typed) >= _DISTINCTIVE):
                return _like(word[0], meant)
        return word[0]

    return _WORD.pattern.sub(mend, text)


def _one_slip_from(typed: str) -> Iterator[str]:
    """Two letters swapped, or a vowel left out. Any other slip too often makes a real word."""
    for n in range(1, len(typed)):
        yield typed[:n] + typed[n + 1 : n + 2] + typed[n] + typed[n + 2 :]
        if len(typed) > 3 and not {typed[n - 1], typed[n]} & set("aeiou"):
            yield from (typed[:n] + vowel + typed[n:] for vowel in "aeiou")


def _like(typed: str, meant: str | None) -> str:
    if meant is None:
        return typed
    return meant.capitalize() if typed[0].isupper() else meant
