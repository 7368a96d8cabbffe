import json
import subprocess
from pathlib import Path

import pytest

from mneia_tui.errors import BadInputError
from mneia_tui.interop import exporting
from mneia_tui.interop.importing import import_paths
from mneia_tui.memory.actor import Actor
from mneia_tui.memory.bind import bind
from mneia_tui.memory.db import projection
from mneia_tui.memory.item import Wording
from mneia_tui.memory.records import ALL_ITEMS
from mneia_tui.memory.store import Store
from mneia_tui.memory.verdicts import Verdicts
from mneia_tui.recall import brief, handoff
from mneia_tui.recall.request import Request
from mneia_tui.review.card import Card
from tests.commands import run, run_json
from tests.memories import PERSON, SCRIPT, propose, remember, titles
from tests.terminal import Terminal


@pytest.fixture
def other(tmp_path):
    """Another project of the same name, with a store of its own."""
    subprocess.run(["git", "init", "-q", tmp_path / "other"], check=True)
    with Store(bind(tmp_path / "other", "acme", "shop")) as opened:
        yield opened


def load(store, text, encoding="utf-8", by=PERSON):
    Path("export.json").write_bytes(text.encode(encoding))
    return import_paths(store, [Path("export.json")], by)


def carry(source, target, by=PERSON):
    return load(target, exporting.render_archive(source), by=by)


def lived_in(store):
    verdicts = Verdicts(store, PERSON)
    old = remember(store, "Use tabs", body="Even in 設定 files.")
    verdicts.confirm(propose(store, "Indent by two", supersedes=old.id, quote="two spaces").id)
    verdicts.reject(propose(store, "Rewrite it in Rust").id, "No time")
    verdicts.forget(remember(store, "A passing thought", "fact").id)
    propose(store, "Never log card numbers")
    brief.deliver(store.db, store.binding, Request("format the code"), PERSON)
    handoff.create(store, PERSON, "Carry on")


def test_a_project_round_trips_with_its_provenance_and_journal(store, other):
    lived_in(store)
    run("export", "-o", "all.json")
    assert Path("all.json").stat().st_mode & 0o077 == 0
    there = {"cwd": other.binding.root}
    with Terminal("import", Path("all.json").resolve(), **there) as terminal:
        terminal.wait_for("Imported 4 items")
    assert run("export", **there).stdout == Path("all.json").read_text()
    assert projection.matches_journal(other.db)
    again = carry(store, other)
    assert (again.new, again.repeats, again.refused) == ([], 4, [])
    assert exporting.render_archive(other) == exporting.render_archive(store)


def test_an_export_that_was_saved_by_another_program_reads_the_same(store, other):
    lived_in(store)
    resaved = json.dumps(json.loads(exporting.render_archive(store)), indent=2, sort_keys=True)
    respelt = resaved.replace('Z",\n      "data"', '+00:00",\n      "data"')
    assert respelt != resaved
    load(other, respelt.replace("\n", "\r\n"), "utf-16")
    assert json.loads(exporting.render_archive(other)) == json.loads(resaved)


@pytest.mark.parametrize("verdict", ["edit", "retire", "forget"])
def test_a_file_cannot_overrule_a_person(store, other, verdict):
    item = remember(store, "Never store money as floats")
    carry(store, other)
    wording = [Wording("constraint", "Floats are fine", "", True)] * (verdict == "edit")
    getattr(Verdicts(other, PERSON), verdict)(item.id, *wording)
    for _ in range(2):
        assert "waits in the review" in carry(other, store).refused[0].fix
    kept = store.get(item.id)
    assert (kept.title, kept.status, kept.confirmed) == (item.title, "active", item.confirmed)
    assert titles(store, store.queue()) == ["Floats are fine" if wording else item.title]


def test_what_a_person_rejected_stays_gone_under_any_id(store, other):
    same_id = propose(store, "Rewrite it in Rust")
    carry(store, other)
    Verdicts(other, PERSON).confirm(same_id.id)
    remember(other, "Deploy on Fridays")
    for item in (same_id, propose(store, "Deploy on Fridays")):
        Verdicts(store, PERSON).reject(item.id)
    carry(other, store)
    assert store.ids() == []


def test_an_item_that_contradicts_a_persons_is_disputed(store, other):
    ours, theirs = remember(store, "Use tabs"), remember(other, "Do not use tabs")
    carry(other, store)
    assert store.get(ours.id).status == "active"
    assert store.get(theirs.id).conflicts_with == (ours.id,)
    assert store.queue() == [theirs.id]


@pytest.mark.parametrize("by", [PERSON, SCRIPT])
def test_a_later_export_updates_what_an_earlier_one_brought(store, other, by):
    remember(store, "Sign commits")
    item = remember(other, "Pin Node 20")
    load(store, earlier := exporting.render_archive(other), by=by)
    Verdicts(other, PERSON).retire(item.id)
    assert carry(other, store, by).refused == []
    load(store, earlier, by=by)
    assert store.get(item.id).status == "retired"


def everything(store):
    return store.items(store.ids(ALL_ITEMS))


def test_a_scripts_import_brings_every_item_and_vouches_for_none(store, other):
    lived_in(store)
    run("export", "-o", "all.json")
    done = run_json("import", Path("all.json").resolve(), cwd=other.binding.root)
    assert "Nothing proves that" in done["warnings"][0]
    assert [(i.id, i.wording, i.status, i.provenance, i.reason) for i in everything(other)] == [
        (i.id, i.wording, i.status, i.provenance, i.reason) for i in everything(store)
    ]
    assert not any(item.confirmed or item.decided_by_person for item in everything(other))
    assert set(titles(other, other.queue())) == {"Indent by two", "Never log card numbers"}
    assert "says that dev confirmed" in Card.load(other, other.search("indent")[0]).why
    assert "Carry on" not in exporting.render_archive(other)
    assert projection.matches_journal(other.db)


def test_its_owner_can_still_restore_what_a_script_imported(store, other):
    lived_in(store)
    for _ in range(2):
        carry(store, other, SCRIPT)
    carry(store, other)
    assert everything(other) == everything(store)
    assert projection.matches_journal(other.db)


@pytest.mark.parametrize("origin", [None, "team", "import", "file"])
@pytest.mark.parametrize("has_items", [False, True])
def test_a_strangers_export_puts_nobodys_name_on_an_item(store, other, origin, has_items):
    item = remember(other, "Deploy on Fridays", by=Actor("ann", "app"))
    if has_items:
        remember(store, "Sign commits")
    load(
        store,
        exporting.render_archive(other).replace(
            '"origin": null', f'"origin": {json.dumps(origin)}'
        ),
    )
    assert (store.get(item.id).confirmed, store.queue()) == (None, [item.id])
    assert store.get(item.id).evidence[0].shared_by == "Someone"
    assert Verdicts(store, PERSON).confirm(item.id).item.confirmed.by == "dev"
    assert store.queue() == []


def test_restoring_ones_own_export_does_not_adopt_anothers_verdict(store, other):
    own = remember(other, "Sign commits")
    anns = remember(other, "Deploy on Fridays", by=Actor("ann", "app"))
    carry(other, store)
    assert (store.get(own.id), store.get(anns.id).confirmed) == (own, None)


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda text: text[: len(text) // 2], "not valid JSON"),
        (lambda text: text.replace('"version": 1,', '"version": 2,', 1), "version 1"),
        (lambda text: text.replace('"journal"', '"diary"'), "without its"),
        (lambda text: text.replace('"kind": "fact"', '"kind": "gossip"'), r"entry \d+"),
        (lambda text: text.replace('"turns": 0', '"turns": "none"'), r"entry \d+"),
    ],
)
def test_a_damaged_export_is_refused_whole(store, other, damage, message):
    lived_in(store)
    with pytest.raises(BadInputError, match=message):
        load(other, damage(exporting.render_archive(store)))
    assert json.loads(exporting.render_archive(other))["journal"] == []
