"""What a piece of text is about, as a set of word stems."""

from __future__ import annotations

import re
from functools import lru_cache

Topic = frozenset[str]

_TOKEN = re.compile(r"[\u3040-\u30ff\u3400-\u9fff]+|[^\W_\u3040-\u30ff\u3400-\u9fff]+")
_LINK_TARGET = re.compile(r"\]\([^)\s]{1,400}\)")
_HUMP = re.compile(r"(?<=[a-z])(?=[A-Z])")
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


@lru_cache(maxsize=512)
def topic(text: str) -> Topic:
    if "](" in text:
        text = _LINK_TARGET.sub(" ", text)
    stems: set[str] = set()
    for token in _TOKEN.findall(text):
        stems.update(_stems(token))
    return frozenset(stems)


@lru_cache(maxsize=20_000)
def _stems(token: str) -> tuple[str, ...]:
    if "\u3040" <= token[0] <= "\u9fff":
        return tuple(token[n : n + 2] for n in range(len(token) - 1))
    parts = _HUMP.sub(" ", token).lower().split()
    return tuple(_stem(p) for p in parts if p not in _STOP and (len(p) > 1 or p.isdigit()))


def _stem(word: str) -> str:
    for suffix in ("ing", "ed", "es", "s", "e"):
        if word.endswith(suffix) and len(word) - len(suffix) >= 3:
            word = word.removesuffix(suffix)
            break
    return word if word.isdigit() else word[:6]


def share(part: Topic, whole: Topic) -> float:
    """How much of `part` is in `whole`."""
    return len(part & whole) / len(part) if part else 0.0


def negated(text: str) -> bool:
    return bool(_NEGATION.search(text))
