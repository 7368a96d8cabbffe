"""Tending 300 items, and asking why one was told: by keys, in a real terminal."""

import re
from collections import defaultdict

import pytest

from mneia_cli import quick
from mneia_cli.app import MODULES
from mneia_tui.app.keys import ACTIONS, Keymap
from mneia_tui.base import clock
from mneia_tui.capture import direct
from mneia_tui.memory.item import Candidate, Provenance
from mneia_tui.memory.store import Filter
from mneia_tui.review import activity, card
from mneia_tui.review.page import as_text
from mneia_tui.team import sharing
from tests.app.week import live_a_week
from tests.cli.hooks.agent import Agent, read, remember
from tests.commands import run, run_json
from tests.terminal import ENTER, ESCAPE, TAB, Terminal


def keep_notes(store, count, folder):
    notes = [
        Candidate("fact", f"Part {n * 7919} of {folder} has quirk{n}", paths=(f"{folder}/{n}.py",))
        for n in range(count)
    ]
    direct.import_candidates(store, notes, Provenance(extractor="import"))


def sitting(keys, *signs):
    """The screen that the keys leave. It is drawn from the top, so a low sign shows it whole."""
    with Terminal() as terminal:
        terminal.wait_for("q quit")
        terminal.send(keys)
        for sign in signs:
            terminal.wait_for(sign)
        screen = terminal.text
        terminal.send("q")
        assert terminal.finish() == 0
    return screen


def titles(store, **only):
    return {item.title for item in store.items(store.ids(Filter(**only)))}


@pytest.fixture
def week(store, repo, monkeypatch):
    return live_a_week(store, repo, monkeypatch, clock.now())


def test_two_keys_list_the_guards_among_300_items(week):
    keep_notes(week, 285, "lib")
    assert len(re.findall("Part .* note", sitting(TAB, "300 items", "why told"))) >= 12
    screen = sitting(f"{TAB}2", "2 items", "why told")
    assert re.search(r"Use pnpm, never npm +guard +npm install +5 +0 +today", screen)
    assert re.search(r"Never force-push +guard asks", screen)


def test_five_keys_retire_the_unused_notes_and_one_brings_them_back(week):
    keep_notes(week, 4, "lib")
    unused = titles(week, unreviewed=True, unused=True)
    before = titles(week)
    sitting(f"{TAB}56Vr", "Retired: 10 items")
    assert before - titles(week) == unused
    sitting(f"{TAB}u", "Undone")
    assert titles(week) == before


def test_one_key_goes_from_an_item_to_the_call_that_brought_it(week):
    screen = sitting(f"{TAB}/floats{ENTER}A", "told for the call: src/billing/tax.py", "z unfold")
    assert "Add partial refunds" in screen
    assert "Invoices" not in screen


def test_marked_items_are_rescoped_confirmed_merged_and_shared_each_as_one_step(store, repo):
    keep_notes(store, 3, "lib")
    sitting(f"{TAB}vvpsrc/**, docs/**{ENTER}", "Rescoped: 2 items")
    assert [i.paths for i in store.items(store.queue())] == [("src/**", "docs/**")] * 2
    sitting(f"{TAB}uVy", "Confirmed: 3 items")
    sitting(f"{TAB}uVT", "Shared: 3")
    assert len(titles(store, shared=True)) == len(list(repo.glob(".mneia/memory/*"))) == 3
    sitting(f"{TAB}u", "Undone")
    assert list(repo.glob(".mneia/memory/*")) == []
    assert len(titles(store, unreviewed=True)) == 3
    sitting(f"{TAB}VM1", "Merged 3 into one")
    assert len(titles(store)) == 1


def test_no_key_decides_about_a_marked_item_that_a_filter_has_hidden(store):
    keep_notes(store, 2, "lib")
    guard = remember(store, "Use pnpm", commands=("npm",), guard=True)
    sitting(f"{TAB}V2r", "Retired: Use pnpm")
    assert titles(store, statuses=["retired"]) == {guard.title}


def test_the_page_folds_its_details_and_enter_or_escape_decides_nothing(week):
    with Terminal(size=(80, 40)) as terminal:
        terminal.wait_for("q quit")
        terminal.send(f"{TAB}2{ENTER}")
        terminal.wait_for("Upgrade the checkout's packages")
        assert "History" not in terminal.text
        terminal.send("z")
        terminal.wait_for("History")
        assert "unknown" not in terminal.text
        terminal.send(ESCAPE)
        terminal.wait_for("Holds for")


@pytest.mark.parametrize(
    ("flag", "count", "line"),
    [
        ("--guarded", 2, "Never force-push  (guard asks)"),
        ("--shared", 1, "Never log card numbers  (waiting, shared)"),
        ("--personal", 1, "Answer briefly  (personal)"),
        ("--unreviewed", 8, "Tax rounds per line, not per order  (note)"),
        ("--unused", 6, "The admin pages skip the cache  (note)"),
    ],
)
def test_list_has_the_same_filters_and_marks(week, flag, count, line):
    assert len(run_json("list", flag)["items"]) == count
    assert line in run("list", flag).stdout


def test_the_week_says_only_what_was_seen(week):
    page = as_text(activity.week_page(week))
    assert "2 calls held (none then run)" in page
    assert re.search("You said again +Never log card numbers", page)
    assert re.search("Traps that came back +`pytest` fails", page)
    assert "not seen again" not in page


def test_a_trap_is_not_seen_again_only_where_a_session_was_told_it_and_read(week, monkeypatch):
    monkeypatch.setenv("MNEIA_NOW", clock.days_ago(-6))
    assert re.search("Traps not seen again +`pytest`", as_text(activity.week_page(week)))
    monkeypatch.setenv("MNEIA_NOW", clock.days_ago(-2))
    Agent(week).started()
    assert "Traps" not in as_text(activity.week_page(week))


def test_log_gives_one_sessions_timeline(week):
    labels = re.findall(r"(?m)^\d\d:\d\d (\w+)", run("log", "--session", "3c0f").stdout)
    assert labels == ["told", "prompt", "told", "held", "cited", "seen"]
    events = run_json("log", "--session", "3c0f")["events"]
    assert {event["subject"] for event in events} == {"session:3c0ffee5-2"}
    assert "No session" in run("log", "--session", "9", code=1).stderr


def test_looking_at_a_brief_changes_no_count(store):
    rule = remember(store, "Use cents", paths=("a.py",))
    read(Agent(store), "a.py")
    with Terminal("brief", "change a.py") as terminal:
        terminal.wait_for("Use cents")
        terminal.finish()
    assert run_json("show", rule.id)["uses"]["told"] == 1


def test_the_help_fits_one_screen_and_leads_to_the_rest():
    lines = run("--help").stdout.splitlines()
    assert (len(lines) < 24, max(map(len, lines)) <= 80) == (True, True)
    every = {name for names in MODULES.values() for name in names}
    assert set(re.findall(r"(?m)^  (\S+)", quick.HELP)) - every == {"mneia"}
    assert every <= set(run("help").stdout.split())


def test_a_key_means_one_thing_in_all_the_tabs_and_is_no_kinds_sign():
    modes = "candidate decided done selection memory marked brief activity".split()  # noqa: SIM905
    same = {"retire": "reject", "add": "new", "clear_search": "clear", "task": "search"}
    same |= {"filter": "search"}
    meanings = defaultdict(set)
    for action in ACTIONS.values():
        for key in Keymap().display(action.id, every=True).split():
            if any(map(action.works_in, modes)) and key != "enter":
                meanings[key].add(same.get(action.id, action.id))
    assert {key: ids for key, ids in meanings.items() if len(ids) > 1} == {}
    assert meanings.keys().isdisjoint(card.SIGNS.values())


def test_sharing_what_is_shared_says_that_nothing_changed(store):
    sharing.share(store, [remember(store, "Use cents").id])
    assert "Shared" not in sitting(f"{TAB}T", "Unchanged")
