"""The real command-line clients, cut off from the network, with a scripted model.

    @pytest.mark.clients
    @pytest.mark.parametrize("client", CLIENTS)
    def test_it(sandbox, client):
        sandbox.set_up(client)
        sandbox.model.on("list the files", shell("ls"), say("There is one."))
        sandbox.ask(client, "Please list the files.")
        assert sandbox.model.heard("README.md")

A test folder gets the `sandbox` fixture by importing it from `tests.clients.rig.fixtures` in its
conftest.py. The clients are installed on first use, into MNEIA_TEST_CLIENTS or pytest's cache.
"""

from tests.clients.rig.clients import CLIENTS
from tests.clients.rig.model import ScriptedModel
from tests.clients.rig.sandbox import Sandbox
from tests.clients.rig.steps import delegate, fail, mcp, say, shell, structured

__all__ = [
    "CLIENTS",
    "Sandbox",
    "ScriptedModel",
    "delegate",
    "fail",
    "mcp",
    "say",
    "shell",
    "structured",
]
