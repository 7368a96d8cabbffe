"""How a card reads."""

from __future__ import annotations

import re

from mneia_tui.base import clock
from mneia_tui.memory.item import Evidence, Item, Wording, kind_label
from mneia_tui.review import phrases
from mneia_tui.review.card import Card
from mneia_tui.review.page import BLANK, Paragraph, Span, Tone, paragraph
from mneia_tui.text.plaintext import one_line, shorten

QUOTE = "│ "
_INDENT = "   "
_SOURCES_SHOWN = 3
_DIFF_TONES: dict[str, Tone] = {"+": "good", "-": "bad"}


def card_page(card: Card, position: str = "") -> list[Paragraph]:
    item = card.item
    if card.question == "conflict":
        label = "DISPUTE" if item.status == "disputed" else "CONFLICT"
        head = [paragraph((label, "bad"), aside=position), paragraph((card.why, "muted"))]
        return head + (_sides(item) if item.sides else _rivals(card))
    page = [heading(item, position), *wording(item.wording)]
    if card.question == "stale" and item.doubt:
        page += [BLANK, paragraph((card.why, "warn"))]
        page += [
            paragraph((line, _DIFF_TONES.get(line[:1], "muted")), gutter="  ")
            for line in item.doubt.detail.splitlines()
        ]
    elif card.why:
        page += [BLANK, paragraph((card.why, "muted"))]
    if item.reason:
        page += [BLANK, paragraph(("Reason: ", "muted"), item.reason)]
    return page + sources(item)


def heading(item: Item, aside: str = "") -> Paragraph:
    notes = ["load-bearing"] if item.load_bearing else []
    notes += [phrases.standing(item)] if item.status != "pending" else []
    rest = "".join(f" · {note}" for note in notes)
    return paragraph((kind_label(item.kind).upper(), "accent"), (rest, "muted"), aside=aside)


def wording(words: Wording) -> list[Paragraph]:
    return [paragraph((words.title, "strong")), *([paragraph(words.body)] if words.body else [])]


def sources(item: Item) -> list[Paragraph]:
    """The quotes that a verdict rests on. The assistant's echoes of them are left to the detail."""
    telling: dict[tuple[str | None, bool], Evidence] = {}
    for evidence in item.evidence:
        occasion = evidence.session or evidence.source
        if evidence.speaker == "user" or all(seen != occasion for seen, _ in telling):
            telling.setdefault((occasion, evidence.speaker == "user"), evidence)
    page = []
    for evidence in list(telling.values())[:_SOURCES_SHOWN]:
        page += [BLANK, *source(item, evidence)]
    if (times := len({occasion for occasion, _ in telling})) > 1:
        page += [BLANK, paragraph((f"It came up {times} times.", "muted"))]
    return page


def source(item: Item, evidence: Evidence, indent: str = "", length: int = 0) -> list[Paragraph]:
    page = [paragraph((phrases.attribution(item, evidence), "muted"), gutter=indent)]
    # Where nothing was quoted, the title stands in as the quote, and is on show already.
    if evidence.quote and (evidence.verified or evidence.quote != item.title):
        quote = shorten(one_line(evidence.quote), length) if length else evidence.quote
        page.append(paragraph(*_with_title_stressed(quote, item.title), gutter=indent + QUOTE))
    return page


def _with_title_stressed(quote: str, title: str) -> list[str | Span]:
    """In a long quote, the eye should land on the words that became the title."""
    found = (
        re.search(re.escape(title), quote, re.IGNORECASE) if len(quote) > 2 * len(title) else None
    )
    return (
        [quote[: found.start()], (found[0], "strong"), quote[found.end() :]] if found else [quote]
    )


def _rivals(card: Card) -> list[Paragraph]:
    new, page = card.item, []
    for old in card.rivals:
        page += _side("1", "Old", old, new.wording)
    return page + _side("2", "New", new, card.rivals[0].wording)


def _side(key: str, name: str, item: Item, other: Wording) -> list[Paragraph]:
    facts = f" · {kind_label(item.kind)} · {phrases.standing(item)}"
    page = [BLANK, paragraph((f"{key}  {name}", "accent"), (facts, "muted"))]
    page += _compared(item.wording, other)
    for evidence in item.evidence[:1]:
        page += source(item, evidence, _INDENT, length=140)
    return page


def _sides(item: Item) -> list[Paragraph]:
    page = []
    first, last = item.sides[0], item.sides[-1]
    for side in item.sides:
        key = "2" if side is last else " "
        if side is first:
            key = "1"
        did = "wording" if side.status == "active" else f"verdict: {side.status}"
        label: Span = (f"{key}  {side.by}'s {did}", "accent")
        page += [BLANK, paragraph(label, (f" · {clock.ago(side.at)}", "muted"))]
        page += _compared(side.wording, (last if side is first else first).wording)
    return page


def _compared(ours: Wording, theirs: Wording) -> list[Paragraph]:
    page = [paragraph(*_differences(ours.title, theirs.title, "strong"), gutter=_INDENT)]
    if ours.body:
        body = _differences(shorten(ours.body, 400), shorten(theirs.body, 400), "plain")
        page.append(paragraph(*body, gutter=_INDENT))
    return page


def _differences(text: str, other: str, tone: Tone) -> list[Span]:
    """The text, with the words that the other lacks marked, unless that is most of it."""
    from difflib import SequenceMatcher

    ours, theirs = (re.findall(r"\w+|\W", words) for words in (text, other))
    matcher = SequenceMatcher(
        None, [w.casefold() for w in ours], [w.casefold() for w in theirs], autojunk=False
    )
    spans: list[Span] = []
    for change, start, end, _, _ in matcher.get_opcodes():
        words = "".join(ours[start:end])
        core = words.strip() if change != "equal" else ""
        before, marked, after = words.partition(core) if core else (words, "", "")
        spans += [(before, tone), (marked, "mark"), (after, tone)]
    marked_length = sum(len(words) for words, found in spans if found == "mark")
    return spans if marked_length < 0.7 * len(text) else [(text, tone)]
