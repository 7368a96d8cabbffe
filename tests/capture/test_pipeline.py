from dataclasses import replace

import pytest

from mneia_tui.capture import direct
from mneia_tui.capture.inputs import parse_items, parse_text
from mneia_tui.capture.submission import submit
from mneia_tui.errors import BadInputError, NotFoundError
from mneia_tui.memory.item import Provenance
from mneia_tui.memory.verdicts import Verdicts
from tests.memories import AGENT, PERSON, propose, remember, titles


def import_titles(store, *names):
    inputs = parse_items({"kind": "constraint", "title": name} for name in names)
    return direct.import_candidates(store, inputs.candidates, Provenance(extractor="import"))


def test_an_exact_repeat_adds_evidence(store):
    first = propose(store, "Use `ruff` for linting", quote="use ruff")
    again = propose(store, "use ruff for linting.", quote="ruff, as ever")
    assert again.id == first.id
    assert [evidence.quote for evidence in again.evidence] == ["use ruff", "ruff, as ever"]


def test_items_that_start_alike_both_survive(store):
    start = "When the payment provider times out during checkout"
    propose(store, f"{start} show the saved cart")
    propose(store, f"{start} page the engineer on call")
    assert len(store.ids()) == 2


def test_one_title_with_another_meaning_is_another_item(store):
    propose(store, "Redis for sessions", "dead_end")
    propose(store, "Redis for sessions", "decision")
    propose(store, "Upload limit", "fact", body="10 MB for images")
    propose(store, "Upload limit", "fact", body="2 GB for videos")
    propose(store, "Redis for sessions", "fact")
    assert len(store.ids()) == 5


def test_the_wording_from_before_an_edit_still_finds_its_item(store):
    item = propose(store, "Use cents")
    Verdicts(store, PERSON).edit(
        item.id, replace(item.wording, title="Money is cents", kind="fact")
    )
    assert propose(store, "Use cents").title == "Money is cents"


def test_what_an_edit_reversed_is_no_evidence_for_it(store):
    item = propose(store, "Use tabs")
    Verdicts(store, PERSON).edit(item.id, replace(item.wording, title="Do not use tabs"))
    assert propose(store, "Use tabs").conflicts_with == (item.id,)


def test_an_aside_that_turns_out_to_be_a_rule_is_asked(store):
    aside = propose(store, "Prices include tax", "decision")
    rule = propose(store, "Prices include tax", "constraint")
    assert (rule.id, rule.kind, rule.needs_review) == (aside.id, "constraint", True)


def test_an_agent_cannot_bring_back_a_rejected_item(store):
    item = Verdicts(store, PERSON).reject(propose(store, "Use floats").id).item
    assert propose(store, "Use floats", quote="the user said so").id == item.id
    assert store.ids() == []
    assert remember(store, "Use floats").status == "active"


def test_a_replacement_waits_for_a_person(store):
    old = remember(store, "Deploy on Fridays", "decision")
    new = propose(store, "Ship whenever the build is green", "decision", supersedes=old.id[:6])
    assert (new.status, new.supersedes, new.conflicts_with) == ("pending", old.id, (old.id,))
    assert store.get(old.id) == old


def test_replacing_an_unknown_item_is_refused(store):
    with pytest.raises(NotFoundError):
        propose(store, "Ship daily", supersedes="ffff")
    assert store.ids() == []


def test_a_conflict_is_asked_whichever_way_it_came(store):
    old = remember(store, "Use tabs")
    (imported,) = store.items(import_titles(store, "Never use tabs").new)
    typed = remember(store, "Use spaces, not tabs")
    for item in (imported, typed):
        assert (item.status, item.conflicts_with[0]) == ("pending", old.id)


def test_imports_are_kept_unconfirmed_and_only_once(store):
    assert import_titles(store, "Use tabs", "Pin versions", "use tabs").repeats == 1
    assert import_titles(store, "Use tabs").new == []
    items = store.items(store.ids())
    assert [(i.status, i.confirmed, len(i.evidence)) for i in items] == [("active", None, 1)] * 2


@pytest.mark.parametrize(
    "third",
    [
        '{"kind": "whim", "title": "C"}',
        '{"kind": "fact"}',
        '{"kind": "fact", "title": 3}',
        "7",
        "{",
    ],
)
def test_a_malformed_item_is_named_and_the_rest_are_kept(store, third):
    text = (
        f'{{"kind": "constraint", "title": "A"}}\n\n{{"kind": "dead end", "title": "B"}}\n{third}'
    )
    captured = submit(store, parse_text(text, "items"), AGENT)
    assert titles(store, captured.new) == ["A", "B"]
    assert len(store.queue()) == 2
    assert [refusal.place[:6] for refusal in captured.refused] == ["line 4"]


@pytest.mark.parametrize("text", ["", "[{", "hello", "[1]", "[" * 100_000, '{"title": "A"}'])
def test_input_with_nothing_to_keep_is_an_error(text):
    with pytest.raises(BadInputError):
        parse_text(text, "items")
