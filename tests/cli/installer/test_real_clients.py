"""The real clients accept what the installer writes, and start what it names."""

import pytest

from mneia_cli.installer import apply_plan, plan_install
from mneia_tui.base.machine import Machine
from tests.cli.installer.desk import stand_in
from tests.clients.rig import CLIENTS, say

pytestmark = pytest.mark.clients


def install(sandbox, client, scope):
    sandbox.set_up(client)
    sandbox.model.on("hello", say("Good evening."))
    program = sandbox.home / "Zoë d'Arc/mneia"
    sandbox.env["PATH"] = f"{sandbox.env['PATH'].split(':')[0]}:/usr/bin:/bin"
    if scope == "project":
        sandbox.env["PATH"] += f":{program.parent}"
    machine = Machine("linux", sandbox.home, sandbox.env, (str(program),))
    apply_plan(plan_install(sandbox.repo, [client], scope, machine=machine))
    return program


@pytest.mark.parametrize("scope", ["project", "user"])
@pytest.mark.parametrize("client", CLIENTS)
def test_the_client_runs_the_hooks_and_starts_the_server(sandbox, client, scope):
    log = sandbox.home / "calls"
    stand_in(install(sandbox, client, scope).parent, log, answers=False)

    sandbox.ask(client, "hello")

    hooks = ("session-start", "prompt", "stop", "session-end")
    expected = {
        "mcp",
        *(f"hook {hook} --client {client}{' --team' * (scope == 'project')}" for hook in hooks),
    }
    assert set(log.read_text().splitlines()) == expected


@pytest.mark.parametrize("client", CLIENTS)
def test_a_teammate_s_agent_works_without_mneia(sandbox, client):
    install(sandbox, client, "project")
    assert "Good evening." in sandbox.ask(client, "hello").stdout
    assert not sandbox.model.heard("mneia: not found")
    assert not sandbox.model.heard("mneia: command not found")
