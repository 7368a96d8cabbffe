import os
import subprocess
import sys
from pathlib import Path

import pytest

from mneia_tui.base import home
from mneia_tui.interop import markdown
from mneia_tui.memory.verdicts import Verdicts
from mneia_tui.recall import brief
from mneia_tui.recall.instruction_files import Loaded
from mneia_tui.recall.request import Request
from tests.memories import PERSON, propose, remember

RULE = "- Never store money\n  as **floats**.\n"
ALWAYS = "---\nglobs: *.py\nalwaysApply: true\n---\n"


def known_titles(store, client):
    return Loaded(store.db, store.binding, client).titles


def told(store, client="codex"):
    request = Request(client=client)
    return brief.compose(store.db, store.binding, request).text


@pytest.mark.parametrize(
    ("client", "texts", "is_loaded"),
    [
        ("codex", {"AGENTS.md": RULE}, True),
        ("codex", {"CLAUDE.md": RULE}, False),
        ("codex", {"AGENTS.md": RULE, "AGENTS.override.md": "Be brief."}, False),
        ("codex", {"AGENTS.md": "word " * 7000 + f"\n\n{RULE}"}, False),
        ("codex", {"AGENTS.md": f"```\n{RULE}```\n<!--\n{RULE}-->"}, False),
        ("claude-code", {"AGENTS.md": RULE}, False),
        ("claude-code", {"CLAUDE.md": "@AGENTS.md", "AGENTS.md": f"@CLAUDE.md\n{RULE}"}, True),
        ("claude-code", {".claude/rules/a/money.md": RULE}, True),
        ("claude-code", {".claude/rules/money.md": f"---\npaths:\n - a\n---\n{RULE}"}, False),
        ("cursor", {".cursor/rules/money.mdc": ALWAYS + RULE}, True),
        ("cursor", {".cursor/rules/money.mdc": ALWAYS.replace("true", "false") + RULE}, False),
        ("gemini", {"GEMINI.md": "\ufeff" + RULE.replace("\n", "\r\n")}, True),
        ("gemini", {"GEMINI.md": "\0\0\0 not text"}, False),
        ("claude-desktop", {"CLAUDE.md": RULE}, False),
    ],
)
def test_the_brief_leaves_out_only_what_this_client_loads(store, repo, client, texts, is_loaded):
    remember(store, "Never store money as floats")
    for name, text in texts.items():
        (repo / name).parent.mkdir(parents=True, exist_ok=True)
        (repo / name).write_bytes(text.encode())
    text = told(store, client)
    assert ("floats" not in text) == is_loaded
    assert "left out" not in text


def test_an_exported_block_is_not_repeated_until_memory_moves_on(store, repo):
    odd = remember(store, "- Keep **kwargs, __init__ and `a*b` <as> @is", body="1. In C:\\x_")
    tabs = remember(store, "Use tabs")
    markdown.keep_block(repo / "AGENTS.md", markdown.render(store))
    assert "- [" not in told(store)

    Verdicts(store, PERSON).confirm(propose(store, "Indent by two", supersedes=tabs.id).id)
    assert "Use tabs" in told(store).partition("do not propose again")[2]
    assert odd.short_id not in told(store)


def test_items_that_a_file_repeats_do_not_use_up_the_rows_that_a_brief_reads(store, repo):
    known = [remember(store, f"Keep module{n}x small").title for n in range(20)]
    remember(store, "Use cents")
    (repo / "AGENTS.md").write_text("".join(f"- {title}\n" for title in known))
    made = brief.compose(store.db, store.binding, Request(budget=100, client="codex"))
    assert ("Use cents" in made.text, made.omitted) == (True, 0)


def test_a_body_that_the_file_lacks_is_still_told(store, repo):
    remember(store, "Never store money as floats", body="Use integer cents.")
    (repo / "AGENTS.md").write_text(RULE)
    assert "integer cents" in told(store)


def cached():
    return "".join(path.read_text() for path in Path(home.path("cache")).glob("instructions/*"))


def test_only_a_changed_file_pays_for_the_parser(store, repo):
    code = (
        "import sys; from mneia_tui.recall.instruction_files import Loaded;"
        "from mneia_tui.memory import binding; from mneia_tui.memory.db import database;"
        "bound = binding.find_binding(sys.argv[1]); db = database.connect(bound);"
        "print(*Loaded(db, bound, 'codex').titles, 'markdown_it' in sys.modules)"
    )

    def read():
        return subprocess.check_output([sys.executable, "-c", code, repo], text=True).strip()

    path = repo / "AGENTS.md"
    path.write_text("- Use tabs")
    assert [read(), read()] == ["use tabs True", "use tabs False"]
    was = path.stat()
    path.write_text("- Use pnpm")
    os.utime(path, ns=(was.st_atime_ns, was.st_mtime_ns))
    assert read() == "use pnpm True"


def test_an_imported_file_is_followed_as_it_comes_changes_and_goes(store, repo):
    (repo / "CLAUDE.md").write_text("@more.md")
    more = repo / "more.md"

    def titles():
        return known_titles(store, "claude-code") - {"@more.md"}

    assert titles() == set()
    more.write_text("- Use tabs")
    assert titles() == {"use tabs"}
    more.write_text("- Use spaces")
    assert titles() == {"use spaces"}
    more.unlink()
    assert titles() == set()


@pytest.mark.parametrize("damage", ["", "[]", '{"key": 1}'])
def test_a_damaged_cache_is_made_again(store, repo, damage):
    (repo / "AGENTS.md").write_text("- Use tabs")
    known_titles(store, "codex")
    (path,) = Path(home.path("cache", "instructions")).iterdir()
    path.write_text(damage)
    assert known_titles(store, "codex") == {"use tabs"}


def test_the_cache_holds_no_secret_and_nothing_forgotten(store, repo):
    token = "ghp_" + "a1b2c3" * 6
    item = remember(store, "Never store money as floats")
    (repo / "AGENTS.md").write_text(f"{RULE}- Push with {token}\n")
    told(store)
    assert "floats" in cached()
    assert token not in cached()
    Verdicts(store, PERSON).forget(item.id)
    assert cached() == ""
