"""`/mneia` in a real zellij, where one is installed."""

import os
import shlex
import shutil
import tempfile

import pytest

from tests.clients.rig import CLIENTS
from tests.clients.rig.session import Session
from tests.clients.test_moment import confirmed, finish_the_task, set_up, turn_the_mod_off
from tests.terminal import ENTER

ZELLIJ = shutil.which("zellij")
pytestmark = [pytest.mark.clients, pytest.mark.skipif(not ZELLIJ, reason="needs zellij")]


@pytest.fixture
def sockets():
    """A test's own folder is too long a path for a socket."""
    with tempfile.TemporaryDirectory() as folder:
        yield folder


def test_the_review_opens_in_a_floating_pane_with_room_for_its_list(sandbox, sockets):
    word, client = set_up(sandbox, "claude-code"), CLIENTS["claude-code"]
    turn_the_mod_off(sandbox, "claude-code")
    sandbox.env["PATH"] += f":{os.path.dirname(ZELLIJ)}"
    config = sandbox.home / "zellij.kdl"
    config.write_text("show_startup_tips false\nshow_release_notes false\n")
    terminal = sandbox.terminal(ZELLIJ, "--config", config, env={"ZELLIJ_SOCKET_DIR": sockets})
    terminal.wait_for("Tab #1")
    terminal.send(shlex.join(client.interactive) + ENTER)
    with Session(terminal, client) as session:
        titles = finish_the_task(sandbox, session, word)
        session.command(word, "Earlier · 1 card")
        session.press("yq")
        session.linger(2)
    assert confirmed(sandbox) == {titles[0]: "app"}
