"""Whether new words repeat an item or contradict it, as far as the words alone show.

A wrong merge loses an item and a false conflict costs a card, so both need nearly the same words.
Anything else is "unrelated" here, and left to a model.
"""

from __future__ import annotations

import re
from dataclasses import dataclass, replace
from difflib import SequenceMatcher
from functools import lru_cache
from typing import Literal

from mneia_tui.memory.item import Candidate, Item, Wording
from mneia_tui.memory.scope import can_meet
from mneia_tui.text import words
from mneia_tui.text.sentences import stated

Statement = Candidate | Item | Wording


@dataclass(frozen=True, slots=True)
class Comparison:
    relation: Literal["repeat", "conflict", "unrelated"]
    # For a conflict, a phrase for the card. Where it names both sides, the new one is first.
    reason: str = ""


_UNRELATED = Comparison("unrelated")
_REPEAT = Comparison("repeat", "the same, said again")
_DENIAL = Comparison("conflict", "one denies the other")
# Extractors often differ on which of these a choice is. A fact says what is, not what should be.
_CHOICES = {"decision", "constraint"}

_NOT = "not"
_DENIALS = r"\b(?:(?:do|does|must|should|shall)(?: not|n'?t)(?: ever)?|never)\b|不要|不得|禁止"
# A word, a character of a script without spaces, or a sign between words.
_TOKEN = r"[\u3040-\u9fff,;:]|[^\s,;:\u3040-\u9fff]+(?:[,:]+[^\s,;:\u3040-\u9fff]+)*"
_NAME = r"(?<=[a-z] )[A-Z]\w+"
_FILLER = {"a", "an", "the", "always", "please", "must", "should"}
_OPENING = r"^(?:we(?:'ve| have)? (?:decided|agreed) to|we|you|also,?) "
# What a sentence passes over: "Use tabs, not spaces", "Use tabs for code instead of spaces".
_PASSED_OVER = r"(?i)(?:, not|, never|,? instead of|,? rather than) (\S+(?: \S+)?)$"
# With one of these, a sentence holds only in some cases.
_LIMITS = {"except", "unless", "only", "but", "if", "when", "until", "without", "instead"}
# What follows one of these at a title's end is the one thing that was chosen.
_BEFORE_A_CHOICE = {"in", "as", "is", "are"}
_MOST_TOKENS = 80


def compare(new: Statement, old: Statement) -> Comparison:
    if not can_meet(new, old):
        return _UNRELATED
    if words.UNDER in old.title and words.UNDER not in new.title:
        return _compare_with_line(new, old)
    kinds = {new.kind, old.kind}
    is_same_text = new.title.replace("`", "") == old.title.replace("`", "")
    if is_same_text or _tokens(new.title) == _tokens(old.title):
        if _is_same_sort(new, old):
            return _compare_bodies(new, old)
        is_revived = "dead_end" in kinds and kinds & _CHOICES and _NOT not in _tokens(new.title)
        return Comparison("conflict", "it was tried, and failed") if is_revived else _UNRELATED
    # A body may say when each of the two holds.
    if kinds & {"open_question", "dead_end"} or _LIMITS & {*_tokens(new.body), *_tokens(old.body)}:
        return _UNRELATED
    return _conflict(new.title, old.title)


def may_repeat(new: Statement, old: Statement) -> bool:
    """Whether a model may merge them: no kind, denial, limit, number or name tells them apart."""
    if not _is_same_sort(new, old) or compare(new, old).relation == "conflict":
        return False
    ours, theirs = (set(_tokens(f"{side.title} {side.body}")) for side in (new, old))
    names = set(_tokens(" ".join(re.findall(_NAME, f"{new.title}. {old.title}"))))
    lost = {token for token in _tokens(old.title) if _is_exact(token) or token in names} - ours
    added = ours - theirs
    is_denied = {bool({_NOT, "no"} & set(_tokens(side.title))) for side in (new, old)}
    says_more = any(_is_exact(token) or token in _LIMITS | names for token in added)
    return len(is_denied) == 1 and not (lost or says_more)


def _compare_with_line(new: Statement, line: Statement) -> Comparison:
    """With a file's line under headings. Its kind was only guessed, so that does not count."""
    title = words.without_headings(line.title)
    kind = new.kind if new.kind in {*_CHOICES, "fact"} else line.kind
    found = compare(new, replace(line, kind=kind, title=title))
    # The heading may be the ban, as in "Anti-patterns › Use global state".
    may_be_banned = found == _DENIAL and _NOT not in _tokens(title) and not stated(title)
    return _UNRELATED if may_be_banned else found


def _is_same_sort(new: Statement, old: Statement) -> bool:
    return new.kind == old.kind or {new.kind, old.kind} <= _CHOICES


def _compare_bodies(new: Statement, old: Statement) -> Comparison:
    """Under one title, a body may give a reason. It may also hold the whole difference."""
    ours, theirs = _tokens(new.body), _tokens(old.body)
    if ours == theirs:
        return _REPEAT
    if ours and theirs:
        return _conflict(new.body, old.body)
    if ours:
        return _REPEAT if ours[0] == "because" and _LIMITS.isdisjoint(ours) else _UNRELATED
    return _REPEAT if _LIMITS.isdisjoint(theirs) else _UNRELATED


def _conflict(new: str, old: str) -> Comparison:
    (ours, we_pass_over), (theirs, they_pass_over) = _choice(new), _choice(old)
    if max(len(ours), len(theirs)) > _MOST_TOKENS:
        return _UNRELATED
    changes = [
        (at, ours[at:end], theirs[old_at:old_end])
        for action, at, end, old_at, old_end in SequenceMatcher(None, ours, theirs).get_opcodes()
        if action != "equal"
    ]
    if len(changes) != 1:
        return _UNRELATED
    at, here, there = changes[0]
    if {here, there} == {(_NOT,), ()} and _LIMITS.isdisjoint(ours[:at]):
        return _DENIAL
    # Two bans on different things both hold.
    if not (here and there) or _NOT in ours + theirs or max(len(here), len(there)) > 2:
        return _UNRELATED
    before, after = ours[:at], ours[at + len(here) :]
    # "3 projects" and "5 members" are values of two things.
    is_a_value = len(before) > 1 and here[1:] == there[1:] and _is_number(here[0], there[0])
    is_passed_over = there == we_pass_over or here == they_pass_over
    is_a_choice = len(here) == len(there) == 1 and (
        (len(before) > 2 and before[-1] in _BEFORE_A_CHOICE and not after)
        or (before == ("use",) and after[:1] in (("for",), ("as",), ("to",)))
    )
    if is_a_value or is_passed_over or is_a_choice:
        return Comparison("conflict", f"{' '.join(here)} against {' '.join(there)}")
    return _UNRELATED


def _choice(text: str) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """What a sentence asks for, and what it passes over at its end."""
    found = re.search(_PASSED_OVER, text)
    return (_tokens(text[: found.start()]), _tokens(found[1])) if found else (_tokens(text), ())


def _is_number(*tokens: str) -> bool:
    """Whether each is a number, and with the same bound. ">=2" and "<3" can both hold."""
    found = [re.match(r"([<>=~^$€£v]*)\d", token) for token in tokens]
    return all(found) and len({number[1] for number in found if number}) == 1


def _is_exact(token: str) -> bool:
    """A number or a piece of code, for which there is no other word."""
    return re.search(r"[\d_/.=A-Z]|^-", token) is not None


@lru_cache(maxsize=4096)
def _tokens(text: str) -> tuple[str, ...]:
    """In lower case except in code, with one word for each way to deny, and without filler."""
    # A capital A inside a sentence is a name, as in "the A record".
    said = words.fingerprint(re.sub(r"(?<=[a-z] )A\b", "`A`", text))
    said = re.sub(_OPENING, "", said).replace("not always", "not-always")
    found = re.findall(_TOKEN, re.sub(_DENIALS, f" {_NOT} ", said))
    return (*(token for token in found[:-1] if token not in _FILLER), *found[-1:])
