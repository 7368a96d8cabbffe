"""How a card reads."""

from __future__ import annotations

import re

from mneia_tui.base import clock
from mneia_tui.memory.item import Evidence, Item, Kind, Side, Wording, kind_label
from mneia_tui.review import phrases
from mneia_tui.review.card import Card
from mneia_tui.review.markdown_spans import markdown_spans
from mneia_tui.review.page import (
    BLANK,
    Paragraph,
    Section,
    Span,
    Tone,
    marked,
    paragraph,
    plain_text,
)
from mneia_tui.text.plaintext import one_line, shorten

QUOTE = "│ "
SIGNS: dict[Kind, str] = {
    "constraint": "!",
    "decision": "◆",
    "dead_end": "⊘",
    "open_question": "?",
    "fact": "•",
    "artifact_ref": "→",
}
_SOURCES_SHOWN = 3
_DIFF_TONES: dict[str, Tone] = {"+": "good", "-": "bad"}


def card_page(card: Card, position: str = "") -> list[Paragraph]:
    """The whole card as one page, for a surface that has no panes."""
    item = card.item
    if card.question != "conflict":
        why = [BLANK, paragraph((card.why, "muted"))] if _is_plainly_asked(card) else []
        return [heading(item, position), *_asked(card), *why, *sources(item)]
    page = [paragraph((_clash(item).upper(), "bad"), aside=position)]
    for side in _sides(card):
        page += [BLANK, paragraph(*side.title, aside=side.note), *side.page]
    return page + sources(item)


def sections(card: Card) -> list[Section]:
    """What is asked, without the sources: one section, or one for each side of a conflict."""
    if card.question != "conflict":
        return [Section(title(card.item), _asked(card), standing(card.item))]
    clash: Span = (f"{_clash(card.item)}  ", "bad")
    return [Section([clash, *side.title], side.page, side.note) for side in _sides(card)]


def sign(kind: Kind) -> Span:
    return SIGNS[kind], kind


def title(item: Item) -> list[Span]:
    name = f"{SIGNS[item.kind]} {kind_label(item.kind).capitalize()}"
    # Nearly every card that is asked is load-bearing, so there the word tells nothing.
    is_marked = item.load_bearing and item.status != "pending"
    return [(name, item.kind), (" · load-bearing" if is_marked else "", "muted")]


def standing(item: Item) -> str:
    return phrases.standing(item) if item.status != "pending" else ""


def legend() -> list[Paragraph]:
    return [paragraph(kind_label(kind), label=(f"  {SIGNS[kind]}", kind)) for kind in SIGNS]


def traceable(item: Item) -> Evidence | None:
    """The evidence that says where it stands in a file on this machine."""
    return next((e for e in item.evidence if e.source and (e.turn or e.line)), None)


def _clash(item: Item) -> str:
    return "Dispute" if item.status == "disputed" else "Conflict"


def _is_plainly_asked(card: Card) -> bool:
    """Its reason is the same for every card of its kind."""
    return card.item.status == "pending" and card.question == "candidate"


def _asked(card: Card) -> list[Paragraph]:
    item = card.item
    page = wording(item.wording)
    if card.question == "stale" and item.doubt:
        page += [BLANK, paragraph((card.why, "warn"))]
        page += [
            paragraph((line, _DIFF_TONES.get(line[:1], "muted")), gutter="  ")
            for line in item.doubt.detail.splitlines()
        ]
    elif card.why and not _is_plainly_asked(card):
        page += [BLANK, paragraph((card.why, "muted"))]
    if item.reason:
        page += [BLANK, paragraph(("Reason: ", "muted"), item.reason)]
    return page


def heading(item: Item, aside: str = "") -> Paragraph:
    notes = ("load-bearing" if item.load_bearing else "", standing(item))
    rest = "".join(f" · {note}" for note in notes if note)
    return paragraph((kind_label(item.kind).upper(), "accent"), (rest, "muted"), aside=aside)


def wording(words: Wording) -> list[Paragraph]:
    page = [paragraph((words.title, "strong")), *([paragraph(words.body)] if words.body else [])]
    scope = _scope(words)
    return [*page, BLANK, *scope] if scope else page


def _scope(words: Wording) -> list[Paragraph]:
    """When it is told, with the paths and commands standing out."""
    told = phrases.scope(words)
    spans: list[Span] = [(told, "muted")]
    for name in (*words.paths, *(f"`{command}`" for command in words.commands)):
        if (start := told.rfind(name)) >= 0:
            spans = marked(spans, start, start + len(name), "code")
    return [paragraph(*spans)] if told else []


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


def source(item: Item, evidence: Evidence, length: int = 0) -> list[Paragraph]:
    page = [paragraph((phrases.attribution(item, evidence), "muted"))]
    # Where nothing was quoted, the title stands in as the quote, and is on show already.
    if evidence.quote and (evidence.verified or evidence.quote != item.title):
        quote = shorten(one_line(evidence.quote), length) if length else evidence.quote
        page.append(paragraph(*_with_title_stressed(quote, item.title), gutter=QUOTE))
    return page


def _with_title_stressed(quote: str, title: str) -> list[Span]:
    """In a long quote, the eye should land on the words that became the title."""
    spans = markdown_spans(quote)
    plain = plain_text(spans)
    found = len(plain) > 2 * len(title) and re.search(re.escape(title), plain, re.IGNORECASE)
    return marked(spans, *found.span(), "strong") if found else spans


def _sides(card: Card) -> list[Section]:
    """What `1` keeps and what `2` takes."""
    item, why = card.item, [BLANK, paragraph((card.why, "muted"))]
    if not item.sides:
        old = [part for rival in card.rivals for part in (BLANK, *_old(rival, item))]
        new = _compared(item.wording, card.rivals[0].wording)
        return [
            Section(
                [("1  Old", "accent"), _kind(card.rivals[0])], old[1:], standing(card.rivals[0])
            ),
            Section([("2  New", "accent"), _kind(item)], new + why, standing(item)),
        ]
    first, *others, last = item.sides
    page = _compared(last.wording, first.wording)
    for side in others:
        page += [BLANK, paragraph(*_who(" ", side)), *_compared(side.wording, first.wording)]
    return [
        Section(_who("1", first), _compared(first.wording, last.wording)),
        Section(_who("2", last), page + why),
    ]


def _kind(item: Item) -> Span:
    return f" · {kind_label(item.kind)}", "muted"


def _old(item: Item, other: Item) -> list[Paragraph]:
    page = _compared(item.wording, other.wording)
    for evidence in item.evidence[:1]:
        page += source(item, evidence, length=140)
    return page


def _who(key: str, side: Side) -> list[Span]:
    did = "wording" if side.status == "active" else f"verdict: {side.status}"
    return [(f"{key}  {side.by}'s {did}", "accent"), (f" · {clock.ago(side.at)}", "muted")]


def _compared(ours: Wording, theirs: Wording) -> list[Paragraph]:
    page = [paragraph(*_differences(ours.title, theirs.title, "strong"))]
    if ours.body:
        body = _differences(shorten(ours.body, 400), shorten(theirs.body, 400), "plain")
        page.append(paragraph(*body))
    return page + _scope(ours)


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
        before, changed, after = words.partition(core) if core else (words, "", "")
        spans += [(before, tone), (changed, "mark"), (after, tone)]
    marked_length = sum(len(words) for words, found in spans if found == "mark")
    return spans if marked_length < 0.7 * len(text) else [(text, tone)]
