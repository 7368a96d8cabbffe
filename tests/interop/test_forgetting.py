"""`forget`, judged by the bytes of everything under MNEIA_HOME."""

import os
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import pytest

from mneia_tui.base import home as homes
from mneia_tui.capture import direct
from mneia_tui.capture.checkpoint import checkpoint
from mneia_tui.errors import RefusedError
from mneia_tui.interop import exporting
from mneia_tui.interop.importing import import_paths
from mneia_tui.memory.bind import bind
from mneia_tui.memory.binding import store_path
from mneia_tui.memory.db import database, local_state, projection
from mneia_tui.memory.item import Candidate, Evidence, Wording
from mneia_tui.memory.records import ALL_ITEMS
from mneia_tui.memory.repair import keep_daily, repair
from mneia_tui.memory.store import Store
from mneia_tui.memory.verdicts import Verdicts, halves_at, merge_items, split_item
from mneia_tui.recall import brief, handoff, staleness
from mneia_tui.recall.request import Request
from tests.capture.sessions import write_session
from tests.capture.test_routes_together import Finds
from tests.cli.hooks.agent import Agent
from tests.commands import git, run, run_json
from tests.memories import PERSON, SCRIPT, propose, remember
from tests.recall.staleness.checkout import commit, write

WORD = "zanzibar"


def files_holding(word):
    found = (path for path in Path(homes.path()).rglob("*") if path.is_file())
    return {path.parent.name for path in found if word.encode() in path.read_bytes().lower()}


def test_forget_leaves_the_words_nowhere(store):
    write(f"{WORD}.py", f"HOST = '{WORD} one'\n")
    commit()
    item = remember(store, f"The host is set in {WORD}.py", body=f"Ask {WORD} first.")
    kept = remember(store, "Never store money as floats")
    propose(store, "Maybe shard the ledger")
    os.remove(f"{WORD}.py")
    staleness.check(store)
    pack = run_json("brief", "find the host")["pack"]
    made = run_json("handoff", "Carry on")["id"]
    run("pickup")
    database.back_up(store.db, store.binding, "before")
    assert files_holding(WORD) == {"stores", store.binding.key}

    Verdicts(store, PERSON).forget(item.id)
    assert files_holding(WORD) == set()
    assert "erased" in run("brief", "--replay", pack).stdout
    assert "erased" in run("pickup", made).stdout
    assert WORD not in run("export").stdout
    run("catch-up")
    assert files_holding(WORD) == set()
    assert store.search("floats") == [kept.id]


def test_an_older_export_does_not_bring_the_words_back(store):
    item = remember(store, f"The host is {WORD}")
    handoff.create(store, PERSON, "Carry on")
    # As if the handoff had been made on another machine: it is new to this store.
    made = handoff.create(store, PERSON, "And then").id
    Path("old.json").write_text(exporting.render_archive(store).replace(made, "f" * 32))
    Verdicts(store, PERSON).forget(item.id)
    import_paths(store, [Path("old.json")])
    assert store.ids() == []
    assert files_holding(WORD) == set()


RULE = f"Never deploy to the {WORD} host"


def reworded_by_a_script(store):
    item = remember(store, RULE)
    Verdicts(store, SCRIPT).edit(item.id, replace(item.wording, body="Not even on Mondays."))
    return item


def reworded_and_turned_down(store):
    item = reworded_by_a_script(store)
    Verdicts(store, PERSON).reject(store.queue()[0])
    return item


def reworded_and_agreed(store):
    reworded_by_a_script(store)
    return Verdicts(store, PERSON).confirm(store.queue()[0]).item


def offered_a_replacement(store):
    item = remember(store, RULE)
    propose(store, f"Deploys to {WORD} need a ticket", supersedes=item.id)
    return item


def offered_a_wider_scope(store):
    item = direct.add(store, PERSON, Wording("constraint", RULE, paths=("ops/**",))).item
    assert propose(store, RULE, paths=["web/**"]).id != item.id
    return item


def said_in_a_session(store):
    turns = [("user", f"{RULE}."), ("assistant", "Understood.")]
    (found,) = checkpoint(store, path := write_session("../said.jsonl", turns)).new
    return store.get(found), path


def recorded_in_better_words(store):
    guess, path = said_in_a_session(store)
    better = Candidate("constraint", "Keep off that machine", evidence=(Evidence(RULE),))
    checkpoint(store, path, extractor=Finds(better), again=True)
    assert store.get(guess.id).status == "retired"
    return store.get(store.queue()[0]), guess


def the_better_words(store):
    return recorded_in_better_words(store)[0]


def the_replaced_guess(store):
    return recorded_in_better_words(store)[1]


def merged_into(store):
    kept = propose(store, "Keep off that machine")
    return merge_items(Verdicts(store, PERSON), kept.id, [remember(store, RULE).id]).item


def merged_away(store):
    merged_into(store)
    return store.titled(RULE)[0]


def split_in_two(store, title):
    item = remember(store, title)
    return split_item(Verdicts(store, PERSON), item.id, halves_at(item.wording, ""))


def the_first_half(store):
    return split_in_two(store, f"{RULE}; pin every dependency").item


def the_second_half(store):
    return split_in_two(store, f"Pin every dependency; never deploy to the {WORD} host").others[0]


def reminded_and_guarded(store):
    agent = Agent(store)
    agent.fire("prompt", prompt=f"Fix the deploy. {RULE}.")
    item = direct.add(
        store, PERSON, Wording("constraint", RULE, paths=("ops/**",), guard=True)
    ).item
    for tool in ("Read", "Write"):
        reply = agent.fire("tool", tool_name=tool, tool_input={"file_path": "ops/deploy.sh"})
        assert WORD in str(reply)
    return item


def named_in_a_task(store):
    run("brief", f"Remember: {RULE.lower()}")
    run("handoff", f"Carry on, and {RULE.lower()}")
    return remember(store, RULE)


def given_as_a_reason(store):
    Verdicts(store, PERSON).reject(propose(store, "Ship from any laptop").id, f"No. {RULE}.")
    return remember(store, RULE)


@pytest.mark.parametrize(
    "copied",
    [
        *(reworded_by_a_script, reworded_and_turned_down, reworded_and_agreed),
        *(offered_a_replacement, offered_a_wider_scope, the_better_words, the_replaced_guess),
        *(merged_into, merged_away, the_first_half, the_second_half),
        *(reminded_and_guarded, named_in_a_task, given_as_a_reason),
    ],
)
def test_forget_reaches_the_copies_that_mneia_made(store, copied):
    kept = remember(store, "Never store money as floats")
    item = copied(store)
    run("brief")
    assert files_holding(WORD)
    Verdicts(store, PERSON).forget(item.id)
    assert files_holding(WORD) == set()
    assert store.get(kept.id) == kept
    assert projection.matches_journal(store.db)


def test_forgetting_a_copy_leaves_the_confirmed_item_whole(store):
    item = reworded_by_a_script(store)
    Verdicts(store, PERSON).forget(store.queue()[0])
    assert store.get(item.id) == item


def test_forget_names_a_confirmed_item_that_keeps_the_same_words(store):
    item = reworded_and_turned_down(store)
    (copy,) = set(store.ids(ALL_ITEMS)) - {item.id}
    assert f"{item.short_id} has had the same title" in run("forget", copy).stdout


def test_a_script_erases_no_quote_of_a_persons_item(store):
    item = (
        Verdicts(store, PERSON).confirm(propose(store, "Keep off that machine", quote=RULE).id).item
    )
    Verdicts(store, SCRIPT).forget(propose(store, "Hosts differ", "fact", quote=RULE).id)
    assert store.get(item.id) == item


def test_forgetting_a_personal_item_reaches_a_copy_in_another_project(store, tmp_path):
    item = direct.add(store, PERSON, Wording("constraint", RULE, personal=True)).item
    git("init", "-q", tmp_path / "blog")
    with Store(bind(tmp_path / "blog", "acme", "blog")) as blog:
        Verdicts(blog, SCRIPT).edit(item.id, replace(item.wording, body="Or not."))
        with pytest.raises(RefusedError, match="only a person"):
            Verdicts(blog, SCRIPT).edit(item.id, replace(item.wording, personal=False))
        database.back_up(blog.db, blog.binding, "format-1")
        assert WORD not in exporting.render_archive(blog)
    Verdicts(store, PERSON).forget(item.id)
    assert files_holding(WORD) == set()


def test_a_brief_that_waited_for_the_erasure_is_stored_without_its_words(store):
    item = remember(store, RULE)
    told = brief.compose(store.db, store.binding, Request()).to_entry(SCRIPT)
    Verdicts(store, PERSON).forget(item.id)
    with closing(database.connect(store.binding, 0)) as hook, store.transaction():
        local_state.append_or_spool(hook, store.binding, told)
    assert files_holding(WORD) == {store.binding.key}
    run("list")
    assert files_holding(WORD) == set()


def test_forget_keeps_the_only_good_backup_until_the_store_is_repaired(repo):
    with Store(binding := bind(repo, "acme", "shop")) as store:
        lost = remember(store, "Never store money as floats")
        keep_daily(store)
    os.remove(store_path(binding))
    made = run_json("add", RULE, "--kind", "constraint")["items"][0]["id"]
    assert "doctor --repair" in run_json("forget", made, code=RefusedError.exit_code)["fix"]
    repair(binding)
    run("forget", made)
    assert [item["id"] for item in run_json("list")["items"]] == [lost.id]
    assert files_holding(WORD) == set()
