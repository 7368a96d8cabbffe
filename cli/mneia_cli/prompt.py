"""The review as a line prompt, for screen readers and terminals with no full screen."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from functools import partial

from mneia_cli import output
from mneia_tui.errors import BadInputError, MneiaError
from mneia_tui.memory.item import Wording
from mneia_tui.memory.verdicts import Ruling
from mneia_tui.memory.wording import clean, parse_kind
from mneia_tui.review import phrases
from mneia_tui.review.card import Card
from mneia_tui.review.card_page import card_page
from mneia_tui.review.external_editor import edit_externally
from mneia_tui.review.page import BLANK
from mneia_tui.review.session import Review
from mneia_tui.review.source_page import source_page
from mneia_tui.text.plaintext import visible

_Answers = dict[str, tuple[str, Callable[[], Ruling | None]]]
_IN_THE_PROMPT = "y12besru"


class Prompt:
    def __init__(self, review: Review) -> None:
        self.review = review

    def run(self) -> None:
        shown = None
        while card := self.review.card:
            if card is not shown:
                position = f"{(self.review.cursor or 0) + 1} of {len(self.review.ids)}"
                output.show([BLANK, *card_page(card, position), BLANK])
                shown = card
            answers = self._answers(card)
            offered = (
                f"{key} {name}" for key, (name, _) in answers.items() if key in _IN_THE_PROMPT
            )
            try:
                typed = input(f"{', '.join(offered)}, ? more, q quit > ").strip()
                if typed.lower() in ("q", "quit"):
                    return
                self._obey(typed, answers)
            except (EOFError, KeyboardInterrupt):
                output.say("")
                return

    def _obey(self, typed: str, answers: _Answers) -> None:
        spelled = {name: key for key, (name, _) in answers.items()} | {"yes": "y"}
        key = spelled.get(typed.lower(), typed.lower())
        if key not in answers:
            output.say("\n".join(f"  {key}  {name}" for key, (name, _) in answers.items()))
            return
        try:
            if ruling := answers[key][1]():
                output.say("\n".join(filter(None, (phrases.outcome(ruling), self.review.warning))))
        except MneiaError as error:
            output.say(str(error))

    def _answers(self, card: Card) -> _Answers:
        review = self.review
        answers: _Answers = {
            "y": ("still true" if card.question == "stale" else "confirm", review.confirm)
        }
        if card.question == "conflict":
            answers = {
                "1": ("keep old", partial(review.choose, "old")),
                "2": ("take new", partial(review.choose, "new")),
                "b": ("keep both", partial(review.choose, "both")),
            }
        wording = card.item.wording
        return answers | {
            "e": ("edit", lambda: review.edit(_ask_title(wording))),
            "s": ("skip", review.skip),
            "r": ("retire" if card.item.confirmed else "reject", review.reject),
            "u": ("undo", review.undo),
            "m": (
                "edit title, body, kind and load-bearing",
                lambda: review.edit(_ask_all(wording)),
            ),
            "g": ("edit in $EDITOR", lambda: review.edit(edit_externally(wording))),
            "w": ("say why the last one was rejected", lambda: review.explain(input("Reason: "))),
            "o": ("show the turns around the quote", lambda: output.show(source_page(card.item))),
            "j": ("next card", partial(review.move, 1)),
            "k": ("previous card", partial(review.move, -1)),
        }


def _ask_title(wording: Wording) -> Wording:
    title = wording.title
    while True:
        title = _amend("Title", title) or wording.title
        try:
            return clean(replace(wording, title=title))
        except BadInputError as error:
            output.say(str(error))


def _ask_all(wording: Wording) -> Wording:
    wording = _ask_title(wording)
    body = _amend("Body", wording.body.replace("\n", " ⏎ ")).replace(" ⏎ ", "\n")
    while True:
        try:
            kind = parse_kind(_amend("Kind", wording.kind) or wording.kind)
            break
        except BadInputError as error:
            output.say(str(error))
    answer = _amend("Load-bearing (y/n)", "y" if wording.load_bearing else "n").lower()
    # The answer is typed after the present one, so it is the end that counts.
    yes, no = answer.endswith(("y", "yes")), answer.endswith(("n", "no"))
    return Wording(kind, wording.title, body, yes or (wording.load_bearing and not no))


def _amend(label: str, text: str) -> str:
    """Ask for a line that starts out as `text`, with the cursor at its end."""
    shown = visible(text)
    try:
        import readline
    except ImportError:
        return input(f"{label} [{shown}]: ").strip() or text
    readline.set_startup_hook(lambda: readline.insert_text(shown))
    try:
        typed = input(f"{label}: ").strip()
    finally:
        readline.set_startup_hook()
    return text if typed == shown else typed
