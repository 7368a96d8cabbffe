"""A task is checked against the confirmed rules, and a broken one becomes its first card."""

import json

import pytest

from mneia_tui.base import clock
from mneia_tui.capture.checkpoint import checkpoint
from mneia_tui.memory.verdicts import Verdicts
from mneia_tui.review import status
from mneia_tui.review.actions import CARD_ACTIONS
from mneia_tui.review.card import card_page
from mneia_tui.review.guard_preview import would_catch
from mneia_tui.review.page import as_text
from mneia_tui.review.session import Review
from mneia_tui.transcripts import calls
from tests.capture.extractors.model.server import Says, configure, found, item
from tests.capture.sessions import write_session
from tests.cli.hooks.agent import Agent, context, remember
from tests.commands import run
from tests.memories import PERSON

RULE = "Keep DEBUG off in the settings"
TOKEN = "ghp_" + "a1B2c3D4e5" * 3 + "F6g7H8"
CLAIM = {"rule": 1, "step": 1, "quote": "DEBUG = True", "why": "It turns DEBUG on."}
PLACE = "app/settings.py: + DEBUG = True"
ACTIONS = {action.id: action for action in CARD_ACTIONS}


def edit(path, old, new):
    return "edit", path, "Updated.", False, old, new


TURNS_ON = edit("app/settings.py", "PORT = 1\nDEBUG = False", "PORT = 1\nDEBUG = True")


@pytest.fixture(autouse=True)
def agreed(server):
    configure(name="openai", url=server.url, model="small", actions=True, chunk_tokens=20_000)


@pytest.fixture
def rule(store):
    return remember(store, RULE, paths=("app/settings.py",))


@pytest.fixture
def agent(store):
    return Agent(store)


def task(store, agent, *steps, said="Find the bug", **options):
    turns = [("user", said), *steps, ("assistant", "Done.")]
    write_session(agent.transcript, turns, cwd=agent.root, append=True, start=clock.now())
    return checkpoint(store, agent.transcript, **options)


def claims(server, *broken, items=()):
    answer = found(*items) | {"broken": list(broken), "answers": []}
    server.will(Says(answer))


def prompt(agent):
    return context(agent.fire("prompt", prompt="Go on"))


@pytest.fixture
def review(store, server, rule, agent):
    """Open on the card of a broken rule."""
    agent.started()
    claims(server, CLAIM, items=[item("Find the bug", "Look for bugs with care")])
    task(store, agent, TURNS_ON)
    return Review(store, PERSON, task=status.just_finished(store))


def test_the_reading_gets_the_rules_that_the_task_touched_and_the_lines_that_they_cover(
    store, server, rule, agent
):
    remember(store, "Taxes round down", paths=("billing/**",))
    remember(store, "Never force-push", commands=("git push --force",))
    ran = [("tool", line, "", False) for line in ("cat README.md", "git push -f")]
    task(store, agent, TURNS_ON, edit("app/views.py", "a = 1", "a = 2"), *ran)
    (heard,) = server.heard
    assert {shown["title"] for shown in heard.data["rules"]} == {RULE, "Never force-push"}
    assert heard.data["work"] == [
        {"step": 1, "changed": "app/settings.py", "lines": ["- DEBUG = False", "+ DEBUG = True"]},
        {"step": 2, "changed": "app/views.py"},
        {"step": 3, "ran": "git push -f"},
    ]


def test_no_secret_private_word_ignored_file_or_outside_file_is_sent(store, repo, server, agent):
    remember(store, "Never log card numbers")
    (repo / ".gitignore").write_text("local.cfg\n")
    steps = [edit("a.py", "", f"token = '{TOKEN}'\nclient = 'Contoso'\nshown = 1")]
    steps += [edit("local.cfg", "", "ignored = 1"), edit("/etc/shop.cfg", "", "outside = 1")]
    (repo / "link").symlink_to(repo.parent)
    steps += [edit("link/shop.cfg", "", "outside = 2"), edit(".git/config", "", "ignored = 2")]
    steps.append(("tool", "cat > local.cfg <<E\nignored = 3\nE\nmake Contoso", "", False))
    task(store, agent, *steps, said="Bill <private>Contoso</private> monthly")
    sent = json.dumps(server.heard[0].body)
    assert "shown = 1" in sent
    assert [word for word in (TOKEN, "Contoso", "ignored =", "outside =") if word in sent] == []


@pytest.mark.parametrize("case", ["no consent", "no rule bears", "the past"])
def test_no_line_is_sent_without_consent_or_need(store, server, rule, agent, case):
    if case == "no consent":
        configure(name="openai", url=server.url, model="small")
    step = edit("b.py", "", "DEBUG = True") if case == "no rule bears" else TURNS_ON
    task(store, agent, step, is_past=case == "the past")
    assert "DEBUG = True" not in json.dumps(server.heard[0].body)


@pytest.mark.parametrize(
    "claim",
    [{"quote": "DEBUG = 1"}, {"quote": ""}, {"rule": 2}, {"rule": True}, {"step": 9}, {"step": ""}],
)
def test_a_breach_that_code_cannot_find_makes_no_card(store, server, rule, agent, claim):
    claims(server, CLAIM | claim)
    assert task(store, agent, TURNS_ON).broken == store.queue() == []


def test_a_line_that_the_task_took_out_again_is_no_breach(store, server, rule, agent):
    claims(server, CLAIM)
    task(store, agent, TURNS_ON, edit("app/settings.py", "DEBUG = True", "DEBUG = False"))
    assert store.queue() == []


def test_the_card_goes_when_a_later_task_takes_the_line_out(store, server, review, rule, agent):
    claims(server)
    task(store, agent, edit("app/settings.py", "DEBUG = True", "DEBUG = False"))
    assert not store.get(rule.id).needs_review


def test_a_huge_change_is_cut_to_fit_the_one_request(store, server, rule, agent):
    configure(name="openai", url=server.url, model="small", actions=True, chunk_tokens=2000)
    lines = "\n".join(f"setting_{n} = {n}" for n in range(5000))
    ran = [("tool", f"make part{n}", "", False) for n in range(300)]
    task(store, agent, *ran, edit("app/settings.py", "", lines))
    (heard,) = server.heard
    assert len(json.dumps(heard.data)) < 6000
    assert heard.data["work is complete"] is False


def test_it_is_the_tasks_first_card_with_the_rule_beside_the_line(review):
    assert len(review.ids) == 2
    assert review.mode == "broken"
    text = as_text(card_page(review.card))
    assert all(part in text for part in (RULE, PLACE, CLAIM["why"]))


def test_fix_it_tells_that_session_once_at_its_next_prompt(store, review, rule, agent):
    bystander = Agent(store, session="s2").started()
    ACTIONS["fix"].call(review)
    bystander.fire("session-start", source="compact")
    assert PLACE not in prompt(bystander)
    told = prompt(agent)
    assert f"[{rule.short_id}] {RULE}\n  > {PLACE}" in told
    assert PLACE not in prompt(agent) + prompt(Agent(store, session="s3").started())
    assert store.get(rule.id).confirmed == rule.confirmed


def test_a_session_that_starts_after_the_verdict_takes_the_fix(store, review):
    ACTIONS["fix"].call(review)
    assert PLACE in prompt(Agent(store, "codex", "s2").started())


def test_undo_brings_the_card_back_and_nobody_is_told(review, agent):
    ACTIONS["fix"].call(review)
    review.undo()
    assert review.mode == "broken"
    assert PLACE not in prompt(agent)


def test_allowing_it_once_leaves_the_rule_and_tells_nobody(store, review, rule, agent):
    ACTIONS["allow"].call(review)
    assert (store.get(rule.id).needs_review, store.get(rule.id).status) == (False, "active")
    assert PLACE not in prompt(agent)
    assert "broken 1 time" in run("show", rule.id).stdout


def test_a_script_cannot_settle_it_and_forget_erases_the_line(store, review, rule, agent):
    assert "only a person" in run("confirm", rule.id, "--fix", code=1).stderr
    ACTIONS["fix"].call(review)
    prompt(agent)
    Verdicts(store, PERSON).forget(rule.id)
    assert "DEBUG" not in run("log", "--json").stdout


def test_a_guard_first_shows_what_it_would_have_caught(store, review, rule):
    question = ACTIONS["guard"].call(review)
    assert "1 call in 1 of 1 past session" in as_text(question.page)
    assert "Edit app/settings.py" in as_text(question.page)
    assert not store.get(rule.id).guard
    states = [question.then(), ACTIONS["guard"].call(review), ACTIONS["guard"].call(review)]
    assert [(s.item.guard, s.item.ask) for s in states] == [(1, 0), (1, 1), (0, 0)]


@pytest.mark.parametrize("was_told", [True, False])
def test_a_rule_that_was_said_again_says_why(store, server, rule, agent, was_told):
    agent.started()
    if was_told:
        agent.fire("tool", tool_name="Read", tool_input={"file_path": "app/settings.py"})
    claims(server, items=[item("Keep DEBUG off!", RULE, turn=3)])
    earlier = [("assistant", "It is on."), ("user", "Keep DEBUG off!")]
    task(store, agent, *earlier, edit("deploy/prod.py", "DEBUG = True", "DEBUG = False"))
    review = Review(store, PERSON)
    if was_told:
        assert "was told it, and ignored it. A guard" in review.card.why
    else:
        assert "never told it" in review.card.why
        assert ACTIONS["scope"].call(review).item.paths == ("app/settings.py", "deploy/**")
    assert store.get(rule.id).status == "active"


@pytest.mark.parametrize(
    ("tool", "given"),
    [
        ("Edit", {"file_path": "a.py", "old_string": "x", "new_string": "y"}),
        ("MultiEdit", {"file_path": "a.py", "edits": [{"old_string": "x", "new_string": "y"}]}),
        ("replace", {"file_path": "a.py", "old_string": "x", "new_string": "y"}),
        ("edit", {"filePath": "a.py", "oldString": "x", "newString": "y"}),
        ("edit", {"path": "a.py", "old_str": "x", "new_str": "y"}),
        ("apply_patch", {"input": "*** Begin Patch\n*** Update File: a.py\n@@\n k\n-x\n+y"}),
    ],
)
def test_each_clients_edit_gives_its_lines(tool, given):
    assert calls.describe(tool, given).edits == (("a.py", "x", "y"),)


def test_the_end_of_a_long_command_is_checked_and_previewed(store, server, agent):
    rule = remember(store, "Never force-push", commands=("git push --force",))
    line = f'git add -A && git commit -m "{"Round the refunds. " * 20}" && git push --force'
    claims(server, CLAIM | {"quote": "git push --force"})
    assert task(store, agent, ("tool", line, "", False)).broken == [rule.id]
    assert "caught 1 call" in as_text(would_catch(store, rule))


def test_a_second_breach_leaves_the_first_on_the_card(store, server, review, rule, agent):
    claims(server, CLAIM | {"quote": "TRACE = True"})
    task(store, agent, edit("app/settings.py", "", "TRACE = True"))
    claims(server)
    task(store, agent, edit("app/settings.py", "TRACE = True", ""))
    assert PLACE in store.get(rule.id).doubt.detail


@pytest.mark.parametrize(("old", "new"), [("= True", "= False"), (None, "DEBUG = False")])
def test_a_partial_edit_or_a_new_file_takes_the_line_out_too(
    store, server, review, rule, agent, old, new
):
    claims(server)
    task(store, agent, edit("app/settings.py", old, new))
    assert server.heard[-1].data["work"][-1]["changed"] == "app/settings.py"
    assert not store.get(rule.id).needs_review
