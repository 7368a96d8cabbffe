import pytest

from mneia_tui.capture.checkpoint import checkpoint
from mneia_tui.memory import binding
from mneia_tui.memory.verdicts import Verdicts
from mneia_tui.review.activity import happenings, name_of
from mneia_tui.review.session import Review
from mneia_tui.review.status import Task, just_finished
from tests.capture.sessions import write_session
from tests.commands import run_json
from tests.memories import PERSON, propose, titles
from tests.terminal import ENTER, Terminal

FLOATS, TABS = "Never store money as floats", "Never use tabs in YAML files"


@pytest.fixture(autouse=True)
def noon(monkeypatch):
    monkeypatch.setenv("MNEIA_NOW", "2026-01-05T12:00:00Z")


def work(store, session, *prompts, start="2026-01-05T11:00:00Z"):
    turns = [turn for text in prompts for turn in (("user", text), ("assistant", "Done."))]
    path = write_session(f"../{session}.jsonl", turns, session=session, start=start, append=True)
    checkpoint(store, path)
    return path


@pytest.fixture
def two_tasks(store):
    work(store, "refunds", "Fix rounding in refunds", f"{FLOATS}.").unlink()
    work(store, "config", "Tidy the config", f"{TABS}.", start="2026-01-05T09:00:00Z")


def test_the_review_opens_on_the_task_that_ended_last_and_not_the_one_read_last(store, two_tasks):
    review = Review(store, PERSON, task=just_finished(store))
    assert (review.task.name, review.task.client) == ("Fix rounding in refunds", "claude-code")
    assert (review.task.began, review.task.at) == (
        "2026-01-05T11:00:00.000Z",
        "2026-01-05T11:00:30.000Z",
    )
    assert (titles(store, review.ids), review.earlier) == ([FLOATS], 1)
    assert len(Review(store, PERSON).ids) == 2


def test_earlier_cards_wait_until_the_person_moves_onto_their_row(store, two_tasks):
    review = Review(store, PERSON, task=just_finished(store))
    review.confirm()
    assert (review.card, review.refresh(), review.ending) == (None, 0, "This task is done.")
    review.move(1)
    assert (review.card.item.title, review.earlier) == (TABS, 0)
    review.skip()
    assert review.ending == "Done for now."
    review.undo(), review.confirm()
    assert review.ending == "All done."


def test_a_task_that_was_opened_before_its_reading_gets_its_name_with_its_cards(store):
    review = Review(store, PERSON, task=Task.load(store, "refunds"))
    work(store, "refunds", "Fix rounding in refunds", f"{FLOATS}.")
    assert (review.refresh(), review.task.name) == (1, "Fix rounding in refunds")


def test_a_backfill_of_old_sessions_is_no_task(store):
    work(store, "old", f"{FLOATS}.", start="2025-12-01T09:00:00Z")
    assert just_finished(store) is None


def test_a_card_that_is_said_again_is_the_new_tasks_too(store, two_tasks):
    work(store, "again", "Add a workflow", f"{TABS}.", start="2026-01-05T11:30:00Z")
    task = just_finished(store)
    assert (task.name, titles(store, task.queue(store))) == ("Add a workflow", [TABS])


def test_the_name_holds_no_secret_and_nothing_private(store):
    token = "ghp_" + "a1B2c3D4e5" * 4
    work(store, "s", f"Deploy with {token} <private>for Initech</private>\ntoday")
    name = Task.load(store, "s").name
    assert name.startswith("Deploy with")
    assert name.endswith("today")
    assert token not in name
    assert "Initech" not in name


def test_forget_erases_the_name_for_good(store):
    work(store, "s", "Look at the zebra ledger")
    path = work(store, "s", "Never delete the zebra ledger.")
    Verdicts(store, PERSON).forget(store.queue()[0])
    checkpoint(store, path, again=True)
    assert Task.load(store, "s").name == "A session in Claude Code"
    with open(binding.store_path(store.binding), "rb") as file:
        assert b"zebra" not in file.read()


def test_a_session_is_named_by_the_start_of_its_id(store, two_tasks):
    assert [item["title"] for item in run_json("review", "--session", "conf")["items"]] == [TABS]
    with Terminal("review", "--plain", "--session", "conf") as terminal:
        terminal.wait_for("Tidy the config")
        terminal.send(f"y{ENTER}")
        terminal.wait_for("a 1 earlier card")
        terminal.send(f"a{ENTER}r{ENTER}")
        assert terminal.finish() == 0
    assert titles(store, store.ids()) == [TABS]


def test_a_confirmed_rule_that_had_to_be_said_again_comes_up_once(store, monkeypatch):
    work(store, "first", f"{FLOATS}.")
    Review(store, PERSON).confirm()
    work(store, "before", f"{FLOATS}.", start="2026-01-05T11:30:00Z")
    assert store.queue() == []
    monkeypatch.setenv("MNEIA_NOW", "2026-01-05T14:00:00Z")
    work(store, "after", f"{FLOATS}.", start="2026-01-05T13:00:00Z")
    review = Review(store, PERSON, task=just_finished(store))
    assert (review.mode, review.card.item.status) == ("repeated", "active")
    assert "say it again" in review.card.why
    assert "stale" not in run_json("brief")["text"]
    review.confirm()
    assert store.queue() == []


def test_the_filter_finds_earlier_cards_and_leaves_the_rest_behind_their_row(store, two_tasks):
    review = Review(store, PERSON, task=just_finished(store))
    review.filter("yaml TABS")
    assert titles(store, review.ids) == [TABS]
    review.filter("")
    assert (titles(store, review.ids), review.earlier) == ([FLOATS], 1)


def test_activity_has_each_session_under_its_prompt_in_the_order_of_the_work(store, two_tasks):
    assert [(name_of(store, found), found.at[11:19]) for found in happenings(store)] == [
        ("Fix rounding in refunds", "11:00:30"),
        ("Tidy the config", "09:00:30"),
    ]


def test_list_filters_by_session_branch_day_and_file(store, repo, two_tasks, monkeypatch):
    def listed(*flags, **options):
        return [item["title"] for item in run_json("list", *flags, **options)["items"]]

    monkeypatch.setenv("MNEIA_NOW", "2026-02-01T12:00:00Z")
    propose(store, "Alpha", paths=["src/billing/**"], on_branch="tax")
    propose(store, "Bravo", paths=["*.sql"])
    (repo / "src").mkdir()
    assert listed("--session", "ref") == [FLOATS]
    assert listed("--branch", "tax") == ["Alpha"]
    assert listed("--since", "2026-02-01") == ["Alpha", "Bravo"]
    assert listed("--path", "billing/new.sql", cwd=repo / "src") == ["Alpha", "Bravo"]
    assert listed("--path", repo / "src/billing/a.py", "--limit", "1") == ["Alpha"]
    assert "2027-01-31" in run_json("list", "--since", "last week", code=2)["fix"]
    assert "outside" in run_json("list", "--path", "../a.sql", code=2)["message"]
