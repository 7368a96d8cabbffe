"""Finding what a person keeps out of memory: `<private>` spans, and passages off the record.

Hooks import this, so its patterns are compiled only when a text could match them.
"""

from __future__ import annotations

import re
from bisect import bisect_left, bisect_right

MASK = "[private]"

# Where a private part of a text starts and ends.
Span = tuple[int, int]

_TAG = r"(?i)(?:\\?<|&lt;)(/?)private(?:\s+[\w-]+=[^<>\n]{0,200}?)?\s{0,4}(?:\\?>|&gt;)"
_CUES = ("record", "between", "remember", "save", "store")
_BLANK = r"[\u00a0\u2009\u200b\u202f\u3000]|\x1b\[[\d;]{0,20}m"
# Far cheaper to look for than a whole request.
_HINT = r"the[\s-]+record|between [uoy]|(?:remember|record|save|store) (?:th[ia]|the f|a[ln]|what)"
_THIS = (
    r"(?:(?:all |any )(?:of )?)?(?:this|that|the following|what follows)"
    r"(?: next| last)?(?: part| bit| one)?"
)
_REQUEST = (
    # It is a clause of its own. Inside a longer clause, the same words are being talked about.
    r"(?im)(?:^|(?<=[.!?,;:(—–])|(?<= -)|(?= (?:but|and) ))[ \t*_>#\[-]{0,8}+"
    r"(?:(?:but|and|also|oh|ok|okay|so|now|btw|please|though) ){0,3}"
    rf"(?P<request>(?:(?:{_THIS}|it|which)(?:['’]s| is| stays| remains)(?: all)? "
    rf"|(?:let['’]s )?keep (?:{_THIS}|it) |speaking |going )?"
    r"(?:(?:strictly|just|only|totally|completely) )?"
    r"(?:(?P<record>off[\s-]{1,3}the[\s-]{1,3}record)|between (?:us|ourselves|you and (?:me|I)))"
    rf"|(?:don['’]?t|do not) (?:remember|record|save|store) {_THIS}"
    r"(?: anywhere| (?:in|to) (?:your )?memory)?)"
    r"(?:,? (?:please|though|ok\??|okay\??))?[*_]{0,2}"
    r"(?:[ \t]{0,4}(?P<close>[.!:;)\]—–…]+|,(?! (?:and|or) )|-+ |$)| (?=but |and )"
    r"|(?(record) (?=(?:I|we|he|she|they|the|my|our|never|always)\b|(?-i:[A-Z][a-z]))|(?!)))"
)
_PARAGRAPH_END = (
    r"(?i)\n[ \t\r]*\n\s*|(?<=[.!?\n])\s?(?=(?:(?:ok|okay|now),? )?(?:back )?on the record\b)"
)
_SENTENCE_END = r"[.!?][\"')]?\s+|\n(?=[ \t]{0,8}(?:[-*]|\d+\.) )"
_CONDITION = r"(?i)\W{0,8}(?:if|when|unless) (?!you |anyone )"


def on_the_record(prompt: str) -> str:
    """The prompt without what is marked `<private>` or said to be off the record."""
    return masked(prompt, tagged(prompt) + off_the_record(prompt))


def without_tagged(text: str) -> str:
    return masked(text, spans) if (spans := tagged(text)) else text


def masked(text: str, spans: list[Span]) -> str:
    pieces, done = [], 0
    for start, end in merged(spans):
        pieces += [text[done:start], MASK]
        done = end
    return "".join([*pieces, text[done:]])


def merged(spans: list[Span]) -> list[Span]:
    """The spans in order, with those that touch made into one."""
    apart: list[Span] = []
    for start, end in sorted(spans):
        if apart and start <= apart[-1][1]:
            apart[-1] = (apart[-1][0], max(end, apart[-1][1]))
        else:
            apart.append((start, end))
    return apart


def tagged(text: str) -> list[Span]:
    """The outermost `<private>` spans, with their tags. One that is not closed runs to the end."""
    if ("<" not in text and "&" not in text) or "private" not in text.lower():
        return []
    spans = []
    start = depth = 0
    for tag in re.finditer(_TAG, text):
        # A tag that stands alone in a code span is being talked about.
        if text.endswith("`", 0, tag.start()) and text.startswith("`", tag.end()):
            continue
        if not tag[1]:
            start = start if depth else tag.start()
            depth += 1
        elif depth:
            depth -= 1
            if not depth:
                spans.append((start, tag.end()))
    return [*spans, (start, len(text))] if depth else spans


def off_the_record(text: str) -> list[Span]:
    """The passages that the text asks to keep off the record, each with its request."""
    if not any(map(text.lower().__contains__, _CUES)):
        return []
    # What looks like a space or like nothing is read as spaces, so that every offset stays true.
    text = re.sub(_BLANK, lambda blank: " " * len(blank[0]), text)
    if not re.search(_HINT, text.lower()):
        return []
    if not (requests := list(re.finditer(_REQUEST, text))):
        return []
    paragraphs = [0, *(end.end() for end in re.finditer(_PARAGRAPH_END, text)), len(text)]
    sentences = sorted([*paragraphs, *(end.end() for end in re.finditer(_SENTENCE_END, text))])
    spans = []
    for request in requests:
        sentence = sentences[bisect_right(sentences, request.start("request")) - 1]
        # "If the form is invalid, don't save that" is a rule for the program.
        if request["request"].lower().startswith("do") and re.compile(_CONDITION).match(
            text, sentence
        ):
            continue
        start, end = _passage(request, sentence, paragraphs)
        while text[end - 1].isspace():
            end -= 1
        spans.append((start, end))
    return spans


def _passage(request: re.Match[str], sentence: int, paragraphs: list[int]) -> Span:
    """What a request is about. Where that is unclear, more is left out rather than less."""
    text, close = request.string, request["close"] or ""
    first = bisect_right(paragraphs, request.start("request")) - 1
    last = bisect_left(paragraphs, request.end())
    has_words = re.compile(r"\w").search
    follows = has_words(text, request.end(), paragraphs[last])
    after_next = paragraphs[min(last + 1, len(paragraphs) - 1)]
    leads_on = close.startswith((":", ",", ";", "—", "–", "-", "…", "...")) or not close
    in_sentence = has_words(text, sentence, request.start())
    points_back = re.search(r"(?i)\b(?:that|it|which|last)\b", request["request"])
    if close.startswith(":") or (leads_on and follows and not points_back):
        return sentence, paragraphs[last] if follows else after_next
    if in_sentence:
        return sentence, paragraphs[last] if leads_on else request.end()
    if has_words(text, paragraphs[first], sentence):
        return paragraphs[first], request.end() if points_back else paragraphs[last]
    if follows and not points_back:
        return sentence, paragraphs[last]
    # The request stands alone, so it is about a paragraph beside it.
    if points_back and first:
        return paragraphs[first - 1], request.end()
    return paragraphs[max(first - 1, 0)], paragraphs[last] if follows else after_next
