from dataclasses import replace
from pathlib import Path

import pytest

from mneia_tui.capture.checkpoint import checkpoint
from mneia_tui.errors import RefusedError, UsageError
from mneia_tui.memory import binding
from mneia_tui.memory.db import projection
from mneia_tui.memory.item import Wording
from mneia_tui.memory.verdicts import Verdicts, halves_at, merge_items, split_item, ways_to_split
from mneia_tui.text import sentences
from tests.capture.sessions import write_session
from tests.commands import run, run_json
from tests.memories import PERSON, SCRIPT, propose, remember

TWO_RULES = "Pin every dependency; never commit to main"


@pytest.fixture
def person(store):
    return Verdicts(store, PERSON)


@pytest.fixture
def three(store):
    pairs = (("Alpha", "said of the aardvark"), ("Bravo", "said of the zebra"), ("Charlie", "cat"))
    return [propose(store, title, quote=quote) for title, quote in pairs]


def quotes(store, item):
    return [evidence.quote for evidence in store.get(item.id).evidence]


def test_the_first_takes_over_the_evidence_and_one_undo_parts_them(store, person, three):
    first, *others = three
    ruling = merge_items(person, first.id, [other.short_id for other in others])
    assert quotes(store, first) == ["said of the aardvark", "said of the zebra", "cat"]
    assert (store.queue(), ruling.item.confirmed) == ([first.id], None)
    assert [(o.status, o.merged_into) for o in ruling.others] == [("retired", first.id)] * 2
    assert projection.matches_journal(store.db)
    person.undo()
    assert store.items(item.id for item in three) == three


def test_a_confirmed_rule_stays_in_the_brief_and_is_not_called_replaced(store, person):
    held, new = remember(store, "Keep prices as cents"), propose(store, "Alpha")
    assert merge_items(person, new.id, [held.id]).item.confirmed.by_person
    brief = run("brief").stdout
    assert "Alpha" in brief
    assert "cents" not in brief


def test_a_script_merges_away_nothing_that_a_person_decided(store, three):
    held = remember(store, "Keep prices as cents")
    with pytest.raises(RefusedError, match="only a person"):
        merge_items(Verdicts(store, SCRIPT), three[0].id, [three[1].id, held.id])
    assert store.items([held.id, three[0].id, three[1].id]) == [held, *three[:2]]


def test_an_item_is_not_merged_with_itself_or_into_a_rejected_one(store, person, three):
    with pytest.raises(UsageError, match="two different"):
        merge_items(person, three[0].id, [three[0].short_id])
    person.reject(three[0].id)
    with pytest.raises(RefusedError, match="rejected"):
        merge_items(person, three[0].id, [three[1].id])


@pytest.mark.parametrize("forgotten", [0, 1, 2])
def test_forget_erases_the_copies_too(store, person, three, forgotten):
    first, second, third = three
    merge_items(person, first.id, [second.id])
    merge_items(person, third.id, [first.id])
    person.forget(three[forgotten].id)
    assert b"zebra" not in Path(binding.store_path(store.binding)).read_bytes()
    left = [evidence.quote for item in store.items([third.id]) for evidence in item.evidence]
    assert left == [["cat"], ["cat", "said of the aardvark"], []][forgotten]
    assert projection.matches_journal(store.db)


def test_words_that_were_merged_away_go_to_their_heir_when_said_again(store, person, tmp_path):
    def say(session):
        turns = [("user", "Never store money as floats.")]
        return checkpoint(store, write_session(tmp_path / session, turns, session=session))

    kept = propose(store, "Alpha")
    merge_items(person, kept.id, say("one.jsonl").new)
    again = say("two.jsonl")
    assert (again.new, again.merged) == ([], [kept.id])


@pytest.mark.parametrize(
    ("title", "body", "halves"),
    [
        (TWO_RULES, "", ["Pin every dependency", "Never commit to main"]),
        ("Use A, B and C, but avoid D", "", ["Use A, B and C", "Avoid D"]),
        ("Run `a; b` (x, y) and lint", "", ["Run `a; b` (x, y)", "Lint"]),
        ("Be brief, e.g. in logs. Keep ids", "", ["Be brief, e.g. in logs", "Keep ids"]),
        ("金额用整数；不要用浮点数", "", ["金额用整数", "不要用浮点数"]),
        ("Use cents", "Log no card numbers.", ["Use cents", "Log no card numbers"]),
    ],
)
def test_the_likeliest_cut_comes_first(title, body, halves):
    assert [half.title for half in ways_to_split(Wording("fact", title, body))[0]] == halves


def test_a_quote_is_offered_whole_and_then_in_parts():
    assert sentences.parts("No.\nuse cents; never floats.") == [
        "No. use cents; never floats",
        "No",
        "Use cents; never floats",
        "Use cents",
        "Never floats",
    ]


@pytest.mark.parametrize("is_confirmed", [False, True])
def test_both_halves_keep_evidence_scope_and_standing_until_one_undo(store, person, is_confirmed):
    item = propose(store, TWO_RULES, quote="pin them all")
    item = person.amend(item.id, replace(item.wording, paths=("src/",))).item
    item = person.confirm(item.id).item if is_confirmed else item
    ruling = split_item(person, item.id, halves_at(item.wording, ""))
    for half in (ruling.item, *ruling.others):
        assert (half.evidence, half.provenance) == (item.evidence, item.provenance)
        assert (half.paths, bool(half.confirmed)) == (("src/",), is_confirmed)
    person.undo()
    assert store.items(store.ids()) == [item]


def test_a_script_splits_nothing_that_a_person_confirmed(store):
    item = remember(store, TWO_RULES)
    assert "only a person" in run_json("split", item.id, code=1)["message"]
    assert store.items(store.ids()) == [item]


def test_the_commands_split_merge_and_undo(store):
    item = propose(store, "Pin every dependency to a hash")
    assert "single clause" in run_json("split", item.id, code=2)["message"]
    assert "not inside" in run_json("split", item.id, "--at", "zebra", code=2)["message"]
    first, second = run_json("split", item.short_id, "--at", "to a")["items"]
    assert (first["title"], second["title"]) == ("Pin every dependency", "To a hash")
    merged = run_json("merge", second["id"], first["id"])["items"]
    assert [(i["id"], i["status"]) for i in merged] == [
        (second["id"], "pending"),
        (first["id"], "retired"),
    ]
    run("undo"), run("undo")
    assert store.items(store.ids()) == [item]


def test_neither_side_of_a_conflict_holds_if_a_person_says_so(store, person):
    old, new = remember(store, "Use tabs"), propose(store, "Do not use tabs")
    assert run_json("confirm", new.id, "--keep", "neither")["outcomes"] == ["referred"]
    person.choose(new.id, "neither")
    assert [item.status for item in store.items([old.id, new.id])] == ["retired", "rejected"]
    person.undo()
    assert store.items([old.id, new.id]) == [old, new]


@pytest.mark.parametrize("is_confirmed", [True, False])
def test_a_merge_never_narrows_a_confirmed_item(store, person, is_confirmed):
    kept = remember(store, "Store money as integer cents")
    person.edit(kept.id, replace(kept.wording, paths=("src/",), expires="2099-01-31"))
    other = (remember if is_confirmed else propose)(store, "Keep prices whole")

    merged = merge_items(person, kept.id, [other.id]).item

    wanted = ((), None) if is_confirmed else (("src/",), "2099-01-31")
    assert (merged.paths, merged.expires) == wanted
