"""The one table of what a person can do with a card.

The app, the line prompt, the MCP form, the help, the palette and docs/reference.md all read it.
A row calls the `Review`. If it needs more from the person first, it returns a `Request`, which
each surface puts to them in its own way.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from string import Template
from typing import TYPE_CHECKING

from mneia_tui.memory import verdicts
from mneia_tui.memory.item import Wording
from mneia_tui.memory.verdicts import Ruling, merge_items, split_item
from mneia_tui.review import phrases
from mneia_tui.review.card import Card
from mneia_tui.review.page import BLANK, Paragraph, Tone, paragraph
from mneia_tui.review.session import Review
from mneia_tui.text.plaintext import plural

if TYPE_CHECKING:
    from mneia_tui.review.source import Source

_MOST_OPTIONS = 5

# What an action did: a verdict, or a line to say.
Done = Ruling | str


@dataclass(frozen=True, slots=True)
class Reword:
    wording: Wording
    then: Callable[[Wording], Done]
    # The words that it rests on. None for an item that is being written.
    quote: str | None = None


@dataclass(frozen=True, slots=True)
class AskLine:
    heading: str
    then: Callable[[str], Done]


@dataclass(frozen=True, slots=True)
class AskFirst:
    heading: str
    page: Sequence[Paragraph]
    then: Callable[[], Done]
    # For a guard: what a second press of its key does.
    asking: Callable[[], Done] | None = None


@dataclass(frozen=True, slots=True)
class Show:
    heading: str
    page: Sequence[Paragraph]


@dataclass(frozen=True, slots=True)
class Choose:
    heading: str
    # The lines of each option, and what choosing it does. The person answers with its number.
    options: Sequence[tuple[Sequence[str], Callable[[], Done]]]

    @property
    def page(self) -> list[Paragraph]:
        page = []
        for number, ((first, *rest), _) in enumerate(self.options, 1):
            page += [BLANK, paragraph(first, label=(f"{number} ", "accent"))]
            page += [paragraph(line, label=(" +", "muted")) for line in rest]
        return page[1:]

    def answer(self, number: str) -> Callable[[], Done] | None:
        return {str(n): then for n, (_, then) in enumerate(self.options, 1)}.get(number)


@dataclass(frozen=True, slots=True)
class ShowSource:
    heading: str
    source: Source
    # Makes a card of what is marked in it.
    then: Callable[[], Done]


Request = Reword | AskLine | AskFirst | Choose | Show | ShowSource
Result = Done | Request


@dataclass(frozen=True, slots=True)
class Action:
    id: str
    keys: str
    label: str
    help: str
    # Where it works: kinds of card, or other screens of the app. Then, where its key is on show.
    modes: str
    shown: str = ""
    # Without this, the screen that has the keyboard does the work, in its `action_ID` method.
    call: Callable[[Review], Result] | None = None
    # Said afterwards. `$outcome` is what the call did, and `$ID` is the key of that action.
    says: str = "$outcome"
    tone: Tone = "muted"
    # Whether the MCP form offers it, on the cards that show its key. It must make no `Request`.
    in_form: bool = False

    def works_in(self, mode: str) -> bool:
        return mode in self.modes.split()

    def is_shown_in(self, mode: str) -> bool:
        return mode in self.shown.split()

    def report(self, done: Done, key_of: Callable[[str], str], width: int = 100) -> str:
        """The line to say. A long title is cut so that the rest fits in `width`."""
        says = Template(self.says)
        if isinstance(done, Ruling) and done.same_as:
            says = Template("$outcome · a duplicate: $merge merges")
        keys = {name: key_of(name) for name in says.get_identifiers() if name != "outcome"}
        if isinstance(done, Ruling):
            done = phrases.outcome(done, width - len(says.substitute(keys, outcome="")))
        return says.substitute(keys, outcome=done)


def _edit(review: Review) -> Result:
    item = review.current().item
    return Reword(item.wording, review.edit, item.evidence[0].quote if item.evidence else "")


def _new(review: Review) -> Result:
    # The pipeline is slow to import, and the first frame does not need it.
    from mneia_tui.capture import direct

    def save(wording: Wording) -> Done:
        return review.add(lambda verdicts: direct.add(verdicts.store, verdicts.actor, wording))

    return Reword(Wording("constraint", "", load_bearing=True), save)


def _source(review: Review) -> Result:
    # So are the readers of transcripts.
    from mneia_tui.review.source import Source, source_page

    item = review.current().item
    if source := Source.of(item):
        return ShowSource(item.title, source, lambda: review.add(source.propose))
    return Show(item.title, source_page(item))


def _for_all_marked(verdict: Callable[[Review], Ruling]) -> Callable[[Review], Result]:
    def call(review: Review) -> Result:
        count, ruling = len(review.selected), verdict(review)
        if count < 2 or ruling.outcome == "unchanged":
            return ruling
        return f"{ruling.outcome.capitalize()}: {count:,} cards, as one step of undo"

    return call


def _mark(review: Review) -> Result:
    review.select()
    return f"{len(review.selected):,} marked." if review.selected else ""


def _clear(review: Review) -> Result:
    if review.selected:
        review.selected.clear()
    else:
        review.filter("")
    return ""


def _filter(review: Review) -> Result:
    def apply(text: str) -> Done:
        review.filter(text)
        return f"{plural(len(review.ids), 'card')} in the list."

    return AskLine("Only the cards with these words:", apply)


def _merge(review: Review) -> Result:
    from mneia_tui.memory import related

    def into(kept: Card, cards: Sequence[Card]) -> Done:
        others = [card for card in cards if card is not kept]
        ids = [card.item.id for card in others]
        return review.change(lambda v, item: merge_items(v, item.id, ids), [kept, *others])

    cards = review.twins or list(review.selected.values()) or [review.current()]
    owner = review.owner_of(cards)
    if len(cards) > 1:
        heading, keepers = f"Merge {len(cards):,} items. Which wording stays?", cards
    else:
        heading, keepers = "Merge it into which item?", []
        for item in related.nearest(owner.store, cards[0].item):
            review.projects.adopt(item.id, owner)
            keepers += filter(None, [Card.load(owner.store, item.id)])
    if not keepers:
        return "No other item is like it. Mark the cards that you want to merge."
    options = [([card.item.title], partial(into, card, cards)) for card in keepers]
    return Choose(heading, options[:_MOST_OPTIONS])


def _split(review: Review) -> Result:
    def cut(halves: verdicts.Halves) -> Done:
        return review.change(lambda verdicts, item: split_item(verdicts, item.id, halves))

    ways = verdicts.ways_to_split(review.current().item.wording)[:_MOST_OPTIONS]
    if not ways:
        return "It is one clause with no body, so there is nowhere to split it."
    return Choose("Split it where?", [([w.title for w in way], partial(cut, way)) for way in ways])


def _guard(review: Review) -> Result:
    """Each press goes a step on: a guard that holds, one that asks, and none."""
    from mneia_tui.review.guard_preview import would_catch  # Loads the readers of transcripts.

    wording = review.current().item.wording
    if not wording.can_be_guarded:
        return "A guard needs paths or commands to hold. Give it a scope first."
    if wording.guard:
        return review.amend(replace(wording, guard=not wording.ask, ask=True))
    holding = replace(wording, guard=True)
    if len(caught := would_catch(review.store, holding)) < 2:
        return review.amend(holding)
    asking = replace(holding, ask=True)
    return AskFirst(
        "Guard it?", caught, partial(review.amend, holding), partial(review.amend, asking)
    )


def _scope(review: Review) -> Result:
    if wording := review.next_scope():
        return review.amend(wording)
    return "It holds everywhere, and its session changed no file. The editor takes a scope."


def _explain(review: Review) -> Result:
    def save(reason: str) -> str:
        is_saved = review.explain(reason).outcome != "unchanged"
        return "The reason is in the item's history." if is_saved else ""

    if not review.just_rejected:
        return "A reason goes with the card that was just rejected."
    return AskLine("Why was it rejected?", save)


def _widen(review: Review) -> Result:
    added = review.widen()
    return f"{plural(added, 'more card')} in the list." if added else "That is all."


def _reject_rest(review: Review) -> Result:
    rest = set(review.remaining_candidates())
    if not rest:
        return "No new cards remain."
    return AskFirst(
        f"Reject {plural(len(rest), 'remaining card')}?",
        [paragraph("Confirmed items stay, and one undo brings the rest back.")],
        lambda: f"Rejected {plural(review.reject_remaining(rest), 'card')}.",
    )


ANY_CARD = "candidate conflict broken stale repeated shared decided"
# "selection" is the review while cards are marked, and "done" the review with no card on show.
IN_REVIEW = f"{ANY_CARD} selection done"
# A conflict or a doubt is settled before its item is changed.
_AT_REST = "candidate repeated decided memory"
# The Memory tab, and the same while items are marked.
IN_MEMORY = "memory marked"

# fmt: off
CARD_ACTIONS = (
    Action("keep_old", "1", "keep old", "In a conflict, keep the old item",
           "conflict", "conflict",
           lambda review: review.choose("old"), "Kept the old one.", in_form=True),
    Action("take_new", "2", "take new", "In a conflict, take the new item",
           "conflict", "conflict",
           lambda review: review.choose("new"), in_form=True),
    Action("keep_both", "b", "keep both", "In a conflict, keep both",
           "conflict", "conflict",
           lambda review: review.choose("both"), in_form=True),
    Action("keep_neither", "0", "neither", "In a conflict, keep neither",
           "conflict", "conflict",
           lambda review: review.choose("neither"), "Kept neither · $explain says why",
           in_form=True),
    Action("which", "y", "which", "In a conflict, nothing: say which side holds",
           "conflict", "",
           lambda _: "Which holds?",
           "$outcome $keep_old keeps the old, $take_new takes the new, $keep_both keeps both, "
           "$keep_neither neither.",
           tone="warn"),
    Action("fix", "f", "fix it", "For a broken rule: have the agent fix it, at its next prompt",
           "broken", "broken",
           lambda review: review.settle_breach(fix=True), in_form=True),
    Action("allow", "i", "allow", "For a broken rule: let it pass this once",
           "broken", "broken",
           lambda review: review.settle_breach(fix=False), in_form=True),
    Action("fix_or_allow", "y", "which", "For a broken rule, nothing: say what is to happen",
           "broken", "",
           lambda _: "Yes to what?",
           "$outcome $fix has the agent fix it, and $allow allows it this once.", tone="warn"),
    Action("still_true", "y", "still true", "Say that a confirmed item is still true",
           "stale repeated", "stale repeated",
           Review.confirm, in_form=True),
    Action("confirm", "y", "confirm", "Confirm the item, or all that are marked",
           f"candidate decided selection {IN_MEMORY}", "candidate decided selection marked",
           _for_all_marked(Review.confirm), in_form=True),
    Action("seen", "y", "seen", "Leave an item from the team as it is",
           "shared", "shared",
           Review.skip, "Seen. It follows its file."),
    Action("mute", "r", "mute", "Mute an item from the team, for yourself only",
           "shared", "shared",
           Review.reject, "Muted for you. The team keeps it."),
    Action("edit", "e", "edit", "Edit it in place",
           f"{ANY_CARD} memory", f"{ANY_CARD} memory",
           _edit),
    Action("skip", "s", "skip", "Skip it: it goes on waiting, and sinks",
           f"{ANY_CARD} selection", "candidate conflict broken stale repeated selection",
           _for_all_marked(Review.skip), in_form=True),
    Action("reject", "r", "reject", "Reject it",
           "candidate conflict decided selection", "candidate decided selection",
           _for_all_marked(Review.reject), "$outcome · $explain says why", in_form=True),
    Action("retire", "r", "retire", "Retire it: it no longer holds",
           f"broken stale repeated {IN_MEMORY}", f"broken stale {IN_MEMORY}",
           Review.reject, "$outcome · $explain says why", in_form=True),
    Action("new", "n", "new", "Write a new item",
           f"{ANY_CARD} done", "candidate decided done",
           _new),
    Action("undo", "u", "undo", "Undo the last verdict, even an earlier day's",
           f"{IN_REVIEW} {IN_MEMORY}", f"{ANY_CARD} done",
           Review.undo),
    Action("source", "o", "source", "Open the turns around the quote, and make a card there",
           f"{ANY_CARD} memory", "candidate decided",
           _source),
    Action("scope", "p", "scope", "Widen the scope a step; for marked items, type their paths",
           f"{_AT_REST} marked", "candidate repeated decided marked",
           _scope),
    Action("guard", "!", "guard", "Set a guard; again, one that asks you each time; again, none",
           f"{_AT_REST} broken", "repeated broken",
           _guard),
    Action("share", "T", "share", "Confirm it, and write it to .mneia/memory/ for the team",
           f"{_AT_REST} selection marked", "decided marked",
           _for_all_marked(Review.share)),
    Action("mark", "v", "mark", "Mark or unmark it, to decide several together",
           f"{ANY_CARD} selection {IN_MEMORY}", "candidate selection memory",
           _mark, tone="accent"),
    Action("merge", "M", "merge", "Merge the marked cards, or this one into a similar item",
           f"{IN_REVIEW} {IN_MEMORY}", "candidate selection marked",
           _merge),
    Action("split", "S", "split", "Split it in two",
           _AT_REST, "candidate",
           _split),
    Action("filter", "slash", "filter", "List only the cards that hold some words",
           IN_REVIEW, "candidate",
           _filter),
    Action("clear", "escape", "clear", "Clear the marks, or else the filter",
           IN_REVIEW, "selection",
           _clear),
    Action("explain", "w", "why", "Add a reason to what you just rejected",
           IN_REVIEW, "",
           _explain),
    Action("widen", "a", "the rest", "List earlier cards, then what was kept without asking",
           IN_REVIEW, "",
           _widen),
    Action("reject_rest", "R", "reject the rest", "Reject all the remaining new cards (asks first)",
           IN_REVIEW, "",
           _reject_rest),
)
# fmt: on
