import os
import sqlite3

import pytest

from mneia_tui.base import clock, locks
from mneia_tui.hooks.in_passing import check_staleness
from mneia_tui.memory import binding
from mneia_tui.memory.verdicts import Verdicts
from mneia_tui.text.code import defined_by, names_in
from tests.commands import git, run, run_json
from tests.memories import PERSON, propose, remember
from tests.recall.staleness.checkout import REWRITTEN, commit, doubt, pause, write
from tests.waiting import eventually


@pytest.mark.parametrize("command", ["review", "list", "status", "brief", "catch-up"])
def test_a_deleted_file_brings_its_item_up_for_review(shop, command):
    item = remember(shop, "Payments go through `src/old.py`")
    git("rm", "-q", "src/old.py")
    commit()
    run(command)
    assert shop.queue() == [item.id]


def test_the_brief_marks_a_stale_item_and_the_queue_says_why(shop):
    remember(shop, "Payments go through `src/old.py`")
    os.remove("src/old.py")
    assert "(may be stale) Payments" in run("brief").stdout
    (listed,) = run_json("review")["items"]
    assert listed["doubt"]["summary"] == "src/old.py was deleted"


def test_facts_and_open_questions_age_and_constraints_do_not(store, monkeypatch):
    items = [
        remember(store, "Who owns the backfill?", "open_question"),
        remember(store, "The cache has four million rows", "fact"),
        remember(store, "Never store money as floats"),
        remember(store, "Use SQLite", "decision"),
    ]

    def in_doubt_after(days):
        monkeypatch.setenv("MNEIA_NOW", clock.days_ago(-days))
        return [bool(doubt(store, item)) for item in items]

    assert in_doubt_after(29) == [False, False, False, False]
    assert in_doubt_after(2) == [True, False, False, False]
    assert in_doubt_after(3000) == [True, True, False, False]
    Verdicts(store, PERSON).confirm(items[1].id)
    assert in_doubt_after(89) == [True, False, False, False]
    assert in_doubt_after(2) == [True, True, False, False]


def test_a_fact_that_aged_by_a_wrong_clock_is_cleared(store, monkeypatch):
    item = remember(store, "The cache has four million rows", "fact")
    with monkeypatch.context() as ahead:
        ahead.setenv("MNEIA_NOW", clock.days_ago(-365))
        assert doubt(store, item)
    assert doubt(store, item) is None


@pytest.mark.parametrize("days", [-365, 365])
def test_a_confirmation_by_a_wrong_clock_is_tied_where_the_journal_puts_it(shop, monkeypatch, days):
    item = propose(shop, "Payments go through src/old.py")
    with monkeypatch.context() as wrong:
        wrong.setenv("MNEIA_NOW", clock.days_ago(days))
        Verdicts(shop, PERSON).confirm(item.id)
    pause()
    write("src/old.py", REWRITTEN)
    assert doubt(shop, item) == "src/old.py has substantially changed"


@pytest.fixture
def large(shop):
    """Too many items for a check in passing."""
    for number in range(30):
        remember(shop, f"Keep table t{number}x", "fact")
    return shop


def test_a_large_check_holds_up_no_command_and_its_card_still_arrives(large):
    item = remember(large, "Payments go through `src/old.py`")
    os.remove("src/old.py")
    with locks.named(f"check-{large.binding.key}"):
        assert run_json("status")["pending"] == 0
    assert eventually(large.queue) == [item.id]


def test_a_locked_store_puts_the_check_off(shop):
    item = remember(shop, "Payments go through src/old.py")
    os.remove("src/old.py")
    writer = sqlite3.connect(binding.store_path(shop.binding), isolation_level=None)
    writer.execute("BEGIN IMMEDIATE")
    check_staleness(shop)
    writer.close()
    assert shop.queue() == []
    assert doubt(shop, item) == "src/old.py was deleted"


@pytest.mark.parametrize(
    ("text", "names"),
    [
        ("Edit src\\a.py, not (lib/b.ts:3).", ["src/a.py", "lib/b.ts"]),
        ("Call retry(3) or `sleep`, never waitFor", ["retry()", "sleep()", "waitFor()"]),
        ("tests/test_a.py::test_b is flaky", ["tests/test_a.py", "test_b()"]),
        ("Run `python tools/gen.py --all` from the Makefile", ["tools/gen.py", "Makefile"]),
        ("See https://example.com/a/b.py and /etc/hosts and ../x.py", []),
    ],
)
def test_names_in_an_item(text, names):
    assert [name for name in names_in(text) if " " not in name] == names


@pytest.mark.parametrize(
    ("line", "name"),
    [
        ("    async def pay(self):", "pay"),
        ("export default async function pay() {", "pay"),
        ("export const pay = () => 1", "pay"),
        ("func (s *Shop) Pay(cents int) error {", "Pay"),
        ("pub(crate) fn pay(cents: u64) {", "pay"),
        ("  public static Receipt pay(int cents) {", "pay"),
        ("static int pay(int cents)", "pay"),
        ("  pay(cents: number): void {", "pay"),
        ("    const total = pay(1)", None),
        ("    return pay(1)", None),
        ("import pay", None),
    ],
)
def test_definitions_in_common_languages(line, name):
    assert defined_by(line) == name
