from mneia_tui.base import clock
from mneia_tui.recall import lookup, ranking
from mneia_tui.recall.request import Request
from tests.commands import git
from tests.memories import remember, titles


def best(store, *arguments, **options):
    return ranking.rank(store.db, Request(*arguments, **options))[0].row["title"]


def test_the_task_the_files_and_the_branch_each_lift_an_item(store):
    git("switch", "-qc", "spike")
    remember(store, "Draw charts on a canvas", "decision")
    git("switch", "-qc", "main")
    for title in ("Round refunds down", "Number invoices by year", "Log in JSON"):
        remember(store, title, "decision")
    assert best(store) == "Log in JSON"
    assert best(store, "add a refund button") == "Round refunds down"
    assert best(store, files=["src/invoice.py"]) == "Number invoices by year"
    assert best(store, branch="fix/refunds") == "Round refunds down"
    assert best(store, branch="spike") == "Draw charts on a canvas"


def test_a_decision_ages_and_a_constraint_does_not(store, monkeypatch):
    remember(store, "Never store money as floats")
    remember(store, "Round refunds down", "decision")

    def scores():
        return [entry.score for entry in ranking.rank(store.db, Request())]

    rule, decision = scores()
    monkeypatch.setenv("MNEIA_NOW", clock.days_ago(-90))
    assert scores()[0] == rule
    assert scores()[1] < decision - 0.1


def test_search_takes_a_whole_question(store):
    for title in ("What we do is how we do it", "Store money as integer cents", "Store logs in S3"):
        remember(store, title, "fact")
    found = lookup.find(store, 'How do we store "money" (AND why)?', 10)
    assert titles(store, found) == ["Store money as integer cents", "Store logs in S3"]
