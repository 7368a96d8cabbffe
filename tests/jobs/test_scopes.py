"""Scopes follow the repository: its branches, its renames, and the person's other projects."""

from dataclasses import replace

import pytest

from mneia_tui.capture import direct
from mneia_tui.hooks import chores
from mneia_tui.memory.bind import bind
from mneia_tui.memory.db import projection
from mneia_tui.memory.item import Wording
from mneia_tui.memory.store import Store
from mneia_tui.memory.verdicts import Verdicts
from mneia_tui.recall.renames import follow_renames
from tests.commands import git, run, run_json
from tests.memories import PERSON, SCRIPT, propose, remember

RULE = "Keep totals in integer cents"


def add(store, **scope):
    return direct.add(store, PERSON, Wording("constraint", RULE, **scope)).item


def commit():
    git("add", "-A")
    git("commit", "-q", "--allow-empty", "-m", "Work")


@pytest.fixture(autouse=True)
def files(store, repo):
    (repo / "src/pay").mkdir(parents=True)
    for name in ("money", "tax"):
        (repo / f"src/pay/{name}.py").write_text(f"{name} = 1\n" * 20)
    commit()


@pytest.fixture
def project(tmp_path):
    def opened(name):
        git("init", "-q", str(tmp_path / name))
        return Store(bind(tmp_path / name, "acme", name))

    return opened


@pytest.mark.parametrize(
    ("ending", "said"), [(("merge", "-q"), "was merged"), (("branch", "-D"), "is gone")]
)
def test_an_item_comes_up_once_when_its_branch_ends(store, ending, said):
    git("switch", "-qc", "refunds")
    item = add(store, on_branch="refunds")
    assert not chores.ask_about_ended_branches(store)
    commit()
    git("switch", "-q", "main")
    assert not chores.ask_about_ended_branches(store)
    git(*ending, "refunds")
    run("catch-up")
    assert store.queue() == [item.id]
    assert store.get(item.id).doubt.summary.endswith(said)
    Verdicts(store, PERSON).confirm(item.id)
    chores.ask_about_ended_branches(store)
    assert store.queue() == []


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("src/pay/**", "lib/billing/**"),
        ("src/pay/", "lib/billing/"),
        ("src/pay/*.py", "lib/billing/*.py"),
        ("src/pay/tax.py", "lib/billing/tax.py"),
        ("*.py", "*.py"),
    ],
)
def test_a_rename_is_followed_and_the_item_stays_the_persons(store, before, after):
    item = add(store, paths=(before,), guard=True)
    for old, new in (("src/pay", "src/billing"), ("src", "lib")):
        git("mv", old, new)
        commit()
    follow_renames(store)
    moved = store.get(item.id)
    assert (moved.paths, moved.guard, moved.confirmed) == ((after,), True, item.confirmed)
    assert not follow_renames(store)
    assert projection.matches_journal(store.db)


@pytest.mark.parametrize("is_confirmed_again", [False, True])
def test_a_rename_that_is_taken_back_silences_nothing(store, is_confirmed_again):
    item = add(store, paths=("src/pay/**",), guard=True)
    git("mv", "src/pay", "src/billing")
    run("catch-up")
    if is_confirmed_again:
        Verdicts(store, PERSON).edit(item.id, replace(store.get(item.id).wording, body="Always."))
    assert run_json("brief", "--path", "src/billing/tax.py")["held_by"] == [item.id]

    git("reset", "-q", "--hard")

    assert run_json("brief", "--path", "src/pay/tax.py")["held_by"] == [item.id]
    follow_renames(store)
    assert store.get(item.id).paths == ("src/pay/**",)
    assert not follow_renames(store)


def test_a_branch_that_is_merged_into_any_trunk_has_ended(store):
    git("branch", "staging")
    git("switch", "-qc", "feat")
    item = add(store, on_branch="feat")
    commit()
    git("switch", "-q", "staging")
    git("merge", "-q", "feat")
    chores.ask_about_ended_branches(store)
    assert store.queue() == [item.id]


@pytest.mark.parametrize("verdict", ["confirm", "reject"])
def test_a_rule_confirmed_in_two_projects_is_offered_once(store, project, verdict):
    remember(store, RULE)
    with project("blog") as blog:
        remember(blog, RULE)
        assert chores.offer_as_personal(blog)
        assert not chores.offer_as_personal(store)
        (card,) = blog.queue()
        getattr(Verdicts(blog, PERSON), verdict)(card)
        assert not chores.offer_as_personal(blog)
    assert run("brief").stdout.count(RULE) == 1
    with project("wiki") as wiki:
        assert propose(wiki, RULE).is_live
        assert len(wiki.queue()) == (verdict == "reject")


def test_a_scripts_verdict_makes_no_offer(store, project):
    remember(store, RULE)
    with project("blog") as blog:
        remember(blog, RULE, by=SCRIPT)
        assert not chores.offer_as_personal(blog)


def test_a_card_goes_once_it_is_answered_in_another_project(store, project):
    with project("blog") as blog:
        propose(blog, RULE, personal=True)
    add(store, personal=True)
    with project("blog") as blog:
        chores.offer_as_personal(blog)
        assert blog.queue() == []
