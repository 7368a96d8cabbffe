"""Where a statement can be cut, so that a person picks a part of it and types nothing."""

from __future__ import annotations

import re

_SENTENCE_END = (
    r"(?<!e\.g)(?<!i\.e)(?<!\bvs)(?<!etc)[.!](?=\s)\s+|(?<=\?)\s+|[。！]|(?<=？)|\s*\n\s*"
)
_STRONG = r";\s+(?:and |but )?|；|\s[—–-]\s|,\s+(?:and|but|so)(?: also)?\s+"
_WEAK = r"[,:]\s+|[，：]|\s+(?:and|but)(?: also)?\s+"
# Code and brackets come first, so that nothing inside them is taken for a joint.
_JOINT = re.compile(rf"`[^`\n]*`|\([^()\n]*\)|({_SENTENCE_END})|({_STRONG})|({_WEAK})")


def halves(text: str) -> list[tuple[str, str]]:
    """Each way to cut it in two, the likeliest first."""
    joints = sorted(_joints(text, weakest=3), key=lambda joint: joint.lastindex or 0)
    cuts = ((text[: joint.start()].strip(), text[joint.end() :].strip()) for joint in joints)
    return [(first, second) for first, second in dict.fromkeys(cuts) if first and second]


def parts(text: str) -> list[str]:
    """The whole, and then each sentence followed by its clauses. Each is on one line."""
    found = [text.strip().removesuffix(".")]
    for sentence in _pieces(text, weakest=1):
        found += [sentence, *_pieces(sentence, weakest=2)]
    return list(dict.fromkeys(as_sentence(" ".join(part.split())) for part in found if part))


def as_sentence(text: str) -> str:
    """With a capital, unless it starts with what may be a name in code."""
    word = text.partition(" ")[0]
    return text[0].upper() + text[1:] if re.fullmatch("[a-z]+(?:['’][a-z]+)?", word) else text


def _joints(text: str, weakest: int) -> list[re.Match[str]]:
    return [found for found in _JOINT.finditer(text) if 0 < (found.lastindex or 0) <= weakest]


def _pieces(text: str, weakest: int) -> list[str]:
    edges = [0, *(edge for joint in _joints(text, weakest) for edge in joint.span()), len(text)]
    spans = zip(edges[::2], edges[1::2], strict=True)
    return [text[start:end].strip().removesuffix(".") for start, end in spans]
