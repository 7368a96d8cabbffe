"""Words: what a text is about, whether it is negated, and how patterns over it are written."""

from __future__ import annotations

import re
from functools import lru_cache

from mneia_tui.text.stems import stem
from mneia_tui.text.words import terms

Topic = frozenset[str]

_NEGATION = re.compile(
    r"(?i)\b(?:not|no|never|none|nothing|neither|nor|without|cannot|avoid|stop|dont|cant|wont"
    r"|doesnt|shouldnt|isnt)\b|n['’]t\b|[不沒没別别勿]|ない|ません"
)
_COMMON = """
a about actually after again ah all already also always am an and any anything are as at back be
because been before being both but by can cannot could did do does doesn doing don done dont each
else even every fine first for from get go going good got great had has have he here how i if in
instead into is isn it its just know let lets like ll look m make may maybe me might more much
must my need never no not nothing now of off oh ok okay on once one only or other our out over
please pls quite rather re really right s same see shall she should shouldn since so some something
still stuff such sure t than thank thanks that the their them then there these they thing things
think this those though to too try up us use used uses using ve very want wants was way we well
were what when where whether which while who why will with without won would yeah yep yes yet you
your
"""
_STOP = frozenset(_COMMON.split())
_CONTRACTIONS = """
aren't can't couldn't didn't doesn't don't hasn't haven't isn't shouldn't that's there's wasn't
weren't we've what's won't wouldn't
"""
_HASTY = {word.replace("'", ""): word for word in _CONTRACTIONS.split()}
_HASTY |= {"gonna": "going to", "wanna": "want to", "nvm": "never mind"}
# Part of a path, a flag or a name in code is not a word.
_WORD = re.compile(r"(?<![^ (])[A-Za-z][a-z]{2,19}(?=[,.:;!?)]?(?: |$))")


def pattern(layout: str) -> re.Pattern[str]:
    """Compile a pattern of several lines. A line break and the indent after it are ignored."""
    return re.compile(re.sub(r"\n *", "", layout))


@lru_cache(maxsize=512)
def topic(text: str) -> Topic:
    """The stems of the words that carry meaning."""
    words = (word for word in terms(text) if len(word) > 1 or word.isdigit())
    return frozenset(stem(word) for word in words if word not in _STOP)


def share(part: Topic, whole: Topic) -> float:
    """How much of `part` is in `whole`."""
    return len(part & whole) / len(part) if part else 0.0


def negated(text: str) -> bool:
    return bool(_NEGATION.search(text))


def written_out(text: str) -> str:
    """With the apostrophes that a quick typist leaves out."""
    if _HASTY.keys().isdisjoint(text.lower().replace(",", " ").split()):
        return text
    return _WORD.sub(_in_full, text)


def _in_full(word: re.Match[str]) -> str:
    full = _HASTY.get(word[0].lower(), word[0])
    return full.capitalize() if word[0].istitle() else full


def lowered(text: str) -> str:
    return written_out(text.lower().replace("’", "'").replace("\xa0", " ").replace("**", ""))
