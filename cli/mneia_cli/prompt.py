"""The review as a line prompt, for screen readers and terminals with no full screen."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import replace

from mneia_cli import output
from mneia_tui.base import clock
from mneia_tui.errors import BadInputError, MneiaError
from mneia_tui.memory.item import Wording
from mneia_tui.memory.verdicts import Ruling
from mneia_tui.memory.wording import clean, parse_kind
from mneia_tui.review.actions import ANY_CARD, CARD_ACTIONS, Action, AskFirst, AskLine, Reword, Show
from mneia_tui.review.card import Card
from mneia_tui.review.card_page import card_page
from mneia_tui.review.external_editor import edit_externally
from mneia_tui.review.page import BLANK
from mneia_tui.review.session import Review
from mneia_tui.text.plaintext import plural, visible


def _reword_all(review: Review) -> Ruling:
    return review.edit(_ask_all(review.current().item.wording))


def _reword_externally(review: Review) -> Ruling:
    return review.edit(edit_externally(review.current().item.wording))


def _move(review: Review, by: int) -> str:
    review.move(by)
    return ""


_ACTIONS = (
    *CARD_ACTIONS,
    # In the app, the editor and the list do these.
    Action("all", "m", "edit title, body, kind and load-bearing", "", ANY_CARD, call=_reword_all),
    Action("external", "g", "edit in $EDITOR", "", ANY_CARD, call=_reword_externally),
    Action("down", "j", "next card", "", ANY_CARD, call=lambda review: _move(review, 1)),
    Action("up", "k", "previous card", "", ANY_CARD, call=lambda review: _move(review, -1)),
)
# Answers are read in any case, so an action on a capital letter is asked for by its label.
_KEYS = {action.id: action.keys if not action.keys.isupper() else "" for action in _ACTIONS}


def run_prompt(review: Review) -> None:
    shown = None
    if task := review.task:
        output.say(" · ".join(filter(None, [task.name, task.at and clock.ago(task.at)])))
    while card := review.card or _ask_for_earlier(review):
        if card is not shown:
            position = f"{(review.cursor or 0) + 1} of {len(review.ids)}"
            output.show([BLANK, *card_page(card, position), BLANK])
            shown = card
        offered = [f"{_KEYS[a.id]} {a.label}" for a in _ACTIONS if a.is_shown_in(card.question)]
        try:
            typed = input(f"{', '.join(offered)}, ? more, q quit > ").strip().lower()
            if typed in ("q", "quit"):
                return
            _obey(review, card, typed)
        except MneiaError as error:
            output.say(str(error))
        except (EOFError, KeyboardInterrupt):
            output.say("")
            return


def _ask_for_earlier(review: Review) -> Card | None:
    if not review.earlier:
        return None
    question = f"{plural(review.earlier, 'earlier card')}: a shows them, Enter quits > "
    with suppress(EOFError, KeyboardInterrupt):
        while (typed := input(question).strip().lower()) not in ("", "q", "quit"):
            if typed in ("a", "j"):
                review.widen()
                break
    return review.card


def _obey(review: Review, card: Card, typed: str) -> None:
    if typed == "yes" or (typed == "retire" and card.item.confirmed):
        typed = typed[0]
    actions = [action for action in _ACTIONS if action.works_in(card.question)]
    for action in actions:
        if typed and typed in (_KEYS[action.id], action.label):
            _perform(review, action)
            return
    for action in actions:
        output.say(f"  {_KEYS[action.id]:1}  {action.label:<16} {action.help}".rstrip())


def _perform(review: Review, action: Action) -> None:
    assert action.call
    result = action.call(review)
    if isinstance(result, Reword):
        result = result.then(_ask_title(result.wording))
    elif isinstance(result, AskLine):
        result = result.then(input(f"{result.heading} "))
    elif isinstance(result, AskFirst):
        output.show(result.page)
        agrees = input(f"{result.heading} (y/n) ").strip().lower() in ("y", "yes")
        result = result.then() if agrees else ""
    elif isinstance(result, Show):
        output.show(result.page)
        return
    if result:
        output.say(action.report(result, _KEYS.__getitem__))
    if isinstance(result, Ruling) and review.warning:
        output.say(review.warning)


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
    return replace(
        wording, kind=kind, body=body, load_bearing=yes or (wording.load_bearing and not no)
    )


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
