import os
import select
import subprocess
import sys
from contextlib import ExitStack

import pytest

from tests.cli.mcp_server.wire import Wire
from tests.commands import MNEIA
from tests.terminal import Terminal
from tests.waiting import PATIENCE

_PARENT = "import subprocess, sys; subprocess.run(sys.argv[1:])"
_PING = b'{"jsonrpc": "2.0", "id": 1, "method": "ping"}\n'


@pytest.mark.parametrize("sessions", [2, pytest.param(50, marks=pytest.mark.soak)])
def test_no_server_outlives_its_client(store, sessions):
    for number in range(sessions):
        command = [sys.executable, "-c", _PARENT, MNEIA, "mcp"]
        with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as client:
            os.write(client.stdin.fileno(), _PING)
            assert client.stdout.readline()
            if number % 2:
                client.kill()  # The pipe stays open, as when another child has inherited it.
            else:
                client.stdin.close()
            # The output ends only when every process that holds it has.
            assert select.select([client.stdout], [], [], PATIENCE)[0]
            assert client.stdout.read() == b""


def test_twenty_writes_sent_without_waiting_are_kept(store):
    with ExitStack() as stack:
        app = stack.enter_context(Terminal())
        wires = [stack.enter_context(Wire()) for _ in range(4)]
        app.wait_for("acme/shop")
        for number in range(20):
            item = {"kind": "constraint", "title": f"Never touch table t{number:02}"}
            wires[number % 4].send("tools/call", name="mneia_assert", arguments=item)
        for wire in wires:
            wire.process.stdin.close()
        assert [wire.process.wait(PATIENCE) for wire in wires] == [0] * 4
        assert len(store.ids()) == 20
        app.wait_for("Review 20")
