"""However an item comes to hold, it is not left standing beside its opposite unasked."""

from dataclasses import replace

import pytest

from mneia_tui.capture import direct
from mneia_tui.errors import RefusedError
from mneia_tui.memory.item import Wording
from mneia_tui.memory.verdicts import Verdicts
from mneia_tui.recall import brief
from mneia_tui.recall.request import Request
from mneia_tui.review.session import Review
from tests.memories import PERSON, SCRIPT, propose, remember, titles


@pytest.fixture
def person(store):
    return Verdicts(store, PERSON)


def briefed(store):
    lines = brief.compose(store.db, store.binding, Request()).lines
    return [(line.section, line.ranked.row["title"]) for line in lines]


def test_an_edit_into_a_contradiction_makes_a_card(store, person):
    old, other = remember(store, "Use tabs"), remember(store, "Pin versions")
    edited = person.edit(other.id, replace(other.wording, title="Do not use tabs")).item
    assert (edited.conflicts_with, store.queue()) == ((old.id,), [other.id])
    assert briefed(store) == [("rule", "Use tabs")]
    person.undo()
    assert (store.get(other.id), store.queue()) == (other, [])


def test_a_candidate_that_an_edit_contradicts_gets_the_card(store, person):
    waiting, other = propose(store, "Use tabs"), remember(store, "Pin versions")
    person.edit(other.id, replace(other.wording, title="Do not use tabs"))
    assert store.get(waiting.id).conflicts_with == (other.id,)
    assert briefed(store) == [("rule", "Do not use tabs")]


def test_two_items_kept_together_are_not_asked_about_again(store, person):
    remember(store, "Use tabs")
    new = person.choose(propose(store, "Do not use tabs").id, "both").item
    person.edit(new.id, replace(new.wording, title="Do not use tabs, ever"))
    assert store.queue() == []


def test_a_mind_can_be_changed_back_and_forth(store, person):
    first = remember(store, "Use tabs")
    second = person.choose(propose(store, "Do not use tabs").id, "new").item
    for comes_back, goes in ((first, second), (second, first), (first, second)):
        assert person.confirm(comes_back.id).item.conflicts_with == (goes.id,)
        person.choose(comes_back.id, "new")
        assert briefed(store) == [("rule", comes_back.title), ("replaced", goes.title)]
        assert store.queue() == []


def test_what_holds_again_is_not_also_warned_of(store, person):
    remember(store, "Use tabs")
    for title in ("Do not use tabs", "Use tabs"):
        person.choose(remember(store, title).id, "new")
    assert briefed(store) == [("rule", "Use tabs"), ("replaced", "Do not use tabs")]
    person.retire(store.ids()[0])
    assert briefed(store) == []


def test_two_replacements_of_one_item_meet_each_other(store, person):
    old = remember(store, "Alpha", "decision")
    one, two = (propose(store, t, "decision", supersedes=old.id) for t in ("Bravo", "Charlie"))
    person.choose(one.id, "new")
    assert person.confirm(two.id).item.conflicts_with == (one.id,)
    person.choose(two.id, "old")
    assert (titles(store, store.ids()), store.queue()) == (["Bravo"], [])


def test_a_conflict_stirred_up_in_a_review_comes_round_at_the_end(store):
    remember(store, "Use tabs")
    first, second = propose(store, "Alpha"), propose(store, "Bravo")
    review = Review(store, PERSON)
    review.edit(replace(first.wording, title="Do not use tabs"))
    assert review.confirm().item.id == second.id
    assert (review.card.item.id, review.card.question) == (first.id, "conflict")


def test_adding_a_known_title_vouches_only_for_what_was_typed(store):
    known = propose(store, "Never log card numbers", "decision", body="Except in debug mode.")
    added = direct.add(store, PERSON, Wording("constraint", known.title)).item
    assert (added.id, added.wording) == (known.id, Wording("constraint", known.title, "", True))
    remember(store, known.title, body="PCI")
    assert remember(store, known.title).body == "PCI"


def test_a_scripts_edit_that_was_turned_down_does_not_come_back(store, person):
    item, script = remember(store, "Use tabs"), Verdicts(store, SCRIPT)
    wish = replace(item.wording, title="Use spaces")
    person.choose(script.edit(item.id, wish).item.id, "old")
    with pytest.raises(RefusedError):
        script.edit(item.id, wish)
    assert store.queue() == []


def test_an_item_made_a_constraint_becomes_load_bearing(store, person):
    item = remember(store, "Prices include tax", "fact")
    assert person.edit(item.id, replace(item.wording, kind="constraint")).item.load_bearing
