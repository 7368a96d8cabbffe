"""A brief as a person inspects it: the text, what it costs, why each item is in, what is not."""

from __future__ import annotations

from collections.abc import Sequence

from mneia_tui.memory.item import Item
from mneia_tui.memory.journal import SHORT_ID
from mneia_tui.memory.store import Store
from mneia_tui.recall.brief import Brief, compose, preview
from mneia_tui.recall.calls import Call, Step
from mneia_tui.recall.request import Request
from mneia_tui.review import card, phrases
from mneia_tui.review.page import BLANK, Paragraph, Section, Span, Tone, paragraph
from mneia_tui.text.plaintext import one_line, plural

_BAR = 24
_FALLEN_SHOWN = 30


def brief_for(store: Store, typed: str, request: Request) -> Brief:
    """For a task, for `@file` or for `$ command`."""
    binding, rest = store.binding, typed[1:].strip()
    if typed.startswith("$"):
        return preview(store.db, binding, Call(binding, Step(binding.root, command=rest)))
    if typed.startswith("@") and " " not in rest:
        return preview(store.db, binding, Call(binding, Step(binding.root, reads=[rest])))
    request.task = typed
    return compose(store.db, binding, request)


def budget_bar(brief: Brief) -> Paragraph:
    filled = round(_BAR * brief.tokens / brief.request.budget)
    figures = f" {brief.tokens:,} of {brief.request.budget:,} tokens"
    figures += f" · {plural(len(brief.lines), 'item')}"
    return paragraph(
        ("█" * filled, "warn" if brief.left_out else "good"),
        ("░" * (_BAR - filled), "muted"),
        figures,
        (f" · {len(brief.left_out):,} fell out" if brief.left_out else "", "warn"),
    )


def next_brief(brief: Brief, items: Sequence[Item]) -> Section:
    """The items that a new session starts with. Those just reviewed come first."""
    reviewed, told = {item.id for item in items}, {line.id for line in brief.lines}
    page = []
    # One that waits for its files or commands is not in the brief, and must not seem lost.
    for item in items:
        if item.is_live and item.confirmed and item.id not in told and phrases.scope(item):
            later: Span = (f"\n{phrases.scope(item)}", "muted")
            page.append(paragraph(item.title, later, label=card.sign(item.kind)))
    page += [
        paragraph(
            (one_line(line.ranked.row["title"]), "plain" if line.id in reviewed else "muted"),
            (" (unreviewed)" if line.section == "unreviewed" else "", "faint"),
            label=card.sign(line.ranked.row["kind"]),
        )
        for line in sorted(brief.lines, key=lambda line: line.id not in reviewed)
        if line.section != "replaced"
    ]
    cost = f"{brief.tokens:,} of {brief.request.budget:,} tokens"
    nothing = [paragraph(("Nothing yet.", "muted"))]
    return Section([("What the next session is told", "strong")], page or nothing, cost)


def brief_page(brief: Brief) -> list[Paragraph]:
    """The exact text, with a note under each item. The notes are not part of it."""
    notes = {
        line.title.rstrip("\n"): f"{line.ranked.why} · {line.tokens} tokens"
        + (" · cut to its title" if line.is_cut else "")
        for line in brief.lines
    }
    page = []
    for text in brief.text.split("\n"):
        tone: Tone = "muted"
        if text in notes or text.startswith("  >"):
            tone = "plain"
        elif text.startswith("#"):
            tone = "accent"
        page.append(paragraph((text, tone)))
        if text in notes:
            page.append(paragraph((f"↳ {notes[text]}", "good"), gutter="  "))
    if brief.left_out:
        page += [BLANK, paragraph(("Fell out, for want of room", "warn"))]
        page += [
            paragraph((f"[{entry.row['id'][:SHORT_ID]}] ", "muted"), one_line(entry.row["title"]))
            for entry in brief.left_out[:_FALLEN_SHOWN]
        ]
    return page
