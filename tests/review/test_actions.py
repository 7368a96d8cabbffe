import random
from collections import Counter
from contextlib import suppress
from dataclasses import replace

import pytest

from mneia_tui.app.keys import ACTIONS
from mneia_tui.errors import MneiaError
from mneia_tui.memory.db import journal_rows, projection
from mneia_tui.memory.verdicts import Verdicts
from mneia_tui.review.actions import CARD_ACTIONS, AskFirst, AskLine, Choose, Reword
from mneia_tui.review.session import Review
from tests.memories import PERSON, propose, remember
from tests.terminal import ENTER, Terminal


def test_no_key_means_two_things_on_one_screen():
    uses = Counter(
        (mode, key)
        for action in ACTIONS.values()
        for mode in action.modes.split()
        for key in action.keys.split(",")
    )
    assert [use for use, count in uses.items() if count > 1] == []


def test_what_an_action_says_names_only_keys_that_exist_and_leaves_a_title_alone():
    keys = {action.id: action.keys for action in CARD_ACTIONS}
    said = {action.id: action.report("$undo {0}", keys.__getitem__) for action in CARD_ACTIONS}
    assert said["reject"] == "$undo {0} · w says why"


def test_the_line_prompt_takes_keys_in_any_case_and_labels(store):
    old, new = remember(store, "Use tabs"), propose(store, "Do not use tabs")
    ids = [propose(store, title).id for title in ("Alpha", "Bravo", "Charlie", "Delta")]
    answers = ["y", "keep both", "R", "w", "Too vague", "yes"]
    answers += ["reject the rest", "n", "confirm", "reject the rest", "y"]
    with Terminal("review", "--plain", size=(120, 200)) as terminal:
        terminal.wait_for("q quit")
        terminal.send("".join(answer + ENTER for answer in answers))
        assert terminal.finish() == 0
    assert "Which holds? 1 keeps the old" in terminal.text
    statuses = [item.status for item in store.items([old.id, new.id, *ids])]
    assert statuses == ["active", "active", "rejected", "active", "active", "rejected"]
    assert store.get(ids[0]).reason == "Too vague"


def answered(result, pick):
    """What an action comes to, if the person answers its request at random."""
    title = pick.choice(["Use tabs", "Alpha", "Sign tags; pin versions", "Zulu", ""])
    if isinstance(result, Reword):
        return result.then(replace(result.wording, title=title))
    if isinstance(result, AskLine):
        return result.then(title)
    if isinstance(result, Choose):
        return pick.choice(result.options)[1]()
    return result.then() if isinstance(result, AskFirst) else result


@pytest.mark.parametrize("seed", range(12))
def test_whatever_is_pressed_each_action_is_one_step_of_undo(store, seed):
    def standing():
        return [(i.id, i.wording, i.status, i.confirmed) for i in store.items(store.ids())]

    pick = random.Random(seed)
    Verdicts(store, PERSON).confirm(propose(store, "Use tabs").id)
    for title in ("Do not use tabs", "Alpha", "Bravo and Charlie", "Pin versions; sign tags"):
        propose(store, title, paths=["src/app/main.py"])
    review, before = Review(store, PERSON, limit=pick.choice([None, 2])), []
    for _ in range(80):
        action = pick.choice([a for a in CARD_ACTIONS if a.works_in(review.mode)])
        state, last = standing(), journal_rows.last_seq(store.db)
        if action.id == "undo" and before:
            review.undo()
            assert standing() == before.pop()
        elif action.id != "undo":
            with suppress(MneiaError):
                answered(action.call(review), pick)
            steps = {entry.action for entry in journal_rows.after(store.db, last)} - {None}
            assert len(steps) <= 1, action.id
            before += [state] * len(steps)
        review.move(pick.choice([-1, 0, 0, 1]))
        assert len(set(review.ids)) == len(review.ids)
    while before:
        review.undo()
        assert standing() == before.pop()
    assert projection.matches_journal(store.db)
