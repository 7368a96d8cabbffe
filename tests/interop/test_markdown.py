from pathlib import Path

import pytest
from markdown_it import MarkdownIt

from mneia_tui.errors import BadInputError
from mneia_tui.interop.markdown import keep_block, render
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


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16-le", "utf-16-be"])
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_the_rest_of_the_file_keeps_every_byte(store, encoding, newline):
    def saved(text):
        return text.replace("\n", newline).encode(encoding)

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
