"""Seven days of the real loop, against the installed wheel. `pytest -s` prints the tally."""

import re
import shutil
from collections import Counter

from tests.commands import git
from tests.endurance.week import Week
from tests.endurance.wheel import install_wheel
from tests.terminal import ENTER, ctrl

MONDAYS_RULE = "Never store money as floats; always use integer cents."


def live_the_week(week, repo, worktree):
    week.at("Mon", 9)
    (repo / "totals.py").write_text("def round_total(lines):\n    return sum(lines)\n")
    week.mneia("init", "--json")
    week.commit("Start")
    week.task("claude-code", MONDAYS_RULE, "We decided to use Redis for the job queue.")
    week.review()
    week.at("Mon", 14)
    week.task("codex")
    week.task("gemini", "Rule: round prices only in totals.py.", "Never log card numbers.")
    week.review()

    week.at("Tue", 9)  # Two sessions at once, in two worktrees.
    git("worktree", "add", "-b", "refunds", worktree)
    here, there = week.session("claude-code"), week.session("codex", worktree)
    here.hears("Always write migrations by hand in this repo.")
    there.hears("We tried webhooks for refunds and it didn't work, because they arrive twice.")
    here.hears(MONDAYS_RULE)
    assert "integer cents" in here.compacts()
    there.hears("Never name a branch after a ticket.")
    here.ends(), there.ends()
    week.review(migrations="s", ticket="r")

    week.at("Wed", 10)  # Nobody reviews.
    week.task("gemini", "We decided to use Postgres for the job queue instead of Redis.")
    week.task("claude-code", "Open question: who approves large refunds?", cwd=worktree)

    week.at("Thu", 10)  # Capture fails: the chosen model is not there.
    week.mneia("config", "extractor.name", "codex", "--json")
    week.task("claude-code", "Never call the payment provider from tests.")
    assert "failed" in str(week.task("claude-code").opening)
    assert not week.mneia("doctor", "--json", code=1)["ok"]

    week.at("Fri", 9)
    week.mneia("config", "extractor.name", "offline", "--json")
    week.task("codex", "Always pin dependency versions in this project.")
    week.review()
    assert week.mneia("status", "--json")["failures"] == []

    week.at("Sat", 11)
    git("mv", "totals.py", "pricing.py")
    week.commit("Rename")
    week.task("gemini", "Never log card numbers.")
    week.review(totals=f"e{ctrl('w')}pricing.py{ENTER}")

    week.at("Sun", 16)
    week.review()
    return [week.task(client).told for client in ("claude-code", "codex", "gemini")]


def test_a_week_of_work(repo, tmp_path, tmp_path_factory, monkeypatch):
    program = install_wheel(tmp_path_factory.mktemp("installed"))
    # Thursday needs a path on which no client is found.
    for tool in ("git", "ps"):
        program.with_name(tool).symlink_to(shutil.which(tool))
    monkeypatch.setenv("PATH", str(program.parent))
    week = Week(program, repo, monkeypatch)
    sundays_briefs = live_the_week(week, repo, tmp_path / "refunds")

    for brief in sundays_briefs:
        holds, _, replaced = brief.partition("do not propose again")
        for words in ("integer cents", "pricing.py", "Postgres", "payment provider", "webhooks"):
            assert words in holds
        assert "use Redis" in replaced
        assert ("use Redis" in holds, "ticket" in brief, "stale" in brief) == (False,) * 3
        assert len(brief.encode()) < 2500

    items = week.mneia("list", "--status", "all", "--json")["items"]
    sessions = {session.id: session for session in week.sessions}
    for item in items:
        source = sessions[item["provenance"]["session"]]
        assert item["evidence"][0]["quote"] in source.transcript.read_text()
        assert item["provenance"]["client"] == source.client
        assert item["provenance"]["branch"] == git("branch", "--show-current", cwd=source.cwd)
    assert len(items) == 11

    times_asked = Counter(asked.item["id"] for asked in week.asked)
    excuses = Counter(a.item["id"] for a in week.asked if a.keys == "s" or a.item["doubt"])
    # A confirmed rule that the person had to say again comes back, to be scoped or guarded.
    excuses.update(i["id"] for i in items if re.search("integer cents|card numbers", i["title"]))
    assert all(count == 1 + excuses[item_id] for item_id, count in times_asked.items())
    assert max(week.sittings) <= 5
    assert week.sittings[-1] == 0

    cards, tasks = len(week.asked), len(week.sessions)
    keys = sum(len(asked.keys) for asked in week.asked)
    single = sum(len(asked.keys) == 1 for asked in week.asked)
    print(f"\n{tasks} tasks, {cards} cards ({cards / tasks:.2f} a task), sittings {week.sittings}")
    print(f"{keys} keys on cards; {single} cards took one. {week.widenings} times `a`.")
    print(f"Sunday's brief: {len(sundays_briefs[0])} bytes")
