import pytest

from tests.clients.rig import CLIENTS, say, shell

pytestmark = pytest.mark.clients


def test_the_sandbox_has_only_a_loopback_network(sandbox):
    links = sandbox.run("ip", "-brief", "link", "show", "up").stdout
    assert [line.split()[0] for line in links.splitlines()] == ["lo"]


@pytest.mark.parametrize("client", CLIENTS)
def test_a_client_follows_the_script(sandbox, client):
    sandbox.set_up(client)
    sandbox.model.on("add them up", shell("echo sum=$((20 + 22))"), say("They are added."))

    assert "They are added." in sandbox.ask(client, "Please add them up.").stdout
    assert sandbox.model.heard("sum=42")
    assert len(sandbox.transcripts(client)) == 1
