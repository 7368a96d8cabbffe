from pathlib import Path

import pytest

from mneia_tui.errors import BadInputError
from mneia_tui.interop.importing import import_paths
from mneia_tui.memory.verdicts import Verdicts
from tests.commands import run, run_json
from tests.memories import PERSON, remember

AGENTS = """\
# Shop

This file provides guidance to coding agents.

@docs/more.md

The API lives in `src/api.py` and
serves café orders.

## Working here

- **Never** store money as floats; use
  integer cents.
1. We chose SQLite for the queue.

Do not:
- commit generated files

```sh
- always run this example
```
<!-- - Never read a comment -->

| Always | a table |
|---|---|

Dead ends
---------
* Polling the gateway hits its rate limit
"""
READ = [
    ("fact", "Shop › This file provides guidance to coding agents.", 3),
    ("fact", "Shop › The API lives in `src/api.py` and serves café orders.", 7),
    ("constraint", "Shop › Working here › Never store money as floats; use integer cents.", 12),
    ("fact", "Shop › Working here › We chose SQLite for the queue.", 14),
    ("constraint", "Shop › Working here › Do not: commit generated files", 17),
    ("fact", "Shop › Dead ends › Polling the gateway hits its rate limit", 29),
]


def imported(store, name, text, encoding="utf-8"):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_bytes(text.encode(encoding))
    return store.items(import_paths(store, [Path(name)]).new)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_statements_become_candidates_with_file_and_line(store, encoding, newline):
    items = imported(store, "docs/AGENTS.md", AGENTS.replace("\n", newline), encoding)
    assert [(item.kind, item.title, item.evidence[0].line) for item in items] == READ
    assert {(e.source, e.speaker) for item in items for e in item.evidence} == {
        ("docs/AGENTS.md", None)
    }
    assert [item.needs_review for item in items] == [kind != "fact" for kind, *_ in READ]
    assert not any(item.confirmed for item in items)


def test_a_second_import_adds_nothing_and_brings_nothing_back(store):
    first = imported(store, "AGENTS.md", AGENTS)
    Verdicts(store, PERSON).reject(first[1].id)
    assert imported(store, "AGENTS.md", f"\n\n{AGENTS}") == []
    assert len(store.get(first[0].id).evidence) == 1


def test_cursor_rules_keep_the_files_that_they_apply_to(store):
    rule = "---\ndescription: UI\nglobs: *.tsx\nalwaysApply: false\n---\n- Use named exports\n"
    Path(".cursor/rules").mkdir(parents=True)
    Path(".cursor/rules/ui.mdc").write_text(rule)
    Path(".cursorrules").write_text("Prefer small functions\nNever log card numbers\n")
    scoped, *others = run_json("import", ".cursor/rules", ".cursorrules")["items"]
    assert (scoped["title"], scoped["paths"]) == ("Use named exports", ["*.tsx"])
    assert scoped["evidence"][0]["source"] == ".cursor/rules/ui.mdc"
    assert [item["title"] for item in others] == [
        "Prefer small functions",
        "Never log card numbers",
    ]


def test_a_long_statement_loses_no_words(store):
    rest = " ".join(["More is said here."] * 30)
    (item,) = imported(store, "CLAUDE.md", f"- Always page the results of a query. {rest}")
    assert (item.title, item.body) == ("Always page the results of a query.", rest)


@pytest.mark.parametrize("keeps_marks", [True, False])
def test_what_mneia_wrote_is_never_imported_back(store, keeps_marks):
    item = remember(store, "Never store money as floats", body="Always use integer cents.")
    written = run("export", "--format", "markdown").stdout + run("brief").stdout
    Verdicts(store, PERSON).forget(item.id)
    if not keeps_marks:
        written = written.partition("-->")[2].partition("<!--")[0]
    (item,) = imported(store, "AGENTS.md", f"{written}\n\n- Always sign your commits\n")
    assert item.title.endswith("Always sign your commits")
    assert ("›" in item.title) == (not keeps_marks)


@pytest.mark.parametrize("bad", ['[{"kind": ', '[{"kind": "fact"}]'])
def test_nothing_is_stored_if_any_file_is_bad(store, bad):
    Path("AGENTS.md").write_text(AGENTS)
    Path("items.json").write_text(bad)
    assert "items.json" in run_json("import", "AGENTS.md", "items.json", code=1)["message"]
    assert store.ids() == []


@pytest.mark.parametrize("line", ["- Always do this thing\n", "**`<!--[" * 100 + " a b c\n"])
def test_an_oversized_file_is_refused(store, line):
    with pytest.raises(BadInputError, match="limit"):
        imported(store, "AGENTS.md", line * 2001)


def test_a_line_full_of_at_signs_is_read_at_once(store):
    Path("AGENTS.md").write_text("@a" * 100 + " must never be split\n")
    assert len(run_json("import", "AGENTS.md")["items"]) == 1


@pytest.mark.parametrize(
    ("above", "prefix"),
    [
        ("# 禁止事項\n", "禁止事項 › "),
        ("<never>\n", "<never> › "),
        ("**Things to avoid**\n\nAll of these.\n\n", "Things to avoid › All of these. › "),
        ("Things we no longer do:\n\n", "Things we no longer do: "),
        ("## Python files\n### Style\n", "Python files › Style › "),
        ("## Backend\nNever:\n", "Backend › Never: "),
        ("- In `legacy/` only:\n  ", "In `legacy/` only: "),
        ("- In `legacy/` only:\n  - Go\n", ""),
        ("## Python files\n## Conventions\n", "Conventions › "),
        ("Never:\n- commit secrets\nAlways:\n", "Always: "),
        ("Don't do this:\n```\nprint(x)\nprint(y)\n```\n", ""),
    ],
)
def test_a_line_keeps_whatever_it_stands_under(store, above, prefix):
    item = imported(store, "AGENTS.md", f"{above}- Use global state for config\n")[-1]
    assert item.title == f"{prefix}Use global state for config"


@pytest.mark.parametrize(
    "text",
    [
        "        Always sign your commits\n",
        "-\xa0Always sign\n\u3000\u3000your commits\n",
        "• Always sign your commits\n",
        "- [x] Always sign your commits <!-- why -->\n",
        "> - Always sign your commits\n",
        "Always sign your commits\nGit\n---\n",
        "- ```\n  Never read an example\n  ```\n- Always sign your commits\n",
        "> ```\n> Never read an example\n> ```\n\nAlways sign your commits\n",
    ],
)
def test_a_rule_is_found_however_it_is_laid_out(store, text):
    items = imported(store, "AGENTS.md", text)
    assert [item.title for item in items] == ["Always sign your commits"]


@pytest.mark.parametrize(
    ("name", "keys", "paths"),
    [
        ("AGENTS.md", "", ()),
        ("docs/style.md", "", ()),
        (".claude/CLAUDE.md", "", ()),
        ("web/AGENTS.md", "", ("web/**",)),
        ("web/.claude/CLAUDE.md", "", ("web/**",)),
        ("app/[id]/CLAUDE.md", "", (r"app/\[id\]/**",)),
        (".claude/rules/a.md", 'paths:\n  - "src/**"  # all\n  - lib/*.py', ("src/**", "lib/*.py")),
        (".claude/rules/a.md", "paths:\n- 'src/*.{ts,tsx}'", ("src/*.ts", "src/*.tsx")),
        (".claude/rules/a.md", 'paths: ["a/**",\n  "b/**"]', ("a/**", "b/**")),
        (".cursor/rules/a.mdc", "globs: *.go,cmd/**\nalwaysApply: false", ("*.go", "cmd/**")),
        (".cursor/rules/a.mdc", "globs: *.go\nalwaysApply: true", ()),
        (".cursor/rules/a.mdc", "globs: **/*", ()),
        ("api/.cursor/rules/a.mdc", "globs: *.go, db/*.sql", ("api/**/*.go", "api/db/*.sql")),
        (".github/instructions/a.instructions.md", 'applyTo: "**/*.rb"', ("**/*.rb",)),
    ],
)
def test_a_rule_holds_where_its_file_says(store, name, keys, paths):
    front = f"---\n{keys}\n---\n" if keys else ""
    (item,) = imported(store, name, f"{front}- Always sign your commits\n")
    assert (item.title, item.paths) == ("Always sign your commits", paths)


@pytest.mark.parametrize(
    ("description", "occasion"),
    [
        ("Writing a migration.", "Writing a migration"),
        (">\n  A\n  test", "A test"),
        ("", "db"),
    ],
)
def test_a_cursor_rule_for_one_kind_of_task_says_so(store, description, occasion):
    text = f"---\ndescription: {description}\nglobs:\nalwaysApply: false\n---\n- Always lock it\n"
    (item,) = imported(store, ".cursor/rules/db.mdc", text)
    assert item.title == f"For “{occasion}”: Always lock it"


def test_opposite_rules_conflict_only_where_both_hold(store):
    def rule(name, globs, words):
        text = f"---\nglobs: {globs}\n---\n- {words} indent with tabs\n"
        return imported(store, f".cursor/rules/{name}.mdc", text)[0]

    go = rule("go", "*.go", "Always")
    assert rule("python", "*.py", "Never").conflicts_with == ()
    assert rule("other", "cmd/*.go", "Do not").conflicts_with == (go.id,)


@pytest.mark.parametrize(
    ("text", "titles"),
    [
        (
            "Never edit generated files. Instead:\n- Run make\n\nUse tabs",
            ["Never edit generated files. Instead: Run make", "Use tabs"],
        ),
        (
            "- Don't call print; instead:\n  - log it\n- Keep it short",
            ["Don't call print; instead: log it", "Keep it short"],
        ),
        ("Never push. Run:\n```sh\nmake ship\n```", ["Never push. Run: `make ship`"]),
        ("Never do this:\n\nPush to main.", ["Never do this: Push to main."]),
    ],
)
def test_a_ban_keeps_its_meaning_and_its_remedy(store, text, titles):
    assert [item.title for item in imported(store, "AGENTS.md", text)] == titles


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("name", ["rules.txt", ".windsurfrules"])
def test_a_bulleted_text_file_is_read_as_a_list(store, name, encoding):
    items = imported(store, name, "- Use tabs\r\n- Never log tokens\r\n", encoding)
    assert [item.title for item in items] == ["Use tabs", "Never log tokens"]


def live(store):
    return {item.title for item in store.items(store.ids())}


def test_a_second_import_follows_the_file_but_leaves_what_a_person_confirmed(store):
    lines = "- Never log tokens\n- Keep lines under 80 columns\n- Use tabs\n- Always sign commits\n"
    *_, signed = imported(store, "CLAUDE.md", lines)
    Verdicts(store, PERSON).confirm(signed.id)
    Path("CLAUDE.md").write_text("- Never log tokens\n- Keep lines under 100 columns\n")
    done = run_json("import", "CLAUDE.md")
    assert (done["removed"], done["items"][0]["conflicts_with"]) == (2, [])
    assert live(store) == {"Never log tokens", "Keep lines under 100 columns", signed.title}
    assert "tabs" not in run("brief").stdout
    imported(store, "CLAUDE.md", lines)
    assert "Use tabs" in live(store)


def test_a_folder_is_followed_as_its_files_go_or_change_their_scope(store):
    imported(store, ".claude/rules/a.md", "- Use tabs")
    imported(store, ".claude/rules/b.md", "- Never log tokens")
    Path(".claude/rules/a.md").unlink()
    Path(".claude/rules/b.md").write_text("---\npaths: api/**\n---\n- Never log tokens")
    import_paths(store, [Path(".claude/rules")])
    assert [(i.title, i.paths) for i in store.items(store.ids())] == [
        ("Never log tokens", ("api/**",))
    ]
    Path(".claude/rules/b.md").unlink()
    assert import_paths(store, [Path(".claude/rules")]).removed == 1


def test_a_file_of_the_same_name_elsewhere_takes_nothing_back(store, tmp_path):
    imported(store, "CLAUDE.md", "- Use tabs")
    imported(store, str(tmp_path / "elsewhere" / "CLAUDE.md"), "- Never log tokens")
    imported(store, "CLAUDE.md", "- Use tabs")
    assert live(store) == {"Use tabs", "Never log tokens"}


def test_an_import_asks_about_a_few_firm_rules_and_sets_no_file_against_another(store):
    mild = "".join(f"- Prefer small helpers in module_{n}\n" for n in range(20))
    Path("AGENTS.md").write_text(f"{mild}- Keep lines under 80 columns\n")
    Path("CLAUDE.md").write_text("".join(f"- Never drop table_{n}\n" for n in range(9)))
    for _ in range(2):
        run("import", "AGENTS.md", "CLAUDE.md")
        assert [item.title[:5] for item in store.items(store.queue())] == ["Never"] * 5
    (other,) = imported(store, "GEMINI.md", "- Keep lines under 100 columns\n")
    assert other.conflicts_with == ()


def test_a_remedy_too_long_for_one_item_loses_no_line(store):
    steps = "".join(f"- Use step_{n} {'and more ' * 20}\n" for n in range(60))
    items = imported(store, "AGENTS.md", f"Never edit generated files. Instead:\n{steps}")
    said = " ".join(f"{item.title} {item.body}" for item in items)
    assert all(f"step_{n} " in said for n in range(60))
