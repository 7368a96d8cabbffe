import os
import shutil

import pytest

from mneia_tui import clients
from mneia_tui.app.keys import Keymap
from mneia_tui.base import settings
from mneia_tui.memory.store import Store
from tests.capture.extractors.model.server import found, item
from tests.capture.extractors.model.stand_in import StandIn, claude_prints
from tests.capture.sessions import session_path, write_session
from tests.commands import MNEIA, git, run
from tests.interop.test_claude_memory import note, notes_folder
from tests.memories import propose, titles
from tests.terminal import ENTER, Terminal, as_person
from tests.waiting import eventually

RULES = [
    "Never store money as floats.",
    "Always run the linter before every commit.",
    "Never log card numbers.",
    "Always write migrations by hand in this repo.",
    "Never push directly to the main branch.",
    "Always pin dependency versions in this project.",
    "Never call the payment provider from tests.",
]


@pytest.fixture(autouse=True)
def programs(tmp_path, monkeypatch):
    """A path with none of this machine's clients on it."""
    folder = tmp_path / "bin"
    folder.mkdir()
    for program in (shutil.which("git"), MNEIA):
        (folder / os.path.basename(program)).symlink_to(program)
    monkeypatch.setenv("PATH", str(folder))
    return folder


def test_from_an_unbound_repository_to_the_few_best_cards(repo, home):
    (home / ".codex").mkdir()
    for number, rule in enumerate(RULES):
        path = session_path(home, "claude-code", repo, f"s{number}")
        write_session(path, [("user", rule)], session=f"s{number}", cwd=repo)
    with Terminal() as terminal:
        for sign, keys in (
            ("Give shop a memory?", "y"),
            ("[x] Codex", "2d"),
            ("mneia hook", "y"),
            ("your approval", ENTER),
            ("Read 7 past sessions?", "y"),
            ("1 of 7", "yyyyyq"),
        ):
            terminal.wait_for(sign)
            terminal.send(keys)
        assert terminal.finish() == 0
    assert "mneia" in (home / ".claude/settings.json").read_text()
    assert git("status", "--porcelain", "-uall") == "?? .mneia/config.json"
    assert list((home / ".codex").iterdir()) == []
    with Store.open() as store:
        assert len(store.queue()) == 2


def test_a_teammates_clone_is_set_up_once_and_stays_unchanged(repo, home, tmp_path, monkeypatch):
    run("init")
    as_person("add", RULES[0], "--kind", "constraint")
    as_person("share")
    git("add", "--all")
    git("commit", "-m", "Share our rules")
    git("clone", repo, clone := tmp_path / "theirs")
    monkeypatch.chdir(clone)
    monkeypatch.setenv("MNEIA_HOME", str(tmp_path / "their-memory"))
    (home / ".codex").mkdir()
    with Terminal() as terminal:
        for sign, keys in (
            ("theirs uses mneia. Set it up for you?", "y"),
            ("[x] Codex", "y"),
            ("your approval", ENTER),
            ("the team's 1 shared item", "q"),
        ):
            terminal.wait_for(sign)
            terminal.send(keys)
        assert terminal.finish() == 0
    assert "mneia hook" in (home / ".codex/hooks.json").read_text()
    assert git("status", "--porcelain") == ""
    with Terminal() as terminal:
        terminal.wait_for("Memory 1")


def test_every_client_has_a_key_that_unticks_it():
    assert Keymap().find("install", str(len(clients.NAMES))).id == "toggle_client"


def test_every_clients_files_fit_on_a_small_screen(repo, home):
    for folder in (".claude", ".codex", ".copilot", ".config/opencode"):
        (home / folder).mkdir(parents=True)
    with Terminal() as terminal:
        terminal.wait_for("Give shop a memory?")
        terminal.send("y")
        for place in ("Just for you", "~/.claude/", "~/.codex/", "~/.config/opencode/"):
            terminal.wait_for(place)
        terminal.send("t")
        for place in ("for the team", ".mcp.json", "opencode.json"):
            terminal.wait_for(place)


def test_one_key_sets_the_team_up_too(repo, home):
    (home / ".claude").mkdir()
    with Terminal() as terminal:
        for sign, keys in (("a memory?", "y"), ("Just for you", "ty"), ("your approval", "q")):
            terminal.wait_for(sign)
            terminal.send(keys)
        terminal.finish()
    assert all("mneia hook" in (top / ".claude/settings.json").read_text() for top in (repo, home))


def test_a_second_repository_keeps_the_choice_of_clients(repo, home):
    for folder in (".claude", ".codex", ".copilot"):
        (home / folder).mkdir()
    run("install", "--client", "codex")
    with Terminal() as terminal:
        terminal.wait_for("Give shop a memory?")
        terminal.send("y")
        for line in ("[ ] Claude Code", "[x] Codex", "[ ] Copilot CLI", "All is in place"):
            terminal.wait_for(line)
        terminal.send("1y")
        terminal.wait_for("your approval")
        assert "Claude Code" in terminal.text
        assert "Codex" not in terminal.text


def test_a_repository_bound_by_init_goes_straight_to_the_review(repo):
    run("init")
    with Terminal() as terminal:
        terminal.wait_for("Activity")


def test_quitting_at_once_writes_nothing(repo):
    with Terminal() as terminal:
        terminal.wait_for("Give shop a memory?")
        terminal.send("q")
        assert terminal.finish() == 0
    assert [path.name for path in repo.iterdir()] == [".git"]


@pytest.mark.parametrize("accepts", [True, False])
def test_a_model_is_offered_once_and_takes_a_key_pressed_after_seeing_it(store, programs, accepts):
    (programs / "codex").touch(0o755)
    propose(store, "Alpha"), propose(store, "Bravo")
    with Terminal() as terminal:
        terminal.wait_for("q quit")
        terminal.send("yym")
        terminal.wait_for("m lets Codex write your cards")
        terminal.wait_for("Other pastes are sent.")
        terminal.send("mq" if accepts else "q")
        terminal.finish()
    assert settings.load() == ({"extractor": {"name": "own", "actions": True}} if accepts else {})
    with Terminal() as terminal:
        terminal.wait_for("q quit")
        terminal.send("uy")
        terminal.wait_for("All done")
        terminal.send("q")
        terminal.finish()
    assert b"Asked once" not in terminal.raw


@pytest.fixture
def claude(programs, tmp_path, home, repo):
    """A client that has a past session here, and finds one card in it."""
    stand_in = StandIn(tmp_path / "claude")
    stand_in.install("claude", claude_prints(found(item(RULES[0], "Prices are cents"))))
    (programs / "claude").symlink_to(stand_in.folder / "claude")
    write_session(session_path(home, "claude-code", repo, "s1"), [("user", RULES[0])], cwd=repo)
    return stand_in


@pytest.mark.parametrize("agrees", [True, False])
def test_first_run_asks_before_any_session_is_read(claude, agrees):
    with Terminal() as terminal:
        terminal.wait_for("Give shop a memory?")
        terminal.send("ysmy")
        terminal.wait_for("m agrees")
        terminal.wait_for_raw_mode()
        terminal.wait_for("who pays")
        screen = " ".join(terminal.text.split())
        for words in (
            "billed to your Claude login",
            "Other pastes are sent",
            "masked",
            "tokens for 1 past session",
        ):
            assert words in screen
        assert not (claude.folder / "run.json").exists()
        terminal.send("m" if agrees else "n")
        terminal.wait_for("Prices are cents" if agrees else "Never store money")
        terminal.wait_for("1 of 1")
        terminal.send("yq")
        assert terminal.finish() == 0
    assert (claude.folder / "run.json").exists() == agrees
    assert settings.load()["extractor"]["name"] == ("own" if agrees else "offline")
    assert ("the model is off" in run("status").stdout) != agrees


@pytest.mark.parametrize("key", ["m", "y"])
def test_install_asks_once_and_only_on_a_terminal(store, claude, key):
    assert "write your cards" not in run("install").stdout
    with Terminal("install") as terminal:
        terminal.wait_for("m agrees")
        terminal.wait_for_raw_mode()
        terminal.send(key)
        assert terminal.finish() == 0
    assert settings.load()["extractor"]["name"] == ("own" if key == "m" else "offline")
    assert "write your cards" not in as_person("install")
    if key == "m":
        assert titles(store, eventually(store.queue)) == ["Prices are cents"]


def test_one_key_chooses_a_cheaper_model_and_status_says_the_same(claude, home):
    (home / ".claude/settings.json").write_text('{"model": "opus"}')
    with Terminal() as terminal:
        for sign, keys in (("a memory?", "ys"), ("Claude Code: opus,", "l"), (": haiku,", "m")):
            terminal.wait_for(sign)
            terminal.send(keys)
        terminal.wait_for("Prices are cents")
    assert "haiku" in claude.run["flags"]
    status = run("status").stdout
    assert "Claude Code: haiku, billed to your Claude login's plan." in status
    assert "Tokens today  110 of 500,000" in status


@pytest.mark.parametrize("key", ["y", "s"])
def test_instruction_files_are_noticed_and_claude_codes_notes_are_offered(repo, key):
    (repo / "AGENTS.md").write_text("- Never log card numbers\n")
    (notes_folder(repo) / "db.md").write_text(note("Never mock the database"))
    with Terminal() as terminal:
        for sign, keys in (("mneia follows AGENTS.md", "y"), ("Connect your agents?", "s")):
            terminal.wait_for(sign)
            terminal.send(keys)
        terminal.wait_for("Claude Code's own notes?")
        terminal.send(key)
        terminal.wait_for("Activity")
        terminal.send("q")
        assert terminal.finish() == 0
    with Store.open() as store:
        assert titles(store, store.queue()) == ["Never mock the database"] * (key == "y")
