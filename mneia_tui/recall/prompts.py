"""The items that bear on a prompt. Nobody asked for them, so doubt means silence."""

from __future__ import annotations

import math

from mneia_tui.memory.db import search, shelves
from mneia_tui.text import globs, private, words

TYPE_CHECKING = False
if TYPE_CHECKING:
    import sqlite3
    from collections.abc import Collection, Sequence

# A prompt says what it wants early; the rest of a long one is a paste.
_TASK_CHARACTERS = 2000
# Words further on can still take that start off the record.
_PRIVACY_CHARACTERS = 100_000
_MOST_ITEMS = 5
_MOST_FILES = 20
# A shared word counts 1 if one item has it, and less the more items do. The words that an item
# shares must add up to this, and to more in a long prompt, which shares some with anything.
_ENOUGH = 0.6
_ENOUGH_PER_ROOT_OF_WORDS = 0.4
# In a small store no word is in many items, so it is weighed as if the store had this many.
_SMALLEST_STORE = 100
# Words of any request, which say nothing of its subject.
_EVERYDAY = frozenset(
    """actually add added after again all already also always another anything back bad before
    best better both bug call carry change changed changes check code come continue could create
    current currently d doesn doing don done each else error even ever every everything fail file
    files find fine first fix fixed get give go going good got great hello help here hey hi idea
    implement instead isn issue just keep know last let like ll look looks m made make many may
    maybe more most much must need needs never new next no not nothing now off ok okay old once
    one only other out over please problem put re really remove right run same say see seems set
    show some something start still such sure take tell thank thanks thing things think time too
    try two up update use used uses using ve very want way well while work working works write
    wrong yes yet""".split()  # noqa: SIM905 - a list literal would fill a screen
)


def task_in(prompt: str) -> str:
    """The start of a prompt, without what is private or what a client wrapped around it."""
    text = private.on_the_record(prompt[:_PRIVACY_CHARACTERS])
    if "</" in text:
        from mneia_tui.transcripts import prose

        text = "\n\n".join(piece for _, piece in prose.typed(text))
    return text[:_TASK_CHARACTERS]


def concerns(db: sqlite3.Connection, prompt: str, told: Collection[str] = ()) -> dict[str, float]:
    """The ids of the items to tell, each with how well it suits the prompt, from 0 to 1."""
    prompt = prompt.replace(private.MASK, " ")
    found = _sharing_words(db, prompt) | for_files(db, _named_files(prompt), told)
    return {item_id: strength for item_id, strength in found.items() if item_id not in told}


def for_files(
    db: sqlite3.Connection, names: Sequence[str], told: Collection[str] = ()
) -> dict[str, float]:
    """The items for these files, each named by its path from the root or only by its end."""
    if not (names := list(filter(None, names))[:_MOST_FILES]):
        return {}
    endings = tuple(f"/{name}" for name in names)
    return {
        item_id: 1.0
        for item_id, patterns, _ in shelves.scopes(db, names, ())
        if item_id not in told
        and (
            any(pattern.endswith(endings) and pattern[0] != "!" for pattern in patterns)
            or globs.reaches(patterns, names)
        )
    }


def _sharing_words(db: sqlite3.Connection, prompt: str) -> dict[str, float]:
    terms = [term for term in words.subject_terms(prompt) if term not in _EVERYDAY]
    terms = terms[: 2 * search.MAX_TERMS]
    size = max(sum(shelves.count_by(db, "shelf").values()), _SMALLEST_STORE)
    scores: dict[int, float] = {}
    counted = set()
    for term in terms:
        anywhere, in_title = search.holders(db, term)
        # Two forms of one word are held by the same items, and count once.
        if not anywhere or (key := (term[:4], *anywhere)) in counted:
            continue
        counted.add(key)
        weight = 1 - math.log(len(anywhere), size)
        for n in anywhere:
            scores[n] = scores.get(n, 0) + (weight if n in in_title else weight / 2)
    enough = max(_ENOUGH, _ENOUGH_PER_ROOT_OF_WORDS * math.sqrt(len(terms)))
    best = sorted((n for n in scores if scores[n] >= enough), key=lambda n: (-scores[n], -n))
    # The best few are chosen before what was told is taken out: a repeated prompt brings nothing.
    found: dict[str, float] = {}
    for of_lines in (False, True):  # An instruction file must not take an item's place.
        ids = shelves.ids_of(db, best[: 20 * _MOST_ITEMS], of_lines=of_lines)
        few = [n for n in best if n in ids][:_MOST_ITEMS]
        found |= {ids[n]: scores[n] / scores[few[0]] for n in few}
    return found


def _named_files(prompt: str) -> list[str]:
    """What may be a path. A whole path comes with its endings, one of which starts at the root."""
    pieces = (word.lstrip("@`'\"([<").rstrip("`'\")]>.,;:!?") for word in prompt.split())
    names = [
        piece.partition(":")[0].partition("#")[0].removeprefix("./").rstrip("/")
        for piece in dict.fromkeys(pieces)
        if ("/" in piece or "." in piece) and "://" not in piece
    ]
    return names + [
        name.split("/", depth)[-1]
        for name in names[:_MOST_FILES]
        if name.startswith("/")
        for depth in range(2, min(name.count("/"), _MOST_FILES) + 1)
    ]
