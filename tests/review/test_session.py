from dataclasses import replace

import pytest

from mneia_tui.errors import RefusedError
from mneia_tui.memory import entries
from mneia_tui.memory.actor import MNEIA
from mneia_tui.memory.history import History
from mneia_tui.memory.item import Doubt
from mneia_tui.memory.verdicts import Verdicts
from mneia_tui.review.session import Review
from tests.memories import PERSON, SCRIPT, propose, remember


@pytest.fixture
def ids(store):
    return [propose(store, title).id for title in ("Alpha", "Bravo", "Charlie")]


def statuses(store, ids):
    return [item.status for item in store.items(ids)]


def test_each_verdict_moves_on_and_the_last_ends_the_sitting(store, ids):
    review = Review(store, PERSON)
    review.confirm(), review.skip(), review.reject()
    assert (review.card, statuses(store, ids)) == (None, ["active", "pending", "rejected"])
    assert review.summary() == "1 confirmed, 1 rejected, 1 skipped. 1 card waiting."


def test_a_card_that_was_passed_over_comes_round_again(store, ids):
    review = Review(store, PERSON)
    review.move(1)
    review.confirm(), review.confirm()
    assert review.card.item.id == ids[0]


def test_undo_returns_to_the_card_even_after_a_restart(store, ids):
    first = Review(store, PERSON)
    first.confirm(), first.reject()
    assert (first.undo().item.id, first.card.item.id, first.remaining) == (ids[1], ids[1], 2)
    second = Review(store, PERSON)
    second.undo()
    assert (second.ids, second.cursor, statuses(store, ids)) == (ids, 0, ["pending"] * 3)


def test_a_reason_follows_a_rejection_without_stopping_the_flow(store, ids):
    review = Review(store, PERSON)
    review.reject()
    review.explain("Only true of the old API")
    assert (store.get(ids[0]).reason, review.card.item.id) == ("Only true of the old API", ids[1])


def test_new_cards_join_the_end_and_the_current_one_stays(store, ids):
    remember(store, "Use tabs")
    review = Review(store, PERSON)
    review.move(1)
    urgent = propose(store, "Do not use tabs")
    Verdicts(store, SCRIPT).reject(ids[0])
    assert review.refresh() == 1
    assert (review.ids, review.card.item.id) == ([ids[1], ids[2], urgent.id], ids[1])


def test_words_that_changed_behind_the_card_are_not_confirmed_unseen(store, ids):
    review = Review(store, PERSON)
    Verdicts(store, SCRIPT).edit(ids[0], replace(review.card.item.wording, title="Something else"))
    with pytest.raises(RefusedError, match="changed elsewhere"):
        review.confirm()
    assert review.card.item.title == "Something else"
    assert review.confirm().item.confirmed.by_person


@pytest.mark.parametrize("first", ["confirm", "reject"])
@pytest.mark.parametrize("second", ["confirm", "reject"])
def test_a_card_that_another_review_has_decided_takes_no_verdict(store, ids, first, second):
    one, other = Review(store, PERSON), Review(store, PERSON)
    assert other.card == one.card
    decided = getattr(one, first)().item
    with pytest.raises(RefusedError, match="changed elsewhere"):
        getattr(other, second)()
    assert store.get(ids[0]) == decided


def test_a_conflict_needs_a_choice_which_settles_both_cards(store):
    old, new = propose(store, "Use tabs"), propose(store, "Do not use tabs")
    review = Review(store, PERSON)
    with pytest.raises(RefusedError):
        review.confirm()
    review.edit(replace(new.wording, title="Do not use tabs in Python"))
    assert review.card.question == "conflict"
    review.choose("new")
    assert (review.card, statuses(store, [old.id, new.id])) == (None, ["superseded", "active"])


def test_a_stale_card_is_kept_or_retired(store):
    ids = [remember(store, title).id for title in ("Alpha", "Bravo")]
    store.record(*(entries.doubt(i, MNEIA, Doubt("stale", "a.py was deleted")) for i in ids))
    review = Review(store, PERSON)
    assert review.card.why == "Asked because a.py was deleted."
    review.confirm(), review.reject()
    assert (statuses(store, ids), store.queue()) == (["active", "retired"], [])


def test_a_changed_file_comes_before_candidates_and_mere_age_after(store, ids):
    aged, stale = (remember(store, title, "fact").id for title in ("Delta", "Echo"))
    for item_id, cause in ((aged, "aged"), (stale, "stale")):
        store.record(entries.doubt(item_id, MNEIA, Doubt(cause, cause)))
    assert Review(store, PERSON).ids == [stale, *ids, aged]


def test_the_rest_is_behind_one_key(store, ids):
    aside = propose(store, "Delta", "fact")
    review = Review(store, PERSON, limit=2)
    assert (review.refresh(), review.unlisted(), review.widen(), review.widen()) == (0, 1, 1, 1)
    assert review.ids == [*ids, aside.id]


def test_rejecting_the_rest_is_one_step_of_undo(store, ids):
    review = Review(store, PERSON)
    review.confirm()
    assert (review.reject_remaining(), store.queue()) == (2, [])
    review.undo()
    assert (statuses(store, ids), review.remaining) == (["active", "pending", "pending"], 2)


def test_a_confirmation_replays_its_item_once_before_and_once_after(store, ids, monkeypatch):
    review, replayed = Review(store, PERSON), []
    assert review.card

    def counted(entries):
        replayed.append(entries[0].item)
        return History(entries)

    for module in ("records", "db.projection"):
        monkeypatch.setattr(f"mneia_tui.memory.{module}.History", counted)
    assert review.confirm().item.status == "active"
    assert replayed.count(ids[0]) == 2
