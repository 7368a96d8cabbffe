"""Cutting prose into sentences and clauses, and knowing a sentence that states a rule outright."""

from __future__ import annotations

import re

_CODE_BLOCK = r"(?ms)^[ \t]*(```|~~~).*?(?:^[ \t]*\1[^\n]*|\Z)"
# Up to a stop that a space follows, which is no stop inside code or in "e.g.".
_SENTENCE = (
    r"(?:`[^`\n]{1,200}`|\b(?:e\.g|i\.e|vs|etc)\.|[.!?](?![\s*_\"')]*(?:\s|$))|[^.!?。！？\n])++"
)
_STOP = r"[.!?。！？]*+[*_\"')]*+"
_BULLET = r"[ \t]*+(?:(?:[-*+•]|\d{1,3}[.)])[ \t]++)?"

# What may come before the words that make a rule: "ok, and please never…".
_OPENING = (
    r"(?:(?:also|and|but|so|oh|ok|okay|no|yes|btw|please|remember|note|important|actually)\b\W{0,3}"
    r"|(?:in|for|on|when|before|after) [^,]{1,60}, ){0,4}"
)
_LABELS = {
    "rule": "constraint",
    "constraint": "constraint",
    "decision": "decision",
    "dead end": "dead_end",
    "open question": "open_question",
}
_KINDS = {
    "constraint": (
        # Not "never mind", nor a report such as "never worked" or "always fails".
        r"(?:(?:we|you) (?:must |need to )?|(?:make sure|i want you|i'd like you) to |to )?"
        r"(?:never|always|do(?: not|n't) ever) "
        r"(?!mind\b|(?:got|had|saw|ran|said|seen|been|was|get|see)\b|\w+(?:[^e]ed|[^su]s)\b)"
        r"|(?:from now on|going forward)\b"
        r"|(?!it |that |this )[\w`][^,]{0,80}? should (?:always|never) "
        r"|(?!i |it |that |this |there |you )[\w`][^,]{0,80}? must "
        r"(?!have \w+(?:ed|en)\b|be (?:\w+ing|some\w*|why)\b)"
        r"|.{0,40}(?:必须|禁止|永远不要|一律|必ず|絶対に)"
    ),
    "decision": r"we(?:'ve| have)? (?:decided|agreed|settled on)\b",
    "dead_end": r"we(?:'ve| have)? (?:already )?tried .+\b(?:but|and it)\b",
}
# With one of these it holds for this task only, or cannot be understood without what came before.
_PASSING = (
    r"\b(?:for now|this time|today|right now|in this (?:pr|task|session|chat|case)|above|below)\b"
    r"|^\w+(?: \w+){0,2} (?:it|that|this|them|those|these)\b"
    r"(?! (?:repo|project|codebase|branch|file))"
)
_CUES = ("never", "always", "must", "ever", "from now", "going forward", "decided", "agreed")
_OTHER_CUES = ("settled", "tried", "rule:", "constraint:", "decision:", "end:", "question:")
_CORRECTIONS = ("no,", "no.", "nope", "wrong", "don't", "dont", "do not", "stop ", "use ", "avoid ")
_IN_CORRECTIONS = (" instead", ", not ", "i said", "i told you", "remember ", "make sure")


class Sentence:
    __slots__ = ("end", "is_listed", "start", "text")

    def __init__(self, text: str, start: int, is_listed: bool) -> None:
        self.text, self.start, self.end = text, start, start + len(text)
        self.is_listed = is_listed


def sentences(text: str) -> list[Sentence]:
    """Those outside code blocks and quotations, each with its place in the text."""
    prose = re.sub(_CODE_BLOCK, lambda block: " " * len(block[0]), text)
    found = []
    for line in re.finditer(rf"(?m)^({_BULLET})([^>\s].*)", prose):
        for piece in re.finditer(rf"(?=\S){_SENTENCE}{_STOP}", line[2]):
            if re.search(r"\w", words := piece[0].rstrip()):
                found.append(Sentence(words, line.start(2) + piece.start(), bool(line[1].strip())))
    return found


def stated(sentence: str) -> tuple[str, str] | None:
    """The kind of item that a sentence states, and its words without a label such as "Rule:"."""
    words = " ".join(sentence.replace("**", "").split())
    said = words.replace("’", "'").lower()
    if said.isascii() and not any(cue in said for cue in (*_CUES, *_OTHER_CUES)):
        return None
    label, colon, rest = words.partition(":")
    if colon and rest.strip() and (kind := _LABELS.get(label.lower())):
        return kind, rest.strip()
    if said.endswith(("?", "？", ":")) or re.search(_PASSING, said):
        return None
    for kind, cue in _KINDS.items():
        if re.match(f"{_OPENING}(?:{cue})", said):
            return kind, words
    return None


def may_be_lasting(prompt: str) -> bool:
    """Whether to remind the agent to record. A wrong yes costs one line, so this is generous."""
    said = prompt.lower().replace("’", "'")
    if said.startswith(_CORRECTIONS):
        return True
    if "?" in said and "." not in said:
        return False
    return any(cue in said for cue in ("never ", "always ", " must ", *_CUES[4:], *_IN_CORRECTIONS))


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
