from dataclasses import replace

import pytest

from mneia_tui.base import clock
from mneia_tui.errors import BadInputError, NotFoundError, RefusedError
from mneia_tui.memory.verdicts import Verdicts
from tests.memories import PERSON, SCRIPT, propose, remember


@pytest.fixture
def person(store):
    return Verdicts(store, PERSON)


@pytest.fixture
def script(store):
    return Verdicts(store, SCRIPT)


@pytest.mark.parametrize(
    ("kind", "load_bearing", "status"),
    [
        ("constraint", False, "pending"),
        ("dead_end", False, "pending"),
        ("decision", True, "pending"),
        ("decision", False, "active"),
        ("fact", False, "active"),
    ],
)
def test_only_what_is_load_bearing_is_asked(store, kind, load_bearing, status):
    item = propose(store, "Carts expire", kind, load_bearing=load_bearing)
    assert (item.status, item.confirmed) == (status, None)
    assert item.needs_review == (status == "pending") == (item.id in store.queue())


def test_an_edit_confirms_and_keeps_the_first_wording(store, person):
    item = propose(store, "Use cents")
    edited = person.edit(item.id, replace(item.wording, title="Use integer cents")).item
    assert (edited.title, edited.status, edited.confirmed.via) == (
        "Use integer cents",
        "active",
        "app",
    )
    assert store.history(item.id).titles() == {"Use cents", "Use integer cents"}


def test_an_empty_title_changes_nothing(store, person):
    item = propose(store, "Use cents")
    with pytest.raises(BadInputError):
        person.edit(item.id, replace(item.wording, title="  "))
    assert store.get(item.id) == item


def test_undo_walks_back_through_every_verdict(store, person):
    states = [item := propose(store, "Use cents")]
    states.append(person.skip(item.id).item)
    states.append(person.confirm(item.id).item)
    states.append(person.edit(item.id, replace(item.wording, kind="decision", body="Why")).item)
    person.retire(item.id, "We sell by weight now")
    assert [person.undo().item for _ in states] == states[::-1]
    with pytest.raises(NotFoundError):
        person.undo()


def test_undoing_an_addition_takes_the_item_away(store, person):
    remember(store, "Use cents")
    person.undo()
    assert store.ids() == []


def test_a_script_cannot_change_what_a_person_confirmed(store, script):
    item = remember(store, "Use cents")
    wish = script.edit(item.id, replace(item.wording, title="Use floats"))
    assert (wish.outcome, wish.item.status) == ("referred", "pending")
    assert wish.item.conflicts_with == (item.id,)
    for attempt in (script.reject, script.retire, script.forget):
        assert attempt(item.id).outcome == "referred"
    for choice in ("new", "both"):
        assert script.choose(wish.item.id, choice).outcome == "referred"
    assert script.confirm(wish.item.id).outcome == "referred"
    now = store.get(item.id)
    assert (now.wording, now.status, now.confirmed) == (item.wording, "active", item.confirmed)
    assert set(store.queue()) == {item.id, wish.item.id}


def test_a_script_cannot_undo_or_reverse_a_rejection(store, person, script):
    item = person.reject(propose(store, "Use floats").id).item
    for attempt in (script.undo, lambda: script.confirm(item.id)):
        with pytest.raises(RefusedError):
            attempt()
    with pytest.raises(RefusedError):
        remember(store, "Use floats", by=SCRIPT)
    assert store.ids() == []


def test_a_script_cannot_replace_a_persons_reason(store, person, script):
    item = person.reject(propose(store, "Use floats").id, "They round").item
    with pytest.raises(RefusedError):
        script.reject(item.id, "No reason")
    assert script.reject(item.id).outcome == "unchanged"
    assert store.get(item.id).reason == "They round"


def test_a_person_can_take_over_a_scripts_confirmation(store, person, script):
    item = script.confirm(propose(store, "Use cents").id).item
    assert (item.confirmed.via, store.queue(), store.unvouched()) == ("script", [], [item.id])
    assert person.confirm(item.id).item.confirmed.via == "app"
    assert store.unvouched() == []


@pytest.mark.parametrize(
    ("choice", "statuses"),
    [
        ("old", ["active", "rejected"]),
        ("new", ["superseded", "active"]),
        ("both", ["active", "active"]),
    ],
)
def test_a_conflict_is_settled_and_undone_in_one_step(store, person, choice, statuses):
    old = remember(store, "Use tabs")
    new = propose(store, "Do not use tabs")
    with pytest.raises(RefusedError, match="--keep"):
        person.confirm(new.id)
    person.choose(new.id, choice)
    assert [item.status for item in store.items([old.id, new.id])] == statuses
    assert store.queue() == []
    person.undo()
    assert store.items([old.id, new.id]) == [old, new]


def test_skipped_cards_sink_and_leave_after_a_month(store, person, monkeypatch):
    first, second = propose(store, "Use cents"), propose(store, "Pin every dependency")
    person.skip(first.id)
    assert store.queue() == [second.id, first.id]
    monkeypatch.setenv("MNEIA_NOW", clock.days_ago(-31))
    assert store.queue() == [second.id]
    assert store.get(first.id).status == "pending"
    assert store.search("cents") == [first.id]
