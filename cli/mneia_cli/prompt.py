"""The review as a line prompt, for screen readers and terminals with no full screen."""

from __future__ import annotations

import os
from dataclasses import replace

from mneia_cli import output
from mneia_tui.base import clock
from mneia_tui.errors import BadInputError, MneiaError
from mneia_tui.memory.item import Wording
from mneia_tui.memory.scope import clean, parse_kind
from mneia_tui.memory.verdicts import Ruling
from mneia_tui.review.actions import (
    ANY_CARD,
    CARD_ACTIONS,
    IN_REVIEW,
    Action,
    AskFirst,
    AskLine,
    Choose,
    Reword,
    Show,
    ShowSource,
)
from mneia_tui.review.card import card_page, edit_externally
from mneia_tui.review.page import BLANK
from mneia_tui.review.session import Review
from mneia_tui.text.plaintext import plural, visible


def _reword_all(review: Review) -> Ruling:
    return review.edit(_ask_all(review.current().item.wording))


def _reword_externally(review: Review) -> Ruling:
    return review.edit(reword_in_editor(review.current().item.wording))


def _move(review: Review, by: int) -> str:
    review.move(by)
    return ""


_ACTIONS = (
    *CARD_ACTIONS,
    # In the app, the editor and the list do these.
    Action("all", "m", "edit title, body, kind and importance", "", ANY_CARD, call=_reword_all),
    Action("external", "g", "edit in $EDITOR", "", ANY_CARD, call=_reword_externally),
    Action("down", "j", "next card", "", IN_REVIEW, call=lambda review: _move(review, 1)),
    Action("up", "k", "previous card", "", IN_REVIEW, call=lambda review: _move(review, -1)),
)
# Answers are lines, read in any case. So an action on Esc or a capital is asked for by its label.
_KEYS = {a.id: a.label if a.keys.isupper() or a.keys == "escape" else a.keys for a in _ACTIONS}
_KEYS["filter"] = "/"
# A screen reader says this line for every card. `?` lists the rest.
_MOST_OFFERED = 7


def run_prompt(review: Review) -> None:
    shown = None
    if review.introduction:
        output.say(f"{review.introduction} See `mneia list`.")
    if task := review.task:
        output.say(" · ".join(filter(None, [task.name, task.at and clock.ago(task.at)])))
    while review.card or review.earlier or review.twins or review.filter_text:
        if (card := review.card) and card is not shown:
            index = review.cursor or 0
            position = [review.project_at(index), f"{index + 1} of {len(review.ids)}"]
            output.show([BLANK, *card_page(card, " · ".join(filter(None, position))), BLANK])
        shown = card
        try:
            typed = _ask(f"{', '.join(_offered(review))}, ? more, q quit > ").strip().lower()
            if typed in ("q", "quit") or not (typed or card):
                return
            _obey(review, typed)
        except MneiaError as error:
            output.say(str(error))
        except (EOFError, KeyboardInterrupt):
            output.say("")
            return


def _offered(review: Review) -> list[str]:
    actions = [action for action in _ACTIONS if action.is_shown_in(review.mode)]
    offered = [" ".join(dict.fromkeys([_KEYS[a.id], a.label])) for a in actions[:_MOST_OFFERED]]
    if review.card is None and review.earlier:
        offered.insert(0, f"{_KEYS['widen']} {plural(review.earlier, 'earlier card')}")
    elif review.card is None and review.filter_text:
        offered.insert(0, _KEYS["clear"])
    return offered


def _obey(review: Review, typed: str) -> None:
    if typed == "yes" or (typed == "retire" and review.card and review.card.item.confirmed):
        typed = typed[0]
    actions = [action for action in _ACTIONS if action.works_in(review.mode)]
    for action in actions:
        if typed and typed in (_KEYS[action.id], action.label):
            _perform(review, action)
            return
    for action in actions:
        key = _KEYS[action.id].removesuffix(action.label)
        output.say(f"  {key:1}  {action.label:<16} {action.help}".rstrip())


def _perform(review: Review, action: Action) -> None:
    assert action.call
    result = action.call(review)
    if isinstance(result, Reword):
        wording = _ask_title(result.wording)
        result = result.then(wording) if wording.title else ""
    elif isinstance(result, Choose):
        output.show(result.page)
        then = result.answer(_ask(f"{result.heading} Its number: ").strip())
        result = then() if then else "Nothing was changed."
    elif isinstance(result, ShowSource):
        output.show(result.source.page())
        return
    elif isinstance(result, AskLine):
        result = result.then(_ask(f"{result.heading} "))
    elif isinstance(result, AskFirst):
        output.show(result.page)
        keys = "y/n, or ! to be asked each time" if result.asking else "y/n"
        answers = {"y": result.then, "yes": result.then, "!": result.asking}
        then = answers.get(_ask(f"{result.heading} ({keys}) ").strip().lower())
        result = then() if then else ""
    elif isinstance(result, Show):
        output.show(result.page)
        return
    if result:
        output.say(action.report(result, _KEYS.__getitem__))
    if isinstance(result, Ruling) and review.warning:
        output.say(review.warning)


def reword_in_editor(wording: Wording) -> Wording:
    """Words that are refused go back into the editor, so none is lost. An empty file gives up."""
    while (wording := edit_externally(wording)).title:
        try:
            return clean(wording)
        except BadInputError as error:
            output.say(str(error))
            if _ask("Go back to the editor? (Y/n) ").strip().lower().startswith("n"):
                break
    return wording


def _ask_title(wording: Wording) -> Wording:
    title = wording.title
    while True:
        if not (title := _amend("Title", title) or wording.title):
            return wording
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
    answer = _amend("Important (y/n)", "y" if wording.load_bearing else "n").lower()
    # The answer is typed after the present one, so it is the end that counts.
    yes, no = answer.endswith(("y", "yes")), answer.endswith(("n", "no"))
    return replace(
        wording, kind=kind, body=body, load_bearing=yes or (wording.load_bearing and not no)
    )


def _amend(label: str, text: str) -> str:
    """Ask for a line that starts out as `text`, with the cursor at its end."""
    shown = visible(text)
    if not output.has_screen():
        return _ask(f"{label} [{shown}]: ").strip() or text
    typed = _ask(f"{label}: ", shown).strip()
    return text if typed == shown else typed


def _ask(question: str, start: str = "") -> str:
    """Every question goes through one reader, or it would keep keys typed ahead from the next."""
    if not output.has_screen():
        return input(question)
    from prompt_toolkit import prompt

    # It would ask the terminal where the cursor is, and complain of one that does not say.
    os.environ["PROMPT_TOOLKIT_NO_CPR"] = "1"
    return prompt(question, default=start)
