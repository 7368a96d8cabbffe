"""The repository's instruction files are followed, with no command."""

import uuid
from pathlib import Path

import pytest

from mneia_tui.capture import direct
from mneia_tui.clients import every
from mneia_tui.memory.db.checkout import FIRST_SIGNS
from mneia_tui.memory.instruction_files import listing
from mneia_tui.memory.item import Wording
from mneia_tui.memory.store import Store
from mneia_tui.memory.verdicts import Verdicts
from mneia_tui.review.card import Card
from tests.cli.hooks.agent import Agent, context
from tests.commands import run, run_json
from tests.memories import PERSON, propose, remember

FLOATS = "Never store money as floats"


def write(name, text):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_text(text)


def start(store, client="codex"):
    """The brief, which some clients take only with the first prompt."""
    agent = Agent(store, client, session=uuid.uuid4().hex)
    brief = context(agent.fire("session-start", source="startup"))
    return brief or context(agent.fire("prompt", prompt="Hello"))


def on_reading(store, client, path):
    agent = Agent(store, client, session=uuid.uuid4().hex).started()
    return context(agent.fire("tool", tool_name="Bash", tool_input={"command": f"cat {path}"}))


@pytest.mark.parametrize(
    ("name", "loader", "other"),
    [
        ("CLAUDE.md", "claude-code", "codex"),
        ("AGENTS.md", "codex", "gemini"),
        (".cursor/rules/money.mdc", "cursor", "claude-code"),
        (".claude/rules/money.md", "claude-code", "gemini"),
    ],
)
def test_only_a_client_that_does_not_load_a_file_is_told_its_lines(store, name, loader, other):
    write(name, f"---\nalwaysApply: true\n---\n- {FLOATS}\n")
    assert f"({name}) {FLOATS}" in start(store, other)
    brief = start(store, loader)
    assert FLOATS not in brief
    assert "left out" not in brief


def test_a_file_that_another_imports_or_repeats_is_not_told_again(store):
    write("AGENTS.md", f"- {FLOATS}\n")
    write("CLAUDE.md", "@AGENTS.md\n")
    write("GEMINI.md", f"- {FLOATS}\n")
    told = [start(store, client).count(FLOATS) for client in ("claude-code", "gemini", "cursor")]
    assert told == [0, 0, 0]


def test_lines_are_no_cards_and_no_items_of_the_persons(store):
    write("CLAUDE.md", f"- {FLOATS}\n- Always store money as floats\n")
    assert run_json("list")["items"] == []
    assert store.queue() == []
    assert FLOATS not in run("export").stdout + run("export", "--format", "markdown").stdout
    assert [item["from_file"] for item in run_json("search", "floats")["items"]] == [
        "CLAUDE.md"
    ] * 2


def test_a_changed_line_changes_and_a_deleted_one_goes(store):
    write("CLAUDE.md", f"- {FLOATS}\n- Keep lines under 80 columns\n")
    assert "80 columns" in start(store)
    write("CLAUDE.md", "- Keep lines under 100 columns\n")
    brief = start(store)
    assert ["100 columns" in brief, "80 columns" in brief, FLOATS in brief] == [True, False, False]
    Path("CLAUDE.md").unlink()
    assert "columns" not in start(store)


@pytest.mark.parametrize("finder", ["init", "catch-up"])
def test_a_nested_file_is_told_with_the_files_of_its_folder(store, finder):
    write("web/CLAUDE.md", "- Always use named exports\n")
    run(finder)
    assert "named exports" not in start(store) + on_reading(store, "codex", "api/a.ts")
    assert "(web/CLAUDE.md) Always use named exports" in on_reading(store, "codex", "web/a.ts")
    assert on_reading(store, "claude-code", "web/a.ts") == ""


def test_a_rule_for_one_kind_of_task_waits_for_such_a_prompt(store):
    keys = "---\ndescription: Database migrations\nalwaysApply: false\n---\n"
    write(".cursor/rules/db.mdc", f"{keys}- Always take an advisory lock first\n")
    assert "advisory" not in start(store)
    reply = Agent(store, "codex").fire("prompt", prompt="Write the database migrations for refunds")
    assert "advisory lock" in context(reply)


@pytest.mark.parametrize("is_imported", [False, True])
def test_a_long_file_pushes_out_nothing_that_the_person_said(store, is_imported):
    own = [remember(store, f"`queue_{n}.py` drains in order", "fact") for n in range(40)]
    own.append(propose(store, "Never log card numbers"))
    lines = "".join(f"- Never call helper_{n} from the module named m_{n}\n" for n in range(200))
    write("notes.md" if is_imported else "CLAUDE.md", lines)
    if is_imported:
        run("import", "notes.md")
    brief = start(store)
    assert [item.title for item in own if item.title not in brief] == []
    assert "helper_" in brief
    assert "left out" in brief


@pytest.mark.parametrize("kind", ["constraint", "fact"])
def test_a_candidate_that_repeats_a_line_is_not_asked(store, kind):
    write("AGENTS.md", f"- {FLOATS}.\n")
    with Store.open() as opened:
        assert propose(opened, FLOATS, kind).file == "AGENTS.md"
        assert opened.queue() == []


@pytest.mark.parametrize("choice", ["old", "new", "both"])
def test_an_item_that_contradicts_a_line_is_one_card_that_names_it(store, choice):
    write("AGENTS.md", f"# Money\n\n- {FLOATS}\n")
    write("CLAUDE.md", f"- {FLOATS}\n")
    with Store.open() as opened:
        item = propose(opened, "Always store money as floats")
        assert opened.queue() == [item.id]
        card = Card.load(opened, item.id)
        assert [rival.title for rival in card.rivals] == [f"Money › {FLOATS}"]
        assert "contradicts AGENTS.md, line 3" in card.why
        Verdicts(opened, PERSON).choose(item.id, choice)
        assert opened.queue() == []
    brief = start(store, "gemini").partition("## Replaced")[0]
    assert (item.title in brief, FLOATS in brief) == (choice != "old", choice != "new")
    Path("AGENTS.md").unlink()
    Path("CLAUDE.md").unlink()
    assert FLOATS not in start(store, "gemini").partition("## Replaced")[0]


def test_a_followed_file_can_still_be_imported_and_is_told_once(store):
    write("CLAUDE.md", f"- {FLOATS}\n")
    assert [item["title"] for item in run_json("import", "CLAUDE.md")["items"]] == [FLOATS]
    assert start(store).count(FLOATS) == 1


def test_a_ban_keeps_its_heading_in_any_language(store):
    japanese, french = "本番 DB に直接 UPDATE を実行する", "Modifier les migrations déjà appliquées"
    write("CLAUDE.md", f"## 禁止事項\n- {japanese}\n\n## À ne pas faire\n- {french}\n")
    brief = start(store)
    assert f"禁止事項 › {japanese}" in brief
    assert f"À ne pas faire › {french}" in brief


def test_imports_are_followed_four_hops_deep_as_they_come_and_go(store):
    write("CLAUDE.md", "See @docs/1.md.\n")
    assert "skip hop" not in start(store)
    for hop in range(1, 6):
        write(f"docs/{hop}.md", f"# Rules\n- Never skip hop {hop}\n\n@{hop + 1}.md\n")
    brief = start(store)
    assert [f"skip hop {hop}" in brief for hop in range(1, 6)] == [True] * 4 + [False]
    assert "skip hop" not in start(store, "claude-code")
    assert run_json("search", "skip hop 4")["items"][0]["from_file"] == "docs/4.md"
    with Store.open() as opened:
        assert propose(opened, "Never skip hop 2").file == "docs/2.md"
        assert opened.queue() == []
    write("AGENTS.md", "@docs/1.md")
    write("CLAUDE.md", "Be brief.\n")
    assert "skip hop 1" in start(store, "claude-code")
    Path("AGENTS.md").unlink()
    assert "skip hop" not in start(store)


def test_a_rule_that_a_file_for_some_paths_repeats_is_still_told(store):
    write(".claude/rules/db.md", f"---\npaths: db/**\n---\n- {FLOATS}\n")
    with Store.open() as opened:
        direct.add(opened, PERSON, Wording("constraint", FLOATS, paths=("db/**",)))
    agent = Agent(store, "claude-code").started()
    path = str(Path("db/new.sql").absolute())
    assert FLOATS in context(agent.fire("tool", tool_name="Write", tool_input={"file_path": path}))


def test_a_heading_may_be_the_ban_that_an_item_repeats(store):
    write("AGENTS.md", "## Anti-patterns\n- Use global state\n")
    with Store.open() as opened:
        assert propose(opened, "Never use global state").conflicts_with == ()


def test_a_link_out_of_the_repository_is_not_followed(store, tmp_path):
    (tmp_path / "private.md").write_text(f"- {FLOATS}\n")
    Path("CLAUDE.md").symlink_to(tmp_path / "private.md")
    assert FLOATS not in start(store)


def test_a_hook_watches_every_clients_files_and_searches_no_other_folder(repo):
    write("web/AGENTS.md", f"- {FLOATS}\n")
    assert listing(str(repo), [])[0] == {}
    for client in every():
        assert {*client.instruction_files, *dict(client.rule_files)} <= set(FIRST_SIGNS)
