"""A title as claims: each a row of words that it either asserts or denies."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace

from mneia_tui.compare import _cjk
from mneia_tui.compare import _vocabulary as known
from mneia_tui.compare._words import Word, stem, words_of

_INSTEAD = Word("instead", "instead of")
_NOT = Word("not", "not")
# Phrases with a one-word meaning, or none.
_PHRASES = {
    tuple(map(stem, phrase.split())): word
    for word, phrases in (
        (_INSTEAD, "instead of,rather than,in place of,as opposed to"),
        (_NOT, "no longer,not ever,never ever,no more,refrain from,under no circumstances"),
        (Word("maximum", "at most"), "at most,no more than,not more than,up to,not exceed"),
        (Word("minimum", "at least"), "at least,no less than,no fewer than"),
        (Word("except", "except"), "apart from,other than"),
        (Word("because", "because"), "so that,due to,to avoid,to prevent,in order to"),
        (Word("favor-of", "in favor of"), "in favor of,in favour of"),
        (Word("disabl", "turn off"), "turn off,switch off"),
        (Word("enabl", "turn on"), "turn on,switch on"),
        (Word("remov", "remove"), "get rid of,do away with,rip out,phase out"),
        (Word("reject", "decide against"), "decide against,rule out,move away from,give up on"),
        (Word("timeout", "time out"), "time out"),
        (Word("expir", "live for"), "live for,valid for"),
        (Word("manual", "by hand"), "by hand"),
        (Word("lazy", "on demand"), "on demand"),
        (Word("use", "use"), "standardise on,standardize on,rely on,power by,back by"),
        (Word("use", "use"), "go with,stick with,stick to,settle on,opt for"),
        (Word("must", "must"), "make sure to,make sure,be sure to,have to,need to,remember to"),
        (Word("must", "must"), "decide to,decide on,agree to,want to,going to,not forget to"),
        (Word("must", "must"), "from now on,going forward,at all times,in this repo"),
        (Word("must", "must"), "in this project,as a rule"),
        (Word("only", "only for"), "just for"),
    )
    for phrase in phrases.split(",")
}
_OPENERS = frozenset(phrase[0] for phrase in _PHRASES)


@dataclass(frozen=True, slots=True)
class Claim:
    words: tuple[Word, ...]
    denied: bool = False
    # For the losing side of "A instead of B": the words of the winning side.
    winner: tuple[Word, ...] = ()
    # The words of "except …" or "unless …".
    exception: tuple[Word, ...] = ()
    # The words of "without …".
    lacking: tuple[Word, ...] = ()


def phrased(text: str) -> list[Word]:
    words, result, index = words_of(text), [], 0
    while index < len(words):
        word, length = words[index], 1
        if word.key in _OPENERS:
            for size in (3, 2):
                if found := _PHRASES.get(tuple(w.key for w in words[index : index + size])):
                    word, length = found, size
                    break
        result.append(word)
        index += length
    return result


def claims_of(words: list[Word]) -> list[Claim]:
    return [claim for clause in _clauses(words) for claim in _read(clause) if claim.words]


def _clauses(words: list[Word]) -> Iterator[list[Word]]:
    """Cut at each new statement, and leave out reasons: they assert nothing to obey."""
    clause: list[Word] = []
    explaining = False
    for index, word in enumerate(words):
        following = [w.key for w in words[index + 1 : index + 3]]
        if word.key in (";", "but") or (word.key in (",", "and", ":") and _opens(following)):
            yield clause
            clause, explaining = [], False
        elif word.key in known.REASONS:
            explaining = True
        elif not explaining and word.sort != "mark":
            clause.append(word)
        elif not explaining and word.key == "," and following[:1] == ["not"]:
            clause.append(_INSTEAD)
    yield clause


def _opens(keys: list[str]) -> bool:
    return bool(keys) and (keys[0] in known.CLAUSE_OPENERS or keys[1:] == ["not"])


def _read(clause: list[Word]) -> Iterator[Claim]:
    exception: tuple[Word, ...] = ()
    if (cut := _find(clause, known.EXCEPTIONS)) is not None:
        clause, exception = clause[:cut], tuple(clause[cut:])
    winner, loser = _sides(clause)
    lacking: list[Word] = []
    if cut := _find(winner, {"without"}):
        winner, lacking = winner[:cut], winner[cut + 1 :]
    claim = replace(_polarised(winner), exception=exception)
    if lacking and claim.denied:  # "Never merge without review" forbids less than merging.
        claim = replace(claim, exception=(*exception, *lacking))
    elif lacking:
        yield Claim((*claim.words, *lacking), denied=True, lacking=tuple(lacking))
        claim = replace(claim, lacking=tuple(lacking))
    yield claim
    if loser and not claim.denied:
        yield Claim(tuple(w for w in loser if w.key != "not"), denied=True, winner=claim.words)


def _sides(clause: list[Word]) -> tuple[list[Word], list[Word]]:
    """Split a choice into what was chosen and what was passed over."""
    keys = [word.key for word in clause]
    if "instead" in keys[1:-1]:
        cut = keys.index("instead", 1)
        return clause[:cut], clause[cut + 1 :]
    if "over" in keys and _find(clause[: keys.index("over")], known.CHOICES) is not None:
        cut = keys.index("over")
        return clause[:cut], clause[cut + 1 :]
    if "favor-of" in keys:
        cut = keys.index("favor-of")
        return clause[cut + 1 :], [w for w in clause[:cut] if w.key not in known.REFUSALS]
    if "replac" in keys:
        start = keys.index("replac")
        if (joint := _find(clause, {"with", "by"}, start)) is not None:
            return clause[joint + 1 :], clause[:start] + clause[start + 1 : joint]
        return clause[:start], clause[start + 1 :]
    verb = _find(clause, known.MOVES)
    if verb is not None and (origin := _find(clause, {"from", "off"}, verb)):
        subject = clause[:verb] + clause[verb + 1 : origin]
        if end := _find(clause, {"to", "onto"}, origin):
            return subject + clause[end:], clause[origin + 1 : end]
    return [word for word in clause if word.key != "instead"], []


def _polarised(clause: list[Word]) -> Claim:
    kept: list[Word] = []
    denied = False
    for index, word in enumerate(clause):
        if word.key in known.NEGATIONS or word.key == _cjk.LATE_NOT:
            # A negation inside a condition denies the condition, not the rule.
            if _find(kept, {"if", "when", "that", "which", "with", "until"}) is None or not any(
                w.key not in known.FILLER | known.GLUE for w in kept[:1] + kept[1:2]
            ):
                denied = True if word.key in ("nor", "neither") else not denied
                continue
        elif _refuses(clause, index):
            denied = not denied
            continue
        elif word.key == "enabl" or (word.key == "on" and _is_predicate(clause, index)):
            continue
        kept.append(word)
    return Claim(tuple(kept), denied)


def _refuses(clause: list[Word], index: int) -> bool:
    key = clause[index].key
    if key == "disabl" or (key in known.PASSIVE_REFUSALS and _is_predicate(clause, index)):
        return True
    if key == "out" and _find(clause[:index], {"keep", "stay", "leav"}) is not None:
        return True
    leading = all(w.key in known.FILLER or w.key in known.NEGATIONS for w in clause[:index])
    return key in known.REFUSALS and leading


def _is_predicate(clause: list[Word], index: int) -> bool:
    before = {word.key for word in clause[max(0, index - 2) : index]}
    return index > 0 and (index == len(clause) - 1 or bool(before & {"be", "stay", "turn"}))


def _find(words: list[Word], keys: frozenset[str] | set[str], start: int = 0) -> int | None:
    return next((i for i in range(start, len(words)) if words[i].key in keys), None)
