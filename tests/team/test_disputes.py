"""People who work apart: nobody's verdict is lost, and a person chooses."""

import pytest

from mneia_tui.errors import RefusedError
from mneia_tui.review.card import Card
from tests.memories import propose
from tests.team.test_sharing import brief_of

REDIS, POSTGRES, FILES = (f"Store sessions in {place}" for place in ("Redis", "Postgres", "MySQL"))


@pytest.fixture
def rivals(team, dev, teammate):
    pair = dev.remember(REDIS, "decision"), teammate.remember(POSTGRES, "decision")
    team.settle()
    return pair


def assert_at_peace(team, titles):
    team.member("latecomer")
    team.settle()
    for machine in team.machines:
        assert (machine.titles(), machine.store.queue()) == (sorted(titles), [])


@pytest.mark.parametrize("choice", ["old", "new", "both"])
def test_edits_made_apart_are_both_kept_until_a_person_chooses(team, dev, teammate, choice):
    item = dev.remember("The timeout is 30 seconds")
    team.settle()
    dev.retitle(item, "The timeout is 10 seconds")
    teammate.retitle(item, "The timeout is 60 seconds")
    team.settle()
    disputed = dev.store.get(item.id)
    assert disputed.status == "disputed"
    assert disputed.sides == teammate.store.get(item.id).sides
    assert {side.by for side in disputed.sides} == {"dev", "teammate"}
    first, last = (side.wording.title for side in disputed.sides)
    teammate.verdicts.choose(item.id, choice)
    assert_at_peace(team, {"old": [first], "new": [last], "both": [first, last]}[choice])


def test_the_same_verdict_given_twice_is_no_dispute(team, dev, teammate):
    item = dev.remember("The timeout is 30 seconds")
    team.settle()
    for machine in (dev, teammate):
        machine.retitle(item, "The timeout is 10 seconds")
    assert_at_peace(team, ["The timeout is 10 seconds"])


def test_contradicting_confirmations_are_disputed_everywhere(dev, teammate, rivals):
    for machine in (dev, teammate):
        assert set(machine.store.queue()) == {item.id for item in rivals}
        card = Card.load(machine.store, rivals[0].id)
        assert [rival.title for rival in card.rivals] == [POSTGRES]
        assert "redis" in card.why.lower()
        assert brief_of(machine).count("disputed") == 2


@pytest.mark.parametrize(
    ("choice", "kept"), [("old", [POSTGRES]), ("new", [REDIS]), ("both", [REDIS, POSTGRES])]
)
def test_a_settled_dispute_does_not_come_back(team, dev, teammate, rivals, choice, kept):
    dev.verdicts.choose(rivals[0].id, choice)
    team.settle()
    teammate.retitle(rivals[choice == "old"], f"{kept[0]}.")
    assert_at_peace(team, [f"{kept[0]}.", *kept[1:]])


def test_undoing_a_settlement_brings_the_dispute_back(team, dev, teammate, rivals):
    dev.verdicts.choose(rivals[0].id, "new")
    team.settle()
    dev.verdicts.undo()
    team.settle()
    assert len(teammate.store.queue()) == 2
    assert dev.shared() == teammate.shared()


@pytest.mark.parametrize("way", ["forget", "undo", "retire"])
def test_a_dispute_ends_when_one_side_goes(team, dev, rivals, way):
    getattr(dev.verdicts, way)(*([] if way == "undo" else [rivals[0].id]))
    assert_at_peace(team, [POSTGRES])


def test_the_side_that_is_left_can_be_confirmed_with_no_sync(dev, rivals):
    dev.verdicts.forget(rivals[0].id)
    assert dev.verdicts.confirm(rivals[1].id).item.status == "active"


def test_three_rivals_are_settled_one_by_one(team, dev, rivals):
    third = team.member("lead").remember(FILES, "decision")
    team.settle()
    assert len(dev.store.get(third.id).conflicts_with) == 2
    dev.verdicts.choose(rivals[0].id, "old")
    dev.verdicts.choose(third.id, "old")
    assert_at_peace(team, [POSTGRES])


def test_opposite_settlements_are_put_to_a_person_again(team, dev, teammate, rivals):
    dev.verdicts.choose(rivals[0].id, "new")
    teammate.verdicts.choose(rivals[1].id, "new")
    team.settle()
    assert dev.shared() == teammate.shared()
    assert all(dev.store.get(item.id).sides for item in rivals)


def test_a_candidate_yields_to_a_teammates_rule_and_casts_no_doubt_on_it(team, dev, teammate):
    candidate = propose(dev.store, REDIS)
    rule = teammate.remember(POSTGRES)
    team.settle()
    assert dev.store.get(candidate.id).conflicts_with == (rule.id,)
    assert REDIS not in brief_of(dev)
    assert teammate.store.get(rule.id).status == dev.store.get(rule.id).status == "active"
    dev.verdicts.choose(candidate.id, "new")
    assert_at_peace(team, [REDIS])


def test_retiring_one_side_puts_no_name_on_the_other(team, dev, teammate):
    ours, theirs = dev.remember("Use tabs"), teammate.remember("Do not use tabs")
    team.settle()
    disputed = dev.shared()
    dev.verdicts.retire(ours.id)
    team.settle()
    for machine in (dev, teammate):
        left = machine.store.get(theirs.id)
        assert (left.status, left.confirmed.by) == ("active", "teammate")
    dev.verdicts.undo()
    team.settle()
    assert dev.shared() == teammate.shared() == disputed


def test_adding_an_old_wording_neither_settles_a_dispute_nor_signs_a_teammates_words(
    team, dev, teammate
):
    rule = dev.remember("Keep cents")
    team.settle()
    teammate.retitle(rule, "Amounts are whole numbers")
    team.settle()
    with pytest.raises(RefusedError, match="in other words"):
        dev.remember("Keep cents", body="Also in refunds.")
    dev.retitle(rule, "Count pennies")
    teammate.retitle(rule, "Amounts are integers")
    team.settle()
    assert len(dev.remember("Keep cents").sides) == 2
