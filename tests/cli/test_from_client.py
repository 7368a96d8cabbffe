"""What a client's mod runs, on the terminal that the client lends it."""

import pytest

from tests.commands import run
from tests.memories import propose
from tests.terminal import ESCAPE, Terminal


@pytest.fixture
def summary(tmp_path):
    return tmp_path / "summary"


def opened(summary, **options):
    return Terminal("from-client", "claude-code", "s1", summary, **options)


def test_escape_clears_the_marks_first_and_then_leaves(store, summary):
    for title in ("Releases are signed", "Money is kept in cents"):
        propose(store, title)
    with opened(summary) as terminal:
        terminal.wait_for("1 of 2")
        terminal.send("v")
        terminal.wait_for("esc clear")
        terminal.send(ESCAPE)
        terminal.wait_for("e edit")
        terminal.send("y")
        terminal.wait_for("Confirmed")
        terminal.send(ESCAPE)
        assert terminal.finish() == 0
    assert summary.read_text() == "1 confirmed. 1 card waiting."


def test_with_no_card_the_app_stays_closed(store, summary):
    with opened(summary) as terminal:
        assert (terminal.finish(), terminal.raw) == (0, b"")
    assert summary.read_text() == "Nothing waiting."


@pytest.mark.parametrize("variable", ["CLAUDECODE", "MNEIA_OFF"])
def test_an_agent_s_shell_or_a_pause_opens_nothing(store, summary, variable):
    propose(store, "Releases are signed")
    with opened(summary, env={variable: "1"}) as terminal:
        assert (terminal.finish(), terminal.raw) == (1, b"")
    assert not summary.exists()


def test_without_a_terminal_nothing_is_opened(store, summary):
    propose(store, "Releases are signed")
    assert run("from-client", "claude-code", "s1", summary, stdin="y\n", code=1).stdout == ""
    assert not summary.exists()
