"""A passage as requests that fit: what people said, without what tools printed."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from mneia_tui.capture.extractors.model import prompts
from mneia_tui.capture.extractors.model.call import as_data, estimate_tokens
from mneia_tui.capture.transcripts.turn import Turn
from mneia_tui.memory.item import Candidate
from mneia_tui.text.plaintext import shorten

# Of a longer turn the start and the end are sent: so much text was pasted or generated.
MAX_TURN = 40_000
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

    @property
    def tokens(self) -> int:
        return estimate_tokens(as_data(self.text + self.turn.about[:_MAX_ABOUT])) + _FRAME_TOKENS


@dataclass(frozen=True, slots=True)
class Chunk:
    """One request's data. The model numbers turns from 1, context first, and earlier items too."""

    context: Sequence[Piece]
    new: Sequence[Piece]
    earlier: Sequence[tuple[str, Candidate]]
    # How many of the passage's pieces it uses up.
    length: int

    @property
    def data(self) -> str:
        shown = [_shown(n, piece) for n, piece in enumerate([*self.context, *self.new], 1)]
        earlier = [
            {"item": number, "title": item.title}
            for number, (_, item) in enumerate(self.earlier, 1)
        ]
        old = len(self.context)
        return as_data({"earlier": earlier, "context": shown[:old], "turns": shown[old:]})


def pieces_of(turns: Sequence[Turn]) -> list[Piece]:
    return [
        Piece(turn, index, text)
        for index, turn in enumerate(turns)
        if turn.form not in _UNSENT and turn.text.strip()
        for text in _cut(turn.text)
    ]


def estimate_session(turns: Sequence[Turn]) -> int:
    """The tokens that reading these turns in one go takes, the answer included."""
    said = sum(piece.tokens for piece in pieces_of(turns))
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


def _cut(text: str) -> Iterator[str]:
    if len(text) > MAX_TURN:
        text = f"{text[: MAX_TURN // 2]}\n[…]\n{text[-MAX_TURN // 2 :]}"
    while text:
        head = text[:_PIECE_BYTES].encode(errors="replace")[:_PIECE_BYTES].decode(errors="ignore")
        end = len(head)
        if end < len(text):
            breaks = (head.rfind(mark) + len(mark) for mark in ("\n", ". ", "。", " "))
            end = next((at for at in breaks if at > end // 2), end)
        yield text[:end]
        text = text[end:]


def _shown(number: int, piece: Piece) -> dict[str, Any]:
    turn = piece.turn
    shown = {"turn": number, "from": "assistant"}
    if turn.role == "user":
        shown["from"] = "script" if turn.scripted else "person"
    if turn.form in ("answer", "refusal"):
        shown["asked" if turn.form == "answer" else "refused"] = shorten(turn.about, _MAX_ABOUT)
    return {**shown, "text": piece.text}
