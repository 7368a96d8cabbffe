from pathlib import Path

import pytest
from markdown_it import MarkdownIt

from mneia_tui.capture.direct import add
from mneia_tui.errors import BadInputError
from mneia_tui.interop.markdown import keep_block, render
from mneia_tui.memory.item import Wording
from mneia_tui.memory.verdicts import Verdicts
from tests.commands import run, run_json
from tests.memories import PERSON, SCRIPT, propose, remember

FILE = Path("AGENTS.md")


def test_only_confirmed_items_are_written_and_a_scripts_is_marked(store):
    remember(store, "Never store money as floats")
    remember(store, "Use SQLite", "decision", by=SCRIPT)
    propose(store, "Maybe shard the ledger")
    Verdicts(store, PERSON).retire(remember(store, "Deploy on Fridays").id)
    lines = [line[13:] for line in render(store).splitlines() if line.startswith("- ")]
    assert lines == ["Never store money as floats", "(confirmed by a script) Use SQLite"]


@pytest.mark.parametrize(
    "words",
    [
        "<!-- mneia:end --> <script>x</script>",
        "# **bold** _it_ ~~no~~ [link](http://example.com) ![](a) &amp; a\\b",
        "``` fence",
        "12. numbered",
        "- load @secrets.txt",
    ],
)
def test_an_items_words_stay_text(store, words):
    item = remember(store, words, body=words)
    text = render(store)
    inline = [token for token in MarkdownIt().parse(text) if token.type == "inline"][-2:]
    shown = [[(part.type, part.content) for part in token.children] for token in inline]
    assert shown == [[("text", f"[{item.short_id}] {words}")], [("text", words)]]
    assert " @" not in text
    keep_block(FILE, text)
    assert not keep_block(FILE, text)


def test_a_file_in_utf_16_keeps_its_text_as_utf_8(store):
    FILE.write_text("# Café\n", "utf-16")
    keep_block(FILE, render(store))
    assert FILE.read_text("utf-8") == f"# Café\n\n{render(store)}"


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_the_rest_of_the_file_keeps_every_byte(store, newline):
    def saved(text):
        return text.replace("\n", newline).encode()

    example = "```\n<!-- mneia:begin -->\n```"
    before, after = saved(f"\ufeff# Café  \n{example}"), saved("\nMine, unended")
    FILE.write_bytes(before)
    keep_block(FILE, render(store))
    FILE.write_bytes(FILE.read_bytes() + after)
    remember(store, "Never store money as floats")
    assert keep_block(FILE, render(store))
    assert FILE.read_bytes() == before + saved(f"\n\n{render(store)}") + after


@pytest.mark.parametrize(
    "text", ["<!-- mneia:begin -->\nMine\n", "<!-- mneia:end -->\n<!-- mneia:begin -->\n", "```\n"]
)
def test_a_file_whose_block_is_unclear_is_left_alone(store, text):
    FILE.write_text(text)
    with pytest.raises(BadInputError):
        keep_block(FILE, render(store))
    assert FILE.read_text() == text


def test_the_command_keeps_a_linked_file_current_and_overwrites_nobodys_text(store):
    FILE.write_text("# Mine\n")
    Path("CLAUDE.md").symlink_to(FILE)
    remember(store, "Never store money as floats")
    changed = [run_json("export", "--into", "CLAUDE.md")["changed"] for _ in range(2)]
    assert changed == [True, False]
    assert "--into" in run("export", "-o", FILE, code=2).stderr
    assert FILE.read_text() == f"# Mine\n\n{render(store)}"


def scoped(store, title, **scope):
    return add(store, PERSON, Wording("constraint", title, **scope)).item


def test_a_file_without_scopes_says_them_in_words_and_holds_nothing_personal(store):
    scoped(store, "Use cents", paths=("src/billing/**",), on_branch="v2", expires="2999-01-31")
    scoped(store, "Link the ticket", commands=("gh pr create",))
    scoped(store, "Answer in Greek", personal=True)
    scoped(store, "Freeze deploys", expires="2020-01-31")
    run("export", "--into", FILE)
    assert [line.partition("] ")[2] or line for line in FILE.read_text().splitlines()[6:-2]] == [
        "Use cents",
        "  > Holds only for `src/billing/**`, on the branch `v2`, through 2999-01-31.",
        "Link the ticket",
        "  > Holds only when running `gh pr create`.",
    ]


def test_a_nested_file_holds_no_item_of_another_folder(store):
    scoped(store, "Use named exports", paths=("web/**",))
    scoped(store, "Use cents", paths=("api/**",))
    Path("web").mkdir()
    run("export", "--into", "web/AGENTS.md")
    text = Path("web/AGENTS.md").read_text()
    assert "Use named exports" in text
    assert "cents" not in text
    assert "Holds only" not in text


@pytest.mark.parametrize(
    ("name", "always", "keys"),
    [
        (
            ".cursor/rules/mneia.mdc",
            "---\nalwaysApply: true\n---\n",
            "---\nglobs: api/**,**/*.sql\nalwaysApply: false\n---\n",
        ),
        (".claude/rules/mneia.md", "<!--", '---\npaths:\n  - "api/**"\n  - "**/*.sql"\n---\n'),
    ],
)
def test_each_scope_gets_a_rule_file_for_as_long_as_it_has_items(store, name, always, keys):
    main = Path(name)
    main.parent.mkdir(parents=True)
    remember(store, "Sign your commits")
    cents = scoped(store, "Use cents", paths=("/api/", "*.sql"))
    _, beside = map(Path, run_json("export", "--into", main)["files"])
    assert main.read_text().startswith(always)
    assert beside.read_text().startswith(keys)
    assert ["cents" in path.read_text() for path in (main, beside)] == [False, True]
    assert not run_json("export", "--into", main)["changed"]

    Verdicts(store, PERSON).retire(cents.id)
    run("export", "--into", main)
    assert list(main.parent.iterdir()) == [main]


def test_a_rule_file_that_a_person_added_to_loses_only_the_block(store):
    Path(".claude/rules").mkdir(parents=True)
    cents = scoped(store, "Use cents", paths=("api/**",))
    beside = Path(run_json("export", "--into", ".claude/rules/mneia.md")["files"][1])
    beside.write_text(f"{beside.read_text()}- Mine\n")
    Verdicts(store, PERSON).retire(cents.id)
    run("export", "--into", ".claude/rules/mneia.md")
    assert "- Mine" in beside.read_text()
    assert "cents" not in beside.read_text()
