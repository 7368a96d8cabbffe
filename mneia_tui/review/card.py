"""An item as it is put to a person: what is asked, why, and how it reads."""

from __future__ import annotations

import os
import posixpath
import re
import shlex
import subprocess
import tempfile
from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from mneia_tui.base import clock, files
from mneia_tui.errors import MneiaError
from mneia_tui.memory import scope
from mneia_tui.memory.db import journal_rows
from mneia_tui.memory.item import (
    INSTRUCTIONS,
    OFFER,
    Evidence,
    Item,
    Kind,
    Side,
    Wording,
    kind_label,
)
from mneia_tui.memory.journal import MEMORY_INJECTED
from mneia_tui.memory.store import Store
from mneia_tui.review import phrases
from mneia_tui.review.page import (
    BLANK,
    Paragraph,
    Section,
    Span,
    Tone,
    markdown_spans,
    marked,
    paragraph,
    plain_text,
)
from mneia_tui.text.plaintext import one_line, shorten

if TYPE_CHECKING:
    from mneia_tui.memory.store import Store

Question = Literal["candidate", "conflict", "broken", "stale", "repeated", "shared", "decided"]

# A prompt's hook runs within this time of the stamp that its client gives it.
_PROMPT_SECONDS = 2
_BECAUSE = {
    "constraint": "every later session will be told that this is a rule",
    "dead_end": "later sessions will be told not to try this again",
    "decision": "later work will be built on this decision",
    "open_question": "later sessions will be told that this is still open",
    "fact": "later work will rely on this being true",
    "artifact_ref": "later sessions will be pointed here",
}


@dataclass(frozen=True, slots=True)
class Card:
    item: Item
    # The live items that it contradicts.
    rivals: tuple[Item, ...] = ()
    # The file and line of the first rival, if that is in an instruction file.
    rival_place: str = ""
    # For a rule that was said again: whether that session had been told it by then. If not, a
    # scope that would have brought it.
    was_told: bool = False
    wider: Wording | None = None

    @classmethod
    def load(cls, store: Store, item_id: str) -> Card | None:
        if (item := store.lookup(item_id)) is None:
            return None
        rivals = tuple(store.items(item.conflicts_with))
        if rivals and rivals[0].source == INSTRUCTIONS:
            from mneia_tui.memory import instruction_files  # Loads the Markdown parser.

            return cls(item, rivals, instruction_files.place_of(store.binding.root, rivals[0]))
        if item.said_again and not _was_told(store, item):
            return cls(item, rivals, wider=_scope_that_brings(store, item))
        return cls(item, rivals, was_told=item.said_again)

    @property
    def question(self) -> Question:
        item = self.item
        if self.rivals or item.sides:
            return "conflict"
        if item.doubt:
            return "broken" if item.is_broken else "stale"
        if item.said_again:
            return "repeated"
        if item.source:
            return "shared"
        vouched = item.confirmed and item.confirmed.by_person
        return "candidate" if item.is_live and not vouched else "decided"

    @property
    def why(self) -> str:
        item = self.item
        if item.sides:
            return "Asked because two people changed it without seeing each other's change."
        if self.rivals:
            rival = "a confirmed item" if self.rivals[0].confirmed else "an earlier card"
            verb = "would replace" if item.supersedes else "contradicts"
            reason = f": {item.conflict_reason}" if item.conflict_reason else ""
            return f"Asked because it {verb} {self.rival_place or rival}{reason.rstrip('.')}."
        if item.doubt and item.is_broken:
            return item.doubt.summary or "The task broke this rule."
        if item.doubt:
            reason = item.doubt.summary.rstrip(".")
            return f"Asked because {reason}" + "." * (not reason.endswith("”"))
        if item.status == "pending" and item.provenance.extractor == OFFER:
            return "Asked because you confirmed it in two projects, so it could hold in all."
        if item.said_again:
            return f"You had to say it again. {self._why_again}"
        if item.claimed_by:
            return f"Asked because only an imported file says that {item.claimed_by} confirmed it."
        if item.status == "pending" and item.times_seen > 1:
            return f"Asked because it came up in {item.times_seen:,} sessions."
        if item.status == "pending":
            return f"Asked because {_BECAUSE[item.kind]}."
        if item.source:
            return "From the team. Your agents are told it while its file is in the checkout."
        if self.question == "decided":
            return ""
        if item.confirmed:
            return "A script confirmed this, and briefs say so until a person does."
        if item.is_note:
            return "A note. It is told only where it applies, and marked as unreviewed."
        return "Kept without asking. It is told as unreviewed until a person confirms it."

    @property
    def _why_again(self) -> str:
        if self.was_told:
            offer = "A guard" if self.item.can_be_guarded else "With a scope, a guard"
            return f"That session was told it, and ignored it. {offer} can hold the call."
        if self.wider is None:
            return "That session was never told it: it had no brief, or one with no room for it."
        when = phrases.scope(self.wider).removeprefix("Told ") or "everywhere"
        return f"That session was never told it. One step wider, it is told {when}."

    def asks_the_same_as(self, other: Card) -> bool:
        """Whether a verdict given on one holds for the other. New evidence changes nothing."""

        def gist(card: Card) -> object:
            items = (card.item, *card.rivals)
            return card.question, [
                (i.id, i.wording, i.is_live, i.sides, i.is_broken and i.doubt) for i in items
            ]

        return gist(self) == gist(other)


def _was_told(store: Store, item: Item) -> bool:
    """Before the person said it again. What that very prompt brought came too late."""
    said = next(source for source in reversed(item.evidence) if source.speaker == "user")
    before = clock.to_stamp((clock.to_seconds(said.at) or 0) - _PROMPT_SECONDS)
    return any(
        entry.type == MEMORY_INJECTED and entry.at < before and item.id in entry.data["items"]
        for entry in journal_rows.about_subject(store.db, f"session:{said.session}")
    )


def _scope_that_brings(store: Store, item: Item) -> Wording | None:
    """It takes in what the session changed next, or else everything. None if it has no scope."""
    if not (item.paths or item.commands):
        return None
    said = [e for e in store.history(item.id).standing if e.data.get("speaker") == "user"][-1]
    files = tuple((said.text or {}).get("files", "").splitlines())
    wider = scope.widened(item.wording, replace(item, paths=_folders(files) or files, commands=()))
    return wider if wider != item.wording else None


def scope_choices(store: Store, item: Item) -> list[Wording]:
    """From narrow to wide: the files that its session changed, their folders, and everywhere.

    The item's own scope is always among them.
    """
    entries = store.history(item.id).entries
    noted = next((e.text["files"] for e in entries if e.text and "files" in e.text), "")
    files = tuple(noted.splitlines())
    narrowest = files or item.paths
    ladder = [files, item.paths, _folders(narrowest)]
    if item.paths and all(path.endswith(("/**", "/")) for path in item.paths):
        ladder.sort(key=lambda paths: -min((path.count("/") for path in paths), default=0))
    scoped = [replace(item.wording, paths=paths) for paths in ladder if paths]
    anywhere = replace(item.wording, paths=(), commands=(), guard=False)
    always = replace(anywhere, on_branch=None, expires=None)
    return list(dict.fromkeys([*scoped, item.wording, anywhere, always]))


def _folders(paths: Iterable[str]) -> tuple[str, ...]:
    """The folders around them; none if one is at the root, where that would be everywhere."""
    folders = [posixpath.dirname(re.split(r"\*", path)[0].rstrip("/")) for path in paths]
    if not all(folder.strip("/") and not folder.startswith("!") for folder in folders):
        return ()
    outermost = [f for f in folders if not any(f.startswith(f"{other}/") for other in folders)]
    return tuple(f"{folder}/**" for folder in dict.fromkeys(outermost))


QUOTE = "│ "
SIGNS: dict[Kind, str] = {
    "constraint": "§",
    "decision": "◆",
    "dead_end": "⊘",
    "open_question": "◇",
    "fact": "•",
    "artifact_ref": "↗",
}
_SOURCES_SHOWN, _STEPS_SHOWN = 3, 4
_SIGHTING_SIGNS: dict[str | None, Span] = {
    "user": ("›", "accent"),
    "failed": ("✗", "bad"),
    "worked": ("✓", "good"),
    "changed": ("±", "muted"),
}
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
        broken: Span = ("Broken  " * card.item.is_broken, "bad")
        return [Section([broken, *title(card.item)], _asked(card), standing(card.item))]
    clash: Span = (f"{_clash(card.item)}  ", "bad")
    return [Section([clash, *side.title], side.page, side.note) for side in _sides(card)]


def sign(kind: Kind) -> Span:
    return SIGNS[kind], kind


def title(item: Item) -> list[Span]:
    name = f"{SIGNS[item.kind]} {kind_label(item.kind).capitalize()}"
    times = f" · in {item.times_seen:,} sessions" if item.times_seen > 1 else ""
    return [(name, item.kind), (times, "strong")]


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
    if card.question == "broken" and item.doubt:
        page += [BLANK, paragraph((card.why, "bad"))]
        page += [paragraph((line, "code"), gutter=QUOTE) for line in item.doubt.detail.splitlines()]
    elif card.question == "stale" and item.doubt:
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
    rest = f" · {note}" if (note := standing(item)) else ""
    return paragraph((kind_label(item.kind).upper(), "accent"), (rest, "muted"), aside=aside)


def wording(words: Wording) -> list[Paragraph]:
    page = [paragraph((words.title, "strong")), *([paragraph(words.body)] if words.body else [])]
    told = _scope(words)
    return [*page, BLANK, *told] if told else page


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
    if has_sightings(item):
        seen = f"Seen in {item.times_seen:,} sessions" if item.times_seen > 1 else "Seen"
        return [BLANK, paragraph((seen, "muted")), *sightings(item, _SOURCES_SHOWN)]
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


def has_sightings(item: Item) -> bool:
    """Whether a list of what happened says more than the talk around one quote."""
    return (
        item.times_seen > 2
        or (bool(item.evidence) and bool(item.evidence[0].action))
        or (item.times_seen == 2 and item.provenance.session is None)
    )


def sightings(item: Item, most: int) -> list[Paragraph]:
    """By session, the newest first: what the person said, or what failed and then worked."""
    by_session: dict[str | None, list[Evidence]] = {}
    for evidence in item.evidence:
        by_session.setdefault(evidence.session or evidence.source, []).append(evidence)
    page = []
    for seen in sorted(by_session.values(), key=lambda s: s[0].at or "", reverse=True)[:most]:
        day = phrases.day(seen[0].at)
        said = [evidence for evidence in seen if evidence.speaker == "user"]
        done = [evidence for evidence in seen if evidence.action]
        for evidence in said[:1] or done[:_STEPS_SHOWN] or seen[:1]:
            page += _sighting(evidence, day)
            day = ""
    return page


def _sighting(evidence: Evidence, day: str) -> list[Paragraph]:
    sign, tone = _SIGHTING_SIGNS.get(evidence.action or evidence.speaker, ("·", "muted"))
    text, _, error = evidence.quote.partition("\n")
    if evidence.action == "changed":
        files = evidence.quote.split("\n")
        text, error = ", ".join(files[:2]) + f" and {len(files) - 2} more" * (len(files) > 2), ""
    elif evidence.action != "failed":
        text, error = evidence.quote, ""
    label: Span = (f"{day:>6}", "muted")
    page = [paragraph((f"{sign} ", tone), shorten(one_line(text), 200), label=label)]
    if error:
        page.append(paragraph((shorten(error, 70), "muted"), label=(" " * 8, "muted")))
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


def edit_externally(wording: Wording) -> Wording:
    """The first line is the title, and the rest the body. The terminal must be free."""
    default = "notepad" if os.name == "nt" else "vi"
    editor = os.environ.get("VISUAL") or os.environ.get("EDITOR") or default
    with tempfile.TemporaryDirectory(prefix="mneia-") as folder:
        draft = Path(folder, "item.md")
        draft.write_text(f"{wording.title}\n\n{wording.body}".rstrip() + "\n", encoding="utf-8")
        try:
            command = shlex.split(editor, posix=os.name != "nt")
            subprocess.run([*command, str(draft)], check=True)
        except (OSError, ValueError, subprocess.CalledProcessError) as error:
            raise MneiaError(
                f"The editor `{editor}` did not finish, so the text is as it was.",
                "Set $EDITOR to a command that waits until you close the file.",
            ) from error
        title, _, body = files.read_text(draft).strip().partition("\n")
    return replace(wording, title=title, body=body.strip())
