"""Reading a passage with a model, chunk by chunk, and believing no more than can be checked."""

from __future__ import annotations

import json
from collections.abc import Callable, Generator, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, TypeVar

from mneia_tui.capture.actions import Action
from mneia_tui.capture.extractors import prompts
from mneia_tui.capture.extractors.call import (
    ENDPOINTS,
    MAX_ANSWER_TOKENS,
    OR_OFFLINE,
    CutOffError,
    Options,
    Reply,
    Request,
    Route,
    TimedOutError,
    TooLongError,
    Usage,
    as_data,
    estimate_tokens,
    quoted,
    setting,
)
from mneia_tui.capture.extractors.check import Check
from mneia_tui.capture.extractors.interface import Extraction, Passage
from mneia_tui.capture.quotes import flatten
from mneia_tui.errors import BadInputError, ExtractorError, MneiaError
from mneia_tui.memory import scope
from mneia_tui.memory.compare import Comparison, compare, may_repeat
from mneia_tui.memory.item import MAX_BODY, MAX_QUOTE, MAX_TITLE, Candidate, Evidence
from mneia_tui.memory.scope import parse_kind
from mneia_tui.text.plaintext import shorten
from mneia_tui.transcripts.source import mappings, string
from mneia_tui.transcripts.turn import Turn

# Of a longer turn the start and the end are sent: so much text was pasted or generated.
MAX_TURN = 40_000
# The agent's long turns are plans and reports, whose point is at one end.
_MAX_AGENTS_TURN = 3_000
_UNSENT = ("tool", "paste", "summary")
_PIECE_BYTES = 1200
_MAX_ABOUT = 400
_FRAME_TOKENS = 16
_USUAL_ANSWER = 600


@dataclass(frozen=True, slots=True)
class Piece:
    """A stretch of one turn, small enough for any request."""

    turn: Turn
    # The turn's place in the passage.
    index: int
    text: str
    action: Action | None = None

    @property
    def tokens(self) -> int:
        return estimate_tokens(as_data(_shown(0, self))) + _FRAME_TOKENS // 4


@dataclass(frozen=True, slots=True)
class Chunk:
    """One request's data. The model numbers turns from 1, context first, and earlier items too."""

    context: Sequence[Piece]
    new: Sequence[Piece]
    earlier: Sequence[tuple[str, Candidate]]
    # How many of the passage's pieces it uses up.
    length: int
    check: Check | None = None

    @property
    def data(self) -> str:
        shown = [_shown(n, piece) for n, piece in enumerate([*self.context, *self.new], 1)]
        earlier = [
            {"item": number, "title": item.title}
            for number, (_, item) in enumerate(self.earlier, 1)
        ]
        old = len(self.context)
        data = {"earlier": earlier, "context": shown[:old], "turns": shown[old:]}
        return as_data(data | (self.check.shown() if self.check else {}))


def pieces_of(turns: Sequence[Turn], actions: Mapping[str, Action]) -> list[Piece]:
    pieces = []
    for index, turn in enumerate(turns):
        if action := actions.get(turn.key):
            pieces.append(Piece(turn, index, action.text, action))
        elif turn.form not in _UNSENT and turn.text.strip():
            most = MAX_TURN if turn.role == "user" else _MAX_AGENTS_TURN
            pieces += [Piece(turn, index, text) for text in _cut(turn.text, most)]
    return pieces


def estimate_session(turns: Sequence[Turn], actions: Mapping[str, Action]) -> int:
    """The tokens that reading these turns in one go takes, the answer included."""
    said = sum(piece.tokens for piece in pieces_of(turns, actions))
    return said + estimate_tokens(prompts.EXTRACT) + _USUAL_ANSWER if said else 0


def next_chunk(
    pieces: Sequence[Piece], start: int, earlier: Mapping[str, Candidate], tokens: int
) -> Chunk:
    """As many pieces from `start` as fit, after some of those before it. At least one is taken."""
    before = _fitting((pieces[i] for i in range(start - 1, -1, -1)), min(tokens // 4, 1500))
    listed, room = [], tokens // 8
    for entry in reversed(list(earlier.items())):
        if (room := room - estimate_tokens(entry[1].title) - _FRAME_TOKENS) < 0:
            break
        listed.append(entry)
    room += tokens - tokens // 8 - sum(piece.tokens for piece in before)
    new = _fitting((pieces[i] for i in range(start, len(pieces))), room)
    end = start + len(new)
    # A turn that the next chunk can hold whole is left for it.
    if end < len(pieces) and new[0].turn is not pieces[end].turn:
        new = [piece for piece in new if piece.turn is not pieces[end].turn]
    return Chunk(_joined(before[::-1]), _joined(new), listed[::-1], len(new))


def _fitting(pieces: Iterable[Piece], tokens: int) -> list[Piece]:
    taken: list[Piece] = []
    for piece in pieces:
        tokens -= piece.tokens
        if tokens < 0 and taken:
            break
        taken.append(piece)
    return taken


def _joined(pieces: Sequence[Piece]) -> list[Piece]:
    joined: list[Piece] = []
    for piece in pieces:
        if joined and joined[-1].turn is piece.turn:
            joined[-1] = Piece(piece.turn, piece.index, joined[-1].text + piece.text)
        else:
            joined.append(piece)
    return joined


def _cut(text: str, most: int) -> Iterator[str]:
    if len(text) > most:
        text = f"{text[: most // 2]}\n[…]\n{text[-most // 2 :]}"
    while text:
        head = text[:_PIECE_BYTES].encode(errors="replace")[:_PIECE_BYTES].decode(errors="ignore")
        end = len(head)
        if end < len(text):
            breaks = (head.rfind(mark) + len(mark) for mark in ("\n", ". ", "。", " "))
            end = next((at for at in breaks if at > end // 2), end)
        yield text[:end]
        text = text[end:]


def _shown(number: int, piece: Piece) -> dict[str, Any]:
    if piece.action:
        return {"turn": number, **piece.action.shown()}
    turn = piece.turn
    shown = {"turn": number, "from": "assistant"}
    if turn.role == "user":
        shown["from"] = "script" if turn.scripted else "person"
    if turn.form in ("answer", "refusal"):
        shown["asked" if turn.form == "answer" else "refused"] = shorten(turn.about, _MAX_ABOUT)
    return {**shown, "text": piece.text}


T = TypeVar("T")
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
    said = [piece for piece in chunk.new if not piece.action]
    found = [
        ids[entry["item"]]
        for entry in mappings(answer.get("withdrawn"))
        if type(entry.get("item")) is int
        and entry["item"] in ids
        and any(_holds(piece, string(entry.get("quote"))) for piece in said)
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


def worded(item: dict[str, Any]) -> Candidate | None:
    """An answer's item without its evidence, or None if it lacks the shape asked for."""
    try:
        kind = parse_kind(string(item.get("kind")))
    except BadInputError:
        return None
    title = " ".join(string(item.get("title")).split())
    # Cutting a title could drop its negation.
    if not 0 < len(title) <= MAX_TITLE:
        return None
    body = shorten(string(item.get("body")).strip(), MAX_BODY)
    candidate = Candidate(kind, title, body, personal=item.get("personal") is True)
    return scope.proposed(candidate, {name: item.get(name) for name in ("paths", "commands")})


def _candidate(item: dict[str, Any], chunk: Chunk) -> Candidate | None:
    if (candidate := worded(item)) is None or not isinstance(item.get("evidence"), list):
        return None
    entries = [e for e in mappings(item["evidence"])[:2] if string(e.get("quote")).strip()]
    evidence = dict.fromkeys(source for entry in entries for source in _evidence(entry, chunk))
    # A model that does not say is taken to mean a card, since a note is seen by nobody.
    asks = item.get("ask") is not False
    return replace(
        candidate,
        evidence=tuple(evidence),
        is_card=asks,
        load_bearing=asks,
        confidence=0.4 + 0.4 * asks,
    )


def _evidence(entry: dict[str, Any], chunk: Chunk) -> list[Evidence]:
    """Models miscount, so the words decide the turn. The checkpoint drops invented ones."""
    quote, shown = entry["quote"].strip()[:MAX_QUOTE], [*chunk.context, *chunk.new]
    named = [piece for number, piece in enumerate(shown, 1) if number == entry.get("turn")]
    holders = (piece for piece in (*named, *chunk.new, *chunk.context) if _holds(piece, quote))
    if (holder := next(holders, None)) and holder.action:
        return holder.action.evidence()
    return [Evidence(quote, turn=(holder or (named or chunk.new)[0]).turn.key)]


def _holds(piece: Piece, quote: str) -> bool:
    return bool(quote.strip()) and flatten(quote) in flatten(piece.text)


_SMALLEST_CHUNK = 500
_SMALLEST_ANSWER = 250
_INSTRUCTION_TOKENS = estimate_tokens(prompts.EXTRACT_AFTER_CARDS + prompts.CHECK)
_JUDGED_BODY = 300
_LONGEST_CHECK = 8000
_VENDORS_CHUNK, _LONGEST_OUTLINE = 16_000, 50_000


class ModelExtractor:
    """An `Extractor` and a `Judge`. Nothing is run or contacted until there is something to ask."""

    def __init__(
        self,
        options: Options,
        route: Route,
        spent_today: Callable[[], int] = lambda: 0,
        check_consent: Callable[[], None] = lambda: None,
    ) -> None:
        """`spent_today` is asked before each call, since other readers spend from the same cap."""
        self.name = options.name
        self.sees_actions = options.actions
        self._route = route
        self._check_consent = check_consent
        self._cap = options.daily_tokens
        self._spent_today = spent_today
        self._chunk_tokens = options.chunk_tokens or self._route.chunk_tokens
        # A small chunk means a small context, which the answer has to share.
        self._answer_tokens = min(self._chunk_tokens // 2, MAX_ANSWER_TOKENS)
        self._answer_limit = MAX_ANSWER_TOKENS
        # A vendor's model holds far more than one chunk. A small model, or a set size, does not.
        is_roomy = not options.chunk_tokens and route.chunk_tokens >= _VENDORS_CHUNK
        self.outline_tokens = (
            _LONGEST_OUTLINE if is_roomy else min(self._chunk_tokens, _LONGEST_OUTLINE)
        )

    @property
    def destination(self) -> object:
        """Equal for readers whose requests reach one provider on one account."""
        return self.name, getattr(self._route, "destination", None)

    def extract(self, passage: Passage) -> Iterator[Extraction]:
        """A call that cost something and gave nothing is yielded too, covering no turn."""
        pieces = pieces_of(passage.context, passage.actions)
        start, covered = len(pieces), 0
        pieces += pieces_of(passage.turns, passage.actions)
        if all(piece.action and piece.action.changed for piece in pieces[start:]):
            yield Extraction(len(passage.turns))
            return
        while start < len(pieces):
            room = min(self._chunk_tokens, self._cap - self._spent_today() - _INSTRUCTION_TOKENS)
            if room < _SMALLEST_CHUNK:
                raise self._capped()
            check = passage.check and passage.check.within(min(room // 2, _LONGEST_CHECK))
            chunk = next_chunk(
                pieces, start, passage.earlier, room - (check.tokens if check else 0)
            )
            if start + chunk.length == len(pieces):  # Only the finished task is judged.
                chunk = replace(chunk, check=check)
            try:
                found = yield from self._read(chunk)
            except TooLongError as error:
                if not self._make_room(chunk, room, error):
                    raise
                continue
            start += chunk.length
            # A turn is covered once its last piece is read.
            reached = pieces[start].index if start < len(pieces) else len(passage.turns)
            yield replace(found, covered=reached - covered)
            covered = reached

    def judge(self, pairs: Sequence[tuple[Candidate, Candidate]]) -> tuple[list[Comparison], Usage]:
        """Pairs that one request cannot hold, or that get no answer, are compared by rule."""
        shown, room = [], self._chunk_tokens
        for number, (new, old) in enumerate(pairs[: prompts.MAX_PAIRS], 1):
            pair = {"pair": number, "new": _note(new), "old": _note(old)}
            if (room := room - estimate_tokens(as_data(pair))) < 0:
                break
            shown.append(pair)
        if not shown:
            return comparisons({}, pairs), Usage()
        request = Request(
            prompts.JUDGE, as_data({"pairs": shown}), prompts.judge_schema(len(shown))
        )
        try:
            reply = self._ask(request)
        except TimedOutError:
            reply = Reply("", Usage(tokens_in=request.tokens))
        answer = find_list(reply.text, "answers") or {}
        asked = comparisons(answer, pairs[: len(shown)])
        return asked + comparisons({}, pairs[len(shown) :]), reply.usage

    def _make_room(self, chunk: Chunk, room: int, error: TooLongError) -> bool:
        """Halve the chunk, and fit the answer's room to the error. False if nothing can change."""
        answer_tokens = self._answer_tokens
        if not isinstance(error, CutOffError):
            self._answer_limit = max(answer_tokens // 2, _SMALLEST_ANSWER)
        if self.name in ENDPOINTS:  # A client chooses the room itself.
            self._answer_tokens = min(answer_tokens * 2, self._answer_limit)
        if chunk.length == 1 or room == _SMALLEST_CHUNK:
            return self._answer_tokens != answer_tokens
        half = min(room, estimate_tokens(chunk.data)) // 2
        self._chunk_tokens = max(half, _SMALLEST_CHUNK)
        return True

    def look_back(self, data: str, on_usage: Callable[[Usage], None]) -> dict[str, Any]:
        request = Request(prompts.LOOK_BACK, data, prompts.LOOK_BACK_SCHEMA)
        return self._answer(request, lambda text: find_list(text, "patterns"), on_usage)

    def _read(self, chunk: Chunk) -> Generator[Extraction, None, Extraction]:
        def parse(text: str) -> Extraction | None:
            answer = find_list(text, "items")
            if answer and (found := candidates(answer, chunk)) is not None:
                broken = chunk.check.breaches(answer.get("broken")) if chunk.check else ()
                return Extraction(0, found, withdrawn(answer, chunk), broken=broken)
            return None

        instructions = prompts.EXTRACT_AFTER_CARDS if chunk.earlier else prompts.EXTRACT
        request, costs = Request(instructions, chunk.data, prompts.EXTRACT_SCHEMA), list[Usage]()
        if chunk.check:
            request = Request(instructions + prompts.CHECK, chunk.data, prompts.CHECK_SCHEMA)
        try:
            found = self._answer(request, parse, costs.append)
        except MneiaError:
            yield from (Extraction(0, usage=usage) for usage in costs)
            raise
        yield from (Extraction(0, usage=usage) for usage in costs[:-1])
        return replace(found, usage=costs[-1])

    def _answer(
        self, request: Request, parse: Callable[[str], T | None], on_usage: Callable[[Usage], None]
    ) -> T:
        """Ask, and once more if the answer cannot be read."""
        label = self._route.label
        for _ in range(2):
            try:
                reply = self._ask(request)
            except TimedOutError:
                on_usage(Usage(tokens_in=request.tokens))
                raise
            on_usage(reply.usage)
            if reply.cut_off:
                raise CutOffError(f"The answer from {label} was cut off.")
            if reply.refused:
                raise ExtractorError(f"{label} declined to read part of the session.", OR_OFFLINE)
            if (answer := parse(reply.text)) is not None:
                return answer
        raise ExtractorError(
            f"{label} twice answered with something other than the JSON asked for.",
            f"Name a more capable model as {setting('model')}. {OR_OFFLINE}",
        )

    def _ask(self, request: Request) -> Reply:
        if self._spent_today() + request.tokens > self._cap:
            raise self._capped()
        reply = self._route.ask(
            replace(request, answer_tokens=self._answer_tokens, check_consent=self._check_consent)
        )
        # The cap counts journaled tokens, so a route that reports none must not be free.
        tokens_in = reply.usage.tokens_in or request.tokens
        tokens_out = reply.usage.tokens_out or estimate_tokens(reply.text)
        usage = replace(reply.usage, tokens_in=tokens_in, tokens_out=tokens_out)
        return replace(reply, usage=usage)

    def _capped(self) -> ExtractorError:
        return ExtractorError(
            f"The daily cap of {self._cap:,} tokens leaves no room for another request "
            f"({self._spent_today():,} are spent).",
            f"The unread turns wait for tomorrow, or raise {setting('daily_tokens')}.",
        )


def _note(item: Candidate) -> dict[str, str]:
    return {"kind": item.kind, "title": item.title, "body": shorten(item.body, _JUDGED_BODY)}
