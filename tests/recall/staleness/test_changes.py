import os
import shutil
from pathlib import Path

import pytest

from mneia_tui.base import home as homes
from mneia_tui.capture.direct import import_candidates
from mneia_tui.memory.db import journal_rows
from mneia_tui.memory.item import Candidate, Provenance
from mneia_tui.memory.verdicts import Verdicts
from mneia_tui.recall import staleness
from tests.commands import git
from tests.memories import PERSON, propose, remember
from tests.recall.staleness.checkout import (
    BILLING,
    REFORMATTED,
    REWRITTEN,
    commit,
    doubt,
    pause,
    write,
)

FILE = "Payments go through src/old.py."
SYMBOL = "Only charge_card may talk to the gateway"


@pytest.fixture(params=["checked before", "never checked"])
def tied(request, shop):
    """Confirms an item. No outcome may depend on a check having run before the change."""

    def confirm(title):
        item = remember(shop, title)
        if request.param == "checked before":
            assert doubt(shop, item) is None
        return item

    return confirm


@pytest.mark.parametrize("committed", [True, False])
@pytest.mark.parametrize(
    ("title", "text", "expected"),
    [
        (FILE, None, "src/old.py was deleted"),
        (FILE, REWRITTEN, "src/old.py has substantially changed"),
        (FILE, REFORMATTED, None),
        (FILE, BILLING + 5 * REWRITTEN, None),
        (FILE, BILLING.replace("by customer", "by the buyer"), None),
        ("See `old.py:12`", None, "src/old.py was deleted"),
        ("See [billing](./src/old.py#L4)", None, "src/old.py was deleted"),
        (SYMBOL, REWRITTEN, "charge_card in src/old.py was removed or renamed"),
        (SYMBOL, BILLING.partition("def refund")[0] + REWRITTEN, None),
        (SYMBOL, REFORMATTED, None),
        (
            SYMBOL,
            "def charge_card(order, gateway):\n    queue.put(Job('later'))\n",
            "charge_card in src/old.py has substantially changed",
        ),
        (
            "MAX_RETRIES is 3",
            BILLING.replace("= 3", "= 9"),
            "MAX_RETRIES in src/old.py has substantially changed",
        ),
        ("Use PostgreSQL and/or Node.js, e.g. from src/never.py", None, None),
    ],
)
def test_a_change_raises_a_doubt_only_if_it_is_real(shop, tied, title, text, expected, committed):
    item = tied(title)
    os.remove("src/old.py") if text is None else write("src/old.py", text)
    if committed:
        commit()
    assert doubt(shop, item) == expected


def test_the_card_shows_what_went_and_what_came(shop, tied):
    item = tied(FILE)
    write("src/old.py", REWRITTEN)
    doubt(shop, item)
    detail = shop.get(item.id).doubt.detail.splitlines()
    assert {"- MAX_RETRIES = 3", "+ class Cache:"} <= set(detail)


def test_a_rename_names_the_new_path_and_a_moved_symbol_is_followed(shop, tied):
    by_path, by_symbol = tied(FILE), tied(SYMBOL)
    git("mv", "src/old.py", "src/café new.py")
    commit()
    assert doubt(shop, by_path) == "src/old.py was renamed to src/café new.py"
    assert doubt(shop, by_symbol) is None
    os.remove("src/café new.py")
    assert doubt(shop, by_symbol) == "charge_card in src/café new.py was removed or renamed"


def test_a_folder_is_watched_for_being_there(shop, tied):
    item = tied("All code lives in src/")
    os.remove("src/old.py")
    assert doubt(shop, item) is None
    shutil.rmtree("src")
    assert doubt(shop, item) == "src/ was deleted"


def test_an_unrelated_commit_writes_nothing(shop, tied):
    item = tied(FILE)
    before = journal_rows.last_seq(shop.db)
    write("src/other.py", REWRITTEN)
    commit()
    assert doubt(shop, item) is None
    assert journal_rows.last_seq(shop.db) == before


def test_a_doubt_is_raised_once_and_lifted_when_the_file_returns(shop, tied):
    item = tied(FILE)
    os.remove("src/old.py")
    assert staleness.check(shop).raised == [item.id]
    assert staleness.check(shop).raised == []
    git("checkout", "src/old.py")
    assert doubt(shop, item) is None
    assert shop.queue() == []


@pytest.mark.parametrize("committed", [True, False])
def test_still_true_is_not_asked_again_until_the_next_real_change(shop, tied, committed):
    item = tied(FILE)
    write("src/old.py", REWRITTEN)
    if committed:
        commit()
    assert doubt(shop, item)
    Verdicts(shop, PERSON).confirm(item.id)
    write("src/old.py", REWRITTEN + "\n# A comment.\n")
    assert doubt(shop, item) is None
    commit()
    assert doubt(shop, item) is None
    write("src/old.py", "from cache import everything\n")
    assert doubt(shop, item) == "src/old.py has substantially changed"


def test_still_true_holds_for_a_deleted_file_and_undo_brings_the_card_back(shop, tied):
    item = tied(FILE)
    os.remove("src/old.py")
    assert doubt(shop, item)
    Verdicts(shop, PERSON).confirm(item.id)
    write("src/third.py", REWRITTEN)
    commit()
    assert doubt(shop, item) is None
    Verdicts(shop, PERSON).undo()
    assert doubt(shop, item) == "src/old.py was deleted"


def test_the_work_that_an_item_describes_does_not_make_it_stale(shop, tied):
    write("src/old.py", REWRITTEN)
    os.remove("src/other.py")
    pause()
    items = tied(FILE), tied("The greeting left src/other.py")
    commit()
    assert [doubt(shop, item) for item in items] == [None, None]


def test_an_item_with_no_commit_is_tied_when_it_is_confirmed(shop):
    (item_id,) = import_candidates(shop, [Candidate("fact", FILE)], Provenance()).new
    item = Verdicts(shop, PERSON).confirm(item_id).item
    git("rm", "-q", "src/old.py")
    commit()
    assert doubt(shop, item) == "src/old.py was deleted"


@pytest.mark.parametrize("committed", [True, False])
def test_a_file_that_was_new_when_it_was_confirmed(store, committed):
    write("README", "Hello")
    commit()
    write("src/old.py", BILLING)
    item = remember(store, FILE)
    assert doubt(store, item) is None
    if committed:
        commit()
    os.remove("src/old.py")
    assert doubt(store, item) == "src/old.py was deleted"


def test_only_confirmed_items_are_asked_about(shop):
    item = propose(shop, FILE, "fact")
    os.remove("src/old.py")
    assert doubt(shop, item) is None


def test_a_secret_in_the_changed_code_is_not_stored(shop, tied):
    item = tied(FILE)
    token = "ghp_" + "a1B2c3D4e5" * 4
    write("src/old.py", f"{'x' * 70} = '{token}'\n")
    assert doubt(shop, item)
    assert token[:12] not in shop.get(item.id).doubt.detail


def test_a_damaged_cache_is_made_again(shop, tied):
    item = tied(FILE)
    write(homes.path("cache", shop.binding.key, "ties.json"), '{"watches": {"a": 1}')
    os.remove("src/old.py")
    assert doubt(shop, item) == "src/old.py was deleted"


def test_checks_that_run_out_of_time_finish_the_work_between_them(shop):
    items = [remember(shop, f"{word} is handled by src/old.py", "fact") for word in ("Tax", "Mail")]
    os.remove("src/old.py")
    assert len(staleness.check(shop, seconds=0).raised) == 1
    staleness.check(shop, seconds=0)
    assert set(shop.queue()) == {item.id for item in items}


@pytest.mark.parametrize("title", [FILE, SYMBOL])
def test_a_comment_in_a_legacy_encoding_is_a_small_edit(shop, tied, title):
    item = tied(title)
    pause()
    Path("src/old.py").write_bytes(f"# © Müller\n{BILLING}".encode("latin-1"))
    assert doubt(shop, item) is None


def test_what_was_confirmed_while_git_gave_no_answer_is_tied_later(shop):
    pause()
    os.rename(".git", "../git-aside")
    item = remember(shop, FILE)
    assert doubt(shop, item) is None
    os.rename("../git-aside", ".git")
    assert doubt(shop, item) is None
    os.remove("src/old.py")
    assert doubt(shop, item) == "src/old.py was deleted"
