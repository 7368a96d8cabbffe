"""Lost replies, kills, restores and crowds: nothing is lost and nothing doubled."""

import sqlite3
import subprocess
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from mneia_tui.errors import NetworkError
from mneia_tui.memory.db import database, journal_rows
from mneia_tui.team import protocol
from tests.commands import MNEIA
from tests.team.devices import Device, confirmed_items
from tests.team.rig import Server, Team, Wire
from tests.waiting import eventually


@pytest.fixture
def own_team(new_database, tmp_path):
    """On a server that may be killed."""
    with (
        Server(tmp_path / "server", new_database()) as server,
        closing(Team(server, tmp_path)) as team,
    ):
        yield team


def on_server(team):
    return Device(team.server.endpoint, team.machines[0].token, team).pull()


def test_an_idle_sync_is_one_request(team, dev, teammate):
    dev.remember("Keep cents")
    team.settle()
    for machine in (dev, teammate):
        machine.sync(wire := Wire())
        assert wire.routes == ["pull"]


def test_a_device_resumes_from_the_servers_watermark_after_a_lost_reply(team, dev, monkeypatch):
    monkeypatch.setattr(protocol, "MAX_ENTRIES", 4)
    dev.store.record(*confirmed_items(6))
    with pytest.raises(NetworkError):
        dev.sync(Wire(lambda route: route == "push"))
    assert dev.sync(wire := Wire()).sent == 8
    assert wire.routes.count("push") == 2
    assert len(on_server(team)) == 12


def test_a_verdict_after_a_lost_reply_still_reaches_the_team(team, dev, teammate):
    item = dev.remember("Deploy on Fridays")
    with pytest.raises(NetworkError):
        dev.sync(Wire(lambda route: route == "push"))
    teammate.sync()
    dev.verdicts.retire(item.id)
    team.settle()
    assert teammate.store.get(item.id).status == "retired"


def test_a_store_put_back_from_a_backup_skips_nothing(team, dev, teammate):
    copy = database.back_up(dev.store.db, dev.store.binding, "early")
    dev.remember("Keep cents")
    dev.remember("Lint on save")
    dev.sync()
    with closing(sqlite3.connect(copy)) as early:
        early.backup(dev.store.db)
    dev.remember("Deploy from main")
    team.settle()
    assert dev.titles() == teammate.titles() == ["Deploy from main", "Keep cents", "Lint on save"]


def test_a_kill_on_either_side_loses_and_doubles_nothing(own_team):
    dev, teammate = own_team.member("dev"), own_team.member("teammate")
    dev.store.record(*confirmed_items(2000))

    def pushes():
        return own_team.server.log.read_text().count("/v1/push 200")

    with subprocess.Popen([MNEIA, "sync"], **dev.shell) as client:
        eventually(pushes)
        client.kill()
    with subprocess.Popen([MNEIA, "sync"], stderr=subprocess.DEVNULL, **dev.shell) as client:
        eventually(lambda: pushes() > 1 or client.poll() is not None)
        own_team.server.kill()
    own_team.server.start()
    own_team.settle()
    ids = [entry["id"] for entry in on_server(own_team)]
    assert len(ids) == len(set(ids)) == journal_rows.last_seq(teammate.store.db) == 4000


def test_a_server_restored_from_a_backup_is_filled_in_again(own_team, new_database):
    team, server = own_team, own_team.server
    dev, teammate = team.member("dev"), team.member("teammate")
    secret, old = dev.remember("Ask zebra first"), dev.remember("Deploy on Fridays")
    team.settle()
    backup = server.back_up()
    item = dev.remember("Keep cents")
    team.settle()
    teammate.retitle(item, "Keep integer cents")
    teammate.verdicts.forget(secret.id)
    dev.verdicts.retire(old.id)
    team.settle()
    before = sorted(entry["id"] for entry in on_server(team))

    server.restore(backup, new_database)
    # A newcomer's entries take the numbers that the others' cursors point at.
    newcomer = team.member("lead")
    newcomer.store.record(*(fresh := confirmed_items(10, newcomer.person)))
    newcomer.sync()
    assert "Deploy on Fridays" in newcomer.titles()
    teammate.sync()
    team.settle()
    assert sorted(e["id"] for e in on_server(team)) == sorted(before + [e.id for e in fresh])
    assert dev.shared() == teammate.shared() == newcomer.shared()
    assert len(dev.shared()) == 11
    assert "zebra" not in server.dump()


def test_a_pull_never_skips_an_entry_that_committed_late(team):
    token = team.server.token(team.workspace, "dev")
    reader, *writers = (Device(team.server.endpoint, token, team) for _ in range(7))

    def write(device, items):
        # Long pushes beside short ones, so that they would overtake one another if they could.
        return [i for _ in range(10) for i in device.push(confirmed_items(items))]

    seen = []
    with ThreadPoolExecutor(6) as pool:
        pushes = [pool.submit(write, w, 60 if n % 2 else 1) for n, w in enumerate(writers)]
        while not all(push.done() for push in pushes):
            seen += reader.pull()
    seen += reader.pull()
    assert sorted(entry["id"] for entry in seen) == sorted(i for p in pushes for i in p.result())
