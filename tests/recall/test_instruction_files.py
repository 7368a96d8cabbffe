import pytest

from mneia_tui.interop import markdown
from mneia_tui.memory.verdicts import Verdicts
from mneia_tui.recall import brief
from mneia_tui.recall.request import Request
from tests.memories import PERSON, propose, remember

RULE = "- Never store money\n  as **floats**.\n"
ALWAYS = "---\nglobs: *.py\nalwaysApply: true\n---\n"


def told(store, client="codex"):
    store.follow_files()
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
        ("claude-code", {"AGENTS.md": f"# Money\n{RULE}"}, True),
        ("claude-code", {"AGENTS.md": RULE, "CLAUDE.md": "Be brief."}, False),
        ("copilot", {"AGENTS.md": "@docs/a.md", "docs/a.md": RULE}, True),
        ("codex", {"AGENTS.md": "@docs/a.md", "docs/a.md": RULE}, False),
        ("copilot", {".claude/rules/money.md": RULE}, True),
        (
            "copilot",
            {".github/instructions/a.instructions.md": f"---\napplyTo: '**'\n---\n{RULE}"},
            True,
        ),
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
    store.follow_files()
    made = brief.compose(store.db, store.binding, Request(budget=100, client="codex"))
    assert ("Use cents" in made.text, made.omitted) == (True, 0)


def test_a_body_that_the_file_lacks_is_still_told(store, repo):
    remember(store, "Never store money as floats", body="Use integer cents.")
    (repo / "AGENTS.md").write_text(RULE)
    assert "integer cents" in told(store)
