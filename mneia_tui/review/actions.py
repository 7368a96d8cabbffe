"""The one table of what a person can do with a card.

The app, the line prompt, the MCP form, the help, the palette and docs/reference.md all read it.
A row calls the `Review`. If it needs more from the person first, it returns a `Request`, which
each surface puts to them in its own way.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from string import Template

from mneia_tui.memory.item import Wording
from mneia_tui.memory.verdicts import Ruling
from mneia_tui.review import phrases
from mneia_tui.review.page import Paragraph, Tone, paragraph
from mneia_tui.review.session import Review
from mneia_tui.text.plaintext import plural

# What an action did: a verdict, or a line to say.
Done = Ruling | str


@dataclass(frozen=True, slots=True)
class Reword:
    wording: Wording
    then: Callable[[Wording], Done]


@dataclass(frozen=True, slots=True)
class AskLine:
    heading: str
    then: Callable[[str], Done]


@dataclass(frozen=True, slots=True)
class AskFirst:
    heading: str
    page: Sequence[Paragraph]
    then: Callable[[], Done]


@dataclass(frozen=True, slots=True)
class Show:
    heading: str
    page: Sequence[Paragraph]


Request = Reword | AskLine | AskFirst | Show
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
        keys = {name: key_of(name) for name in says.get_identifiers() if name != "outcome"}
        if isinstance(done, Ruling):
            done = phrases.outcome(done, width - len(says.substitute(keys, outcome="")))
        return says.substitute(keys, outcome=done)


def _edit(review: Review) -> Result:
    return Reword(review.current().item.wording, review.edit)


def _source(review: Review) -> Result:
    # The readers of transcripts are slow to import, and the first frame needs none.
    from mneia_tui.review.source_page import source_page

    item = review.current().item
    return Show(item.title, source_page(item))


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
        return "No candidates remain."
    return AskFirst(
        f"Reject {plural(len(rest), 'remaining candidate')}?",
        [paragraph("Confirmed items stay, and one undo brings the rest back.")],
        lambda: f"Rejected {plural(review.reject_remaining(rest), 'candidate')}.",
    )


ANY_CARD = "candidate conflict stale decided"
# "done" is the review with no card on show.
IN_REVIEW = f"{ANY_CARD} done"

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
    Action("which", "y", "which", "In a conflict, nothing: say which side holds",
           "conflict", "",
           lambda _: "Which holds?",
           "$outcome $keep_old keeps the old, $take_new takes the new, $keep_both keeps both.",
           tone="warn"),
    Action("still_true", "y", "still true", "Say that a stale item is still true",
           "stale", "stale",
           Review.confirm, in_form=True),
    Action("confirm", "y", "confirm", "Confirm the item",
           "candidate decided memory", "candidate decided memory",
           Review.confirm, in_form=True),
    Action("edit", "e", "edit", "Edit it in place",
           f"{ANY_CARD} memory", f"{ANY_CARD} memory",
           _edit),
    Action("skip", "s", "skip", "Skip it: it stays pending, and sinks",
           ANY_CARD, "candidate conflict stale",
           Review.skip, in_form=True),
    Action("reject", "r", "reject", "Reject it",
           "candidate conflict decided", "candidate decided",
           Review.reject, "$outcome · $explain says why", in_form=True),
    Action("retire", "r", "retire", "Retire it: it no longer holds",
           "stale memory", "stale memory",
           Review.reject, "$outcome · $explain says why", in_form=True),
    Action("undo", "u", "undo", "Undo the last verdict, even an earlier day's",
           f"{IN_REVIEW} memory", IN_REVIEW,
           Review.undo),
    Action("source", "o", "source", "Open the turns around the quote",
           f"{ANY_CARD} memory", "candidate decided",
           _source),
    Action("explain", "w", "why", "Add a reason to what you just rejected",
           IN_REVIEW, "",
           _explain),
    Action("widen", "a", "the rest", "List what was kept without asking, too",
           IN_REVIEW, "",
           _widen),
    Action("reject_rest", "R", "reject the rest", "Reject all remaining candidates (asks first)",
           IN_REVIEW, "",
           _reject_rest),
)
# fmt: on
