import os

import pytest

from mneia_tui.memory.verdicts import Verdicts
from tests.commands import git
from tests.memories import PERSON, remember
from tests.recall.staleness.checkout import REWRITTEN, commit, doubt, pause, write

DELETED = "src/old.py was deleted"


@pytest.mark.parametrize("checked_before", [True, False])
@pytest.mark.parametrize("target", ["older", "--detach older", "without"])
def test_a_switch_of_branch_raises_nothing(shop, target, checked_before):
    git("branch", "older")
    write("src/new.py", REWRITTEN)
    commit()
    git("switch", "-qc", "without")
    os.remove("src/new.py")
    commit()
    git("switch", "-q", "main")
    item = remember(shop, "The cache is src/new.py")
    if checked_before:
        assert doubt(shop, item) is None
    git("switch", "-q", *target.split())
    assert doubt(shop, item) is None
    git("switch", "-q", "main")
    assert doubt(shop, item) is None


def test_a_deletion_on_a_branch_counts_once_it_is_merged(shop):
    item = remember(shop, "Payments go through src/old.py")
    git("switch", "-qc", "cleanup")
    os.remove("src/old.py")
    commit()
    assert doubt(shop, item) is None
    git("switch", "-q", "main")
    git("merge", "-q", "cleanup")
    assert doubt(shop, item) == DELETED


def test_still_true_said_on_another_branch_holds_on_its_own(shop):
    git("branch", "other")
    item = remember(shop, "Payments go through src/old.py")
    os.remove("src/old.py")
    commit()
    assert doubt(shop, item) == DELETED
    git("switch", "-q", "other")
    Verdicts(shop, PERSON).confirm(item.id)
    assert doubt(shop, item) is None
    git("switch", "-q", "main")
    assert doubt(shop, item) is None


def test_an_item_about_a_removal_survives_the_merge_of_that_removal(shop):
    git("switch", "-qc", "cleanup")
    os.remove("src/old.py")
    commit()
    item = remember(shop, "Do not bring src/old.py back")
    git("switch", "-q", "main")
    assert doubt(shop, item) is None
    git("merge", "-q", "cleanup")
    assert doubt(shop, item) is None


def test_a_switch_lifts_no_doubt(shop):
    item = remember(shop, "Payments go through src/old.py")
    git("branch", "other")
    os.remove("src/old.py")
    commit()
    assert doubt(shop, item) == DELETED
    git("switch", "-q", "other")
    assert doubt(shop, item) == DELETED


def test_an_item_follows_its_branch_through_a_squash_merge(shop):
    git("switch", "-qc", "cache")
    write("src/new.py", REWRITTEN)
    commit()
    item = remember(shop, "The cache is src/new.py")
    git("switch", "-q", "main")
    assert doubt(shop, item) is None
    git("merge", "-q", "--squash", "cache")
    commit()
    assert doubt(shop, item) is None
    os.remove("src/new.py")
    assert doubt(shop, item) == "src/new.py was deleted"


@pytest.mark.parametrize("how", ["stash", "branch"])
def test_uncommitted_work_that_is_put_aside_raises_nothing(shop, how):
    write("src/old.py", REWRITTEN)
    write("src/new.py", "LIMIT = 4\n")
    pause()
    item = remember(shop, "The cache is src/old.py, set up in src/new.py")
    assert doubt(shop, item) is None
    if how == "stash":
        git("stash", "-qu")
    else:
        git("switch", "-qc", "cache")
        commit()
        git("switch", "-q", "main")
    assert doubt(shop, item) is None
