"""Marking, merging, splitting, filtering and writing, in a real pty."""

from dataclasses import replace

import pytest

from mneia_tui.capture.checkpoint import checkpoint
from mneia_tui.memory.bind import bind
from mneia_tui.memory.store import Store
from mneia_tui.memory.verdicts import Verdicts
from tests.app.test_in_a_terminal import KITTY_ESCAPE, NAMES, outcome, sitting
from tests.capture.sessions import write_session
from tests.commands import git, run, run_json
from tests.memories import PERSON, propose, remember, titles
from tests.terminal import ENTER, TAB, Terminal, ctrl
from tests.waiting import eventually


@pytest.fixture
def ids(store):
    return [propose(store, name).id for name in NAMES]


def statuses(store, ids):
    return [item.status for item in store.items(ids)]


def at_the_prompt(*answers, arguments=()):
    with Terminal("review", "--plain", *arguments, size=(120, 200)) as terminal:
        terminal.wait_for("q quit")
        terminal.send("".join(answer + ENTER for answer in answers))
        assert terminal.finish() == 0
        return terminal


def test_zero_keeps_neither(store):
    old, new = remember(store, "Use tabs"), propose(store, "Do not use tabs")
    sitting("0q")
    assert statuses(store, [old.id, new.id]) == ["retired", "rejected"]


def test_marked_cards_are_decided_and_undone_together(store, ids):
    sitting(f"vjvrwtoo vague{ENTER}v{KITTY_ESCAPE}jyq")
    assert statuses(store, ids) == ["rejected", "pending", "rejected", "active", "pending"]
    assert [item.reason for item in store.items(ids[:3])] == ["too vague", "", "too vague"]
    sitting("uuuq")
    assert store.queue() == ids


def test_a_marked_conflict_stops_the_whole_confirmation(store, ids):
    remember(store, "Use tabs"), propose(store, "Do not use tabs")
    queue = store.queue()
    with Terminal() as terminal:
        terminal.wait_for("q quit")
        terminal.send("vvy")
        terminal.wait_for("which side holds")
    assert store.queue() == queue


def test_a_merge_needs_its_number_and_no_other_key(store, ids):
    sitting(f"vvMyr{ENTER}92yq")
    assert statuses(store, ids[:3]) == ["retired", "pending", "active"]
    assert store.get(ids[0]).merged_into == ids[1]


def test_an_edit_that_equals_another_item_offers_a_merge_and_takes_no_key(store):
    held = remember(store, "Never log card numbers")
    first, second = propose(store, "Alpha"), propose(store, "Bravo")
    with Terminal() as terminal:
        terminal.wait_for("q quit")
        terminal.send(f"e{ctrl('u')}never log card numbers{ENTER}")
        terminal.wait_for("M merges")
        terminal.send("M2yq")
        terminal.finish()
    assert (store.get(first.id).merged_into, store.get(second.id).status) == (held.id, "active")


def test_a_split_shows_both_halves_in_turn(store):
    propose(store, "Pin every dependency; never commit to main"), propose(store, "Alpha")
    sitting("S1ryq")
    assert outcome(store, store.ids()) == [("Never commit to main", "active"), ("Alpha", "pending")]


def test_undoing_a_split_takes_its_second_card_off_the_list(store):
    ids = [propose(store, title).id for title in ("Pin versions; sign tags", "Alpha")]
    sitting("S1uyyq")
    assert statuses(store, ids) == ["active", "active"]
    assert sorted(store.ids()) == sorted(ids)


def test_the_filter_takes_its_letters_and_escape_lists_all_again(store, ids):
    sitting(f"/LTA{ENTER}yr{KITTY_ESCAPE}\x1b/ech{ENTER}r{KITTY_ESCAPE}yq")
    assert statuses(store, ids) == ["active", "pending", "pending", "active", "rejected"]


def test_a_new_item_leaves_the_cursor_on_its_card(store, ids):
    sitting(f"nZulu{ENTER}unYankee{ENTER}rq")
    assert outcome(store, store.ids()[:1]) == [("Yankee", "active")]
    assert (len(store.ids()), store.queue()) == (5, ids[1:])


def test_undoing_a_new_item_that_contradicts_another_returns_to_the_card(store, ids):
    held = remember(store, "Use tabs")
    sitting(f"nDo not use tabs{ENTER}uyq")
    assert (store.queue(), sorted(store.ids())) == (ids[1:], sorted([held.id, *ids]))


def test_a_sentence_of_the_source_becomes_a_card_with_its_provenance(store, tmp_path):
    turns = [
        ("assistant", "I looked around. The ledger lives in a second database. It is read-only."),
        ("tool", "ls", "", False),
        ("user", "Never store money as floats."),
    ]
    checkpoint(store, write_session(tmp_path / "s.jsonl", turns, branch="refunds"))
    sitting("ohjvnyq")
    item = store.get(store.ids()[0])
    assert (item.title, item.body) == ("The ledger lives in a second database", "It is read-only.")
    (said,) = item.evidence
    assert said.quote == "The ledger lives in a second database. It is read-only."
    assert (said.speaker, said.verified, said.session) == ("assistant", True, "s1")
    assert (item.provenance.branch, item.confirmed.via) == ("refunds", "app")
    sitting("uuq")
    assert titles(store, store.ids()) == ["Never store money as floats"]


@pytest.mark.parametrize(
    ("pulls", "title"), [(1, "No. Use cents"), (3, "Use cents"), (4, "Alpha typed")]
)
def test_one_key_goes_through_the_quote_and_back_to_what_was_typed(store, pulls, title):
    item = propose(store, "Alpha", quote="No. Use cents.")
    sitting(f"e typed{ctrl('r') * pulls}{ENTER}q")
    assert store.get(item.id).title == title


def test_the_editor_changes_the_scope_and_completes_paths(store, repo, ids):
    (repo / "src/billing").mkdir(parents=True)
    scope = [f"s{TAB}b{TAB}, *.sql", "npm install", "main", "2099-01-31", ""]
    sitting(f"e{ctrl('s')}{TAB.join(scope)}{ENTER}e{ctrl('s')}{TAB * 4} {ENTER}q")
    item = store.get(ids[0])
    assert (item.paths, item.commands) == (("src/billing/", "*.sql"), ("npm install",))
    assert (item.on_branch, item.expires, item.personal) == ("main", "2099-01-31", False)
    assert store.get(ids[1]).personal


def test_a_guard_is_one_key_that_confirms_nothing_or_says_why_not(store, ids):
    wording = replace(store.get(ids[0]).wording, commands=("npm install",))
    Verdicts(store, PERSON).amend(ids[0], wording)
    with Terminal() as terminal:
        terminal.wait_for("q quit")
        terminal.send("!")
        terminal.wait_for("the first try is held")
        assert (store.get(ids[0]).guard, store.get(ids[0]).confirmed) == (True, None)
        terminal.send("y!")
        terminal.wait_for("A guard needs")
        assert store.get(ids[0]).guard
        terminal.send("k!")
        eventually(lambda: store.get(ids[0]).ask)
        terminal.send("!q")
        terminal.finish()
    assert (store.get(ids[0]).guard, store.get(ids[0]).status) == (False, "active")


def test_one_key_widens_the_scope_and_comes_round_without_deciding(store):
    item = propose(store, "Alpha", paths=["src/billing/tax.py"])
    for keys, paths in (("ppp", item.paths), ("ppu", ("src/billing/**",)), ("p", ("src/**",))):
        sitting(f"{keys}q")
        assert (store.get(item.id).paths, store.queue()) == (paths, [item.id])


def test_widening_a_scope_brings_up_the_conflict_that_it_makes(store):
    held = propose(store, "Use tabs", paths=["web/**"])
    Verdicts(store, PERSON).confirm(held.id)
    item = propose(store, "Do not use tabs", paths=["api/**"])
    assert not item.conflicts_with
    sitting("pyq")
    assert store.get(item.id).conflicts_with == (held.id,)


def test_a_key_that_was_given_to_another_action_stays_with_it(store, ids):
    run("config", "keys.skip", "n")
    sitting("nyq")
    assert statuses(store, ids[:2]) == ["pending", "active"]


def test_the_line_prompt_has_the_same_verbs(store, ids):
    both = propose(store, "Pin versions; sign tags")
    answers = ["v", "v", "merge", "1", "n", "Zulu", "/", "pin", "split", "1", "y", "r", "clear"]
    at_the_prompt(*answers, "q")
    assert store.get(ids[1]).merged_into == ids[0]
    assert outcome(store, [both.id, *store.ids()[:1]]) == [
        ("Pin versions", "active"),
        ("Zulu", "active"),
    ]


@pytest.fixture
def blog(store, tmp_path, monkeypatch):
    """A second project. The working directory is then outside both."""
    git("init", "-q", tmp_path / "blog")
    with Store(bind(tmp_path / "blog", "acme", "blog")) as opened:
        propose(opened, "Yankee"), propose(opened, "Zulu")
        monkeypatch.chdir(tmp_path)
        yield opened


def test_all_projects_are_listed_from_anywhere(store, ids, blog):
    listed = [(item["project"], item["title"]) for item in run_json("review", "--all")["items"]]
    assert listed == [("acme/blog", "Yankee"), ("acme/blog", "Zulu")] + [
        ("acme/shop", name) for name in NAMES
    ]


def test_with_no_project_the_list_of_all_is_empty():
    assert run_json("review", "--all") == {"items": []}


def test_undo_follows_the_keys_across_projects(store, ids, blog):
    _, zulu = blog.queue()
    sitting("yjrgjsuuq", env={"MNEIA_NOW": "2099-01-01T00:00:00Z"})
    assert (blog.queue(), store.queue()) == ([zulu], ids)
    assert not blog.get(zulu).skipped_at
    at_the_prompt("v", "v", "r", "q", arguments=["--all"])
    assert (blog.queue(), store.queue()) == ([], ids[1:])


def test_one_step_over_two_projects_is_undone_whole_after_a_restart(store, ids, blog):
    queue = blog.queue()
    sitting("Ryq")
    assert blog.queue() == store.queue() == []
    sitting("uq")
    assert (blog.queue(), store.queue()) == (queue, ids)


def test_the_memory_tab_is_that_of_the_current_cards_project(store, ids, blog):
    sitting(f"{TAB}\x1b[Zjj{TAB}yq")
    assert (len(blog.queue()), store.queue()) == (2, ids[:-1])
