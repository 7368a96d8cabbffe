"""What a heading or a list's lead-in does to the lines under it. Light enough for a hook."""

from __future__ import annotations

import re
from functools import lru_cache

# The lines under it no longer hold, say what not to do, or hold only somewhere.
LAPSES, BANS, SCOPES = "lapses", "bans", "scopes"

_MAX_LABEL = 200
_FEW_WORDS = 6
_MAX_DEPTH = 6

# Left as text: `re` compiles them on first use.
_RULES = r"(?:rules?|conventions?|guidelines?|constraints?|style|standards?|practices|polic\w+)"
_NEVER = r"(?:never|do not|don'?t|avoid|must not|should not|shouldn't|not to)"
# Pictures and tone marks, as in "DON'T ❌", and the crosses that stand for a ban.
_PICTURES = "[\u2190-\u21ff\u2300-\u2bff\ufe0f\u200d\U0001f000-\U0001faff]"
_CROSSES = "[❌🚫⛔✗✘]"
# Under "Don't", such a line still says by itself what to do.
_SPEAKS_FOR_ITSELF = (
    rf"(?i)(?:{_NEVER}|no|always|must|prefer|instead)\b|{_CROSSES}|[✅✓✔]|[^.;:(—]*, not \S"
)
_WHERE = (
    r"(?:in|inside|within|under|outside|for|on|when|whenever|if|while|during|before|after|unless"
    r"|until|except)"
)
# These look like a ban or a scope, and are neither.
_NEUTRAL = (
    r"\bdo'?s (?:and|&) don'?ts\b|\bdo ?/ ?don'?ts?\b"
    rf"|\b{_NEVER} (?:forget|violate|(?:break|ignore) th\w+)\b"
    rf"|\b(?:when |while )?(?:working )?{_WHERE} (?:this|the|our) (?:repo\w*|project|codebase)\b"
    r"|\bfor (?:example|instance|context|reference|the record|you|claude(?: code)?"
    r"|(?:ai |coding )*(?:agents|assistants))\b|\bin (?:short|general|summary|addition|order)\b"
    r"|\b(?:agents|claude|gemini|readme)\.md\b|\b(?:key|important|main|related) files\b"
    r"|\bavoid(?:ing)? (?:common )?(?:mistakes|pitfalls)\b"
)
_LAPSES = (
    rf"\bno longer\b|\bany ?more$|\bwe used to\b|\bwe(?:'ve| have)? (?:stopped|dropped|abandoned)\b"
    r"|\bgot rid of$"
    rf"|\b(?:old|former|previous|retired|dropped) (?:\w+ )?(?:{_RULES}|ways?|habits)\b"
    r"|^(?:deprecated|obsolete|outdated|superseded)\b|\b(?:deprecated|obsolete|outdated)\)?$"
)
_BANS = (
    # "Never commit secrets" has its object, so what stands under it says how.
    rf"\b{_NEVER}(?: ever)?(?: do| use)?(?: {_WHERE} .*)?$|^{_NEVER} \w+(?: this)?$"
    rf"|\b{_NEVER} (?:\w+ ){{0,3}}(?:these|of this|the following|below)\b|^no$|\bstop doing\b"
    r"|\b(?:anti-? ?patterns?|don'?ts|no-nos|forbidden|prohibited|banned|disallowed|discouraged"
    r"|not (?:allowed|permitted|recommended)|out of scope|non-goals|mistakes|pitfalls)\b"
    r"|\bcode smells\b|^\W*(?:bad|wrong|incorrect)(?: \w+)?$"
)
_SCOPES = rf"^{_WHERE} \S|\bonly\b|\w-specific\b|\bappl(?:y|ies) to\b|\b{_RULES} {_WHERE} \S"
_PLACES = (
    r"\w/(?!\w)|\w/\S*/|\*\.\w|\b(?:src|apps?|packages|lib)/|(?<!\w)\.[a-z]{1,5}\b"
    r"|\w\.[a-z]{2,4}\b|\bc(?:\+\+|#)"
    r"|\w (?:files|folder|directory|package|module|service|branch(?:es)?)\b"
    r"|\b(?:python|javascript|typescript|js|ts|java|kotlin|swift|rust|golang|ruby|php|sql|css|html"
    r"|yaml|json|markdown|shell|bash|react|vue|terraform|makefiles?|front-?end|back-?end|ios|android"
    r"|mobile|windows|macos|linux|production|staging|legacy|tests|migrations|scripts)\b"
    rf"|^(?:go|c|ci|client|server)(?: code)?(?: {_RULES})?$"
)


class Outline:
    """Given a text line by line, it tells what each line stands under."""

    def __init__(self) -> None:
        self._sections: list[tuple[int, str]] = []
        self._leads: list[tuple[int, str]] = []
        self._awaited = self._in_list = False

    def heading(self, text: str, level: int) -> None:
        # The top heading names the document, which is no scope for its sections.
        self._sections = [
            (outer, words)
            for outer, words in self._sections
            if outer < level and (outer > 1 or _reaches_far(words))
        ]
        self._sections.append((level, text))
        self._leads = []

    def example(self) -> None:
        """A code block or the like. A lead-in just before it was about that, and is spent."""
        if self._awaited and self._leads:
            self._leads.pop()
        self._awaited = False

    def line(self, text: str, indent: int | None, *, adjoins: bool = False) -> tuple[str, ...]:
        """What stands over it, outermost first. Only a list item has an `indent`."""
        if indent is not None:
            self._leads = [lead for lead in self._leads if lead[0] < indent]
        elif self._awaited or (adjoins and not self._in_list):
            self._leads = [lead for lead in self._leads if _introduces(lead[1])]
        else:
            self._leads = []
        above = tuple(words for _, words in (*self._sections, *self._leads))
        self._awaited, self._in_list = _introduces(text), indent is not None
        if self._awaited or (text.count(" ") < _FEW_WORDS and not text.endswith((".", "!", "?"))):
            if indent is None and self._awaited:  # It takes the place of the lead-in before it.
                above, self._leads = above[: len(self._sections)], []
            if len(self._leads) < _MAX_DEPTH:
                self._leads.append((-1 if indent is None else indent, text))
        return above


def label(heading: str) -> str:
    """A heading's words, or a lead-in's last sentence, without number, emphasis or colon."""
    words = heading[-_MAX_LABEL:].replace("**", "").replace("’", "'").strip("_ ").rstrip(":： ")
    return re.split(r"(?<=[a-z]{2})[.!?] |^[\d.]+[.)] ", words)[-1]


@lru_cache(maxsize=256)
def bearing(heading: str) -> str | None:
    """`LAPSES`, `BANS` or `SCOPES`. None for one such as "Rules" or "Git workflow"."""
    words = label(heading)
    low = re.sub(_NEUTRAL, "", re.sub(f"`|{_PICTURES}", "", words.lower())).strip(" ,:!")
    if re.search(_LAPSES, low):
        return LAPSES
    is_crossed = re.search(_CROSSES, words) and "✅" not in words
    if re.search(_BANS, low) or (is_crossed and not re.match(rf"(?:{_NEVER}|no) ", low)):
        return BANS
    if re.search(_SCOPES, low) or (low.count(" ") < _FEW_WORDS and re.search(_PLACES, low)):
        return SCOPES
    return None


def qualified(text: str, above: tuple[str, ...]) -> str:
    """The text, after each heading without which it would say something else."""
    is_whole = re.match(_SPEAKS_FOR_ITSELF, text.replace("’", "'"))
    labels = [
        label(heading)
        for heading in above
        if (effect := bearing(heading))
        and not (effect == BANS and is_whole and not re.search(rf" {_WHERE} ", heading))
    ]
    return ": ".join([*labels, text])


def forbids(text: str) -> bool:
    return bool(re.match(rf"(?i){_NEVER}\b", text.replace("’", "'")))


def _introduces(text: str) -> bool:
    is_bold = text.startswith("**") and re.fullmatch(r"\*\*[^*.!?]{1,60}\*\*", text)
    return bool(is_bold) or text.rstrip("*_").endswith((":", "："))


def _reaches_far(heading: str) -> bool:
    return bearing(heading) in (LAPSES, BANS) or heading.lower().endswith((" files", " only"))
