"""Whether two texts say the very same thing. A wrong yes loses an item, so doubt means no."""

from __future__ import annotations

from mneia_tui.capture.comparison import _cjk
from mneia_tui.capture.comparison import _vocabulary as known
from mneia_tui.capture.comparison._words import Word

Signature = tuple[tuple[str, ...], ...]

# Prepositions that restatements trade freely. "to", "from", "before" and their kin give direction.
_PLACES = frozenset(("in", "on", "at", "for", "within", "insid"))
_MODALS = frozenset(("must", "should", "shal", "wil", "do", "can", "may"))
_DENIALS = known.NEGATIONS | known.PLAIN_REFUSALS | {_cjk.LATE_NOT}


def signature(words: list[Word]) -> Signature:
    """The words that carry meaning, in order, clause by clause."""
    clauses: list[list[Word]] = [[]]
    for word in words:
        if word.key == ";":
            clauses.append([])
        else:
            clauses[-1].append(word)
    signed = (_signed(_active(_unfronted(clause))) for clause in clauses)
    return tuple(sorted(filter(None, signed)))


def _unfronted(clause: list[Word]) -> list[Word]:
    """Turn "In tests, use X" into "use X in tests"."""
    keys = [word.key for word in clause]
    if keys.count(",") == 1 and keys[0] in _PLACES | {"befor", "after", "when", "if"}:
        cut = keys.index(",")
        return clause[cut + 1 :] + clause[:cut]
    return clause


def _active(clause: list[Word]) -> list[Word]:
    """Turn "secrets must not be logged" into "not log secrets"."""
    keys = [word.key for word in clause]
    if "be" not in keys or "by" in keys:
        return clause
    verb = keys.index("be") + 1
    while verb < len(keys) and keys[verb] in ("not", "never", "alway"):
        verb += 1
    if verb == len(keys) or not _is_participle(clause[verb]):
        return clause
    denials = [word for word in clause[:verb] if word.key in _DENIALS]
    subject = [w for w in clause[:verb] if w.key not in _DENIALS and w.key not in _MODALS]
    action = [] if denials and keys[verb] in ("allow", "permit") else [clause[verb]]
    return denials + action + subject + clause[verb + 1 :]


def _is_participle(word: Word) -> bool:
    text = word.text.lower()
    return text.endswith("ed") or text in ("written", "kept", "run", "sent", "built", "forbidden")


def _signed(clause: list[Word]) -> tuple[str, ...]:
    keys: list[str] = []
    for index, word in enumerate(clause):
        key = word.key
        if key in _DENIALS and word.sort != "name":
            before = [w.key for w in clause[max(0, index - 1) : index]]
            after = [w.key for w in clause[index + 1 : index + 2]]
            if before == [","] and key == "not":
                key = "instead"
            else:
                # "Not always" and "need not" forbid nothing.
                weak = after in (["alway"], ["need"], ["must"]) or before == ["need"]
                key = "not-always" if weak else "not"
        elif key in _PLACES:
            key = "in" if index + 1 < len(clause) else key
        elif word.sort == "mark" or _is_filler(word):
            continue
        keys.append(key)
    return tuple(keys)


def _is_filler(word: Word) -> bool:
    # "Plan A" and "the `use` keyword" name something.
    return word.key in known.FILLER and (word.sort != "name" or word.text == "I")
