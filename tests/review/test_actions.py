from collections import Counter

from mneia_tui.app.keys import ACTIONS
from mneia_tui.review.actions import CARD_ACTIONS
from tests.memories import propose, remember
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
