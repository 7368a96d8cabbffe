"""A model's answer, believed no further than it can be checked."""

from __future__ import annotations

import json
from collections.abc import Sequence
from typing import Any

from mneia_tui.capture.extractors.model import prompts
from mneia_tui.capture.extractors.model.call import quoted
from mneia_tui.capture.extractors.model.chunks import Chunk, Piece
from mneia_tui.capture.quotes import flatten
from mneia_tui.capture.transcripts.values import mappings, string
from mneia_tui.errors import BadInputError
from mneia_tui.memory import scope
from mneia_tui.memory.compare import Comparison, compare, may_repeat
from mneia_tui.memory.item import MAX_BODY, MAX_QUOTE, MAX_TITLE, Candidate, Evidence
from mneia_tui.memory.wording import parse_kind
from mneia_tui.text.plaintext import shorten

_MAX_STARTS = 20


def find_list(text: str, key: str) -> dict[str, Any] | None:
    """The JSON object with a list at `key`, also from inside a code fence or after some talk."""
    if text.lstrip().startswith("<think>"):
        text = text.partition("</think>")[2]
    start = -1
    for _ in range(_MAX_STARTS):
        if (start := text.find("{", start + 1)) < 0:
            break
        try:
            value, _ = json.JSONDecoder(strict=False).raw_decode(text, start)
        except (ValueError, RecursionError):
            continue
        if isinstance(value.get(key), list):
            return dict(value)
    return None


def candidates(answer: dict[str, Any], chunk: Chunk) -> list[Candidate] | None:
    """The answer's items, or None if it has items and not one has the shape asked for."""
    items = answer["items"][: prompts.MAX_ITEMS]
    shaped = [found for item in mappings(items) if (found := _candidate(item, chunk))]
    if items and not shaped:
        return None
    new = {piece.turn.key for piece in chunk.new}
    return [found for found in shaped if any(e.turn in new for e in found.evidence)]


def withdrawn(answer: dict[str, Any], chunk: Chunk) -> list[str]:
    """Ids of earlier items that the new turns take back, in words that are really there."""
    ids = {number: item_id for number, (item_id, _) in enumerate(chunk.earlier, 1)}
    found = [
        ids[entry["item"]]
        for entry in mappings(answer.get("withdrawn"))
        if type(entry.get("item")) is int
        and entry["item"] in ids
        and any(_holds(piece, string(entry.get("quote"))) for piece in chunk.new)
    ]
    return list(dict.fromkeys(found))


def comparisons(
    answer: dict[str, Any], pairs: Sequence[tuple[Candidate, Candidate]]
) -> list[Comparison]:
    """The model's relations. The rules answer where it did not, and can veto a merge."""
    said = {a["pair"]: a for a in mappings(answer.get("answers")) if type(a.get("pair")) is int}
    found = []
    for number, (new, old) in enumerate(pairs, 1):
        entry, ruled = said.get(number, {}), compare(new, old)
        relation, reason = string(entry.get("relation")).lower(), string(entry.get("reason"))
        if ruled.relation == "repeat":
            found.append(ruled)
        elif relation == "conflict":
            reason = quoted(reason) if reason.strip() else ruled.reason or "they cannot both hold"
            found.append(Comparison("conflict", shorten(reason, prompts.MAX_REASON)))
        elif relation == "repeat" and may_repeat(new, old):
            found.append(Comparison("repeat", "the same, in other words"))
        else:
            found.append(Comparison("unrelated") if relation == "unrelated" else ruled)
    return found


def _candidate(item: dict[str, Any], chunk: Chunk) -> Candidate | None:
    try:
        kind = parse_kind(string(item.get("kind")))
    except BadInputError:
        return None
    title = " ".join(string(item.get("title")).split())
    # Cutting a title could drop its negation.
    if not 0 < len(title) <= MAX_TITLE or not isinstance(item.get("evidence"), list):
        return None
    evidence = tuple(
        _evidence(entry, chunk)
        for entry in mappings(item["evidence"])[:2]
        if string(entry.get("quote")).strip()
    )
    candidate = Candidate(
        kind,
        title,
        shorten(string(item.get("body")).strip(), MAX_BODY),
        kind in ("constraint", "dead_end") or item.get("load_bearing") is True,
        evidence,
        # What the model itself thinks minor is asked last.
        confidence=0.8 if item.get("load_bearing") is True else 0.4,
        personal=item.get("personal") is True,
    )
    return scope.proposed(candidate, {name: item.get(name) for name in ("paths", "commands")})


def _evidence(entry: dict[str, Any], chunk: Chunk) -> Evidence:
    """Models miscount, so the words decide the turn. The checkpoint drops invented ones."""
    quote, shown = entry["quote"].strip()[:MAX_QUOTE], [*chunk.context, *chunk.new]
    named = [piece for number, piece in enumerate(shown, 1) if number == entry.get("turn")]
    holders = (piece for piece in (*named, *chunk.new, *chunk.context) if _holds(piece, quote))
    return Evidence(quote, turn=next(holders, (named or chunk.new)[0]).turn.key)


def _holds(piece: Piece, quote: str) -> bool:
    return bool(quote.strip()) and flatten(quote) in flatten(piece.text)
