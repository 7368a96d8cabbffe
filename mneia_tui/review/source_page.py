"""The turns around a quote, read again from its transcript."""

from __future__ import annotations

from pathlib import Path

from mneia_tui.base import files
from mneia_tui.capture.quotes import find_respaced, speaker_of
from mneia_tui.capture.transcripts.reader import read_transcript
from mneia_tui.capture.transcripts.turn import Turn
from mneia_tui.errors import BadInputError
from mneia_tui.memory.item import Evidence, Item
from mneia_tui.review import card_page, phrases
from mneia_tui.review.page import BLANK, Paragraph, Span, paragraph
from mneia_tui.text.plaintext import one_line, plural, shorten
from mneia_tui.text.redaction import redact

_TURNS_AROUND = 4
_LINES_AROUND = 8
_TURN_LENGTH = 1200
_NAMES = {"user": "You", "assistant": "Assistant", None: "Pasted"}


def source_page(item: Item) -> list[Paragraph]:
    evidence = next((e for e in item.evidence if e.source and (e.turn or e.line)), None)
    if evidence is None:
        return _only_quotes(item, "This item was not read from a transcript on this machine.")
    if not Path(evidence.source or "").is_file():
        return _only_quotes(item, f"Its transcript is gone: {evidence.source}")
    try:
        around = _turns_around(item, evidence) if evidence.turn else _lines_around(evidence)
    except BadInputError as error:
        return _only_quotes(item, error.message)
    if not around:
        return _only_quotes(item, f"The quote is no longer in {evidence.source}.")
    return [paragraph((phrases.place(evidence), "muted")), *around]


def _only_quotes(item: Item, why: str) -> list[Paragraph]:
    kept = card_page.sources(item)
    return [
        paragraph((why, "warn")),
        *([paragraph("This is what was kept:"), *kept] if kept else []),
    ]


def _turns_around(item: Item, evidence: Evidence) -> list[Paragraph]:
    turns = read_transcript(Path(evidence.source or "")).turns
    quotes = {source.turn: source.quote for source in reversed(item.evidence)}
    shown = [i for i, turn in enumerate(turns) if turn.role != "tool" or turn.key in quotes]
    at = next((n for n, i in enumerate(shown) if turns[i].key == evidence.turn), None)
    if at is None:
        return []
    page, previous = [], None
    for index in shown[max(at - _TURNS_AROUND, 0) : at + _TURNS_AROUND + 1]:
        if previous is not None and (calls := index - previous - 1):
            page += [BLANK, paragraph((f"… {plural(calls, 'tool call')}", "muted"))]
        page += [BLANK, *_turn(turns[index], quotes.get(turns[index].key))]
        previous = index
    return page


def _turn(turn: Turn, quote: str | None) -> list[Paragraph]:
    name = "Tool" if turn.role == "tool" else _NAMES[speaker_of(turn)]
    about = f" · {shorten(one_line(redact(turn.about)), 200)}" if turn.about else ""
    text = redact(turn.text)
    words = _highlighted(text, quote) if quote else [shorten(text, _TURN_LENGTH)]
    return [
        paragraph((name, "accent"), (about, "muted")),
        paragraph(*words, gutter=card_page.QUOTE),
    ]


def _highlighted(text: str, quote: str) -> list[str | Span]:
    found = find_respaced(quote, text)
    if found is None:
        return [shorten(text, _TURN_LENGTH)]
    before = text[: found.start()]
    before = before if len(before) <= _TURN_LENGTH else f"…{before[-_TURN_LENGTH:]}"
    return [before, (found[0], "mark"), shorten(text[found.end() :], _TURN_LENGTH)]


def _lines_around(evidence: Evidence) -> list[Paragraph]:
    lines = redact(files.read_text(evidence.source or "", files.MIB)).split("\n")
    start = evidence.quote.strip().split("\n")[0]
    holding = [number for number, line in enumerate(lines) if start and start in line]
    if not holding:
        return []
    at = min(holding, key=lambda number: abs(number + 1 - (evidence.line or 0)))
    return [BLANK] + [
        paragraph((lines[n], "mark" if n == at else "plain"), gutter=card_page.QUOTE)
        for n in range(max(at - _LINES_AROUND, 0), min(at + _LINES_AROUND + 1, len(lines)))
    ]
