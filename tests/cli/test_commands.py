import json
import os
import subprocess
import sys

import pytest

from mneia_tui.memory.db import journal_rows
from tests.capture.sessions import session_path, write_session
from tests.commands import MNEIA, git, run, run_json
from tests.memories import propose, remember
from tests.terminal import ENTER, Terminal, as_person

RULE = "Never store money as floats."


def titles(result):
    return [item["title"] for item in result["items"]]


def test_the_whole_loop_without_a_terminal(repo, home):
    assert run_json("init", "--workspace", "acme")["project"] == "shop"
    path = session_path(home, "codex", repo, "s1")
    write_session(path, [("user", RULE)], client="codex", cwd=repo)
    captured = run_json("checkpoint")
    (item,) = captured["items"]
    assert (captured["pending"], captured["merged"], item["status"]) == (1, [], "pending")
    assert run_json("review")["items"] == [item]

    edited = run_json("edit", item["id"][:6], "--title", "Use cents")["items"][0]
    assert edited["confirmed"]["via"] == "script"
    told = run_json("brief", "money", "--budget", "700")
    assert (titles(told), told["budget"], told["omitted"]) == (["Use cents"], 700, 0)
    assert RULE in run("show", item["id"]).stdout

    assert run_json("undo")["items"] == [item]
    assert run_json("brief", "--replay", told["pack"]) == told
    run("reject", item["id"], "--reason", "Too strict")
    assert run_json("list")["items"] == []
    assert run_json("list", "--status", "rejected")["items"][0]["reason"] == "Too strict"
    types = {event["type"] for event in run_json("log")["events"]}
    assert {"checkpoint.recorded", "memory.injected", "item.undone"} <= types
    assert run_json()["counts"]["rejected"] == 1


def test_a_checkpoint_finds_the_newest_a_named_or_every_session(store, repo, home):
    rules = {"old-1": RULE, "mid-1": "Never log card numbers.", "new-1": "Never push to main."}
    for number, (name, rule) in enumerate(rules.items()):
        path = session_path(home, "claude-code", repo, name)
        os.utime(write_session(path, [("user", rule)], session=name, cwd=repo), (number, number))
    for flags, session in (
        ((), "new-1"),
        (("--session", "mid"), "mid-1"),
        (("--all-sessions",), "old-1"),
    ):
        (item,) = run_json("checkpoint", *flags)["items"]
        assert item["provenance"]["session"] == session


def test_items_come_from_standard_input_and_a_malformed_one_is_named(store):
    items = [{"kind": "constraint", "title": t} for t in "AB"] + [
        {"kind": "whim", "title": "Third"}
    ]
    done = run("checkpoint", "--items", "-", stdin=json.dumps(items))
    assert "2 new items" in done.stdout
    assert 'item 3 ("Third")' in done.stderr


def test_a_verdict_is_a_persons_only_at_their_own_terminal(store):
    ids = [propose(store, title).id for title in ("Alpha", "Bravo", "Charlie")]
    as_person("confirm", ids[0])
    as_person("confirm", ids[1], env={"CLAUDECODE": "1"})
    run("confirm", ids[2])
    assert [item.confirmed.via for item in store.items(ids)] == ["command", "script", "script"]


def test_a_script_is_told_that_its_change_waits(store):
    item = remember(store, "Use tabs")
    assert "until a person" in run("edit", item.id, "--title", "Use spaces").stdout
    assert "until a person" in run("retire", item.id).stdout
    assert store.get(item.id).wording == item.wording


def test_one_wrong_id_changes_nothing(store):
    item = propose(store, "Alpha")
    assert run_json("confirm", item.id, "zzzz", code=1)["kind"] == "not_found"
    assert store.get(item.id) == item


@pytest.mark.parametrize(
    "content", [None, b"", b"\x89PNG\x00\x01", b"shopping list", b'{"a": 1}\n']
)
@pytest.mark.parametrize("command", ["checkpoint --transcript", "checkpoint --items", "import"])
def test_a_bad_file_gets_its_fix_and_changes_nothing(store, tmp_path, command, content):
    path = tmp_path / "input.jsonl"
    if content is not None:
        path.write_bytes(content)
    error = run_json(*command.split(), path, code=1)
    assert error["kind"] == "bad_input"
    assert error["fix"]
    assert journal_rows.last_seq(store.db) == 0


@pytest.mark.parametrize("command", ["", "checkpoint", "review", "brief", "list"])
def test_an_unbound_folder_is_told_to_init(repo, command):
    assert "mneia init" in run(*command.split(), code=3).stderr


@pytest.mark.parametrize(
    "command", ["frobnicate", "add x", "brief --budget 0", "checkpoint --session a --all-sessions"]
)
def test_misuse_exits_with_two(store, command):
    assert run_json(*command.split(), code=2)["kind"] == "usage"


def test_printed_text_holds_no_controls_in_any_locale(store):
    item = propose(store, "Größe \x1b[2J\x9b \u202e", body="\x1b]0;x\x07", quote="\x1b[31m red")
    for command in (["list"], ["show", item.id], ["log"], ["brief"], ["show", item.id, "--json"]):
        assert not set(run(*command).stdout) & set("\x1b\x9b\u202e\x07")
    assert "Gr" in run("list", env=os.environ | {"PYTHONIOENCODING": "ascii"}).stdout


def test_a_closed_pipe_prints_no_error(store):
    propose(store, "Alpha")
    reader, writer = os.pipe()
    os.close(reader)
    done = subprocess.run([MNEIA, "list"], stdout=writer, stderr=subprocess.PIPE)
    os.close(writer)
    assert done.stderr == b""


def test_settings_are_checked_before_they_are_saved(store):
    run("config", "brief.budget", "900")
    for words, code in (
        ("brief.budget -1", 2),
        ("brief.margin 0.1", 1),
        ("extractor nope", 1),
        ("keys.reject y", 1),
    ):
        run("config", *words.split(), code=code)
    assert run_json("brief")["budget"] == 900
    assert run_json("config", "budget", "--unset")["settings"] == {"brief.budget": 2500}


def test_the_demo_prints_candidates_and_a_brief_and_leaves_nothing(repo, home):
    text = run("demo").stdout
    for part in ("constraint", "dead end", "decision", "open question", "</mneia-brief>"):
        assert part in text
    assert (git("status", "--porcelain"), (home / ".mneia").exists()) == ("", False)


def test_the_line_prompt_drives_the_same_review(store):
    ids = [propose(store, title).id for title in ("Alpha", "Bravo", "Charlie", "Delta")]
    with Terminal("review", "--plain", size=(120, 120)) as terminal:
        for sign, line in (
            ("1 of 4", "y"),
            ("2 of 4", "e"),
            ("Title: Bravo", " two"),
            ("3 of 4", ""),
            ("previous card", "r"),
            ("4 of 4", "u"),
            ("Undone", f"s{ENTER}r"),
        ):
            terminal.wait_for(sign)
            terminal.send(line + ENTER)
        assert terminal.finish() == 0
    items = store.items(ids)
    assert [item.status for item in items] == ["active", "active", "pending", "rejected"]
    assert (items[1].title, items[1].confirmed.via) == ("Bravo two", "prompt")


def test_headless_commands_never_load_the_app(store):
    code = (
        "import sys; from mneia_cli.app import run; run(['list']); print('textual' in sys.modules)"
    )
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True)
    assert done.stdout.endswith("False\n")


@pytest.mark.parametrize("command", ["", "edit", "flow run"])
def test_help_shows_no_type_beside_a_flag(command):
    shown = run(*command.split(), "--help").stdout
    assert "--json" in shown
    assert "bool" not in shown


def test_words_that_are_refused_go_back_into_the_editor(store, tmp_path):
    item = propose(store, "Use tabs")
    editor = tmp_path / "editor.sh"
    # The first time it writes too long a title, and the second time it cuts that short.
    editor.write_text('grep -q ^000 "$1" && sed -i "s/^0*/Kept /" "$1" || printf %0900d 7 >"$1"')
    with Terminal("edit", item.id, env={"EDITOR": f"sh {editor}"}) as terminal:
        terminal.wait_for("Go back to the editor?")
        terminal.send(ENTER)
        assert terminal.finish() == 0
    assert store.get(item.id).title == "Kept 7"
