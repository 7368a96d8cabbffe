"""The real program in a real pty. Keys go in one write, faster than any screen draws."""

import signal
import sqlite3
from contextlib import closing

import pytest

from mneia_tui.base import clock
from mneia_tui.capture.pipeline import Pipeline
from mneia_tui.memory import binding
from mneia_tui.memory.actor import MNEIA as MNEIA_ITSELF
from tests.capture.sessions import write_session
from tests.commands import MNEIA, run
from tests.memories import propose, remember
from tests.terminal import ENTER, ESCAPE, TAB, Terminal, ctrl

# Escape as the kitty protocol spells it. A bare one just before a letter is Alt with that letter.
KITTY_ESCAPE = "\x1b[27u"
NAMES = ("Alpha", "Bravo", "Charlie", "Delta", "Echo")


@pytest.fixture
def ids(store):
    return [propose(store, name).id for name in NAMES]


def sitting(keys, *arguments, **options):
    with Terminal(*arguments, **options) as terminal:
        terminal.wait_for("q quit")
        terminal.send(keys)
        assert terminal.finish() == 0, terminal.text
        return terminal


def outcome(store, ids):
    return [(item.title, item.status) for item in store.items(ids)]


def test_a_burst_lands_where_it_was_meant(store, ids):
    terminal = sitting(f"ye yes{ENTER}srruyyyyq")
    assert outcome(store, ids) == [
        ("Alpha", "active"),
        ("Bravo yes", "active"),
        ("Charlie", "pending"),
        ("Delta", "rejected"),
        ("Echo", "active"),
    ]
    assert store.get(ids[0]).confirmed.via == "app"
    assert "2 confirmed, 1 edited, 1 rejected, 1 skipped. 1 card waiting." in terminal.text


def test_escape_in_a_long_burst_leaves_the_editor(store, ids):
    keys = f"e no{KITTY_ESCAPE}ye never{KITTY_ESCAPE}"
    sitting(f"{keys}e and a sentence that runs well past any buffer{ENTER}rq")
    assert outcome(store, ids[:3]) == [
        ("Alpha", "active"),
        ("Bravo and a sentence that runs well past any buffer", "active"),
        ("Charlie", "rejected"),
    ]


def test_a_bare_escape_leaves_the_editor(store, ids):
    with Terminal() as terminal:
        terminal.wait_for("q quit")
        terminal.send("e junk")
        terminal.wait_for("Alpha junk")
        terminal.wait_for("esc cancel")
        terminal.send(ESCAPE)
        terminal.wait_for("y confirm")
        terminal.send(f"re!{ENTER}q")
        assert terminal.finish() == 0
    assert outcome(store, ids[:2]) == [("Alpha", "rejected"), ("Bravo!", "active")]


def test_enter_escape_and_a_paste_decide_nothing(store, ids):
    sitting(f"{ENTER}{ESCAPE}{ENTER}\x1b[200~yyrr\x1b[201~q")
    assert store.queue() == ids


def test_the_editor_changes_every_part(store, ids):
    keys = f"e{ctrl('a')}Rule {ctrl('e')}x{ctrl('b')}{ctrl('d')} 缓存 oops{ctrl('w')}{TAB}"
    keys += f"one{ctrl('j')}\x1b[200~two\rthree\x1b[201~{ctrl('o')}{ctrl('l')}{ENTER}q"
    sitting(keys)
    item = store.get(ids[0])
    assert (item.title, item.body) == ("Rule Alpha 缓存", "one\ntwo\nthree")
    assert (item.kind, item.load_bearing) == ("dead_end", False)


def test_a_refused_edit_stays_open_with_its_text(store, ids):
    sitting(f"e{ctrl('u')}{ENTER}{ctrl('y')} kept{ENTER}q")
    assert outcome(store, ids[:2]) == [("Alpha kept", "active"), ("Bravo", "pending")]


def test_the_external_editor_gets_the_text_and_gives_it_back(store, ids):
    with Terminal(env={"EDITOR": "sed -i.bak s/Alpha/Omega/"}) as terminal:
        terminal.wait_for("q quit")
        terminal.send(f"e one{ctrl('g')}")
        terminal.wait_for("Omega one")
        terminal.send(f"{ENTER}q")
        assert terminal.finish() == 0
    assert outcome(store, ids[:1]) == [("Omega one", "active")]


def test_plain_yes_replaces_nothing(store):
    old, new = remember(store, "Use tabs"), propose(store, "Do not use tabs")
    sitting("yyq")
    assert store.items([old.id, new.id]) == [old, new]
    sitting("y2q")
    assert [item.status for item in store.items([old.id, new.id])] == ["superseded", "active"]


def test_a_kill_loses_no_verdict_and_undo_survives_it(store, ids):
    with Terminal() as terminal:
        terminal.wait_for("q quit")
        terminal.send("yr")
        terminal.wait_for("3 of 5")
    assert [status for _, status in outcome(store, ids[:2])] == ["active", "rejected"]
    sitting("uq")
    assert store.queue() == ids[1:]


def test_a_reason_help_and_a_bulk_question_take_their_own_keys(store, ids):
    sitting(f"rwyes, really{ENTER}?yqRnyRyq")
    assert store.get(ids[0]).reason == "yes, really"
    assert [s for _, s in outcome(store, ids)] == ["rejected", "active", *["rejected"] * 3]


@pytest.mark.parametrize("env", [{}, {"NO_COLOR": "1"}])
def test_item_text_is_shown_as_text_on_every_screen(store, env):
    title = "[/bold] list[int] [@click=app.quit]x \x1b]0;owned\x07 \u202e \\"
    propose(store, title, body=title, quote=title + "!")
    with Terminal(env=env) as terminal:
        for keys, sign in (
            ("", "q quit"),
            ("e", "editing"),
            (f"{ENTER}{TAB}{ENTER}", "history and details"),
            ("x", "for good"),
            (f"n{TAB}", "mneia-brief"),
        ):
            terminal.send(keys)
            terminal.wait_for(sign)
            terminal.wait_for("[/bold] list[int] [@click=app.quit]x")
        terminal.send("q")
        assert terminal.finish() == 0
    assert b"\x1b]0;owned" not in terminal.raw
    assert "\u202e".encode() not in terminal.raw
    assert store.get(store.ids()[0]).title == title


def test_a_new_card_arrives_without_moving_the_one_on_show(store, ids):
    remember(store, "Use tabs")
    with Terminal() as terminal:
        terminal.wait_for("1 of 5")
        urgent = propose(store, "Do not use tabs")
        terminal.wait_for("1 of 6")
        terminal.send("yq")
        terminal.finish()
    assert store.queue() == [urgent.id, *ids[1:]]


def test_a_card_arrives_on_an_empty_screen(store):
    with Terminal() as terminal:
        terminal.wait_for("Nothing to review")
        propose(store, "Alpha")
        terminal.wait_for("1 of 1")
        terminal.wait_for("y confirm")
        terminal.send("yq")
        terminal.finish()
    assert store.queue() == []


def test_the_list_follows_the_cursor_when_it_grows(store, ids):
    propose(store, "Foxtrot", "fact")
    with Terminal() as terminal:
        terminal.wait_for("q quit")
        terminal.send("yyyyy")
        terminal.wait_for("kept without asking")
        terminal.send("a")
        terminal.wait_for("▸  • Foxtrot")


def test_the_source_opens_at_the_quote(store, tmp_path):
    turns = [("assistant", "A line.\n" * 60), ("user", "Never store money as floats. Ever again.")]
    run("checkpoint", "--transcript", write_session(tmp_path / "s.jsonl", turns))
    with Terminal() as terminal:
        terminal.wait_for("q quit")
        terminal.send("o")
        terminal.wait_for("esc close")
        terminal.wait_for("You   ▌Never store money as floats. Ever again.")


@pytest.mark.parametrize("size", [(80, 24), (60, 15)])
def test_the_quote_is_in_view_among_its_turns_or_alone_once_they_are_gone(store, tmp_path, size):
    turns = [
        ("assistant", "A line.\n" * 60 + "**Floats?**"),
        ("user", "Never store money as floats."),
    ]
    path = write_session(tmp_path / "s.jsonl", turns)
    run("checkpoint", "--transcript", path)
    with Terminal(size=size) as terminal:
        terminal.wait_for("You   ▌Never store money as floats.")
        terminal.wait_for(" Floats? ")
    path.unlink()
    with Terminal(size=size) as terminal:
        terminal.wait_for("transcript is gone")
        terminal.wait_for("│ Never store money as floats.")


@pytest.mark.parametrize("size", [(80, 24), (60, 15)])
def test_both_sides_of_a_long_conflict_are_in_view(store, size):
    body = "The reason is long. " * 40
    remember(store, "Cache prices for 5 minutes", body=body)
    propose(store, "Cache prices for 30 minutes", body=body)
    with Terminal(size=size) as terminal:
        terminal.wait_for("Cache prices for 5 minutes")
        terminal.wait_for("│ Cache prices for 30 minutes")


def test_a_click_on_the_earlier_row_lists_those_cards(store, ids, tmp_path):
    turns = [
        ("user", "Fix the totals"),
        ("assistant", "How?"),
        ("user", "Never store money as floats."),
    ]
    run("checkpoint", "--transcript", write_session(tmp_path / "s.jsonl", turns, start=clock.now()))
    with Terminal() as terminal:
        terminal.wait_for("─ Fix the totals ─")
        terminal.wait_for("Earlier · 5 cards")
        row = 1 + next(n for n, line in enumerate(terminal.screen.display) if "Earlier" in line)
        terminal.send(f"\x1b[<0;10;{row}M\x1b[<0;10;{row}m")
        terminal.wait_for("2 of 6")


def test_keys_typed_ahead_of_a_failed_verdict_are_dropped(store, ids):
    with Terminal() as terminal, closing(sqlite3.connect(binding.store_path(store.binding))) as db:
        terminal.wait_for("q quit")
        db.execute("BEGIN IMMEDIATE")
        terminal.send("yr")
        terminal.wait_for("Another process is holding the store")
        db.rollback()
        terminal.send("q")
        assert terminal.finish() == 0
    assert store.queue() == ids


def test_it_survives_any_size_and_ends_with_its_terminal(store, ids):
    with Terminal() as terminal:
        terminal.wait_for("q quit")
        terminal.send("e half")
        for size in ((10, 3), (200, 60), (1, 1), (80, 24)):
            terminal.resize(*size)
            terminal.read(0.2)
        terminal.send(f" done{ENTER}")
        terminal.wait_for("2 of 5")
        terminal.hang_up()
        assert terminal.process.wait(60) == -signal.SIGHUP
    assert outcome(store, ids[:1]) == [("Alpha half done", "active")]


def test_the_memory_tab_adds_searches_retires_and_forgets(store, ids):
    keys = (
        f"{TAB}nFoxtrot{ENTER}/brav{ENTER}e two{ENTER}{ESCAPE}/charl{ENTER}r{ESCAPE}/delt{ENTER}xyq"
    )
    sitting(keys)
    assert outcome(store, ids[1:4]) == [("Bravo two", "active"), ("Charlie", "retired")]
    assert store.get(store.search("foxtrot")[0]).confirmed.via == "app"


def test_the_memory_tab_undoes_and_opens_the_source(store, ids):
    sitting(f"{TAB}/brav{ENTER}ruoqq")
    assert store.queue() == ids


def test_a_click_runs_a_command_of_the_palette(store, ids):
    with Terminal() as terminal:
        terminal.wait_for("q quit")
        terminal.send(":")
        terminal.wait_for("Reject it")
        row = 1 + next(n for n, line in enumerate(terminal.screen.display) if "Reject it" in line)
        terminal.send(f"\x1b[<0;20;{row}M\x1b[<0;20;{row}m")
        terminal.wait_for("Rejected: Alpha")
    assert store.queue() == ids[1:]


def test_a_preview_of_the_brief_is_not_a_delivery(store):
    propose(store, "Invoices are numbered per country", "fact")
    with Terminal() as terminal:
        terminal.wait_for("q quit")
        terminal.send(f"{TAB}{TAB}/invoice")
        terminal.wait_for("bears on the task")
    assert "memory.injected" not in run("log").stdout


def test_keys_and_theme_follow_the_settings(store, ids):
    run("config", "keys.confirm", "space")
    run("config", "app.theme", "textual-light")
    with Terminal() as terminal:
        terminal.wait_for("space confirm")
        assert int(terminal.screen.buffer[20][5].bg, 16) > 0xC0C0C0
        terminal.send("y q")
        terminal.finish()
    assert store.queue() == ids[1:]


def test_the_palette_runs_a_command(store, ids):
    with Terminal() as terminal:
        terminal.wait_for("q quit")
        terminal.send(ctrl("p"))
        terminal.wait_for("Search for commands")
        terminal.send("go to activ")
        terminal.wait_for("Open that tab")
        while "Go to Brief" in terminal.text:
            terminal.read()
        terminal.wait_for("Go to Activity")
        terminal.send(ENTER)
        terminal.wait_for("─ Sessions")
    assert store.queue() == ids


def test_keys_right_after_the_palette_land(store, ids):
    sitting(
        f":reject it{ENTER}y:nothing of the kind{ENTER}{KITTY_ESCAPE}s:theme{ENTER}nord{ENTER}yq"
    )
    assert [s for _, s in outcome(store, ids[:4])] == ["rejected", "active", "pending", "active"]
    assert "nord" in run("config", "app.theme").stdout


def test_a_key_typed_ahead_of_the_palette_s_offer_is_no_consent(store, ids):
    with Terminal(env={"ANTHROPIC_API_KEY": "unused"}) as terminal:
        terminal.wait_for("q quit")
        terminal.send(f":read sessions with ant{ENTER}y")
        terminal.wait_for("read your sessions?")
        terminal.send("nq")
        assert terminal.finish() == 0
    assert store.queue() == ids


@pytest.mark.parametrize(
    ("keys", "title"),
    [
        (" one\x1by\x1bu two\x1b[121;3u", "Alpha one two"),
        (f" one-two 3{ctrl('a')}\x1bd\x1bd{ctrl('e')} {ctrl('y')}", "-two 3 Alpha one"),
        (f" a-b\x1b\x7fc d{ctrl('w')}{ctrl('y')}\x1by", "Alpha a-c b"),
        (" \x1b[32;;19981:35201:35760:24405:21345u", "Alpha 不要记录卡"),
    ],
)
def test_alt_keys_and_input_methods_edit_the_text(store, ids, keys, title):
    sitting(f"e{keys}{ENTER}q")
    assert outcome(store, ids[:2]) == [(title, "active"), ("Bravo", "pending")]


def test_letters_of_another_layout_get_a_hint_that_names_it(store, ids):
    with Terminal() as terminal:
        terminal.wait_for("q quit")
        for keys, name in (("нуый", "Russian"), ("\x1b[965;;965u", "Greek"), ("ט", "Hebrew")):
            terminal.send(keys)
            terminal.wait_for(name)
    assert store.queue() == ids


@pytest.mark.parametrize("script", ['trap "" HUP; exec "$0" review', 'trap "" HUP; "$0" review; :'])
def test_it_ends_with_its_terminal_even_if_the_signal_was_ignored(store, ids, script):
    with Terminal("-c", script, MNEIA, program="sh") as terminal:
        terminal.wait_for("q quit")
        terminal.hang_up()
        assert terminal.process.wait(30) in (0, -signal.SIGHUP)


def test_a_card_that_another_app_has_just_decided_is_not_decided_again(store, ids):
    with Terminal() as one, Terminal() as other:
        one.wait_for("q quit")
        other.wait_for("q quit")
        one.send("y")
        one.wait_for("2 of 5")
        other.send("r")
        other.wait_for("changed elsewhere")
    assert outcome(store, ids[:2]) == [("Alpha", "active"), ("Bravo", "pending")]


def test_a_card_that_a_reading_takes_back_leaves_and_the_next_follows(store, ids):
    with Terminal() as terminal:
        terminal.wait_for("1 of 5")
        with store.transaction():
            Pipeline(store, MNEIA_ITSELF).withdraw([store.get(ids[0])], "it was reworded")
        terminal.wait_for("That card was taken back: it was reworded.")
        terminal.wait_for("1 of 4")
        terminal.send("yq")
        assert terminal.finish() == 0
    assert outcome(store, ids[:2]) == [("Alpha", "retired"), ("Bravo", "active")]


def test_an_agents_shell_is_no_person(store, ids):
    sitting("yq", env={"CLAUDECODE": "1"})
    assert store.get(ids[0]).confirmed.via == "script"


def test_a_checkpoint_opens_the_review_only_with_something_to_ask(store, tmp_path):
    path = write_session(tmp_path / "s.jsonl", [("user", "Never store money as floats.")])
    sitting("yq", "checkpoint", "--transcript", path)
    assert store.get(store.ids()[0]).confirmed.via == "app"
    with Terminal("checkpoint", "--transcript", path) as terminal:
        assert terminal.finish() == 0
    assert "Nothing to review." in terminal.text
    assert b"\x1b[?1049h" not in terminal.raw
