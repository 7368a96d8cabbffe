"""Whether two texts say the very same thing. A wrong yes loses an item, so doubt means no."""

from __future__ import annotations

import re

from mneia_tui.compare import vocabulary as known
from mneia_tui.compare.tokens import ALIASES, LATE_NOT, Word, base_form
from mneia_tui.text.words import cased_pieces

Signature = tuple[tuple[str, ...], ...]

_FRONTED = frozenset(("in", "on", "at", "for", "within", "inside", "before", "after", "when", "if"))
_MODALS = frozenset(("must", "should", "shall", "will", "do", "can", "may"))
_DENIALS = known.NEGATIONS | known.PLAIN_REFUSALS | {LATE_NOT}
# These are matched as written, so that "was" and "used" keep their tense.
_EMPTY = "a an the our always ever please must should shall do does strictly really"
_PREAMBLE = "we will let's lets use uses just so also remember ensure to now"
_EMPTY_WORDS, _PREAMBLE_WORDS = frozenset(_EMPTY.split()), frozenset(_PREAMBLE.split())
_PRESENT = ("is", "are", "be")
# Signs that are no word, and still change a command, a pattern or a sentence.
_SIGNS = re.compile(r"[*/]|\?(?!\s*$)|(?<![\w`)\"'”’.])\.+")


def signature(text: str, words: list[Word]) -> Signature:
    """The words that carry meaning, in order, clause by clause."""
    clauses: list[list[Word]] = [[]]
    for word in words:
        if word.key == ";":
            clauses.append([])
        else:
            clauses[-1].append(word)
    signed = [_signed(_active(_unfronted(clause))) for clause in clauses]
    return tuple(filter(None, [*signed, tuple(_SIGNS.findall(text))]))


def differ_in_case(one: str, other: str) -> bool:
    """Whether a flag, a unit or a piece of code in one is in the other with other capitals."""
    ours, theirs = _spellings(one), _spellings(other)
    return any(
        spelling != their_spelling and (matters or matters_there)
        for folded in ours.keys() & theirs.keys()
        for (spelling, matters), (their_spelling, matters_there) in zip(
            ours[folded], theirs[folded], strict=False
        )
    )


def _spellings(text: str) -> dict[str, list[tuple[str, bool]]]:
    found: dict[str, list[tuple[str, bool]]] = {}
    for piece, matters in cased_pieces(text):
        # "10MB" and "10 MB." have the same unit.
        spelling = piece.lstrip("0123456789.").rstrip(".:")
        found.setdefault(spelling.casefold(), []).append((spelling, matters))
    return found


def _unfronted(clause: list[Word]) -> list[Word]:
    """Turn "In tests, use X" into "use X in tests"."""
    keys = [word.key for word in clause]
    if keys.count(",") == 1 and keys[0] in _FRONTED:
        cut = keys.index(",")
        return clause[cut + 1 :] + clause[:cut]
    return clause


def _active(clause: list[Word]) -> list[Word]:
    """Turn "secrets must not be logged" into "not log secrets"."""
    keys = [word.key for word in clause]
    if "be" not in keys or "by" in keys or clause[keys.index("be")].text not in _PRESENT:
        return clause
    verb = keys.index("be") + 1
    while verb < len(keys) and keys[verb] in ("not", "never", "always"):
        verb += 1
    if verb == len(keys) or not _is_participle(clause[verb]):
        return clause
    before = [word for word in clause[:verb] if word.key != "be"]
    denials = [word for word in before if word.key in _DENIALS]
    # "May be logged" allows and "will be logged" foretells: neither says to log.
    if {"may", "can", "will", "need"} & set(keys[:verb]) and (not denials or "need" in keys):
        return clause
    subject = [word for word in before if word.key not in _DENIALS and word.key not in _MODALS]
    allowed = denials and keys[verb] in ("allow", "permit")
    action = [] if allowed else [Word(keys[verb], base_form(clause[verb].text.lower()), "verb")]
    return denials + action + subject + clause[verb + 1 :]


def _is_participle(word: Word) -> bool:
    text = word.text.lower()
    return text.endswith("ed") or text in ("written", "kept", "run", "sent", "built", "forbidden")


def _signed(clause: list[Word]) -> tuple[str, ...]:
    signed: list[str] = []
    for index, word in enumerate(clause):
        opening = set(signed) <= {"not"}
        if word.key in _DENIALS and word.sort != "name":
            signed.append(_denial(clause, index))
        elif word.key == "," and {w.key for w in clause[index + 1 : index + 2]} & {"and", "or"}:
            signed.append(",")  # It decides how far a denial reaches.
        elif word.sort != "mark" and not _is_empty(word, opening):
            signed.append(_token(word, opening))
    return tuple(signed)


def _denial(clause: list[Word], index: int) -> str:
    before = clause[index - 1].key if index else ""
    after = clause[index + 1].key if index + 1 < len(clause) else ""
    if before == "," and clause[index].key == "not":
        return "instead"
    # "Not always" and "need not" forbid nothing.
    return "not always" if after in ("always", "need", "must") or before == "need" else "not"


def _is_empty(word: Word, opening: bool) -> bool:
    # "Plan A" and "the `use` keyword" name something.
    if word.sort in ("name", "verb"):
        return False
    text = word.text.lower()
    # A phrase such as "make sure to" has been given the key of its one-word meaning.
    if " " in text:
        return word.key == "must" or (word.key == "use" and opening)
    return text in _EMPTY_WORDS or (opening and text in _PREAMBLE_WORDS)


def _token(word: Word, opening: bool) -> str:
    text = word.text.lower()
    if word.sort == "verb":
        return text
    if word.sort == "value":
        return text if text == "nightly" else word.key
    if " " in text or (not text.isascii() and word.key.isascii()):
        return word.key
    if text in ALIASES and not word.quoted:
        return ALIASES[text]
    if text in _PRESENT:
        return "be"
    # Only the verb may change its form, between "log secrets" and "secrets are logged".
    plain_verb = opening and word.sort == "plain" and not text.endswith(("ed", "s"))
    return base_form(text) if plain_verb else text
